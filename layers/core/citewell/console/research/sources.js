// Lists of a run's sources.

import { isMarkdown } from "../library/typesetting.js";
import { placeOf } from "../library/viewer.js";
import { h } from "../ui/dom.js";
import { counted, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { sourceLink } from "../ui/links.js";
import { inline } from "../ui/markdown.js";
import { pagedList, pageIn } from "../ui/tables.js";

export const numberOf = (name) => Number(name.match(/\d+/)[0]);
export const titleOf = ({ path, evidence }) => (path ? shortPath(path) : evidence.title || evidence.url);

/** The cited or the uncited ones, each with its `name`. */
export function sourcesOf({ sources }, isCited) {
  const all = Object.entries(sources ?? {}).map(([name, source]) => ({ name, ...source }));
  return all.filter((source) => source.is_cited === isCited);
}

function excerptOf({ path, evidence: { text } }) {
  return isMarkdown(path ?? "") ? inline(text.replace(/^(?:#{1,6}|[-*+>]) /gm, "")) : text;
}

/** Each with the start of its quote. */
export function passageList(name, sources, viewer) {
  const item = (source) =>
    h(
      "li",
      button(titleOf(source), (control) => viewer.showSource(source, control), "link"),
      h("span.hint.place", placeOf(source.evidence)),
      h("p.excerpt", excerptOf(source)),
      sourceLink(source),
    );
  const list = pagedList({
    load: async (cursor) => pageIn(sources, cursor, 25),
    show: (items) => h("ul.passages.card", { "aria-label": name }, items.map(item)),
    empty: () => null,
  });
  list.refresh();
  return list.element;
}

const STANDINGS = { replaced: "Replaced", draft: "Draft", future: "Not yet in force" };

/** A mark on a quote that is not in force, and a way to the one that took its place. */
function standingOf({ standing, replaced_by: path }, sources, viewer) {
  if (!STANDINGS[standing]) return null;
  const successor = path && sources.find((source) => source.path === path);
  const words = path && `by ${shortPath(path)}`;
  return h(
    "span.standing",
    h("span.badge.warn", STANDINGS[standing]),
    successor ? button(words, (control) => viewer.showSource(successor, control), "link") : words,
  );
}

export function sourceList(run, viewer) {
  const [cited, uncited] = [sourcesOf(run, true), sourcesOf(run, false)];

  function line(source) {
    const content = [
      h("span.cite", numberOf(source.name)),
      h("span.grow", titleOf(source)),
      h("span.hint", placeOf(source.evidence)),
    ];
    return h(
      "li",
      button(content, (control) => viewer.showSource(source, control), "source"),
      standingOf(source, [...cited, ...uncited], viewer),
      sourceLink(source),
    );
  }

  if (!cited.length && !uncited.length) return null;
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
