"""Removing data that nothing points to. Blobs go after a grace period, since a run may have pinned them."""

import time
from collections.abc import Callable

from pydantic import Field

from citewell.clock import new_id
from citewell.library.files.jobs import PurgeJob
from citewell.settings import Settings
from citewell.store.collection import Collection
from citewell.store.ports import MAX_TRANSACTION_ITEMS, Delete, Key, Ports, Put
from citewell.store.records import Record, batched, delete_all, scan
from citewell.store.root import read_root
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs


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


class Removal:
    def __init__(self, settings: Settings, ports: Ports, jobs: Jobs, forget: Callable[[Collection], None]) -> None:
        """`forget` removes what is stored of a collection outside its partition."""
        self._forget = forget
        self._settings = settings
        self._table = ports.table
        self._jobs = jobs

    def delete_collection(self, job: Job, budget: Budget) -> bool:
        return self._remove(job.target, job, budget)

    def purge(self, job: PurgeJob, budget: Budget) -> bool:
        for collection in Collection.scan(self._table, f"collections#{job.state.generation}"):
            if not self._remove(collection, job, budget):
                return False
            self._table.transact([collection.delete()])
        return True

    def _remove(self, collection: Collection, job: Job, budget: Budget) -> bool:
        for other in self._jobs.open():
            if other.id != job.id and other.collection and other.collection.home == collection.home:
                self._jobs.end(other.id, "canceled")
        self._forget(collection)
        # The garbage record alone would do it all after the grace period, even if this job were canceled.
        self._table.transact([discard(self._settings, collection=collection)])
        for items in batched(scan(self._table, collection.partition), MAX_TRANSACTION_ITEMS):
            self._table.transact([Delete(Key(item["pk"], item["sk"])) for item in items])
            if budget.remaining() <= 0:
                self._jobs.update(job, message=f"Removing {collection.full_name}")
                return False
        return True
