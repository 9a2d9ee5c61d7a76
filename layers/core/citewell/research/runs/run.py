"""A run, and the rules of its life. Nothing here reads or writes."""

import time
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from pydantic import Field

from citewell.clock import new_id
from citewell.errors import Failure, Unavailable
from citewell.research.runs.query import Query
from citewell.shapes import Shape
from citewell.store.collection import Collection
from citewell.store.ports import Key
from citewell.store.records import Record
from citewell.work.events import EventType

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]

Reply = TypeVar("Reply", bound=Shape)

PLANNING, EXPLORING, SYNTHESIZING = 1, 2, 3
_STAGES = {
    PLANNING: ("planning", "Planning the research"),
    EXPLORING: ("exploring", "Exploring your files"),
    SYNTHESIZING: ("synthesizing", "Synthesizing answer"),
}
MAX_QUEUED_SECONDS = 600
RESTART_SECONDS = 30
_TALLY_SECONDS = 5.1
"""A little over the five that are promised, since an event is stamped after this is checked."""

STOPPED = Unavailable("The cluster stopped this research before it ended. It is not billed. Start it again.").failure()


class Run(Record, frozen=True):
    kind = "run"

    id: str = Field(default_factory=lambda: new_id("rsr"))
    key_id: str
    collection: Collection
    query: str
    mode: str
    allowed_modes: list[str] = Field(default_factory=list)
    """Those that `auto` may pick."""
    request: Query | None
    """`None` when it is too large for the item, and stored as a blob."""
    sent: list[str] | None = None
    """The fields of the request that its caller sent."""
    seconds: float
    awaited: bool = False
    """Started by Answer: it has no events, is not listed, and ends when its caller leaves."""
    held: bool = False
    """Started by a chat: it is listed like any run, but also ends when its caller leaves."""
    slot: str = ""
    """Its place among the key's active runs."""
    status: Status = "queued"
    step: int = 0
    cells: tuple[int, int] | None = None
    """How many of a table's cells are done, and how many it has."""
    deadline: float | None = None
    cancel_requested: bool = False
    image_description: str | None = None
    tokens: tuple[int, int] = (0, 0)
    """What planning used."""
    result: str | None = None
    """The blob that holds the answer."""
    usage: dict[str, int] | None = None
    error: Failure | None = None
    trouble: Failure | None = None
    """Why the last attempt at a stage failed, to report if the retries run out."""
    events: int = 0
    created_at: float = Field(default_factory=time.time)
    updated_at: float = Field(default_factory=time.time)
    completed_at: float | None = None
    due_at: float | None = Field(default_factory=lambda: time.time() + RESTART_SECONDS)

    @property
    def key(self) -> Key:
        return run_key(self.id)

    @property
    def folder(self) -> str:
        return folder_of(self.id)

    @property
    def rounds_folder(self) -> str:
        """What passes between the functions that explore a very large collection."""
        return f"{self.folder}rounds/"

    @property
    def is_final(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def column_names(self) -> list[str] | None:
        return [column.name for column in self.request.columns] if self.request and self.request.columns else None

    @property
    def progress(self) -> dict[str, Any] | None:
        if not self.step:
            return None
        stage, label = _STAGES[self.step]
        cells = {"cells_done": self.cells[0], "cells_total": self.cells[1]} if self.cells else {}
        return {"stage": stage, "label": label, "step": self.step, "total_steps": len(_STAGES), **cells}

    def enter(self, step: int, now: float) -> "Run":
        """Moves on to a stage, unless the run should end instead. Entering a stage again changes nothing."""
        run = self.ended_if_due(now)
        if run.is_final or step != run.step + 1:
            return run
        if run.status == "queued":
            run = run.but(status="running", deadline=now + self.seconds, due_at=now + self.seconds + 1)
        return run.but(step=step, updated_at=now, trouble=None, cells=None)

    def in_mode(self, mode: str, seconds: float) -> "Run":
        """`auto` has picked this mode. Its budget counts from the run's start."""
        if self.deadline is None or self.mode == mode:
            return self
        deadline = self.deadline - self.seconds + seconds
        return self.but(mode=mode, seconds=seconds, deadline=deadline, due_at=deadline + 1)

    def count_cells(self, done: int, total: int, now: float) -> "Run":
        """The count never falls, although a lane that starts again counts from nothing."""
        is_due = self.cells is None or (done > self.cells[0] and now >= self.updated_at + _TALLY_SECONDS)
        return self.but(cells=(done, total), updated_at=now) if is_due and self.step == EXPLORING else self

    def ended_if_due(self, now: float) -> "Run":
        if self.cancel_requested:
            return self.finish("canceled", now)
        if self.deadline is not None and now >= self.deadline:
            return self.time_out(now)
        if self.status == "queued" and now >= self.created_at + MAX_QUEUED_SECONDS:
            message = f"The research stayed queued for {MAX_QUEUED_SECONDS} seconds. It is not billed. Start it again."
            return self.fail(Unavailable(message).failure(), now)
        return self

    def request_cancel(self, now: float) -> "Run":
        """A queued run ends at once; a running one ends when its stage notices, or else at the next sweep."""
        if self.status == "running" and not self.cancel_requested:
            return self.but(cancel_requested=True, due_at=now + 5)
        return self.finish("canceled", now) if self.status == "queued" else self

    def succeed(self, result: str, usage: dict[str, int], now: float) -> "Run":
        run = self.ended_if_due(now)
        return run if run.is_final else run.finish("succeeded", now).but(result=result, usage=usage)

    def time_out(self, now: float) -> "Run":
        message = f"The research ran longer than {self.seconds:g} seconds. It is not billed. Start it again."
        return self.fail(Unavailable(message).failure(), now)

    def fail(self, error: Failure, now: float) -> "Run":
        if self.is_final or self.cancel_requested:
            return self.finish("canceled", now)
        return self.finish("failed", now).but(error=error)

    def finish(self, status: Status, now: float) -> "Run":
        return self if self.is_final else self.but(status=status, completed_at=now, updated_at=now, due_at=None)

    def events_since(self, before: "Run | None") -> list[tuple[EventType, dict[str, Any]]]:
        events: list[tuple[EventType, dict[str, Any]]] = []
        if before is None or before.status != self.status:
            data = {"status": self.status, "previous_status": before.status if before else None, "mode": self.mode}
            events.append(("research.updated", data | ({"error_code": self.error["code"]} if self.error else {})))
        if before and self.progress and self.progress != before.progress:
            events.append(("research.progress", self.progress))
        return [] if self.awaited else events

    def shown(self, shape: type[Reply], result: Mapping[str, Any]) -> Reply:
        """`result` has the stored fields that the reader may see, such as `answer`."""
        known = {
            "namespace": self.collection.namespace,
            "collection": self.collection.name,
            "image_description": self.image_description if self.status == "succeeded" else None,
            **dict.fromkeys(("answer", "sources", "report", "request")),
            **({} if self.awaited else {"table": None}),
            "withheld": False,
            **result,
        }
        return shape.of(self, **{name: known[name] for name in known.keys() & shape.model_fields.keys()})


def folder_of(run_id: str) -> str:
    return f"runs/{run_id}/"


def run_key(run_id: str) -> Key:
    return Key(f"run#{run_id}", "run")
