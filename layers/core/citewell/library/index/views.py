"""Opens a collection's index for a query, and starts its repair when it is damaged or out of date."""

from typing import TYPE_CHECKING

from citewell.errors import Unavailable
from citewell.library.files.change_log import snapshot_of
from citewell.library.files.jobs import ReindexJob
from citewell.models.catalog import Models
from citewell.search.snapshot import NO_EMBEDDER, DamagedSegment, Scope, Snapshot
from citewell.store.collection import Collection
from citewell.store.ports import Table
from citewell.work.jobs import Jobs

if TYPE_CHECKING:
    from citewell.library.index.segments import Segments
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
        if any(ref.embedder not in (self._models.embedder_name, NO_EMBEDDER) for ref in snapshot.segments):
            self._jobs.ensure(ReindexJob, collection)
        return snapshot

    def view(self, collection: Collection, scope: Scope, snapshot: Snapshot | None = None) -> "View":
        try:
            view = self._segments.view(snapshot or self.pin(collection), scope, self._models)
        except DamagedSegment:
            self._jobs.ensure(ReindexJob, collection)
            message = "A part of the index is damaged, and is being rebuilt from the stored files. Try again shortly."
            raise Unavailable(message, retry_after=2) from None
        view.on_other_size = lambda: self._jobs.ensure(ReindexJob, collection)
        return view
