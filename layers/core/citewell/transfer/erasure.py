"""The job that takes erased files' text out of storage at once, without the grace period that a delete has."""

import time
from collections.abc import Callable
from pathlib import Path

from citewell.library.files.store import Erased, FileEdit, FileStore, being_erased
from citewell.library.index.segment_cache import drop_stale_copies
from citewell.library.index.upkeep import Upkeep
from citewell.research.runs.store import RunStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Delete, Key, Ports, Put
from citewell.store.root import read_root
from citewell.transfer.generations import Generations
from citewell.transfer.jobs import EraseJob
from citewell.webhooks.quotes import erase_quotes
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs

_REQUEST_SECONDS = 1
"""A search or a download that began before the compaction gets this long to open its blobs."""


class Erasure:
    def __init__(
        self, ports: Ports, jobs: Jobs, generations: Generations, upkeep: Upkeep, runs: RunStore, segment_cache: Path
    ) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._generations = generations
        self._upkeep = upkeep
        self._runs = runs
        self._segment_cache = segment_cache

    def step(self, job: EraseJob, budget: Budget) -> bool:
        """Compacts the collection, waits for whoever may still read its old blobs, and deletes them."""
        collection = job.target
        if not job.state.began:
            job = self._jobs.update(job, state=job.state.but(began=time.time()))
        files = [file for file in being_erased(self._table, collection) if file.at <= job.state.began]
        file_ids = {file.file_id for file in files}
        if not job.state.compacted:
            # First of all, so that no event that is waiting is sent meanwhile.
            erase_quotes(self._table, collection.full_name, file_ids)
            twins = self._erase_from_replaced_libraries(collection, list(file_ids))
            if not _wait(lambda: not any(being_erased(self._table, twin) for twin in twins), budget):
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
        drop_stale_copies(self._segment_cache, self._blobs)
        if files:
            since = min(file.uploaded_at for file in files)
            self._runs.forget_files(collection, file_ids, since, budget)
            # Again, because the fan-out may have been copying an event at the time.
            erase_quotes(self._table, collection.full_name, file_ids)
            self._table.shred()
        for file in files:
            self._table.transact([Delete(file.key)])
        return True

    def _erase_from_replaced_libraries(self, collection: Collection, file_ids: list[str]) -> list[Collection]:
        """An import keeps ids, so undoing it would bring the files back. Gives the collection in each such library."""
        kept = [spare.generation for spare in self._generations.kept()]
        keys = [] if collection.generation in kept else [Key(f"collections#{g}", collection.full_name) for g in kept]
        twins = [Collection.of(item) for item in self._table.get_many(keys) if item]
        for twin in twins:
            store = FileStore(self._table, twin, EVERYONE)
            for file in filter(None, store.by_ids(file_ids)):
                edit = FileEdit(store, announce=False)
                edit.save(file, None)
                edit.commit(Put(Erased.of_file(twin, file).item()))
                self._jobs.ensure(EraseJob, twin)
        return twins

    def _earlier_jobs(self, job: EraseJob) -> list[Job]:
        """They may still write what they have read of the files."""
        others = (other for other in self._jobs.open() if other.id != job.id and other.created_at <= job.state.began)
        return [other for other in others if other.collection and other.collection.home == job.target.home]

    def _has_readers(self, job: EraseJob) -> bool:
        compacted = job.state.compacted
        runs = (run for run in self._runs.active_runs() if run.collection.home == job.target.home)
        return (
            time.time() < compacted + _REQUEST_SECONDS
            or read_root(self._table).transfer is not None
            or any(run.created_at <= compacted for run in runs)
        )


def _wait(is_time: Callable[[], bool], budget: Budget) -> bool:
    while not is_time():
        budget.check()
        if budget.remaining() <= 0:
            return False
        time.sleep(0.25)
    return True
