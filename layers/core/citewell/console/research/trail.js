// A run's steps, as a chain: what each one looked for, and the files it found.

import { h } from "../ui/dom.js";
import { counted, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";

export function trail({ report, sources }, viewer) {
  const cited = Object.values(sources ?? {}).filter((source) => source.is_cited);

  function link({ query, found }) {
    const used = found.map((path) => cited.find((source) => (source.path ?? source.evidence.url) === path));
    const others = found.filter((_, index) => !used[index]).map(shortPath);
    const chip = (source, index) =>
      source && button(shortPath(found[index]), (control) => viewer.showSource(source, control), "chip");
    return h(
      "li",
      h("p", query),
      h("div.row", used.map(chip)),
      others.length > 0 &&
        h(
          "details",
          h("summary", `${counted(others.length, "file")} found but not cited`),
          h("p.hint", others.join(", ")),
        ),
      !found.length && h("p.hint", "Nothing new was found."),
    );
  }

  return h("section", h("h3.eyebrow", "Trail"), h("ol.trail", { "aria-label": "Trail" }, report.steps.map(link)));
}
