// A computed answer: its value, its working, a chart of its groups, and the rows that it rests on.

import { api } from "../api.js";
import { part } from "../operate/chart.js";
import { fill, h } from "../ui/dom.js";
import { counted, number, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { failure } from "../ui/notices.js";

export const WORKING = "Working: ";
const GROUPS_DRAWN = 30;
// The rows come in one reply, so past this many they are only offered as a download.
const ROWS_MARKED = 20_000;

const figure = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

function chart(groups) {
  const drawn = groups.slice(0, GROUPS_DRAWN);
  if (drawn.length < 2 || drawn.some(({ value }) => typeof value !== "number")) return null;
  const top = Math.max(...drawn.map(({ value }) => Math.abs(value))) || 1;
  const bar = ({ label, value }) =>
    h(
      "li",
      h("span.label", label),
      h("span.track", part(value < 0 ? "span.length.negative" : "span.length", "width", Math.abs(value) / top)),
      h("span.value", figure(value)),
    );
  return [
    h("ol.breakdown", { "aria-label": "Breakdown" }, drawn.map(bar)),
    groups.length > drawn.length && h("p.hint", `The first ${GROUPS_DRAWN} of ${counted(groups.length, "group")}.`),
  ];
}

function rowsUsed(run, viewer) {
  const { rows } = run.report.computed;
  if (run.mode === "table")
    return run.table && run.id && h("p", h("a", { href: viewer.tableOf(run) }, "Open the table"));
  if (!rows?.used) return null;
  const counts = `${number(rows.used)} of ${counted(rows.total, "row")} used`;
  const problem = h("div");

  async function open(control) {
    try {
      const { rows_used: tables } = await api.get(`${viewer.pathOf(run)}/export`, { query: { format: "json" } });
      const show = (table, from) => viewer.showRows(table, from);
      const others = tables
        .slice(1)
        .map((table) => button(shortPath(table.path), (from) => show(table, from), "quiet"));
      fill(problem, others);
      show(tables[0], control);
    } catch (error) {
      fill(problem, failure(error.message));
    }
  }

  const marker = run.id && rows.used <= ROWS_MARKED && button("Mark them in the file", open);
  return [h("p.row.hint", h("span", counts), marker), problem];
}

export function workingView(run, viewer) {
  const { groups } = run.report.computed;
  // The answer's own line also names the lines that were read, and the rows that were left out.
  const working = run.answer.split("\n\n").find((block) => block.startsWith(WORKING));
  return h(
    "section.working.stack",
    { "aria-label": "Working" },
    groups && chart(groups),
    h("h3.eyebrow", "Working"),
    h("p.sum", working.slice(WORKING.length)),
    rowsUsed(run, viewer),
  );
}
