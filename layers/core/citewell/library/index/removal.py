"""Removes the data of a deleted collection, or of a whole generation that is no longer live."""

from citewell.library.index.garbage import discard
from citewell.library.jobs import PurgeJob
from citewell.settings import Settings
from citewell.store.collection import Collection
from citewell.store.ports import MAX_TRANSACTION_ITEMS, Delete, Key, Ports
from citewell.store.records import batched, scan
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs


class Removal:
    def __init__(self, settings: Settings, ports: Ports, jobs: Jobs) -> None:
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
        # The garbage record alone would do it all after the grace period, even if this job were canceled.
        self._table.transact([discard(self._settings, collection=collection)])
        for items in batched(scan(self._table, collection.partition), MAX_TRANSACTION_ITEMS):
            self._table.transact([Delete(Key(item["pk"], item["sk"])) for item in items])
            if budget.remaining() <= 0:
                self._jobs.update(job, message=f"Removing {collection.full_name}")
                return False
        return True
