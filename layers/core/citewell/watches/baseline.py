"""The files that a watch's last good run cited. It has no quotes, so erasing a file leaves nothing to take out."""

import json

from citewell.errors import TooLarge
from citewell.store.ports import Delete, Key, Put, Table, Write
from citewell.store.records import Record
from citewell.watches.watch import Watch

Baseline = dict[str, str]
"""File ids by path."""

_PART_BYTES = 300_000
_MOST_PARTS = 10


class _Part(Record, frozen=True):
    kind = "baseline"

    partition: str
    place: str
    files: Baseline

    @property
    def key(self) -> Key:
        return Key(self.partition, self.place)


def _keys(watch: Watch, parts: int) -> list[Key]:
    return [Key(watch.collection.partition, f"baseline#{watch.id}#{number}") for number in range(parts)]


def read_baseline(table: Table, watch: Watch) -> Baseline:
    parts = [_Part.of(item) for item in table.get_many(_keys(watch, watch.baseline_parts)) if item]
    return {path: file_id for part in parts for path, file_id in part.files.items()}


def with_baseline(watch: Watch, baseline: Baseline | None) -> tuple[Watch, list[Write]]:
    """The writes belong in the watch's own transaction. `None` removes the baseline."""
    parts: list[Baseline] = [] if baseline is None else [{}]
    size = 0
    for path, file_id in (baseline or {}).items():
        length = len(json.dumps([path, file_id], ensure_ascii=False).encode())
        if size + length > _PART_BYTES:
            parts.append({})
            size = 0
        parts[-1][path], size = file_id, size + length
    if len(parts) > _MOST_PARTS:
        raise TooLarge(f"The answer cites {len(baseline or ()):,} files, too many to follow. Narrow the question.")
    keys = _keys(watch, max(len(parts), watch.baseline_parts))
    writes: list[Write] = [Delete(key) for key in keys[len(parts) :]]
    for key, files in zip(keys, parts, strict=False):
        writes.append(Put(_Part(partition=key.pk, place=key.sk, files=files).item()))
    return watch.but(baseline_parts=len(parts)), writes
