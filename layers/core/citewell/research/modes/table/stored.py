"""Cells that were read before. Each file has one item of them, which is deleted in the same write as the file."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from citewell.library.files.store import FileStore, cells_key
from citewell.research.modes.table.cells import Found
from citewell.research.plans.columns import MAX_COLUMNS, Column
from citewell.store.ports import Check, Key
from citewell.store.records import Record, batched, retrying

Cells = dict[str, Found | None]
"""By `cell_key`. That a file does not say is worth keeping too."""

# DynamoDB charges each write by the item's whole size. This holds 30 full lists, or several hundred plain cells.
_MAX_BYTES = 120_000
_ITEMS_AT_ONCE = 1000


def cell_key(column: Column, reader: str) -> str:
    """The column's name counts, because a field of that name answers it."""
    asked = [reader, column.name, column.question, column.type, column.options or None]
    return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:24]


class StoredCells(Record, frozen=True):
    kind = "cells"

    partition: str
    file_id: str
    content: str
    """The digest of the passages that the cells point into."""
    cells: Cells
    """Oldest first."""
    columns: tuple[Column, ...] = ()
    """Those that were read last, so that a question across files can use them."""

    @property
    def key(self) -> Key:
        return cells_key(self.partition, self.file_id)


def load(files: FileStore, copies: Sequence[tuple[str, Sequence[str]]]) -> Iterator[Cells]:
    """For each content, with the ids of the files that have it: the cells that any of those holds."""
    keys = (cells_key(files.collection.partition, file_id) for _, file_ids in copies for file_id in file_ids)
    items = (item for some in batched(keys, _ITEMS_AT_ONCE) for item in files.table.get_many(some))
    for content, file_ids in copies:
        records = [StoredCells.of(item) for _ in file_ids if (item := next(items))]
        yield {key: found for record in records if record.content == content for key, found in record.cells.items()}


def columns_read(files: FileStore, file_ids: Sequence[str]) -> Iterator[Column]:
    """Once for each of these files that it was read in."""
    items = files.table.get_many([cells_key(files.collection.partition, file_id) for file_id in file_ids])
    return (column for item in items if item for column in StoredCells.of(item).columns)


def save(
    files: FileStore, file_id: str, content: str, cells: Mapping[str, Found | None], columns: Iterable[Column]
) -> None:
    """Does nothing if the file has been deleted or hidden meanwhile."""
    read = [column for column in columns if not column.options]
    empty = StoredCells(partition=files.collection.partition, file_id=file_id, content=content, cells={})

    def attempt() -> None:
        [file] = files.by_ids([file_id])
        if file:
            before = StoredCells.load(files.table, empty.key) or empty
            kept = _newest({**(before.cells if before.content == content else {}), **cells})
            asked = [*(one for one in before.columns if one not in read), *read][-MAX_COLUMNS:]
            still_there = Check(file.key, {"kind": file.kind})
            files.table.transact([before.but(content=content, cells=kept, columns=tuple(asked)).put(), still_there])

    retrying(attempt)


def _newest(cells: Cells) -> Cells:
    kept, size = [], 0
    for key, found in reversed(cells.items()):
        size += len(key) + (len(found.model_dump_json()) if found else 0) + 8
        if size > _MAX_BYTES:
            break
        kept.append((key, found))
    return dict(reversed(kept))
