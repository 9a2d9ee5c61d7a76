// The Tables page.

import { desk } from "../research/desk.js";
import { runView } from "../research/run.js";
import { tableMode } from "../session.js";
import { emptyState } from "../ui/notices.js";
import { columnsForm } from "./columns.js";
import { filling } from "./filling.js";
import { finishedTable } from "./finished.js";

const view = (run, options) =>
  runView(run, { ...options, meanwhile: filling(run, options), result: (run) => finishedTable(run, options) });

export function page(visit) {
  if (!tableMode()) return emptyState("Not for this key", "Tables need a key that is allowed recall and tables.");
  return desk(visit, {
    name: "tables",
    title: "Tables",
    compose: (start, shown) => columnsForm(visit.collection, start, shown?.request),
    view,
    recent: { heading: "Recent tables", mode: tableMode().name, empty: () => null },
  });
}
