"""HTML, as a browser would show it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from citewell.formats.blocks import Block, Box, Grid, Paragraph, write_blocks
from citewell.formats.catalog import LIMITS, require_within
from citewell.formats.draft import Draft
from citewell.formats.equations import equation
from citewell.formats.inline import HIDDEN, PLAIN, Look, Run, is_bold, shown
from citewell.formats.numbering import bullet, spelled
from citewell.formats.package import integer
from citewell.formats.pictures import PICTURES
from citewell.formats.symbols import box
from citewell.formats.web import css

_UNSEEN = "script, style, template, svg, nav, iframe, datalist, rt, rp, dialog:not([open])"
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "ol", "p"),
    *("pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_COUNTERS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A", "lower-roman": "i"}
_COUNTERS |= {"upper-roman": "I", "decimal-leading-zero": "01", "decimal": "1"}
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|ul|ol|table)\b", re.IGNORECASE)
_HEADING_TAG = re.compile(r"<h[1-6]\b", re.IGNORECASE)
_FILLED_CELL = re.compile(r"<t[dh]\b[^<>]*>\s*[^\s<&]", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f]+")
# Another site, or a document. A link to a page of the same site is navigation, and its address means nothing alone.
_LEADS_AWAY = re.compile(r"^\s*(?:[a-z]+:|//)|\.(?!x?html?|php|aspx?|jsp)[a-z]{3,4}(?:[?#]|$)", re.IGNORECASE)
_ICON_PIXELS = 128


def read(text: str, draft: Draft, *, styles: str = "") -> None:
    """`styles` has the style sheets that the page links to, where they are at hand."""
    _require_within_limits(text)
    page = LexborHTMLParser(text)
    rules = css.Styles(page, styles)
    for node in reversed(page.css(_UNSEEN)):
        node.decompose()
    title = page.css_first("title")
    if title and not draft.title:
        draft.title = title.text().strip()
    if page.body:
        blocks = _Reader(rules, draft).blocks(page.body, rules.look_of_page(page.body))
        if not blocks and HIDDEN in draft.warnings:
            # A page that hides all of itself waits for a script to show it.
            rules.hides = False
            draft.warnings.remove(HIDDEN)
            blocks = _Reader(rules, draft).blocks(page.body, rules.look_of_page(page.body))
        for block in blocks:
            if isinstance(block, Paragraph) and block.level == 1 and not draft.title:
                draft.title = block.text
        write_blocks(draft, blocks)


def _require_within_limits(text: str) -> None:
    """Checked before parsing, whose time grows with the square of the depth."""
    depth = 0
    for tag in _CONTAINER.finditer(text):
        depth = max(0, depth - 1) if tag[1] else depth + 1
        require_within("max_html_nesting", depth)
    require_within("max_passages", sum(1 for _ in _HEADING_TAG.finditer(text)))
    if len(text) > LIMITS["max_cells"] * len("<td>1"):
        require_within("max_cells", sum(1 for _ in _FILLED_CELL.finditer(text)))


@dataclass
class _List:
    style: str
    number: int
    step: int


class _Step(NamedTuple):
    node: LexborNode
    look: Look
    leaving: str = ""
    """What its end is: that of a block, or a gap between words."""


class _Reader:
    """Walks with a stack of its own, since pages nest deeper than Python's."""

    def __init__(self, styles: css.Styles, draft: Draft) -> None:
        self._styles = styles
        self._draft = draft
        self._blocks: list[Block] = []
        self._runs: list[Run] = []
        self._marker = ""
        self._level: int | None = None
        self._verbatim = 0
        self._lists: list[_List] = []

    def blocks(self, root: LexborNode, look: Look) -> list[Block]:
        stack = _children(root, look)
        while stack:
            node, look, leaving = stack.pop()
            if leaving:
                self._leave(node, leaving)
            elif node.is_text_node:
                self._runs.append(
                    (node.text_content or "" if self._verbatim else _SPACE.sub(" ", node.text_content or ""), look)
                )
            elif node.is_element_node:
                stack += self._enter(node, look)
        self._flush()
        return self._blocks

    def _enter(self, node: LexborNode, look: Look) -> list[_Step]:
        """Returns what is still to be read of the node, last first."""
        tag, style = node.tag or "", self._styles.of(node)
        if self._is_removed(node, style):
            return []
        look = css.look_of(style, look)
        if tag == "a" and (target := node.attributes.get("href")) and self._level is None:
            look = look._replace(link=target) if _LEADS_AWAY.search(target) else look
        if (own := self._own_text(node)) is not None:
            self._runs.append((own, look._replace(font="", shift=0)))
            return []
        if tag not in _BLOCKS or (self._level and tag not in _HEADINGS):
            stands_apart = tag in _BLOCKS or style.get("display", "inline") != "inline" or _stands_apart(node)
            self._runs += [(" ", PLAIN)] * stands_apart
            return [_Step(node, look, "gap")] * stands_apart + _children(node, look)
        self._flush()
        if tag == "table" and _holds_data(node):
            self._table(node, look)
            return []
        self._level = int(tag[1]) if tag in _HEADINGS else None
        self._verbatim += tag == "pre"
        self._number(node, style)
        return [_Step(node, look, "block"), *_children(node, look)]

    def _leave(self, node: LexborNode, leaving: str) -> None:
        if leaving == "gap":
            self._runs.append((" ", PLAIN))
            return
        self._flush()
        self._level = None
        self._verbatim -= node.tag == "pre"
        if node.tag == "li":
            self._marker = ""
        elif node.tag in ("ol", "ul"):
            self._lists.pop()

    def _is_removed(self, node: LexborNode, style: css.Style) -> bool:
        if css.is_removed(style) and HIDDEN not in self._draft.warnings and node.text().strip():
            self._draft.warn(HIDDEN)
        return css.is_removed(style)

    def _number(self, node: LexborNode, style: css.Style) -> None:
        if node.tag not in ("ol", "ul", "li"):
            return
        options = node.attributes
        counter = next((_COUNTERS[word] for word in style.get("list-style", "").split() if word in _COUNTERS), "")
        counter = counter or (options.get("type") or "") * (options.get("type") in _COUNTERS.values())
        if node.tag != "li":
            count = sum(child.tag == "li" for child in node.iter()) if "reversed" in options else 1
            counter = counter or "1" * (node.tag == "ol")
            self._lists.append(_List(counter, integer(options.get("start"), count), -1 if "reversed" in options else 1))
        elif self._lists and (counter or self._lists[-1].style):
            own = self._lists[-1]
            number = integer(options.get("value"), own.number)
            self._marker, own.number = f"{spelled(number, counter or own.style)}. ", number + own.step
        else:
            self._marker = bullet()

    def _flush(self) -> None:
        runs, self._runs = self._runs, []
        text = shown(runs, self._draft.warnings) if runs else ""
        if not self._verbatim:
            text = re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in text.split("\n")))
        if text := text.strip("¶ \n" if self._level else None):
            self._blocks.append(Paragraph(text, self._level, self._marker, is_bold(runs)))
            self._marker = ""

    def _table(self, table: LexborNode, look: Look) -> None:
        def inner(node: LexborNode, under: Look) -> list[Block]:
            style = self._styles.of(node)
            reader = _Reader(self._styles, self._draft)
            return reader.blocks(node, css.look_of(style, under))

        self._blocks += (block for child in table.iter() if child.tag == "caption" for block in inner(child, look))
        rows, heads = [], []
        for group, row in _rows(table):
            if not self._is_removed(row, style := self._styles.of(row)):
                under = css.coloured(self._styles.of(group), look)
                cells = [cell for cell in _cells(row) if not self._is_removed(cell, self._styles.of(cell))]
                spans = (
                    [max(1, integer(cell.attributes.get(side), 1)) for side in ("colspan", "rowspan")] for cell in cells
                )
                rows.append(
                    [
                        Box(inner(cell, css.look_of(style, under)), *span)
                        for cell, span in zip(cells, spans, strict=True)
                    ]
                )
                heads.append(len(cells) > 1 and (all(cell.tag == "th" for cell in cells[1:]) or group.tag == "thead"))
        self._blocks.append(Grid(rows, has_header=any(heads[:1])))

    def _own_text(self, node: LexborNode) -> str | None:
        """Of an element that shows something other than its children."""
        match node.tag:
            case "br":
                return "\n"
            case "img":
                width = integer((node.attributes.get("width") or "").removesuffix("px"), _ICON_PIXELS + 1)
                if width > _ICON_PIXELS:
                    self._draft.warn(PICTURES)
                return f" {node.attributes.get('alt') or ''} "
            case "input":
                kind = (node.attributes.get("type") or "").lower()
                if kind in ("checkbox", "radio"):
                    return f" {box('checked' in node.attributes)} "
                is_value = kind not in ("hidden", "password", "submit", "reset", "button", "image")
                return f" {node.attributes.get('value') or ''} " * is_value
            case "select":
                options = node.css("option[selected]") or node.css("option")[: "multiple" not in node.attributes]
                return f" {', '.join(option.text().strip() for option in options)} "
            case "math":
                root = etree.fromstring(
                    (node.html or "").replace("&nbsp;", " "), etree.XMLParser(recover=True, resolve_entities=False)
                )
                return equation(root)
        return None


def _children(node: LexborNode, look: Look) -> list[_Step]:
    return [_Step(child, look) for child in node.iter(include_text=True)][::-1]


def _stands_apart(node: LexborNode) -> bool:
    """Two boxes in a row, which a style sheet that is not at hand would space out: "Ines Moura" and "Finance"."""
    before = node.prev
    if node.tag not in ("span", "a", "label", "button", "textarea") or before is None or before.tag != node.tag:
        return False
    return node.tag != "span" or (before.text(deep=False)[-1:].islower() and node.text(deep=False)[:1].isupper())


def _holds_data(table: LexborNode) -> bool:
    """Emails and old pages also use tables for layout."""
    if table.attributes.get("role") == "presentation":
        return False
    rows = [list(_cells(row)) for _, row in _rows(table)]
    if any(cell.tag == "th" for row in rows[:1] for cell in row):
        return not table.css_first("h1, h2, h3")
    return any(len(row) > 1 for row in rows) and not any(
        cell.css_first("table, h1, h2, h3") for row in rows for cell in row
    )


def _rows(table: LexborNode) -> Iterator[tuple[LexborNode, LexborNode]]:
    """Each with its head, body or foot, which the parser adds where a page has none."""
    return ((group, row) for group in table.iter() for row in group.iter() if row.tag == "tr")


def _cells(row: LexborNode) -> Iterator[LexborNode]:
    return (cell for cell in row.iter() if cell.tag in ("td", "th"))
