"""The log of merged entities. It changes no stored data: the graph applies it each time it is read."""

import time
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from citewell.clock import new_id
from citewell.store.collection import Collection
from citewell.store.ports import Key, Table
from citewell.store.records import Record


class Merge(Record, frozen=True):
    """It holds ids and no names, so it keeps nothing of a file that is deleted."""

    kind = "merge"

    partition: str
    id: str = Field(default_factory=lambda: new_id("mrg"))
    target: str = ""
    sources: tuple[str, ...] = ()
    created_at: float = Field(default_factory=time.time)
    undone_at: float | None = None
    imported: dict[str, Any] | None = None
    """Another product's record of a merge that it had already applied."""

    @property
    def key(self) -> Key:
        return Key(self.partition, f"merge#{self.id}")


def read_merges(table: Table, collection: Collection) -> list[Merge]:
    return list(Merge.scan(table, collection.partition, "merge#"))


def survivors(merges: Iterable[Merge]) -> dict[str, str]:
    """For each id that was merged away, the id that it ended up in. Merging back makes no cycle."""
    into: dict[str, str] = {}

    def survivor(entity_id: str) -> str:
        while entity_id in into:
            entity_id = into[entity_id]
        return entity_id

    for merge in merges:
        if merge.undone_at is None:
            target = survivor(merge.target)
            into.update((source, target) for source in {*map(survivor, merge.sources)} - {target})
    return {entity_id: survivor(entity_id) for entity_id in into}
