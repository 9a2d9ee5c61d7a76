// A recall run: how its list was made, each file that matches, and those that it was unsure of.

import { h } from "../ui/dom.js";
import { counted, number } from "../ui/format.js";
import { figures } from "../ui/tables.js";
import { withoutMarkers } from "./answer.js";
import { passageList, sourcesOf } from "./sources.js";

const METHODS = { all: "Every file", words: "Exact words", similarity: "Similarity", read: "A model's reading" };

/** `complete` only says that every file was considered. A list that was judged may still miss some. */
function standingOf({ complete, method }) {
  if (!complete) return "Partial";
  return ["all", "words"].includes(method) ? "Complete" : "May miss files";
}

export function uncertainFiles(run, viewer) {
  const count = run.report.coverage.files_uncertain;
  const listed = new Set(sourcesOf(run, true).map((source) => source.file_id));
  const left = sourcesOf(run, false).filter((source) => !listed.has(source.file_id));
  if (!count) return null;
  const cut = left.length < count && run.sources && ` The run has room for ${number(left.length)} of them.`;
  return h(
    "section.stack",
    h(
      "div",
      h("h3.eyebrow", "Uncertain"),
      h("p.hint", `${counted(count, "file")} near the cut, and left out. Check these yourself.`, cut),
    ),
    passageList("Uncertain files", left, viewer),
  );
}

export function matches(run, viewer) {
  const { coverage } = run.report;
  // The rest of the answer is the list that is shown below.
  const [summary, ...list] = withoutMarkers(run.answer).split("\n\n");
  return [
    h(
      "div.answer",
      h("p", summary),
      !run.sources && list.flatMap((part) => part.split("\n")).map((line) => h("p", line)),
    ),
    figures({
      Matched: number(coverage.files_matched),
      Checked: `${number(coverage.files_scored)} of ${number(coverage.files_in_scope)}`,
      "Decided by": METHODS[coverage.method] ?? "Not known",
      "The list": standingOf(coverage),
    }),
    passageList("Matches", sourcesOf(run, true), viewer),
    uncertainFiles(run, viewer),
  ];
}
