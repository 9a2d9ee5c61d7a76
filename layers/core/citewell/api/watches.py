"""Watches: standing questions. Every route needs a cluster key."""

from typing import Annotated

from fastapi import Depends
from pydantic import AfterValidator, Field

from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import COLLECTION, Admin, Administered, Paging, page_of
from citewell.api.research import QueryRequest
from citewell.research.modes.catalog import DEFAULT_MODE
from citewell.shapes import Page
from citewell.shapes.watches import Watch
from citewell.watches.service import Watches
from citewell.watches.watch import Name, Timing, When, check_size
from citewell.work.standing import Status

router = new_router(prefix=COLLECTION, tags=["Watches"])


def _auto_by_default(request: QueryRequest) -> QueryRequest:
    return request if "mode" in request.model_fields_set else request.model_copy(update={"mode": DEFAULT_MODE})


Request = Annotated[QueryRequest, AfterValidator(_auto_by_default), AfterValidator(check_size)]


class NewWatch(Timing, Body, frozen=True):
    name: Name
    request: Request
    when: When


class WatchChange(Timing, Body, frozen=True):
    """Only the fields that are sent change."""

    name: Name = Field(default_factory=str)
    request: Request | None = None
    when: When = Field(default_factory=str)
    status: Status = "active"


Service = Annotated[Watches, given.service(lambda services: services.watches)]


def _existing(watch_id: str, watches: Service, key: Admin, found: Administered) -> str:
    return watches.get(key, found, watch_id).id


Existing = Annotated[str, Depends(_existing)]


@router.post("/watches", status_code=201)
def create_watch(watches: Service, key: Admin, found: Administered, body: NewWatch) -> Watch:
    """Its first run starts now, or once the collection has a file, and only sets what later runs are compared with."""
    return Watch.of(watches.create(key, found, **dict(body)))


@router.get("/watches")
def list_watches(watches: Service, key: Admin, found: Administered, page: Paging) -> Page[Watch]:
    return page_of(watches.page(key, found, page.limit, page.cursor), Watch.of)


@router.get("/watches/{watch_id}")
def get_watch(watch_id: str, watches: Service, key: Admin, found: Administered) -> Watch:
    return Watch.of(watches.get(key, found, watch_id))


@router.patch("/watches/{watch_id}")
def update_watch(watch: Existing, watches: Service, key: Admin, found: Administered, body: WatchChange) -> Watch:
    """Another `request` starts afresh. That, or resuming it, makes this key the one that it runs as."""
    changes = {name: getattr(body, name) for name in body.model_fields_set}
    return Watch.of(watches.update(key, found, watch, **changes))


@router.delete("/watches/{watch_id}", status_code=204)
def delete_watch(watch_id: str, watches: Service, key: Admin, found: Administered) -> None:
    watches.delete(key, found, watch_id)


@router.post("/watches/{watch_id}:run", status_code=202)
def run_watch(watch_id: str, watches: Service, key: Admin, found: Administered) -> Watch:
    """The new run is `last_run_id`. If one is under way, the new one follows it."""
    return Watch.of(watches.run_now(key, found, watch_id))
