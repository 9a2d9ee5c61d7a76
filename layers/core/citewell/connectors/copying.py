"""Applies a source's listing to a collection.

Each file's record says which connector made it, and from what version. So there is no second list to fall out of step,
and a sync that is cut off anywhere goes on from what the collection holds.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from citewell.connectors.connector import Connector, Tally
from citewell.connectors.jobs import SyncJob
from citewell.connectors.reconcile import reconcile
from citewell.connectors.source import Item, Listing, Source, SourceError
from citewell.errors import CitewellError, Conflict, Unavailable
from citewell.library.files.file import MAX_BATCH_FILES, File, Origin, clean_path
from citewell.library.files.intake import Incoming, Intake, check_size
from citewell.library.files.store import FileStore, barred_versions
from citewell.store.collection import EVERYONE, collection_full
from citewell.store.records import batched
from citewell.store.root import guard_write
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs

_BATCH_BYTES = 32 * 2**20
_BATCH_SECONDS = 10
_DELETES_AT_ONCE = 300
_FAILURES_IN_A_ROW = 10
_TAKEN = "A file that this connector did not make has this path. Delete that file to have this one."


class _Departed:
    """The connector's files that the source no longer lists. One whose bytes turn up elsewhere has been renamed."""

    def __init__(self, files: list[File]) -> None:
        self.files = {file.id: file for file in files}
        self._alike = defaultdict(list)
        for file in files:
            assert file.origin
            for mark in {file.origin.version, file.sha256}:
                self._alike[mark].append(file)
                self._alike[f"{mark}/{file.path.rpartition('/')[2]}"].append(file)

    def take(self, mark: str, path: str) -> File | None:
        """By its version or its checksum. Among copies, one of the same name comes first."""
        for alike in (self._alike[f"{mark}/{path.rpartition('/')[2]}"], self._alike[mark]):
            while alike:
                if file := self.files.pop(alike.pop(0).id, None):
                    return file
        return None


class Copy:
    def __init__(
        self, job: SyncJob, connector: Connector, listing: Listing, store: FileStore, intake: Intake, jobs: Jobs
    ) -> None:
        self._job, self._connector, self._listing = job, connector, listing
        self._store, self._intake, self._jobs = store, intake, jobs
        self._source_mark = connector.source
        self.tally: Tally = job.state.tally.model_copy(deep=True)
        self.is_unsure = job.state.is_unsure
        roots = {connector.root, *connector.earlier_prefixes}
        self._stored = {file.path: file for root in roots for file in store.in_path_order(root)}
        self._barred = barred_versions(store.table, store.collection, connector.id)
        self._own = {path: file for path, file in self._stored.items() if file.is_made_by(connector.id)}
        self._items, self._misnamed = _by_path(connector.root, listing)
        self._plan = reconcile(self._items, self._own, self._is_same)
        self._departed = _Departed([self._own[path] for path in self._plan.gone])

    @property
    def may_delete(self) -> bool:
        return bool(self._items) and not self._listing.gap and not self.is_unsure

    def run(self, source: Source, budget: Budget) -> bool:
        """False when there is more for another step."""
        if self._job.state.after is None:
            self._begin()
        work = sorted(path for path in (*self._plan.added, *self._plan.changed) if path > (self._job.state.after or ""))
        batch, size, since = list[Incoming](), 0, time.monotonic()
        for number, (path, file) in enumerate(self._arrivals(source, work, budget), 1):
            batch += [file] if file else []
            size += len(file.data) if file else 0
            is_late = time.monotonic() - since >= _BATCH_SECONDS or budget.remaining() <= 0
            if is_late or len(batch) == MAX_BATCH_FILES or size >= _BATCH_BYTES or number == len(work):
                self._store_batch(batch)
                self._save(path, done=self._job.total - len(work) + number)
                batch, size, since = [], 0, time.monotonic()
                if budget.remaining() <= 0 and number < len(work):
                    return False
        return self._delete(budget)

    def _begin(self) -> None:
        self.tally.unchanged = len(self._plan.unchanged)
        for name, message in (self._listing.problems | self._misnamed).items():
            self.tally.note("failed", self._connector.root + name, message)
        self._save("", total=len(self._items), done=len(self._plan.unchanged), message="Copying")
        for file in (self._own[path] for path in self._plan.unchanged):
            if file.error and file.error["retryable"] and file.slices:
                self._intake.reprocess(self._store, file.id)

    def _is_same(self, path: str) -> bool:
        origin = self._own[path].origin
        return origin is not None and (origin.version, origin.source) == (self._items[path].version, self._source_mark)

    def _arrivals(self, source: Source, paths: list[str], budget: Budget) -> Iterator[tuple[str, Incoming | None]]:
        def fetch(path: str) -> bytes | CitewellError:
            item = self._items[path]
            try:
                check_size(path, item.size)
                data = source.fetch(item)
                check_size(path, len(data))
            except Unavailable:
                raise
            except CitewellError as error:
                return error
            return data

        failures = 0
        with ThreadPoolExecutor(source.at_once) as pool:
            for some in batched(paths, source.at_once):
                budget.check()
                needed = [path for path in some if self._is_free(path)]
                known = {path: file for path in needed if (file := self._unfetched(path))}
                needed = [path for path in needed if path not in known]
                fetched = dict(zip(needed, (pool.map if len(needed) > 1 else map)(fetch, needed), strict=True))
                for path in some:
                    data = fetched.get(path)
                    if isinstance(data, CitewellError):
                        self._fail(path, data)
                        if (failures := failures + data.retryable) == _FAILURES_IN_A_ROW:
                            raise data
                    elif data is not None:
                        known[path], failures = self._fetched(path, data), 0
                    yield path, known.get(path)

    def _is_free(self, path: str) -> bool:
        """Notes why, if the item is not to be fetched."""
        if path in self._stored and path not in self._own:
            self.tally.note("skipped", path, _TAKEN)
        elif self._items[path].version in self._barred:
            self.tally.note(
                "skipped", path, "It was erased here. It is copied again once it has changed at the source."
            )
        elif cause := self._listing.refused.get(self._items[path].version):
            self.tally.note("failed", path, cause)
        else:
            return True
        return False

    def _fail(self, path: str, error: CitewellError) -> None:
        self.tally.note("failed", path, error.message)
        # It may be a file that was renamed, and would take its labels with it if it were deleted.
        self.is_unsure = self.is_unsure or error.retryable
        if not isinstance(error, SourceError):
            self._listing.refused[self._items[path].version] = error.message

    def _unfetched(self, path: str) -> Incoming | None:
        """The move that gives this path its item, if the collection has the bytes."""
        version, there = self._items[path].version, self._own.get(path)
        if there:
            return self._incoming(path, moves=there) if there.origin and there.origin.version == version else None
        twin = self._departed.take(version, path) if self.may_delete else None
        return self._incoming(path, moves=twin) if twin else None

    def _fetched(self, path: str, data: bytes) -> Incoming:
        twin = None if path in self._own else self._departed.take(hashlib.sha256(data).hexdigest(), path)
        if twin and self.may_delete:
            return self._incoming(path, moves=twin)
        file = self._incoming(path)._replace(data=data)
        # While it is not known that the old path has gone, the new one at least shows the file to no one else.
        return file._replace(metadata=twin.metadata, principals=twin.principals or None) if twin else file

    def _incoming(self, path: str, moves: File | None = None) -> Incoming:
        item, connector = self._items[path], self._connector
        origin = Origin(connector_id=connector.id, source=self._source_mark, version=item.version[:200], url=item.url)
        return Incoming(
            path, b"", connector.metadata, connector.principals, origin=origin, moves=moves.id if moves else None
        )

    def _store_batch(self, batch: list[Incoming]) -> None:
        collection = self._store.collection
        if batch and (most := self._intake.limit_reached(collection)):
            for file in (file for file in batch if not (file.moves or file.path in self._own)):
                self.tally.note("failed", file.path, collection_full(most).message)
            batch = [file for file in batch if file.moves or file.path in self._own]
        if not batch:
            return
        try:
            taken = {file.path for file in self._intake.accept(collection, EVERYONE, batch)[1]}
        except Conflict:
            # Unless the collection itself was replaced, someone took a path meanwhile, and the other files arrived.
            guard_write(self._store.table, collection)
            stored = self._store.by_paths([file.path for file in batch])
            taken = {file.path for file in batch if file.path in stored and stored[file.path].origin == file.origin}
        for file in batch:
            if file.path not in taken:
                self.tally.note("skipped", file.path, _TAKEN)
            elif file.path in self._own:
                self.tally.changed += 1
            elif file.moves:
                self.tally.renamed += 1
            else:
                self.tally.added += 1

    def _delete(self, budget: Budget) -> bool:
        """By id, so a file that someone has put at the path since is safe."""
        for ids in batched(self._departed.files if self.may_delete else (), _DELETES_AT_ONCE):
            # Raises if the sync has been canceled, as it is when its connector is changed.
            self._save(self._job.state.after or "", message="Deleting")
            self._intake.delete(self._store, ids)
            self.tally.deleted += len(ids)
            if budget.remaining() <= 0:
                self._save(self._job.state.after or "")
                return False
        return True

    def _save(self, after: str, **progress: int | str) -> None:
        state = self._job.state.but(after=after, tally=self.tally.model_copy(deep=True), is_unsure=self.is_unsure)
        self._job = self._jobs.update(self._job, state=state, **progress)


def _by_path(root: str, listing: Listing) -> tuple[dict[str, Item], dict[str, str]]:
    """The items by their paths in the collection; and the names that can have none, with the cause."""
    items: dict[str, Item] = {}
    misnamed = {}
    for name, item in sorted(listing.items.items()):
        try:
            if items.setdefault(clean_path(root + name), item) is not item:
                misnamed[name] = "Another file's name gives the same path."
        except ValueError as error:
            misnamed[name] = f"Its name {error}."
    return items, misnamed
