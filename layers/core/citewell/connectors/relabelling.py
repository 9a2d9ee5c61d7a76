"""Brings a connector's labels to its files. It asks nothing of the source, so nothing holds up taking access away."""

import time
from functools import partial

from citewell.connectors.connector import Connector
from citewell.library.files.decisions import Decision, decisions_in
from citewell.library.files.file import File
from citewell.library.files.store import FileStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Check, Key, Table, Write
from citewell.store.records import batched, retrying
from citewell.store.root import guard_write


def relabel(table: Table, collection: Collection, connector: Connector, until: float | None = None) -> bool:
    """False if that time came first. Each write uses the connector as it is then, or as given if it was deleted."""
    store, current = FileStore(table, collection, EVERYONE), connector

    def guards() -> list[Write]:
        nonlocal current
        stored = Connector.load(table, connector.key)
        current = stored or current
        return [guard_write(table, collection), Check(connector.key, {"version": stored.version if stored else None})]

    def relabelled(file: File) -> File:
        return current.relabelled(file)

    def follow(key: Key) -> None:
        also, before = guards(), Decision.load(table, key)
        if before and (after := current.revised(before)) != before:
            table.transact([*also, after.put() if after else before.delete()])

    for ids in batched((file.id for file in store.in_id_order() if relabelled(file) != file), 300):
        store.update(ids, relabelled, guards)
        if until is not None and time.time() > until:
            return False
    for decision in decisions_in(table, collection):
        if current.revised(decision) != decision:
            retrying(partial(follow, decision.key))
    return True


def catch_up(table: Table, collection: Collection, connector: Connector, until: float | None = None) -> bool:
    """For the connector's one worker, since no sync can then be storing files under earlier labels."""
    if connector.has_caught_up:
        return True
    if not relabel(table, collection, connector, until):
        return False

    def done() -> None:
        if (current := Connector.load(table, connector.key)) and current.updated_at == connector.updated_at:
            table.transact(current.but(earlier_labels=(), files_say_granted=True).writes())

    retrying(done)
    return True
