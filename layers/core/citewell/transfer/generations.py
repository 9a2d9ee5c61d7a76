"""The lock on whole-library work, the flip from one generation of the library to the next, and what each holds."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from citewell.clock import iso, new_id
from citewell.errors import Conflict, NotFound
from citewell.library.files.jobs import DeleteCollectionJob, IngestJob, PurgeJob
from citewell.library.files.store import count_files
from citewell.store.collection import Collection
from citewell.store.ports import Check, Delete, Key, Table, Write
from citewell.store.records import Record, delete_all, retrying
from citewell.store.root import fail_writes_under_way, read_root
from citewell.transfer.jobs import EraseJob, ExportJob
from citewell.transfer.standing import stop_outside
from citewell.work.budget import Canceled
from citewell.work.jobs import Job, Jobs

KEEP_SECONDS = 86_400
_KEPT = "generations#kept"


class Spare(Record, frozen=True):
    """A generation that is being built or has been replaced. The sweep has it purged, unless it has gone live."""

    kind = "generation"

    generation: str
    retired: bool = False
    replaced_at: float | None = None
    """Set while an undo can bring it back."""

    @property
    def key(self) -> Key:
        if self.replaced_at is not None:
            return Key(_KEPT, self.generation)
        return Key(f"generation#{self.generation}", "retired" if self.retired else "new")

    @property
    def kept_until(self) -> float:
        return (self.replaced_at or 0) + KEEP_SECONDS


class Generations:
    def __init__(self, table: Table, jobs: Jobs) -> None:
        self._table = table
        self._jobs = jobs

    def require_free(self) -> None:
        if holder := read_root(self._table).transfer:
            raise Conflict(
                f"An export, import or reset is already running, as task {holder}. Wait for it, or cancel it."
            )

    def start(self, job: Job) -> Job:
        """Takes the lock in the write that makes the job."""

        def attempt() -> Job:
            root = read_root(self._table)
            self.require_free()
            locked = root.but(transfer=job.id, frozen=not isinstance(job, ExportJob))
            self._table.transact([locked.put(), *job.started(), *fail_writes_under_way()])
            return job

        return retrying(attempt)

    def begin(self) -> str:
        spare = Spare(generation=new_id("gen"), due_at=time.time() + 60)
        self._table.transact([spare.put()])
        return spare.generation

    def flip(self, job: Job, generation: str, result: dict[str, Any], message: str, *, keep: bool) -> None:
        """One write: a crash before it leaves the old library whole, and after it the new one.

        With `keep`, the old one can be brought back for a day, and the job's result says until when.
        """
        now = time.time()
        due_at = now + KEEP_SECONDS if keep else now

        def writes() -> list[Write]:
            root = read_root(self._table)
            if root.transfer != job.id:
                raise Canceled
            retired = Spare(generation=root.generation, retired=True, replaced_at=now if keep else None, due_at=due_at)
            revived = Spare.load(self._table, Key(_KEPT, generation))
            return [root.but(generation=generation).put(), retired.put(), *([revived.delete()] if revived else [])]

        done = {"result": result | ({"undo_until": iso(due_at)} if keep else {}), "message": message}
        self._jobs.update(job, writes, state=job.state.but(committed=True), **done)

    def kept(self, at: float | None = None) -> list[Spare]:
        """The replaced generations that can be brought back, the last replaced first."""
        in_time = (spare for spare in Spare.scan(self._table, _KEPT) if spare.kept_until > (at or time.time()))
        return sorted(in_time, key=lambda spare: -spare.kept_until)

    def find_kept(self, generation: str | None, at: float | None = None) -> Spare:
        for spare in self.kept(at):
            if generation in (None, spare.generation):
                return spare
        raise NotFound(
            f"There is no replaced library {generation + ' ' if generation else ''}to bring back. "
            "One is kept for 24 hours, or until a reset."
        )

    def namesakes(self, collection: Collection) -> list[Collection]:
        """The collections of this name in the live library and in those that are kept."""
        generations = [read_root(self._table).generation, *(spare.generation for spare in self.kept())]
        keys = [Key(f"collections#{generation}", collection.full_name) for generation in dict.fromkeys(generations)]
        return [Collection.of(item) for item in self._table.get_many(keys) if item]

    def give_up_kept(self) -> None:
        for spare in list(Spare.scan(self._table, _KEPT)):
            doomed = Spare(generation=spare.generation, retired=True, due_at=time.time())
            self._table.transact([Delete(spare.key), doomed.put()])

    def cancel_work_outside(self, generation: str) -> None:
        stop_outside(self._table, generation)
        for job in self._jobs.open():
            # Nothing else knows of a deleted collection's data, so its removal goes on. So does an erasure.
            goes_on = isinstance(job, DeleteCollectionJob | EraseJob)
            if job.collection and job.collection.generation != generation and not goes_on:
                self._jobs.end(job.id, "canceled")
                # The sweep would have a staged part published.
                for stage in ("part", "staged") if isinstance(job, IngestJob) else ():
                    delete_all(self._table, job.collection.partition, f"{stage}#{job.id}#")

    def overdue(self, spare: Spare) -> None:
        root = read_root(self._table)
        if root.transfer:
            self._table.transact([spare.but(due_at=time.time() + 60).put()])
        # A generation may go live, and be replaced, before the sweep gets to the record of its building.
        elif root.generation == spare.generation or (
            not spare.retired and self._table.get(Key(_KEPT, spare.generation))
        ):
            self._table.transact([spare.delete()])
        else:
            job = PurgeJob(state=PurgeJob.State(generation=spare.generation))
            no_undo_since = Check(root.key, {"version": root.version})
            self._table.transact([no_undo_since, spare.delete(), *job.started()])


_MOST_NAMED = 100


def collections_in(table: Table, generation: str) -> list[Collection]:
    return list(Collection.scan(table, f"collections#{generation}"))


def holdings(files: Mapping[str, int]) -> dict[str, Any]:
    """`files` is each collection's number of files."""
    largest = dict(Counter(files).most_common(_MOST_NAMED))
    return {"documents": sum(files.values()), "collections": len(files), "by_collection": largest}


def holdings_of(table: Table, generation: str) -> dict[str, Any]:
    return holdings({c.full_name: sum(count_files(table, c).values()) for c in collections_in(table, generation)})
