"""Connectors and watches, when their library is exported, imported, replaced or removed."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from citewell.connectors.connector import Connector
from citewell.store.collection import Collection
from citewell.store.ports import Delete, Key, Table
from citewell.store.records import retrying
from citewell.transfer import layout
from citewell.transfer.archive import Archive, bad_archive
from citewell.transfer.layout import CollectionRow, ConnectorRow, WatchRow
from citewell.watches.watch import Watch, as_sent
from citewell.work.standing import Standing

_KINDS: tuple[type[Standing], ...] = (Connector, Watch)
_MOST_NAMED = 10
_IMPORTED = "It came in an archive, which holds no tokens or keys."
_REPLACED = "Its library was replaced for a time, and tokens are not kept through that."


def rows_of(table: Table, collection: Collection) -> dict[str, list[str]]:
    """The lines of the collection's two members."""
    connectors = (ConnectorRow.model_validate(dict(one)) for one in Connector.within(table, collection))
    watches = (WatchRow.model_validate(dict(one)) for one in Watch.within(table, collection))
    return {
        layout.CONNECTORS: [row.model_dump_json() for row in connectors],
        layout.WATCHES: [row.model_dump_json(exclude_unset=True) for row in watches],
    }


def restore(table: Table, archive: Archive, row: CollectionRow, collection: Collection) -> None:
    def rows(name: str, shape: Any, count: int) -> Iterator[dict[str, Any]]:
        found = list(archive.rows(row.member(name), shape)) if count else []
        if len({one.id for one in found}) != count or len(found) != count:
            raise bad_archive(f"The archive is incomplete: {row.member(name)} does not have {count} different rows.")
        return (dict(one) | {"collection": collection} for one in found)

    arrived: list[Standing] = [Connector(**fields) for fields in rows(layout.CONNECTORS, ConnectorRow, row.connectors)]
    for fields in rows(layout.WATCHES, WatchRow, row.watches):
        arrived.append(Watch(**fields | {"request": as_sent(fields["request"]), "key_id": None}))
    for one in arrived:
        table.transact(one.paused(_IMPORTED).writes())


def move_to(table: Table, earlier: str, generation: str) -> None:
    """Those of a library without files go on in the one that was imported into it, in place of any with their ids."""
    collections = {one.full_name: one for one in Collection.scan(table, f"collections#{generation}")}

    def move(kind: type[Standing], key: Key) -> None:
        if not (found := kind.load(table, key)):
            return
        collection, now = collections[found.collection.full_name], time.time()
        twin = kind.load(table, kind.key_in(collection, found.id))
        moved = found.but(collection=collection, version=twin.version if twin else 0, timer_at=None)
        if isinstance(moved, Connector) and isinstance(found, Connector):
            moved = moved.but(token_at=found.token_key, job_id=None, files_say_granted=False)
            if isinstance(twin, Connector):
                labelled = twin.with_labels_of(moved)
                prefixes = tuple({*moved.earlier_prefixes, *twin.earlier_prefixes, twin.root})
                moved = moved.but(earlier_labels=labelled.earlier_labels, earlier_prefixes=prefixes)
        elif isinstance(moved, Watch) and moved.status == "active":
            moved = moved.paused(None).but(seen=None).resumed(now).planned(now)
        table.transact([found.delete(), *moved.writes()])

    for kind in _KINDS:
        for one in kind.scan(table, kind.partition):
            if one.collection.generation == earlier and one.collection.full_name in collections:
                retrying(partial(move, kind, one.key))


def paused_in(table: Table, generation: str) -> tuple[dict[str, int], list[str]]:
    """For the result of an import or an undo: how many are paused because of one, and a warning for each kind."""
    counts, warnings = {}, []
    for kind, also in ((Watch, ""), (Connector, ", and give back any token")):
        paused = [
            one.collection.full_name
            for one in kind.scan(table, kind.partition)
            if one.collection.generation == generation and one.paused_reason
        ]
        if names := list(dict.fromkeys(paused)):
            counts[f"{kind.partition}_paused"] = len(paused)
            where = ", ".join(names[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")
            subject = f"1 {kind.kind} is" if len(paused) == 1 else f"{len(paused):,} {kind.partition} are"
            warnings.append(f"{subject} paused, in {where}. Resume each{also}.")
    return counts, warnings


def stop_outside(table: Table, generation: str) -> None:
    """Pauses those of every other generation, and deletes their tokens. An undo brings them back like that."""

    def stop(kind: type[Standing], key: Key) -> None:
        match found := kind.load(table, key):
            case Connector() if found.status == "active" or found.has_token or found.job_id:
                connector, no_token = found.paused(_REPLACED).but(job_id=None).without_token()
                table.transact([*connector.writes(), no_token])
            case Watch(status="active"):
                table.transact(found.paused("Its library was replaced for a time.").writes())

    for kind in _KINDS:
        for one in kind.scan(table, kind.partition):
            if one.collection.generation != generation:
                retrying(partial(stop, kind, one.key))
    table.shred()


def forget(table: Table, collection: Collection) -> None:
    """They are stored apart from the collection that is being removed."""
    for kind in _KINDS:
        for one in kind.within(table, collection):
            table.transact([Delete(one.key), *([one.without_token()[1]] if isinstance(one, Connector) else [])])
    table.shred()
