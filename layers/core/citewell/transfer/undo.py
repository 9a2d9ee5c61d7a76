"""Brings back a library that was replaced, and keeps the one that gives way to it in turn."""

from functools import partial

from citewell.library.files.jobs import IngestJob
from citewell.library.files.store import FileEdit, FileStore
from citewell.library.index.indexer import Indexer
from citewell.research.runs.service import Runs
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Table
from citewell.store.records import batched, retrying
from citewell.store.root import read_root
from citewell.transfer import carrying, standing
from citewell.transfer.generations import Generations, collections_in, holdings_of
from citewell.transfer.jobs import UndoJob
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs

# Each takes three writes of a transaction: its record, its event and a line of the change log.
_FILES_A_JOB = 25


class Undo:
    def __init__(self, table: Table, jobs: Jobs, generations: Generations, indexer: Indexer, runs: Runs) -> None:
        self._table = table
        self._jobs = jobs
        self._generations = generations
        self._indexer = indexer
        self._runs = runs

    def step(self, job: UndoJob, budget: Budget) -> bool:
        generation = job.state.generation
        collections = collections_in(self._table, generation)
        if not job.state.committed:
            # The sweep may have taken it just before this job took the lock. It takes nothing while the lock is held.
            self._generations.find_kept(generation, at=job.created_at)
            self._generations.cancel_work_outside(read_root(self._table).generation)
            if (carried := job.state.carried) is None:
                carried = carrying.carry_decisions(self._table, collections, budget.check)
                job = self._jobs.update(job, state=job.state.but(carried=carried))
            for collection in collections:
                self._ingest_again(collection, budget)
            paused, warnings = standing.paused_in(self._table, generation)
            warnings = [*carrying.warnings_of(carried), *warnings]
            result = holdings_of(self._table, generation) | carried | paused | {"warnings": warnings}
            message = " ".join(["The earlier library is back.", *warnings])
            self._generations.flip(job, generation, result, message, keep=True)
        self._generations.cancel_work_outside(generation)
        self._runs.cancel_all(outside=generation)
        for collection in collections:
            carrying.settle(self._table, self._jobs, collection)
            self._indexer.published(collection)
        return True

    def _ingest_again(self, collection: Collection, budget: Budget) -> None:
        """Files whose ingest was canceled when their library was replaced would otherwise wait for ever."""
        store = FileStore(self._table, collection, EVERYONE)
        for file_ids in batched([file.id for file in store.in_id_order() if file.in_progress], _FILES_A_JOB):
            budget.check()
            retrying(partial(_queue, store, file_ids))


def _queue(store: FileStore, file_ids: list[str]) -> None:
    if files := [file for file in store.by_ids(file_ids) if file and file.in_progress]:
        ids = [file.id for file in files]
        job = IngestJob(collection=store.collection, total=len(ids), state=IngestJob.State(files=tuple(ids)))
        edit = FileEdit(store)
        for file in files:
            edit.save(file, file.queued_again(job.id))
        edit.commit(*job.started())
