"""Work that stands by in a collection until it is due: what connectors and watches share.

Nothing waits for a time that is far off. The due-time index hands the record to the sweep shortly before, and from
then on a timer, which is a workflow in a Wait state, keeps the exact time.
"""

import math
import time
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from citewell.clock import iso, new_id
from citewell.errors import NotFound
from citewell.store.collection import Collection
from citewell.store.ports import Key, Table, Write
from citewell.store.records import Record, retrying
from citewell.work.events import Launch

Status = Literal["active", "paused"]

_TIMER_SECONDS = 120
"""Two sweeps, so that one of them starts the timer in time."""
_LOST_AFTER_SECONDS = 60


class Standing(Record, frozen=True):
    """Each kind has one partition, so that the change feed finds a collection's by its name, with one query."""

    partition: ClassVar[str]

    id: str
    collection: Collection
    status: Status = "active"
    paused_reason: str | None = None
    wake_at: float | None = None
    """When it next needs attention."""
    timer_at: int | None = None
    """When the timer that has been started for it will ring."""
    created_at: float = Field(default_factory=time.time)
    updated_at: float = Field(default_factory=time.time)

    @property
    def key(self) -> Key:
        return self.key_in(self.collection, self.id)

    @classmethod
    def key_in(cls, collection: Collection, id: str) -> Key:
        return Key(cls.partition, _prefix(collection) + id)

    @classmethod
    def get(cls, table: Table, collection: Collection, id: str) -> Self:
        if found := cls.load(table, cls.key_in(collection, id)):
            return found
        raise cls.missing()

    @classmethod
    def missing(cls) -> NotFound:
        return NotFound(f"There is no such {cls.kind} in this collection.")

    @classmethod
    def within(cls, table: Table, collection: Collection, after: str | None = None) -> Iterator[Self]:
        return cls.scan(table, cls.partition, _prefix(collection), after=after and _prefix(collection) + after)

    @classmethod
    def under_name(cls, table: Table, full_name: str) -> Iterator[Self]:
        """In every collection that has, or had, this name."""
        return cls.scan(table, cls.partition, f"{full_name}#")

    def paused(self, reason: str | None) -> Self:
        return self.but(status="paused", paused_reason=reason, wake_at=None)

    def writes(self) -> list[Write]:
        """Stores it, with whatever it takes to wake it on time."""
        now = time.time()
        if self.wake_at is None:
            return [self.but(due_at=None, timer_at=None).put()]
        if self.wake_at - now > _TIMER_SECONDS:
            return [self.but(due_at=self.wake_at - _TIMER_SECONDS, timer_at=None).put()]
        # Step Functions keeps whole seconds.
        at = math.ceil(self.wake_at) if self.wake_at > now else math.floor(now)
        if self.timer_at is not None and self.timer_at <= at:
            return [self.but(due_at=self.timer_at + _LOST_AFTER_SECONDS).put()]
        state = {"kind": self.kind, "key": list(self.key), "at": at, "until": iso(at)}
        timer = Launch(workflow="timer", name=new_id(f"{self.id}-timer"), state=state)
        return [self.but(timer_at=at, due_at=at + _LOST_AFTER_SECONDS).put(), timer.put()]

    def overdue(self, table: Table) -> None:
        """The sweep's part: its time is near, or its timer was lost."""
        table.transact(self.but(timer_at=None).writes())

    @classmethod
    def rung(cls, table: Table, state: dict[str, Any]) -> Key:
        """Notes that a timer has ended, so that the next `writes` starts another if it needs one."""
        key = Key(*state["key"])

        def attempt() -> None:
            if (found := cls.load(table, key)) and found.timer_at == state["at"]:
                table.transact([found.but(timer_at=None).put()])

        retrying(attempt)
        return key


def _prefix(collection: Collection) -> str:
    return f"{collection.full_name}#{collection.home}#"
