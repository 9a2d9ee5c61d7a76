// The notice about files that an earlier release read, and that would be read better now.

import { api } from "../api.js";
import { may } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { button } from "../ui/forms.js";

/** `started` gets the job that reads them again. */
export function outdatedNotice(collection, signal, started) {
  const element = h("div.notice.warn.spread", { hidden: true });

  async function reprocess() {
    started(await api.post(`${collection.path}/files:reprocess`));
    element.hidden = true;
  }

  async function look() {
    const query = collection.audience;
    const { count, next_cursor } = await api.get(`${collection.path}/files:outdated`, { query, signal });
    const files = `${next_cursor ? "At least " : ""}${number(count)} ${count === 1 ? "file" : "files"}`;
    fill(element, `${files} would be read better now.`, may("manage") && button("Read again", reprocess));
    element.hidden = !count;
  }

  // The list works without the notice, and shows its own failures.
  look().catch(() => {});
  return element;
}
