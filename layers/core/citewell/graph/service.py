"""A collection's knowledge graph: reading it, merging its duplicates, and having models add to it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from citewell.errors import InvalidRequest, NotFound, TooLarge
from citewell.graph.enrichment import Enrichment
from citewell.graph.jobs import GraphJob
from citewell.graph.merges import Merge, read_merges
from citewell.graph.notes import Sidecars
from citewell.graph.stored import stamp
from citewell.library.files.change_log import snapshot_of
from citewell.library.index.views import Index
from citewell.models.catalog import Models
from citewell.search.snapshot import Scope
from citewell.shapes import graph as shapes
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Ports, Put
from citewell.store.records import retrying
from citewell.store.root import guard_write
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs

if TYPE_CHECKING:
    from citewell.graph.visible import VisibleGraph

_CACHED_GRAPHS = 4


@dataclass
class _Slot:
    """Its lock has one thread build the graph while others that want the same one wait."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    state: object = None
    graph: "VisibleGraph | None" = None


class Graph:
    def __init__(self, ports: Ports, jobs: Jobs, models: Models, index: Callable[[], Index]) -> None:
        """`index` is called on first use: a function that only calls `changed` has no search libraries."""
        self._ports = ports
        self._table = ports.table
        self._jobs = jobs
        self._models = models
        self._index = index
        self._lock = threading.Lock()
        self._cached: OrderedDict[Hashable, _Slot] = OrderedDict()

    def visible(self, collection: Collection, principals: list[str] | None) -> "VisibleGraph":
        """Joined from the segments' names, once for each state of the collection and set of principals."""
        from citewell.graph.visible import VisibleGraph, occurrences_seen

        scope = Scope(principals=None if principals is None else sorted(set(principals)))
        snapshot, merges = snapshot_of(self._table, collection), read_merges(self._table, collection)
        most = self._models.settings.max_graph_passages
        if most and sum(ref.passages for ref in snapshot.segments) > most:
            message = f"The graph is built for up to {most:,} passages (CITEWELL_MAX_GRAPH_PASSAGES)."
            raise TooLarge(
                f"{message} This collection has more. Search and research still work.", code="graph_too_large"
            )
        sidecars = Sidecars(self._ports, collection)
        state = snapshot.segments, snapshot.position, sidecars.keys()
        key = collection.home, scope.model_dump_json()
        with self._lock:
            slot = self._cached.setdefault(key, _Slot())
            self._cached.move_to_end(key)
            if len(self._cached) > _CACHED_GRAPHS:
                self._cached.popitem(last=False)
        with slot.lock:
            if slot.graph is None or slot.state != state:
                view = self._index().view(collection, scope, snapshot)
                slot.graph = None
                slot.graph = VisibleGraph(view, occurrences_seen(view, sidecars.read()), merges)
                slot.state = state
            elif slot.graph.merges != merges:
                slot.graph = VisibleGraph(slot.graph.view, slot.graph.entities.occurrences, merges)
            return slot.graph

    def with_communities(self, collection: Collection, principals: list[str] | None) -> "VisibleGraph":
        graph = self.visible(collection, principals)
        if "communities" not in vars(graph) and graph.communities:
            stamp(self._table, collection, "last_community_detection_at")
        return graph

    def merge(
        self, collection: Collection, principals: list[str] | None, target: str, sources: Sequence[str]
    ) -> shapes.Merge:
        graph = self.visible(collection, principals)
        kept = graph.entity(target).id
        merged = tuple(dict.fromkeys(found for source in sources if (found := graph.entity(source).id) != kept))
        if not merged:
            raise InvalidRequest(
                "sources: name at least one entity that is not the target, nor already merged into it."
            )
        merge = Merge(partition=collection.partition, target=kept, sources=merged)
        retrying(partial(self._save, collection, merge))
        stamp(self._table, collection, "last_entity_merge_at")
        shown = graph.merge(merge)
        assert shown, "its entities were just found"
        return shown

    def history(self, collection: Collection, principals: list[str] | None) -> list[shapes.Merge]:
        """Newest first. An imported record is free-form, so it shows only to those from whom nothing is hidden."""
        graph = self.visible(collection, principals)
        merges = (m for m in reversed(graph.merges) if m.imported is None or principals is None)
        return [shown for merge in merges if (shown := graph.merge(merge))]

    def undo(self, collection: Collection, principals: list[str] | None, merge_id: str) -> shapes.Merge:
        graph = self.visible(collection, principals)
        for merge in graph.merges:
            undone = merge.but(undone_at=merge.undone_at or time.time())
            if merge.id == merge_id and merge.imported is None and (shown := graph.merge(undone)):
                retrying(partial(self._save, collection, undone))
                return shown
        raise NotFound("There is no such merge that can be undone.")

    def _save(self, collection: Collection, merge: Merge) -> None:
        self._table.transact([guard_write(self._table, collection), Put(merge.item())])

    @property
    def has_models(self) -> bool:
        settings = self._models.settings.models
        return bool(settings.extraction_model or settings.relationship_model)

    def changed(self, collection: Collection) -> None:
        """Has the models, if any are set, read what is new."""
        if self.has_models:
            self._jobs.ensure(GraphJob, collection)

    def tidy(self, collection: Collection) -> bool:
        return Sidecars(self._ports, collection).tidy()

    def extract(self, collection: Collection) -> Job:
        if not self.has_models:
            raise InvalidRequest("This cluster has no model for the graph: set EXTRACTION_MODEL or RELATIONSHIP_MODEL.")
        return self._jobs.ensure(GraphJob, collection)

    def enrich(self, job: GraphJob, budget: Budget) -> bool:
        view = self._index().view(job.target, Scope(principals=EVERYONE))
        enrichment = Enrichment(self._ports, self._jobs, self._models, job, budget)
        return enrichment.step(view, partial(self.visible, job.target, None))
