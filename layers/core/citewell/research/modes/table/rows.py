"""All the rows of a finished table, and the answers that are computed over them.

Rows are stored in packs. Beside those is a list with a line for each row, which has only what a condition looks at. So
a request reads that list, and then just the rows of its page.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from citewell.clock import new_id
from citewell.errors import InvalidRequest, NotFound
from citewell.research.modes.table.conditions import Entry, find_column, row_test
from citewell.research.modes.table.values import comparable, differ
from citewell.research.plans.columns import Column
from citewell.store.packs import PackWriter, Slice, read_many
from citewell.store.ports import BlobMissing, Blobs
from citewell.store.records import batched, paged, position_in

MAX_PAGE_ROWS = 1000
_ROWS_AT_ONCE = 500

Row = dict[str, Any]
"""As `shapes.QuotedRow`."""


class RowsQuery(BaseModel):
    filter: Any = Field(None, description="As a query's filter, and also on `cells.NAME`, compared by its type.")
    sort: str | None = Field(None, description="A column's name, or `path`. With `-` before it, falling.")
    group_by: str | None = Field(None, description="A column's name. A list counts once for each of its members.")
    keep_unknown: bool = Field(False, description="List the rows that `unknown` counts too, after the others.")
    limit: int = Field(100, ge=1, le=MAX_PAGE_ROWS)
    cursor: str | None = None


def store_rows(blobs: Blobs, folder: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    """Gives the key of their list. Its format is that of the result which holds the key."""
    pack, key = PackWriter(blobs, folder), folder + new_id("rows")
    with blobs.writer(key) as listing:
        for some in batched(rows.items(), _ROWS_AT_ONCE):
            lines = []
            for file_id, row in some:
                place = pack.add(to_json({"file_id": file_id, "path": row["path"], "cells": row["cells"]}))
                values = [cell and cell["value"] for cell in row["cells"].values()]
                lines.append(to_json([place, values, row["file"]]) + b"\n")
            listing.write(b"".join(lines))
    pack.flush()
    return key


def sorting(columns: Sequence[Column], sort: str | None, place: str) -> tuple[int | None, bool]:
    """The column's number, or `None` for the path; and whether the order falls."""
    names = {column.name for column in columns}
    falling = sort is not None and sort.startswith("-") and sort not in names
    name = (sort or "")[falling:]
    if sort is None or (name == "path" and name not in names):
        return None, falling
    return find_column(columns, name, place), falling


class _Match(NamedTuple):
    order: Any
    place: Slice


class Rows:
    def __init__(self, blobs: Blobs, result: Mapping[str, Any]) -> None:
        """`result` is the stored result of a run."""
        if not result.get("table"):
            raise InvalidRequest("This run has no table, so it has no rows. Start one with `columns`.")
        self._blobs = blobs
        self._listing: str = result["all_rows"]
        self._complete: bool = result["report"]["coverage"]["complete"]
        self.columns = [Column.model_validate(column) for column in result["table"]["columns"]]

    def __iter__(self) -> Iterator[Row]:
        for entries in batched(self._entries(), _ROWS_AT_ONCE):
            yield from self._read([entry.place for entry in entries])

    def query(self, asked: RowsQuery) -> dict[str, Any]:
        """As `shapes.Rows`."""
        holds, (sorted_by, falling) = row_test(asked.filter, self.columns), sorting(self.columns, asked.sort, "sort")
        grouped_by = None if asked.group_by is None else find_column(self.columns, asked.group_by, "group_by")
        start = _offset(asked.cursor)
        matches: list[_Match] = []
        unknown: list[Slice] = []
        groups: defaultdict[Any, Counter[Any]] = defaultdict(Counter)
        for entry in self._entries():
            if (verdict := holds(entry)) is False:
                continue
            if verdict is None or any(at is not None and entry.values[at] is None for at in (sorted_by, grouped_by)):
                unknown.append(entry.place)
                continue
            order = entry.file["path"] if sorted_by is None else self._comparable(sorted_by, entry.values[sorted_by])
            matches.append(_Match(order, entry.place))
            if grouped_by is not None:
                value = entry.values[grouped_by]
                members = value if isinstance(value, list) else [value]
                for group, member in {self._comparable(grouped_by, member): member for member in members}.items():
                    groups[group][member] += 1
        matches.sort(key=lambda match: match.order, reverse=falling)
        places = [match.place for match in matches] + unknown * asked.keep_unknown
        page = paged(iter(range(start, len(places))), asked.limit, lambda number: str(number + 1))
        largest_first = sorted(groups.items(), key=lambda group: (-group[1].total(), group[0]))
        items = self._read([places[number] for number in page.items])
        return {
            "items": items,
            "differing": [one.name for one in self.columns if differ(one, *items)] if len(items) == 2 else None,
            "total": len(matches),
            "unknown": len(unknown),
            # A group goes by its commonest spelling.
            "groups": [{"value": seen.most_common(1)[0][0], "count": seen.total()} for _, seen in largest_first],
            "complete": self._complete,
            "next_cursor": page.next_cursor,
        }

    def _comparable(self, column: int, value: Any) -> Any:
        return comparable(self.columns[column].type, value)

    def _entries(self) -> Iterator[Entry]:
        try:
            with self._blobs.reader(self._listing) as listing:
                for place, values, file in map(from_json, listing):
                    yield Entry(Slice(*place), values, file)
        except BlobMissing:
            raise NotFound("This run has been deleted.") from None

    def _read(self, places: Sequence[Slice]) -> list[Row]:
        try:
            data = read_many(self._blobs, places)
        except BlobMissing:
            raise NotFound("This run has been deleted.") from None
        return [from_json(data[place]) for place in places]


def _offset(cursor: str | None) -> int:
    position = position_in(cursor) or "0"
    if not (position.isascii() and position.isdecimal()):
        raise InvalidRequest("cursor: send the `next_cursor` of the previous page, unchanged.")
    return int(position)
