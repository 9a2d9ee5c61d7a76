"""One cell as a figure. In a statement its unit and scale come from its row as much as from its column."""

import re
from decimal import Decimal

from citewell.compute import values
from citewell.compute.frames import Frame
from citewell.compute.results import Result, Unable, Used
from citewell.compute.selection import name_of
from citewell.text.dates import YEAR, dates_in

_UNSCALED = re.compile(
    r"%|\bper\b(?! (?:annum|year|month))|percent|\b(?:ratio|eps|price|employees|headcount|in years|days)\b|\brate$",
    re.IGNORECASE,
)
_COUNTED = re.compile(r"\b(?:shares|number|units|options|employees|headcount|ratio|years|days|rate)\b", re.IGNORECASE)


def cell_result(frame: Frame, key: str, row: int, place: int) -> Result:
    if not 0 <= row < frame.size:
        raise Unable(f"The table has {frame.size:,} rows, and no row {row}.")
    column = frame.columns[place]
    text, used = column.cells[row], Used(key, [row], place)
    code = int(column.codes[row])
    if frame.table is None or column.kind in ("date", "boolean"):
        days = dates_in(text) if frame.table else []
        if days and days[0].value and len(days[0].value) == len("2025-05"):
            return Result(days[0].value, None, text, [used])
        if column.values[code] is not None:
            return Result(column.values[code], column.units[code], text, [used])
    elif amount := values.Amount(Decimal(), None) if values.is_dash(text) else column.amounts[code]:
        section = frame.section_of(row)
        label = frame.columns[0].cells[row] if place else ""
        unit = amount.unit or values.stated_unit(label) or values.stated_unit(column.name)
        if not unit and not _COUNTED.search(f"{label} {column.name}"):
            unit = _currency(frame, place)
        scale = 1 if amount.is_scaled or unit == "%" else scale_of(frame, label, section, column.name)
        return Result(amount.number * scale, unit, text, [used], scale=scale)
    elif text:
        return Result(text, None, text, [used])
    raise Unable(f"The cell under {name_of(frame, place)} is empty in that row.")


def scale_of(frame: Frame, label: str, section: str, name: str) -> int:
    if own := values.stated_scale(label):
        return own
    # "In millions, except per share" does not make the figures per share.
    if any(_UNSCALED.search(re.split("(?i)except", words)[0]) for words in (label, section, name)):
        return 1
    stated = values.stated_scale(name) or values.stated_scale(section) or frame.scale
    # A note that spans the header is often typed above just one of its columns.
    shared = (
        values.stated_scale(each.name)
        for each in frame.columns
        if re.search(r"(?i)\bin ?(?:th|mi|bi)(?!.*shares)(?<!shares in th)|\d{4}", each.name)
    )
    return stated or next(filter(None, shared), 1)


def _currency(frame: Frame, place: int) -> str | None:
    """A statement has the sign on its first and last rows only, or in its note.

    A table that compares products has a price in one row and counts in the others, so there the sign stays in its row.
    """
    units = [one.unit for one in frame.columns[place].amounts[:200] if one and one.unit != "%"]
    is_shared = _is_a_statement(frame) or 2 * units.count(None) < len(units)
    signs = set(units) - {None} if is_shared else set()
    found = signs.pop() if len(signs) == 1 else values.stated_unit(frame.columns[0].name)
    return found if found and found.endswith(values.SIGNS) else None


def _is_a_statement(frame: Frame) -> bool:
    is_dated_or_scaled = frame.scale or any(YEAR.search(name) or values.stated_scale(name) for name in frame.names)
    return bool(is_dated_or_scaled) or any("total" in label.lower() for label in frame.columns[0].texts[:200])
