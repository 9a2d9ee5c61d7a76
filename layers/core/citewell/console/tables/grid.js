// A table's rows. The grid is one stop for Tab, and the arrow keys move between its cells.

import { h } from "../ui/dom.js";
import { percent, shortPath } from "../ui/format.js";
import { formOf, isCorrected, isDoubtful, worded } from "./values.js";

/** What the viewer needs to show a cell's quotes. An amended value is quoted from another file than its row's. */
export function sourceOf(row, quotes) {
  const [first] = quotes;
  return { ...row, ...first, evidence: first, quotes: quotes.filter((quote) => quote.file_id === first.file_id) };
}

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

function noteOn(cell) {
  if (cell.status === "corrected") return "set by hand";
  if (cell.status === "computed") return `${cell.text}${isDoubtful(cell) ? ", from a doubtful cell" : ""}`;
  return `“${cell.text}”, confidence ${percent(cell.confidence)}`;
}

/** With `edit`, F2 or a double click corrects the cell, and so does selecting one that has no quote. */
export function cellOf(column, row, viewer, edit) {
  const cell = row.cells[column.name];
  const correct = edit && !column.formula && (() => edit(row, column));
  const editing = correct && { ondblclick: correct, onkeydown: (event) => event.key === "F2" && correct() };
  const mark = isDoubtful(cell) ? "doubtful" : isCorrected(row, column) && "corrected";
  const isBlank = !cell;
  const content = [
    isBlank
      ? [h("span", { "aria-hidden": "true" }, "—"), h("span.unseen", "Not found")]
      : h("span", worded(column.type, cell)),
    mark && h("span.unseen", `, ${mark}`),
  ];
  const tag = `td.${formOf(column.type)}${isBlank ? ".blank" : ""}`;
  const quotes = cell?.quotes ?? [];
  const show = (event) => viewer.showSource(sourceOf(row, quotes), event.currentTarget);
  const onclick = quotes.length ? show : correct;
  if (!onclick) return h(tag, { tabindex: -1 }, content);
  const attributes = { type: "button", tabindex: -1, title: cell ? noteOn(cell) : "Set it by hand", onclick };
  return h(tag, h(mark ? `button.${mark}` : "button", { ...attributes, ...editing }, content));
}

/** Makes a table of cells that are out of the tab order one stop for Tab, in a box that scrolls. */
export function keyboardGrid(name, headings, lines) {
  const table = h(
    "table",
    { role: "grid", "aria-label": name, onkeydown: move, onfocusin: takeTabStop },
    h("thead", h("tr", headings)),
    h("tbody", lines),
  );
  stopIn(table.rows[0].cells[0]).tabIndex = 0;
  return h("div.grid.card", table);
}

/**
 * With `sort`, the headings are buttons: `sort.by` is as the API takes it, and `sort.choose` gets the next.
 * With `pick`, the files' names are: `pick.path` is that of the one that is picked, and `pick.choose` gets the next.
 */
export function grid(name, columns, rows, viewer, { sort, pick, edit } = {}) {
  function heading({ name, label = name, question, formula, type = "text" }) {
    if (!sort) return h(`th.${type}`, { scope: "col", tabindex: -1 }, h("span", label));
    const direction = { [name]: "ascending", [`-${name}`]: "descending" }[sort.by];
    const onclick = () => sort.choose(sort.by === name ? `-${name}` : name);
    const control = h(
      "button",
      { type: "button", tabindex: -1, title: formula ?? question, onclick },
      h("span", label),
    );
    return h(`th.${type}`, { scope: "col", "aria-sort": direction }, control);
  }

  function file({ path }) {
    const label = h("span", shortPath(path));
    if (!pick) return h("th", { scope: "row", tabindex: -1 }, label);
    const onclick = ({ currentTarget: control }) => {
      pick.choose(path);
      control.ariaPressed = String(pick.path === path);
    };
    const attributes = { type: "button", tabindex: -1, title: "Compare with another file", onclick };
    return h("th", { scope: "row" }, h("button", { ...attributes, "aria-pressed": String(pick.path === path) }, label));
  }

  const line = (row) =>
    h(
      "tr",
      file(row),
      columns.map((column) => cellOf(column, row, viewer, edit)),
    );
  const headings = [
    { name: "path", label: "File" },
    ...columns.map((column) => ({ ...column, name: `cells.${column.name}`, label: column.name })),
  ];
  const element = keyboardGrid(name, headings.map(heading), rows.map(line));
  return { element, add: (row) => element.querySelector("tbody").append(line(row)) };
}
