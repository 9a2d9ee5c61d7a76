"""HTML, as a browser would show it."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.tables import write_table

_UNSEEN = "script, style, template, svg, nav, iframe, select, rt, rp"
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _HEADINGS | {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "ol", "p"),
    *("pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|ul|ol|table)\b", re.IGNORECASE)
_HEADING_TAG = re.compile(r"<h[1-6]\b", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_MAX_SPAN = 1000


def read(text: str, draft: Draft) -> None:
    _require_shallow(text)
    require_within("max_passages", sum(1 for _ in _HEADING_TAG.finditer(text)))
    page = LexborHTMLParser(text)
    for node in reversed(page.css(_UNSEEN)):
        node.decompose()
    title = page.css_first("title")
    if title and not draft.title:
        draft.title = title.text().strip()
    if page.body:
        _Writer(draft).write(page.body)


def _require_shallow(text: str) -> None:
    """Checked before parsing, whose time grows with the square of the depth."""
    depth = 0
    for tag in _CONTAINER.finditer(text):
        depth = max(0, depth - 1) if tag[1] else depth + 1
        require_within("max_html_nesting", depth)


class _Writer:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._words: list[str] = []
        self._marker = ""
        self._tight = False
        self._lists: list[int | None] = []

    def write(self, root: LexborNode) -> None:
        stack = [(root, False)]
        while stack:
            node, leaving = stack.pop()
            if leaving:
                self._leave(node)
            elif self._enter(node):
                stack.append((node, True))
                stack += ((child, False) for child in reversed(list(node.iter(include_text=True))))
        self._flush()

    def _enter(self, node: LexborNode) -> bool:
        """Returns whether the node's children are still to be written."""
        tag = node.tag
        if tag not in _BLOCKS:
            self._words.append(_own_text(node))
            return node.is_element_node
        self._flush()
        if tag in _HEADINGS:
            self._draft.heading(_text(node).rstrip("¶ \n"), level=int(tag[1]), is_title=tag == "h1")
        elif tag == "pre":
            self._draft.paragraph(_text(node, keep_space=True))
        elif tag == "table" and _holds_data(node):
            _write_table(node, self._draft)
        else:
            self._number(node)
            return True
        return False

    def _number(self, node: LexborNode) -> None:
        if node.tag in ("ol", "ul"):
            self._lists.append(_integer(node, "start") if node.tag == "ol" else None)
        elif node.tag == "li":
            number = self._lists[-1] if self._lists else None
            self._marker = "- " if number is None else f"{number}. "
            if number is not None:
                self._lists[-1] = number + 1

    def _leave(self, node: LexborNode) -> None:
        if node.tag in _BLOCKS:
            self._flush()
        if node.tag == "li":
            self._marker = ""
        elif node.tag in ("ol", "ul"):
            self._lists.pop()
            self._tight = bool(self._lists)

    def _flush(self) -> None:
        text = "\n".join(" ".join(line.split()) for line in "".join(self._words).split("\n")).strip()
        self._words.clear()
        if text:
            self._draft.paragraph(self._marker + re.sub(r"\n{3,}", "\n\n", text), tight=self._tight)
            self._marker, self._tight = "", bool(self._lists)


def _own_text(node: LexborNode, *, keep_space: bool = False) -> str:
    if node.is_text_node:
        text = node.text_content or ""
        return text if keep_space else _SPACE.sub(" ", text)
    if node.tag == "img":
        return f" {node.attributes.get('alt') or ''} "
    return "\n" if node.tag == "br" else ""


def _text(root: LexborNode, *, keep_space: bool = False) -> str:
    parts: list[str] = []
    stack: list[LexborNode | None] = [root]
    while stack:
        node = stack.pop()
        parts.append(_own_text(node, keep_space=keep_space) if node else "\n")
        if node and node.is_element_node:
            children = reversed(list(node.iter(include_text=True)))
            stack += [None, *children, None] if node.tag in _BLOCKS else children
    return "".join(parts)


def _holds_data(table: LexborNode) -> bool:
    """Emails and old pages also use tables for layout."""
    if table.attributes.get("role") == "presentation" or table.css_first("h1, h2, h3"):
        return False
    rows = list(_table_rows(table))
    if any(cell.tag == "th" for row in rows[:1] for cell in row):
        return True
    return any(len(row) > 1 for row in rows) and not any(cell.css_first("table") for row in rows for cell in row)


def _table_rows(table: LexborNode) -> Iterator[list[LexborNode]]:
    for group in table.iter():
        for row in group.iter():
            if row.tag == "tr":
                yield [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _write_table(table: LexborNode, draft: Draft) -> None:
    for child in table.iter():
        if child.tag == "caption":
            draft.paragraph(_text(child))
    rows = list(_table_rows(table))
    has_header = len(rows[0]) > 1 and all(cell.tag == "th" for cell in rows[0][1:])
    spans = ([(_text(cell), _integer(cell, "colspan"), _integer(cell, "rowspan")) for cell in row] for row in rows)
    write_table(draft, _grid(spans), has_header=has_header)


def _grid(rows: Iterator[list[tuple[str, int, int]]]) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each. One that spans columns stands in the first."""
    above: dict[int, tuple[str, int]] = {}
    for cells in rows:
        placed = {column: (text, left - 1) for column, (text, left) in above.items() if left > 1}
        column = 0
        for text, across, down in cells:
            while column in placed:
                column += 1
            placed.update((column + step, ("" if step else text, down)) for step in range(min(across, _MAX_SPAN) or 1))
        yield [placed.get(column, ("", 0))[0] for column in range(max(placed, default=-1) + 1)]
        above = placed


def _integer(node: LexborNode, attribute: str) -> int:
    value = (node.attributes.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else 1
