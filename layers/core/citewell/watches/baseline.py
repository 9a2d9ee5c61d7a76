"""The files that a watch has told of. It has digests and no quotes, so erasing a file leaves nothing to take out."""

import json
from typing import NamedTuple

from citewell.errors import TooLarge
from citewell.store.ports import Delete, Key, Put, Table, Write
from citewell.store.records import Record
from citewell.watches.watch import Watch


class Mark(NamedTuple):
    """How a file stood when it was last cited. Each digest is empty if there was nothing, or it is not known."""

    file_id: str
    content: str = ""
    value: str = ""
    """Its row of a table, or else the run's short or computed answer."""
    quotes: tuple[str, ...] = ()


Baseline = dict[str, Mark]
"""By path."""

_PART_BYTES = 300_000
_MOST_PARTS = 11


class _Part(Record, frozen=True):
    kind = "baseline"

    partition: str
    place: str
    files: dict[str, Mark | str]
    """Format 1 has only ids."""

    @property
    def key(self) -> Key:
        return Key(self.partition, self.place)


def _keys(watch: Watch, parts: int) -> list[Key]:
    return [Key(watch.collection.partition, f"baseline#{watch.id}#{number}") for number in range(parts)]


def read_baseline(table: Table, watch: Watch) -> Baseline:
    parts = [_Part.of(item) for item in table.get_many(_keys(watch, watch.baseline_parts)) if item]
    return {path: Mark(one) if isinstance(one, str) else one for part in parts for path, one in part.files.items()}


def with_baseline(watch: Watch, baseline: Baseline | None) -> tuple[Watch, list[Write]]:
    """The writes belong in the watch's own transaction. `None` removes the baseline."""
    parts: list[Baseline] = [] if baseline is None else [{}]
    size = 0
    for path, mark in (baseline or {}).items():
        length = len(json.dumps([path, mark], ensure_ascii=False).encode())
        if size + length > _PART_BYTES:
            parts.append({})
            size = 0
        parts[-1][path], size = mark, size + length
    if len(parts) > _MOST_PARTS:
        raise TooLarge(f"The answer cites {len(baseline or ()):,} files, too many to follow. Narrow the question.")
    keys = _keys(watch, max(len(parts), watch.baseline_parts))
    writes: list[Write] = [Delete(key) for key in keys[len(parts) :]]
    for key, files in zip(keys, parts, strict=False):
        writes.append(Put(_Part(partition=key.pk, place=key.sk, files={**files}).item()))
    return watch.but(baseline_parts=len(parts)), writes
