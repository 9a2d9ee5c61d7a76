"""Width alone cannot tell a stretched space from the gap between two cells. The lines around it can."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from citewell.formats.pdf_runs import Run

_NEARBY = 20


def regroup(runs: list[Run]) -> list[Run]:
    return list(_with_tight_cells_parted(list(_with_justified_lines_joined(runs))))


def _with_justified_lines_joined(runs: list[Run]) -> Iterator[Run]:
    lines: list[list[Run]] = []
    for run in runs:
        if lines and lines[-1][-1].is_level_with(run) and lines[-1][-1].right < run.left:
            lines[-1].append(run)
        else:
            lines.append([run])
    for index, line in enumerate(lines):
        if len(line) > 1 and _is_stretched(lines, index):
            text, bold = " ".join(run.text for run in line), all(run.bold for run in line)
            yield replace(line[0], text=text, right=line[-1].right, bold=bold, gaps=())
        else:
            yield from line


def _is_stretched(lines: list[list[Run]], index: int) -> bool:
    """It has the edges of a nearby line of ordinary text, and is evenly spread or stands among such lines."""
    line = lines[index]
    gaps = [after.left - before.right for before, after in pairwise(line)]
    is_even = all(" " not in run.text for run in line) and max(gaps) < min(1.2 * min(gaps), 8 * line[0].height)
    is_alone = sum(len(other) > 1 for other in lines[max(0, index - 1) : index + 2]) == 1
    return (is_even or (is_alone and max(gaps) < 2 * line[0].height)) and any(
        len(other) == 1 and abs(other[0].left - line[0].left) < 2 and abs(other[0].right - line[-1].right) < 2
        for other in lines[max(0, index - _NEARBY) : index + _NEARBY]
    )


def _with_tight_cells_parted(runs: list[Run]) -> Iterator[Run]:
    """A wide space parts two cells where nearby lines have a clear gap between theirs."""
    gutters = [
        (index, before.right, after.left)
        for index, (before, after) in enumerate(pairwise(runs))
        if before.right < after.left and before.is_level_with(after)
    ]
    for index, run in enumerate(runs):
        words, taken, left = run.text.split(" "), 0, run.left
        middle = bisect_right(gutters, (index,))
        for gap in () if _is_justified(run) else run.gaps:
            votes = sum(
                abs(runs[other].top - run.top) < 6 * run.height and left < start < gap.right <= end + 1
                for other, start, end in gutters[max(0, middle - _NEARBY) : middle + _NEARBY]
            )
            if votes > 1 and any(words[taken : gap.words_before]) and gap.words_before < len(words):
                yield replace(run, text=" ".join(words[taken : gap.words_before]), left=left, right=gap.left)
                taken, left = gap.words_before, gap.right
        yield replace(run, text=" ".join(words[taken:]), left=left) if taken else run


def _is_justified(run: Run) -> bool:
    widths = [gap.right - gap.left for gap in run.gaps]
    return len(widths) > 1 and len(widths) == run.text.count(" ") and max(widths) < 1.2 * min(widths)
