"""Turns the options of `citewell table` into requests, and refuses a wrong one before any file is read."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from citewell.errors import InvalidFilter, InvalidRequest
from citewell.research.modes.table.conditions import find_column, row_test
from citewell.research.modes.table.correcting import NewValue
from citewell.research.modes.table.querying import Aggregation, aggregated, sorting
from citewell.research.modes.table.values import as_typed
from citewell.research.plans.columns import Column, Columns

_COLUMN = re.compile(
    r"(?P<name>[^:=]*)(?::\s*(?P<type>\w*)\s*(?:[(\[](?P<options>.*?)[)\]])?\s*)?=(?P<question>.*)", re.S
)
_CONDITION = re.compile(r"(.+?)(!=|>=|<=|==|[=<>~])(.*)", re.S)
_OPERATORS = {"=": "eq", "==": "eq", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "~": "mentions"}


class Selection(NamedTuple):
    filter: dict[str, Any] | None
    sort: str | None
    group_by: str | None
    limit: int | None
    aggregate: dict[str, Any] | None = None
    doubtful_only: bool = False

    @property
    def keeps_unknown(self) -> bool:
        """Sorting alone should drop no row from a sheet."""
        return self.filter is None and self.limit is None and self.aggregate is None


class Change(NamedTuple):
    file: str
    """Its path, or the end of it."""
    column: str
    new: NewValue | None
    """`None` takes a correction back."""


def columns_of(written: Sequence[str], file: Path | None) -> list[Column]:
    columns = [*(_read(file) if file else ()), *map(_column, written)]
    if not columns:
        raise InvalidRequest("Name a column, such as --column 'law=Which law governs it?', or give --columns FILE.")
    try:
        return TypeAdapter(Columns).validate_python(columns)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f" {step + 1 if isinstance(step, int) else step}" for step in problem["loc"])
        raise InvalidRequest(f"Column{place or 's'}: {problem['msg'].removeprefix('Value error, ')}.") from None


def selection_of(
    columns: Sequence[Column],
    where: Sequence[str],
    sort: str | None,
    group_by: str | None,
    limit: int | None,
    aggregate: str | None = None,
) -> Selection:
    sorting(columns, sort, "--sort")
    if group_by is not None:
        group_by = columns[find_column(columns, group_by, "--group-by")].name
    conditions = [_condition(columns, written) for written in where]
    return Selection({"and": conditions} if conditions else None, sort, group_by, limit, _aggregate(columns, aggregate))


def _aggregate(columns: Sequence[Column], written: str | None) -> dict[str, Any] | None:
    if written is None:
        return None
    op, _, column = written.partition(":")
    try:
        asked = Aggregation.model_validate({"op": op.strip().lower(), "column": column.strip() or None})
    except ValidationError:
        raise InvalidRequest(
            f"--aggregate {written!r}: write count, or an operation and a column, as sum:fee."
        ) from None
    aggregated(columns, asked, "--aggregate")
    return asked.model_dump()


def _read(file: Path) -> list[Any]:
    try:
        listed = json.loads(file.read_bytes())
    except OSError as error:
        raise InvalidRequest(f"--columns: {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidRequest(f"--columns: {file} is not valid JSON: {error}.") from None
    # A saved request, or a run's `table`, does as well.
    listed = listed.get("columns") if isinstance(listed, dict) else listed
    if not isinstance(listed, list):
        raise InvalidRequest(f'--columns: {file} must hold a list of {{"name", "question", "type"}}.')
    return listed


def _column(written: str) -> dict[str, Any]:
    if not (match := _COLUMN.fullmatch(written)):
        raise InvalidRequest(
            f"--column {written!r}: write NAME=QUESTION, NAME:TYPE=QUESTION, NAME:choice(a,b)=QUESTION "
            "or NAME==FORMULA."
        )
    options = [option.strip() for option in re.split("[,|]", match["options"] or "") if option.strip()]
    asked = match["question"].strip()
    return {
        "name": match["name"].strip(),
        **({"formula": asked[1:].strip()} if asked.startswith("=") else {"question": asked}),
        "type": (match["type"] or "").lower() or None,
        "options": options or None,
    }


def _condition(columns: Sequence[Column], written: str) -> dict[str, Any]:
    place = f"--where {written!r}"
    if not (match := _CONDITION.fullmatch(written)):
        raise InvalidRequest(
            f"{place}: write a column, one of = != > >= < <= ~, and a value. Put quotes around it all."
        )
    column = columns[find_column(columns, match[1].strip(), place)]
    field, op, text = f"cells.{column.name}", _OPERATORS[match[2]], match[3].strip().strip("\"'")
    condition: dict[str, Any] = {"field": field, "op": op, "value": as_typed(column, text)[0]}
    if not text and op in ("eq", "ne"):
        condition |= {"op": "exists", "value": op == "ne"}
    elif op in ("eq", "ne") and (column.form == "list" or (column.type == "date" and len(condition["value"]) < 10)):
        # A list has the member, and a date lies in that year or month.
        within = condition | {"op": "contains" if column.form == "list" else "prefix"}
        condition = within if op == "eq" else {"not": within}
    try:
        row_test(condition, columns)
    except InvalidFilter as error:
        raise InvalidRequest(f"{place}: {error.message.partition(': ')[2]}") from None
    return condition


def changes_of(columns: Sequence[Column], sets: Sequence[str], unsets: Sequence[str]) -> list[Change]:
    changes = []
    for option, written in [*(("--set", one) for one in sets), *(("--unset", one) for one in unsets)]:
        # Both a path and a name may have a colon, so the columns' names decide.
        ends = "=(.*)" if option == "--set" else "()"
        found = ((c, re.fullmatch(rf"(.+?):{re.escape(c.name)}{ends}", written, re.S)) for c in columns)
        column, match = next(((column, match) for column, match in found if match), (None, None))
        if not (column and match):
            form = "FILE:COLUMN" + "=VALUE" * (option == "--set")
            raise InvalidRequest(
                f"{option} {written!r}: write {form}, with one of {', '.join(c.name for c in columns)}."
            )
        changes.append(Change(match[1], column.name, NewValue(value=match[2] or None) if option == "--set" else None))
    return changes
