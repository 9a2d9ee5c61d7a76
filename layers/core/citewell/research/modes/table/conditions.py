"""Filters over a table's rows. A condition on a blank cell is neither true nor false, and so is its `not`."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from citewell.errors import InvalidFilter, InvalidRequest
from citewell.research.modes.table.cells import is_doubtful
from citewell.research.modes.table.values import comparable, suits, wanted_by
from citewell.research.plans.columns import Column, ColumnType
from citewell.search.filters import FileAttributes, matcher, validate_condition, validate_filter

_PREFIX = "cells."
_EQUALITY, _ORDER = ("eq", "ne", "in"), ("gt", "gte", "lt", "lte")
_OPERATORS: dict[ColumnType, tuple[str, ...]] = {
    "text": (*_EQUALITY, "prefix", "contains", "mentions"),
    "number": (*_EQUALITY, *_ORDER),
    "date": (*_EQUALITY, *_ORDER, "prefix"),
    "duration": (*_EQUALITY, *_ORDER),
    "boolean": _EQUALITY,
    "choice": _EQUALITY,
    "list": ("contains", "mentions"),
}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "prefix": str.startswith,
}


class Entry(NamedTuple):
    """What a condition may look at, and where the whole row is."""

    place: Any
    values: Sequence[Any]
    file: dict[str, Any]
    units: Sequence[str | None]
    doubts: Sequence[int] = ()
    """The numbers of its doubtful cells."""

    @classmethod
    def of(cls, place: Any, row: Mapping[str, Any], file: dict[str, Any]) -> "Entry":
        cells = list(row["cells"].values())
        values, units = ([cell and cell.get(part) for cell in cells] for part in ("value", "unit"))
        return cls(place, values, file, units, [at for at, cell in enumerate(cells) if is_doubtful(cell)])


Test = Callable[[Entry], bool | None]


def find_column(columns: Sequence[Column], name: str, place: str, error: type[InvalidRequest] = InvalidRequest) -> int:
    names = [column.name for column in columns]
    for meant in (name, name.removeprefix(_PREFIX)):
        if meant in names:
            return names.index(meant)
    raise error(f"{place}: this table has no column {name[:110]!r}. It has {', '.join(map(repr, names))}.")


def row_test(filter: Any, columns: Sequence[Column]) -> Test:
    """Raises `InvalidFilter`, naming the place of the first fault."""

    def validate(field: Any, op: Any, value: Any, place: str) -> None:
        if isinstance(field, str) and field.startswith(_PREFIX):
            number = find_column(columns, field.removeprefix(_PREFIX), f"{place}.field", InvalidFilter)
            _validate(columns[number], op, value, place)
        elif field in [column.name for column in columns] and field not in ("path", "title", "date"):
            raise InvalidFilter(f"{place}.field: for the column {field!r}, send {_PREFIX}{field}.")
        else:
            validate_condition(field, op, value, place)

    if filter is None:
        return lambda _: True
    validate_filter(filter, validate)
    return _test(filter, columns)


def columns_in(filter: Any, columns: Sequence[Column]) -> set[int]:
    """The numbers of those that a valid filter looks at."""
    if filter is None:
        return set()
    if "field" in filter:
        is_cell = filter["field"].startswith(_PREFIX)
        return {find_column(columns, filter["field"].removeprefix(_PREFIX), "filter")} if is_cell else set()
    members = filter.get("and") or filter.get("or") or [filter["not"]]
    return {at for member in members for at in columns_in(member, columns)}


def _validate(column: Column, op: Any, value: Any, place: str) -> None:
    about = f"the column {column.name!r} is a {column.type}"
    if op not in (known := (*_OPERATORS[column.form], "exists")):
        raise InvalidFilter(f"{place}.op: {about}, so use one of {', '.join(known)}.")
    if op == "in" and not isinstance(value, list):
        raise InvalidFilter(f"{place}.value: `in` on the column {column.name!r} takes a list.")
    if op == "exists":
        if not isinstance(value, bool):
            raise InvalidFilter(f"{place}.value: `exists` on the column {column.name!r} takes true or false.")
    elif not all(suits(column, member) for member in (value if op == "in" else [value])):
        raise InvalidFilter(f"{place}.value: {about}, so send {wanted_by(column)}.")


def _test(filter: dict[str, Any], columns: Sequence[Column]) -> Test:
    if "not" in filter:
        inner = _test(filter["not"], columns)
        return lambda entry: None if (verdict := inner(entry)) is None else not verdict
    if "field" not in filter:
        members, decisive = [_test(member, columns) for member in filter.get("and") or filter["or"]], "or" in filter

        def joined(entry: Entry) -> bool | None:
            verdicts = {member(entry) for member in members}
            return decisive if decisive in verdicts else None if None in verdicts else not decisive

        return joined
    if not filter["field"].startswith(_PREFIX):
        matches = matcher(filter)
        return lambda entry: matches(FileAttributes.model_validate(entry.file))
    at = find_column(columns, filter["field"].removeprefix(_PREFIX), "filter")
    if filter["op"] == "exists":
        return lambda entry: (entry.values[at] is not None) is filter.get("value", True)
    holds = _condition(columns[at].form, filter["op"], filter["value"])
    return lambda entry: None if entry.values[at] is None else holds(entry.values[at])


def _condition(kind: ColumnType, op: str, value: Any) -> Callable[[Any], bool]:
    if op == "in":
        members = {comparable(kind, member) for member in value}
        return lambda found: comparable(kind, found) in members
    if (kind, op) == ("date", "prefix"):
        return lambda found: found.startswith(value)
    wanted = comparable(kind, value)
    if (kind, op) == ("list", "contains"):
        return lambda found: wanted in comparable(kind, found)
    if op in ("contains", "mentions"):
        return lambda found: any(
            f" {wanted} " in f" {comparable('text', text)} " for text in (found if kind == "list" else [found])
        )
    return lambda found: _COMPARISONS[op](comparable(kind, found), wanted)
