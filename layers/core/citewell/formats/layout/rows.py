"""A table's rows, each of which can take several lines."""

from itertools import pairwise, zip_longest
from statistics import median_high

from citewell.formats.layout.columns import Column, Columns
from citewell.formats.layout.figures import is_figure
from citewell.formats.layout.paragraphs import is_open
from citewell.formats.layout.shapes import Line, Ruling, Run, drawn_together


class Row:
    def __init__(self, line: Line, columns: Columns) -> None:
        self.lines = [line]
        self.runs = list(line)
        self.cells: dict[int, list[Run]] = {}
        self.spans: dict[int, range] = {}
        """For a cell that lies across several columns, by its first."""
        self.merged: set[int] = set()
        """Those of them whose ends are ruled."""
        for run, after in zip_longest(line, line[1:]):
            walls = columns.own_walls(run, line)
            walled = columns.within(*walls) if walls else range(0)
            span = walled or columns.under(run.left, run.right)
            if after and after.left < run.right:
                # It is too long for its cell, and runs on under the next.
                span = span[:1]
            first = min(span.start, len(columns) - 1)
            self.cells.setdefault(first, []).append(run)
            if len(span) > 1 and first:
                self.spans[first] = span
                self.merged |= {first} if walled else set()

    @property
    def is_label(self) -> bool:
        return self.cells.keys() == {0}

    @property
    def is_whole(self) -> bool:
        return 0 in self.cells and len(self.cells) > 1

    def step_to(self, below: "Row") -> float:
        """In letters' heights."""
        return (below.runs[0].base - self.lines[-1][0].base) / below.runs[0].size

    def take(self, other: "Row") -> None:
        self.lines += other.lines
        self.runs += other.runs
        self.spans |= other.spans
        self.merged |= other.merged
        for column, runs in other.cells.items():
            self.cells.setdefault(column, []).extend(runs)

    def clashes_with(self, other: "Row") -> bool:
        """A cell has one figure."""
        return any(
            column in self.cells and is_figure(runs[0].text) and is_figure(self.cells[column][-1].text)
            for column, runs in other.cells.items()
        )


def rows_of(lines: list[Line], columns: Columns, ruling: Ruling) -> list[Row]:
    singles = [Row(line, columns) for line in lines]
    usual = median_high([above.step_to(row) for above, row in pairwise(singles) if row.is_whole] or [0])
    by_row = not any(_are_rows(singles[start:end]) for start, end in drawn_together(lines))
    rows = singles[:1]
    for row, following in zip(singles[1:], [*singles[2:], None], strict=False):
        above, step = rows[-1], rows[-1].step_to(row)
        # Cells that are centred in their row's height have lines between each other's.
        leads_next = following is not None and row.step_to(following) < 0.88
        is_within = step < 0.88 or (
            by_row and step < 2.6 and row.runs[0].order < max(r.order for r in above.runs[-30:])
        )
        goes_on = is_within or (not leads_next and _wraps(above, row, columns, usual))
        if goes_on and not above.clashes_with(row) and not _is_ruled_off(above, row, ruling):
            above.take(row)
        else:
            rows.append(row)
    rows = _joined_between_rules(rows, columns, ruling)
    for number, column in enumerate(columns.all if columns.is_ruled else ()):
        _merge_down(rows, number, column, columns, ruling)
    return [row for row in rows if row.cells]


def _are_rows(lines: list[Row]) -> bool:
    """Lines that were drawn a column at a time are one row of tall cells, or else many rows."""
    return sum(line.is_whole and not any(run.text[0].islower() for run in line.runs) for line in lines) > 2


def _is_ruled_off(above: Row, row: Row, ruling: Ruling) -> bool:
    """A line between them, that is more than an underlining."""
    underlined = [run.left for run in above.runs[-30:] if run.slanted or run.lead]
    return any(
        rule.end - rule.start > run.width + 1 and not any(abs(left - rule.start) < 1 for left in underlined)
        for run in row.lines[0]
        for rules in (ruling.level, ruling.bands)
        for rule in rules.crossing(above.runs[0].middle, run.middle, run.centre)
    )


def _wraps(above: Row, row: Row, columns: Columns, usual_step: float) -> bool:
    """Each of its cells goes on with the one above it, or starts late, as the figures beside a long label do."""
    step = above.step_to(row)
    shared = row.cells.keys() & above.cells.keys()
    if step > 1.9 or not shared or (len(shared) < len(row.cells) and not above.is_label):
        return False
    for column in shared:
        upper, lower = above.cells[column][-1], row.cells[column][0]
        if upper.text.endswith(":") or is_figure(upper.text) or upper.bold != lower.bold:
            return False
        is_full = _is_full(upper, lower, columns.all[column])
        is_partial = len(row.cells) < len(above.cells) or above.is_label
        if not (
            (is_full and step < 0.85 * usual_step) or (is_partial and _reads_on(upper, lower, is_full, row, above))
        ):
            return False
    return True


def _is_full(upper: Run, lower: Run, column: Column) -> bool:
    first_word = lower.width * (len(lower.text.partition(" ")[0]) + 1) / len(lower.text)
    return column.right - column.left - upper.width < first_word + 2 * upper.size


def _reads_on(upper: Run, lower: Run, is_full: bool, row: Row, above: Row) -> bool:
    words = upper.text.count(" ") + 1
    is_long = words > 3 or len(upper.text) > 20
    if lower.text[0].islower() or is_open(upper.text):
        return is_long or (is_full and words > 1)
    return is_full and is_long and (0 not in row.cells or (above.is_label and words > 6))


def _joined_between_rules(rows: list[Row], columns: Columns, ruling: Ruling) -> list[Row]:
    """Where most rows are ruled off from the next, the lines that are not are one row."""
    parted = [_is_ruled_off(above, row, ruling) for above, row in pairwise(rows)]
    clashes = (
        above.clashes_with(row) for (above, row), is_parted in zip(pairwise(rows), parted, strict=True) if not is_parted
    )
    if sum(parted) < (0.3 if columns.is_ruled else 0.7) * len(parted) or any(clashes):
        return rows
    joined = rows[:1]
    for row, is_parted in zip(rows[1:], parted, strict=True):
        is_own = joined[-1].is_label or row.is_whole or (row.is_label and row.runs[0].text.endswith(":"))
        if is_parted or (is_own and not columns.is_ruled):
            joined.append(row)
        else:
            joined[-1].take(row)
    return joined


def _merge_down(rows: list[Row], number: int, column: Column, columns: Columns, ruling: Ruling) -> None:
    """A cell belongs to each of the rows whose rules stop at its sides."""
    groups = [rows[:1]]
    for above, row in pairwise(rows):
        rules = ruling.level.between(above.runs[0].middle, row.runs[-1].middle)
        rules = [rule for rule in rules if columns.within(rule.start, rule.end)]
        if rules and not any(rule.start <= column.centre <= rule.end for rule in rules):
            groups[-1].append(row)
        else:
            groups.append([row])
    for group in groups:
        runs = [run for row in group for run in row.cells.get(number, ())]
        if runs and not all(number in row.cells for row in group) and not any(is_figure(run.text) for run in runs[1:]):
            for row in group:
                row.cells = {} if row.cells.keys() == {number} else row.cells | {number: runs}
