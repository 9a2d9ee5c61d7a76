// Markdown as nodes. Only structure is taken from it: HTML stays text, and no link is made and no picture loaded.

import { h } from "./dom.js";

const INLINE = new RegExp(
  [
    /\\(?<escaped>[\\`*_[\]<>|~#&])/,
    /(?<ticks>`{1,2})(?<code>[^`]{1,500})\k<ticks>/,
    /!?\[(?<label>[^[\]]{0,300})\]\((?<address>[^\s()]{1,500})\)/,
    /~~(?<struck>[^~]{1,500})~~/,
    // Marks inside a word are part of it, as in 2*3*4, snake_case and __init__.py.
    /(?<![\w*/])(?<marks>\*{1,3}|_{1,2})(?![\s*_])(?<stressed>.{1,500}?)(?<![\s\\*_])\k<marks>(?![\w*]|\.\w)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const ITEM = /^(\s*)(?:[-*+•]|(\d{1,9})[.)])\s+/;
const FENCE = /^\s*(```|~~~)/;
const TABLE_RULE = /^\s*\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?$/;

/** `plain` turns each stretch of bare text into nodes. */
export function inline(text, plain = (text) => text) {
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const { escaped, code, label, address, struck, marks, stressed } = match.groups;
    nodes.push(plain(text.slice(end, match.index)));
    if (escaped) nodes.push(escaped);
    else if (code) nodes.push(h("code", plain(code)));
    else if (address) nodes.push(inline(label, plain), ` (${address})`);
    else if (struck) nodes.push(h("s", inline(struck, plain)));
    else nodes.push(h(marks.length > 1 ? "strong" : "em", inline(stressed, plain)));
    end = match.index + match[0].length;
  }
  return [...nodes, plain(text.slice(end))];
}

/** Takes lines from the front for as long as they fit. */
function takeWhile(lines, fits) {
  const end = lines.findIndex((line) => !fits(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

function list(lines, plain) {
  const [, indent, start] = ITEM.exec(lines[0]);
  const depthOf = (line) => line.search(/\S/);
  const isSibling = (match) => match && match[1].length <= indent.length + 1 && !match[2] === !start;
  const items = [];
  while (isSibling(ITEM.exec(lines[0] ?? ""))) {
    const own = lines.shift().replace(ITEM, "");
    const nested = takeWhile(lines, (line) => !line.trim() || depthOf(line) > indent.length + 1);
    items.push(h("li", inline(own, plain), blocks(nested, plain)));
  }
  return start ? h("ol", { start }, items) : h("ul", items);
}

function table(lines, plain) {
  const row = (tag) => (line) => {
    const cells = line
      .trim()
      .replace(/^\||(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/);
    return h(
      "tr",
      cells.map((cell) => h(tag, inline(cell.trim(), plain))),
    );
  };
  const [head] = lines.splice(0, 2);
  const body = takeWhile(lines, (line) => line.includes("|")).map(row("td"));
  return h("div.sideways", { tabindex: 0 }, h("table", h("thead", row("th")(head)), h("tbody", body)));
}

function block(lines, plain) {
  if (ITEM.test(lines[0])) return list(lines, plain);
  if (lines[0].includes("|") && TABLE_RULE.test(lines[1] ?? "")) return table(lines, plain);
  const line = lines.shift();
  if (FENCE.test(line)) {
    const code = takeWhile(lines, (next) => !FENCE.test(next));
    const rest = lines.shift()?.replace(FENCE, "") ?? "";
    return h("pre", { tabindex: 0 }, plain(code.join("\n") + rest));
  }
  if (/^\s*([-*_]\s*)*$/.test(line)) return null;
  if (/^#{1,6} /.test(line)) return h("h3", inline(line.replace(/^#+ /, ""), plain));
  return h(/^> /.test(line) ? "blockquote" : "p", inline(line.replace(/^> /, "").trim(), plain));
}

function blocks(lines, plain) {
  const nodes = [];
  while (lines.length) nodes.push(block(lines, plain));
  return nodes;
}

export const markdown = (text, plain = (text) => text) => blocks(text.split(/\r?\n/), plain);
