"""Applies a source's listing to a collection.

Each file's record says which connector made it, and from what version. So there is no second list to fall out of step,
and a sync that is cut off anywhere goes on from what the collection holds.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import islice

from citewell.connectors.connector import Tally
from citewell.connectors.heeding import Heed, Narrowed
from citewell.connectors.holding import hold_for, is_one_page
from citewell.connectors.jobs import SyncJob
from citewell.connectors.reconcile import reconcile
from citewell.connectors.source import Item, Listing, Source, SourceError, Visit
from citewell.errors import CitewellError, Conflict, Unavailable
from citewell.library.files.decisions import decisions_in
from citewell.library.files.file import MAX_BATCH_FILES, File, Origin, clean_path
from citewell.library.files.intake import Incoming, Intake, check_size
from citewell.library.files.likeness import sketch_of
from citewell.library.files.store import FileStore
from citewell.store.collection import EVERYONE, collection_full
from citewell.store.ports import Blobs
from citewell.store.records import batched
from citewell.store.root import guard_write
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs

_BATCH_BYTES = 32 * 2**20
_BATCH_SECONDS = 10
_DELETES_AT_ONCE = 300
_FAILURES_IN_A_ROW = 10
_TAKEN = "A file that this connector did not make has this path. Delete that file to have this one."
_OVERTAKEN = "Someone deleted or replaced the file at this path during the sync."
_ONE_PAGE = "The source answers with one and the same page in place of many."
_SEARCHED_FOR_A_SUCCESSOR = 200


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
        self, job: SyncJob, visit: Visit, listing: Listing, store: FileStore, intake: Intake, jobs: Jobs
    ) -> None:
        connector = visit.connector
        self._job, self._connector, self._listing, self._earlier = job, connector, listing, visit.earlier
        self._store, self._intake, self._jobs = store, intake, jobs
        self._source_mark = connector.source
        self.tally: Tally = job.state.tally.model_copy(deep=True)
        self.is_unsure = job.state.is_unsure
        roots = {connector.root, *connector.earlier_prefixes}
        self._stored = {file.path: file for root in roots for file in store.in_path_order(root)}
        own = {path: file for path, file in self._stored.items() if file.is_made_by(connector.id)}
        self._own = own | _sketched(store, visit.blobs, own.values())
        self._items, self._misnamed = _by_path(connector.root, listing)
        self._plan = reconcile(self._items, self._own, self._is_same)
        self._departed = _Departed([self._own[path] for path in self._plan.gone])
        decisions = decisions_in(store.table, store.collection)
        self._heed = Heed(connector, self._items, self._own, decisions, visit.blobs)
        self._why_narrowed: dict[str, str] = {}

    @property
    def may_delete(self) -> bool:
        return bool(self._items) and not self._listing.gap and not self.is_unsure

    def run(self, source: Source, budget: Budget) -> bool:
        """False when there is more for another step."""
        if self._job.state.after is None:
            self._begin(source, budget)
        arriving = (*self._plan.added, *self._plan.changed)
        lost = [*(self._own[path] for path in self._plan.changed), *self._unexplained()]
        if is_one_page([self._items[path] for path in arriving], lost) and self._holds(lost, _ONE_PAGE, is_wall=True):
            return True
        work = sorted(path for path in arriving if path > (self._job.state.after or ""))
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

    def _begin(self, source: Source, budget: Budget) -> None:
        self.tally.unchanged = len(self._plan.unchanged)
        for name, message in (self._listing.problems | self._misnamed).items():
            self.tally.note("failed", self._connector.root + name, message)
        for name, message in self._listing.declined.items():
            self.tally.note("skipped", self._connector.root + name, message)
        doubt = self._heed.doubt(self._was_listed, self._previews(source, budget)) if self._plan.added else None
        self._job = self._job.but(state=self._job.state.but(had=len(self._own), doubt=doubt))
        self._save("", total=len(self._items), done=len(self._plan.unchanged), message="Copying")
        for file in (self._own[path] for path in self._plan.unchanged):
            if file.error and file.error["retryable"] and file.slices:
                self._intake.reprocess(self._store, file.id)
        # The source has gone back to the version that could be read.
        mended = [path for path in self._plan.unchanged if (bad := self._own[path].rejected) and bad.origin]
        self._store.update([self._own[path].id for path in mended], lambda file: file.but(rejected=None))

    def _was_listed(self, path: str) -> bool:
        name = path.removeprefix(self._connector.root)
        is_here = path in self._gone_places and not self._listing.gap
        return self._connector.selection.wants(name) and (is_here or name in self._earlier.items)

    @cached_property
    def _gone_places(self) -> set[str]:
        return {self._connector.place_of(path, self._own[path].origin) for path in self._plan.gone}

    def _previews(self, source: Source, budget: Budget) -> Iterator[tuple[str, str, bytes]]:
        new = (path for path in self._plan.added if path not in self._gone_places)
        for path in islice(new, _SEARCHED_FOR_A_SUCCESSOR):
            budget.check()
            if budget.remaining() > 0 and isinstance(data := self._fetch(source, path), bytes):
                yield path, hashlib.sha256(data).hexdigest(), data

    def _fetch(self, source: Source, path: str) -> bytes | CitewellError:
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

    def _is_same(self, path: str) -> bool:
        origin = self._own[path].origin
        return origin is not None and (origin.version, origin.source) == (self._items[path].version, self._source_mark)

    def _arrivals(self, source: Source, paths: list[str], budget: Budget) -> Iterator[tuple[str, Incoming | None]]:
        fetch, failures = partial(self._fetch, source), 0
        with ThreadPoolExecutor(source.at_once) as pool:
            for some in batched(paths, source.at_once):
                budget.check()
                needed = [path for path in some if self._is_free(path)]
                known: dict[str, Incoming | None] = {path: file for path in needed if (file := self._unfetched(path))}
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
        elif cause := self._listing.refused.get(version := self._items[path].version) or self._rejection(path):
            self.tally.note("failed", path, cause)
        else:
            return not self._is_barred(path, version)
        return False

    def _rejection(self, path: str) -> str | None:
        """Why this version could not be read, if reading it again would end the same way."""
        bad = self._own[path].rejected if path in self._own else None
        if not (bad and bad.error and bad.origin) or bad.error["retryable"] or bad.is_outdated:
            return None
        is_same = bad.origin.version == self._items[path].version
        return f"The earlier version stays. {bad.error['message']}" if is_same else None

    def _is_barred(self, path: str, mark: str, data: bytes = b"") -> bool:
        if not (found := self._heed.bar(path, mark, data)):
            return False
        decision, message = found
        if followed := self._heed.followed(decision, path):
            self._store.table.transact([followed.recorded()])
        self.tally.note("skipped", path, message.format(id=(followed or decision).id))
        return True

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

    def _fetched(self, path: str, data: bytes) -> Incoming | None:
        if self._is_barred(path, sha256 := hashlib.sha256(data).hexdigest(), data):
            return None
        twin = None if path in self._own else self._departed.take(sha256, path)
        if twin and self.may_delete:
            return self._incoming(path, moves=twin)
        file = self._incoming(path)._replace(data=data)
        is_new = path not in self._gone_places and not twin
        doubt = Narrowed(*self._job.state.doubt) if self._job.state.doubt and is_new else None
        if narrowed := self._heed.narrowed(path, sha256, data, doubt):
            file, self._why_narrowed[path] = file._replace(narrowed_to=narrowed.principals), narrowed.why
        return file._replace(metadata=twin.metadata) if twin else file

    def _incoming(self, path: str, moves: File | None = None) -> Incoming:
        item, connector = self._items[path], self._connector
        known = {"version": item.version[:200], "url": item.url, "name": path.removeprefix(connector.root)}
        origin = Origin(connector_id=connector.id, source=self._source_mark, **known)
        file = Incoming(path, b"", connector.metadata, connector.principals, origin=origin, is_change=path in self._own)
        return file._replace(moves=moves.id if moves else None)

    def _store_batch(self, batch: list[Incoming]) -> None:
        collection = self._store.collection
        if batch and (most := self._intake.limit_reached(collection)):
            for file in (file for file in batch if not (file.moves or file.path in self._own)):
                self.tally.note("failed", file.path, collection_full(most).message)
            batch = [file for file in batch if file.moves or file.path in self._own]
        if not batch:
            return
        # Raises if the connector was changed while these were fetched, so that none arrives with revoked principals.
        self._jobs.update(self._job)
        try:
            taken = {file.path: file for file in self._intake.accept(collection, EVERYONE, batch)[1]}
        except Conflict:
            # Unless the collection itself was replaced, someone took a path meanwhile, and the other files arrived.
            guard_write(self._store.table, collection)
            stored = self._store.by_paths([file.path for file in batch])
            taken = {new.path: one for new in batch if (one := stored.get(new.path)) and one.origin == new.origin}
        for file in batch:
            if file.path not in taken:
                self.tally.note("skipped", file.path, _OVERTAKEN)
                continue
            if taken[file.path].narrowing:
                why = self._why_narrowed.get(file.path, "It was narrowed here.")
                names = ", ".join(taken[file.path].principals) or "keys that see every file"
                self.tally.note("narrowed", file.path, f"{why} It is shown only to {names}.")
            if file.path in self._own:
                self.tally.changed += 1
            elif file.moves:
                self.tally.renamed += 1
            else:
                self.tally.added += 1

    def _delete(self, budget: Budget) -> bool:
        """By id, so a file that someone has put at the path since is safe."""
        if not self.may_delete:
            return True
        lost = self._unexplained()
        held = {file.id for file in lost} if self._holds(lost, "The source no longer lists it.") else set()
        for ids in batched(self._departed.files.keys() - held, _DELETES_AT_ONCE):
            # Raises if the sync has been canceled, as it is when its connector is changed.
            self._save(self._job.state.after or "", message="Deleting")
            self._intake.delete(self._store, ids)
            self.tally.deleted += len(ids)
            if budget.remaining() <= 0:
                self._save(self._job.state.after or "")
                return False
        return True

    def _unexplained(self) -> list[File]:
        """The files that would be deleted, but for those that a person's change to the connector accounts for."""
        connector, selection = self._connector, self._connector.selection
        return [
            file
            for file in self._departed.files.values()
            if file.origin and file.origin.source == self._source_mark
            if (place := connector.place_of(file.path, file.origin)) not in self._items
            if selection.wants(place.removeprefix(connector.root))
        ]

    def _holds(self, lost: list[File], why: str, *, is_wall: bool = False) -> bool:
        had = self._job.state.had or len(self._own)
        self._listing.hold = hold_for(self._job, self._connector, self._earlier.hold, lost, had, is_wall=is_wall)
        for file in lost if self._listing.hold else ():
            self.tally.note("held", file.path, why)
        return self._listing.hold is not None

    def _save(self, after: str, **progress: int | str) -> None:
        state = self._job.state.but(after=after, tally=self.tally.model_copy(deep=True), is_unsure=self.is_unsure)
        self._job = self._jobs.update(self._job, state=state, **progress)


def _sketched(store: FileStore, blobs: Blobs, files: Iterable[File]) -> dict[str, File]:
    """Gives a sketch to each narrowed file that has none, while its bytes are still here. Returns those by path."""
    sketches = {file.id: sketch_of(blobs, file) for file in files if file.narrowing and file.narrowing.sketch is None}

    def sketched(file: File) -> File:
        return file.but(narrowing=file.narrowing and file.narrowing._replace(sketch=sketches[file.id]))

    store.update(sketches, sketched, lambda: [guard_write(store.table, store.collection)])
    return {file.path: file for file in store.by_ids(list(sketches)) if file}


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
