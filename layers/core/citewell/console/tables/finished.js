// A finished table. The server sorts, filters and groups all its rows, and the page holds a hundred at a time.

import { api } from "../api.js";
import { part } from "../operate/chart.js";
import { answerView } from "../research/answer.js";
import { uncertainFiles } from "../research/matches.js";
import { downloads } from "../research/run.js";
import { may, remember, remembered } from "../session.js";
import { fill, h } from "../ui/dom.js";
import { select } from "../ui/fields.js";
import { counted, number } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { inline } from "../ui/markdown.js";
import { announce, emptyState } from "../ui/notices.js";
import { pagedList } from "../ui/tables.js";
import { comparison } from "./comparison.js";
import { askCondition, condition } from "./conditions.js";
import { grid } from "./grid.js";
import { editCell, reviewQueue } from "./review.js";
import { formOf, worded } from "./values.js";

const ROWS_A_PAGE = 100;
const MOST_BARS = 12;
// The answer says this to a program. Here every row can be reached.
const ABOUT_ROUTES = / The first [\d,]+ rows are here\..*/;
// These counts are those of when it was made.
const ABOUT_STATUSES = / (?:Doubtful, and to be checked against the quote|Set by hand): [\d,]+\./g;

function groupChart(column, { groups, unknown, doubtful }, narrow) {
  const bar = ({ value, unit, count }) => {
    const label = worded(column.type, { value, unit });
    const content = [
      h("span.clipped", label),
      h("span", part("span.bar", "width", count / groups[0].count)),
      h("span", number(count), h("span.unseen", count === 1 ? " row" : " rows")),
    ];
    const only = () => narrow(condition(column, formOf(column.type) === "list" ? "contains" : "eq", value));
    return h(
      "li",
      button(content, only, "group", {
        title: "Show only these rows",
      }),
    );
  };
  const notes = [
    groups.length > MOST_BARS &&
      `${counted(groups.length - MOST_BARS, "smaller group is", "smaller groups are")} not shown.`,
    unknown > 0 && `${counted(unknown, "row is", "rows are")} not counted, because of a blank cell.`,
    doubtful > 0 && `This rests on ${counted(doubtful, "doubtful cell")}.`,
  ];
  return h(
    "section.card.padded.stack",
    h("h3.eyebrow", `Rows by ${column.name}`),
    h("ul.groups", { "aria-label": `Rows by ${column.name}` }, groups.slice(0, MOST_BARS).map(bar)),
    notes.some(Boolean) && h("p.hint", notes.filter(Boolean).join(" ")),
  );
}

/** The filters, order and grouping that were left on a run, as far as these columns still have them. */
function keptFor(runId, columns) {
  const { conditions = [], sort, grouping, types = {} } = JSON.parse(remembered(`table.${runId}`) ?? "{}");
  const has = (field) =>
    field === "path" || columns.some((one) => `cells.${one.name}` === field && types[one.name] === one.type);
  return {
    conditions: conditions.filter(({ filter }) => has(filter.field)),
    sort: sort && has(sort.replace(/^-/, "")) ? sort : "path",
    grouping: columns.findIndex(({ name }) => name === grouping),
  };
}

/** `earlierId` is that of the table whose columns were changed to make this one. */
export function finishedTable(run, { path, signal, viewer }, earlierId) {
  const { columns, total_rows: all } = run.table;
  const kept = keptFor(remembered(`table.${run.id}`) ? run.id : earlierId, columns);
  const [chips, chart, tally] = [h("div.row"), h("div"), h("p.hint")];
  const grouping = select(
    "group_by",
    { ...columns.map((column) => `Group by ${column.name}`), none: "No grouping" },
    kept.grouping < 0 ? "none" : kept.grouping,
  );
  grouping.ariaLabel = "Grouping";
  const sort = { by: kept.sort, choose: (by) => ((sort.by = by), keep(), list.restart()) };
  const pick = { path: null, choose: compare };
  let conditions = [];
  let latest;

  const filterOf = (filters) => (filters.length ? { and: filters } : undefined);
  const ask = (json) => api.post(`${path}/rows`, { json, signal, repeatable: true });

  function keep() {
    const types = Object.fromEntries(columns.map(({ name, type }) => [name, type]));
    const state = { conditions, sort: sort.by, grouping: columns[grouping.value]?.name, types };
    remember(`table.${run.id}`, JSON.stringify(state));
  }

  /** A row that is blank where it is sorted comes last. One that is blank where it is filtered is left out. */
  function load(cursor) {
    const filters = conditions.map(({ filter }) => filter);
    const compared = filters.filter(({ field, op }) => field !== "path" && op !== "exists");
    const filled = compared.map(({ field }) => ({ field, op: "exists", value: true }));
    return ask({
      filter: filterOf([...filters, ...filled]),
      sort: sort.by,
      keep_unknown: true,
      limit: ROWS_A_PAGE,
      cursor,
    });
  }

  async function count() {
    keep();
    const [filter, column] = [filterOf(conditions.map(({ filter }) => filter)), columns[grouping.value]];
    const request = (latest = Promise.all([
      filter ? ask({ filter, limit: 1 }) : { total: all },
      column && ask({ filter, group_by: column.name, limit: 1 }),
    ]));
    const [{ total, unknown, doubtful }, grouped] = await request;
    if (request !== latest) return;
    const blank = unknown > 0 ? `. ${number(unknown)} more may match, but a cell that would tell is blank` : "";
    const doubt = doubtful > 0 ? `. It rests on ${counted(doubtful, "doubtful cell")}` : "";
    fill(tally, filter ? `${number(total)} of ${counted(all, "row")}${blank}${doubt}` : counted(all, "row"));
    fill(chart, column && groupChart(column, grouped, narrow));
    if (filter) announce(tally.textContent);
  }

  function filterBy(chosen) {
    conditions = chosen;
    const chip = (one) =>
      button([one.label, icon("close")], () => filterBy(conditions.filter((other) => other !== one)), "chip", {
        "aria-label": `Remove filter: ${one.label}`,
      });
    fill(chips, adding, conditions.map(chip));
    return Promise.all([list.restart(), count()]);
  }

  /** The second file that is picked is set beside the first. */
  function compare(path) {
    const value = [pick.path, path];
    pick.path = pick.path ? null : path;
    if (pick.path) announce("Select a second file to compare the two.");
    else if (value[0] !== path)
      filterBy([{ filter: { field: "path", op: "in", value }, label: "Two files compared", isPair: true }]);
  }

  const changed = () => Promise.all([list.refresh(), count()]);
  const queue = reviewQueue(columns, { path, signal, viewer }, changed, may("manage"));

  async function edit(row, column) {
    const place = document.activeElement.closest("td");
    const [down, across] = [place?.parentNode.rowIndex, place?.cellIndex];
    if (!(await editCell(path, row, column))) return;
    await Promise.all([changed(), queue.refresh()]);
    list.element.querySelector("table")?.rows[down]?.cells[across]?.querySelector("button")?.focus();
  }

  const narrow = (one) => one && filterBy([...conditions.filter(({ label }) => label !== one.label), one]);
  const adding = button([icon("plus"), "Filter"], () => askCondition(columns).then(narrow));
  const list = pagedList({
    load,
    show: (rows, { differing, total, unknown }) =>
      differing && (all === 2 || conditions[0]?.isPair) && total + unknown === 2
        ? comparison(columns, rows, differing, viewer)
        : grid("Table", columns, rows, viewer, { sort, pick, edit: may("manage") && edit }).element,
    empty: () => emptyState("No rows", conditions.length ? "None fits the filters." : "No file was in scope."),
  });
  grouping.onchange = count;
  filterBy(kept.conditions);

  const summary = run.answer.split("\n\n")[0].replace(ABOUT_ROUTES, "").replace(ABOUT_STATUSES, "");
  return [
    run.request.columns
      ? h("p.muted", inline(summary.replaceAll("&lt;", "<").replaceAll("&gt;", ">")))
      : answerView({ ...run, table: null }, viewer),
    queue.element,
    h(
      "div.stack",
      h("div.spread", chips, grouping),
      chart,
      h(
        "div.spread",
        tally,
        h(
          "p.hint",
          h("span.doubtful", "Dotted"),
          " values are doubtful. Select a cell to see its quote",
          all > 2 ? ", or two files to compare them." : ".",
          may("manage") && " F2 or a double click corrects a cell.",
        ),
      ),
      list.element,
    ),
    h("div.row", downloads(run, path), h("p.hint", "Each has every row, with its quotes.")),
    uncertainFiles(run, viewer),
  ];
}
