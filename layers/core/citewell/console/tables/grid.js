// A table's rows. The grid is one stop for Tab, and the arrow keys move between its cells.

import { h } from "../ui/dom.js";
import { percent, shortPath } from "../ui/format.js";
import { worded } from "./values.js";

const UNSURE_BELOW = 0.5;
const MOVES = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  PageUp: [-10, 0],
  PageDown: [10, 0],
};

const stopIn = (cell) => cell.querySelector("button") ?? cell;

function move(event) {
  const cell = event.target.closest("td, th");
  const { rows } = event.currentTarget;
  const [down, across] = { ...MOVES, Home: [0, -Infinity], End: [0, Infinity] }[event.key] ?? [];
  if (!cell || down === undefined || event.altKey) return;
  event.preventDefault();
  const within = (list, index) => list[Math.max(0, Math.min(list.length - 1, index))];
  stopIn(within(within(rows, cell.parentNode.rowIndex + down).cells, cell.cellIndex + across)).focus();
}

function takeTabStop({ currentTarget: table, target }) {
  table.querySelector('[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
}

function cellOf(column, row, viewer) {
  const cell = row.cells[column.name];
  if (!cell)
    return h("td.blank", { tabindex: -1 }, h("span", { "aria-hidden": "true" }, "—"), h("span.unseen", "Not found"));
  const [evidence, ...more] = cell.quotes;
  const onclick = (event) => viewer.showSource({ ...row, evidence, more }, event.currentTarget);
  const isUnsure = cell.confidence < UNSURE_BELOW;
  return h(
    `td.${column.type}`,
    h(
      isUnsure ? "button.unsure" : "button",
      { type: "button", tabindex: -1, title: `“${cell.text}”, confidence ${percent(cell.confidence)}`, onclick },
      h("span", worded(column.type, cell)),
      isUnsure && h("span.unseen", ", unsure"),
    ),
  );
}

/** With `sort`, the headings are buttons. `sort.by` is as the API takes it, and `sort.choose` gets the next. */
export function grid(name, columns, rows, viewer, sort) {
  function heading({ name, label = name, question, type = "text" }) {
    if (!sort) return h(`th.${type}`, { scope: "col", tabindex: -1 }, h("span", label));
    const direction = { [name]: "ascending", [`-${name}`]: "descending" }[sort.by];
    const onclick = () => sort.choose(sort.by === name ? `-${name}` : name);
    const control = h("button", { type: "button", tabindex: -1, title: question, onclick }, h("span", label));
    return h(`th.${type}`, { scope: "col", "aria-sort": direction }, control);
  }

  const line = (row) =>
    h(
      "tr",
      h("th", { scope: "row", tabindex: -1, title: row.path }, h("span", shortPath(row.path))),
      columns.map((column) => cellOf(column, row, viewer)),
    );
  const headings = [
    { name: "path", label: "File" },
    ...columns.map((column) => ({ ...column, name: `cells.${column.name}`, label: column.name })),
  ];
  const table = h(
    "table",
    { role: "grid", "aria-label": name, "aria-readonly": "true", onkeydown: move, onfocusin: takeTabStop },
    h("thead", h("tr", headings.map(heading))),
    h("tbody", rows.map(line)),
  );
  stopIn(table.rows[0].cells[0]).tabIndex = 0;
  return { element: h("div.grid.card", table), add: (row) => table.tBodies[0].appendChild(line(row)) };
}
