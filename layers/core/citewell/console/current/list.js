// What the Connectors and Watches pages share: a list that follows its items while they are at work.

import { api } from "../api.js";
import { keepFresh } from "../polling.js";
import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { iconButton } from "../ui/icons.js";
import { badge, emptyState } from "../ui/notices.js";
import { pagedList, table } from "../ui/tables.js";
import { inScreenWords } from "../ui/wording.js";

export const adminsOnly = () => emptyState("Not for this key", "This page needs the admin permission.");

/** `changed` looks again now, and goes on looking while any item is busy. */
export async function liveList({ name, path, columns, empty, isBusy, signal }) {
  const list = pagedList({
    load: (cursor) => api.get(path, { query: { limit: 50, cursor }, signal }),
    show: (items) =>
      table(
        name,
        columns(() => changed()),
        items,
      ),
    empty,
  });
  const changed = await keepFresh(async () => !(await list.refresh()).some(isBusy), signal, 10_000);
  return { element: list.element, changed };
}

export const statusOf = (item, isBusy) => badge(isBusy ? "running" : item.status);

export const trouble = (item, error) => [
  item.paused_reason && h("p.hint.warn", inScreenWords(item.paused_reason)),
  error && h("p.hint.bad", inScreenWords(error.message)),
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
