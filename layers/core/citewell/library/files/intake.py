"""Accepts files, edits and deletes. Whatever a call returns has been stored durably."""

import hashlib
import time
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter

from citewell.clock import new_id
from citewell.errors import Conflict, Forbidden, InvalidRequest, TooLarge
from citewell.formats.catalog import LIMITS, guess_content_type
from citewell.library.files.change_log import last_change, read_manifest
from citewell.library.files.decisions import Decision, shared_by
from citewell.library.files.departures import Departed
from citewell.library.files.file import File, Origin
from citewell.library.files.jobs import CompactJob, IngestJob
from citewell.library.files.likeness import sketch_of
from citewell.library.files.store import FileEdit, FileStore
from citewell.settings import Settings
from citewell.store import packs
from citewell.store.collection import EVERYONE, Audience, Collection, collection_full
from citewell.store.packs import PackWriter, Slice
from citewell.store.ports import Ports, Write
from citewell.store.records import retrying
from citewell.store.root import guard_write
from citewell.text.facts import Metadata
from citewell.work.jobs import Jobs


class Incoming(NamedTuple):
    path: str
    data: bytes
    metadata: Metadata | None = None
    principals: list[str] | None = None
    sent_as_text: bool = False
    keep_labels: bool = False
    """Metadata or principals that are `None` are taken from the file that is at the path when this one arrives."""
    origin: Origin | None = None
    """A connector's file takes only a path that is free or that connector's, and keeps the labels that it finds."""
    moves: str | None = None
    """In place of `data`: the id of that connector's file, which is to go to this path."""
    is_change: bool = False
    """It is a new version of that connector's file, so it stays out if someone has deleted that meanwhile."""
    narrowed_to: list[str] | None = None
    """Who may see it in place of `principals`, because of a decision about a file that it comes from."""


class Arrival(BaseModel):
    """A file whose bytes are stored, but which has no record yet. Labels that are `None` are kept from its path."""

    id: str
    path: str
    sha256: str
    original: Slice
    metadata: Metadata | None
    principals: list[str] | None
    sent_as_text: bool = False
    origin: Origin | None = None
    moves: str | None = None
    is_change: bool = False
    narrowed_to: list[str] | None = None


_ARRIVALS = TypeAdapter(list[Arrival])


def check_size(path: str, size: int) -> None:
    if size > LIMITS["max_file_bytes"]:
        raise TooLarge(f"{path} has {size:,} bytes, and a file may have {LIMITS['max_file_bytes']:,}. Split it.")


def labels_of(file: Incoming) -> dict[str, Any]:
    if file.keep_labels:
        return {"metadata": file.metadata, "principals": file.principals}
    return {"metadata": file.metadata or {}, "principals": file.principals or []}


class Intake:
    """Each method acts for a caller, so it writes only to a live collection, and only to files that `audience` sees."""

    def __init__(self, settings: Settings, ports: Ports, jobs: Jobs) -> None:
        self._most_passages = settings.max_collection_passages
        self._jobs = jobs
        self._table = ports.table
        self._blobs = ports.blobs

    def accept(
        self, collection: Collection, audience: Audience, incoming: Sequence[Incoming]
    ) -> tuple[IngestJob, list[File]]:
        self.check(collection, audience, incoming)
        job = IngestJob(collection=collection)
        pack = PackWriter(self._blobs, collection.packs_of(job.id))
        arrivals = [
            Arrival(
                id=new_id("fil"),
                path=file.path,
                sha256=hashlib.sha256(file.data).hexdigest(),
                original=pack.add(file.data),
                sent_as_text=file.sent_as_text,
                origin=file.origin,
                moves=file.moves,
                is_change=file.is_change,
                narrowed_to=file.narrowed_to,
                **labels_of(file),
            )
            for file in incoming
        ]
        return self.admit(job, audience, pack, arrivals)

    def check(self, collection: Collection, audience: Audience, incoming: Sequence[Incoming]) -> None:
        """Refuses all for the fault of one, before anything is stored."""
        is_full = self.limit_reached(collection)
        paths = {file.path for file in incoming if is_full or audience is not EVERYONE or file.keep_labels}
        existing = FileStore(self._table, collection, EVERYONE).by_paths(list(paths))
        seen: dict[str, int] = {}
        for index, file in enumerate(incoming):
            place, there = f"files[{index}]." if file.sent_as_text else "", existing.get(file.path)
            if there and not there.visible_to(audience):
                raise Forbidden(
                    f"{place}path: a file that this key cannot see has this path. Choose another.", code="path_taken"
                )
            if is_full and not (there or file.moves):
                raise collection_full(self._most_passages)
            if not (there and file.keep_labels and file.principals is None):
                collection.check_principals(file.principals, f"{place}principals")
            check_size(file.path, len(file.data))
            if seen.setdefault(file.path, index) != index:
                raise InvalidRequest(f"files[{index}].path: files[{seen[file.path]}] has the same path.")

    def admit(
        self, job: IngestJob, audience: Audience, pack: PackWriter, arrivals: list[Arrival]
    ) -> tuple[IngestJob, list[File]]:
        """Stores the list beside the bytes. Once the job exists, the sweep completes what a crash here leaves."""
        listed = pack.add(_ARRIVALS.dump_json(arrivals))
        pack.flush()
        state = IngestJob.State(arrivals=listed, audience=audience)
        job, files = self._expand(job.but(total=len(arrivals), state=state), arrivals, for_caller=True)
        if refused := job.state.refused:
            message = f"The file at {refused} changed while this request was under way, so that path was left as it is."
            raise Conflict(f"{message} Send the request again.", retryable=True)
        # A sweep that helped with the expansion leaves gaps in what this call saw.
        store = FileStore(self._table, job.target, audience)
        files |= store.by_paths([new.path for new in arrivals if new.path not in files])
        return job, [files[new.path] for new in arrivals if new.path in files]

    def resume(self, job: IngestJob) -> IngestJob:
        if job.state.arrivals is None or job.state.admitted == job.total:
            return job
        arrivals = _ARRIVALS.validate_json(packs.read(self._blobs, job.state.arrivals))
        return self._expand(job, arrivals, for_caller=False)[0]

    def _expand(
        self, first: IngestJob, arrivals: list[Arrival], *, for_caller: bool
    ) -> tuple[IngestJob, dict[str, File]]:
        store = FileStore(self._table, first.target, EVERYONE)
        files: dict[str, File] = {}

        def admit_some() -> IngestJob:
            guard = [guard_write(self._table, first.target)] if for_caller else []
            before = IngestJob.load(self._table, first.key)
            job = before or first
            state = job.state
            if before and (state.admitted == len(arrivals) or not job.is_open):
                return job
            edit, saved = FileEdit(store), {}
            some = arrivals[state.admitted : state.admitted + 30]
            existing = store.by_paths([new.path for new in some])
            movers = {file.id: file for file in store.by_ids([new.moves for new in some if new.moves]) if file}
            for new in takewhile(lambda _: not edit.is_full, some):
                state, there = state.but(admitted=state.admitted + 1), existing.get(new.path)
                earlier = movers.get(new.moves) if new.moves else there
                if file := _move(new, earlier, there, job) if new.moves else _take(new, there, job):
                    saved[new.path] = file
                    edit.save(earlier, file)
                else:
                    state = state.but(refused=new.path)
            state = state.but(
                files=(*state.files, *(file.id for file in saved.values() if file.job_id == job.id)),
                unchanged=(*state.unchanged, *(file.id for file in saved.values() if file.job_id != job.id)),
            )
            job = job.but(state=state, done=state.admitted - len(state.files))
            is_last = state.admitted == len(arrivals)
            if is_last and not state.files:
                job = job.ended("succeeded")
            launch = [job.launch().put()] if is_last and state.files else []
            edit.commit(*guard, *job.writes(before), *launch)
            files.update(saved)
            return job

        while (job := retrying(admit_some)).is_open and job.state.admitted < len(arrivals):
            pass
        return job, files

    def edit(self, store: FileStore, file_id: str, changes: dict[str, Any]) -> File:
        if "principals" in changes:
            store.collection.check_principals(changes["principals"])

        def edited(file: File) -> File:
            file = file.given_to(changes.get("principals", file.principals), by_edit=True)
            return file.but(**changes, updated_at=time.time())

        store.update([file_id], edited, partial(self._guard, store))
        return store.get(file_id)

    def delete(self, store: FileStore, file_ids: Sequence[str]) -> None:
        """For files that have gone from their source. A person's deletion is `delete_by_hand`."""
        store.update(file_ids, lambda _: None, partial(self._guard, store))

    def delete_by_hand(self, store: FileStore, file_id: str) -> None:
        """The connector that made the file does not copy it again."""

        def attempt() -> None:
            guard, file, edit = self._guard(store), store.get_or_rejected(file_id), FileEdit(store)
            if holder := store.holder_of(file_id):
                edit.save(holder, holder.without(file_id))
            else:
                edit.save(file, None)
                if file.origin:
                    sketch = sketch_of(self._blobs, file)
                    edit.decide(Decision.about(store.collection, "deleted", file, sketch=sketch))
                    if file.may_be_narrowed:
                        edit.decide(Decision.narrowing(store.collection, file).but(sketch=sketch))
            edit.commit(*guard)

        retrying(attempt)

    def erase(self, store: FileStore, found: File | Departed) -> None:
        """No sync, import or undo brings these bytes back. The erasure job does the rest."""

        def attempt() -> None:
            guard, file, edit = self._guard(store), store.traces([found.id]).get(found.id, found), FileEdit(store)
            edit.erase(file)
            edit.decide(Decision.about(store.collection, "erased", file))
            # A sketch is made from the file's words.
            keys = [Decision.about(store.collection, action, file).key for action in ("narrowed", "deleted")]
            for decision in map(Decision.of, filter(None, self._table.get_many(keys))):
                if decision.sketch and decision.marks[0] == file.id:
                    edit.decide(decision.but(sketch=None))
            if isinstance(file, File) and file.may_be_narrowed:
                edit.decide(Decision.narrowing(store.collection, file).but(sketch=None))
            edit.commit(*guard)

        retrying(attempt)

    def reprocess(self, store: FileStore, file_id: str) -> File:
        """A replacement that failed gets another try at its path."""

        def attempt() -> File:
            guard, file, holder = self._guard(store), store.get_or_rejected(file_id), store.holder_of(file_id)
            if not file.bare().slices:
                raise Conflict("A reset removed this file's original. Upload it again.")
            job = IngestJob(collection=store.collection, total=1, state=IngestJob.State(files=(file_id,)))
            edit, again = FileEdit(store), (file.in_place_of(holder) if holder else file).queued_again(job.id)
            edit.save(holder or file, again)
            edit.commit(*guard, *job.started())
            return again

        return retrying(attempt)

    def limit_reached(self, collection: Collection) -> int | None:
        """The limit on passages, if the collection takes no new paths because of it."""
        if self._most_passages is None:
            return None
        manifest = read_manifest(self._table, collection)
        is_full = manifest.passages >= self._most_passages
        # The passages of deleted files count until a compaction has taken them out.
        if is_full and last_change(self._table, collection) > manifest.folded:
            self._jobs.ensure(CompactJob, collection)
        return self._most_passages if is_full else None

    def _guard(self, store: FileStore) -> list[Write]:
        return [guard_write(self._table, store.collection)]


def _take(new: Arrival, existing: File | None, job: IngestJob) -> File | None:
    """The same bytes keep their file, and are read again only if that failed. `None` if the path may not be taken."""
    if existing is None:
        is_barred = new.is_change or (job.target.access_control == "principals" and not new.principals)
    else:
        is_barred = bool(new.origin and not existing.is_made_by(new.origin.connector_id))
    if is_barred or (existing and not existing.visible_to(job.state.audience)):
        return None
    if existing is None or existing.sha256 != new.sha256:
        fields = new.model_dump(exclude_none=True) | {"content_type": guess_content_type(new.path), "job_id": job.id}
        file = File(partition=job.target.partition, size=new.original.length, **fields)
        if existing:
            return _labelled(file.in_place_of(existing).but(metadata=existing.metadata), new)
        file = file.but(granted=file.principals) if new.origin else file
        return file if new.narrowed_to is None else file.narrowed_to(new.narrowed_to)
    file = existing.but(original=existing.original or new.original, origin=new.origin or existing.origin, rejected=None)
    file = _labelled(file, new)
    if file.status == "failed":
        return file.queued_again(job.id).but(sent_as_text=new.sent_as_text)
    if file.source_url != existing.source_url:
        return file.moved(file.path, file.origin, job.id)
    return file if file == existing else file.but(updated_at=time.time())


def _labelled(file: File, new: Arrival) -> File:
    """`file` has the labels that were at its path. A person may change them, and a connector may only narrow them."""
    if new.origin is None:
        file = file if new.metadata is None else file.but(metadata=new.metadata)
        return file if new.principals is None else file.given_to(new.principals)
    if new.narrowed_to is None:
        return file
    return file.narrowed_to(shared_by(new.narrowed_to, file.principals) if file.narrowing else new.narrowed_to)


def _move(new: Arrival, file: File | None, there: File | None, job: IngestJob) -> File | None:
    """`None` if the file has gone meanwhile, or another is at the path."""
    is_own = file and new.origin and file.is_made_by(new.origin.connector_id)
    return file.moved(new.path, new.origin, job.id) if file and is_own and (there or file).id == file.id else None
