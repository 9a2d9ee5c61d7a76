// Lays out a file's text around a quote.

import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";
import { warning } from "../ui/notices.js";

// Laying out megabytes of text takes a browser seconds, so only this many code points are added at a time.
const STRETCH = 20_000;

/** The text on one side of `position`, with a button that brings more of it. */
function side(text, position, direction, label) {
  const shown = h("span");
  const more = button(label, extend, "more-text");

  function extend() {
    const next = text.move(position, direction * STRETCH);
    const scroller = shown.closest(".viewer-body");
    const height = scroller?.scrollHeight;
    if (direction > 0) shown.append(...text.nodes(position, next));
    else shown.prepend(...text.nodes(next, position));
    position = next;
    more.hidden = position === (direction > 0 ? text.length : 0);
    if (scroller && direction < 0) scroller.scrollTop += scroller.scrollHeight - height;
    if (more.hidden) scroller?.focus();
  }

  extend();
  return direction > 0 ? [shown, more] : [more, shown];
}

export function around(text, start, end) {
  const quote = end > start && h("mark", text.nodes(start, end));
  return h("div.document", side(text, start, -1, "Show earlier text"), quote, side(text, end, 1, "Show later text"));
}

export const savedQuote = (why, evidence) => [
  warning(`${why} This was the quote:`),
  h("div.document", h("mark", evidence.text)),
];

/** Null if the text no longer has the quote at its offsets. */
export function highlighted(text, evidence) {
  const { char_start, char_end } = evidence.location;
  const start = text.move(0, char_start);
  const end = text.move(start, char_end - char_start);
  return text.between(start, end) === evidence.text ? around(text, start, end) : null;
}
