"""All the rows of a finished table.

Rows are stored in packs. Beside those is a list with a line for each row, which has only what a condition looks at. So
a request reads that list, and then just the rows of its page. They are stored as they were read: corrections are put
on top at each request, so that one holds in the run that it was made in, and can be taken back in any.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

from pydantic_core import from_json, to_json

from citewell.clock import new_id
from citewell.errors import InvalidRequest, NotFound
from citewell.library.files.store import FileStore
from citewell.research.modes.table.conditions import Entry
from citewell.research.modes.table.querying import Row, RowsQuery, query_rows
from citewell.research.modes.table.sheet import Sheet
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
                lines.append(to_json(tuple(Entry.of(place, row, row["file"]))) + b"\n")
            listing.write(b"".join(lines))
    pack.flush()
    return key


class Rows:
    def __init__(self, blobs: Blobs, result: Mapping[str, Any], files: FileStore) -> None:
        """`result` is the stored result of a run."""
        if not result.get("table"):
            raise InvalidRequest("This run has no table, so it has no rows. Start one with `columns`.")
        self._blobs = blobs
        self._listing: str = result["all_rows"]
        self._complete: bool = result["report"]["coverage"]["complete"]
        self.columns = [Column.model_validate(column) for column in result["table"]["columns"]]
        self.sheet = Sheet(self.columns)
        self._table = result["table"]
        self._corrections = {
            file.id: file.corrections for file in files.corrected() if self.sheet.applying(file.corrections)
        }

    @property
    def edition(self) -> str:
        """It changes whenever the corrections do."""
        return hashlib.sha256(to_json(self._corrections)).hexdigest()[:16]

    def __iter__(self) -> Iterator[Row]:
        for entries in batched(self._entries(), _ROWS_AT_ONCE):
            yield from self._shown([entry.place for entry in entries])

    def shown(self, row: Row) -> Row:
        return self.sheet.settled(row, self._corrections.get(row["file_id"], ()))

    def as_read(self, file_id: str) -> Row:
        for entry in self._entries():
            if entry.file["id"] == file_id:
                return self._read([entry.place])[0]
        raise NotFound(f"This table has no row for the file {file_id[:100]}.")

    def table(self) -> dict[str, Any]:
        """The run's `table`, with its rows as they are now."""
        rows = []
        for row in self._table["rows"]:
            quoted = {name: cell and cell | {"quotes": []} for name, cell in row["cells"].items()}
            rows.append(without_quotes(self.shown(row | {"cells": quoted})))
        return {**self._table, "rows": rows}

    def query(self, asked: RowsQuery) -> dict[str, Any]:
        """As `shapes.Rows`."""
        return query_rows(self.columns, self._entries(), self._shown, asked) | {"complete": self._complete}

    def _entries(self) -> Iterator[Entry]:
        try:
            with self._blobs.reader(self._listing) as listing:
                for lines in batched(map(from_json, listing), _ROWS_AT_ONCE):
                    # A list that version 0.1 wrote has no units and no doubts. Its rows do.
                    stale = [len(line) < len(Entry._fields) or line[2]["id"] in self._corrections for line in lines]
                    rows = iter(self._shown([Slice(*line[0]) for line in compress(lines, stale)]))
                    for (place, values, file, *rest), is_stale in zip(lines, stale, strict=True):
                        yield (
                            Entry.of(Slice(*place), next(rows), file)
                            if is_stale
                            else Entry(Slice(*place), values, file, *rest)
                        )
        except BlobMissing:
            raise NotFound("This run has been deleted.") from None

    def _shown(self, places: Sequence[Slice]) -> list[Row]:
        return list(map(self.shown, self._read(places)))

    def _read(self, places: Sequence[Slice]) -> list[Row]:
        try:
            data = read_many(self._blobs, places)
        except BlobMissing:
            raise NotFound("This run has been deleted.") from None
        return [from_json(data[place]) for place in places]


def without_quotes(row: Row) -> Row:
    """As `shapes.Row`."""
    cells = {
        name: cell and {part: cell[part] for part in cell if part != "quotes"} for name, cell in row["cells"].items()
    }
    return {"file_id": row["file_id"], "path": row["path"], "cells": cells} | {
        part: row[part] for part in row.keys() & {"emptied"}
    }
