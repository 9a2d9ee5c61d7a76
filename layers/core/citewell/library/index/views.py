"""Opens a collection's index for a query, and starts its repair when it is damaged or out of date."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from citewell.errors import TooLarge, Unavailable
from citewell.library.files.change_log import snapshot_of
from citewell.library.files.jobs import ReindexJob
from citewell.models.catalog import Models
from citewell.search.snapshot import NO_EMBEDDER, DamagedSegment, Scope, SegmentRef, Snapshot
from citewell.store.collection import Collection
from citewell.store.ports import Table
from citewell.work.jobs import Jobs

if TYPE_CHECKING:
    from citewell.library.index.segments import Segments
    from citewell.search.segment import LoadedSegment
    from citewell.search.spread import Scanned
    from citewell.search.view import View


class Index:
    def __init__(self, table: Table, jobs: Jobs, segments: "Segments", models: Models) -> None:
        self._table = table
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

    def groups(self, snapshot: Snapshot) -> list[list[int]]:
        """The places of the segments that each function scans. Empty while one function holds them all."""
        most = self._models.settings.max_function_passages
        if not most or sum(ref.passages for ref in snapshot.segments) <= most:
            return []
        groups: list[list[int]] = []
        room = 0
        for place, ref in enumerate(snapshot.segments):
            if not groups or ref.passages > room:
                # Half of what it could hold, since a function may have to fetch its group in every round.
                groups, room = [*groups, []], most // 2
            groups[-1].append(place)
            room -= ref.passages
        return groups

    def view(self, collection: Collection, scope: Scope, snapshot: Snapshot | None = None) -> "View":
        snapshot = snapshot or self.pin(collection)
        if self.groups(snapshot):
            raise TooLarge(
                f"One function searches up to {self._models.settings.max_function_passages:,} passages "
                "(CITEWELL_MAX_FUNCTION_PASSAGES), and this collection has more. Start a research run instead.",
                code="collection_too_large",
            )
        with self._repairing(collection):
            return self._watched(collection, self._segments.view(snapshot, scope, self._models))

    def distant_view(
        self, collection: Collection, scope: Scope, snapshot: Snapshot, scanned: "Sequence[Scanned | None]"
    ) -> "View":
        with self._repairing(collection):
            return self._watched(collection, self._segments.distant_view(snapshot, scope, self._models, scanned))

    def segment(self, collection: Collection, ref: SegmentRef) -> "LoadedSegment":
        with self._repairing(collection):
            return self._segments.segment(ref)

    def _watched(self, collection: Collection, view: "View") -> "View":
        view.on_other_size = lambda: self._jobs.ensure(ReindexJob, collection)
        return view

    @contextmanager
    def _repairing(self, collection: Collection) -> Iterator[None]:
        try:
            yield
        except DamagedSegment:
            self._jobs.ensure(ReindexJob, collection)
            message = "A part of the index is damaged, and is being rebuilt from the stored files. Try again shortly."
            raise Unavailable(message, retry_after=2) from None
