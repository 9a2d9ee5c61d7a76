"""The checks that routes share, in the contract's order: key, permission, collection, and only then the fields."""

import csv
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, TypeVar

from fastapi import Depends, Header, Query, Request

from citewell.access.keys import ApiKey
from citewell.api import given
from citewell.api.bodies import parse_json
from citewell.errors import InvalidRequest
from citewell.library.files.collections import no_such_collection
from citewell.library.files.store import FileStore
from citewell.research.runs.query import require_privileges
from citewell.shapes import Page
from citewell.shapes.admin import Permission
from citewell.store.collection import Collection
from citewell.store.records import Listing

COLLECTION = "/namespaces/{namespace}/collections/{collection}"

T = TypeVar("T")
Shown = TypeVar("Shown")


def key_with(permission: Permission) -> Callable[[Request], Coroutine[Any, Any, ApiKey]]:
    async def permitted(request: Request) -> ApiKey:
        key: ApiKey = request.state.key
        key.require(permission)
        return key

    return permitted


Reader = Annotated[ApiKey, Depends(key_with("read"))]
Manager = Annotated[ApiKey, Depends(key_with("manage"))]
Admin = Annotated[ApiKey, Depends(key_with("admin"))]


async def _json_body(request: Request, key: Reader) -> dict[str, Any]:
    """A query's body before validation, with the permissions that it needs checked."""
    body = None
    with suppress(ValueError):
        body = parse_json(await request.body())
    if not isinstance(body, dict):
        return {}
    require_privileges(key, body)
    if isinstance(principals := body.get("principals"), list):
        key.require_principals([name for name in principals if isinstance(name, str)])
    return body


QueryJson = Annotated[dict[str, Any], Depends(_json_body)]


async def _principals_in_header(
    key: Reader,
    named: Annotated[
        list[str] | None,
        Header(alias="Citewell-Principals", description="With commas. Without it, the key's `allowed_principals`."),
    ] = None,
) -> list[str] | None:
    """For chat and MCP, whose callers cannot add a field to a body, and whose models must not choose."""
    if named is None:
        return key.allowed_principals or None
    try:
        # A header's bytes arrive as Latin-1.
        fields = next(csv.reader([",".join(named).encode("latin-1").decode()], skipinitialspace=True), [])
    except (UnicodeError, csv.Error):
        raise InvalidRequest("Citewell-Principals: must be names in UTF-8, with commas between them.") from None
    principals = [name for field in fields if (name := field.strip())]
    key.require_principals(principals)
    # An empty header names nobody. It must not stand for all that the key may name.
    return principals or None


HeaderPrincipals = Annotated[list[str] | None, Depends(_principals_in_header)]


def within_reach(key: ApiKey, namespace: str, collection: str) -> str:
    if not key.reaches(full_name := f"{namespace}/{collection}"):
        raise no_such_collection(full_name)
    return full_name


def readable(namespace: str, collection: str, key: Reader, collections: given.Collections) -> Collection:
    return collections.get(within_reach(key, namespace, collection))


def _queried(namespace: str, collection: str, key: Reader, _: QueryJson, collections: given.Collections) -> Collection:
    return readable(namespace, collection, key, collections)


def _writable(namespace: str, collection: str, key: Manager, collections: given.Collections) -> Collection:
    return collections.get(within_reach(key, namespace, collection), writing=True)


def _administered(namespace: str, collection: str, key: Admin, collections: given.Collections) -> Collection:
    return readable(namespace, collection, key, collections)


Administered = Annotated[Collection, Depends(_administered)]
Readable = Annotated[Collection, Depends(readable)]
Queried = Annotated[Collection, Depends(_queried)]
Writable = Annotated[Collection, Depends(_writable)]


async def _named_principals(key: Reader, principals: Annotated[list[str] | None, Query()] = None) -> list[str] | None:
    key.require_principals(principals or [])
    return principals


NamedPrincipals = Annotated[list[str] | None, Depends(_named_principals)]


async def _audience(key: Reader, principals: NamedPrincipals, collection: Readable) -> list[str] | None:
    if principals is None and key.has("manage"):
        return key.audience_in(collection)
    collection.check_principals(principals)
    return principals


Audience = Annotated[list[str] | None, Depends(_audience)]
"""Whose files a route may reveal. `None` is everyone's."""


async def _readable_files(table: given.Table, audience: Audience, collection: Readable) -> FileStore:
    return FileStore(table, collection, audience)


async def _writable_files(table: given.Table, key: Manager, collection: Writable) -> FileStore:
    return FileStore(table, collection, key.audience_in(collection))


ReadableFiles = Annotated[FileStore, Depends(_readable_files)]
WritableFiles = Annotated[FileStore, Depends(_writable_files)]


class PageRequest(NamedTuple):
    limit: int
    cursor: str | None


async def _page(limit: Annotated[int, Query(ge=1, le=1000)] = 100, cursor: str | None = None) -> PageRequest:
    return PageRequest(limit, cursor)


Paging = Annotated[PageRequest, Depends(_page)]


def page_of(listing: Listing[T], show: Callable[[T], Shown]) -> Page[Shown]:
    return Page(items=[show(item) for item in listing.items], next_cursor=listing.next_cursor)
