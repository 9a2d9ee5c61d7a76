// Where files are added.

import { session } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { namesIn, pathIn, textField } from "../ui/fields.js";
import { counted, shortPath, size } from "../ui/format.js";
import { button, chooseFiles } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { failure, someOf } from "../ui/notices.js";
import { chosenFiles, droppedFiles } from "./dropped.js";
import { placed } from "./replacing.js";

const hiddenNote = (paths) =>
  h(
    "details.notice",
    h("summary", `${counted(paths.length, "hidden or lock file was", "hidden or lock files were")} left out`),
    someOf(paths.map(shortPath)),
  );

export function dropZone(collection, queue, signal) {
  const notes = h("div.stack");
  const folder = textField("Into the folder", "folder", "", null, { placeholder: "The top one" });
  // Never filled in from elsewhere: it decides who sees the files.
  const audience =
    collection.guarded &&
    textField("Who may see new files", "principals", "", "Principals, with commas: team:payments, user:ana");
  const typedIn = (field) => field.querySelector("input");

  async function add({ files, hidden }) {
    fill(
      notes,
      !files.length && failure("There are no files in that folder."),
      hidden.length > 0 && hiddenNote(hidden),
    );
    const into = pathIn(`${typedIn(folder).value.trim()}/`);
    const agreed = files.length > 0 && (await placed(collection, into, files));
    if (!agreed) return;
    const principals = audience ? namesIn(typedIn(audience).value) : undefined;
    if (principals?.length === 0 && agreed.some((one) => !one.replaces)) {
      fill(notes, failure("Nothing was uploaded. Say who may see new files, then add them again."));
      typedIn(audience).focus();
    } else {
      queue.add(agreed.map((one) => (one.replaces ? one : { ...one, principals })));
    }
  }

  const chooser = (label, attributes) =>
    button(label, () => chooseFiles(attributes, (files) => add(chosenFiles(files))));
  const zone = h(
    "div.drop-zone",
    icon("upload"),
    h(
      "div.grow",
      h("strong", "Drop files or folders here"),
      h("p.hint", `PDF, Office, web pages, mail and text, up to ${size(session.info.limits.max_file_bytes)} each`),
    ),
    h("div.row", chooser("Choose files", { multiple: true }), chooser("Choose a folder", { webkitdirectory: true })),
    h("div.pair", folder, audience),
  );

  // The whole window takes a drop: after a near miss, the browser would leave the console to show the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const listener = async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") await add(await droppedFiles(event.dataTransfer));
    };
    addEventListener(type, listener, { signal });
  }
  return h("div.stack", zone, notes);
}
