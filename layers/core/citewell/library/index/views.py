"""Opens a collection's index for a query, and starts its repair when it is damaged or out of date."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate, chain, groupby
from math import ceil, inf
from typing import TYPE_CHECKING

from citewell.clock import new_id
from citewell.errors import TooLarge, Unavailable
from citewell.library.files.change_log import snapshot_of
from citewell.library.files.derived import indexed_files, measured
from citewell.library.files.file import File
from citewell.library.files.jobs import ReindexJob
from citewell.library.files.store import FileStore
from citewell.library.index.merge_policy import by_space
from citewell.models.catalog import Models
from citewell.search.snapshot import NO_EMBEDDER, DamagedSegment, IndexedFile, Scope, SegmentRef, Snapshot
from citewell.store.collection import Collection
from citewell.store.ports import Ports
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs

if TYPE_CHECKING:
    from citewell.library.index.segments import Segments
    from citewell.search.view import View

MAX_GROUPS = 40
"""As many as an inline Map state runs at once."""
_FETCHES_AT_ONCE = 16


class Index:
    def __init__(self, ports: Ports, jobs: Jobs, segments: "Segments", models: Models) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._segments = segments
        self._models = models

    def pin(self, collection: Collection, *, early: bool = False) -> Snapshot:
        """The index as it is now, readable for the grace period. `early` adds the files that have no vectors yet."""
        snapshot = snapshot_of(self._table, collection, early=early)
        embedded = (ref for ref in snapshot.segments if ref.embedder != NO_EMBEDDER)
        if not all(ref.is_embedded_as(self._models.embedder_name_for) for ref in embedded):
            self._jobs.ensure(ReindexJob, collection)
        return snapshot

    def is_large(self, snapshot: Snapshot) -> bool:
        """More than one function holds."""
        return sum(ref.passages for ref in snapshot.segments) > (self._models.settings.max_function_passages or inf)

    def groups(self, snapshot: Snapshot) -> list[list[int]]:
        """The places of the segments that each function takes, of a large collection."""
        sizes, most = [ref.passages for ref in snapshot.segments], self._models.settings.max_function_passages or inf
        if (total := sum(sizes)) > MAX_GROUPS * most:
            raise TooLarge(
                f"A run covers up to {MAX_GROUPS * most:,} passages, in {MAX_GROUPS} functions of {most:,} "
                f"(CITEWELL_MAX_FUNCTION_PASSAGES), and this collection has {total:,}. Split it by team or by year.",
                code="collection_too_large",
            )
        # Half of what a function could hold, since it may have to fetch its group in every round.
        count = min(ceil(2 * total / most), MAX_GROUPS)
        shares = [min(before * count // max(total, 1), count - 1) for before in accumulate(sizes, initial=0)]
        return [list(places) for _, places in groupby(range(len(sizes)), shares.__getitem__)] or [[]]

    def view(self, collection: Collection, scope: Scope, snapshot: Snapshot | None = None) -> "View":
        snapshot = snapshot or self.pin(collection)
        if self.is_large(snapshot):
            raise TooLarge(
                f"One function searches up to {self._models.settings.max_function_passages:,} passages "
                "(CITEWELL_MAX_FUNCTION_PASSAGES), and this collection has more. Start a research run instead.",
                code="collection_too_large",
            )
        return self.view_of_part(collection, scope, snapshot)

    def view_of_part(
        self, collection: Collection, scope: Scope, snapshot: Snapshot, extracts: Sequence[SegmentRef] = ()
    ) -> "View":
        """For a run, which settled in planning how much each of its functions takes."""
        with self._repairing(collection):
            view = self._segments.view(snapshot, scope, self._models, extracts)
        view.on_other_size = lambda: self._jobs.ensure(ReindexJob, collection)
        return view

    def extract(
        self, collection: Collection, scope: Scope, file_ids: Iterable[str], folder: str, budget: Budget
    ) -> list[SegmentRef]:
        """Segments in `folder` with just these files, from their packs, so that no large segment is fetched."""
        records = FileStore(self._table, collection, scope.principals).by_ids(sorted(set(file_ids)))
        ready = (file for file in records if file and file.status == "ready")

        def read(files: list[File]) -> list[IndexedFile]:
            budget.check()
            return list(indexed_files(self._blobs, files))

        refs = []
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            for (embedder, _), files in by_space(measured(self._blobs, ready)):
                packs = [list(own) for _, own in groupby(files, lambda file: file.derived and file.derived.text.blob)]
                copies = chain.from_iterable(pool.map(read, packs))
                refs.append(self._segments.write(folder + new_id("seg"), copies, embedder))
        return refs

    @contextmanager
    def _repairing(self, collection: Collection) -> Iterator[None]:
        try:
            yield
        except DamagedSegment:
            self._jobs.ensure(ReindexJob, collection)
            message = "A part of the index is damaged, and is being rebuilt from the stored files. Try again shortly."
            raise Unavailable(message, retry_after=2) from None
