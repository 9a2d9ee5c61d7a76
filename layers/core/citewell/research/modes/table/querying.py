"""Filtering, sorting, grouping and adding up rows: those of a table run, or of a file's own table."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field

from citewell.compute.programs import Op
from citewell.compute.results import Unable
from citewell.compute.totals import only_unit, total_of
from citewell.compute.values import as_json
from citewell.errors import InvalidRequest
from citewell.research.modes.table.conditions import Entry, Test, columns_in, find_column, row_test
from citewell.research.modes.table.values import comparable, differ, duration_like
from citewell.research.plans.columns import Column
from citewell.store.records import paged, position_in

MAX_PAGE_ROWS = 1000

Row = dict[str, Any]
"""As `shapes.QuotedRow`."""


class Aggregation(BaseModel, extra="forbid"):
    op: Op
    column: str | None = Field(None, description="`count` needs none.")


class RowsQuery(BaseModel):
    filter: Any = Field(None, description="As a query's filter, and also on `cells.NAME`, compared by its type.")
    sort: str | None = Field(None, description="A column's name, or `path`. With `-` before it, falling.")
    group_by: str | None = Field(None, description="A column's name. A list counts once for each of its members.")
    aggregate: Aggregation | None = Field(None, description="Gives `result`, over the matching rows and each group.")
    keep_unknown: bool = Field(False, description="List the rows that `unknown` counts too, after the others.")
    doubtful_only: bool = Field(False, description="Only the rows that have a doubtful cell, in any column.")
    limit: int = Field(100, ge=1, le=MAX_PAGE_ROWS)
    cursor: str | None = None


def sorting(columns: Sequence[Column], sort: str | None, place: str) -> tuple[int | None, bool]:
    """The column's number, or `None` for the path; and whether the order falls."""
    names = {column.name for column in columns}
    falling = sort is not None and sort.startswith("-") and sort not in names
    name = (sort or "")[falling:]
    if sort is None or (name == "path" and name not in names):
        return None, falling
    return find_column(columns, name, place), falling


def aggregated(columns: Sequence[Column], asked: Aggregation | None, place: str) -> int | None:
    """The number of the column that it needs, if any."""
    if asked is None or (asked.column is None and asked.op == "count"):
        return None
    if asked.column is None:
        raise InvalidRequest(f"{place}: `{asked.op}` needs a column.")
    at = find_column(columns, asked.column, place)
    kinds = {"min": _ORDERED, "max": _ORDERED}.get(asked.op, ("number", "duration"))
    if asked.op not in ("count", "distinct") and columns[at].type not in kinds:
        raise InvalidRequest(f"{place}: the column {asked.column!r} is a {columns[at].type}, which has no {asked.op}.")
    return at


_ORDERED = ("number", "duration", "date")


def query_rows(
    columns: Sequence[Column], entries: Iterable[Entry], read: Callable[[list[Any]], list[Row]], asked: RowsQuery
) -> dict[str, Any]:
    """As `shapes.Rows`, but for `complete`. `read` gives the whole rows at some entries' places."""
    holds, (sorted_by, falling) = row_test(asked.filter, columns), sorting(columns, asked.sort, "sort")
    grouped_by = None if asked.group_by is None else find_column(columns, asked.group_by, "group_by")
    summed = aggregated(columns, asked.aggregate, "aggregate.column")
    needed = [at for at in (sorted_by, grouped_by, summed) if at is not None]
    start = _offset(asked.cursor)
    among = (entry for entry in entries if entry.doubts or not asked.doubtful_only)
    matches, unknown, doubtful = sifted(among, holds, columns_in(asked.filter, columns), needed)
    if sorted_by is None:
        matches.sort(key=lambda entry: entry.file["path"], reverse=falling)
    else:
        kind = columns[sorted_by].type
        matches.sort(key=lambda entry: comparable(kind, entry.values[sorted_by]), reverse=falling)
        # Amounts are ranked among those of their own unit.
        if len({entry.units[sorted_by] for entry in matches} - {None}) > 1:
            matches.sort(key=lambda entry: entry.units[sorted_by] or "")
    listed = matches + unknown * asked.keep_unknown
    page = paged(iter(range(start, len(listed))), asked.limit, lambda number: str(number + 1))
    items = read([listed[number].place for number in page.items])

    def result(among: list[Entry], *, may_mix: bool) -> dict[str, Any]:
        try:
            return result_of(asked.aggregate.op, columns, summed, among) if asked.aggregate else {}
        except Unable as unable:
            if may_mix:
                return {"result": None}
            raise InvalidRequest(f"aggregate: {unable}", code="mixed_units") from None

    groups = groups_of(columns[grouped_by], grouped_by, matches) if grouped_by is not None else []
    return {
        "items": items,
        "differing": [one.name for one in columns if differ(one, *items)] if len(items) == 2 else None,
        "total": len(matches),
        "unknown": len(unknown),
        "doubtful": doubtful,
        "groups": [group | result(among, may_mix=False) for group, among in groups],
        "next_cursor": page.next_cursor,
    } | result(matches, may_mix=bool(groups))


def sifted(
    entries: Iterable[Entry], holds: Test, filtered: set[int], needed: Collection[int]
) -> tuple[list[Entry], list[Entry], int]:
    """The rows that match, those that a blank leaves open, and how many doubtful cells all that rests on."""
    matches: list[Entry] = []
    unknown: list[Entry] = []
    doubtful = 0
    for entry in entries:
        verdict = holds(entry)
        # A row that a doubtful cell keeps out is as much in doubt as one that it lets in.
        doubtful += sum(at in filtered or (bool(verdict) and at in needed) for at in entry.doubts)
        if verdict is not False:
            is_known = verdict and all(entry.values[at] is not None for at in needed)
            (matches if is_known else unknown).append(entry)
    return matches, unknown, doubtful


def groups_of(column: Column, at: int, matches: list[Entry]) -> list[tuple[dict[str, Any], list[Entry]]]:
    """Largest first. A group goes by its commonest spelling."""
    spellings: defaultdict[Any, Counter[Any]] = defaultdict(Counter)
    rows: defaultdict[Any, list[Entry]] = defaultdict(list)
    for entry in matches:
        value = entry.values[at]
        members = value if isinstance(value, list) else [value]
        for key, member in {(comparable(column.type, one), entry.units[at] or ""): one for one in members}.items():
            spellings[key][member] += 1
            rows[key].append(entry)
    return [
        ({"value": spellings[key].most_common(1)[0][0], "count": len(own)} | ({"unit": key[1]} if key[1] else {}), own)
        for key, own in sorted(rows.items(), key=lambda group: (-len(group[1]), group[0]))
    ]


def result_of(op: Op, columns: Sequence[Column], at: int | None, rows: list[Entry]) -> dict[str, Any]:
    if op == "count" or at is None:
        return {"result": len(rows)}
    kind, cells = columns[at].form, [entry.values[at] for entry in rows]
    if op == "distinct":
        members = (
            (one, entry.units[at])
            for entry, cell in zip(rows, cells, strict=True)
            for one in (cell if kind == "list" else [cell])
        )
        return {"result": as_json(total_of(op, [(comparable(kind, one), unit) for one, unit in members]))}
    if kind == "date":
        return {"result": total_of(op, cells)}
    if kind == "duration":
        seconds = total_of(op, [comparable(kind, cell) for cell in cells])
        return {"result": None if seconds is None else duration_like(seconds, cells)}
    unit = only_unit({entry.units[at] for entry in rows}, columns[at].name)
    return {"result": as_json(total_of(op, [Decimal(str(cell)) for cell in cells])), "result_unit": unit}


def _offset(cursor: str | None) -> int:
    position = position_in(cursor) or "0"
    if not (position.isascii() and position.isdecimal()):
        raise InvalidRequest("cursor: send the `next_cursor` of the previous page, unchanged.")
    return int(position)
