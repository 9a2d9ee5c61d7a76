// Lays out a file's text with the rows of a computed answer marked.

import { h } from "../ui/dom.js";
import { button } from "../ui/forms.js";

const ROWS_AT_ONCE = 300;
// Of the text between two marked rows, this many code points are shown on each side of a cut.
const AROUND = 1500;

/** `rows` are in order, each with `char_start` and `char_end`. */
export function withRowsMarked(text, rows) {
  const shown = h("span");
  const more = button("Show later rows", extend, "more-text");
  let [done, offset, position] = [0, 0, 0];

  function between(start, end) {
    const [head, tail] = [text.move(start, AROUND), text.move(end, -AROUND)];
    return head >= tail ? text.nodes(start, end) : [...text.nodes(start, head), "\n[…]\n", ...text.nodes(tail, end)];
  }

  function extend() {
    for (const { char_start, char_end } of rows.slice(done, (done += ROWS_AT_ONCE))) {
      const start = text.move(position, char_start - offset);
      const end = text.move(start, char_end - char_start);
      shown.append(...between(position, start), h("mark", text.nodes(start, end)));
      [offset, position] = [char_end, end];
    }
    more.hidden = done >= rows.length;
    if (more.hidden) shown.append(...between(position, text.length));
  }

  extend();
  return h("div.document", shown, more);
}
