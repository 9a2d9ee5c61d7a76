"""A table's lines as a header and rows."""

import math
from dataclasses import dataclass
from itertools import pairwise

from citewell.formats.layout.columns import Columns
from citewell.formats.layout.figures import is_amount, is_figure
from citewell.formats.layout.header import Header, header_lines
from citewell.formats.layout.names import column_names
from citewell.formats.layout.rows import Row, rows_of
from citewell.formats.layout.shapes import Line, Ruling, Run


@dataclass
class Table:
    header: list[Line]
    names: list[list[Run]]
    """Each column's, which may be empty."""
    rows: list[Row]
    columns: Columns
    is_sure: bool
    """Its header is surely one, and no row of the table on the page before."""
    lines: list[Line]
    ruling: Ruling
    body_size: float = 0

    def without_header(self) -> "Table":
        return _table_of(self.lines, self.ruling, Header())

    def end_last_row(self, following: "Table") -> "Table":
        """Takes from the next page's table the lines of a row that the page break cut, and returns the rest."""
        last = self.rows[-1]
        words = [[run.text for line in table.lines[: len(self.header)] for run in line] for table in (self, following)]
        repeated = following.lines[: len(self.header) * (words[0] == words[1])]
        if len(following.lines) == len(repeated):
            return following
        rest, *others = rows_of(following.lines[len(repeated) :], self.columns, following.ruling)
        if not others or 0 in rest.cells or not all(0 in row.cells for row in self.rows):
            return following
        for column, runs in rest.cells.items():
            if column not in last.cells or is_figure(last.cells[column][-1].text) or any(run.bold for run in runs):
                return following
        last.take(rest)
        return _table_of(repeated + following.lines[len(repeated) + len(rest.lines) :], following.ruling)


def tables_of(lines: list[Line], ruling: Ruling) -> list[Table]:
    """One, unless the whole header comes again further right: a long list that is set in two halves."""
    table = _table_of(lines, ruling)
    names = [[run.text for run in line] for line in table.header]
    count = len(table.columns)
    for parts in (2, 3) if names and count > 3 else ():
        if count % parts == 0 and count > parts and all(line == line[: len(line) // parts] * parts for line in names):
            edges = [-math.inf, *(column.left - 1 for column in table.columns.all[:: count // parts][1:]), math.inf]
            sides = [
                [part for line in lines if (part := [run for run in line if left <= run.centre < right])]
                for left, right in pairwise(edges)
            ]
            if all(len(side) > len(names) and not is_amount(side[len(names)][0].text) for side in sides):
                return [_table_of(side, ruling) for side in sides]
    return [table]


def _table_of(lines: list[Line], ruling: Ruling, header: Header | None = None) -> Table:
    count, is_sure = header or header_lines(lines, ruling)
    body = lines[count:]
    columns = Columns(body, ruling)
    names = column_names(lines[:count], body[0][0].middle, columns, ruling)
    return Table(lines[:count], names, rows_of(body, columns, ruling), columns, is_sure, lines, ruling)
