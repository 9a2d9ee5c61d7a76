"""The part of a graph that cannot be worked out again from its files, as rows for an archive."""

import time
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import BaseModel, ValidationError

from citewell.clock import iso_or_none
from citewell.errors import InvalidRequest
from citewell.graph.merges import Merge, read_merges
from citewell.graph.notes import GRAPH_FORMAT, NOTE, Note, Sidecars
from citewell.store.collection import Collection
from citewell.store.ports import Add, Key, Ports, Put, Table
from citewell.store.release import require_format

Moment = Literal["last_relationship_analysis_at", "last_community_detection_at", "last_entity_merge_at"]
Row = dict[str, Any]
_MOMENTS: tuple[Moment, ...] = get_args(Moment)
_MERGE_FIELDS = {"id", "target", "sources", "created_at", "undone_at", "imported"}


class _Header(BaseModel):
    format: int
    kind: str


class _Time(BaseModel):
    moment: Moment
    at: float


def dump(ports: Ports, collection: Collection, file_ids: Container[str]) -> Iterator[Row]:
    """Notes made from any file outside `file_ids` are left out."""
    for note in Sidecars(ports, collection).read().all():
        if all(file_id in file_ids for file_id in note.files):
            yield {"format": GRAPH_FORMAT, **note.model_dump(mode="json")}
    for merge in read_merges(ports.table, collection):
        yield {"format": GRAPH_FORMAT, "kind": "merge", **merge.model_dump(mode="json", include=_MERGE_FIELDS)}
    times = ports.table.get(_times_key(collection)) or {}
    yield from ({"format": GRAPH_FORMAT, "kind": "time", "moment": m, "at": times[m]} for m in _MOMENTS if m in times)


def restore(ports: Ports, collection: Collection, rows: Iterable[Mapping[str, Any]]) -> None:
    """Safe to repeat, and to call with the rows a few at a time."""
    try:
        Sidecars(ports, collection).write(_notes_among(rows, ports.table, collection))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InvalidRequest(f"The archive has a graph row that is not valid. {where}: {problem['msg']}.") from None


def _notes_among(rows: Iterable[Mapping[str, Any]], table: Table, collection: Collection) -> Iterator[Note]:
    """Stores the other rows as it meets them."""
    for row in rows:
        header = _Header.model_validate(row)
        require_format("The archive's graph", header.format, GRAPH_FORMAT)
        if header.kind == "merge":
            fields = {name: row[name] for name in _MERGE_FIELDS & row.keys()}
            table.transact([Put(Merge(partition=collection.partition, **fields).item())])
        elif header.kind == "time":
            stamp(table, collection, **_Time.model_validate(row).model_dump())
        else:
            yield NOTE.validate_python(row)


def stamp(table: Table, collection: Collection, moment: Moment, at: float | None = None) -> None:
    table.add(Add(_times_key(collection), {"writes": 1}, {moment: time.time() if at is None else at}))


def last_times(table: Table, collections: Sequence[Collection]) -> dict[str, str | None]:
    """The latest of each moment in any of these collections."""
    items = [item for item in table.get_many([_times_key(collection) for collection in collections]) if item]
    return {m: iso_or_none(max((item[m] for item in items if m in item), default=None)) for m in _MOMENTS}


def _times_key(collection: Collection) -> Key:
    return Key(collection.partition, "graph-times")
