"""Where a region's tables start and end."""

from collections.abc import Iterator
from itertools import combinations, pairwise, takewhile, zip_longest
from statistics import median

from citewell.formats.layout.figures import is_amount, is_figure, is_item, is_period
from citewell.formats.layout.shapes import Line, Ruling, Run

_MAX_GAP = 3.4
"""From one baseline to the next, in letters' heights. It allows for an empty row."""
_MAX_EMPTY_ROWS = 5.5
_RECENT = 6


def table_extents(lines: list[Line], ruling: Ruling) -> Iterator[tuple[int, int]]:
    index = done = 0
    while index < len(lines):
        if len(lines[index]) == 1 or (is_item(lines[index]) and not _is_walled(lines[index], ruling)):
            index += 1
            continue
        end = _end(lines, index, ruling)
        rows = [line for line in lines[index:end] if len(line) > 1]
        if _share_a_gap(rows) or (_is_row(lines[index]) and not _is_prose(lines, index)):
            yield _start(lines, index, end, done, ruling), end
            done = end
        index = end


def _is_walled(line: Line, ruling: Ruling) -> bool:
    return bool(ruling.upright.crossing(line[0].right - 1, line[-1].left + 1, line[0].middle))


def _is_row(line: Line) -> bool:
    """A row alone, such as a table's last on a new page. A line of text has narrower gaps."""
    return median(after.left - before.right for before, after in pairwise(line)) > 1.6 * line[0].size


def _share_a_gap(rows: list[Line]) -> bool:
    gaps = [[(before.right, after.left) for before, after in pairwise(row)] for row in rows[: 2 * _RECENT]]
    return any(a < d and c < b for upper, lower in combinations(gaps, 2) for a, b in upper for c, d in lower)


def _is_prose(lines: list[Line], index: int) -> bool:
    """A line of a paragraph with a gap in it, such as a blank to fill in or a sign that was drawn."""
    line = lines[index]
    words = sum(run.text.count(" ") for run in line)
    return (
        (words > 12 and line[0].text[0].islower())
        or line[0].text.endswith(("[", "("))
        or (
            words > 5
            and any(
                abs(other[0].base - line[0].base) < 1.5 * line[0].size
                and any(run.left < line[0].right and run.right > line[1].left for run in other)
                for other in lines[max(0, index - 1) : index + 2]
                if other is not line
            )
        )
    )


def _is_framed(above: Line, line: Line, ruling: Ruling) -> bool:
    """An upright rule between a table's columns, or at its side, runs past both."""
    left, right = min(above[0].left, line[0].left), max(above[-1].right, line[-1].right)
    return any(rule.start <= above[0].middle for rule in ruling.upright.crossing(left, right, line[0].middle))


def _end(lines: list[Line], start: int, ruling: Ruling) -> int:
    rows, end = [lines[start]], start + 1
    steps: list[float] = []
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        step = line[0].base - above[0].base
        usual = median(steps[-_RECENT:]) if steps else step
        is_framed = _is_framed(rows[-1], line, ruling)
        is_row = len(line) > 1 and (is_framed or not is_item(line) or _is_in_columns(line, rows))
        if not is_framed:
            is_far = step > max(_MAX_GAP * max(above[0].size, line[0].size), 1.3 * usual if steps else 0)
            is_text = not is_row and (len(line) > 1 or _crosses(line[0], rows) or _is_sentence(line[0]))
            is_larger = line[0].size > 1.2 * max(run.size for run in rows[0] + rows[-1]) and len(rows) > 1
            if (is_far or is_text or (is_larger and not is_row)) and not _resumes(lines[index - 1 : index + 4], rows):
                break
        widest = usual if any(map(_has_amount, rows[-_RECENT:])) else 0.8 * max(steps[-2 * _RECENT :], default=step)
        after_gap = step > max(1.6 * usual, 1.6 * widest, 2.2 * line[0].size) and not is_framed
        if is_row and (line[0].bold or not is_framed) and _starts_another(line, rows, after_gap, ruling):
            break
        if is_row:
            rows.append(line)
        if is_row or is_framed or (end == index and _ends_cell(above, line[0], rows, step, ruling)):
            end = index + 1
        steps.append(step)
    return end


def _is_sentence(run: Run) -> bool:
    return len(run.text) > 80 and run.text.endswith((".", ":"))


def _resumes(lines: list[Line], rows: list[Line]) -> bool:
    """After the first of these lines come a few labels at most, and then cells that are lined up with the table's."""
    edges = [run.right for row in rows[-_RECENT:] for run in row[1:]]
    lefts = [run.left for row in rows[-_RECENT:] for run in row]
    for above, line in pairwise(lines):
        if line[0].base - above[0].base > _MAX_EMPTY_ROWS * line[0].size or line[0].text.endswith("."):
            return False
        if len(line) > 1:
            is_under = all(any(abs(run.right - edge) < 2.5 * run.size for edge in edges) for run in line[1:])
            is_alike = is_under and len(line) >= min(len(row) for row in rows[-_RECENT:])
            is_flush = all(any(abs(run.left - left) < 1 for left in lefts) for run in line)
            has_label = any(
                each[0].left < rows[0][0].right for each in takewhile(lambda each: len(each) == 1, lines[1:])
            )
            if _has_amount(line):
                return is_alike or _is_header(rows)
            return not has_label and (is_flush or (len(line) > 1 and len(rows[0]) > 2 and _is_header(rows)))
    return False


def _is_header(rows: list[Line]) -> bool:
    return len(rows) < 9 and all(any(run.bold for run in row) and not _has_amount(row) for row in rows)


def _has_amount(line: Line) -> bool:
    return any(is_amount(run.text) for run in line[1:])


def _is_in_columns(line: Line, rows: list[Line]) -> bool:
    """What looks like a list's item can be a row that starts with a number."""
    return any(
        abs(run.left - line[1].left) < 2 and (not after or line[1].right < after.left)
        for row in rows[-_RECENT:]
        for run, after in zip_longest(row, row[1:])
        if run.left > line[0].right
    )


def _crosses(run: Run, rows: list[Line]) -> bool:
    """It starts in the first column and reaches into the second."""
    first, second = min(row[0].right for row in rows[-_RECENT:]), min(row[1].left for row in rows[-_RECENT:])
    return run.left < min(first, second - 2) and run.right > second + 1


def _ends_cell(above: Line, run: Run, rows: list[Line], step: float, ruling: Ruling) -> bool:
    """A last line with one run is the table's if it is a figure, or lies close under a cell of words."""
    if run.left > rows[-1][0].right and is_figure(run.text):
        return step < 2.2 * run.size
    over = [other for other in above + rows[-1] if other.left < run.right and run.left < other.right]
    if step > 1.8 * run.size or ruling.parts_rows(above[0].middle, run.middle, run.centre):
        return False
    is_wrapped = bool(over) and abs(over[0].size - run.size) < 0.3 and not is_figure(over[0].text)
    return step < 0.9 * run.size or (is_wrapped and (run.left > rows[-1][0].right or run.text[0].islower()))


def _starts_another(line: Line, rows: list[Line], after_gap: bool, ruling: Ruling) -> bool:
    """A second header, with nothing but a table above it."""
    recent = rows[-_RECENT:]
    if _is_walled(rows[-1], ruling) and len(rows) > 1 and not _is_walled(line, ruling):
        return after_gap or not _has_amount(line)
    spans = [(run.left, run.right) for run in rows[-1]]
    bridges = any(sum(left < run.right and run.left < right for left, right in spans) > 1 for run in line)
    if _has_amount(line):
        return after_gap and bridges and not _is_header(rows)
    amounts = [run for row in recent for run in row[1:] if is_amount(run.text)]
    is_bold = all(run.bold for run in line) and not all(run.bold for row in recent[-3:] for run in row)
    if is_bold and len(line) >= len(rows[0]) and all(run.bold for run in rows[0]) and not is_figure(line[-1].text):
        return len(rows) > 1
    if not amounts:
        was_plain = len(rows) > 1 and not any(run.bold for run in rows[-1])
        return (is_bold and was_plain and len(line) > 1) or (after_gap and len(rows) > 2 and not _is_header(rows))
    has_label = line[0].left < min(row[0].right for row in recent)
    names = line[has_label:]
    reach = 2 * line[0].size
    over = [run for run in names if any(run.left - reach < a.right and a.left < run.right + reach for a in amounts)]
    repeats = [run.text for run in line] in [[run.text for run in row] for row in rows[:3]]
    is_new = len(over) > len(names) / 2 and not any(run.text[0].islower() for run in over)
    is_apart = line[0].base - rows[-1][0].base > 1.45 * line[0].size and line[-1].text[0] != "("
    are_periods = sum(is_period(run.text) for run in over) > 1 and all(run.bold for run in names)
    return (
        repeats or after_gap or are_periods or (is_new and (is_bold or (not has_label and len(over) > 1 and is_apart)))
    )


def _start(lines: list[Line], start: int, end: int, limit: int, ruling: Ruling) -> int:
    """A header can open with a line that has one run: a name above several columns, or a long name's first words."""
    rows = [line for line in lines[start:end] if len(line) > 1]
    left, right = min(row[0].left for row in rows), max(row[-1].right for row in rows)
    labels = min(row[0].right for row in rows)
    values = min(run.left for row in rows for run in row if run.left > labels or run is row[-1])
    for index in range(start - 1, limit - 1, -1):
        run, below = lines[index][0], lines[index + 1]
        step = (below[0].base - run.base) / run.size
        if len(lines[index]) > 1 or index < start - 2:
            break
        is_underlined = any(
            run.width + run.size < rule.end - rule.start and rule.start > labels
            for rule in ruling.level.crossing(run.middle, below[0].middle, run.centre)
        )
        is_title = abs(run.centre - (left + right) / 2) < 0.04 * (right - left) and not is_underlined
        is_over_values = run.left > max(labels, values - 4 * run.size) and run.size < 1.15 * below[-1].size
        is_name = is_over_values and step < (3.2 if is_underlined else 1.9) and not is_title
        is_taller = step < 0.9 or (step < 1.6 and any(run.order > other.order for other in below))
        is_label = step < 1.35 and run.right < values and below[0].left < values
        if is_name or is_taller or (is_label and below[0].text[0].islower()) or _is_framed([run], rows[0], ruling):
            start = index
        elif not is_label:
            break
    return start
