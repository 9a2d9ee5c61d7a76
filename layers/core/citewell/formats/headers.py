"""Finding the row that names a table's columns."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import median_high

Row = list[str]
"""A row's cells, without the empty ones at its end. An empty row is an empty list."""

SAMPLE_ROWS = 50

_MAX_NAME_CHARS = 100
_VALUE = re.compile(r"[-+−(]?[$€£¥₹₩]? ?[-+]?[.,]?\d[\d.,:/'’ T-]*(e[-+]?\d+|[ap]m|z)? ?[%$€£¥]?\)?", re.IGNORECASE)
_PERIOD = re.compile(r"(19|20)\d\d([-/.]\d\d?){0,2}|\d\d?[-/.]\d\d?[-/.](19|20)\d\d")
_PLACEHOLDERS = {"-", "–", "—", "?", "n/a", "na", "none", "null", "tbc", "tbd", "unknown"}


def trimmed(cells: Iterable[str]) -> Row:
    row = list(cells)
    while row and not row[-1]:
        row.pop()
    return row


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def could_be_header(row: Row, below: Row) -> bool:
    """Names are words, or years and dates above something else."""
    return all(
        not is_value(cell) or (_PERIOD.fullmatch(cell) and not _PERIOD.fullmatch(under))
        for cell, under in zip_longest(row, below, fillvalue="")
    )


def names_values(row: Row, below: Row) -> bool:
    """The strongest sign of a header: words above numbers."""
    above = [cell for cell, under in zip(row, below, strict=False) if cell and is_value(under)]
    return bool(above) and could_be_header(row, below) and not _PLACEHOLDERS.intersection(map(str.lower, above))


def find_header(rows: Sequence[Row]) -> int | None:
    """The first row that is about as wide as the table, if it reads as names. Narrower rows above it are titles."""
    wide = [row for row in rows if filled(row) > 1]
    if not wide:
        return None
    usual = median_high(map(filled, wide))
    reach = median_high(map(len, wide))
    for index, row in enumerate(rows):
        count = filled(row)
        below = next((later for later in rows[index + 1 :] if filled(later) > 1), [])
        if count >= usual or (len(row) >= reach and count >= usual - 1 and count):
            if _groups_columns(row, below):
                continue
            return index if below and could_be_header(row, below) else None
    return None


def column_names(header: Row, above: Row) -> Row:
    """Under a row of merged cells, such as years above quarters, a name takes both rows."""
    if _groups_columns(above, header):
        names, group = [], ""
        for upper, name in zip_longest(above, header, fillvalue=""):
            group = upper or group
            names.append(name if name == group else f"{group} {name}".strip())
        header = names
    return [name[:_MAX_NAME_CHARS].rstrip(": ") for name in header]


def _groups_columns(row: Row, below: Row) -> bool:
    """A group spans columns, and the row below has a name for each, but needs this row to tell them apart."""
    if not (1 < filled(row) < len(below) and could_be_header(row, below) and could_be_header(below, [])):
        return False
    pairs = list(zip_longest(row, below, fillvalue=""))
    shares_a_column = any(upper and name in ("", upper) for upper, name in pairs)
    repeats = len(set(filter(None, below))) < filled(below)
    start = next(index for index, pair in enumerate(pairs) if any(pair))
    return (shares_a_column or repeats) and all(any(pair) for pair in pairs[start:]) and not pairs[-1][0]
