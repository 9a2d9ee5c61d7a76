"""Counts, sums and the like over some rows of a frame, whole or in groups."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.compute.frames import Column, Frame
from citewell.compute.programs import Op
from citewell.compute.results import Unable
from citewell.compute.selection import comparable
from citewell.compute.totals import only_unit, total_of
from citewell.compute.values import Value, unit_named

Numbers = NDArray[np.intp]
"""Of rows."""

MAX_GROUPS = 1000


class Total(NamedTuple):
    value: Value | None
    """None when no row has a value."""
    unit: str | None = None


def aggregate(frame: Frame, op: Op, rows: Numbers, column: Column | None, times: Column | None = None) -> Total:
    """Every one of the rows must have a value in the columns."""
    if op == "count":
        return Total(Decimal(len(rows)))
    if column is None:
        raise Unable(f"`{op}` needs a column.")
    codes = column.codes[rows]
    if op == "distinct":
        return Total(total_of(op, [comparable(column.values[code]) for code in np.unique(codes).tolist()]))
    kinds = ("number", "date", "duration") if op in ("min", "max") and not times else ("number",)
    for each in filter(None, (column, times)):
        if each.kind not in kinds and each.known.any():
            raise Unable(f"{each.name or 'The column'} does not hold numbers, so it has no {op}.")
    unit = shared_unit(frame, column, rows)
    found: list[Any] = list(map(column.values.__getitem__, codes.tolist()))
    if times:
        unit = shared_unit(frame, times, rows) or unit
        found = [value * times.value(row) for value, row in zip(found, rows.tolist(), strict=True)]
    if column.kind == "duration" and found:
        return Total((min if op == "min" else max)(found, key=comparable))
    return Total(total_of(op, found), unit)


def shared_unit(frame: Frame, column: Column, rows: Numbers) -> str | None:
    units = {column.units[code] for code in np.unique(column.codes[rows]).tolist()}
    if not any(units) and (beside := frame.unit_beside(column)):
        units = {unit_named(text) for code in np.unique(beside.codes[rows]).tolist() if (text := beside.texts[code])}
    return only_unit(units, column.name)


def grouped(column: Column, rows: Numbers, period: str | None = None) -> dict[str, Numbers]:
    """The rows by their cell. A group goes by its first spelling."""
    if period and column.kind == "date" and column.day_first is None and period != "year":
        raise Unable(f"The dates under {column.name} could have the day or the month first, and no row shows which.")
    codes = column.codes[rows]
    places: dict[Any, int] = {}
    labels: list[str] = []
    group_of = np.zeros(len(column.texts), np.intp)
    for code in np.unique(codes).tolist():
        value = column.values[code]
        label = _period(value, period) if period and isinstance(value, date) else column.texts[code]
        group_of[code] = places.setdefault(label if period else (comparable(value), column.units[code]), len(places))
        labels += [label] * (len(places) > len(labels))
    groups = group_of[codes]
    order = np.argsort(groups, kind="stable")
    parts: Sequence[Numbers] = np.split(rows[order], np.flatnonzero(np.diff(groups[order])) + 1) if labels else ()
    return dict(zip(labels, parts, strict=True))


def _period(day: date, period: str) -> str:
    return {"year": f"{day.year}", "quarter": f"{day.year} Q{(day.month + 2) // 3}"}.get(period, f"{day:%Y-%m}")
