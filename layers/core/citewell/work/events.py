"""The event log. An event is stored in the same transaction as its change, and numbered within its subject."""

import time
from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from citewell.clock import iso, new_id
from citewell.store.collection import Collection
from citewell.store.ports import Item, Key, Table
from citewell.store.records import TABLE_FORMAT, Record
from citewell.store.release import require_format

EventType = Literal["research.updated", "research.progress", "file.updated", "job.updated", "watch.changed"]
"""What a webhook can ask for."""
LoggedType = EventType | Literal["files.edited"]
"""A change of metadata or principals changes no file's status, but watches have to hear of it."""
KEEP_SECONDS = 7 * 86_400


class Event(Record, frozen=True):
    kind = "event"
    feed = True

    subject: str
    """The run, file, job or watch whose log this is."""
    number: int
    """1 for a subject's first event, with no gaps after it."""
    type: LoggedType
    namespace: str | None
    collection: str | None
    data: dict[str, Any]
    job_id: str | None = None
    file_id: str | None = None
    research_id: str | None = None
    id: str = Field(default_factory=lambda: new_id("evt"))
    occurred_at: float = Field(default_factory=time.time)
    expires_at: float | None = Field(default_factory=lambda: time.time() + KEEP_SECONDS)

    @property
    def key(self) -> Key:
        return Key(f"events#{self.subject}", f"{self.number:010}")

    @classmethod
    def of_edit(cls, where: Collection) -> Self:
        return cls(
            subject=new_id("edit"),
            number=1,
            type="files.edited",
            namespace=where.namespace,
            collection=where.name,
            data={},
        )

    def as_json(self, cluster: str) -> dict[str, Any]:
        head = {"id": self.id, "type": self.type, "occurred_at": iso(self.occurred_at), "cluster": cluster}
        return head | self.model_dump(include={"namespace", "collection", "job_id", "file_id", "research_id", "data"})


class Nudge(BaseModel):
    """What the bus carries: word that a subject's log has grown. The log says what happened, and in what order."""

    subject: str
    number: int
    type: LoggedType
    namespace: str | None
    collection: str | None


def nudge_for(event: Item) -> dict[str, Any]:
    require_format("A stored record", event["format"], TABLE_FORMAT)
    return vars(Nudge.model_validate_json(event["body"]))


class Launch(Record, frozen=True):
    """A workflow to start. Stored with the change that needs it, so that a crash between the two loses nothing."""

    kind = "launch"
    feed = True

    workflow: str
    name: str
    state: dict[str, Any]
    expires_at: float | None = Field(default_factory=lambda: time.time() + 86_400)

    @property
    def key(self) -> Key:
        return Key(f"launch#{self.name}", self.workflow)


def events_after(table: Table, subject: str, number: int) -> Iterator[Event]:
    return Event.scan(table, f"events#{subject}", after=f"{number:010}")
