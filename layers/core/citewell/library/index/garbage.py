"""Blobs that nothing points to. They go after a grace period, since a run or an export may have pinned them."""

import time

from pydantic import Field

from citewell.clock import new_id
from citewell.settings import Settings
from citewell.store.collection import Collection
from citewell.store.ports import Key, Ports, Put
from citewell.store.records import Record, delete_all
from citewell.store.root import read_root


class Garbage(Record, frozen=True):
    kind = "garbage"

    id: str = Field(default_factory=lambda: new_id("gbg"))
    blobs: tuple[str, ...] = ()
    collection: Collection | None = None
    """A collection that is gone, with whatever a late worker has written into it since."""

    @property
    def key(self) -> Key:
        return Key(f"garbage#{self.id}", "garbage")


def discard(settings: Settings, *blobs: str, collection: Collection | None = None) -> Put:
    return Garbage(blobs=blobs, collection=collection, due_at=time.time() + settings.grace_seconds).put()


def collect(ports: Ports, garbage: Garbage) -> None:
    if read_root(ports.table).transfer:
        # An export has no deadline that the grace period could cover.
        ports.table.transact([garbage.but(due_at=time.time() + 60).put()])
        return
    ports.blobs.delete(garbage.blobs)
    if garbage.collection:
        delete_all(ports.table, garbage.collection.partition)
        ports.blobs.delete([blob.key for blob in ports.blobs.list(garbage.collection.folder)])
    ports.table.transact([garbage.delete()])
