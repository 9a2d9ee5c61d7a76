"""A table's lines as a header and rows."""

import math
from collections.abc import Set
from dataclasses import dataclass
from itertools import pairwise, takewhile

from citewell.formats.pdf.cells import is_amount, is_bare_number, is_figure, is_period
from citewell.formats.pdf.columns import Columns
from citewell.formats.pdf.names import column_names
from citewell.formats.pdf.rows import Row, rows_of
from citewell.formats.pdf.shapes import Line, Ruling, Run

_MAX_HEADER_LINES = 12
_MAX_NAME_CHARS = 100


@dataclass
class Table:
    header: list[Line]
    names: list[list[Run]]
    """Each column's, which may be empty."""
    rows: list[Row]
    columns: Columns
    is_sure: bool
    """The header is marked or names figures. If not, it is only a first row that reads like one."""
    lines: list[Line]
    ruling: Ruling
    body_size: float = 0

    def without_header(self) -> "Table":
        return _table(self.lines, 0, self.ruling, is_sure=False)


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


def _table_of(lines: list[Line], ruling: Ruling) -> Table:
    columns = Columns(lines, ruling)
    count = _above_figures(lines, columns)
    if count is not None:
        return _table(lines, count, ruling, is_sure=True)
    rows = rows_of(lines[: 2 * _MAX_HEADER_LINES], columns, ruling)
    count, is_sure = _first_rows(rows, columns, ruling)
    return _table(lines, count, ruling, is_sure=is_sure)


def _table(lines: list[Line], count: int, ruling: Ruling, *, is_sure: bool) -> Table:
    header, body = lines[:count], lines[count:]
    columns = Columns(body, ruling)
    names = column_names(header, body[0][0].middle, columns, ruling)
    return Table(header, names, rows_of(body, columns, ruling), columns, is_sure, lines, ruling)


def _above_figures(lines: list[Line], columns: Columns) -> int | None:
    """How many lines the header has, if the table has columns of figures. Names are words, or periods above amounts."""
    rows = [Row(line, columns) for line in lines]
    texts = [[run.text for row in rows for run in row.cells.get(column, ())] for column in range(len(columns))]
    kinds = {}
    for column, own in enumerate(texts):
        figures = [*filter(is_figure, own)]
        rest = own[next((index for index, text in enumerate(own) if is_figure(text)), 0) :]
        if column and figures and len(figures) >= 0.6 * len(rest):
            kinds[column] = is_figure if sum(map(is_period, figures[1:])) > len(figures) / 2 else is_amount

    def has_figure(row: Row) -> bool:
        found = [is_value(run.text) for column, is_value in kinds.items() for run in row.cells.get(column, ())]
        return sum(found) > len(found) / 3

    first = next((index for index, row in enumerate(rows) if has_figure(row)), None)
    if first is None or first > _MAX_HEADER_LINES:
        return None
    if first == 0:
        return int(len(rows) > 2 and _is_header_of_numbers(rows))
    count = first
    is_bold = any(run.bold for run in lines[0])
    for index in range(1, first):
        # A row of words can come before the first figure.
        is_row = 0 in rows[index].cells and len(lines[index]) > 1
        follows_names = any(0 in row.cells and kinds.keys() <= row.cells.keys() for row in rows[:index])
        is_close = lines[index][0].base - lines[index - 1][0].base < 1.3 * lines[index][0].size
        if (
            is_row
            and follows_names
            and not (
                any(run.bold for run in lines[index])
                if is_bold
                else is_close and lines[index][0].text[0] in "(abcdefghijklmnopqrstuvwxyz"
            )
            and not any(is_period(run.text) for run in lines[index])
        ):
            count = index
            break
    while count and not _is_in_header(rows[count - 1], rows[: count - 1], rows[count], kinds.keys()):
        count -= 1
    return 0 if _is_label_and_value(lines[:count]) else count


def _is_in_header(row: Row, above: list[Row], below: Row, of_figures: Set[int]) -> bool:
    """A line that is no more than a label is a section's, or the start of a row, unless it ends a name."""
    line = row.lines[0]
    if row.cells.keys() & of_figures or (not above and len(line) > 1):
        return True
    if not above:
        return False
    step = line[0].base - above[-1].lines[0][0].base
    was_drawn_within = line[0].order < max(run.order for each in above for run in each.lines[0])
    is_note = line[0].text.startswith("(") and line[0].text.endswith(")")
    is_closer = step < 0.85 * (below.lines[0][0].base - line[0].base) and step < 1.35 * line[0].size
    is_alike = line[0].bold == above[-1].lines[0][0].bold and not line[0].text.endswith(":")
    return (
        step < 0.9 * line[0].size
        or (
            was_drawn_within
            and step < 1.35 * line[0].size
            and is_alike
            and below.lines[0][0].order > max(run.order for each in above for run in each.lines[0])
        )
        or is_note
        or (is_closer and is_alike and 0 not in row.cells)
    )


def _is_header_of_numbers(rows: list[Row]) -> bool:
    """Such as weights or sizes. It alone is bold, or it has nothing above the labels."""
    first, *rest = (row.lines[0] for row in rows)
    if len(first) < 3 or not all(
        is_bare_number(run.text) or run is first[0] or not is_amount(run.text) for run in first
    ):
        return False
    is_marked = all(run.bold for run in first) and not any(run.bold for line in rest[:2] for run in line[1:])
    return is_marked or (0 not in rows[0].cells and all(0 in row.cells for row in rows[1:]))


def _is_label_and_value(header: list[Line]) -> bool:
    """A form's first lines can have words where the later ones have figures."""
    rows = [line for line in header if len(line) > 1]
    if not rows:
        return False
    label, value = rows[-1][:2]
    return len(rows[-1]) == 2 and (
        label.text.endswith(":") or (label.bold and not value.bold and not is_period(value.text))
    )


def _first_rows(rows: list[Row], columns: Columns, ruling: Ruling) -> tuple[int, bool]:
    """How many lines the header of a table of words has, and whether it is marked as one."""

    def is_bold(row: Row) -> bool:
        return all(run.bold for line in row.lines for run in line)

    header = list(takewhile(is_bold, rows[:3]))
    while header and set(header[-1].cells) == {0}:
        header.pop()
    if header and len(header) < len(rows) and not all(map(is_bold, rows[:4])):
        return sum(len(row.lines) for row in header), True
    header = rows[:2] if len(rows) > 2 and (rows[0].spans or len(rows[0].cells) == 1) else rows[:1]
    runs = [run for row in header for line in row.lines for run in line]
    if len(header) == len(rows) or any(run.text.endswith((":", ".")) or is_amount(run.text) for run in runs):
        return 0, False
    if len({run.bold for run in runs}) > 1 or max(len(run.text) for run in runs) > _MAX_NAME_CHARS:
        return 0, False
    count = sum(len(row.lines) for row in header)
    x = columns.all[0].centre
    heights = [rows[len(header) - 1].lines[-1][0].middle, *(row.lines[0][0].middle for row in rows[len(header) :][:3])]
    is_marked = len(heights) > 2 and any(
        rules.crossing(heights[0], heights[1], x) and not rules.crossing(heights[1], heights[-1], x)
        for rules in (ruling.level, ruling.bands)
    )
    is_full = len(header[-1].cells) >= len(columns) - 1 and not any(": " in run.text for run in runs)
    return (count, is_marked) if is_marked or (len(columns) > 2 and is_full) else (0, False)
