// A brief: its sections, and a chart of its themes in which each bar opens its files.

import { api } from "../api.js";
import { part } from "../operate/chart.js";
import { fill, h } from "../ui/dom.js";
import { counted, number, shortPath } from "../ui/format.js";
import { button } from "../ui/forms.js";
import { markdown } from "../ui/markdown.js";
import { failure } from "../ui/notices.js";
import { withCitations } from "./answer.js";
import { sourceList } from "./sources.js";

const FILES_AT_ONCE = 50;

function fileList(theme, sources, viewer) {
  const list = h("ul.theme-files", { "aria-label": `Files of ${theme.title}` });
  const more = button("Show more", add, "quiet");
  const item = (source) =>
    h(
      "li",
      button(shortPath(source.path), (control) => viewer.showSource(source, control), "quiet"),
      h("span.hint", source.evidence.text),
    );

  function add() {
    list.append(...sources.slice(list.children.length, list.children.length + FILES_AT_ONCE).map(item));
    more.hidden = list.children.length === sources.length;
  }

  add();
  return [h("h3.eyebrow", `${theme.title}: ${counted(sources.length, "file")}`), list, more];
}

function chart(themes, run, viewer) {
  const top = Math.max(...themes.map((theme) => theme.file_ids.length));
  const opened = h("div.stack", { "aria-live": "polite" });
  let whole;

  async function open(theme, control) {
    const wasOpen = control.getAttribute("aria-expanded") === "true";
    for (const other of bars) other.setAttribute("aria-expanded", String(other === control && !wasOpen));
    if (wasOpen) return fill(opened);
    try {
      // A run's own sources are only those that it quotes. Its export has one for every file.
      whole ??= await api.get(`${viewer.pathOf(run)}/export`, { query: { format: "json" } });
      if (control.getAttribute("aria-expanded") !== "true") return;
      const byFile = new Map(Object.values(whole.sources ?? {}).map((source) => [source.file_id, source]));
      const sources = theme.file_ids.map((id) => byFile.get(id)).filter(Boolean);
      fill(opened, fileList(theme, sources, viewer));
    } catch (error) {
      fill(opened, failure(error.message));
    }
  }

  const bars = themes.map((theme) =>
    h(
      "button",
      {
        type: "button",
        "aria-expanded": "false",
        "aria-label": `${theme.title}: ${counted(theme.file_ids.length, "file")}`,
        onclick: (event) => open(theme, event.currentTarget),
      },
      h("span.label", theme.title),
      h("span.track", part("span.length", "width", theme.file_ids.length / top)),
      h("span.value", number(theme.file_ids.length)),
    ),
  );
  const rows = bars.map((bar) => h("li", bar));
  return h("div.stack", h("ol.breakdown.themes", { "aria-label": "Themes" }, rows), opened);
}

export function briefView(run, viewer) {
  const { sections } = run.report;
  const themes = sections.filter(({ kind }) => kind === "theme");
  const cited = withCitations(run.sources, viewer);
  const plain = (text) => cited(text.replaceAll("&lt;", "<").replaceAll("&gt;", ">"));
  const section = ({ title, text }, index) =>
    h(
      "section.stack",
      { "aria-label": title },
      h("h2", title),
      h("div.answer", markdown(text, plain)),
      index === 0 && themes.length > 0 && chart(themes, run, viewer),
    );
  return [h("article.brief.stack.loose", sections.map(section)), sourceList(run, viewer)];
}
