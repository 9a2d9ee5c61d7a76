"""Step Functions for one process: runs the same state machine files, and keeps each execution's place in SQLite."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic_core import from_json

from citewell.local.database import Database
from citewell.local.execution import Execution, Halted, TimedOut
from citewell.local.machine import Machine
from citewell.local.priority import Precedence, Priority
from citewell.local.workers import Workers, persist
from citewell.store.aws_limits import check_execution_name, encode_state

log = logging.getLogger(__name__)

_SCHEMA = """
CREATE TABLE IF NOT EXISTS executions (
    id INTEGER PRIMARY KEY, workflow TEXT NOT NULL, name TEXT NOT NULL, stopped INTEGER NOT NULL DEFAULT 0,
    ended_at REAL, UNIQUE (workflow, name)
);
CREATE INDEX IF NOT EXISTS executions_by_end ON executions (ended_at);
CREATE TABLE IF NOT EXISTS places (
    execution INTEGER NOT NULL, branch TEXT NOT NULL, state TEXT, data TEXT NOT NULL, UNIQUE (execution, branch)
)
"""
_NAME_KEPT_SECONDS = 90 * 86_400


@dataclass(frozen=True)
class Widths:
    """How many run at once. Each workflow has threads of its own, so that none can starve another."""

    workflows: Mapping[str, int] = field(default_factory=dict)
    tasks: Mapping[str, int] = field(default_factory=dict)
    """For the tasks that keep a core busy, across all executions."""
    default: int = 8
    queue: Callable[[str, str], str] = lambda workflow, name: ""
    """Sorts executions into queues. Each queue has the widths above to itself."""
    priority: Callable[[dict[str, Any]], Priority] = lambda payload: Priority.NORMAL
    """Of a task, across all queues."""


class _Turns:
    """A semaphore that serves in order of arrival, so that an upload waits for one step of another, not for all."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._arrived = self._left = 0
        self._changed = threading.Condition()

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._changed:
            ticket, self._arrived = self._arrived, self._arrived + 1
            self._changed.wait_for(lambda: ticket < self._left + self._width)
        try:
            yield
        finally:
            with self._changed:
                self._left += 1
                self._changed.notify_all()


class Runner:
    def __init__(
        self,
        database: Database,
        machines: Mapping[str, Machine],
        run_task: Callable[[dict[str, Any]], Any],
        ended_badly: Callable[[str, str], None],
        closing: threading.Event,
        widths: Widths,
    ) -> None:
        database.define(_SCHEMA)
        self._database = database
        self._machines = machines
        self._run_task = run_task
        self._ended_badly = ended_badly
        self._closing = closing
        self._halts: dict[tuple[str, str], threading.Event] = {}
        self._widths = widths
        self._turns: dict[tuple[str, str], _Turns] = {}
        self.precedence = Precedence()
        self.pools = {name: self._workers(name) for name in machines}

    def resume(self) -> None:
        """Goes on with what an earlier process left open. Call it once, before any `start`."""
        rows = "SELECT json_group_array(json_array(id, workflow, name)) FROM executions WHERE ended_at IS NULL"
        for number, workflow, name in sorted(from_json(self._database.value(rows))):
            self._submit(number, workflow, name, self._widths.queue(workflow, name))

    def start(self, workflow: str, name: str, state: Mapping[str, Any]) -> None:
        first, data = self._machines[workflow].start_at, encode_state(state)
        queue = self._widths.queue(workflow, name)
        with self._database.transaction(synced=False) as connection:
            added = connection.execute(
                "INSERT OR IGNORE INTO executions (workflow, name) VALUES (?, ?)",
                (workflow, check_execution_name(name)),
            )
            if not (added.rowcount and (number := added.lastrowid)):
                return
            connection.execute("INSERT INTO places VALUES (?, '/', ?, ?)", (number, first, data))
        self._submit(number, workflow, name, queue)

    def stop(self, workflow: str, name: str) -> None:
        self._database.note("UPDATE executions SET stopped = 1 WHERE workflow = ? AND name = ?", (workflow, name))
        if halt := self._halts.get((workflow, name)):
            halt.set()

    def halt(self) -> None:
        """Once the process is closing: lets no execution start another task."""
        for halt in list(self._halts.values()):
            halt.set()
        self.precedence.end()

    def forget_old_names(self, now: float) -> None:
        self._database.note("DELETE FROM executions WHERE ended_at < ?", (now - _NAME_KEPT_SECONDS,))

    def _workers(self, workflow: str) -> Workers:
        return Workers(workflow, self._widths.workflows.get(workflow, self._widths.default))

    def _submit(self, number: int, workflow: str, name: str, queue: str) -> None:
        self._halts[workflow, name] = threading.Event()
        workers = self.pools.setdefault(f"{workflow} {queue}".strip(), self._workers(workflow))
        workers.submit(partial(persist, partial(self._execute, number, workflow, name, queue), self._closing))

    def _execute(self, number: int, workflow: str, name: str, queue: str) -> None:
        if self._closing.is_set():
            return
        halt = self._halts[workflow, name]
        saved = "SELECT json_group_object(branch, json_array(state, data)) FROM places WHERE execution = ?1"
        stopped, places = from_json(
            self._database.value(
                f"SELECT json_array(stopped, json(({saved}))) FROM executions WHERE id = ?1", (number,)
            )
        )
        if stopped:
            halt.set()
        invoke, save = partial(self._invoke, queue), partial(self._save, number)
        try:
            Execution(self._machines[workflow], places, invoke, save, halt, self._widths.tasks).run()
        except Exception as error:
            if self._closing.is_set():
                return
            if not isinstance(error, Halted):
                log.error(
                    "The %s workflow %s %s.", workflow, name, "timed out" if isinstance(error, TimedOut) else error
                )
            if not self._report(workflow, name):
                return
        persist(partial(self._finish, number), self._closing)
        del self._halts[workflow, name]

    def _report(self, workflow: str, name: str) -> bool:
        try:
            return persist(lambda: self._ended_badly(workflow, name), self._closing)
        except Exception:
            log.exception("The end of the %s workflow %s was not recorded. The sweep will see to it.", workflow, name)
            return True

    def _invoke(self, queue: str, payload: dict[str, Any], check: Callable[[], None]) -> Any:
        task = payload.get("task", "")
        width = self._widths.tasks.get(task)
        turn = self._turns.setdefault((task, queue), _Turns(width)).take() if width else nullcontext()
        with self.precedence.working(self._widths.priority(payload)), turn:
            check()
            return self._run_task(payload)

    def _save(self, number: int, branch: str, state: str | None, data: str) -> None:
        def write() -> None:
            with self._database.transaction(synced=False) as connection:
                connection.execute(
                    "DELETE FROM places WHERE execution = ?1 AND branch BETWEEN ?2 AND ?2 || '~'", (number, branch)
                )
                connection.execute("INSERT INTO places VALUES (?, ?, ?, ?)", (number, branch, state, data))

        if not persist(write, self._closing):
            raise Halted

    def _finish(self, number: int) -> None:
        with self._database.transaction(synced=False) as connection:
            connection.execute("DELETE FROM places WHERE execution = ?", (number,))
            connection.execute("UPDATE executions SET ended_at = ? WHERE id = ?", (time.time(), number))
