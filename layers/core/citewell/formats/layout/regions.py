"""Cutting a page into regions that are each read from the top down, in the order in which they are read.

A gutter is a strip with no text that runs down past several lines. It parts two regions, such as columns of prose,
unless it lies within a table. What tells them apart is the order of drawing, the rules, and the look of the text.
"""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from citewell.formats.layout.figures import is_figure, is_marker
from citewell.formats.layout.shapes import Line, Ruling, drawn_together, lines_of

_NARROWEST = 5
_MAX_DEPTH = 8
_MAX_CELL_LINES = 15


class _Gutter(NamedTuple):
    left: float
    right: float
    start: int
    end: int
    """Its lines."""

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2


def regions(lines: list[Line], ruling: Ruling, depth: int = 0) -> Iterator[list[Line]]:
    cuts: list[_Gutter] = []
    if depth < _MAX_DEPTH and not _is_plain(lines):
        found = [cut for gutter in dict.fromkeys(_gutters(lines)) for cut in _cuts(gutter, lines, ruling)]
        for cut in sorted(found, key=lambda cut: (cut.start - cut.end, cut.left - cut.right)):
            if all(cut.end <= other.start or other.end <= cut.start for other in cuts):
                cuts.append(cut)
    done = 0
    for cut in sorted(cuts, key=lambda cut: cut.start):
        if done < cut.start:
            yield lines[done : cut.start]
        for side in _sides(lines[cut.start : cut.end], cut.x):
            yield from regions(lines_of(run for line in side for run in line), ruling, depth + 1)
        done = cut.end
    if done < len(lines):
        yield lines[done:]


def _is_plain(lines: list[Line]) -> bool:
    return all(len(line) == 1 for line in lines) and all(a[0].order < b[0].order for a, b in pairwise(lines))


def _gutters(lines: list[Line]) -> Iterator[_Gutter]:
    """Each is followed down the page, narrowing, until a line crosses it."""
    spaces = [_spaces(line) for line in lines]
    going: list[tuple[float, float, int]] = []
    for index, free in enumerate([*spaces, []]):
        narrowed: list[tuple[float, float, int]] = []
        for left, right, start in going:
            met = [(max(left, a), min(right, b), start) for a, b in free if a < right and b > left]
            rest = [space for space in met if space[1] - space[0] > _NARROWEST]
            narrowed += rest
            if not rest and index - start > 1 and math.isfinite(right - left):
                while start and any(min(right, b) - max(left, a) > _NARROWEST for a, b in spaces[start - 1]):
                    start -= 1
                    left, right = max(
                        ((max(left, a), min(right, b)) for a, b in spaces[start]), key=lambda span: span[1] - span[0]
                    )
                yield _Gutter(left, right, start, index)
        # A space that only lies beside the text says nothing of a gutter within it.
        inner = [span for span in narrowed if math.isfinite(span[1] - span[0])]
        going = narrowed + [
            (a, b, index)
            for a, b in free
            if not any(a <= left and right <= b for left, right, _ in (inner if math.isfinite(b - a) else narrowed))
        ]


def _spaces(line: Line) -> list[tuple[float, float]]:
    rights = [-math.inf, *accumulate((run.right for run in line), max)]
    pairs = zip(rights, [*(run.left for run in line), math.inf], strict=True)
    return [(left, right) for left, right in pairs if right - left > _NARROWEST]


def _sides(lines: list[Line], x: float) -> tuple[list[Line], list[Line]]:
    left = [part for line in lines if (part := [run for run in line if run.left < x])]
    right = [part for line in lines if (part := [run for run in line if run.left >= x])]
    return left, right


def _cuts(gutter: _Gutter, lines: list[Line], ruling: Ruling) -> Iterator[_Gutter]:
    """The stretches of the gutter that part two regions."""
    x = gutter.x
    own = lines[gutter.start : gutter.end]
    two_sided = [
        _Gutter(gutter.left, gutter.right, gutter.start + start, gutter.start + end)
        for start, end in drawn_together(own)
        if any(line[0].left < x for line in own[start:end]) and any(line[-1].left > x for line in own[start:end])
    ]
    if not two_sided:
        return
    whole = gutter._replace(start=two_sided[0].start, end=two_sided[-1].end)
    if _stand_apart(whole, lines, ruling) or (
        sum(each.end - each.start == 1 for each in two_sided) > 0.8 * len(two_sided)
        and _are_prose(whole, lines, ruling)
    ):
        # The lines were drawn across both.
        yield _to_paragraph_end(whole, gutter.end, lines)
        return
    for stretch in (each for each in two_sided if each.end - each.start > 1):
        edges = [edge for edge in (stretch.start, stretch.end) if 0 < edge < len(lines)]
        is_row = any(0 <= max(stretch.start - other.end, other.start - stretch.end) < 2 for other in two_sided) or any(
            len(line) > 2 and lines[edge][0].base - lines[edge - 1][0].base < 3.4 * line[0].size
            for edge in edges
            for line in [lines[edge - (edge == stretch.start)]]
        )
        if _parts(stretch, lines, ruling, is_row):
            limit = min((other.start for other in two_sided if other.start >= stretch.end), default=gutter.end)
            yield _to_paragraph_end(stretch, limit, lines)


def _to_paragraph_end(cut: _Gutter, limit: int, lines: list[Line]) -> _Gutter:
    """One side can go on below the other's last line."""
    end = cut.end
    while end < limit:
        side = lines[end][0].centre < cut.x
        above = [run for line in lines[max(cut.start, end - 3) : end] for run in line if (run.centre < cut.x) == side]
        if not above or lines[end][0].base - above[-1].base > 1.9 * lines[end][0].size:
            break
        end += 1
    return cut._replace(end=end)


def _parts(stretch: _Gutter, lines: list[Line], ruling: Ruling, is_row: bool) -> bool:
    """`is_row` says that what is just above or below it has text on both sides too, as in a table."""
    own = lines[stretch.start : stretch.end]
    left, right = _sides(own, stretch.x)
    widest = stretch._replace(left=max(line[-1].right for line in left), right=min(line[0].left for line in right))
    if all(is_marker(line[-1].text) for line in left) or _is_crossed(widest, lines, ruling):
        return False
    if len(own) < 9 and all(run.bold for line in own for run in line):
        # A table's header.
        return False
    drawn = sorted((run.order, run.centre < stretch.x) for line in own for run in line)
    switches = sum(before[1] != after[1] for before, after in pairwise(drawn))
    level = len(left) + len(right) - len(own)
    if switches > 2 + len(own) / 12:
        is_out_of_step = level < 0.3 * min(len(left), len(right)) and min(len(left), len(right)) > 6
        return len(own) > _MAX_CELL_LINES and (is_out_of_step or _are_prose(stretch, lines, ruling))
    if _has_rows(left) and _has_rows(right) and min(len(left), len(right)) > 2:
        return sum(is_figure(line[0].text) for line in right) < len(right) / 2
    if is_row and max(len(left), len(right)) <= _MAX_CELL_LINES:
        return min(len(left), len(right)) > 5 and _are_prose(stretch, lines, ruling)
    if level < 0.8 * min(len(left), len(right)) or _runs_on(left, -1) or _runs_on(right, 0):
        return True
    # Line stands beside line. It is a table that was drawn a column at a time, or else two addresses or the like.
    has_values = sum(is_figure(line[0].text) for line in right) > level / 2
    has_labels = sum(line[-1].text.endswith(":") for line in left) > level / 2
    is_wide = any(sum(len(line) > 1 for line in side) > len(side) / 2 for side in (left, right))
    return not (has_values or has_labels or is_wide or (level > 3 and level == len(own)))


def _is_crossed(stretch: _Gutter, lines: list[Line], ruling: Ruling) -> bool:
    """Rules or shading run across it close above and below its lines, or between them, as they do in a table."""
    first, last = lines[stretch.start][0], lines[stretch.end - 1][0]
    walls = ruling.upright.crossing(stretch.left, stretch.right, first.middle)
    reach, x = (6 * first.size, stretch.left - 1) if walls else (1.5 * first.size, stretch.x)
    found = (rules.crossing(first.middle - reach, last.middle + reach, x) for rules in (ruling.level, ruling.bands))
    heights = {round(rule.at / 4) for rules in found for rule in rules}
    return len(heights) > (1 if stretch.end - stretch.start <= _MAX_CELL_LINES else 2)


def _stand_apart(gutter: _Gutter, lines: list[Line], ruling: Ruling) -> bool:
    """Each side is a table whose rules stop well short of the other's. A statement's figures have such rules too."""
    first, last = lines[gutter.start][0], lines[gutter.end - 1][0]
    rules = ruling.level.between(first.middle, last.middle)
    inner = [rule for rule in rules if rule.start < gutter.left - 1 and rule.end > gutter.left - 3 * first.size]
    outer = [rule for rule in rules if rule.end > gutter.right + 1 and rule.start < gutter.right + 3 * first.size]
    if min(len(inner), len(outer)) < 2 or min(rule.start for rule in outer) - max(rule.end for rule in inner) < 6:
        return False
    sides = _sides(lines[gutter.start : gutter.end], gutter.x)
    firsts = [line[0] for line in sides[1] if not line[0].bold]
    has_labels = sum(any(map(str.isalpha, run.text)) for run in firsts) > max(1, len(firsts) / 2)
    has_frames = len(ruling.upright.crossing(gutter.left, gutter.right, last.middle)) > 1
    return all(map(_has_cells, sides)) and (has_labels or has_frames)


def _has_cells(side: list[Line]) -> bool:
    return sum(len(line) > 1 for line in side) > 1


def _has_rows(side: list[Line]) -> bool:
    """It is a table of its own, drawn row by row."""
    rows = [line for line in side if len(line) > 1]
    return (
        len(rows) > 1 and sum(above[-1].order < below[0].order for above, below in pairwise(rows)) > len(rows) / 2 - 1
    )


def _are_prose(gutter: _Gutter, lines: list[Line], ruling: Ruling) -> bool:
    own = lines[gutter.start : gutter.end]
    if sum(len(line[-1].text) > 18 for line in own) < len(own) / 3:
        return False
    left, right = _sides(own, gutter.x)
    return _is_prose(left, -1) and _is_prose(right, 0) and not _is_crossed(gutter, lines, ruling)


def _is_prose(side: list[Line], nearest: int) -> bool:
    """Its lines are full, and either run on or are long, with no header above them."""
    runs = [line[nearest] for line in side]
    widest = max(run.width for run in runs)
    full = [run for run in runs if len(run.text) > 18 and run.width > 0.7 * widest and not is_figure(run.text)]
    is_long = all(run.text.count(" ") > 2 for run in runs[:-1]) and not runs[0].bold
    return len(runs) > 1 and len(full) > 0.55 * len(runs) and (is_long or _runs_on(side, nearest))


def _runs_on(side: list[Line], nearest: int) -> bool:
    texts = [line[nearest].text for line in side]
    return sum(
        len(above) > 18 and not (below[0].isupper() or below[0].isdigit() or is_figure(below))
        for above, below in pairwise(texts)
    ) > 0.3 * len(texts)
