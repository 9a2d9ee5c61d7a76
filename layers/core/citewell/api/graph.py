"""The knowledge graph of the files that the caller may see."""

from collections.abc import Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Query
from pydantic import Field, StringConstraints

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import (
    COLLECTION,
    Audience,
    Manager,
    PageRequest,
    Paging,
    Readable,
    Writable,
    page_of,
)
from citewell.errors import InvalidRequest
from citewell.graph.service import Graph
from citewell.shapes import graph as graph_shapes
from citewell.store.records import paged, position_in

router = new_router(prefix=COLLECTION, tags=["Graph"])

T = TypeVar("T")
Shown = TypeVar("Shown")
Graphs = Annotated[Graph, given.service(lambda services: services.graph)]
IdOrName = Annotated[str, StringConstraints(min_length=1, max_length=300)]
Words = Annotated[str | None, Query(max_length=300)]


class MergeRequest(Body):
    target: IdOrName = Field(description="The id or name of the entity that stays.", examples=["PostgreSQL"])
    sources: list[IdOrName] = Field(min_length=1, max_length=100, examples=[["Postgres"]])


def _page(ranked: Sequence[T], page: PageRequest, show: Callable[[T], Shown]) -> shapes.Page[Shown]:
    """These lists are ranked and have no key to resume from, so a cursor is a place in the list."""
    start = position_in(page.cursor) or "0"
    if not start.isdecimal():
        raise InvalidRequest("cursor: send the `next_cursor` of the previous page, unchanged.")
    places = paged(iter(range(int(start), len(ranked))), page.limit, lambda place: str(place + 1))
    return page_of(places, lambda place: show(ranked[place]))


@router.get("/graph/entities")
def list_entities(
    graphs: Graphs, audience: Audience, found: Readable, page: Paging, q: Words = None, type: Words = None
) -> shapes.Page[graph_shapes.Entity]:
    """Those in the most files first. `q` is part of a name or alias, in any case."""
    graph = graphs.visible(found, audience)
    return _page(graph.entities.search(q, type), page, graph.described)


@router.post("/graph/entities:merge")
def merge_entities(graphs: Graphs, found: Writable, audience: Audience, body: MergeRequest) -> graph_shapes.Merge:
    """The sources become aliases of the target, in every file, now and later."""
    return graphs.merge(found, audience, body.target, body.sources)


@router.get("/graph/entities/{entity_id}")
def get_entity(graphs: Graphs, audience: Audience, found: Readable, entity_id: str) -> graph_shapes.EntityInFull:
    """With its first 50 passages and relationships. An id that was merged away gives the entity that took it in."""
    graph = graphs.visible(found, audience)
    return graph.in_full(graph.entity(entity_id))


@router.get("/graph/entities/{entity_id}/passages")
def list_entity_passages(
    graphs: Graphs, audience: Audience, found: Readable, page: Paging, entity_id: str
) -> shapes.Page[graph_shapes.EntityPassage]:
    """Every passage that names the entity, in order of path."""
    graph = graphs.visible(found, audience)
    return _page(graph.entity(entity_id).rows.tolist(), page, graph.passage)


@router.get("/graph/entities/{entity_id}/relationships")
def list_relationships(
    graphs: Graphs, audience: Audience, found: Readable, page: Paging, entity_id: str
) -> shapes.Page[graph_shapes.Relationship]:
    """Those that a passage states, then co-mentions."""
    graph = graphs.visible(found, audience)
    return _page(graph.entities.relationships(graph.entity(entity_id)), page, graph.relationship)


@router.get("/graph/communities")
def list_communities(
    graphs: Graphs, audience: Audience, found: Readable, page: Paging
) -> shapes.Page[graph_shapes.Community]:
    """Groups of entities that are mentioned together, largest first."""
    graph = graphs.with_communities(found, audience)
    return _page(graph.communities, page, graph.summarized)


@router.get("/graph/duplicates")
def list_duplicates(
    graphs: Graphs, audience: Audience, found: Readable, page: Paging
) -> shapes.Page[graph_shapes.Duplicates]:
    """Entities whose names suggest that they are one. Nothing is merged until you ask."""
    return _page(graphs.visible(found, audience).duplicates, page, graph_shapes.Duplicates.of)


@router.get("/graph/merges")
def list_merges(graphs: Graphs, audience: Audience, found: Readable, page: Paging) -> shapes.Page[graph_shapes.Merge]:
    """Newest first."""
    return _page(graphs.history(found, audience), page, graph_shapes.Merge.of)


@router.post("/graph/merges/{merge_id}:undo")
def undo_merge(graphs: Graphs, found: Writable, audience: Audience, merge_id: str) -> graph_shapes.Merge:
    """The merge stays in the history, and no longer applies."""
    return graphs.undo(found, audience, merge_id)


@router.post("/graph:extract", status_code=202)
def extract_graph(graphs: Graphs, instance: given.Instance, key: Manager, found: Writable) -> shapes.Job:
    """Has the graph's models read whatever they have not read yet. New files start this job by themselves."""
    job = graphs.extract(found)
    return shapes.Job.of(instance.job_as_seen(key, job) or job)
