"""A table's rows, each of which can take several lines."""

from collections import defaultdict
from itertools import pairwise

from citewell.formats.pdf.cells import is_figure
from citewell.formats.pdf.columns import Columns
from citewell.formats.pdf.shapes import Line, Ruling, Run


class Row:
    def __init__(self, line: Line, columns: Columns) -> None:
        self.lines = [line]
        self.cells: dict[int, list[Run]] = defaultdict(list)
        self.spans: dict[int, range] = {}
        """For a cell that lies across several columns, by its first."""
        self.merged: set[int] = set()
        """Those of them whose ends are ruled."""
        for run in line:
            span = columns.under(run.left, run.right)
            walls = columns.walls(run)
            walled = columns.within(*walls) if walls else span
            is_merged = len(walled) > 1 and walls and sum(walls[0] < other.centre < walls[1] for other in line) == 1
            span = walled if is_merged else span
            first = min(span.start, len(columns) - 1)
            self.cells[first].append(run)
            if len(span) > 1 and first:
                self.spans[first] = span
                self.merged |= {first} if is_merged else set()

    def take(self, other: "Row") -> None:
        self.lines += other.lines
        self.spans |= other.spans
        self.merged |= other.merged
        for column, runs in other.cells.items():
            self.cells[column] += runs

    def clashes_with(self, other: "Row") -> bool:
        """A cell has one figure."""
        return any(
            column in self.cells and is_figure(runs[0].text) and is_figure(self.cells[column][-1].text)
            for column, runs in other.cells.items()
        )


def rows_of(lines: list[Line], columns: Columns, ruling: Ruling) -> list[Row]:
    singles = [Row(line, columns) for line in lines]
    steps = sorted(
        below.lines[0][0].base - above.lines[0][0].base
        for above, below in pairwise(singles)
        if len(below.cells) > 1 and 0 in below.cells
    )
    usual = steps[len(steps) // 2] if steps else 0
    orders = [line[0].order for line in lines if len(line) > 1]
    ends = [line[-1].order for line in lines if len(line) > 1]
    is_drawn_by_row = not orders or orders[-1] > ends[0] or len(orders) < 3
    rows: list[Row] = []
    for index, row in enumerate(singles):
        following = singles[index + 1] if index + 1 < len(singles) else None
        if (
            rows
            and not _is_ruled_off(rows[-1], row, ruling)
            and not rows[-1].clashes_with(row)
            and (
                _overlaps(rows[-1], row)
                or (is_drawn_by_row and _was_drawn_within(rows[-1], row))
                or (_wraps(rows[-1], row, columns, usual) and not (following and _overlaps(row, following)))
            )
        ):
            rows[-1].take(row)
        else:
            rows.append(row)
    return _with_cells_merged_down(_joined_between_rules(rows, ruling), columns, ruling)


def _is_ruled_off(above: Row, row: Row, ruling: Ruling) -> bool:
    """A line between them, that is more than an underlining."""
    high = above.lines[0][0].middle
    return any(
        rule.end - rule.start > run.width + 1
        and not any(
            other.slanted or other.lead for line in above.lines for other in line if abs(other.left - rule.start) < 1
        )
        for run in row.lines[0]
        for rules in (ruling.level, ruling.bands)
        for rule in rules.crossing(high, run.middle, run.centre)
    )


def _overlaps(above: Row, row: Row) -> bool:
    """Cells that are centred in their row's height have lines between each other's."""
    run = row.lines[0][0]
    return run.base - above.lines[-1][0].base < 0.88 * run.size


def _was_drawn_within(above: Row, row: Row) -> bool:
    last = max(run.order for line in above.lines for run in line)
    run = row.lines[0][0]
    return run.order < last and run.base - above.lines[-1][0].base < 2.6 * run.size


def _wraps(above: Row, row: Row, columns: Columns, usual: float) -> bool:
    """Each of its cells goes on with the one above it, or starts late, as the figures beside a long label do."""
    line = row.lines[0]
    step = line[0].base - above.lines[-1][0].base
    pairs = [(above.cells[column][-1], runs[0], column) for column, runs in row.cells.items() if column in above.cells]
    if step > 1.65 * line[0].size or not pairs:
        return False
    is_label_alone = set(above.cells) == {0}
    if not is_label_alone and any(column not in above.cells for column in row.cells):
        return False
    for upper, lower, column in pairs:
        first_word = lower.width * (len(lower.text.partition(" ")[0]) + 1) / len(lower.text)
        room = columns.all[column].right - columns.all[column].left - upper.width
        is_full = room < first_word + 2 * upper.size
        goes_on = lower.text[0].islower() or upper.text.endswith(
            (",", "-", "/", "&", " and", " of", " or", " for", " to")
        )
        if upper.text.endswith(":") or is_figure(upper.text) or upper.bold != lower.bold:
            return False
        is_long = upper.text.count(" ") > 2 or len(upper.text) > 20
        is_tight = step < 0.85 * usual
        is_partial = len(row.cells) < len(above.cells) or is_label_alone
        if not (
            (is_tight and is_full)
            or (
                is_partial
                and (
                    (
                        goes_on
                        and (is_long or (is_full and " " in upper.text))
                        and not (is_label_alone and not is_full and not lower.text[0].islower())
                    )
                    or (is_full and is_long and (0 not in row.cells or (is_label_alone and upper.text.count(" ") > 5)))
                )
            )
        ):
            return False
    return True


def _joined_between_rules(rows: list[Row], ruling: Ruling) -> list[Row]:
    """Where nearly every row is ruled off from the next, the lines that are not are one row."""
    parted = [_is_ruled_off(above, row, ruling) for above, row in pairwise(rows)]
    unparted = [pair for pair, is_parted in zip(pairwise(rows), parted, strict=True) if not is_parted]
    is_grid = all(
        ruling.upright.crossing(row.lines[0][0].left - 30, row.lines[0][-1].right + 30, row.lines[0][0].middle)
        for row in rows
    )
    if sum(parted) < (0.3 if is_grid else 0.7) * len(parted) or any(above.clashes_with(row) for above, row in unparted):
        return rows
    joined = rows[:1]
    for row, is_parted in zip(rows[1:], parted, strict=True):
        is_section = set(joined[-1].cells) == {0} and not is_grid
        is_whole = not is_grid and len(row.cells) > 1 and 0 in row.cells
        if (
            is_parted
            or is_section
            or is_whole
            or (not is_grid and set(row.cells) == {0} and row.lines[0][0].text.endswith(":"))
        ):
            joined.append(row)
        else:
            joined[-1].take(row)
    return joined


def _with_cells_merged_down(rows: list[Row], columns: Columns, ruling: Ruling) -> list[Row]:
    """In a ruled table, a cell with no rule between some rows belongs to each of them."""
    for number, column in enumerate(columns.all if ruling.upright.all else ()):
        groups = [rows[:1]]
        for above, row in pairwise(rows):
            high, low = above.lines[0][0].middle, row.lines[-1][0].middle
            rules = ruling.level.between(high, low)
            is_open = not any(rule.start <= column.centre <= rule.end for rule in rules)
            walls = columns.walls(Run("", column.centre, column.centre, row.lines[0][0].base, row.lines[0][0].size))
            ends_at_wall = walls and any(
                min(abs(rule.start - walls[1]), abs(rule.end - walls[0])) < 2 for rule in rules
            )
            if (is_open and ends_at_wall) or (
                is_open and walls and any(columns.within(rule.start, rule.end) for rule in rules)
            ):
                groups[-1].append(row)
            else:
                groups.append([row])
        for group in groups:
            runs = [run for row in group for run in row.cells.get(number, ())]
            if (
                len(group) > 1
                and runs
                and sum(number in row.cells for row in group) <= max(1, len(group) - 1)
                and not any(is_figure(run.text) for run in runs[1:])
            ):
                for row in [row for row in group if set(row.cells) - {number}]:
                    row.cells[number] = runs
                for row in [row for row in group if set(row.cells) == {number}]:
                    row.cells.clear()
    return [row for row in rows if row.cells]
