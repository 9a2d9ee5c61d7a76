"""What a file's layout says by itself: fields such as `Severity: 2`, and the items of its lists and tables."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from citewell.research.modes.table.cells import Mark
from citewell.text.evidence import Evidence
from citewell.text.legible import RULE
from citewell.text.sentences import Span
from citewell.text.tables import RowInText

_LINE = re.compile(r"[^\r\n]*\S[^\r\n]*")
_BULLET = re.compile(r"\s*(?:(?:[-*+•◦▪‣–]|\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)])\s+|(?=\[[ xX]\]|[☐☑☒✓✔✅❌⬜]))")
_PIECE = re.compile(r"(?:(?!\s[·•|]\s|\s{3}|\t).)+")
_LABEL = r"[\s>#*_\"•·|-]*(?P<label>[^\W\d][^:=?|\"*]{0,70}?)[*_\"]*"
_FIELD = re.compile(rf"{_LABEL}(?:\s?[:：](?!//)|\s=|\?)[*_]*\s*(?P<value>\S.*)")
_SPACED_FIELD = re.compile(
    rf"{_LABEL}(?:\s{{2,}}|\t|\s?\.{{3,}}\s?|\s(?=\W?\d\S*(?:\s\S+){{0,2}}$))(?P<value>[^\s:][^:]*)"
)
_EDGES = " \t*_`\"'|,;"
_MAX_LABEL_WORDS, _MAX_QUESTION_WORDS = 5, 12


class Field(NamedTuple):
    label: str
    mark: Mark
    """Its value, and the line or lines that hold both."""
    place: Literal["beside", "below", "column"]


class Item(NamedTuple):
    mark: Mark
    cells: tuple[Span, ...] = ()
    """If it is a table's row."""


@dataclass
class Listing:
    labels: tuple[str, ...]
    """The headings above it and the line that introduces it, outermost first."""
    kind: Literal["bullets", "table", "lines"]
    header: Sequence[str] = ()
    items: list[Item] = field(default_factory=list)


class Layout:
    def __init__(self, passages: Sequence[Evidence], rows_of: Callable[[Evidence], Sequence[RowInText]]) -> None:
        self.fields: list[Field] = []
        self.listings: list[Listing] = []
        self._headings: tuple[str, ...] = ()
        self._intro = ""
        self._open: Listing | None = None
        self._depth = 0
        for number, passage in enumerate(passages):
            headings = tuple(filter(None, (passage.sheet, *passage.parents, passage.heading)))
            if headings != self._headings:
                self._headings, self._intro, self._open = headings, "", None
            self._read(number, passage, rows_of(passage))

    def _read(self, number: int, passage: Evidence, rows: Sequence[RowInText]) -> None:
        text = passage.text
        above: Span | None = None
        for start, end in _blocks(passage):
            line = text[start:end]
            row = next((row for row in rows if row.line[0] < end and start < row.line[1]), None)
            bullet = None if row else _BULLET.match(line)
            if row:
                self._row(number, text, row, (start, end))
            else:
                beside = _fields(text, start + (bullet.end() if bullet else 0), end)
                self.fields += [Field(label, Mark(number, value, (start, end)), "beside") for label, value in beside]
            if bullet:
                words = stripped(text, start + bullet.end(), end)
                self._bullet(Mark(number, words, stripped(text, start, end, " \t")), text)
            under, above = above, None
            if row or bullet:
                continue
            if under and not line.startswith("#"):
                label = text[slice(*stripped(text, *under, _EDGES + "#:"))]
                self.fields.append(Field(label, Mark(number, stripped(text, start, end), (under[0], end)), "below"))
            if _is_label(line):
                above, self._intro, self._open = (start, end), line.strip(_EDGES + "#:"), None
            elif line.rstrip(_EDGES).endswith(":"):
                self._intro, self._open = line[-200:], None
            else:
                self._intro = self._intro if self._open is None or self._open.kind == "lines" else ""
                self._listing("lines").items.append(Item(Mark(number, stripped(text, start, end), (start, end))))

    def _listing(self, kind: Literal["bullets", "table", "lines"]) -> Listing:
        if self._open is None or self._open.kind != kind:
            self._open = Listing(tuple(dict.fromkeys(filter(None, (*self._headings, self._intro)))), kind)
            self.listings.append(self._open)
        return self._open

    def _bullet(self, mark: Mark, text: str) -> None:
        """An indented one is a detail of the item above it, unless that only introduces it or it has its own box."""
        words = text[slice(*mark.words)]
        if words.endswith(":") and _is_label(label := words.partition(". ")[0]):
            self._intro, self._open = label.strip(_EDGES + ":"), None
            return
        items, depth = self._listing("bullets").items, mark.quote[0] - text.rfind("\n", 0, mark.quote[0])
        if words and (not items or depth <= self._depth + 1 or words[0] in "[☐☑☒"):
            self._depth = min(depth, self._depth) if items else depth
            items.append(Item(mark))

    def _row(self, number: int, text: str, row: RowInText, line: Span) -> None:
        listing = self._listing("table")
        cells = [stripped(text, *cell) if cell else (line[0], line[0]) for cell in row.cells]
        filled = [cell for cell in cells if cell[0] < cell[1]]
        if not filled or line[0] > filled[0][0]:
            return
        pairs = zip(filled[::2], filled[1::2], strict=True) if len(filled) in (2, 4) else ()
        if not any(row.names) or len(cells) == 2:
            self.fields += [Field(text[slice(*label)], Mark(number, value, line), "beside") for label, value in pairs]
        if not listing.header and not any(row.names):
            listing.header = [text[slice(*cell)] for cell in cells]
            return
        listing.header = listing.header or row.names
        listing.items.append(Item(Mark(number, line, line), tuple(cells)))
        for name, cell in zip(row.names, cells, strict=True):
            if name and cell[0] < cell[1]:
                is_beside = text.endswith(f"{name}: ", 0, cell[0])
                self.fields.append(Field(name, Mark(number, cell, line), "beside" if is_beside else "column"))


def stripped(text: str, start: int, end: int, edges: str = _EDGES) -> Span:
    stretch = text[start:end]
    inner = stretch.strip(edges + "\r\n")
    first = start + len(stretch) - len(stretch.lstrip(edges + "\r\n"))
    return (first, first + len(inner)) if inner else (start, start)


def _blocks(passage: Evidence) -> Iterator[Span]:
    """Lines, each with those that it wraps on to."""
    text = passage.text
    block: Span | None = None
    for line in _LINE.finditer(text):
        if RULE.fullmatch(line[0]):
            continue
        if (
            block
            and not passage.has_row(block[0], line.end())
            and _wraps(text[slice(*block)], text[block[1] : line.start()], line[0])
        ):
            block = block[0], line.end()
            continue
        if block:
            yield block
        block = line.span()
    if block:
        yield block


def _wraps(above: str, between: str, line: str) -> bool:
    if between.count("\n") > 1 or above.startswith("#") or _BULLET.match(line):
        return False
    if _FIELD.match(line) and not line[0].isspace():
        return False
    is_full = len(above.rpartition("\n")[2]) > 60 and not above.endswith((".", ":"))
    return is_full or line.lstrip()[0].islower() or (line[0].isspace() and bool(_BULLET.match(above)))


def _is_label(line: str) -> bool:
    words = line.strip(_EDGES + "#")
    if line.startswith("#") or (words.endswith("?") and len(words.split()) <= _MAX_QUESTION_WORDS):
        return True
    return len(words.split()) <= _MAX_LABEL_WORDS and not re.search(r"[.,\d]|:.", words)


def _fields(text: str, start: int, end: int) -> Iterator[tuple[str, Span]]:
    """A line may hold several, or have a wide gap after a label."""
    line = text[start:end].replace("\r", " ").replace("\n", " ")
    matches = [found for piece in _PIECE.finditer(line) if (found := _FIELD.fullmatch(line, *piece.span()))]
    if len(matches) < 2 and (whole := _FIELD.fullmatch(line) or _SPACED_FIELD.fullmatch(line)):
        matches = matches if matches and matches[0].start() else [whole]
    for match in matches:
        is_question = line[match.end("label") :].lstrip("*_").startswith("?")
        if len(match["label"].split()) <= (_MAX_QUESTION_WORDS if is_question else _MAX_LABEL_WORDS):
            value = stripped(text, start + match.start("value"), start + match.end("value"))
            if value[0] < value[1]:
                yield match["label"].strip(), value
