// How an upload is going, and afterwards what was and was not sent.

import { fill, h } from "../ui/dom.js";
import { counted, number, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { failure, progress, someOf, warning } from "../ui/notices.js";

function outcome(queue) {
  const { refused, unsent } = queue;
  const again = (label, files) =>
    h(
      "div",
      button(label, () => queue.again(files)),
    );
  const were = (files) => counted(files.length, "file was", "files were");
  return [
    unsent.length > 0 &&
      warning(
        h(
          "strong",
          `Stopped. ${number(queue.sent)} of ${counted(queue.total, "file")} uploaded, and ${were(unsent)} not sent:`,
        ),
        someOf(unsent.map(({ path }) => shortPath(path))),
        again("Send the rest", unsent),
      ),
    refused.length > 0 &&
      failure(
        h("strong", `${were(refused)} not uploaded`),
        someOf(refused.map(({ path, message }) => `${shortPath(path)}: ${message}`)),
        again("Try them again", refused),
      ),
  ];
}

export function uploadReport(queue, signal) {
  const [element, bar] = [h("div.stack"), h("div.grow")];
  const sending = h(
    "div.row",
    bar,
    button("Stop", () => queue.stop()),
  );

  function show() {
    if (!queue.busy) return fill(element, outcome(queue));
    const failed = queue.refused.length ? `, and ${number(queue.refused.length)} failed` : "";
    const label = `Uploaded ${number(queue.sent)} of ${counted(queue.total, "file")}${failed}`;
    const stopping = queue.stopping ? ". Stopping after those on their way" : "";
    fill(bar, progress(label + stopping, queue.sentBytes / (queue.totalBytes || 1)));
    if (!sending.parentNode) fill(element, sending);
  }

  queue.addEventListener("change", show, { signal });
  show();
  return element;
}
