import { fill, h } from "./dom.js";
import { button } from "./forms.js";
import { failure } from "./notices.js";

/** `columns` maps each heading to a function from an item to its cell. The first column names the row. */
export function table(name, columns, items) {
  const cells = Object.entries(columns);
  const heading = (label) => h("th", { scope: "col" }, label === "Actions" ? h("span.unseen", label) : label);
  const row = (item) =>
    h(
      "tr",
      cells.map(([label, show]) => h("td", { "data-label": label }, show(item))),
    );
  const head = h("thead", h("tr", Object.keys(columns).map(heading)));
  return h("div.card", h("table", { "aria-label": name }, head, h("tbody", items.map(row))));
}

export function figures(values) {
  return h(
    "dl.figures",
    Object.entries(values).map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

/** A list that shows one page at a time. `load(cursor)` gives `{ items, next_cursor }`. */
export function pagedList({ load, show, empty }) {
  const element = h("div.stack");
  let cursors = [null];
  let shown, latest;

  /** A failure leaves what is shown, and is thrown. */
  async function refresh() {
    const request = (latest = load(cursors.at(-1)));
    const page = await request;
    if (request !== latest) return page.items;
    if (!page.items.length && cursors.length > 1) return turnTo(cursors.slice(0, -1));
    const content = JSON.stringify([cursors, page]);
    if (content !== shown)
      fill(element, page.items.length ? show(page.items, page) : empty(page), pager(page.next_cursor));
    shown = content;
    return page.items;
  }

  /** What is shown is not what was asked for, so a failure takes its place. */
  function turnTo(trail) {
    [cursors, shown] = [trail, null];
    const [turning, request] = [refresh(), latest];
    return turning.catch((error) => {
      if (request === latest)
        fill(
          element,
          failure(error.message),
          h(
            "div",
            button("Try again", () => turnTo(trail)),
          ),
        );
      return [];
    });
  }

  function pager(next) {
    if (!next && cursors.length === 1) return null;
    const turn = (label, trail, disabled) => {
      const act = () => turnTo(trail).then(() => element.scrollIntoView({ block: "start" }));
      return button(label, act, "plain", { disabled });
    };
    return h(
      "div.row.end",
      h("span.hint", `Page ${cursors.length}`),
      turn("Previous", cursors.slice(0, -1), cursors.length === 1),
      turn("Next", [...cursors, next], !next),
    );
  }

  return { element, refresh, restart: () => turnTo([null]) };
}

/** Pages a list that is already in memory. */
export function pageIn(items, cursor, length = 50) {
  const end = (cursor ?? 0) + length;
  return { items: items.slice(cursor ?? 0, end), next_cursor: end < items.length ? end : null };
}
