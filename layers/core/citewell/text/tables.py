"""A table as its file has it: the cells' own words, what labels them, and where each row is in the text."""

import mmap
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json

Span = tuple[int, int]


class RowInText(NamedTuple):
    """A row as a passage has it. Its places count from the passage's start."""

    line: Span
    names: Sequence[str]
    """The table's. A form's are empty."""
    cells: Sequence[Span | None]
    """None for one that is empty or not in the passage. A header has none at all."""


class Table(BaseModel, frozen=True):
    """Cells are kept by column. What they are worth is decided a column at a time, in `compute/`."""

    names: list[str]
    """Each column's, from every row of the header. A form, or a table with no sure header, has empty ones."""
    cells: list[list[str]]
    """For each column, its cell in each row."""
    starts: list[int]
    ends: list[int]
    """Of each row in the document's text."""
    header: tuple[int, int] | None = None
    sections: dict[int, str] = {}
    """By the first row under it, a label that stands alone in a row. An empty one ends the section before."""
    exact: dict[int, dict[int, str]] = {}
    """By column and row, what a cell holds where its format shows fewer digits."""
    title: str = ""
    """The nearest heading."""
    notes: str = ""
    """What introduces it, and says how to read its figures."""
    page: int | None = None
    """The one that it starts on."""
    page_breaks: list[int] = []
    """The first row of each later page."""
    sheet: str | None = None
    has_semicolons: bool = False
    """They part its cells, as spreadsheets do where the comma is the decimal mark."""

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, number: int) -> list[str]:
        return [column[number] for column in self.cells]

    def page_of(self, row: int) -> int | None:
        return self.page and self.page + bisect_right(self.page_breaks, row)

    def section_column(self) -> list[str]:
        """The section that each row is under."""
        label = ""
        return [label := self.sections.get(row, label) for row in range(len(self))]

    def spans(self, number: int, line: str) -> list[tuple[int, int] | None]:
        """Where each cell of a row is in `line`, that row's text. An empty cell, or one carried down, is nowhere."""
        spans: list[tuple[int, int] | None] = []
        at = 0
        for name, cell in zip(self.names, self.row(number), strict=True):
            named = line.find(f"{name}: {cell}", at, at + len(f" | {name}: {cell}")) if name else -1
            start = named + len(name) + len(": ") if named >= 0 else line.find(cell, at)
            spans.append((start, at := start + len(cell)) if cell and start >= 0 else None)
        return spans

    def rows_in(self, text: str, start: int) -> Iterator[RowInText]:
        """The header and the rows that overlap `text`, which is the document's from `start` on."""

        def within(first: int, last: int) -> Span:
            return max(0, first - start), min(len(text), last - start)

        if self.header and self.header[0] < start + len(text) and start < self.header[1]:
            yield RowInText(within(*self.header), self.names, ())
        for row in range(bisect_right(self.ends, start), bisect_left(self.starts, start + len(text))):
            line = within(self.starts[row], self.ends[row])
            cells = [span and (line[0] + span[0], line[0] + span[1]) for span in self.spans(row, text[slice(*line)])]
            # Of a row that is longer than a passage, the rest is read as prose.
            if line[1] - line[0] == self.ends[row] - self.starts[row]:
                yield RowInText(line, self.names, cells)

    def moved(self, move: Callable[[int], int]) -> "Table":
        """With each of its offsets changed."""
        header = self.header and tuple(map(move, self.header))
        return self.model_copy(
            update={"starts": list(map(move, self.starts)), "ends": list(map(move, self.ends)), "header": header}
        )

    def lies_in(self, text: str) -> bool:
        """Whether it is whole, and its rows are within that text. An archive may say anything."""
        is_even = {len(self), len(self.ends), *map(len, self.cells)} == {len(self)} and len(self.names) == len(
            self.cells
        )
        exact = all(0 <= at < len(self.cells) and 0 <= row < len(self) for at, own in self.exact.items() for row in own)
        spans = [*zip(self.starts, self.ends, strict=False), *filter(None, [self.header])]
        return bool(self.names and self) and is_even and exact and all(0 <= a <= b <= len(text) for a, b in spans)


_TABLES = TypeAdapter(list[Table])
# Within a cell a quotation mark is escaped, so no cell can look like this.
_PLACES = re.compile(
    rb'"starts":(?P<starts>\[[\d,]+\]),"ends":(?P<ends>\[[\d,]+\])(?:,"header":(?P<header>\[[\d,]+\]))?'
)


def packed(tables: list[Table]) -> bytes:
    """One line of JSON, or nothing."""
    return _TABLES.dump_json(tables, exclude_defaults=True) if tables else b""


class RowLines:
    """Where a file's rows and headers are. It skips the cells, which are most of a long table."""

    def __init__(self, packed: bytes | mmap.mmap, start: int, end: int) -> None:
        self._tables: list[tuple[array[int], array[int]]] = []
        self._headers: list[Span] = []
        for found in _PLACES.finditer(packed, start, end):
            self._tables.append((array("I", from_json(found["starts"])), array("I", from_json(found["ends"]))))
            self._headers += [tuple(from_json(found["header"]))] if found["header"] else []

    def within(self, text: str, start: int) -> tuple[Span, ...]:
        """Those that overlap `text`, which is the file's from `start` on. A record of several lines reads as prose."""
        end = start + len(text)
        rows = [
            (starts[row], ends[row])
            for starts, ends in self._tables
            if starts[0] < end and start < ends[-1]
            for row in range(bisect_right(ends, start), bisect_left(starts, end))
            if "\n" not in text[max(0, starts[row] - start) : ends[row] - start]
        ]
        return tuple(sorted([*rows, *(span for span in self._headers if span[0] < end and start < span[1])]))


def unpacked(data: bytes) -> list[Table]:
    return _TABLES.validate_json(data) if data else []
