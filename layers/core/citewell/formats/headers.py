"""Finding the rows that name a table's columns, and judging how sure that is."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import compress, dropwhile, islice, pairwise, zip_longest
from statistics import median_high

from citewell.compute.values import amount_in, stated_scale
from citewell.formats.cells import (
    Row,
    column_of,
    filled,
    indent,
    is_bold,
    is_covered,
    is_value,
    is_wide,
    kind,
    own,
    usual_kind,
)
from citewell.formats.field_names import is_field_name, is_series, share_of_names

SAMPLE_ROWS = 50
MAX_NAME_CHARS = 100

_MAX_HEADER_ROWS = 3
_MAX_NAMING_ROWS = 12
_WITH_YEAR = re.compile(r"(?:19|20)\d\d(?![\d.,%]).*")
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
    return range(top, top + depth(rows[top:], bottom + 1 - top))


def depth(rows: Sequence[Row], least: int = 0) -> int:
    """How many rows a header has. It goes on down to the first figures, through years, units and wrapped names."""
    figures = figure_columns(rows)
    for count, row in islice(enumerate(rows), least, _MAX_NAMING_ROWS if figures else 0):
        cells = {at: row[at] for at in figures if at < len(row) and row[at]}
        is_set_alike = any(map(is_bold, cells.values())) and any(map(is_bold, rows[0]))
        values = sum(_is_figure(cell, rows, at, is_set_alike=is_set_alike) for at, cell in cells.items())
        if values > len(cells) / 3 or _is_row_of_words(row, rows[:count], figures):
            while count > least and _is_section(rows[count - 1], rows[: count - 1], figures):
                count -= 1
            return count
    return least


def _is_figure(cell: str, rows: Sequence[Row], at: int, *, is_set_alike: bool) -> bool:
    """A year is a name above amounts, and a value among other years. In a bold header "1 year" and "4th" are names."""
    if kind(cell) in ("year", "date"):
        kinds = list(map(kind, column_of(rows[1:], at)))
        return kinds.count("year") > kinds.count("number") + 1
    if kind(cell) and is_set_alike:
        return kind(cell) == "number" and is_value(cell) and not cell.endswith(",")
    return not (kind(cell) and _is_naming(cell))


def _is_row_of_words(row: Row, above: Sequence[Row], figures: Sequence[int]) -> bool:
    """It has a label, and the columns have their names already."""
    if not (is_wide(row) and row[0]) or any(kind(row[at]) in ("year", "date") for at in figures if at < len(row)):
        return False
    if not any(each and each[0] and all(at < len(each) and each[at] for at in figures) for each in above):
        return False
    return not any(map(is_bold, row)) if any(map(is_bold, above[0])) else not re.match(r"[(a-z]", row[0])


def _is_section(row: Row, above: Sequence[Row], figures: Sequence[int]) -> bool:
    """Words alone in a row, unless they say how to read the figures, or tell their columns apart."""
    if filled(row) != 1:
        return not row
    if len(row) == 1:
        return not (stated_scale(row[0]) and row[0][0] in "(Ii$€£")
    names = column_names(above) if above else []
    are_named = len({names[at] for at in figures if at < len(names)} - {""}) == len(figures) > 1
    is_words = kind(row[-1]) == "words" and not stated_scale(row[-1]) and row[-1][0] != "("
    return is_words and (are_named or len(row) - 1 not in figures)


def figure_columns(rows: Sequence[Row]) -> list[int]:
    """Those beside the first in which most cells, from the first amount down, are amounts."""
    found = []
    for at in range(1, max(map(len, rows), default=0)):
        cells = column_of(rows, at)
        kinds = list(map(kind, cells))
        if "number" in kinds or "year" in kinds:
            below = [kind(cell) for cell in dropwhile(_is_naming, compress(cells, kinds))]
            found += [at] * (below.count("number") + below.count("year") > 0.6 * len(below))
    return found


def names_figures(row: Row, figures: Sequence[int], *, is_needed: bool) -> bool:
    """Whether a row names these columns. Beside a label it does so only where they have no names of their own yet."""
    cells = [row[at] for at in figures if at < len(row) and row[at]]
    if not any(map(kind, cells)) or not all(_is_naming(cell) for cell in cells if kind(cell)):
        return False
    if len(cells) == 1 < len(figures) and not is_needed and not stated_scale(cells[0]) and kind(cells[0]) == "words":
        return False
    others = [
        cell for at, cell in enumerate(row) if cell and at not in figures and cell[0] + cell[-1] not in ("()", "[]")
    ]
    is_years = len(cells) > 1 and all(kind(cell) == "year" for cell in cells)
    is_run = is_years and all(abs(int(one) - int(other)) == 1 for one, other in pairwise(cells))
    return not others or (len(others) == 1 and (is_needed or is_run or bool(stated_scale(others[0]))))


def rebanded(header: Sequence[Row], band: Sequence[Row]) -> list[Row]:
    """The header below a band in mid-table. One that only groups the columns leaves them their own names."""
    if len(set(own(band[-1][1:]))) > 1 and filled(band[-1][1:]) >= filled(header[-1][1:]):
        return list(band)
    lower = [row for row in header[len(band) * (len(header) > len(band)) :] if len(set(own(row[1:]))) > 1]
    return [*band, *lower]


def _is_naming(cell: str) -> bool:
    return bool(amount_in(cell) is None or _WITH_YEAR.fullmatch(cell) or stated_scale(cell)) and not (
        is_value(cell) and re.search(r"[.,]\d", cell) and kind(cell) == "number"
    )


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
    pairs = [(kind(cell), usual_kind(column_of(below, at))) for at, cell in enumerate(row) if cell]
    if len(row) == 2 and (pairs[-1][0] == "number" or pairs[-1] == ("date", "words")):
        # A label and its value, however they are set.
        return Verdict.NO
    marked = marked or (all(map(is_bold, cells[1:] or cells)) and not all(is_bold(each[-1]) for each in below))
    stands_out = any(name and under not in (None, "words", name) and name not in _FIGURES for name, under in pairs)
    if _is_form([row, *below]) and not (marked and (stands_out or len(cells) > 2)):
        return Verdict.UNSURE if stands_out else Verdict.FORM
    if marked or (is_series(cells[1:]) and not is_series(own(below[0])[1:])):
        return Verdict.SURE
    if sum(name == "words" and under == "number" for name, under in pairs) > max(
        1, sum(name in _FIGURES for name, _ in pairs) / 2
    ):
        # Such as "Runs | Average | 100s | 50s".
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
    width = max(map(len, rows))
    spread = (_spread(row, rows[place + 1 :], width) for place, row in enumerate(uppers))
    columns = zip_longest(*spread, last, fillvalue="")
    names = [" ".join(dict.fromkeys(filter(None, parts)))[:MAX_NAME_CHARS].rstrip(": ") for parts in columns]
    if not uppers and names[0] and len(last) > 2 and all(kind(cell) == "number" for cell in last[1:]):
        # The corner says what the numbers beside it are, and not what stands below it.
        names[0] = ""
    return names


def _spread(row: Row, below: Sequence[Row], width: int) -> Row:
    """A file with no merged cells, such as CSV, has a group's name in just one column: its first, or its middle."""
    if any(map(is_covered, row)) or len(row) < 2:
        return row
    groups = [cell for cell in row[1:] if cell]
    size, rest = divmod(width - 1, len(groups))
    repeats = any(len(lower) == width and lower[1:] == lower[1 : size + 1] * len(groups) for lower in below)
    is_one_group = len(groups) == 1 and not re.search(r"(?i)change|%", groups[0])
    if not rest and (repeats or is_one_group) and not row[1]:
        return [row[0], *(group for group in groups for _ in range(size))]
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
    if filled(upper) == 1 and indent(upper) > indent(lower) and len(lower) > len(upper):
        return all(kind(cell) == "year" for cell in lower[indent(upper) :]) or is_series(lower[indent(upper) :])
    if not (are_names and 1 < filled(upper) < len(lower)):
        return False
    return (shares_a_column or repeats) and all(any(pair) for pair in pairs[start:]) and not pairs[-1][0]
