"""Typed records in the table, each with a format version and an optimistic lock."""

import base64
import binascii
import random
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel

from citewell.errors import InvalidRequest, Unavailable
from citewell.store.ports import MAX_TRANSACTION_ITEMS, ConditionFailed, Delete, Item, Key, Put, Table
from citewell.store.release import require_format

TABLE_FORMAT = 2
_ATTEMPTS = 30

T = TypeVar("T")


class Record(BaseModel, frozen=True):
    """An item whose fields are stored as one JSON attribute. `put` and `delete` fail if another writer came first."""

    kind: ClassVar[str]
    feed: ClassVar[bool] = False

    version: int = 0
    """How many times it had been stored when it was read."""
    due_at: float | None = None
    """When the sweep should look at it, if nothing has by then."""
    expires_at: float | None = None

    @property
    def key(self) -> Key:
        raise NotImplementedError

    @classmethod
    def of(cls, item: Item) -> Self:
        require_format("A stored record", item["format"], TABLE_FORMAT)
        return cls.model_validate_json(item["body"])

    @classmethod
    def load(cls, table: Table, key: Key) -> Self | None:
        item = table.get(key)
        record = cls.of(item) if item else None
        return record if record and not record.expired else None

    @classmethod
    def scan(
        cls, table: Table, pk: str, prefix: str = "", *, after: str | None = None, **options: Any
    ) -> Iterator[Self]:
        records = map(cls.of, scan(table, pk, prefix, after=after, **options))
        return (record for record in records if not record.expired)

    @property
    def expired(self) -> bool:
        # DynamoDB removes expired items up to days late.
        return self.expires_at is not None and self.expires_at <= time.time()

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def stored(self) -> Self:
        """This record as it reads back after `put`."""
        return self.but(version=self.version + 1)

    def item(self) -> Item:
        stored = self.stored()
        item: Item = {"kind": self.kind, "format": TABLE_FORMAT, "version": stored.version, **self.key._asdict()}
        item["body"] = stored.model_dump_json()
        if self.due_at is not None:
            item["due_at"] = self.due_at
        if self.expires_at is not None:
            item["expires_at"] = int(self.expires_at) + 1
        if self.feed:
            item["feed"] = True
        return item

    def put(self) -> Put:
        return Put(self.item(), {"version": self.version or None})

    def delete(self) -> Delete:
        return Delete(self.key, {"version": self.version})


def scan(
    table: Table,
    pk: str,
    prefix: str = "",
    *,
    after: str | None = None,
    descending: bool = False,
    page: int | None = None,
) -> Iterator[Item]:
    """Every item of a key range, fetched a page at a time."""
    while True:
        items, after = table.query(pk, prefix, after=after, limit=page, descending=descending)
        yield from items
        if after is None:
            return


def batched(entries: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(entries)
    while batch := list(islice(remaining, size)):
        yield batch


def delete_all(table: Table, pk: str, prefix: str = "") -> None:
    for items in batched(scan(table, pk, prefix), MAX_TRANSACTION_ITEMS):
        table.transact([Delete(Key(pk, item["sk"])) for item in items])


def retrying(attempt: Callable[[], T]) -> T:
    """Repeats a read, decide and write until its conditions hold."""
    for number in range(_ATTEMPTS):
        try:
            return attempt()
        except ConditionFailed:
            time.sleep(random.uniform(0, min(0.25, 0.002 * 2**number)))
    raise Unavailable("Too many requests are changing the same thing at once. Try again.")


class Listing(NamedTuple, Generic[T]):
    items: list[T]
    next_cursor: str | None


def paged(entries: Iterator[T], limit: int, position: Callable[[T], str]) -> Listing[T]:
    """The first `limit` entries, and a cursor that `position_in` turns back into the last one's position."""
    items: list[T] = []
    for entry in entries:
        if len(items) == limit:
            return Listing(items, cursor_at(position(items[-1])))
        items.append(entry)
    return Listing(items, None)


def cursor_at(position: str) -> str:
    return base64.urlsafe_b64encode(f"1:{position}".encode()).decode()


def position_in(cursor: str | None) -> str | None:
    if not cursor:
        return None
    try:
        version, _, position = base64.urlsafe_b64decode(cursor).decode().partition(":")
    except (binascii.Error, ValueError):
        version = position = ""
    if version != "1" or not position or len(position.encode()) > 1010:
        raise InvalidRequest("cursor: send the `next_cursor` of the previous page, unchanged.")
    return position
