"""The knowledge graph of the files that the caller may see."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Query
from pydantic import Field, StringConstraints

from citewell import shapes
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import (
    COLLECTION,
    App,
    Audience,
    Manager,
    PageRequest,
    Paging,
    Readable,
    Writable,
    page_json,
)
from citewell.api.replies import gives
from citewell.app.status import job_as_seen
from citewell.errors import InvalidRequest
from citewell.graph.visible import community_json, duplicates_json
from citewell.shapes import graph as graph_shapes
from citewell.store.records import paged, position_in

router = new_router(prefix=COLLECTION, tags=["Graph"])

T = TypeVar("T")
IdOrName = Annotated[str, StringConstraints(min_length=1, max_length=300)]
Words = Annotated[str | None, Query(max_length=300)]


class MergeRequest(Body):
    target: IdOrName = Field(description="The id or name of the entity that stays.", examples=["PostgreSQL"])
    sources: list[IdOrName] = Field(min_length=1, max_length=100, examples=[["Postgres"]])


def _page(ranked: Sequence[T], page: PageRequest, show: Callable[[T], Any]) -> dict[str, Any]:
    """These lists are ranked and have no key to resume from, so a cursor is a place in the list."""
    start = position_in(page.cursor) or "0"
    if not start.isdecimal():
        raise InvalidRequest("cursor: send the `next_cursor` of the previous page, unchanged.")
    places = paged(iter(range(int(start), len(ranked))), page.limit, lambda place: str(place + 1))
    return page_json(places, lambda place: show(ranked[place]))


@router.get("/graph/entities", **gives(shapes.Page[graph_shapes.Entity]))
def list_entities(
    app: App, audience: Audience, found: Readable, page: Paging, q: Words = None, type: Words = None
) -> dict[str, Any]:
    """Those in the most files first. `q` is part of a name or alias, in any case."""
    graph = app.graph.visible(found, audience)
    return _page(graph.search(q, type), page, graph.entity_json)


@router.post("/graph/entities:merge", **gives(graph_shapes.Merge))
def merge_entities(app: App, found: Writable, audience: Audience, body: MergeRequest) -> dict[str, Any]:
    """The sources become aliases of the target, in every file, now and later."""
    return app.graph.merge(found, audience, body.target, body.sources)


@router.get("/graph/entities/{entity_id}", **gives(graph_shapes.EntityInFull))
def get_entity(app: App, audience: Audience, found: Readable, entity_id: str) -> dict[str, Any]:
    """With its first 50 passages and relationships. An id that was merged away gives the entity that took it in."""
    graph = app.graph.visible(found, audience)
    return graph.entity_in_full(graph.entity(entity_id))


@router.get("/graph/entities/{entity_id}/passages", **gives(shapes.Page[graph_shapes.EntityPassage]))
def list_entity_passages(app: App, audience: Audience, found: Readable, page: Paging, entity_id: str) -> dict[str, Any]:
    """Every passage that names the entity, in order of path."""
    graph = app.graph.visible(found, audience)
    return _page(graph.entity(entity_id).rows, page, graph.passage_json)


@router.get("/graph/entities/{entity_id}/relationships", **gives(shapes.Page[graph_shapes.Relationship]))
def list_relationships(app: App, audience: Audience, found: Readable, page: Paging, entity_id: str) -> dict[str, Any]:
    """Those that a passage states, then co-mentions."""
    graph = app.graph.visible(found, audience)
    return _page(graph.entities.relationships(graph.entity(entity_id)), page, graph.relationship_json)


@router.get("/graph/communities", **gives(shapes.Page[graph_shapes.Community]))
def list_communities(app: App, audience: Audience, found: Readable, page: Paging) -> dict[str, Any]:
    """Groups of entities that are mentioned together, largest first."""
    return _page(app.graph.communities(found, audience), page, community_json)


@router.get("/graph/duplicates", **gives(shapes.Page[graph_shapes.Duplicates]))
def list_duplicates(app: App, audience: Audience, found: Readable, page: Paging) -> dict[str, Any]:
    """Entities whose names suggest that they are one. Nothing is merged until you ask."""
    return _page(app.graph.visible(found, audience).duplicates, page, duplicates_json)


@router.get("/graph/merges", **gives(shapes.Page[graph_shapes.Merge]))
def list_merges(app: App, audience: Audience, found: Readable, page: Paging) -> dict[str, Any]:
    """Newest first."""
    return _page(app.graph.history(found, audience), page, dict)


@router.post("/graph/merges/{merge_id}:undo", **gives(graph_shapes.Merge))
def undo_merge(app: App, found: Writable, audience: Audience, merge_id: str) -> dict[str, Any]:
    """The merge stays in the history, and no longer applies."""
    return app.graph.undo(found, audience, merge_id)


@router.post("/graph:extract", **gives(shapes.Job, 202))
def extract_graph(app: App, key: Manager, found: Writable) -> dict[str, Any]:
    """Has the graph's models read whatever they have not read yet. New files start this job by themselves."""
    job = app.graph.extract(found)
    return (job_as_seen(app.ports.table, key, job) or job).as_json()
