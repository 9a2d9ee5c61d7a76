"""From a page's runs to its lines, with the narrow gaps between cells told from spaces."""

import re
from collections.abc import Iterator
from dataclasses import replace

from citewell.formats.layout.figures import is_amount, is_marker
from citewell.formats.layout.shapes import Gap, Line, Page, Rule, Rules, Ruling, Run, lines_of

WIDE_SPACE = 0.5
WIDE_TYPED_SPACE = 0.65
CELL_GAP = 0.9
"""In letters' heights. Wider than the spaces of most justified text."""
_NEARBY = 8
_LEADER = re.compile(r"(?: ?[.…]){5,} ?")


def place(page: Page, runs: list[Run], *, leftward: bool) -> None:
    """A page that is read leftward is mirrored, so that its first column is on the left like any other's."""
    if leftward:
        runs = [replace(run, left=-run.right, right=-run.left, gaps=()) for run in runs]
        level, bands = (
            Rules(Rule(at, -end, -start) for at, start, end in rules.all)
            for rules in (page.ruling.level, page.ruling.bands)
        )
        page.ruling = Ruling(level, Rules(Rule(-at, start, end) for at, start, end in page.ruling.upright.all), bands)
    page.lines = lines_with_cells_parted(runs)


def _without_leaders(run: Run) -> Iterator[Run]:
    """The dots that lead from an entry to its figure are a gap."""
    start, letter = 0, run.width / len(run.text)
    for found in _LEADER.finditer(run.text) if "…" in run.text or run.text.count(".") > 4 else ():
        if found.start() > start:
            # Dots are narrow, so the words take more than their share.
            right = min(run.left + found.start() * 0.5 * run.size, run.left + found.end() * letter - 2 * run.size)
            left = run.left + start * letter
            yield replace(run, text=run.text[start : found.start()], left=left, right=max(right, left + 1), gaps=())
        start = found.end()
    if not start:
        yield run
    elif rest := run.text[start:]:
        yield replace(run, text=rest, left=run.right - 0.5 * run.size * len(rest), gaps=(), lead=0)


def lines_with_cells_parted(runs: list[Run]) -> list[Line]:
    """A narrow gap parts two cells where the nearby lines have one too, or end there."""
    lines = lines_of(part for run in runs for part in _without_leaders(run))
    return [
        [part for run in line for part in _parted(run, lines[max(0, index - _NEARBY) : index + _NEARBY + 1])]
        if any(run.gaps for run in line)
        else line
        for index, line in enumerate(lines)
    ]


def _parted(run: Run, nearby: list[Line]) -> Iterator[Run]:
    widths = [gap.right - gap.left for gap in run.gaps]
    is_justified = len(widths) > 2 and len(widths) == run.text.count(" ") and max(widths) < 1.1 * min(widths)
    is_in_row = sum(len(line) > 1 for line in nearby) > len(nearby) / 2
    start, left = 0, run.left
    for gap in [gap for gap in run.gaps if not (gap.is_typed and is_justified and run.text[-1].isalpha())]:
        if _is_gutter(gap, run, nearby, is_in_row):
            yield replace(run, text=run.text[start : gap.offset], left=left, right=gap.left, gaps=())
            start, left = gap.offset + 1, gap.right
    yield replace(run, text=run.text[start:], left=left, gaps=(), lead=max(0, run.lead - start)) if start else run


def _is_gutter(gap: Gap, run: Run, nearby: list[Line], is_in_row: bool) -> bool:
    aligned = starting = crossing = 0
    for other in (other for line in nearby for other in line if other is not run):
        if other.right < gap.left - 1 or other.left > gap.right + 1:
            continue
        edges = [(other.right, other.left), *((each.left, each.right) for each in other.gaps)]
        if any(abs(left - gap.left) < 0.5 or abs(right - gap.right) < 0.5 for left, right in edges):
            aligned += 1
            starting += len(other.text) > 1 and any(abs(right - gap.right) < 0.5 for _, right in edges)
        elif other.left < gap.left and other.right > gap.right and abs(other.base - run.base) < 4 * run.size:
            crossing += 1
    if gap.right - gap.left > WIDE_SPACE * run.size:
        return aligned > max(1, crossing) or (
            is_in_row and crossing < 2 and not gap.is_typed and not is_marker(run.text[: gap.offset])
        )
    follows_figure = is_amount(run.text[: gap.offset].rpartition(" ")[2])
    return aligned > crossing if follows_figure and is_in_row else starting > 2 and not crossing
