"""A table's columns, from its upright rules or else from where its text stands."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import combinations

from citewell.formats.layout.shapes import Line, Ruling, Run

_WIDEST_CELL = 500


@dataclass(slots=True)
class Column:
    left: float
    right: float
    lines: set[int]
    """Those that have text in it."""

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


class Columns:
    def __init__(self, lines: list[Line], ruling: Ruling) -> None:
        """Narrow cells come first and make the columns. A wide one joins two, unless some line has text in both."""
        self.all: list[Column] = []
        self._walls = ruling.upright
        runs = [(number, run, self._own_walls(run, line)) for number, line in enumerate(lines) for run in line]
        in_rows = [walls for number, _, walls in runs if len(lines[number]) > 1]
        self.is_ruled = sum(map(bool, in_rows)) > 0.8 * len(in_rows)
        """Nearly every cell has a rule on either side."""
        cells = [
            (walls[0] + 1, walls[1] - 1, number) if walls and self.is_ruled else (run.left, run.right, number)
            for number, run, walls in runs
        ]
        for left, right, number in sorted(cells, key=lambda cell: (len(lines[cell[2]]) == 1, cell[1] - cell[0])):
            span = self.under(left, right)
            touched = self.all[span.start : span.stop]
            if len(touched) < 2 or not (self.is_ruled or _share_a_line(touched)):
                self.all[span.start : span.stop] = [_joined([*touched, Column(left, right, {number})])]

    def __len__(self) -> int:
        return len(self.all)

    def under(self, left: float, right: float) -> range:
        """The columns that overlap that stretch. With none, the range is empty and starts at the next."""
        start = bisect_right(self.all, left, key=lambda column: column.right)
        return range(start, max(start, bisect_left(self.all, right, key=lambda column: column.left)))

    def within(self, left: float, right: float) -> range:
        """Those whose middle is in that stretch."""
        start = bisect_left(self.all, left, key=lambda column: column.centre)
        return range(start, bisect_right(self.all, right, key=lambda column: column.centre))

    def own_walls(self, run: Run, line: Line) -> tuple[float, float] | None:
        """The upright rules on either side of it, unless other runs are between them or they frame the whole table."""
        walls = self._own_walls(run, line)
        return walls if walls and (self.is_ruled or len(self.within(*walls)) < len(self)) else None

    def _own_walls(self, run: Run, line: Line) -> tuple[float, float] | None:
        if len(self._walls.all) < 2:
            return None
        # Text that is too long for its cell runs on under the rule.
        inside = run.left + min(run.size, run.width / 2)
        before = self._walls.crossing(run.left - _WIDEST_CELL, inside, run.middle)
        after = self._walls.crossing(inside, run.right + _WIDEST_CELL, run.middle) if before else []
        if not after or any(other is not run and before[-1].at < other.centre < after[0].at for other in line):
            return None
        return before[-1].at, after[0].at


def _share_a_line(columns: list[Column]) -> bool:
    return any(not first.lines.isdisjoint(second.lines) for first, second in combinations(columns, 2))


def _joined(columns: list[Column]) -> Column:
    kept = max(columns, key=lambda column: len(column.lines))
    for column in columns:
        kept.left, kept.right = min(kept.left, column.left), max(kept.right, column.right)
        if column is not kept:
            kept.lines |= column.lines
    return kept
