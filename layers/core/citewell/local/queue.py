"""The queue and the bus of local mode."""

import heapq
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from citewell.local.database import Database
from citewell.local.workers import Workers, persist
from citewell.store.ports import MAX_QUEUE_DELAY_SECONDS

log = logging.getLogger(__name__)

_SCHEMA = "CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, due REAL NOT NULL, body TEXT NOT NULL)"
_RECEIVES = 5


class DirectBus:
    """The change feed calls it, and keeps its items until the call returns."""

    def __init__(self, fan_out: Callable[[Sequence[Mapping[str, Any]]], None]) -> None:
        self._fan_out = fan_out

    def publish(self, nudges: Sequence[Mapping[str, Any]]) -> None:
        self._fan_out(nudges)


class SqliteQueue:
    def __init__(self, database: Database, closing: threading.Event) -> None:
        database.define(_SCHEMA)
        self._database = database
        self._closing = closing
        self._changed = threading.Condition()
        # Wide, because a thread waits for as long as a receiver hangs.
        self.workers = Workers("queue", 256)
        stored = from_json(database.value("SELECT json_group_array(json_array(due, id, body)) FROM messages"))
        self._waiting: list[tuple[float, int, str, int]] = sorted((due, row, body, 1) for due, row, body in stored)

    def send(self, message: Mapping[str, Any], delay: float = 0) -> None:
        due, body = time.time() + min(delay, MAX_QUEUE_DELAY_SECONDS), to_json(message).decode()
        [(row,)] = self._database.note("INSERT INTO messages (due, body) VALUES (?, ?) RETURNING id", (due, body))
        self._schedule(due, row, body, 1)

    def consume(self, handle: Callable[[dict[str, Any]], None]) -> None:
        """Hands each message to `handle` when it is due. Returns after `wake`, once the process is closing."""
        with self._changed:
            while not self._closing.is_set():
                wait = self._waiting[0][0] - time.time() if self._waiting else None
                if wait is None or wait > 0:
                    self._changed.wait(wait)
                else:
                    self.workers.submit(partial(self._receive, handle, *heapq.heappop(self._waiting)[1:]))

    def wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def _schedule(self, due: float, row: int, body: str, receive: int) -> None:
        with self._changed:
            heapq.heappush(self._waiting, (due, row, body, receive))
            self._changed.notify()

    def _receive(self, handle: Callable[[dict[str, Any]], None], row: int, body: str, receive: int) -> None:
        try:
            if self._closing.is_set() or not persist(lambda: handle(from_json(body)), self._closing):
                return
        except Exception:
            log.exception("A queued message failed (%d of %d tries).", receive, _RECEIVES)
            if receive < _RECEIVES:
                self._schedule(time.time() + 2 ** (receive - 1), row, body, receive + 1)
                return
        persist(lambda: self._database.note("DELETE FROM messages WHERE id = ?", (row,)), self._closing)
