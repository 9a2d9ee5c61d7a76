"""Which rows meet some conditions, and those conditions in words."""

import operator
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.compute.frames import Column, Frame
from citewell.compute.programs import ColumnRef, Condition, Scalar
from citewell.compute.results import Unable
from citewell.compute.values import Value
from citewell.text.dates import first_day
from citewell.text.figures import Duration, figures_in
from citewell.text.folding import fold, plain

Mask = NDArray[np.bool_]

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": lambda found, wanted: found > wanted[0],
    "gte": lambda found, wanted: found >= wanted[0],
    "lt": lambda found, wanted: found < wanted[0],
    "lte": lambda found, wanted: found <= wanted[0],
    "between": lambda found, wanted: wanted[0] <= found <= wanted[-1],
    "outside": lambda found, wanted: not wanted[0] <= found <= wanted[-1],
    **dict.fromkeys(("eq", "in"), lambda found, wanted: operator.contains(wanted, found)),
    **dict.fromkeys(("ne", "not_in"), lambda found, wanted: found not in wanted),
}
_WORDS = {"gt": "is over", "gte": "is at least", "lt": "is under", "lte": "is at most", "contains": "has"}
_WORDS |= {"eq": "is", "in": "is", "ne": "is not", "not_in": "is not", "between": "is", "outside": "is not"}
_DATE_WORDS = {"gt": "is after", "gte": "is on or after", "lt": "is before", "lte": "is on or before"}
_MAX_LISTED = 6


class Selected(NamedTuple):
    rows: Mask
    unknown: Mask
    """Those that no condition rules out, but that have an empty or unreadable cell under one."""


def place_of(frame: Frame, column: ColumnRef) -> int:
    if isinstance(column, int) and 0 <= column < len(frame.columns):
        return column
    names = [each.name for each in frame.columns]
    for form in (str, fold):
        if isinstance(column, str) and form(column) in (formed := list(map(form, names))):
            return formed.index(form(column))
    raise Unable(f"The table has no column {str(column)[:110]!r}. It has {', '.join(map(repr, names))}.")


def name_of(frame: Frame, column: ColumnRef) -> str:
    place = place_of(frame, column)
    return frame.columns[place].name or f"column {place + 1}"


def select(frame: Frame, conditions: Sequence[Condition]) -> Selected:
    holds, possible = ~frame.is_total, ~frame.is_total
    for condition in conditions:
        column = frame.columns[place_of(frame, condition.column)]
        if condition.op == "exists":
            met = may = column.known == bool(condition.value)
        elif condition.than is not None:
            other = frame.columns[place_of(frame, condition.than)]
            met = _against(column, other, condition.op)
            may = met | ~(column.known & other.known)
        else:
            met = meeting(column, condition)
            may = met | ~column.known
        holds, possible = holds & met, possible & may
    return Selected(holds, possible & ~holds)


def meeting(column: Column, condition: Condition) -> Mask:
    given = condition.value if isinstance(condition.value, list) else [condition.value]
    if not given:
        raise Unable(f"The condition on {column.name} has no value.")
    if condition.op == "contains":
        wanted = [f" {plain(str(one))} " for one in given]
        return column.where([any(one in f" {plain(text)} " for one in wanted) for text in column.texts])
    test = _TESTS[condition.op]
    if column.kind == "text":
        names = [fold(str(one)).strip() for one in given]
        return column.where([test(line, names) for line in column.folded.split("\n")]) & column.known
    typed = [comparable(_typed(column, one)) for one in given]
    if column.kind == "date" and column.day_first is None and not _is_whole_years(condition.op, typed):
        raise Unable(f"The dates under {column.name} could have the day or the month first, and no row shows which.")
    values = column.values if column.kind != "duration" else map(comparable, column.values)
    return column.where([value is not None and test(value, typed) for value in values])


def _against(column: Column, other: Column, op: str) -> Mask:
    if column.kind != other.kind or op not in _TESTS or len({column.unit, other.unit} - {None}) > 1:
        raise Unable(f"{column.name} and {other.name} cannot be compared.")
    sides = [map(list(map(comparable, one.values)).__getitem__, one.codes.tolist()) for one in (column, other)]
    pairs = zip(*sides, strict=True)
    return np.array([None not in pair and _TESTS[op](pair[0], pair[1:]) for pair in pairs], np.bool_)


def comparable(value: Value | None) -> Any:
    if isinstance(value, Duration):
        return value.seconds
    return fold(value).strip() if isinstance(value, str) else value


def described(frame: Frame, conditions: Sequence[Condition]) -> str:
    """Such as " where Region is North and Amount is over 5000"."""

    def one(condition: Condition) -> str:
        name = name_of(frame, condition.column)
        if condition.op == "exists":
            return f"{name} is {'filled' if condition.value else 'empty'}"
        given = condition.value if isinstance(condition.value, list) else [condition.value]
        shown = [("yes" if each else "no") if isinstance(each, bool) else str(each) for each in given[:_MAX_LISTED]]
        is_date = frame.columns[place_of(frame, condition.column)].kind == "date"
        verb = (is_date and _DATE_WORDS.get(condition.op)) or _WORDS[condition.op]
        if condition.than is not None:
            return f"{name} {verb} {name_of(frame, condition.than)}"
        if condition.op in ("between", "outside"):
            return f"{name} {verb} from {shown[0]} to {shown[-1]}"
        return f"{name} {verb} {' or '.join(shown)}{' or others' * (len(given) > _MAX_LISTED)}"

    return f" where {' and '.join(map(one, conditions))}" if conditions else ""


def _is_whole_years(op: str, days: list[date]) -> bool:
    edges = {"gte": [(1, 1)], "lt": [(1, 1)], "lte": [(12, 31)], "gt": [(12, 31)]}
    return [(day.month, day.day) for day in days] == edges.get(op, [(1, 1), (12, 31)])


def _typed(column: Column, given: Scalar) -> Value:
    try:
        match column.kind:
            case "number" if not isinstance(given, bool) and Decimal(str(given)).is_finite():
                return Decimal(str(given))
            case "date":
                return date.fromisoformat(first_day(str(given)))
            case "boolean" if str(given).lower() in ("true", "yes", "false", "no"):
                return str(given).lower() in ("true", "yes")
            case "duration" if (found := figures_in(str(given))) and isinstance(found[0], Duration):
                return found[0]
    except (InvalidOperation, ValueError):
        pass
    raise Unable(f"{column.name} holds a {column.kind} in each row, and {str(given)[:60]!r} is not one.")
