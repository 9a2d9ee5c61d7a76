// The Tables page.

import { desk } from "../research/desk.js";
import { runView } from "../research/run.js";
import { tableMode } from "../session.js";
import { emptyState } from "../ui/notices.js";
import { columnsForm } from "./columns.js";
import { filling } from "./filling.js";
import { finishedTable } from "./finished.js";

/** Of a question across files, the columns are the table's own, and the question chooses no files. */
const requestOf = ({ request, table }) =>
  request?.columns ? request : request && { ...request, query: "", columns: table?.columns };

export function page(visit) {
  if (!tableMode()) return emptyState("Not for this key", "Tables need a key that is allowed recall and tables.");
  let shownId;

  function view(run, options) {
    const earlierId = shownId;
    shownId = run.id;
    const result = (run) => finishedTable(run, options, earlierId);
    return runView(run, { ...options, meanwhile: run.request?.columns && filling(run, options), result });
  }

  return desk(visit, {
    name: "tables",
    title: "Tables",
    compose: (start, shown) => columnsForm(visit.collection, start, shown && requestOf(shown)),
    view,
    recent: { heading: "Recent tables", mode: tableMode().name, empty: () => null },
  });
}
