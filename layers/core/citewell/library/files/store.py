"""Reads and writes file records, keeping their paths, counts, events and change log in step."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from citewell.errors import NotFound
from citewell.library.files.change_log import FOLD_EVERY, LogEntry, changes_after, last_change
from citewell.library.files.decisions import Decision
from citewell.library.files.departures import Departed, Erased, departed_key
from citewell.library.files.file import STATUSES, File
from citewell.library.files.jobs import CompactJob, IngestJob
from citewell.search.snapshot import Change
from citewell.store.collection import EVERYONE, Audience, Collection, may_see
from citewell.store.ports import ABSENT, Add, Check, Delete, Key, Put, Table, Write
from citewell.store.records import batched, retrying, scan
from citewell.work.events import Event

# Concurrent transactions on one item cancel each other, so the counts are spread over several.
_COUNT_SHARDS = 16
_FILES_A_TRANSACTION = 30
_WRITES_A_TRANSACTION = 72
_BYTES_A_TRANSACTION = 2_000_000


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


def _corrected_key(file: File) -> Key:
    """It exists while the file has corrections, so that those can be found without reading every record."""
    return Key(file.partition, f"corrected#{file.id}")


def _bytes_in(writes: Iterable[Write]) -> int:
    return sum(len(put.item.get("body", "")) for put in writes if isinstance(put, Put))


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

    def corrected(self) -> Iterator[File]:
        for some in batched(scan(self.table, self.collection.partition, "corrected#"), 1000):
            yield from filter(None, self.by_ids([item["sk"].partition("#")[2] for item in some]))

    def counts(self) -> dict[str, int]:
        if self.audience is EVERYONE:
            return count_files(self.table, self.collection)
        seen = Counter(file.status for file in (self.in_id_order() if self.audience else ()))
        return {status: seen[status] for status in STATUSES}

    def traces(self, file_ids: Sequence[str]) -> dict[str, File | Departed]:
        """Each of these files, or what is left of it."""
        partition = self.collection.partition
        items = self.table.get_many([Key(partition, f"file#{file_id}") for file_id in file_ids])
        gone = [departed_key(partition, id) for id, item in zip(file_ids, items, strict=True) if not item]
        found: list[File | Departed] = [File.of(item) for item in items if item]
        found += [Departed.of(item) for item in self.table.get_many(gone) if item]
        return {file.id: file for file in found if may_see(self.audience, file.principals)}

    def principals_of(self, file_ids: Sequence[str]) -> list[list[str]]:
        """For a file that was deleted, those that it had last. Nobody may see a file of which there is no trace."""
        found = self.traces(file_ids)
        return [found[file_id].principals if file_id in found else [] for file_id in file_ids]

    def departed(self, after: str | None = None) -> Iterator[Departed]:
        gone = Departed.scan(self.table, self.collection.partition, "departed#", after=after and f"departed#{after}")
        return (file for file in gone if may_see(self.audience, file.principals))

    def holder_of(self, file_id: str) -> File | None:
        """The file that has this one set aside, as its previous version or as a replacement that failed."""
        trace = Departed.load(self.table, departed_key(self.collection.partition, file_id))
        holder = self.by_paths([trace.path]).get(trace.path) if trace else None
        return holder if holder and holder.without(file_id) != holder else None

    def get_or_rejected(self, file_id: str) -> File:
        """Whoever waits for an upload learns that it failed, once the version that it was to replace is back."""
        if file := self.by_ids([file_id])[0]:
            return file
        holder = self.holder_of(file_id)
        if not (holder and holder.rejected and holder.rejected.id == file_id):
            return self.get(file_id)
        rejected = holder.rejected.but(principals=holder.principals)
        return rejected.but(status="processing", error=None) if holder.in_progress else rejected

    def successors_since(self, position: int) -> list[File]:
        """The files that have taken another's path since then. They may hold its data, set aside."""
        changed = list({entry.change.file_id for entry in changes_after(self.table, self.collection, position)})
        return list(self.by_paths(list({file.path for file in self.traces(changed).values()})).values())

    def path_key(self, path: str) -> Key:
        return Key(self.collection.partition, f"path#{path}")

    def update(
        self,
        file_ids: Iterable[str],
        change: Callable[[File], File | None],
        also: Callable[[], Sequence[Write]] = tuple,
        *,
        is_live: bool = True,
    ) -> None:
        """Applies `change` to each file that exists. Returning `None` deletes the file. `also` joins each write."""

        def attempt(some: list[str]) -> list[str]:
            edit, others = FileEdit(self, is_live=is_live), also()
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
    """One transaction's worth of changes to files. Every write of a file's record goes through here.

    In a library that is not live, a change makes no event and is nobody's decision.
    """

    def __init__(self, store: FileStore, *, is_live: bool = True) -> None:
        self._store = store
        self._is_live = is_live
        self._writes: list[Write] = []
        self._notes: dict[Key, Write] = {}
        """Decisions and traces. The last word on each counts."""
        self._changes: list[Change] = []
        self._counts: Counter[str] = Counter()
        self._files = self._measured = self._bytes = 0
        self._putting_back: IngestJob | None = None

    @property
    def is_full(self) -> bool:
        self._bytes += _bytes_in(self._writes[self._measured :])
        self._measured = len(self._writes)
        return (
            self._files >= _FILES_A_TRANSACTION
            or len(self._writes) + len(self._notes) + len(self._changes) >= _WRITES_A_TRANSACTION
            or self._bytes + _bytes_in(self._notes.values()) >= _BYTES_A_TRANSACTION
        )

    def save(self, before: File | None, after: File | None) -> None:
        """Creates, changes or deletes a file. Two files with different ids: the second takes the first one's path."""
        if before == after:
            return
        self._files += 1
        if before and after and after.previous and not after.in_progress:
            after = self._put_back(after) if after.status == "failed" else after.but(previous=None)
        if self._is_live:
            self._note_narrowing(before, after)
        if before and after and before.id == after.id:
            self._write(before, after)
            if before.path != after.path:
                self._writes.append(Delete(self._store.path_key(before.path), {"file_id": before.id}))
                self._writes.append(Put({**self._store.path_key(after.path)._asdict(), "file_id": after.id}, ABSENT))
                for other in after.set_aside.values():
                    self._leave(Departed.of_file(other).but(path=after.path, principals=after.principals))
            return
        if before:
            failed = after.rejected if after and after.rejected and after.rejected.id == before.id else None
            self._remove(before, failed)
        if after:
            self._write(None, after)
        holder = {"file_id": before.id if before else None}
        if after:
            self._writes.append(Put({**self._store.path_key(after.path)._asdict(), "file_id": after.id}, holder))
        elif before:
            self._writes.append(Delete(self._store.path_key(before.path), holder))

    def decide(self, decision: Decision) -> None:
        self._notes[decision.key] = decision.recorded()

    def erase(self, file: File | Departed, *, is_copy: bool = False) -> None:
        """Takes out whatever the collection still has of the file, and leaves word that its text is to go."""
        collection = self._store.collection
        if isinstance(file, File):
            self.save(file, None)
        elif holder := FileStore(self._store.table, collection, EVERYONE).holder_of(file.id):
            self.save(holder, holder.without(file.id))
        trace = Departed.of_file(file) if isinstance(file, File) else file
        self._leave(trace.but(partition=collection.partition, is_erased=True))
        self._writes.append(Put(Erased(collection=collection, file_id=file.id, is_copy=is_copy).item()))

    def commit(self, *also: Write) -> None:
        table, collection = self._store.table, self._store.collection
        writes = [*self._writes, *self._notes.values(), *also]
        writes += self._putting_back.started() if self._putting_back else []
        if moved := {status: count for status, count in self._counts.items() if count}:
            writes.append(Add(Key(collection.partition, f"count#{random.randrange(_COUNT_SHARDS)}"), moved))
        if self._changes:
            for number, change in enumerate(self._changes, last_change(table, collection) + 1):
                writes.append(LogEntry(partition=collection.partition, number=number, change=change).put())
                if number % FOLD_EVERY == 0:
                    job = CompactJob(collection=collection)
                    writes += job.started()
        if self._is_live and not all(change.deleted for change in self._changes):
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
        if bool(after.corrections) != bool(before and before.corrections):
            key = _corrected_key(after)
            self._writes.append(Put(key._asdict()) if after.corrections else Delete(key))

    def _remove(self, file: File, failed: File | None) -> None:
        self._changes.append(Change(file_id=file.id, revision=file.revision, deleted=True))
        self._counts[file.status] -= 1
        self._announce(
            failed.but(events=file.events) if failed else file, file.status, "failed" if failed else "deleted"
        )
        self._writes += [file.delete(), Delete(cells_key(file.partition, file.id))]
        self._writes += [Delete(_corrected_key(file))] if file.corrections else []
        self._leave(Departed.of_file(file))

    def _leave(self, trace: Departed) -> None:
        self._notes[trace.key] = Put(trace.item())

    def _put_back(self, failed: File) -> File:
        job = self._putting_back or IngestJob(collection=self._store.collection)
        good = failed.but(events=failed.events + 1).put_back(job.id)
        self._putting_back = job.but(total=job.total + 1, state=job.state.but(files=(*job.state.files, good.id)))
        return good

    def _note_narrowing(self, before: File | None, after: File | None) -> None:
        """The decision follows its file, and stays behind when the file is deleted."""

        def stated(file: File | None) -> tuple[object, ...] | None:
            return (
                (file.id, file.path, file.principals, file.granted, file.narrowing) if file and file.narrowing else None
            )

        if after and stated(before) == stated(after):
            return
        if before and before.narrowing:
            decision = Decision.narrowing(self._store.collection, before)
            self._notes[decision.key] = Delete(decision.key) if after else decision.recorded()
        if after and after.narrowing:
            self.decide(Decision.narrowing(self._store.collection, after))

    def _move(self, file: File, previous: str | None, status: str) -> File:
        if previous:
            self._counts[previous] -= 1
        self._counts[status] += 1
        return self._announce(file, previous, status)

    def _announce(self, file: File, previous: str | None, status: str) -> File:
        if not self._is_live:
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
