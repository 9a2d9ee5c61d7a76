"""Reads and writes file records, keeping their paths, counts, events and change log in step."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Self

from citewell.errors import NotFound
from citewell.library.files.change_log import FOLD_EVERY, LogEntry, last_change
from citewell.library.files.file import STATUSES, File, Origin
from citewell.library.files.jobs import CompactJob
from citewell.search.snapshot import Change
from citewell.store.collection import EVERYONE, Audience, Collection
from citewell.store.ports import ABSENT, Add, Check, Delete, Key, Put, Table, Write
from citewell.store.records import Record, batched, retrying, scan
from citewell.work.events import Event

# Concurrent transactions on one item cancel each other, so the counts are spread over several.
_COUNT_SHARDS = 16
_FILES_A_TRANSACTION = 30
_WRITES_A_TRANSACTION = 82


def count_files(table: Table, collection: Collection) -> dict[str, int]:
    """All of them, whoever may see them. A count for a caller comes from `FileStore.counts`."""
    shards = list(scan(table, collection.partition, "count#"))
    return {status: sum(shard.get(status, 0) for shard in shards) for status in STATUSES}


def while_empty(table: Table, collection: Collection) -> list[Check] | None:
    """Checks that fail once a file has arrived, or `None` if the collection has files."""
    keys = [Key(collection.partition, f"count#{shard}") for shard in range(_COUNT_SHARDS)]
    shards: list[dict[str, Any]] = [
        {status: (item or {}).get(status) for status in STATUSES} for item in table.get_many(keys)
    ]
    is_empty = not sum(count or 0 for shard in shards for count in shard.values())
    return list(map(Check, keys, shards)) if is_empty else None


def cells_key(partition: str, file_id: str) -> Key:
    """Where table runs keep what they have read in a file. It goes with the file."""
    return Key(partition, f"cells#{file_id}")


class Departed(Record, frozen=True):
    """Who could see a file when it was deleted, so that deleting a hidden file does not bring its quotes back."""

    kind = "departed"

    partition: str
    file_id: str
    principals: list[str]
    at: float

    @property
    def key(self) -> Key:
        return Key(self.partition, f"departed#{self.file_id}")


class FileStore:
    """A collection's files as one audience sees them. To every method, a hidden file is one that does not exist."""

    def __init__(self, table: Table, collection: Collection, audience: Audience) -> None:
        self.table = table
        self.collection = collection
        self.audience = audience

    def get(self, file_id: str) -> File:
        [file] = self.by_ids([file_id])
        if file is None:
            raise NotFound(f"There is no file {file_id} in this collection.")
        return file

    def by_ids(self, file_ids: Sequence[str]) -> list[File | None]:
        items = self.table.get_many([Key(self.collection.partition, f"file#{file_id}") for file_id in file_ids])
        return [file if item and (file := File.of(item)).visible_to(self.audience) else None for item in items]

    def by_paths(self, paths: Sequence[str]) -> dict[str, File]:
        pointers = self.table.get_many([self.path_key(path) for path in paths])
        return {file.path: file for file in self.by_ids([item["file_id"] for item in pointers if item]) if file}

    def in_id_order(self, after: str | None = None) -> Iterator[File]:
        files = File.scan(self.table, self.collection.partition, "file#", after=after and f"file#{after}")
        return (file for file in files if file.visible_to(self.audience))

    def in_path_order(self, prefix: str = "", after: str | None = None, page: int = 1000) -> Iterator[File]:
        pointers = scan(
            self.table, self.collection.partition, f"path#{prefix}", after=after and f"path#{after}", page=page
        )
        for some in batched(pointers, page):
            yield from filter(None, self.by_ids([item["file_id"] for item in some]))

    def counts(self) -> dict[str, int]:
        if self.audience is EVERYONE:
            return count_files(self.table, self.collection)
        seen = Counter(file.status for file in (self.in_id_order() if self.audience else ()))
        return {status: seen[status] for status in STATUSES}

    def principals_of(self, file_ids: Sequence[str]) -> list[list[str]]:
        """The principals of each of these files, hidden or not. For one that was deleted, those it had last."""
        partition = self.collection.partition
        items = self.table.get_many([Key(partition, f"file#{file_id}") for file_id in file_ids])
        gone = [Key(partition, f"departed#{id}") for id, item in zip(file_ids, items, strict=True) if not item]
        departed = [Departed.of(item) for item in self.table.get_many(gone) if item]
        return [*(File.of(item).principals for item in items if item), *(file.principals for file in departed)]

    def path_key(self, path: str) -> Key:
        return Key(self.collection.partition, f"path#{path}")

    def update(
        self,
        file_ids: Iterable[str],
        change: Callable[[File], File | None],
        also: Callable[[], Sequence[Write]] = tuple,
    ) -> None:
        """Applies `change` to each file that exists. Returning `None` deletes the file. `also` joins each write."""

        def attempt(some: list[str]) -> list[str]:
            edit, others = FileEdit(self), also()
            for index, file in enumerate(self.by_ids(some)):
                if edit.is_full:
                    edit.commit(*others)
                    return some[index:]
                if file:
                    edit.save(file, change(file))
            edit.commit(*others)
            return []

        for some in batched(file_ids, _FILES_A_TRANSACTION):
            while some:
                some = retrying(partial(attempt, some))


class FileEdit:
    """One transaction's worth of changes to files."""

    def __init__(self, store: FileStore, *, announce: bool = True) -> None:
        self._store = store
        self._announce = announce
        self._writes: list[Write] = []
        self._changes: list[Change] = []
        self._counts: Counter[str] = Counter()
        self._files = 0

    @property
    def is_full(self) -> bool:
        return self._files >= _FILES_A_TRANSACTION or len(self._writes) + len(self._changes) >= _WRITES_A_TRANSACTION

    def save(self, before: File | None, after: File | None) -> None:
        """Creates, changes or deletes a file. Two files with different ids: the second takes the first one's path."""
        if before == after:
            return
        self._files += 1
        if before and after and before.id == after.id:
            self._write(before, after)
            if before.path != after.path:
                self._writes.append(Delete(self._store.path_key(before.path), {"file_id": before.id}))
                self._writes.append(Put({**self._store.path_key(after.path)._asdict(), "file_id": after.id}, ABSENT))
            return
        if before:
            self._remove(before)
        if after:
            self._write(None, after)
        holder = {"file_id": before.id if before else None}
        if after:
            self._writes.append(Put({**self._store.path_key(after.path)._asdict(), "file_id": after.id}, holder))
        elif before:
            self._writes.append(Delete(self._store.path_key(before.path), holder))

    def commit(self, *also: Write) -> None:
        table, collection = self._store.table, self._store.collection
        writes = [*self._writes, *also]
        if moved := {status: count for status, count in self._counts.items() if count}:
            writes.append(Add(Key(collection.partition, f"count#{random.randrange(_COUNT_SHARDS)}"), moved))
        if self._changes:
            for number, change in enumerate(self._changes, last_change(table, collection) + 1):
                writes.append(LogEntry(partition=collection.partition, number=number, change=change).put())
                if number % FOLD_EVERY == 0:
                    job = CompactJob(collection=collection)
                    writes += job.started()
        if not all(change.deleted for change in self._changes):
            writes.append(Event.of_edit(collection).put())
        if writes:
            table.transact(writes)

    def _write(self, before: File | None, after: File) -> None:
        if before and before.revision != after.revision:
            self._changes.append(Change(file_id=before.id, revision=before.revision, deleted=True))
        elif before and (before.metadata, before.principals) != (after.metadata, after.principals):
            edited = Change(
                file_id=after.id, revision=after.revision, metadata=after.metadata, principals=after.principals
            )
            self._changes.append(edited)
        if before is None or before.status != after.status:
            after = self._move(after, before.status if before else None, after.status)
        self._writes.append(after.put())

    def _remove(self, file: File) -> None:
        self._changes.append(Change(file_id=file.id, revision=file.revision, deleted=True))
        self._move(file, file.status, "deleted")
        self._writes += [file.delete(), Delete(cells_key(file.partition, file.id))]
        if file.principals:
            departed = Departed(partition=file.partition, file_id=file.id, principals=file.principals, at=time.time())
            self._writes.append(Put(departed.item()))

    def _move(self, file: File, previous: str | None, status: str) -> File:
        if previous:
            self._counts[previous] -= 1
        if status != "deleted":
            self._counts[status] += 1
        if not self._announce:
            return file
        file = file.but(events=file.events + 1, updated_at=time.time())
        data = {"status": status, "previous_status": previous, "path": file.path}
        if file.error and status == "failed":
            data["error_code"] = file.error["code"]
        collection = self._store.collection
        event = Event(
            # An import keeps file ids, so the home is what makes the log this file's own.
            subject=f"{file.id}@{collection.id}",
            number=file.events,
            type="file.updated",
            namespace=collection.namespace,
            collection=collection.name,
            file_id=file.id,
            job_id=file.job_id,
            data=data,
        )
        self._writes.append(event.put())
        return file


class Erased(Record, frozen=True):
    kind = "erased"

    collection: Collection
    file_id: str
    uploaded_at: float
    at: float

    @classmethod
    def of_file(cls, collection: Collection, file: File) -> Self:
        now = time.time()
        return cls(collection=collection, file_id=file.id, uploaded_at=file.created_at, at=now, due_at=now + 60)

    @property
    def key(self) -> Key:
        return Key(self.collection.partition, f"erased#{self.file_id}")


def barred(collection: Collection, origin: Origin) -> Put:
    """Keeps a connector from fetching again what has been erased."""
    return Put({"pk": collection.partition, "sk": f"barred#{origin.connector_id}#{origin.version}"})


def barred_versions(table: Table, collection: Collection, connector_id: str) -> set[str]:
    prefix = f"barred#{connector_id}#"
    return {item["sk"].removeprefix(prefix) for item in scan(table, collection.partition, prefix)}


def being_erased(table: Table, collection: Collection) -> list[Erased]:
    return list(Erased.scan(table, collection.partition, "erased#"))
