"""Namespaces, collections and their jobs."""

from itertools import groupby
from typing import Annotated

from fastapi import Depends, Path, Response
from pydantic import Field

from citewell import shapes
from citewell.access.keys import ApiKey
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import (
    COLLECTION,
    Manager,
    NamedPrincipals,
    Paging,
    Readable,
    Reader,
    Writable,
    page_of,
    within_reach,
)
from citewell.errors import NotFound
from citewell.library.files.store import FileStore
from citewell.store.collection import NAME_PATTERN, AccessControl, Collection
from citewell.store.ports import Table
from citewell.store.records import paged, position_in

router = new_router(tags=["Collections"])
Name = Annotated[str, Path(pattern=NAME_PATTERN)]


class CollectionSettings(Body):
    description: str | None = Field(None, max_length=4000, examples=["Incident reports of the platform team"])
    access_control: AccessControl = "none"


def _shown(
    table: Table, key: ApiKey, collection: Collection, principals: list[str] | None = None
) -> shapes.CollectionInfo:
    audience = key.audience_in(collection)
    if collection.access_control == "principals" and (principals or not key.has("manage")):
        audience = principals or key.allowed_principals or []
    return shapes.CollectionInfo.of(collection, files=FileStore(table, collection, audience).counts())


@router.get("/namespaces")
def list_namespaces(collections: given.Collections, key: Reader, page: Paging) -> shapes.Page[shapes.Namespace]:
    after = position_in(page.cursor)
    # "~" sorts after every name, so this skips the rest of that namespace.
    visible = (found for found in collections.scan(after=after and after + "/~") if key.reaches(found.full_name))
    names = (name for name, _ in groupby(visible, lambda found: found.namespace))
    return page_of(paged(names, page.limit, str), lambda name: shapes.Namespace(name=name))


@router.get("/namespaces/{namespace}/collections")
def list_collections(
    namespace: str, collections: given.Collections, table: given.Table, key: Reader, page: Paging
) -> shapes.Page[shapes.CollectionInfo]:
    found = collections.scan(f"{namespace}/", position_in(page.cursor))
    listing = paged((one for one in found if key.reaches(one.full_name)), page.limit, lambda one: one.full_name)
    return page_of(listing, lambda one: _shown(table, key, one))


async def _may_make(namespace: str, collection: str, key: Manager) -> None:
    within_reach(key, namespace, collection)


@router.put(
    COLLECTION,
    dependencies=[Depends(_may_make)],
    responses={201: {"model": shapes.CollectionInfo}},
)
def put_collection(
    namespace: Name,
    collection: Name,
    collections: given.Collections,
    table: given.Table,
    key: Manager,
    response: Response,
    body: CollectionSettings | None = None,
) -> shapes.CollectionInfo:
    """Makes the collection and its namespace, or changes the fields that are sent."""
    stored, created = collections.put(namespace, collection, body.model_dump(exclude_unset=True) if body else {})
    response.status_code = 201 if created else 200
    return _shown(table, key, stored)


@router.get(COLLECTION)
def get_collection(
    table: given.Table, key: Reader, principals: NamedPrincipals, found: Readable
) -> shapes.CollectionInfo:
    return _shown(table, key, found, principals)


@router.delete(COLLECTION, status_code=202)
def delete_collection(collections: given.Collections, key: Manager, found: Writable) -> shapes.Job:
    """The collection is gone at once. The job removes its data, and can be followed as a task."""
    return shapes.Job.of(collections.delete(found, key.audience_in(found)))


@router.get(COLLECTION + "/jobs/{job_id}")
def get_job(job_id: str, jobs: given.Jobs, instance: given.Instance, key: Reader, found: Readable) -> shapes.Job:
    job = jobs.find(job_id)
    # A key that cannot write names no principals here, so it sees no file.
    may_look = key.has("manage") or found.access_control == "none"
    is_here = job and job.collection and job.collection.home == found.home
    if job and is_here and may_look and (shown := instance.job_as_seen(key, job)):
        return shapes.Job.of(shown)
    raise NotFound(f"There is no job {job_id} in this collection.")
