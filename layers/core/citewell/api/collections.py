"""Namespaces, collections and their jobs."""

from itertools import groupby
from typing import Annotated, Any

from fastapi import Depends, Path, Response
from pydantic import Field

from citewell import shapes
from citewell.access.key import ApiKey
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import (
    COLLECTION,
    App,
    Manager,
    NamedPrincipals,
    Paging,
    Readable,
    Reader,
    Writable,
    page_json,
    within_reach,
)
from citewell.api.replies import gives
from citewell.app.services import Services
from citewell.app.status import job_as_seen
from citewell.errors import NotFound
from citewell.store.collection import NAME_PATTERN, AccessControl, Collection
from citewell.store.records import paged, position_in

router = new_router(tags=["Collections"])
Name = Annotated[str, Path(pattern=NAME_PATTERN)]


class CollectionSettings(Body):
    description: str | None = Field(None, max_length=4000, examples=["Incident reports of the platform team"])
    access_control: AccessControl = "none"


def _shown(app: Services, key: ApiKey, collection: Collection, principals: list[str] | None = None) -> dict[str, Any]:
    audience = key.audience_in(collection)
    if collection.access_control == "principals" and (principals or not key.has("manage")):
        audience = principals or key.allowed_principals or []
    return collection.as_json(app.files(collection, audience).counts())


@router.get("/namespaces", **gives(shapes.Page[shapes.Namespace]))
def list_namespaces(app: App, key: Reader, page: Paging) -> dict[str, Any]:
    after = position_in(page.cursor)
    # "~" sorts after every name, so this skips the rest of that namespace.
    visible = (found for found in app.collections.scan(after=after and after + "/~") if key.reaches(found.full_name))
    names = (name for name, _ in groupby(visible, lambda found: found.namespace))
    return page_json(paged(names, page.limit, str), lambda name: {"name": name})


@router.get("/namespaces/{namespace}/collections", **gives(shapes.Page[shapes.CollectionInfo]))
def list_collections(namespace: str, app: App, key: Reader, page: Paging) -> dict[str, Any]:
    found = app.collections.scan(f"{namespace}/", position_in(page.cursor))
    listing = paged((one for one in found if key.reaches(one.full_name)), page.limit, lambda one: one.full_name)
    return page_json(listing, lambda one: _shown(app, key, one))


async def _may_make(namespace: str, collection: str, key: Manager) -> None:
    within_reach(key, namespace, collection)


@router.put(
    COLLECTION,
    dependencies=[Depends(_may_make)],
    response_model=None,
    responses={200: {"model": shapes.CollectionInfo}, 201: {"model": shapes.CollectionInfo}},
)
def put_collection(
    namespace: Name,
    collection: Name,
    app: App,
    key: Manager,
    response: Response,
    body: CollectionSettings | None = None,
) -> dict[str, Any]:
    """Makes the collection and its namespace, or changes the fields that are sent."""
    stored, created = app.collections.put(namespace, collection, body.model_dump(exclude_unset=True) if body else {})
    response.status_code = 201 if created else 200
    return _shown(app, key, stored)


@router.get(COLLECTION, **gives(shapes.CollectionInfo))
def get_collection(app: App, key: Reader, principals: NamedPrincipals, found: Readable) -> dict[str, Any]:
    return _shown(app, key, found, principals)


@router.delete(COLLECTION, **gives(shapes.Job, 202))
def delete_collection(app: App, key: Manager, found: Writable) -> dict[str, Any]:
    """The collection is gone at once. The job removes its data, and can be followed as a task."""
    return app.collections.delete(found, key.audience_in(found)).as_json()


@router.get(COLLECTION + "/jobs/{job_id}", **gives(shapes.Job))
def get_job(job_id: str, app: App, key: Reader, found: Readable) -> dict[str, Any]:
    job = app.jobs.find(job_id)
    # A key that cannot write names no principals here, so it sees no file.
    may_look = key.has("manage") or found.access_control == "none"
    is_here = job and job.collection and job.collection.home == found.home
    if job and is_here and may_look and (shown := job_as_seen(app.ports.table, key, job)):
        return shown.as_json()
    raise NotFound(f"There is no job {job_id} in this collection.")
