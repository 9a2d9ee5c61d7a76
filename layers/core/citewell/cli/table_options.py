"""Turns the options of `citewell table` into requests, and refuses a wrong one before any file is read."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from citewell.errors import InvalidFilter, InvalidRequest
from citewell.research.modes.table.conditions import find_column, row_test
from citewell.research.modes.table.querying import Aggregation, aggregated, sorting
from citewell.research.modes.table.values import duration_of
from citewell.research.plans.columns import Column, Columns
from citewell.text.dates import as_date
from citewell.text.figures import Duration, Number, figures_in

_COLUMN = re.compile(
    r"(?P<name>[^:=]*)(?::\s*(?P<type>\w*)\s*(?:[(\[](?P<options>.*?)[)\]])?\s*)?=(?P<question>.*)", re.S
)
_CONDITION = re.compile(r"(.+?)(!=|>=|<=|==|[=<>~])(.*)", re.S)
_OPERATORS = {"=": "eq", "==": "eq", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "~": "mentions"}
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


class Selection(NamedTuple):
    filter: dict[str, Any] | None
    sort: str | None
    group_by: str | None
    limit: int | None
    aggregate: dict[str, Any] | None = None

    @property
    def keeps_unknown(self) -> bool:
        """Sorting alone should drop no row from a sheet."""
        return self.filter is None and self.limit is None and self.aggregate is None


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
            f"--column {written!r}: write NAME=QUESTION, NAME:TYPE=QUESTION or NAME:choice(a,b)=QUESTION."
        )
    options = [option.strip() for option in re.split("[,|]", match["options"] or "") if option.strip()]
    kind = (match["type"] or "text").lower()
    return {
        "name": match["name"].strip(),
        "question": match["question"].strip(),
        "type": kind,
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
    condition: dict[str, Any] = {"field": field, "op": op, "value": _typed(column, text)}
    if not text and op in ("eq", "ne"):
        condition |= {"op": "exists", "value": op == "ne"}
    elif op in ("eq", "ne") and (column.type == "list" or (column.type == "date" and len(condition["value"]) < 10)):
        # A list has the member, and a date lies in that year or month.
        within = condition | {"op": "contains" if column.type == "list" else "prefix"}
        condition = within if op == "eq" else {"not": within}
    try:
        row_test(condition, columns)
    except InvalidFilter as error:
        raise InvalidRequest(f"{place}: {error.message.partition(': ')[2]}") from None
    return condition


def _typed(column: Column, text: str) -> Any:
    """As the API takes it, from what a person types: "2 years", "1.5 million", "4 March 2025" or "yes"."""
    match column.type, [figure for figure in figures_in(text) if figure[:2] == (0, len(text))]:
        case "number", [Number() as number]:
            return float(number.value)
        case "duration", [Duration() as duration]:
            return duration.iso
        case "duration", _ if duration_of(text.upper()):
            return text.upper()
        case "date", _:
            return as_date(text) or text
        case "boolean", _:
            return _BOOLEANS.get(text.lower(), text)
    return text
