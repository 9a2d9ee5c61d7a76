"""Tables from a flat run of paragraphs, cell ends and row ends, which is how DOC and RTF store them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from citewell.formats.blocks import Block, Box, Grid, text_of
from citewell.formats.catalog import require_within

_SAME_EDGE = 60
"""In twentieths of a point."""


class CellFormat(NamedTuple):
    right: int
    joins_left: bool = False
    joins_above: bool = False


@dataclass
class _OpenTable:
    rows: list[tuple[list[list[Block]], Sequence[CellFormat]]] = field(default_factory=list)
    row: list[list[Block]] = field(default_factory=list)
    cell: list[Block] = field(default_factory=list)
    has_header: bool = False


class Body:
    """`depth` is how many tables a paragraph is within."""

    def __init__(self) -> None:
        self._open = [_OpenTable()]

    def add(self, blocks: Iterable[Block], depth: int) -> None:
        self._at(depth).cell += blocks

    def end_cell(self, depth: int) -> None:
        table = self._at(depth)
        table.row.append(table.cell)
        table.cell = []

    def end_row(self, depth: int, formats: Sequence[CellFormat], *, is_header: bool) -> None:
        table = self._at(depth)
        table.has_header |= is_header and not table.rows
        table.rows.append((table.row, formats if len(formats) == len(table.row) else ()))
        table.row = []

    def finish(self) -> list[Block]:
        return self._at(0).cell

    def _at(self, depth: int) -> _OpenTable:
        require_within("max_nesting", depth)
        while len(self._open) > max(depth, 0) + 1:
            table = self._open.pop()
            self._open[-1].cell += [_grid(table), *(block for cell in (*table.row, table.cell) for block in cell)]
        self._open += (_OpenTable() for _ in range(depth + 1 - len(self._open)))
        return self._open[-1]


def _grid(table: _OpenTable) -> Grid:
    """A cell spans the columns between its edges."""
    edges: list[int] = []
    for edge in sorted({cell.right for _, formats in table.rows for cell in formats}):
        if not edges or edge - edges[-1] > _SAME_EDGE:
            edges.append(edge)
    rows = []
    for cells, formats in table.rows:
        row: list[Box] = [] if formats else [Box(cell) for cell in cells]
        column = 0
        for cell, (right, joins_left, joins_above) in zip(cells, formats, strict=False):
            across = max(1, bisect_left(edges, right - _SAME_EDGE) + 1 - column)
            column += across
            if joins_left and row and not text_of(cell):
                row[-1] = row[-1]._replace(across=row[-1].across + across)
            else:
                row.append(Box(cell, across, 0 if joins_above else 1))
        rows.append(row)
    return Grid(rows, table.has_header)
