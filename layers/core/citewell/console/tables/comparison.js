// Two rows of a table, side by side, with their differences marked.

import { h } from "../ui/dom.js";
import { counted, number, shortPath } from "../ui/format.js";
import { cellOf, keyboardGrid } from "./grid.js";

const VERDICTS = { differs: "Differs", one: "Found in only one", same: "Same", neither: "Found in neither" };

/** `differing` is the server's, which compares by type: two years and 24 months are the same. */
export function comparison(columns, rows, differing, viewer) {
  function verdictOn({ name }) {
    const found = rows.filter((row) => row.cells[name]).length;
    return differing.includes(name) ? "differs" : ["neither", "one", "same"][found];
  }

  function line(column) {
    const verdict = verdictOn(column);
    const label = h("span", h("strong", column.name), h("span.verdict", VERDICTS[verdict]));
    const cells = rows.map((row) => cellOf(column, row, viewer));
    return h(`tr.${verdict}`, h("th", { scope: "row", tabindex: -1, title: column.question }, label), cells);
  }

  const heading = (text) => h("th", { scope: "col", tabindex: -1 }, h("span", text));
  const headings = ["Column", ...rows.map((row) => shortPath(row.path))].map(heading);
  const unknown = columns.filter((column) => ["one", "neither"].includes(verdictOn(column))).length;
  const summary = [
    `They differ in ${number(differing.length)} of ${counted(columns.length, "column")}.`,
    unknown > 0 && ` ${number(unknown)} could not be compared, because of a blank cell.`,
  ];
  return h("div.comparison.stack", h("p", summary), keyboardGrid("Comparison", headings, columns.map(line)));
}
