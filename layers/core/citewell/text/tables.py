"""A table as its file has it: the cells' own words, what labels them, and where each row is in the text."""

from bisect import bisect_right
from collections.abc import Sequence

from pydantic import BaseModel, TypeAdapter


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
    title: str = ""
    """The nearest heading."""
    notes: str = ""
    """What introduces it, and says how to read its figures."""
    page: int | None = None
    sheet: str | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, number: int) -> list[str]:
        return [column[number] for column in self.cells]

    def section_of(self, row: int) -> str:
        firsts = list(self.sections)
        place = bisect_right(firsts, row)
        return self.sections[firsts[place - 1]] if place else ""

    def spans(self, number: int, line: str) -> list[tuple[int, int] | None]:
        """Where each cell of a row is in `line`, that row's text. An empty cell, or one carried down, is nowhere."""
        spans: list[tuple[int, int] | None] = []
        at = 0
        for name, cell in zip(self.names, self.row(number), strict=True):
            named = line.find(f"{name}: {cell}", at, at + len(f" | {name}: {cell}")) if name else -1
            start = named + len(name) + len(": ") if named >= 0 else line.find(cell, at)
            spans.append((start, at := start + len(cell)) if cell and start >= 0 else None)
        return spans

    def moved(self, starts: Sequence[int], ends: Sequence[int], header: tuple[int, int] | None) -> "Table":
        return self.model_copy(update={"starts": list(starts), "ends": list(ends), "header": header})


_TABLES = TypeAdapter(list[Table])


def packed(tables: list[Table]) -> bytes:
    """One line of JSON, or nothing."""
    return _TABLES.dump_json(tables, exclude_defaults=True) if tables else b""


def unpacked(data: bytes) -> list[Table]:
    return _TABLES.validate_json(data) if data else []
