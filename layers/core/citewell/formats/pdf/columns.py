"""A table's columns, from where its text stands and where its rules are."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from citewell.formats.pdf.shapes import Line, Ruling, Run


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
        """Narrow runs come first and make the columns. A wide one joins two, unless some line has text in both."""
        self.all: list[Column] = []
        self._ruling = ruling
        numbered = [(number, run) for number, line in enumerate(lines) for run in line]
        for number, run in sorted(numbered, key=lambda each: (len(lines[each[0]]) == 1, each[1].width)):
            span = self.under(run.left, run.right)
            touched = self.all[span.start : span.stop]
            if not _are_one(touched):
                continue
            kept = max(touched, key=lambda column: len(column.lines), default=None) or Column(
                run.left, run.right, set()
            )
            kept.lines.update([number], *(column.lines for column in touched if column is not kept))
            kept.left = min(run.left, *(column.left for column in [kept, *touched]))
            kept.right = max(run.right, *(column.right for column in [kept, *touched]))
            self.all[span.start : span.stop] = [kept]
        self._join_within_rules(lines)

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

    def walls(self, run: Run) -> tuple[float, float] | None:
        """The upright rules on either side of it, if it has both."""
        rules = self._ruling.upright
        if len(rules.all) < 2:
            return None
        before = rules.crossing(min(self.all[0].left, run.left) - 300, run.left + 1, run.middle) if rules.all else []
        after = before and rules.crossing(run.right - 1, max(self.all[-1].right, run.right) + 300, run.middle)
        return (before[-1].at, after[0].at) if after else None

    def _join_within_rules(self, lines: list[Line]) -> None:
        """Words at the left of a ruled column and figures at its right are in one column."""
        for index in range(len(self.all) - 1, 0, -1) if self._ruling.upright.all else ():
            pair = self.all[index - 1 : index + 1]
            if not _are_one(pair):
                continue
            runs = [next(run for run in lines[min(column.lines)] if run.right > column.left) for column in pair]
            first, second = map(self.walls, runs)
            is_inner = len(self.within(*first)) < len(self.all) if first else False
            if first and second and is_inner and abs(first[0] - second[0]) + abs(first[1] - second[1]) < 2:
                self.all[index - 1 : index + 1] = [Column(pair[0].left, pair[1].right, pair[0].lines | pair[1].lines)]


def _are_one(columns: list[Column]) -> bool:
    """No line has text in two of them."""
    return all(first.lines.isdisjoint(second.lines) for i, first in enumerate(columns) for second in columns[i + 1 :])
