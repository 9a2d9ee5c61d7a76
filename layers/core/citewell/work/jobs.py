"""Background work. The Engine API calls a record a job, and the Admin API calls the same record a task."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field

from citewell.clock import iso, iso_or_none, new_id
from citewell.errors import CitewellError, Failure, Unavailable
from citewell.store.collection import Collection
from citewell.store.ports import Delete, Key, Ports, Put, Write
from citewell.store.records import Record, retrying, scan
from citewell.store.root import read_root
from citewell.work.budget import Budget, Canceled, every
from citewell.work.events import KEEP_SECONDS, Event, Launch

JobType = Literal[
    "ingest",
    "compact",
    "reindex",
    "graph",
    "delete_collection",
    "purge",
    "library_export",
    "library_check",
    "library_import",
    "library_undo",
    "reset",
    "erase",
]
JobStatus = Literal["queued", "running", "succeeded", "failed", "canceled"]

_WORKFLOWS = {"ingest": "ingest", "compact": "upkeep", "reindex": "upkeep", "graph": "upkeep"}
_TASK_STATUS = {"queued": "pending", "succeeded": "completed", "canceled": "failed"}
_OPEN = "open#jobs"
_SWEEP_SECONDS = 600


class Job(Record, frozen=True):
    kind = "job"

    type: JobType
    id: str = Field(default_factory=lambda: new_id("job"))
    collection: Collection | None = None
    status: JobStatus = "queued"
    done: int = 0
    total: int = 0
    message: str = ""
    error: Failure | None = None
    result: dict[str, Any] | None = None
    state: dict[str, Any] = Field(default_factory=dict)
    """Whatever its steps need to resume."""
    again: bool = False
    """More work came while it ran, so it starts over instead of ending."""
    trouble: Failure | None = None
    """Why the last attempt failed, to report if the retries run out."""
    idle_sweeps: int = 0
    events: int = 0
    created_at: float = Field(default_factory=time.time)
    updated_at: float = Field(default_factory=time.time)
    started_at: float | None = None
    completed_at: float | None = None
    due_at: float | None = Field(default_factory=lambda: time.time() + 60)

    @property
    def key(self) -> Key:
        return Key("jobs", self.id)

    @property
    def is_open(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def workflow(self) -> str:
        return _WORKFLOWS.get(self.type, "transfer")

    @property
    def target(self) -> Collection:
        assert self.collection, "this kind of job belongs to no collection"
        return self.collection

    def launch(self) -> Launch:
        return Launch(workflow=self.workflow, name=self.id, state={"job": self.id})

    def running(self) -> "Job":
        return self.but(status="running", started_at=self.started_at or time.time())

    def ended(self, status: JobStatus, error: Failure | None = None) -> "Job":
        now = time.time()
        done = self.total if status == "succeeded" else self.done
        job = self if self.started_at else self.but(started_at=now)
        return job.but(
            status=status, error=error, done=done, completed_at=now, due_at=None, expires_at=now + KEEP_SECONDS
        )

    def writes(self, before: "Job | None") -> list[Write]:
        """Stores this change with its event, and keeps the list of open jobs."""
        job = self.but(updated_at=time.time())
        writes: list[Write] = []
        if before is None or before.status != self.status:
            job = job.but(events=self.events + 1)
            data = self.model_dump(include={"type", "status", "done", "total"})
            data["previous_status"] = before.status if before else None
            if self.error:
                data["error_code"] = self.error["code"]
            where = self.collection
            namespace, name = (where.namespace, where.name) if where else (None, None)
            event = Event(
                subject=self.id,
                number=job.events,
                type="job.updated",
                namespace=namespace,
                collection=name,
                job_id=self.id,
                data=data,
            )
            writes.append(event.put())
        if not self.is_open:
            writes.append(Delete(Key(_OPEN, self.id)))
        elif before is None:
            writes.append(Put({"pk": _OPEN, "sk": self.id}))
        return [job.put(), *writes]

    def as_json(self) -> dict[str, Any]:
        times = {"created_at": iso(self.created_at), "updated_at": iso(self.updated_at)}
        fields = self.model_dump(include={"id", "type", "status", "done", "total", "error", "result"})
        return fields | times | {"completed_at": iso_or_none(self.completed_at)}

    def as_task(self) -> dict[str, Any]:
        percent = 100.0 if self.status == "succeeded" else round(100 * self.done / max(self.total, self.done, 1), 1)
        return {
            "task_id": self.id,
            "task_type": self.type,
            "status": _TASK_STATUS.get(self.status, self.status),
            "progress_current": self.done,
            "progress_total": self.total,
            "progress_percent": percent,
            "message": self.error["message"] if self.error else self.message or self.status.capitalize(),
            "started_at": iso_or_none(self.started_at),
            "completed_at": iso_or_none(self.completed_at),
            "error": self.error["message"] if self.error else None,
            "result": self.result,
        }


Step = Callable[[Job, Budget], bool]
"""Does some of a job, saving its progress with `Jobs.update`, and says whether that was all. It must be safe to
repeat. It should return once `budget.remaining()` is spent; `budget.check()` raises when the job has been ended."""


class Jobs:
    def __init__(self, ports: Ports) -> None:
        self._table = ports.table
        self._workflows = ports.workflows

    def find(self, job_id: str) -> Job | None:
        return Job.load(self._table, Key("jobs", job_id))

    def newest_first(self) -> Iterator[Job]:
        return Job.scan(self._table, "jobs", descending=True)

    def open(self) -> list[Job]:
        items = self._table.get_many([Key("jobs", marker["sk"]) for marker in scan(self._table, _OPEN)])
        return [job for item in items if item and (job := Job.of(item)).is_open]

    def ensure(self, job_type: JobType, collection: Collection) -> Job:
        """Has one job of this type run on the collection, from its start, at some time after this call."""
        key = Key(collection.partition, f"job#{job_type}")

        def attempt() -> Job:
            last = self._table.get(key)
            current = self.find(last["job_id"]) if last else None
            if current and current.is_open:
                if not current.again and current.status == "running":
                    self._table.transact([current.but(again=True).put()])
                return current
            job = Job(type=job_type, collection=collection)
            pointer = Put({**key._asdict(), "job_id": job.id}, {"job_id": last["job_id"] if last else None})
            self._table.transact([pointer, *job.writes(None), job.launch().put()])
            return job

        return retrying(attempt)

    def change(self, job_id: str, change: Callable[[Job], Job], also: Callable[[], Sequence[Write]] = tuple) -> Job:
        """Changes an open job, in one transaction with `also`. Raises `Canceled` if the job has ended."""

        def attempt() -> Job:
            before = self.find(job_id)
            if before is None or not before.is_open:
                raise Canceled
            after = change(before.but(idle_sweeps=0))
            writes = [*after.writes(before), *also()]
            if (
                not after.is_open
                and after.workflow == "transfer"
                and (root := read_root(self._table)).transfer == job_id
            ):
                writes.append(root.but(transfer=None, frozen=False).put())
            self._table.transact(writes)
            return after.stored()

        return retrying(attempt)

    def update(self, job_id: str, **changes: Any) -> Job:
        return self.change(job_id, lambda job: job.but(**changes))

    def end(self, job_id: str, status: JobStatus, error: Failure | None = None) -> None:
        with suppress(Canceled):
            self.change(job_id, lambda job: job.ended(status, error))

    def budget(self, job_id: str, seconds: float) -> Budget:
        """Asks for a pause after `seconds`, and stops the work only if the job has been ended."""
        ended = every(0.5, lambda: not ((job := self.find(job_id)) and job.is_open))
        return Budget(canceled=ended, pause_at=time.time() + seconds, background=True)

    def step(self, job_id: str, work: Callable[[Job], Step]) -> bool:
        """Runs one step, and says whether the job has ended. A passing failure is raised, for the workflow to retry."""
        try:
            job = self.change(job_id, Job.running)
            if not work(job)(job, self.budget(job_id, 60)):
                return False
            return not self.change(job_id, _finish_or_start_over).is_open
        except Canceled:
            return True
        except Unavailable as error:
            with suppress(Canceled, Unavailable):
                self.update(job_id, trouble=error.failure())
            raise
        except CitewellError as error:
            self.end(job_id, "failed", error.failure())
            return True

    def restart(self, job: Job) -> None:
        """Starts the job's workflow, unless it has been started before."""
        launch = job.launch()
        self._workflows.start(launch.workflow, launch.name, launch.state)

    def is_stalled(self, job: Job) -> bool:
        """Starts an overdue job again. Counting sweeps, not hours, spares a job whose machine was switched off."""
        if job.idle_sweeps >= (3 if job.workflow == "transfer" else 144):
            return True
        self.restart(job)
        self._table.transact([job.but(idle_sweeps=job.idle_sweeps + 1, due_at=time.time() + _SWEEP_SECONDS).put()])
        return False

    def forget_ended(self, before: float, chosen: Callable[[Job], bool]) -> int:
        old = [job for job in self.newest_first() if job.completed_at and job.completed_at <= before and chosen(job)]
        for job in old:
            self._table.transact([Delete(job.key)])
        return len(old)


def _finish_or_start_over(job: Job) -> Job:
    return job.but(again=False, state={}, done=0) if job.again else job.ended("succeeded")
