"""All the rows of a finished table.

Rows are stored in packs. Beside those is a list with a line for each row, which has only what a condition looks at. So
a request reads that list, and then just the rows of its page.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import from_json, to_json

from citewell.clock import new_id
from citewell.errors import InvalidRequest, NotFound
from citewell.research.modes.table.conditions import Entry
from citewell.research.modes.table.querying import Row, RowsQuery, query_rows
from citewell.research.plans.columns import Column
from citewell.store.packs import PackWriter, Slice, read_many
from citewell.store.ports import BlobMissing, Blobs
from citewell.store.records import batched

_ROWS_AT_ONCE = 500


def store_rows(blobs: Blobs, folder: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    """Gives the key of their list. Its format is that of the result which holds the key."""
    pack, key = PackWriter(blobs, folder), folder + new_id("rows")
    with blobs.writer(key) as listing:
        for some in batched(rows.items(), _ROWS_AT_ONCE):
            lines = []
            for file_id, row in some:
                place = pack.add(to_json({"file_id": file_id, "path": row["path"], "cells": row["cells"]}))
                values = [cell and cell["value"] for cell in row["cells"].values()]
                lines.append(to_json([place, values, row["file"], _units(row)]) + b"\n")
            listing.write(b"".join(lines))
    pack.flush()
    return key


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
        return query_rows(self.columns, self._entries(), self._read, asked) | {"complete": self._complete}

    def _entries(self) -> Iterator[Entry]:
        try:
            with self._blobs.reader(self._listing) as listing:
                for lines in batched(map(from_json, listing), _ROWS_AT_ONCE):
                    # A list that version 0.1 wrote has no units. Its rows do.
                    rows = iter(self._read([Slice(*line[0]) for line in lines if len(line) < 4]))
                    for place, values, file, *units in lines:
                        yield Entry(Slice(*place), values, file, units[0] if units else _units(next(rows)))
        except BlobMissing:
            raise NotFound("This run has been deleted.") from None

    def _read(self, places: Sequence[Slice]) -> list[Row]:
        try:
            data = read_many(self._blobs, places)
        except BlobMissing:
            raise NotFound("This run has been deleted.") from None
        return [from_json(data[place]) for place in places]


def _units(row: Mapping[str, Any]) -> list[str | None]:
    return [cell and cell.get("unit") for cell in row["cells"].values()]
