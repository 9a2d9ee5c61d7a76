"""Filters on a file's attributes. The API validates them too, so this module imports nothing heavy."""

import math
import operator
import unicodedata
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from citewell.errors import InvalidFilter
from citewell.text.dates import first_day
from citewell.text.facts import Facts, Metadata


class FileAttributes(BaseModel, frozen=True):
    """What filters and principals look at."""

    id: str
    revision: int
    """Goes up when a file is processed again, so that a change can retire the old text and leave the new."""
    path: str
    content_type: str
    created_at: str
    metadata: Metadata
    principals: list[str]
    source_url: str | None = None
    language: str | None = None
    facts: Facts | None = None
    """A segment works them out when it is written. For one that was written without, `Segment.attributes` does."""

    @property
    def title(self) -> str | None:
        return (self.facts and self.facts.title) or None

    @property
    def date(self) -> str | None:
        return (self.facts or Facts()).date_beside(self.metadata)

    @property
    def properties(self) -> Metadata:
        return self.facts.properties if self.facts else {}


Matcher = Callable[[FileAttributes], bool]

MAX_DEPTH = 8
MAX_CONDITIONS = 100

_FIELDS = {
    "path": "path",
    "file_id": "id",
    "content_type": "content_type",
    "created_at": "created_at",
    "title": "title",
    "date": "date",
    "language": "language",
}
_GROUPS = ("metadata", "properties")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_ANY = ("string", "number", "boolean")
_VALUE_KINDS = {
    **dict.fromkeys(("eq", "ne"), (*_ANY, "list of strings")),
    "in": _ANY,
    **dict.fromkeys(("gt", "gte", "lt", "lte"), ("string", "number")),
    **dict.fromkeys(("prefix", "contains"), ("string",)),
    "exists": ("boolean",),
}


Validate = Callable[[Any, Any, Any, str], None]
"""Takes a condition's field, operator and value, and its place in the filter."""


def validate_filter(raw: Any, validate: Validate | None = None) -> None:
    """Raises `InvalidFilter`, naming the place of the first fault. `validate` is for a caller with more fields."""
    if _count_conditions(raw, "filter", 1, validate or validate_condition) > MAX_CONDITIONS:
        raise InvalidFilter(f"filter: use at most {MAX_CONDITIONS} conditions. One `in` can replace many `eq`.")


def matcher(filter: Mapping[str, Any] | None) -> Matcher:
    """A test of a file. The filter must be valid. Its values are prepared once, so no test takes longer for them."""
    if filter is None:
        return lambda _: True
    if "not" in filter:
        inner = matcher(filter["not"])
        return lambda file: not inner(file)
    if "field" not in filter:
        join = all if "and" in filter else any
        members = [matcher(member) for member in filter.get("and") or filter["or"]]
        return lambda file: join(member(file) for member in members)
    field = filter["field"]
    holds, (group, _, name) = _condition(field, filter["op"], filter.get("value", True)), field.partition(".")
    if field in _FIELDS:
        return lambda file: holds(getattr(file, _FIELDS[field]))
    return lambda file: holds(getattr(file, group).get(name))


def _condition(field: str, op: str, value: Any) -> Callable[[Any], bool]:
    """A comparison with a missing or differently typed value is false."""
    match op:
        case "exists":
            return lambda found: (found is not None) is value
        case "contains":
            return lambda found: isinstance(found, list) and value in found
        case "prefix":
            start = _stored_form(field, value)
            return lambda found: isinstance(found, str) and found.startswith(start)
        case "in":
            members = {_comparable(field, _stored_form(field, member)) for member in value}
            return lambda found: not isinstance(found, list) and _comparable(field, found) in members
    kind, wanted = _comparable(field, _stored_form(field, value))

    def compare(found: Any) -> bool:
        found_kind, found = _comparable(field, found)
        return found_kind == kind and _COMPARISONS[op](found, wanted)

    return compare


def _comparable(field: str, value: Any) -> tuple[str | None, Any]:
    """With its kind, which keeps `true` apart from 1."""
    if field == "date" and isinstance(value, str):
        return "string", first_day(value[:10])
    return _kind(value), _time(value) if field == "created_at" else value


def _stored_form(field: str, value: Any) -> Any:
    return unicodedata.normalize("NFC", value) if field == "path" else value


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _kind(value: Any) -> str | None:
    if isinstance(value, str):
        return "string"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return "number"
    if isinstance(value, list) and all(isinstance(member, str) for member in value):
        return "list of strings"
    return None


def _count_conditions(node: Any, place: str, depth: int, validate: Validate) -> int:
    if depth > MAX_DEPTH:
        raise InvalidFilter(f"{place}: nest a filter at most {MAX_DEPTH} deep.")
    match node:
        case {"not": inner} if len(node) == 1:
            return _count_conditions(inner, f"{place}.not", depth + 1, validate)
        case {"and": members} | {"or": members} if len(node) == 1:
            place = f"{place}.{next(iter(node))}"
            if not isinstance(members, list) or not members:
                raise InvalidFilter(f"{place}: send a list of one or more filters.")
            return sum(
                _count_conditions(member, f"{place}[{index}]", depth + 1, validate)
                for index, member in enumerate(members)
            )
        case {"field": field, "op": op} if node.keys() <= {"field", "op", "value"}:
            validate(field, op, node.get("value", True if op == "exists" else None), place)
            return 1
    raise InvalidFilter(
        f"{place}: send an object with `field`, `op` and `value`, or with one of `and`, `or` and `not`."
    )


def validate_condition(field: Any, op: Any, value: Any, place: str) -> None:
    group, _, name = str(field).partition(".")
    if not isinstance(field, str) or not (field in _FIELDS or (group in _GROUPS and name)):
        raise InvalidFilter(f"{place}.field: use one of {', '.join(_FIELDS)}, metadata.NAME and properties.NAME.")
    if not isinstance(op, str) or op not in _VALUE_KINDS:
        raise InvalidFilter(f"{place}.op: use one of {', '.join(_VALUE_KINDS)}.")
    if op == "contains" and field in _FIELDS:
        raise InvalidFilter(f"{place}.op: `contains` looks for a member of a list, and {field} is a string.")
    if op == "in" and not isinstance(value, list):
        raise InvalidFilter(f"{place}.value: `in` takes a list.")
    kinds = ("string",) if field in _FIELDS and op != "exists" else _VALUE_KINDS[op]
    for member in value if op == "in" else [value]:
        if _kind(member) not in kinds:
            raise InvalidFilter(f"{place}.value: `{op}` on this field takes a {' or a '.join(kinds)}.")
        if field in ("created_at", "date") and op not in ("prefix", "exists"):
            try:
                _time(first_day(member) if field == "date" else member)
            except ValueError:
                raise InvalidFilter(f"{place}.value: send a date such as 2026-10-06, or a time.") from None
