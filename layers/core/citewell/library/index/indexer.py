"""The one publisher of a collection's index: adds staged files, merges segments and folds the change log in."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING

from citewell.clock import new_id
from citewell.library.files.change_log import Manifest, last_change, read_manifest, snapshot_of
from citewell.library.files.derived import indexed_files, measured
from citewell.library.files.facts import with_facts
from citewell.library.files.file import File
from citewell.library.files.store import FileEdit, FileStore
from citewell.library.index.garbage import discard
from citewell.library.index.merge_policy import TINY_PASSAGES, Space, by_space, next_merge
from citewell.library.ingest.groups import FileGroup, Outcome
from citewell.search.filters import FileAttributes
from citewell.search.snapshot import NO_EMBEDDER, Change, DamagedSegment, IndexedFile, SegmentRef, Snapshot
from citewell.settings import Settings
from citewell.store.collection import EVERYONE, Collection, collection_full
from citewell.store.ports import Check, Ports, Write
from citewell.store.records import retrying
from citewell.work.budget import Budget, Canceled
from citewell.work.cores import CORES
from citewell.work.events import Event
from citewell.work.jobs import Job, Jobs
from citewell.work.leases import lease

if TYPE_CHECKING:
    from citewell.library.index.segments import Segments

_GROUPS_A_SEGMENT = 8
_SEGMENTS_WHILE_BUSY = 16
"""While groups are on their way, fewer are not merged: what was merged now would soon be written again."""
_FETCHES_AT_ONCE = 4
_BUILT_AT_ONCE = 2
APART_FROM = 10_000
"""In passages. A rebuilt segment of this size repays the start of a process of its own."""
REBUILT_AT_ONCE = 1_000_000
"""In passages. It takes about a third of a function's 15 minutes."""


class Indexer:
    def __init__(
        self,
        settings: Settings,
        ports: Ports,
        jobs: Jobs,
        segments: "Segments",
        published: Callable[[Collection], None],
    ) -> None:
        self.settings = settings
        self.table = ports.table
        self.blobs = ports.blobs
        self.jobs = jobs
        self.segments = segments
        self.published = published

    def publish(self, collection: Collection) -> None:
        """Publishes whatever is staged, unless another indexer is at work: that one looks again before it leaves."""
        while _staged(self, collection):
            with lease(self.table, f"index#{collection.home}") as fence:
                if fence is None:
                    return
                Publisher(self, collection, fence).publish()

    def alone(self, collection: Collection, work: Callable[["Publisher"], None], budget: Budget) -> bool:
        """Does `work` as the collection's indexer. False when the budget ran out while another held the lease."""
        while budget.remaining() > 0:
            with lease(self.table, f"index#{collection.home}") as fence:
                if fence:
                    publisher = Publisher(self, collection, fence)
                    publisher.publish()
                    work(publisher)
            if fence:
                self.publish(collection)
                return True
            budget.check()
            time.sleep(0.2)
        return False


def _staged(indexer: Indexer, collection: Collection) -> list[FileGroup]:
    return list(
        islice(
            FileGroup.scan(indexer.table, collection.partition, "staged#", page=_GROUPS_A_SEGMENT), _GROUPS_A_SEGMENT
        )
    )


class Publisher:
    """What the holder of the lease may do. Every manifest write carries the fence."""

    def __init__(self, indexer: Indexer, collection: Collection, fence: Check) -> None:
        self._indexer = indexer
        self._table = indexer.table
        self._segments = indexer.segments
        self._collection = collection
        self._store = FileStore(indexer.table, collection, EVERYONE)
        self._fence = fence

    def publish(self) -> None:
        while groups := _staged(self._indexer, self._collection):
            try:
                groups = self._within_limit(groups)
                fresh = [group for group in groups if group.stage == "staged"]
                for group in fresh:
                    while group.in_place and retrying(partial(self._replace_some, group)):
                        pass
                applied = {group.name: self._applied(group, Outcome.applied_to) for group in groups}
                if fresh:
                    self._add(fresh, applied)
                for group in groups:
                    self._announce(group.stored() if group in fresh else group, applied[group.name])
                self._indexer.published(self._collection)
                while doomed := next_merge((manifest := self._manifest()).segments):
                    if len(manifest.segments) < _SEGMENTS_WHILE_BUSY and self._expects_more():
                        break
                    snapshot = snapshot_of(self._table, self._collection, manifest)
                    self._swap(manifest, doomed, [self._write(self._live(doomed, snapshot), doomed[0].space)])
            except DamagedSegment as damage:
                self.rebuild([damage.segment])

    def publish_keywords(self, group: FileGroup) -> None:
        """Makes a parsed group searchable in an early segment, which goes when the group itself is published."""
        if FileGroup.load(self._table, group.key) is None:
            return
        manifest, applied = self._manifest(), self._applied(group, Outcome.applied_early)
        files = [applied[made.file_id] for made in group.outcomes if made.derived and made.file_id in applied]
        if files and group.name not in manifest.early:
            ref = self._write(indexed_files(self._indexer.blobs, files), (NO_EMBEDDER, None))
            self._table.transact([self._fence, manifest.but(early=manifest.early | {group.name: ref}).put()])
        self._apply(group, Outcome.applied_early, applied)

    def fold(self, budget: Budget | None = None) -> None:
        """Rewrites the segments that the log's tail touches, so that queries no longer have to read it.

        When the budget runs out, the manifest's `folded` stops before the first change that is left.
        """
        manifest = self._manifest()
        snapshot = snapshot_of(self._table, self._collection, manifest)
        successors: dict[SegmentRef, SegmentRef] = {}
        folded = snapshot.position
        try:
            for first, ref in self._touched(manifest.refs, snapshot):
                if successors and budget and budget.remaining() <= 0:
                    folded = max(first - 1, manifest.folded)
                    break
                successors[ref] = self._write(self._live([ref], snapshot), ref.space)
        except DamagedSegment as damage:
            self.rebuild([damage.segment])
            return
        if snapshot.changes or successors:
            early = {name: successors.get(ref, ref) for name, ref in manifest.early.items()}
            self._swap(manifest.but(folded=folded, early=early), list(successors), list(successors.values()))

    def _touched(self, refs: Sequence[SegmentRef], snapshot: Snapshot) -> list[tuple[int, SegmentRef]]:
        """The segments that would come out otherwise, each with the number of its first change, in that order."""
        numbered = list(enumerate(snapshot.changes, snapshot.position - len(snapshot.changes) + 1))
        firsts = {(change.file_id, change.revision): number for number, change in reversed(numbered)}
        latest = {(change.file_id, change.revision): change for change in snapshot.changes}

        def first_change(ref: SegmentRef) -> int | None:
            numbers = [
                firsts[file.id, file.revision]
                for file in (self._segments.attributes(ref) if latest else ())
                if (change := latest.get((file.id, file.revision)))
                and (change.deleted or _labels(change) != _labels(file))
            ]
            return min(numbers, default=None if ref.has_names else snapshot.position + 1)

        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            found = zip(pool.map(first_change, refs), refs, strict=True)
            return sorted(((first, ref) for first, ref in found if first is not None), key=lambda pair: pair[0])

    def rebuild(self, stale: Sequence[SegmentRef] = ()) -> None:
        """Builds the index again from the stored files, with no model called.

        Of a collection that is too large for one step, only the first of the `stale` segments.
        """
        for group in FileGroup.scan(self._table, self._collection.partition, "staged#"):
            if group.stage == "published":
                self._announce(group, self._applied(group, Outcome.applied_to))
        manifest = self._manifest()
        # Read before the files: a change that the scan misses is then still in the tail.
        position = last_change(self._table, self._collection)
        sizes = accumulate((ref.passages for ref in stale), initial=0)
        chosen = {ref for ref, before in zip(stale, sizes, strict=False) if before < REBUILT_AT_ONCE}
        kept, indexed = [], set[tuple[str, int]]()
        for ref in manifest.segments if chosen and manifest.passages > REBUILT_AT_ONCE else ():
            with suppress(DamagedSegment):
                if ref not in chosen:
                    indexed.update((file.id, file.revision) for file in self._segments.attributes(ref))
                    kept.append(ref)
        ready = (file for file in self._store.in_id_order() if file.status == "ready")
        built = self._segments_of(file for file in ready if (file.id, file.revision) not in indexed)
        early = (
            [file.id for file in self._store.in_id_order() if file.in_progress and file.searchable]
            if manifest.early
            else []
        )
        self._store.update(early, lambda file: file.but(has_keywords=False))
        replaced = [ref for ref in manifest.refs if ref not in kept]
        self._swap(manifest if kept else manifest.but(folded=position), replaced, built)

    def _within_limit(self, groups: list[FileGroup]) -> list[FileGroup]:
        """Fails the files that the collection has no room for. Only now is it known how many passages they have."""
        most = self._indexer.settings.max_collection_passages
        if most is None:
            return groups
        new = [group for group in groups if group.stage == "staged" and not group.in_place]
        fresh = [made.derived for group in new for made in group.outcomes if made.derived]
        if self._manifest().passages + sum(derived.passages for derived in fresh) <= most:
            return groups
        self.fold()
        room = most - self._manifest().passages

        def fitted(made: Outcome) -> Outcome:
            nonlocal room
            if made.derived and made.derived.passages > room:
                return made.model_copy(update={"derived": None, "error": collection_full(most).failure()})
            room -= made.derived.passages if made.derived else 0
            return made

        return [group.but(outcomes=tuple(map(fitted, group.outcomes))) if group in new else group for group in groups]

    def _expects_more(self) -> bool:
        return any(self._table.query(self._collection.partition, kind, limit=1).items for kind in ("part#", "staged#"))

    def _add(self, groups: Sequence[FileGroup], applied: Mapping[str, Mapping[str, File]]) -> None:
        manifest = self._manifest()
        good = ((group.name, made.file_id) for group in groups for made in group.outcomes if not made.error)
        files = [applied[name][file_id] for name, file_id in good if file_id in applied[name]]
        absorbed, added = self._segments_with(manifest, files)
        absorbed += [manifest.early[group.name] for group in groups if group.name in manifest.early]
        self._swap(manifest, absorbed, added, *(group.but(stage="published").put() for group in groups))

    def _replace_some(self, group: FileGroup) -> bool:
        """For files read in place, the index and the records change in one transaction. False if none is left."""
        manifest, edit, files = self._manifest(), FileEdit(self._store), list[File]()
        outcomes = [made for made in group.outcomes if not made.error]
        for made, file in zip(outcomes, self._store.by_ids([made.file_id for made in outcomes]), strict=True):
            if file and made.is_for(file) and not edit.is_full:
                files += with_facts(self._indexer.blobs, [made.applied_to(file)])
                edit.save(file, files[-1])
        if files:
            swap = self._swapping(manifest, *self._segments_with(manifest, files))
            edit.commit(*swap, Event.of_edit(self._collection).put())
        return bool(files)

    def _segments_with(self, manifest: Manifest, files: list[File]) -> tuple[list[SegmentRef], list[SegmentRef]]:
        """The tiny segments that are absorbed, and the new ones that hold those and the files."""
        ids = {file.id for file in files}
        added: list[SegmentRef] = []
        absorbed: list[SegmentRef] = []
        for space, some in by_space(measured(self._indexer.blobs, files)):
            tiny = [ref for ref in manifest.segments if ref.space == space and ref.passages < TINY_PASSAGES]
            tiny = [ref for ref in tiny if ref not in absorbed]
            older = self._live(tiny, snapshot_of(self._table, self._collection, manifest)) if tiny else ()
            older = (file for file in older if file.attributes.id not in ids)
            added.append(self._write(chain(older, indexed_files(self._indexer.blobs, some)), space))
            absorbed += tiny
        return absorbed, added

    def _announce(self, group: FileGroup, applied: Mapping[str, File]) -> None:
        """`ready` follows publication, so that it means the next query finds the file."""
        self._apply(group, Outcome.applied_to, applied)
        failures = sum(outcome.error is not None for outcome in group.outcomes)

        def advance(job: Job) -> Job:
            failed = (job.result or {}).get("files_failed", 0) + failures
            job = job.but(done=job.done + len(group.outcomes), result={"files_failed": failed})
            return job.ended("succeeded") if job.done >= job.total else job

        with suppress(Canceled):
            self._indexer.jobs.change(group.job_id, advance, lambda: [group.delete()])
            return
        self._table.transact([group.delete()])

    def _applied(self, group: FileGroup, apply: Callable[[Outcome, File], File]) -> dict[str, File]:
        """By id, the files that are still waiting for the group, as they are going to be."""
        pairs = zip(group.outcomes, self._store.by_ids([made.file_id for made in group.outcomes]), strict=True)
        files = (apply(made, file) for made, file in pairs if file and made.is_for(file))
        return {file.id: file for file in with_facts(self._indexer.blobs, files)}

    def _apply(self, group: FileGroup, apply: Callable[[Outcome, File], File], applied: Mapping[str, File]) -> None:
        outcomes = {outcome.file_id: outcome for outcome in group.outcomes}

        def announced(file: File) -> File:
            made = outcomes[file.id]
            return apply(made, file).but(facts=applied[file.id].facts) if made.is_for(file) else file

        self._store.update(applied, announced)

    def _segments_of(self, files: Iterable[File]) -> list[SegmentRef]:
        blobs = self._indexer.blobs

        def write(space: Space, some: list[File]) -> SegmentRef:
            passages = sum(file.derived.passages for file in some if file.derived)
            return self._write(indexed_files(blobs, some), space, apart=CORES > 1 and passages >= APART_FROM)

        built: list[Future[SegmentRef]] = []
        with ThreadPoolExecutor(at_once := min(CORES, _BUILT_AT_ONCE)) as pool:
            for space, some in by_space(measured(blobs, files)):
                if len(built) >= at_once:
                    # Or all the files' records would wait in memory.
                    built[-at_once].result()
                built.append(pool.submit(write, space, some))
        return [one.result() for one in built]

    def _live(self, refs: Sequence[SegmentRef], snapshot: Snapshot) -> Iterator[IndexedFile]:
        latest = {(change.file_id, change.revision): change for change in snapshot.changes}
        for file in chain.from_iterable(map(self._segments.files, refs)):
            change = latest.get((file.attributes.id, file.attributes.revision))
            if change is None:
                yield file
            elif not change.deleted:
                edited = {"metadata": change.metadata, "principals": change.principals}
                yield file._replace(attributes=file.attributes.model_copy(update=edited))

    def _manifest(self) -> Manifest:
        return read_manifest(self._table, self._collection)

    def _write(self, files: Iterable[IndexedFile], space: Space, apart: bool = False) -> SegmentRef:
        embedder, dimension = space
        ref = self._segments.write(f"{self._collection.folder}segments/{new_id('seg')}", files, embedder, apart)
        return ref.model_copy(update={"dimension": dimension})

    def _swap(self, manifest: Manifest, old: Sequence[SegmentRef], new: Sequence[SegmentRef], *also: Write) -> None:
        self._table.transact([*self._swapping(manifest, old, new), *also])

    def _swapping(self, manifest: Manifest, old: Sequence[SegmentRef], new: Sequence[SegmentRef]) -> list[Write]:
        kept = tuple(ref for ref in (*manifest.segments, *new) if ref.files and ref not in old and ref.embedder)
        manifest = manifest.but(
            early={name: ref for name, ref in manifest.early.items() if ref.files and ref not in old}
        )
        dropped = [ref.blob for ref in (*old, *new) if ref not in (*kept, *manifest.early.values())]
        garbage = [discard(self._indexer.settings, *dropped)] if dropped else []
        return [self._fence, manifest.but(segments=kept).put(), *garbage]


def _labels(file: Change | FileAttributes) -> str:
    """As text, because 1 and true are equal in Python, and not in a filter."""
    return repr((file.metadata, file.principals))
