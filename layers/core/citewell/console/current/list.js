// What the Connectors and Watches pages share: a list that follows its items while they are at work.

import { api, poll } from "../api.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { iconButton } from "../ui/icons.js";
import { announce, badge, emptyState } from "../ui/notices.js";
import { pagedList, table } from "../ui/tables.js";

const LONGEST_TIMER = 2 ** 31 - 1;

export const adminsOnly = () => emptyState("Not for this key", "This page needs the admin permission.");

/** `isBusy` and `nextTime` take an item. `changed` looks again now, and goes on looking while any is busy. */
export async function liveList({ name, path, columns, empty, isBusy, nextTime, signal }) {
  let watching, timer;
  const list = pagedList({
    load: (cursor) => api.get(path, { query: { limit: 50, cursor }, signal }),
    show: (items) => table(name, columns(changed), items),
    empty,
  });

  /** Says whether all are at rest. If so, it looks again when the next is due. */
  async function look() {
    const items = await list.refresh();
    if (items.some(isBusy)) return false;
    const soonest = Math.min(...items.map((item) => Date.parse(nextTime(item)) || Infinity));
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(changed, Math.min(Math.max(soonest - Date.now(), 0) + 2000, LONGEST_TIMER));
    return true;
  }

  function changed() {
    watching?.abort();
    const { signal: superseded } = (watching = new AbortController());
    poll(look, AbortSignal.any([signal, superseded])).then(() => announce(`${name}: none is at work`));
  }

  signal.addEventListener("abort", () => clearTimeout(timer));
  if (!(await look())) changed();
  return { element: list.element, changed };
}

export const statusOf = (item, isBusy) => badge(isBusy ? "running" : item.status);

export const trouble = (item, error) => [
  item.paused_reason && h("p.hint.warn", item.paused_reason),
  error && h("p.hint.bad", error.message),
];

/** One row's controls. Each is named after the row, so that it keeps the focus when the list is drawn again. */
export function controls({ item, label, path, start, edit, remove, changed }) {
  const [verb, status] = item.status === "active" ? ["Pause", "paused"] : ["Resume", "active"];
  const action = (text, act) => button(text, () => act().then(changed), "plain", { "aria-label": `${text}: ${label}` });
  return h(
    "div.row",
    start && action(start.text, () => api.post(`${path}:${start.route}`)),
    action(verb, () => api.patch(path, { json: { status } })),
    action("Edit", edit),
    iconButton("trash", `Delete: ${label}`, () => remove().then(changed)),
  );
}
