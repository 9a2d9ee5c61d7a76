"""How many of a table's lines are its header."""

from collections.abc import Callable, Set
from itertools import takewhile, zip_longest
from typing import NamedTuple

from citewell.formats.cells import Cell, kind, trimmed
from citewell.formats.headers import MAX_NAME_CHARS, Verdict, judge
from citewell.formats.layout.columns import Columns
from citewell.formats.layout.figures import is_amount, is_bare_number, is_figure, is_period
from citewell.formats.layout.rows import Row, rows_of
from citewell.formats.layout.shapes import Line, Ruling

_MAX_LINES = 12
_SAMPLE_LINES = 40


class Header(NamedTuple):
    lines: int = 0
    is_sure: bool = False
    """If not, it may be a row of the table on the page before."""


def find_header(lines: list[Line], ruling: Ruling) -> Header:
    columns = Columns(lines, ruling)
    if (
        len(columns) == 2
        and 2 * sum(line[0].text.endswith(":") for line in lines) >= len(lines)
        and not lines[0][-1].bold
    ):
        return Header()
    count = _above_figures([Row(line, columns) for line in lines], len(columns))
    if count and _is_marked(lines[:count], columns):
        return Header(count, is_sure=True)
    rows = rows_of(lines[:_SAMPLE_LINES], columns, ruling)
    if count is None and len(columns) == 2 and kind(" ".join(_texts(rows[0], 2)[1:])) in ("date", "number"):
        # A date names no column of words, however bold it is.
        return Header()
    if count is None and (bold := _bold_rows(rows)):
        return Header(_count_lines(bold), is_sure=True)
    if count == 0 and _is_scale(rows):
        return Header(len(rows[0].lines), is_sure=True)
    # A row with one cell, or with cells across several columns, groups the names below it.
    depth = 2 if len(rows) > 2 and (rows[0].spans or len(rows[0].cells) == 1) else 1
    if count and count > _count_lines(rows[:depth]):
        return Header(count, is_sure=depth > 1)
    return _judged(rows, depth, columns, ruling)


def _count_lines(rows: list[Row]) -> int:
    return sum(len(row.lines) for row in rows)


def _is_marked(header: list[Line], columns: Columns) -> bool:
    """Its names are bold or are periods, or it has nothing above the labels."""
    names = [run for line in header for run in line if run.left > columns.all[0].right]
    has_corner = any(line[0].left < columns.all[0].right for line in header)
    has_periods = sum(is_period(run.text) for run in names) > 1
    return not has_corner or has_periods or sum(run.bold for run in names) > len(names) / 2


def _bold_rows(rows: list[Row]) -> list[Row]:
    bold = list(takewhile(lambda row: all(run.bold for run in row.runs), rows[:4]))
    if len(bold) == min(4, len(rows)):
        return []
    while bold and set(bold[-1].cells) == {0}:
        bold.pop()
    return bold


def _is_scale(rows: list[Row]) -> bool:
    """Bare numbers, such as sizes or models, that alone are bold or have nothing above the labels."""
    first, *rest = rows
    if (
        len(first.runs) < 3
        or len(rest) < 2
        or any(is_amount(r.text) and not is_bare_number(r.text) for r in first.runs)
    ):
        return False
    is_bold = all(run.bold for run in first.runs) and not any(run.bold for row in rest[:2] for run in row.runs[1:])
    return is_bold or (0 not in first.cells and sum(0 in row.cells for row in rest) > 0.8 * len(rest))


def _judged(rows: list[Row], depth: int, columns: Columns, ruling: Ruling) -> Header:
    """By its words, as the header of a table in any other format is."""
    names, *body = [_texts(row, len(columns)) for row in rows[depth - 1 :]]
    if depth > 1:
        pairs = zip_longest(names, _texts(rows[0], len(columns)), fillvalue="")
        names = [name or above for name, above in pairs]
    if not body or any(len(name) > MAX_NAME_CHARS or name.endswith(":") or ": " in name for name in names):
        return Header()
    verdict = judge(names, body, marked=_is_ruled_off(rows[depth - 1 :], columns.all[0].centre, ruling))
    is_full = len(names) == len(columns) and all(names)
    return (
        Header(_count_lines(rows[:depth]), is_full and verdict == Verdict.SURE)
        if verdict >= Verdict.LIKELY
        else Header()
    )


def _texts(row: Row, count: int) -> list[str]:
    cells = (row.cells.get(column, []) for column in range(count))
    return trimmed(Cell(" ".join(run.text for run in runs), bold=all(run.bold for run in runs)) for runs in cells)


def _is_ruled_off(rows: list[Row], x: float, ruling: Ruling) -> bool:
    """A rule or the edge of shading is under the first row, and not under the next ones."""
    first, *below = [rows[0].lines[-1][0].middle, *(row.lines[0][0].middle for row in rows[1:4])]
    return len(below) > 1 and any(
        rules.crossing(first, below[0], x) and not rules.crossing(below[0], below[-1], x)
        for rules in (ruling.level, ruling.bands)
    )


def _above_figures(rows: list[Row], width: int) -> int | None:
    """The lines above the first figures, if the table has columns of them. Each row here is one line."""
    tests = _figure_columns(rows, width)

    def has_figures(row: Row) -> bool:
        found = [is_value(run.text) for column, is_value in tests.items() for run in row.cells.get(column, ())]
        return sum(found) > len(found) / 3

    count = next((index for index, row in enumerate(rows[: _MAX_LINES + 1]) if has_figures(row)), None)
    if count is None:
        return None
    count = next((index for index in range(1, count) if _is_row(rows[index], rows[:index], tests.keys())), count)
    while count and not (rows[count - 1].cells.keys() & tests.keys() or _ends_header(rows[:count], rows[count])):
        count -= 1
    return count


def _figure_columns(rows: list[Row], width: int) -> dict[int, Callable[[str], bool]]:
    """Each with the test for its values. A year is a name above amounts, and a value among other years."""
    tests: dict[int, Callable[[str], bool]] = {}
    for column in range(1, width):
        texts = [run.text for row in rows for run in row.cells.get(column, ())]
        figures = [*filter(is_figure, texts)]
        if figures and len(figures) >= 0.6 * (len(texts) - texts.index(figures[0])):
            tests[column] = is_figure if sum(map(is_period, figures[1:])) > len(figures) / 2 else is_amount
    return tests


def _is_row(row: Row, above: list[Row], of_figures: Set[int]) -> bool:
    """A row of words can come between the header and the first figure."""
    if 0 not in row.cells or len(row.cells) < 2 or any(is_period(run.text) for run in row.runs):
        return False
    if not any(0 in each.cells and of_figures <= each.cells.keys() for each in above):
        return False
    if any(run.bold for run in above[0].runs):
        return not any(run.bold for run in row.runs)
    first = row.runs[0]
    return first.base - above[-1].runs[0].base > 1.3 * first.size or not (
        first.text[0].islower() or first.text[0] == "("
    )


def _ends_header(header: list[Row], below: Row) -> bool:
    """Its last line names no figures. That is a section or a row's start, unless it ends a name or is a note."""
    *above, last = header
    if not above:
        return len(last.cells) > 1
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
