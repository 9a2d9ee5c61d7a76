"""The table on SQLite, with DynamoDB's limits and a change feed."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from citewell.local.database import Database, Readers
from citewell.store.aws_limits import check_writes, item_size, key_of
from citewell.store.ports import MAX_PAGE_BYTES, Add, ConditionFailed, Delete, Expect, Item, Key, Page, Put, Write

_SCHEMA = """
CREATE TABLE IF NOT EXISTS items (
    pk TEXT NOT NULL, sk TEXT NOT NULL, size INTEGER NOT NULL, due_at REAL, expires_at INTEGER, item TEXT NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS items_by_key ON items (pk, sk);
CREATE INDEX IF NOT EXISTS items_by_due ON items (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS items_by_expiry ON items (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS feed (position INTEGER PRIMARY KEY, kind TEXT NOT NULL, item TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS feed_by_kind ON feed (kind, position)
"""
_PAGE_ITEMS = 1000
_KEYS_AT_ONCE = 400
_LAST = "\U0010ffff" * 2


class Transaction(NamedTuple):
    """Writes, checked and encoded, so that little but SQL is left to whoever holds the database."""

    expected: list[tuple[str, str, Expect]]
    rows: list[tuple[Any, ...]]
    fed: list[tuple[str, str]]
    adds: list[Add]
    deleted: list[Key]

    @classmethod
    def of(cls, writes: Sequence[Write]) -> "Transaction":
        items = [write.item for write in writes if isinstance(write, Put)]
        rows = list(map(_row, items, check_writes(writes)))
        return cls(
            [(*key_of(write), write.expect) for write in writes if not isinstance(write, Add) and write.expect],
            rows,
            [(item.get("kind", ""), row[-1]) for item, row in zip(items, rows, strict=True) if item.get("feed")],
            [write for write in writes if isinstance(write, Add)],
            [write.key for write in writes if isinstance(write, Delete)],
        )


class TableReader:
    """Reads for itself, and hands its writes to `commit`. Any number of processes can have one."""

    def __init__(self, database: Readers, commit: Callable[[Transaction], list[Item]]) -> None:
        self._value = database.value
        self._commit = commit

    def get(self, key: Key) -> Item | None:
        found = self._value("SELECT item FROM items WHERE pk = ? AND sk = ?", key)
        return from_json(found) if found else None

    def get_many(self, keys: Sequence[Key]) -> list[Item | None]:
        found: dict[tuple[str, str], Item] = {}
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            found |= _by_key(self._value(*_select(keys[start : start + _KEYS_AT_ONCE])))
        return [found.get(key) for key in keys]

    def query(
        self, pk: str, prefix: str = "", *, after: str | None = None, limit: int | None = None, descending: bool = False
    ) -> Page:
        low, high = prefix, prefix + _LAST
        if after is not None:
            low, high = (low, min(high, after)) if descending else (max(low, after), high)
        most = min(limit or _PAGE_ITEMS, _PAGE_ITEMS)
        order = "ORDER BY sk DESC" if descending else "ORDER BY sk"
        within = f"FROM items WHERE pk = ?1 AND sk BETWEEN ?2 AND ?3 AND sk IS NOT ?4 {order}"
        before = f"SELECT sum(size) OVER ({order}) - size AS bytes FROM (SELECT sk, size {within} LIMIT ?5)"
        fitting = f"SELECT count(*) FROM ({before}) WHERE bytes < {MAX_PAGE_BYTES}"
        page = f"SELECT size, item {within} LIMIT ({fitting})"
        found = self._value(
            f"SELECT '[' || sum(size) || ',' || group_concat(item) || ']' FROM ({page})", (pk, low, high, after, most)
        )
        size, *items = from_json(found or "[0]")
        items.sort(key=lambda item: item["sk"], reverse=descending)
        return Page(items, items[-1]["sk"] if len(items) == most or size >= MAX_PAGE_BYTES else None)

    def transact(self, writes: Sequence[Write]) -> None:
        if writes:
            self._commit(Transaction.of(writes))

    def add(self, write: Add) -> Item:
        return self._commit(Transaction.of([write]))[0]

    def due(self, now: float, limit: int) -> list[Key]:
        earliest = "SELECT due_at, pk, sk FROM items WHERE due_at <= ? ORDER BY due_at LIMIT ?"
        rows = self._value(f"SELECT json_group_array(json_array(due_at, pk, sk)) FROM ({earliest})", (now, limit))
        return [Key(pk, sk) for _, pk, sk in sorted(from_json(rows))]


class SqliteTable(TableReader):
    def __init__(self, database: Database | Path) -> None:
        self._database = database if isinstance(database, Database) else Database(database)
        self._database.define(_SCHEMA)
        self._watchers: dict[str, threading.Event] = {}
        super().__init__(self._database, self.commit)

    def shred(self) -> None:
        self._database.truncate_log()

    def watch(self, kind: str) -> threading.Event:
        """An event that is set when items of this kind reach the feed."""
        return self._watchers.setdefault(kind, threading.Event())

    def drain(self, kind: str, handle: Callable[[list[Item]], object], limit: int = 250) -> bool:
        """Hands the feed's oldest items to `handle`, and forgets them if it returns. False when there were none."""
        oldest = "SELECT position, item FROM feed WHERE kind = ? ORDER BY position LIMIT ?"
        found = self._value(
            f"SELECT '[' || max(position) || ',' || group_concat(item) || ']' FROM ({oldest})", (kind, limit)
        )
        if not found:
            return False
        position, *items = from_json(found)
        handle(items)
        self._database.note("DELETE FROM feed WHERE kind = ? AND position <= ?", (kind, position))
        return True

    def delete_expired(self, now: float) -> None:
        expired = "SELECT rowid FROM items WHERE expires_at <= ? LIMIT 1000"
        while self._database.note(f"DELETE FROM items WHERE rowid IN ({expired}) RETURNING 1", (now,)):
            pass

    def close(self) -> None:
        self._database.close()

    def commit(self, transaction: Transaction) -> list[Item]:
        """Gives the items that were added to."""
        expected, rows, fed, adds, deleted = transaction
        needed = [*((pk, sk) for pk, sk, _ in expected), *(add.key for add in adds)]
        with self._database.transaction() as connection:
            stored = _by_key(connection.execute(*_select(needed)).fetchall()[0][0]) if needed else {}
            for pk, sk, expect in expected:
                if any(stored.get((pk, sk), {}).get(name) != value for name, value in expect.items()):
                    raise ConditionFailed
            added = [_added(add, stored.get(add.key, {})) for add in adds]
            _insert(connection, "REPLACE INTO items", rows + [_row(item, item_size(item)) for item in added])
            _insert(connection, "INSERT INTO feed (kind, item)", fed)
            if deleted:
                source, parameters = _join(deleted)
                connection.execute(f"DELETE FROM items WHERE rowid IN (SELECT items.rowid {source})", parameters)
        for kind in {kind for kind, _ in fed}:
            self.watch(kind).set()
        return added


def _added(write: Add, stored: Item) -> Item:
    sums = {name: stored.get(name, 0) + amount for name, amount in write.counters.items()}
    return {**stored, **write.key._asdict(), **write.attributes, **sums}


def _row(item: Item, size: int) -> tuple[Any, ...]:
    return item["pk"], item["sk"], size, item.get("due_at"), item.get("expires_at"), to_json(item).decode()


def _values(rows: Sequence[Sequence[Any]]) -> tuple[str, list[Any]]:
    marks = f"({','.join('?' * len(rows[0]))})"
    return f"VALUES {','.join([marks] * len(rows))}", [value for row in rows for value in row]


def _insert(connection: sqlite3.Connection, command: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        values, parameters = _values(rows)
        connection.execute(f"{command} {values}", parameters)


def _join(keys: Sequence[tuple[str, str]]) -> tuple[str, list[Any]]:
    values, parameters = _values(keys)
    return f"FROM ({values}) CROSS JOIN items ON pk = column1 AND sk = column2", parameters


def _select(keys: Sequence[tuple[str, str]]) -> tuple[str, list[Any]]:
    source, parameters = _join(keys)
    return f"SELECT group_concat(item) {source}", parameters


def _by_key(items: str | None) -> dict[tuple[str, str], Item]:
    return {(item["pk"], item["sk"]): item for item in from_json(f"[{items or ''}]")}
