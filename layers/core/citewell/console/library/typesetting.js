// Makes a file's text easier to read, without adding or removing a character.

import { h } from "../ui/dom.js";

const CODE_BLOCK = /```[^]*?(?:```|$)/.source;
const HEADING = /(?<=^|\n)#{1,6} .+/.source;
// A line end that only wraps a paragraph: it follows a long line, and no list item comes next.
const WRAP = /\r?\n(?<=.{60}\r?\n)(?!\d+[.)] )(?=[\p{L}\p{N}"“(])/u.source;
const MARKUP = new RegExp(`(${CODE_BLOCK}|${HEADING}|${WRAP})`, "u");

function markdown(text) {
  return text.split(MARKUP).map((piece, index) => {
    if (index % 2 === 0 || piece.startsWith("`")) return piece;
    return h(piece.startsWith("#") ? "strong" : "span.wrap", piece);
  });
}

export const isMarkdown = (path) => /\.(md|markdown|mdx)$/i.test(path);

/** Gives a function from a stretch of this file's text to nodes. */
export const typesetterFor = (path) => (isMarkdown(path) ? markdown : (text) => [text]);
