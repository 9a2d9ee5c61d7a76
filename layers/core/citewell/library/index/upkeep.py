"""Jobs that keep a collection in order: compacting and re-indexing it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import islice

from citewell.library.files.change_log import LogEntry, last_change, read_manifest
from citewell.library.files.departures import Departed
from citewell.library.files.derived import groups_by_size, measured
from citewell.library.files.facts import with_facts
from citewell.library.files.file import Derived, File
from citewell.library.files.jobs import ReindexJob
from citewell.library.files.store import FileStore, count_files
from citewell.library.index.garbage import discard
from citewell.library.index.indexer import REBUILT_AT_ONCE, Indexer, Publisher
from citewell.library.ingest.embedding import embed
from citewell.models.catalog import Models
from citewell.search.snapshot import DamagedSegment, SegmentRef
from citewell.store.collection import EVERYONE, Collection
from citewell.store.packs import PackWriter, Slice, read_many
from citewell.store.ports import MAX_TRANSACTION_ITEMS, Delete, Key, Ports, Put, Table
from citewell.store.records import batched
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs

_FILES_A_STEP = 200
_EXPORT_SECONDS = 8 * 86_400


class Upkeep:
    def __init__(
        self, ports: Ports, jobs: Jobs, indexer: Indexer, models: Models, tidy_graph: Callable[[Collection], bool]
    ) -> None:
        self._tidy_graph = tidy_graph
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._indexer = indexer
        self._models = models
        self._settings = models.settings

    def reindex(self, job: ReindexJob, budget: Budget) -> bool:
        """Embeds the files whose vectors have another model or size, then swaps in a new index. Queries go on."""
        store = FileStore(self._table, job.target, EVERYONE)
        working, cursor = job.state.working, job.state.after
        if not working:
            dimension = self._models.remote_dimension()
            ready = (file for file in store.in_id_order(cursor) if file.status == "ready")
            stale = (
                (file.id, derived.unembedded() if is_outdated else derived)
                for file in (measured(self._blobs, ready) if dimension else ready)
                if (derived := file.derived)
                and ((is_outdated := _is_outdated(derived, self._models, dimension)) or not derived.language)
            )
            working = dict(islice(stale, _FILES_A_STEP))
        if not working:
            return self._rebuild(job, dimension, budget)
        pack = PackWriter(self._blobs, job.target.packs_of(job.id))
        progress = embed(self._blobs, pack, working, self._models, budget)
        if progress.is_complete:

            def embedded(file: File) -> File:
                new = progress.derived[file.id]
                # Reprocessing may have read the file again meanwhile.
                return file.but(derived=new) if file.derived and file.derived.outline == new.outline else file

            store.update(working, embedded)
            total = count_files(self._table, job.target)["ready"]
            self._jobs.update(
                job, state=ReindexJob.State(after=max(working)), done=job.done + len(working), total=total
            )
        else:
            self._jobs.update(job, state=job.state.but(working=progress.derived))
        if progress.error and progress.derived == working:
            raise progress.error
        return False

    def _rebuild(self, job: ReindexJob, dimension: int | None, budget: Budget) -> bool:
        """False while a large collection has segments left for another step."""
        manifest = read_manifest(self._table, job.target)
        stale = [
            ref
            for ref in manifest.segments
            if not (ref.is_embedded_as(self._models.embedder_name_for) and dimension in (None, ref.dimension))
            or (job.done and not ref.languages)
        ]
        stale = stale or ([] if job.done else _damaged(self._indexer, manifest.refs))
        if not stale and (not job.done or manifest.passages > REBUILT_AT_ONCE):
            return True
        is_last = sum(ref.passages for ref in stale[:-1]) < REBUILT_AT_ONCE
        return self._indexer.alone(job.target, partial(Publisher.rebuild, stale=stale), budget) and is_last

    def compact(self, job: Job, budget: Budget) -> bool:
        """Folds the change log in, and has the bytes of deleted files leave storage."""
        collection = job.target
        position = last_change(self._table, collection)
        if not self._indexer.alone(collection, partial(Publisher.fold, budget=budget), budget):
            return False
        manifest = read_manifest(self._table, collection)
        if manifest.folded < position:
            return False
        self._trim_log(collection, manifest.folded)
        if not self._tidy_graph(collection):
            return False
        self._indexer.published(collection)
        if not self._fill_in_facts(collection, budget):
            return False
        swept = self._repack(job, budget)
        if swept:
            mark = {"folded": manifest.folded, "manifest": manifest.version, "has_facts": True}
            self._table.transact([Put(compacted_key(collection)._asdict() | mark)])
        return swept is not None

    def _fill_in_facts(self, collection: Collection, budget: Budget) -> bool:
        if "has_facts" in (self._table.get(compacted_key(collection)) or {}):
            return True
        store = FileStore(self._table, collection, EVERYONE)
        lacking = (file for file in store.in_id_order() if file.status == "ready" and not file.facts)
        for files in batched(with_facts(self._blobs, lacking), _FILES_A_STEP):
            store.update([file.id for file in files], partial(_with_facts_of, {file.id: file for file in files}))
            if budget.remaining() <= 0:
                return False
        return True

    def _trim_log(self, collection: Collection, folded: int) -> None:
        # The last folded entry stays, because the next number comes from it. Recent ones stay for runs in flight.
        cutoff = time.time() - self._settings.grace_seconds
        entries = LogEntry.scan(self._table, collection.partition, "change#")
        keys = [entry.key for entry in entries if entry.number < folded and entry.at < cutoff]
        # No run that quotes these is kept any more, and no export that has them.
        departed = Departed.scan(self._table, collection.partition, "departed#")
        keys += [
            file.key for file in departed if file.at < cutoff - max(self._settings.retention_seconds, _EXPORT_SECONDS)
        ]
        for old in batched(keys, MAX_TRANSACTION_ITEMS):
            self._table.transact(list(map(Delete, old)))

    def _repack(self, job: Job, budget: Budget) -> bool | None:
        """Whether every blob could be looked at, or `None` when there is more to do in another step."""
        collection, store = job.target, FileStore(self._table, job.target, EVERYONE)
        position = last_change(self._table, collection)
        sizes, live, saw_all = self._usage(job)
        holed = {key for key, size in sizes.items() if 0 < live[key] < size}
        records = store.in_id_order() if holed else ()
        movers = (file for file in records if any(piece.blob in holed for piece in file.slices))
        pack = PackWriter(self._blobs, collection.packs_of(job.id))
        for files in groups_by_size(movers, lambda file: [piece for piece in file.slices if piece.blob in holed]):
            data = read_many(self._blobs, [piece for file in files for piece in file.slices if piece.blob in holed])
            moved = {piece: pack.add(content) for piece, content in data.items()}
            pack.flush()
            store.update([file.id for file in files], partial(_relocated, moved))
            budget.check()
            if budget.remaining() <= 0:
                return None
        doomed = {key for key in sizes if key in holed or not live[key]}
        spared = doomed & {piece.blob for file in store.successors_since(position) for piece in file.slices}
        for keys in batched(doomed - spared, 1000):
            self._table.transact([discard(self._settings, *keys)])
        return saw_all and not spared

    def unused(self, job: Job, budget: Budget) -> list[str] | None:
        """The collection's blobs that nothing points to, or `None` if another indexer stayed at work."""
        segments: list[str] = []

        def find_segments(_: Publisher) -> None:
            live = {ref.blob for ref in read_manifest(self._table, job.target).refs}
            segments.extend(b.key for b in self._blobs.list(f"{job.target.folder}segments/") if b.key not in live)

        # Only the indexer writes segments, so under its lease none is on its way into the manifest.
        if not self._indexer.alone(job.target, find_segments, budget):
            return None
        position = last_change(self._table, job.target)
        sizes, live, _ = self._usage(job)
        for file in FileStore(self._table, job.target, EVERYONE).successors_since(position):
            live.update(piece.blob for piece in file.slices)
        return list({*segments, *(key for key in sizes if not live[key])})

    def _usage(self, job: Job) -> tuple[dict[str, int], Counter[str], bool]:
        """The sizes of the blobs that can gain no reference, the bytes in use of each, and whether those are all."""
        collection = job.target
        # Only the job that wrote a pack ever adds a reference to it, so the packs of ended jobs only lose them.
        busy = tuple(collection.packs_of(other.id) for other in self._jobs.open() if other.id != job.id)
        blobs = [blob for folder in ("packs/", "segments/") for blob in self._blobs.list(collection.folder + folder)]
        # An upload's bytes are stored before its job is, and a segment before its manifest.
        long_ago = time.time() - min(self._settings.grace_seconds, 900)

        @cache
        def is_done(writer_id: str) -> bool:
            writer = self._jobs.find(writer_id)
            return writer is not None and (writer.id == job.id or not writer.is_open)

        sizes = {
            blob.key: blob.size
            for blob in blobs
            if not blob.key.startswith(busy) and (blob.modified <= long_ago or is_done(blob.key.split("/")[-2]))
        }
        live = Counter({ref.blob: sizes.get(ref.blob, 1) for ref in read_manifest(self._table, collection).refs})
        for file in FileStore(self._table, collection, EVERYONE).in_id_order():
            for piece in file.slices:
                live[piece.blob] += piece.length
        return sizes, live, len(sizes) == len(blobs)


def _with_facts_of(read: dict[str, File], file: File) -> File:
    return file.but(facts=read[file.id].facts) if file.revision == read[file.id].revision else file


def _relocated(moved: dict[Slice, Slice], file: File) -> File:
    derived = file.derived
    if derived:
        text, outline, *vectors = (moved.get(piece, piece) for piece in derived.slices)
        derived = derived.model_copy(update={"text": text, "outline": outline, "vectors": tuple(vectors)})
    others = {name: _relocated(moved, other) for name, other in file.set_aside.items()}
    return file.but(original=file.original and moved.get(file.original, file.original), derived=derived, **others)


def _is_outdated(derived: Derived, models: Models, dimension: int | None) -> bool:
    return derived.embedder != models.embedder_name_for(derived.language) or dimension not in (None, derived.dimension)


def _damaged(indexer: Indexer, refs: Sequence[SegmentRef]) -> list[SegmentRef]:
    found = []
    for ref in refs:
        try:
            indexer.segments.check(ref)
        except DamagedSegment:
            found.append(ref)
    return found


def compacted_key(collection: Collection) -> Key:
    """The item that says how things stood at the last full compaction."""
    return Key(collection.partition, "compacted")


def needs_compacting(table: Table, collection: Collection) -> bool:
    then = table.get(compacted_key(collection)) or {"folded": 0, "manifest": 0, "has_facts": True}
    return "has_facts" not in then or (then["folded"], then["manifest"]) != (
        last_change(table, collection),
        read_manifest(table, collection).version,
    )
