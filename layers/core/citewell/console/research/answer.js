// An answer's text with its citations as buttons, and the list of its sources.

import { placeOf } from "../library/viewer.js";
import { h } from "../ui/dom.js";
import { counted, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { sourceLink } from "../ui/links.js";

const MARKER = / ?\[(\[SRC:\d+\])\]/;

const numberOf = (name) => Number(name.match(/\d+/)[0]);
const titleOf = (source) => (source.path ? shortPath(source.path) : source.evidence.title || source.evidence.url);

export function withCitations(text, sources, viewer) {
  return text.split(MARKER).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const label = `Source ${numberOf(piece)}: ${titleOf(sources[piece])}`;
    return button(numberOf(piece), (control) => viewer.showSource(sources[piece], control), "cite", {
      "aria-label": label,
      title: label,
    });
  });
}

export function answerText({ answer, sources, report }, viewer) {
  // An extractive answer names each file on a line of its own, above the quotes from it.
  const leadsIn = (line) => report.writer === "extractive" && line.endsWith(":");
  const lines = answer.split("\n").filter((line) => line.trim());
  return h(
    "div.answer",
    lines.map((line) => h(leadsIn(line) ? "p.lead-in" : "p", withCitations(line, sources, viewer))),
  );
}

export function sourceList({ sources }, viewer) {
  const all = Object.entries(sources ?? {});
  const [cited, uncited] = [true, false].map((wanted) => all.filter(([, source]) => source.is_cited === wanted));

  function line([name, source]) {
    const content = [
      h("span.cite", numberOf(name)),
      h("span.grow", titleOf(source)),
      h("span.hint", placeOf(source.evidence)),
    ];
    return h(
      "li",
      button(content, (control) => viewer.showSource(source, control), "source"),
      sourceLink(source),
    );
  }

  if (!all.length) return null;
  return h(
    "section.sources",
    cited.length > 0 && [h("h3.eyebrow", "Sources"), h("ul", cited.map(line))],
    uncited.length > 0 &&
      h(
        "details",
        h("summary", `${counted(uncited.length, "passage")} found but not cited`),
        h("ul", uncited.map(line)),
      ),
  );
}
