"""The job that takes erased files' text out of storage at once, without the grace period that a delete has."""

import time
from collections.abc import Callable
from functools import partial

from citewell.library.files.collections import Collections
from citewell.library.files.departures import Departed, Erased, being_erased
from citewell.library.files.store import FileEdit, FileStore
from citewell.library.index.upkeep import Upkeep
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Delete, Key, Ports, Put
from citewell.store.records import retrying, scan
from citewell.store.root import read_root
from citewell.transfer.generations import Generations
from citewell.transfer.jobs import EraseJob
from citewell.transfer.remains import Remains
from citewell.webhooks.quotes import erase_quotes
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs

_REQUEST_SECONDS = 1
"""A search or a download that began before the compaction gets this long to open its blobs."""


class Erasure:
    def __init__(self, ports: Ports, jobs: Jobs, generations: Generations, upkeep: Upkeep, remains: Remains) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._generations = generations
        self._upkeep = upkeep
        self._remains = remains

    def step(self, job: EraseJob, budget: Budget) -> bool:
        """Compacts the collection, waits for whoever may still read its old blobs, and deletes them."""
        collection = job.target
        if not job.state.began:
            job = self._jobs.update(job, state=job.state.but(began=time.time()))
        files = [file for file in self._waiting(collection) if file.at <= job.state.began]
        file_ids = {file.file_id for file in files if not file.is_copy}
        if not job.state.compacted:
            # First of all, so that no event that is waiting is sent meanwhile.
            erase_quotes(self._table, collection.full_name, file_ids)
            if not self._erase_from_other_libraries(collection, file_ids, budget):
                return False
            self._jobs.update(job, total=len(files), message="Rewriting what shared storage with the files")
            if not (_wait(lambda: not self._earlier_jobs(job), budget) and self._upkeep.compact(job, budget)):
                return False
            job = self._jobs.update(job, state=job.state.but(compacted=time.time()))
        if (
            not _wait(lambda: not self._has_readers(job), budget)
            or (unused := self._upkeep.unused(job, budget)) is None
        ):
            return False
        self._blobs.delete(unused)
        if file_ids:
            self._jobs.update(job, result=self._remains.remove(collection, file_ids, job.state.began, budget))
            # Again, because the fan-out may have been copying an event at the time.
            erase_quotes(self._table, collection.full_name, file_ids)
        if files:
            self._remains.shred(collection)
        for file in files:
            self._table.transact([Delete(file.key)])
        return True

    def _waiting(self, collection: Collection) -> list[Erased]:
        # Table format 1 has them in the collection's own partition.
        for item in scan(self._table, collection.partition, "erased#"):
            self._table.transact([Delete(Key(item["pk"], item["sk"])), Put(Erased.of(item).item())])
        return [file for file in being_erased(self._table, collection) if file.collection.home == collection.home]

    def _erase_from_other_libraries(self, collection: Collection, file_ids: set[str], budget: Budget) -> bool:
        """An import keeps ids, so the libraries that are kept for an undo may have the files, or their bytes."""

        def erase(twin: Collection, file_id: str) -> None:
            store = FileStore(self._table, twin, EVERYONE)
            file = store.traces([file_id]).get(file_id)
            is_under_way = any(one.file_id == file_id for one in self._waiting(twin))
            if file and not is_under_way and not (isinstance(file, Departed) and file.is_erased):
                edit = FileEdit(store, is_live=False)
                edit.erase(file, is_copy=True)
                edit.commit()

        twins = [one for one in self._generations.namesakes(collection) if one.home != collection.home and file_ids]
        for twin in twins:
            for file_id in file_ids:
                retrying(partial(erase, twin, file_id))
            if self._waiting(twin):
                self._jobs.ensure(EraseJob, twin)
        # Only the live library waits, so that no two wait for each other.
        return _wait(
            lambda: not (any(map(self._waiting, twins)) and Collections(self._table).is_live(collection)), budget
        )

    def _earlier_jobs(self, job: EraseJob) -> list[Job]:
        """They may still write what they have read of the files."""
        others = (other for other in self._jobs.open() if other.id != job.id and other.created_at <= job.state.began)
        return [other for other in others if other.collection and other.collection.home == job.target.home]

    def _has_readers(self, job: EraseJob) -> bool:
        compacted = job.state.compacted
        return (
            time.time() < compacted + _REQUEST_SECONDS
            or read_root(self._table).transfer is not None
            or self._remains.has_runs_from(job.target, compacted)
        )


def _wait(is_time: Callable[[], bool], budget: Budget) -> bool:
    while not is_time():
        budget.check()
        if budget.remaining() <= 0:
            return False
        time.sleep(0.25)
    return True
