// A recall run: how much was covered, and a row for each file that matches.

import { placeOf } from "../library/viewer.js";
import { h } from "../ui/dom.js";
import { number, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { sourceLink } from "../ui/links.js";
import { warning } from "../ui/notices.js";
import { figures, pagedList, pageIn, table } from "../ui/tables.js";
import { withCitations } from "./answer.js";

export function matches({ answer, sources, report: { coverage } }, viewer) {
  const found = Object.values(sources).filter((source) => source.is_cited);
  const titleOf = (source) => shortPath(source.path ?? source.evidence.url);
  const columns = {
    Match: (source) => [
      button(titleOf(source), (control) => viewer.showSource(source, control), "link"),
      h("span.hint.place", placeOf(source.evidence)),
      h("p.excerpt", source.evidence.text),
      sourceLink(source),
    ],
    Score: (source) => source.score.toFixed(2),
  };
  const list = pagedList({
    load: async (cursor) => pageIn(found, cursor, 25),
    show: (items) => table("Matches", columns, items),
    empty: () => null,
  });
  list.refresh();

  return [
    // The rest of the answer is the list that the table shows.
    h("div.answer", h("p", withCitations(answer.split("\n\n")[0], sources, viewer))),
    figures({
      Matched: number(coverage.files_matched),
      Checked: `${number(coverage.files_scored)} of ${number(coverage.files_in_scope)}`,
      "Read by a model": number(coverage.files_read_by_model),
      Coverage: coverage.complete ? "Complete" : "Partial",
    }),
    coverage.files_unavailable > 0 &&
      warning(`Files in scope that were not ready: ${number(coverage.files_unavailable)}.`),
    list.element,
  ];
}
