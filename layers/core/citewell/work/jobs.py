"""Background work. The Engine API calls a record a job, and the Admin API calls the same record a task."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Literal, Self, TypeVar, cast

from pydantic import BaseModel, Field
from pydantic_core import from_json

from citewell.clock import new_id
from citewell.errors import CitewellError, Failure, Unavailable
from citewell.shapes.admin import Task
from citewell.store.collection import Collection
from citewell.store.ports import Delete, Item, Key, Ports, Put, Write
from citewell.store.records import Record, retrying, scan
from citewell.store.root import read_root
from citewell.work.budget import Budget, Canceled, every
from citewell.work.events import KEEP_SECONDS, Event, Launch

JobStatus = Literal["queued", "running", "succeeded", "failed", "canceled"]

_TASK_STATUS = {"queued": "pending", "succeeded": "completed", "canceled": "failed"}
_OPEN = "open#jobs"
_SWEEP_SECONDS = 600
_STOPPED = Unavailable("The work was stopped before it ended. Start it again.").failure()


class JobState(BaseModel, frozen=True):
    """Whatever a job's steps need to resume."""

    committed: bool = False
    """It has changed the library, so it can no longer be canceled."""

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Job(Record, frozen=True):
    """Each kind of job is a subclass, which gives its `type`, its `workflow` and the model of its `state`."""

    kind = "job"
    workflow: ClassVar[Literal["ingest", "upkeep", "transfer", "sync"]]
    step_seconds: ClassVar[float] = 60

    type: str
    id: str = Field(default_factory=lambda: new_id("job"))
    collection: Collection | None = None
    status: JobStatus = "queued"
    done: int = 0
    total: int = 0
    message: str = ""
    error: Failure | None = None
    result: dict[str, Any] | None = None
    state: JobState = JobState()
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
    def target(self) -> Collection:
        assert self.collection, "this kind of job belongs to no collection"
        return self.collection

    def launch(self) -> Launch:
        return Launch(workflow=self.workflow, name=self.id, state={"job": self.id})

    def started(self) -> list[Write]:
        """Stores a new job, and has its workflow start."""
        return [*self.writes(None), self.launch().put()]

    def running(self) -> Self:
        return self.but(status="running", started_at=self.started_at or time.time())

    def ended(self, status: JobStatus, error: Failure | None = None) -> Self:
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

    def as_task(self) -> Task:
        error = self.error["message"] if self.error else None
        return Task.of(
            self,
            task_id=self.id,
            task_type=self.type,
            status=_TASK_STATUS.get(self.status, self.status),
            collection_id=self.collection and self.collection.full_name,
            progress_current=self.done,
            progress_total=self.total,
            progress_percent=100
            if self.status == "succeeded"
            else round(100 * self.done / max(self.total, self.done, 1), 1),
            message=error or self.message or self.status.capitalize(),
            error=error,
        )


Kind = TypeVar("Kind", bound=Job)
Step = Callable[[Kind, Budget], bool]
"""Does some of a job, saving its progress with `Jobs.update`, and says whether that was all. It must be safe to
repeat. It should return once `budget.remaining()` is spent; `budget.check()` raises when the job has been ended."""


class Jobs:
    def __init__(self, ports: Ports) -> None:
        self._table = ports.table
        self._workflows = ports.workflows
        self.give_way: Callable[[], None] = lambda: None
        """Called whenever a step checks its budget. A home whose tasks share their cores may hold it up there."""
        self.closing = threading.Event()
        """Set when the process is about to end, so that each step saves what it has done and returns."""
        self._kinds: dict[str, type[Job]] = {}
        self._steps: dict[type[Job], Callable[[], Step[Any]]] = {}
        self._abandons: dict[type[Job], Callable[[Any, Failure], None]] = {}

    def register(
        self,
        kind: type[Kind],
        step: Callable[[], Step[Kind]] | None = None,
        abandon: Callable[[Kind, Failure], None] | None = None,
    ) -> None:
        """`step` is made only when it is needed. `abandon` tidies up before a job is canceled or given up."""
        self._kinds[kind.model_fields["type"].default] = kind
        self._steps |= {kind: step} if step else {}
        self._abandons |= {kind: abandon} if abandon else {}

    def of(self, item: Item) -> Job:
        if (name := from_json(item["body"])["type"]) not in self._kinds:
            raise CitewellError(f"This release has no job of type {name}. Upgrade Citewell.", code="newer_format")
        return self._kinds[name].of(item)

    def find(self, job_id: str) -> Job | None:
        item = self._table.get(Key("jobs", job_id))
        return job if item and not (job := self.of(item)).expired else None

    def newest_first(self) -> Iterator[Job]:
        return (job for job in map(self.of, scan(self._table, "jobs", descending=True)) if not job.expired)

    def open(self) -> list[Job]:
        items = self._table.get_many([Key("jobs", marker["sk"]) for marker in scan(self._table, _OPEN)])
        return [job for item in items if item and (job := self.of(item)).is_open]

    def ensure(self, kind: type[Job], collection: Collection, *, afresh: bool = True) -> Job:
        """Has one job of this kind run on the collection. With `afresh`, one that is running starts over at its end."""
        job = kind.model_validate({"collection": collection})
        key = Key(collection.partition, f"job#{job.type}")

        def attempt() -> Job:
            last = self._table.get(key)
            current = self.find(last["job_id"]) if last else None
            if current and current.is_open:
                if afresh and not current.again and current.status == "running":
                    self._table.transact([current.but(again=True).put()])
                return current
            pointer = Put({**key._asdict(), "job_id": job.id}, {"job_id": last["job_id"] if last else None})
            self._table.transact([pointer, *job.started()])
            return job

        return retrying(attempt)

    def change(self, job_id: str, change: Callable[[Kind], Kind], also: Callable[[], Sequence[Write]] = tuple) -> Kind:
        """Changes an open job, in one transaction with `also`. Raises `Canceled` if the job has ended."""

        def attempt() -> Kind:
            before = self.find(job_id)
            if before is None or not before.is_open:
                raise Canceled
            after = change(cast(Kind, before.but(idle_sweeps=0)))
            writes = [*after.writes(before), *also()]
            if not (after.is_open or after.collection) and (root := read_root(self._table)).transfer == job_id:
                writes.append(root.but(transfer=None, frozen=False).put())
            self._table.transact(writes)
            return after.stored()

        return retrying(attempt)

    def update(self, job: Kind, also: Callable[[], Sequence[Write]] = tuple, /, **changes: Any) -> Kind:
        def changed(current: Kind) -> Kind:
            return current.but(**changes)

        return self.change(job.id, changed, also)

    def end(self, job_id: str, status: JobStatus, error: Failure | None = None) -> None:
        with suppress(Canceled):
            self.change(job_id, partial(Job.ended, status=status, error=error))

    def give_up(self, job_id: str, status: JobStatus = "failed", error: Failure | None = None) -> None:
        job = self.find(job_id)
        if job and job.is_open:
            error = error or job.trouble or _STOPPED
            if abandon := self._abandons.get(type(job)):
                abandon(job, error)
            self.end(job_id, status, error)

    def budget(self, job_id: str, seconds: float) -> Budget:
        """Asks for a pause after `seconds`, and stops the work only if the job has been ended."""
        ended = every(0.5, lambda: not ((job := self.find(job_id)) and job.is_open))

        def canceled() -> bool:
            self.give_way()
            return ended()

        return Budget(canceled=canceled, pause_at=time.time() + seconds, background=True, closing=self.closing)

    def step(self, job_id: str) -> bool:
        """Runs one step, and says whether the job has ended. A passing failure is raised, for the workflow to retry."""
        try:
            job: Job = self.change(job_id, Job.running)
            if not self._steps[type(job)]()(job, self.budget(job_id, job.step_seconds)):
                return False
            return not self.change(job_id, _finish_or_start_over).is_open
        except Canceled:
            return True
        except Unavailable as error:
            with suppress(Canceled, Unavailable):
                self.change(job_id, partial(Job.but, trouble=error.failure()))
            raise
        except CitewellError as error:
            self.end(job_id, "failed", error.failure())
            return True

    def restart(self, job: Job) -> None:
        """Starts the job's workflow, unless it has been started before."""
        launch = job.launch()
        self._workflows.start(launch.workflow, launch.name, launch.state)

    def overdue(self, job: Job) -> None:
        """Starts the job again, or gives it up. Counting sweeps, not hours, spares one whose machine was off."""
        if job.idle_sweeps >= (3 if job.workflow == "transfer" else 144):
            return self.give_up(job.id)
        self.restart(job)
        return self._table.transact(
            [job.but(idle_sweeps=job.idle_sweeps + 1, due_at=time.time() + _SWEEP_SECONDS).put()]
        )

    def forget_ended(self, before: float, chosen: Callable[[Job], bool]) -> int:
        old = [job for job in self.newest_first() if job.completed_at and job.completed_at <= before and chosen(job)]
        for job in old:
            self._table.transact([Delete(job.key)])
        return len(old)


def _finish_or_start_over(job: Job) -> Job:
    return job.but(again=False, state=type(job.state)(), done=0) if job.again else job.ended("succeeded")
