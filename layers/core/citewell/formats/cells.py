"""A table's cells and rows. Most cells are plain strings, since a sheet can have millions."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from citewell.formats.draft import one_line

Row = list[str]
"""A row's cells, without the empty ones at its end. An empty row is an empty list."""

MAX_SPAN = 1000

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_VALUE = re.compile(r"[-+−(]?[$€£¥₹₩]? ?[-+(]?[.,]?\d[\d.,:/'’ T-]*(e[-+]?\d+|[ap]m|z)?\)? ?[%$€£¥]?\)?", re.IGNORECASE)
_MEASURE = re.compile(
    r"[-−(]?(?:[A-Z]{0,3}[$€£¥]|[A-Z]{3} ) ?\d[\d.,]*\w{0,2}\)?|[-−]?\d[\d.,]* ?[^\d\s]{1,7}( \w{1,2})?"
)
_PERIOD = re.compile(
    rf"(19|20)\d\d([-/.]\d\d?){{0,2}}([ T][\d:]{{5,8}}Z?)?|\d\d?[-/.]\d\d?[-/.](19|20)?\d\d"
    rf"|(\d\d?[ -])?{_MONTH}[ -](\d\d?, )?\d{{2,4}}",
    re.IGNORECASE,
)
_CODE = re.compile(r"[^\s\d]*+\d\S*|[^\s@]+@\S+|https?://\S+")
_TICKS = {"✓", "✔", "✗", "✘", "☐", "☑", "☒", "yes", "no", "true", "false"}
_PLACEHOLDERS = {"", "-", "–", "—", "?", "n/a", "na", "none", "null", "tbc", "tbd", "unknown"}


class Cell(str):
    """A cell whose form says something too."""

    bold: bool
    covered: bool
    """It is a later column of a cell that is merged across."""
    note: str
    exact: str
    """All its digits, where its format shows fewer."""

    def __new__(cls, text: str, *, bold: bool = False, covered: bool = False, note: str = "", exact: str = "") -> Self:
        cell = super().__new__(cls, one_line(text))
        cell.bold, cell.covered, cell.note, cell.exact = bold, covered, note, exact
        return cell


class Span(NamedTuple):
    """A cell as a document gives it, before it has a column."""

    text: str
    across: int = 1
    down: int = 1
    """0 says that it only continues the cell above."""
    bold: bool = False
    note: str = ""


def grid(rows: Sequence[Sequence[Span]]) -> Iterator[Row]:
    """A merged cell is in each row and column that it covers."""
    # Cells of uneven widths span the columns of a finer grid, and are not merged.
    is_even = len(set(map(len, rows))) == 1 and all(span.down == 1 for row in rows for span in row)
    above: dict[int, tuple[str, int]] = {}
    for spans in rows:
        placed = {column: (cell, left - 1) for column, (cell, left) in above.items() if left > 1}
        column = 0
        for text, across, down, bold, note in spans:
            while column in placed:
                column += 1
            for step in range(1 if is_even else max(1, min(across, MAX_SPAN))):
                cell = Cell(text, bold=bold, covered=step > 0, note=note) if bold or step or note else text
                placed[column + step] = (cell, down) if down else (above.get(column + step, (cell, 1))[0], 1)
        yield [placed.get(column, ("", 0))[0] for column in range(max(placed, default=-1) + 1)]
        above = placed


def trimmed(cells: Iterable[str]) -> Row:
    row = list(cells)
    while row and not row[-1]:
        row.pop()
    return row


def filled(row: Row) -> int:
    return len(row) - row.count("")


def own(row: Row) -> Row:
    """The filled cells, a merged one once."""
    return [cell for cell in row if cell and not is_covered(cell)]


def is_wide(row: Row) -> bool:
    return filled(row) > 1 and (not is_covered(row[-1]) or len(own(row)) > 1)


def indent(row: Row) -> int:
    return next((column for column, cell in enumerate(row) if cell), 0)


def column_of(rows: Iterable[Row], column: int) -> Row:
    return [row[column] for row in rows if column < len(row) and row[column]]


def is_covered(cell: str) -> bool:
    return type(cell) is Cell and cell.covered


def is_bold(cell: str) -> bool:
    return type(cell) is Cell and cell.bold


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


@lru_cache(maxsize=1024)
def kind(cell: str) -> str | None:
    """What sort of thing it holds. None for a cell that says only that there is nothing."""
    if cell.lower().strip("$€£% ") in _PLACEHOLDERS and cell not in ("$", "€", "£", "%"):
        return None
    if _PERIOD.fullmatch(cell):
        return "year" if len(cell) == 4 else "date"
    if is_value(cell) or _MEASURE.fullmatch(cell):
        return "number"
    if cell.lower() in _TICKS:
        return "tick"
    return "code" if _CODE.fullmatch(cell) else "words"


def usual_kind(cells: Row) -> str | None:
    """The kind of nearly all of them, if there is one. Among other numbers, 2024 is a number too."""
    kinds = list(filter(None, map(kind, cells)))
    if "number" in kinds:
        kinds = ["number" if each == "year" else each for each in kinds]
    most = max(sorted(set(kinds)), key=kinds.count, default=None)
    return most if most and kinds.count(most) > 0.7 * len(kinds) else None
