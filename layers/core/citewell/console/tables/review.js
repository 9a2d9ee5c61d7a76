// Correcting cells: one in a dialog, or all the doubtful ones, one after another.

import { api } from "../api.js";
import { placeOf } from "../library/viewer.js";
import { dialog } from "../ui/dialogs.js";
import { fill, h } from "../ui/dom.js";
import { select } from "../ui/fields.js";
import { counted, number, shortPath } from "../ui/format.js";
import { button, field, form } from "../ui/forms.js";
import { announce } from "../ui/notices.js";
import { formOf, isCorrected, worded } from "./values.js";
import { sourceOf } from "./grid.js";

const ROWS_AT_ONCE = 1000;
const HINTS = {
  date: "Such as 2026-10-06.",
  duration: "Such as 2 years.",
  number: "Such as £1,200.",
  list: "Put a semicolon between them.",
};

const routeOf = (path, row, column) => `${path}/rows/${row.file_id}/cells/${encodeURIComponent(column.name)}`;

function markedQuote(quote, words) {
  const at = quote.text.indexOf(words);
  const text = at < 0 ? quote.text : [quote.text.slice(0, at), h("mark", words), quote.text.slice(at + words.length)];
  return h("figure", h("blockquote", text), h("figcaption.hint", placeOf(quote)));
}

/** The cell's quotes beside its value. Sending it unchanged accepts it. `others` are further buttons. */
function cellForm(path, row, column, saved, others) {
  const cell = row.cells[column.name];
  const before = cell ? worded(column.type, cell) : "";
  const options = column.type === "boolean" ? ["Yes", "No"] : column.options;
  const control = options
    ? select("value", { "": "Not stated", ...Object.fromEntries(options.map((one) => [one, one])) }, before)
    : h("input", { name: "value", value: before, autocomplete: "off" });
  const action = h("button.primary", { type: "submit" }, cell ? "Accept" : "Save");
  control.addEventListener("input", () => (action.textContent = cell && control.value === before ? "Accept" : "Save"));
  // A select does not send its form by itself.
  if (options) control.addEventListener("keydown", (event) => event.key === "Enter" && action.click());

  async function submit() {
    const typed = control.value.trim().replace("−", "-");
    const json = cell && control.value === before ? { value: cell.value } : { value: typed || null };
    saved(await api.put(routeOf(path, row, column), { json, repeatable: true }));
  }

  const hint = [HINTS[formOf(column.type)], "Leave it empty if the file does not say."].filter(Boolean).join(" ");
  const quotes = (cell?.quotes ?? []).map((quote) => markedQuote(quote, cell.text));
  const element = form(
    submit,
    h("p.muted", `${shortPath(row.path)}: ${column.question}`),
    h(
      quotes.length ? "div.pair" : "div",
      quotes.length > 0 && h("div.stack", quotes),
      field(column.name, control, hint),
    ),
    h("div.row.end", others, action),
  );
  return { element, focus: () => (control.focus(), control.select?.()) };
}

/** Resolves to the row if it was changed. */
export function editCell(path, row, column) {
  return dialog("Correct the cell", (close) => {
    const takeBack = async () => close(await api.delete(routeOf(path, row, column)));
    const others = [
      isCorrected(row, column) && button("Take the correction back", takeBack),
      button("Cancel", () => close()),
    ];
    return h("div.review", cellForm(path, row, column, close, others).element);
  });
}

/** Its `element` offers the review while there is something to review. `changed` is told of each correction. */
export function reviewQueue(columns, { path, signal, viewer }, changed, mayCorrect) {
  const element = h("div");

  async function doubtful() {
    const json = { doubtful_only: true, limit: ROWS_AT_ONCE };
    const { items, next_cursor } = await api.post(`${path}/rows`, { json, signal, repeatable: true });
    const cells = items.flatMap((row) =>
      columns.filter(({ name }) => row.cells[name]?.status === "doubtful").map((column) => [row, column]),
    );
    return [cells, Boolean(next_cursor)];
  }

  async function offer() {
    const [cells, hasMore] = await doubtful();
    const label = `${hasMore ? "over " : ""}${counted(cells.length, "doubtful cell")}`;
    const start = mayCorrect
      ? button(`Review ${label}`, () => review(cells, 0), "primary")
      : h("p", `It has ${label}.`);
    fill(element, cells.length ? start : h("p.hint", { tabindex: -1 }, "No cell is doubtful."));
  }

  async function leave() {
    await offer();
    element.firstChild.focus();
  }

  function review(cells, at) {
    if (at === cells.length) return leave();
    const [row, column] = cells[at];
    const { quotes } = row.cells[column.name];
    const next = () => review(cells, at + 1);
    const others = [
      button("Show in the file", (from) => viewer.showSource(sourceOf(row, quotes), from), "quiet"),
      button("Stop", leave),
      button("Skip", next),
    ];
    const shown = cellForm(path, row, column, () => (changed(), next()), others);
    const keys = (event) => {
      if (event.key === "Escape") leave();
      if (event.key === "PageDown") (event.preventDefault(), next());
    };
    const place = `Cell ${number(at + 1)} of ${number(cells.length)}`;
    const help = h("p.hint", "Enter accepts, or saves what you type. Page Down skips, and Escape stops.");
    const attributes = { "aria-label": "Review", onkeydown: keys };
    fill(element, h("section.review.card.padded.stack", attributes, h("h3.eyebrow", place), shown.element, help));
    announce(`${place}: ${column.name} of ${shortPath(row.path)}`);
    shown.focus();
  }

  offer();
  return { element, refresh: offer };
}
