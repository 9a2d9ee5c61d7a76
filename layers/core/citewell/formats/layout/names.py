"""The names of a table's columns, from a header that can have names above names."""

import re
from collections import Counter
from itertools import pairwise

from citewell.formats.layout.columns import Columns
from citewell.formats.layout.figures import is_period
from citewell.formats.layout.shapes import Line, Ruling, Run

_UNITS = re.compile(r"\((?:\S+ )?(?:in|unaudited)\b.*\)", re.IGNORECASE)
"""Alone on its line, this is about the whole table, wherever it stands."""


def column_names(header: list[Line], below: float, columns: Columns, ruling: Ruling) -> list[list[Run]]:
    """Each column's lines, from the top. `below` is the height of the first row under the header."""
    names: list[list[Run]] = [[] for _ in columns.all]
    for index in reversed(range(len(header))):
        line = header[index]
        if len(line) == 1 and line[0].left > columns.all[0].right and _UNITS.fullmatch(line[0].text):
            continue
        lower = [run for other in header[index + 1 :] for run in other]
        # The rule under a long name's last line is the whole header's.
        ends_name = len(line) == 1 and index and len(header[index - 1]) > 2 and not columns.is_ruled
        spans = [None if ends_name else _ruled_span(run, line, lower, below, columns, ruling) for run in line]
        if None in spans:
            guessed = _guessed_spans(line, lower, names, columns)
            spans = [guess if span is None else span for span, guess in zip(spans, guessed, strict=True)]
        for run, span in reversed(list(zip(line, spans, strict=True))):
            # Words with a wide gap between them may be several names.
            is_several = span and 0 < len(span) - 1 <= len(run.gaps) and not any(names[column] for column in span)
            for column in span if span and not is_several else ():
                names[column].insert(0, run)
    for column, (before, own) in enumerate(pairwise(columns.all), 1):
        # A sheet sets the numbers of a column at its right, and what it takes for text at its left.
        is_bare = column > 1 and not names[column] and not columns.is_ruled and before.lines.isdisjoint(own.lines)
        if is_bare and not any(before.right < run.left < own.right for line in header for run in line):
            names[column] = names[column - 1]
    return _without_doubles(names)


def _ruled_span(run: Run, line: Line, lower: list[Run], below: float, columns: Columns, ruling: Ruling) -> range | None:
    """The columns between the rules at its sides, or along the rule under it, if those are its alone."""

    def is_own(left: float, right: float) -> bool:
        return all(other is run or not left < other.centre < right for other in line)

    if walls := columns.own_walls(run, line):
        return columns.within(*walls)
    if run.left < columns.all[0].right and run.left < columns.all[0].left + 3 * run.size:
        return None
    floor = min([below, *(other.middle for other in lower if other.left < run.right and run.left < other.right)])
    for rule in ruling.level.crossing(run.base - 1, min(floor, run.base + 1.5 * run.size), run.centre)[:1]:
        start = max(rule.start, columns.all[0].right) if len(columns.within(rule.start, rule.end)) > 1 else rule.start
        slack = 0.15 * (rule.end - rule.start) + run.size
        is_placed = abs(run.centre - (start + rule.end) / 2) < slack or abs(run.left - rule.start) < run.size
        span = columns.within(start, rule.end)
        if is_own(rule.start, rule.end) and rule.end - rule.start > run.width + 1 and (is_placed or len(span) < 2):
            return span if span or not columns.under(rule.start, rule.end) else None
    return None


def _guessed_spans(line: Line, lower: list[Run], names: list[list[Run]], columns: Columns) -> list[range]:
    spans = _nearest(line, lower, names, columns)
    groups = [index for index, run in enumerate(line) if lower and run.left > columns.all[0].right]
    texts = [line[index].text for index in groups]
    chunks = _repeated(names)
    if chunks and len(set(texts)) == len(texts):
        found = [[index for index in groups if _is_over(line[index], chunk, names, columns)] for chunk in chunks]
        if all(len(each) == 1 for each in found) and len({each[0] for each in found}) == len(chunks):
            for (index,), chunk in zip(found, chunks, strict=True):
                spans[index] = chunk
            return spans
    over_periods = len(groups) == 1 and sum(is_period(run.text) for run in lower) > 1
    groups = [index for index in groups if over_periods or not _is_first_line(line[index], lower)]
    end = len(columns)
    centred = {}
    for index in reversed(groups):
        # Each is in the middle of its columns, and the last one's reach to the table's edge.
        run = line[index]
        options = [range(start, stop) for stop in {end, max(end - 1, 1)} for start in range(1, stop)]
        fits = [
            (abs(sum(_edges(span, names, columns)) / 2 - run.centre), span)
            for span in options
            if all(names[c] for c in span)
        ]
        miss, span = min(fits, key=lambda fit: fit[0] + (fit[1].stop != end) * run.size, default=(0, range(0)))
        left, right = _edges(span, names, columns) if span else (0, 0)
        if not span or miss > 0.3 * (right - left) / len(span) + run.size:
            return spans
        centred[index], end = span, span.start
    return [centred.get(index, span) for index, span in enumerate(spans)]


def _nearest(line: Line, lower: list[Run], names: list[list[Run]], columns: Columns) -> list[range]:
    """The columns that it overlaps. A name that is centred above figures at the right may overlap none."""
    spans = [columns.under(run.left, run.right) for run in line]
    for index, run in enumerate(line):
        under = [column for column, name in enumerate(names) if name and _is_first_line(run, name[:1])]
        if under:
            spans[index] = range(under[0], under[-1] + 1)
        elif len(spans[index]) > 1 and spans[index].start == 0:
            spans[index] = range(1) if run.left < columns.all[0].centre else spans[index][1:]
        elif len(spans[index]) > 1 and not lower:
            # Most of it is above one column, and the other has a name of its own.
            others = {column for other in spans if len(other) == 1 for column in other}
            own = [column for column in spans[index] if column not in others]
            spans[index] = range(own[0], own[-1] + 1) if own else spans[index]
    for index, run in enumerate(line):
        if not spans[index]:
            taken = {column for span in spans for column in span}
            after = spans[index].start
            free = [
                (max(columns.all[column].left - run.right, run.left - columns.all[column].right), column)
                for column in (after - 1, after)
                if 0 <= column < len(columns)
                and column not in taken
                and not (column == after and any(other.left < columns.all[column].left for other in line[index + 1 :]))
                and not (column == 0 and after and columns.all[0].right < run.left - 2 * run.size)
            ]
            if free and (not lower or not names[min(free)[1]] or (len(free) == 1 and min(free)[0] < 6 * run.size)):
                spans[index] = range(min(free)[1], min(free)[1] + 1)
    return spans


def _is_first_line(run: Run, lower: list[Run]) -> bool:
    """It is close above another line of the same name, and lined up with it."""
    return any(
        other.base - run.base < 1.32 * run.size
        and min(abs(run.left - other.left), abs(run.right - other.right), abs(run.centre - other.centre)) < 2.5
        and run.width < other.width + 7 * run.size
        for other in lower
    )


def _repeated(names: list[list[Run]]) -> list[range]:
    """Stretches of columns that have the same names, one after the other."""
    texts = [" ".join(run.text for run in name) for name in names]
    for start, text in enumerate(texts):
        if start and text and text in texts[start + 1 :]:
            starts = [index for index in range(start, len(texts)) if texts[index] == text]
            size = starts[1] - start
            if size > 1 and all(after - before == size for before, after in pairwise(starts)):
                return [range(each, min(each + size, len(texts))) for each in starts]
    return []


def _edges(span: range, names: list[list[Run]], columns: Columns) -> tuple[float, float]:
    first, last = span[0], span[-1]
    left = min([columns.all[first].left, *(run.left for run in names[first][-1:])])
    return left, max([columns.all[last].right, *(run.right for run in names[last][-1:])])


def _is_over(run: Run, span: range, names: list[list[Run]], columns: Columns) -> bool:
    return columns.all[span.start - 1].right < run.centre < _edges(span, names, columns)[1]


def _without_doubles(names: list[list[Run]]) -> list[list[Run]]:
    """Two columns with one name lack the name above that tells them apart, unless they share the very same words."""
    kinds = {(" ".join(run.text for run in name), id(name[-1])) for name in names if name}
    counts = Counter(text for text, _ in kinds)
    return [name if counts[" ".join(run.text for run in name)] < 2 else [] for name in names]
