"""Finding the rows that name a table's columns, and judging how sure that is."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise, zip_longest
from statistics import median_high

from citewell.formats.cells import (
    Row,
    column_of,
    filled,
    indent,
    is_bold,
    is_covered,
    is_wide,
    kind,
    own,
    usual_kind,
)
from citewell.formats.field_names import is_field_name, is_series, share_of_names

SAMPLE_ROWS = 50
MAX_NAME_CHARS = 100

_MAX_HEADER_ROWS = 3
_MAX_FORM_ROWS = 30
_MAX_UNSURE_ROWS = 12
_FIGURES = ("number", "year", "date")


class Verdict(IntEnum):
    """Whether a row names the columns below it."""

    FORM = 0
    """No: it is labels beside their values, and so are the rows below."""
    NO = 1
    UNSURE = 2
    LIKELY = 3
    SURE = 4


def locate(rows: Sequence[Row]) -> range:
    """The rows that would be the header: the first that is about as wide as the table, with those that group it."""
    wide = list(filter(is_wide, rows))
    if not wide:
        return range(0)
    usual, reach = median_high(map(filled, wide)), median_high(map(len, wide))

    def is_wide_enough(row: Row) -> bool:
        if not is_wide(row):
            return filled(row) == 1 == usual - 1 and len(row) == reach
        lacks_corner = len(row) >= reach and filled(row) >= usual - 1
        return (
            filled(row) >= usual or lacks_corner or (filled(row) > max(2, usual / 2) and share_of_names(own(row)) == 1)
        )

    top = bottom = next(index for index, row in enumerate(rows) if is_wide_enough(row))
    while bottom - top < _MAX_HEADER_ROWS - 1 and bottom + 2 < len(rows) and _groups(rows[bottom], rows[bottom + 1]):
        bottom += 1
    while bottom - top < _MAX_HEADER_ROWS - 1 and top and _groups(rows[top - 1], rows[top]):
        top -= 1
    return range(top, bottom + 1)


def find_header(rows: Sequence[Row]) -> int | None:
    """The header's last row, unless the rows surely have none."""
    found = locate(rows)
    return found[-1] if found and judge(rows[found[-1]], rows[found.stop :]) >= Verdict.UNSURE else None


def judge(row: Row, later: Sequence[Row], *, marked: bool = False) -> Verdict:
    """`marked` says that the document calls it a header. Programs do that to the first row of a form too."""
    below = [each for each in later if is_wide(each) and each != row]
    if not below:
        return Verdict.NO
    cells = own(row)
    marked = marked or (is_bold(cells[-1]) and not is_bold(below[-1][-1]) and all(map(is_bold, cells[1:])))
    pairs = [(kind(cell), usual_kind(column_of(below, at))) for at, cell in enumerate(row) if cell]
    stands_out = any(name and under not in (None, "words", name) and name not in _FIGURES for name, under in pairs)
    if _is_form([row, *below]) and not (marked and (stands_out or len(cells) > 2)):
        return Verdict.UNSURE if stands_out else Verdict.FORM
    if marked or (is_series(cells[1:]) and not is_series(own(below[0])[1:])):
        return Verdict.SURE
    if any(name in _FIGURES for name, _ in pairs):
        return Verdict.SURE if _figures_are_names(row, below, pairs) else Verdict.NO
    if any(cell in column_of(below, at) and not is_field_name(cell) for at, cell in enumerate(row)):
        return Verdict.NO
    if stands_out or (share_of_names(cells[1:]) >= 0.5 and share_of_names(own(below[0])[1:]) < 0.5):
        return Verdict.SURE
    if any(name == under != "words" for name, under in pairs if name):
        return Verdict.NO
    if len(below) <= _MAX_UNSURE_ROWS and _could_be_form(cells, below):
        return Verdict.UNSURE
    is_list = len(below) > _MAX_FORM_ROWS or len(set(column_of(below, indent(row)))) < len(below)
    is_list |= len(below) > 3 and is_field_name(cells[0]) and not share_of_names(column_of(below, indent(row)))
    return Verdict.LIKELY if len(cells) > 2 or is_list or len(row) < len(below[0]) or not row[0] else Verdict.UNSURE


def column_names(rows: Sequence[Row]) -> Row:
    """Under merged cells, such as years above quarters, a name takes every row of the header."""
    *uppers, last = rows
    columns = zip_longest(*(_spread(row, len(last)) for row in uppers), last, fillvalue="")
    names = [" ".join(dict.fromkeys(filter(None, parts)))[:MAX_NAME_CHARS].rstrip(": ") for parts in columns]
    if not uppers and names[0] and len(last) > 2 and all(kind(cell) == "number" for cell in last[1:]):
        # The corner says what the numbers beside it are, and not what stands below it.
        names[0] = ""
    return names


def _spread(row: Row, width: int) -> Row:
    """A file with no merged cells, such as CSV, has a group's name only in its first column."""
    if any(map(is_covered, row)):
        return row
    spread: Row = []
    for column in range(width):
        spread.append((row[column] if column < len(row) else "") or (spread[-1] if spread else ""))
    return spread


def _is_form(rows: list[Row]) -> bool:
    """Every other cell is a label: by its colon, its bold type or its words. The cells between are not."""
    lines = [own(row) for row in rows]
    if len(lines[0]) % 2 or (len(rows) > _MAX_FORM_ROWS and not lines[0][0].endswith(":")):
        return False
    labels, values = [cell for line in lines for cell in line[::2]], lines[0][1::2]
    if all(cell.endswith(":") for cell in lines[0][::2]) and not any(cell.endswith(":") for cell in values):
        return True
    if all(map(is_bold, labels)) and not any(map(is_bold, values)):
        return True
    # Several words that end in a known one, such as "Bridge survey", may be a value, if the labels say so.
    has_labels = len(lines) > 2 and share_of_names(labels[len(values) :]) > 0.6
    names = [cell for cell in values if is_field_name(cell) and not (has_labels and " " in cell)]
    if names or is_series(lines[0][1:]) or all(kind(cell) == "year" for cell in values):
        return False
    return len(set(labels)) == len(labels) and share_of_names(labels) >= 0.5 and share_of_names(labels[1:]) > 0.3


def _could_be_form(cells: Row, below: list[Row]) -> bool:
    """No known name stands where a form has its values, and some do where it has its labels."""
    if len(cells) % 2 or len(cells) < 4 or any(map(is_field_name, cells[1::2])):
        return False
    return any(is_field_name(label) for line in map(own, below) for label in line[::2])


def _figures_are_names(row: Row, below: list[Row], pairs: list[tuple[str | None, str | None]]) -> bool:
    """Years and dates above something else are, and so is a scale, such as weights or sizes, after its own name."""
    figures = [(name, under) for name, under in pairs if name in _FIGURES]
    cells = own(row)
    has_corner = indent(row) > indent(below[0]) or is_field_name(cells[0])
    if all(name != "number" and under != name for name, under in figures):
        return len(figures) > 1 or (figures[0][1] == "number" and (has_corner or figures[0][0] == "date"))
    scale = [_size(cell) for cell in cells if kind(cell) in _FIGURES]
    if len(scale) < max(2, len(cells) - 1) or (
        any(a >= b for a, b in pairwise(scale)) and any(a <= b for a, b in pairwise(scale))
    ):
        return False
    labels = column_of(below, indent(below[0]))
    if indent(row) > indent(below[0]):
        return True
    if kind(cells[0]) in _FIGURES:
        return False
    has_unit = re.search(r"\(.+\)$|[/\\]", cells[0]) and not any(re.search(r"[(/\\]", label) for label in labels)
    counts_things = cells[0].endswith("s") and not any(label.endswith("s") for label in labels)
    has_corner |= counts_things or any(
        is_field_name(word) and word not in " ".join(labels) for word in cells[0].split()
    )
    return bool(has_unit) or (has_corner and len(scale) > 2 and share_of_names(labels) < 0.3)


def _size(cell: str) -> list[float]:
    return [float(part) for part in re.findall(r"\d+(?:\.\d+)?", cell.replace(",", ""))]


def _groups(upper: Row, lower: Row) -> bool:
    """A group spans columns, and the row below has a name for each, but needs this row to tell them apart."""
    if not is_wide(lower) or not upper or any(kind(cell) == "number" for cell in upper):
        return False
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    start = min(indent(upper), indent(lower))
    shares_a_column = any(above and name in ("", above) for above, name in pairs)
    are_names = not any(kind(cell) == "number" for cell in lower)
    repeats = len(set(own(lower))) < len(own(lower))
    if any(is_covered(above) and name and not is_covered(name) for above, name in pairs):
        if not is_wide(upper) and indent(upper) == start:
            return False
        reads_as_names = (
            repeats or not pairs[start][0] or all(map(is_bold, own(lower))) or share_of_names(own(lower)) > 0.5
        )
        return shares_a_column or (are_names and reads_as_names)
    if not (are_names and 1 < filled(upper) < len(lower)):
        return False
    return (shares_a_column or repeats) and all(any(pair) for pair in pairs[start:]) and not pairs[-1][0]
