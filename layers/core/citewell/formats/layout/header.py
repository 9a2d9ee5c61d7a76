"""A table's first lines as cells, for the finder that every format's header comes from."""

from itertools import takewhile
from typing import NamedTuple

from citewell.formats import cells, headers
from citewell.formats.headers import Verdict
from citewell.formats.layout.columns import Columns
from citewell.formats.layout.figures import closed_up, without_marks
from citewell.formats.layout.rows import Row, rows_of
from citewell.formats.layout.shapes import Line, Ruling

_SAMPLE_LINES = 40


class Header(NamedTuple):
    lines: int = 0
    is_sure: bool = False
    """If not, it may be a row of the table on the page before."""


def header_lines(lines: list[Line], ruling: Ruling) -> Header:
    columns = Columns(lines, ruling)
    # A name may wrap over many lines, so above figures each line counts as a row.
    singles = [Row(line, columns) for line in lines[:_SAMPLE_LINES]]
    count = headers.depth([_cells(row) for row in singles])
    while 0 < count < len(singles) - 1 and _ends_header(singles[: count + 1], singles[count + 1]):
        count += 1
    rows = rows_of(lines[count:_SAMPLE_LINES], columns, ruling)
    upper = singles[:count] or _first_rows(rows)
    below, names = rows[0 if count else len(upper) :], _cells(*upper)
    marked = count > 1 or bool(count and not names[0])
    is_worded = any(len(name) > headers.MAX_NAME_CHARS or ": " in f"{name} " for name in names)
    if not below or (is_worded and not marked and not all(map(cells.is_bold, cells.own(names)))):
        return Header()
    marked = marked or _is_ruled_off([upper[-1], *below], columns.all[0].centre, ruling)
    verdict = headers.judge(names, [_cells(row) for row in below], marked=marked)
    if verdict < Verdict.LIKELY:
        return Header()
    is_whole = count > 0 or cells.is_bold(names[-1]) or cells.filled(names) == len(columns)
    return Header(sum(len(row.lines) for row in upper), is_whole and verdict == Verdict.SURE)


def _first_rows(rows: list[Row]) -> list[Row]:
    """The bold ones. Else the first, with the names below it if it has one cell, or cells across several columns."""
    bold = list(takewhile(lambda row: all(run.bold for run in row.runs), rows[:4]))
    while bold and bold[-1].is_label:
        bold.pop()
    groups = len(rows) > 2 and (rows[0].spans or len(rows[0].cells) == 1)
    return bold if 0 < len(bold) < min(4, len(rows)) else rows[: 2 if groups else 1]


def _cells(*rows: Row) -> cells.Row:
    """Of rows that stand above each other, as one."""
    width = max(column for row in rows for column in row.cells) + 1
    parts = ([run for row in rows for run in row.cells.get(column, ())] for column in range(width))
    texts = ((without_marks(closed_up(" ".join(run.text for run in runs))), runs) for runs in parts)
    return [cells.Cell(text, bold=True) if runs and all(run.bold for run in runs) else text for text, runs in texts]


def _is_ruled_off(rows: list[Row], x: float, ruling: Ruling) -> bool:
    """A rule or the edge of shading is under the first row, and not under the next ones."""
    first, *below = [rows[0].lines[-1][0].middle, *(row.lines[0][0].middle for row in rows[1:4])]
    return len(below) > 1 and any(
        rules.crossing(first, below[0], x) and not rules.crossing(below[0], below[-1], x)
        for rules in (ruling.level, ruling.bands)
    )


def _ends_header(header: list[Row], below: Row) -> bool:
    """A last line with words alone is a section or a row's start, unless it is set as a name's end, or is a note."""
    *above, last = header
    if len(last.cells) > 1:
        return False
    run, upper = last.runs[0], above[-1].runs[0]
    step, next_step = run.base - upper.base, below.runs[0].base - run.base
    if step < 0.9 * run.size or (run.text.startswith("(") and run.text.endswith(")")):
        return True
    was_drawn_within = run.order < max(each.order for row in above for each in row.runs) < below.runs[0].order
    is_closer = step < 0.85 * next_step and 0 not in last.cells
    return (
        step < 1.35 * run.size
        and run.bold == upper.bold
        and not run.text.endswith(":")
        and (was_drawn_within or is_closer)
    )
