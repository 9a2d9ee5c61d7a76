"""A collection's numbered log of deletes and edits, and the manifest that it applies to."""

import time

from pydantic import Field

from citewell.search.snapshot import Change, SegmentRef, Snapshot
from citewell.store.collection import Collection
from citewell.store.ports import ABSENT, Check, Key, Table
from citewell.store.records import Record

FOLD_EVERY = 500
"""A compaction starts after this many changes, which bounds what a query reads."""
_FRESH_SECONDS = 30


def _position(number: int) -> str:
    return f"change#{number:012}"


class LogEntry(Record, frozen=True):
    kind = "change"

    partition: str
    number: int
    change: Change
    at: float = Field(default_factory=time.time)

    @property
    def key(self) -> Key:
        return Key(self.partition, _position(self.number))


class Manifest(Record, frozen=True):
    kind = "manifest"

    partition: str
    segments: tuple[SegmentRef, ...] = ()
    early: dict[str, SegmentRef] = Field(default_factory=dict)
    """For each group of files that is still being embedded, a segment with only its keywords."""
    folded: int = 0
    """The segments already reflect every change up to this number."""

    @property
    def key(self) -> Key:
        return Key(self.partition, "manifest")

    @property
    def refs(self) -> tuple[SegmentRef, ...]:
        return (*self.segments, *self.early.values())

    @property
    def passages(self) -> int:
        return sum(ref.passages for ref in self.segments)


def read_manifest(table: Table, collection: Collection) -> Manifest:
    empty = Manifest(partition=collection.partition)
    return Manifest.load(table, empty.key) or empty


def changes_after(table: Table, collection: Collection, number: int) -> list[LogEntry]:
    return list(LogEntry.scan(table, collection.partition, "change#", after=_position(number)))


def last_change(table: Table, collection: Collection) -> int:
    entry = next(LogEntry.scan(table, collection.partition, "change#", descending=True, page=1), None)
    return entry.number if entry else 0


def unchanged_since(collection: Collection, number: int) -> Check:
    return Check(Key(collection.partition, _position(number + 1)), ABSENT)


def snapshot_of(
    table: Table, collection: Collection, manifest: Manifest | None = None, *, early: bool = False
) -> Snapshot:
    is_held, manifest = manifest is not None, manifest or read_manifest(table, collection)
    tail = changes_after(table, collection, manifest.folded)
    # A file that is read in place changes the log and the manifest at once, perhaps between those two reads.
    is_fresh = tail and tail[-1].at > time.time() - _FRESH_SECONDS
    if is_fresh and not is_held and read_manifest(table, collection).version != manifest.version:
        return snapshot_of(table, collection, early=early)
    position = tail[-1].number if tail else manifest.folded
    segments = manifest.refs if early else manifest.segments
    return Snapshot(segments=segments, changes=tuple(entry.change for entry in tail), position=position)
