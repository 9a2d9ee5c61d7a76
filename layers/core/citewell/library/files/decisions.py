"""What a person has decided about a file: who may see it, or that it is deleted or erased.

A decision is filed under its collection's name, outside every generation. So it outlasts the file, the collection and
an import, and whatever would bring the file back can look it up. `FileEdit` stores it in the write that it belongs to.
"""

import hashlib
import time
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

from citewell.library.files.departures import Departed
from citewell.library.files.file import File, Mark, Narrowing, Origin, Principals, Sketch
from citewell.store.collection import Collection
from citewell.store.ports import Delete, Key, Put, Table
from citewell.store.records import Record, scan

Kind = Literal["narrowed", "deleted", "erased"]


class Decided(BaseModel, frozen=True):
    """A decision as an archive has it."""

    action: Kind
    path: str = Field(max_length=2000)
    """Empty if nothing is known of the file but its id or its version."""
    marks: Annotated[tuple[Mark, ...], Field(max_length=100)]
    """The ids and checksums of the file and of its earlier versions, the latest first."""
    origin: Origin | None = None
    principals: Principals = Field(default_factory=list)
    granted: Principals | None = None
    sketch: Sketch | None = None
    at: float = Field(default_factory=time.time, ge=0, lt=2**37)


class Decision(Record, Decided, frozen=True):
    kind = "decision"

    partition: str

    @classmethod
    def about(cls, collection: Collection, action: Kind, file: File | Departed, **fields: Any) -> Self:
        marks = tuple(filter(None, (file.id, file.sha256)))
        known = {"path": file.path, "marks": marks, "origin": file.origin, "principals": file.principals}
        return cls(partition=ledger_of(collection), action=action, **known | fields)

    @classmethod
    def narrowing(cls, collection: Collection, file: File) -> Self:
        earlier, sketch = file.narrowing or Narrowing()
        marks = (file.id, file.sha256, *earlier)
        return cls.about(collection, "narrowed", file, marks=marks, granted=file.granted, sketch=sketch)

    @property
    def id(self) -> str:
        """A path has one narrowing and one deletion, the latest. Every erasure counts."""
        subject = self.path if self.action != "erased" else repr(self.marks[:1] or self.origin)
        return "dec_" + hashlib.sha256(f"{self.action} {subject}".encode()).hexdigest()[:26]

    @property
    def key(self) -> Key:
        return Key(self.partition, self.id)

    def is_about_a_file_of(self, connector_id: str) -> bool:
        return self.origin is not None and self.origin.connector_id == connector_id

    def recorded(self) -> Put:
        """In place of any earlier one. Its version is the time, so that `put` notices that it was replaced."""
        return Put(self.but(version=time.time_ns() // 1000).item())


def ledger_of(collection: Collection) -> str:
    return f"decisions#{collection.full_name}"


def decisions_in(table: Table, collection: Collection) -> list[Decision]:
    return list(Decision.scan(table, ledger_of(collection)))


def file_decisions(table: Table, collection: Collection) -> None:
    """Files those that are stored with the collection itself: an archive's, and the erasures of table format 1."""
    found = [(one.key, one) for one in Decision.scan(table, collection.partition, "dec_")]
    for item in scan(table, collection.partition, "barred#"):
        _, connector_id, version = item["sk"].split("#", 2)
        origin = Origin(connector_id=connector_id, source="", version=version)
        found.append(
            (Key(item["pk"], item["sk"]), Decision(partition="", action="erased", path="", marks=(), origin=origin))
        )
    for key, one in found:
        decision = one.but(partition=ledger_of(collection))
        known = Decision.load(table, decision.key)
        table.transact([Delete(key), *([] if known and known.at >= decision.at else [decision.recorded()])])


def shared_by(first: Sequence[str], *others: Iterable[str]) -> list[str]:
    allowed = set(first).intersection(*others)
    return [name for name in first if name in allowed]


def held_to(principals: Sequence[str], decided: Sequence[str]) -> list[str]:
    """Those that the decision allows. If it allows none of them, the ones that it names."""
    return shared_by(principals, decided) or list(decided)
