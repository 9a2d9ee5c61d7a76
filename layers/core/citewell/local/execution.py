"""One execution of a state machine. It saves its place after each task, and goes on from there after a crash."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Container
from functools import partial
from typing import Any, Protocol

from pydantic_core import from_json

from citewell.errors import CitewellError
from citewell.local.machine import Choice, Fail, Graph, Machine, Map, StateError, Succeed, Task, Wait, merge, select
from citewell.local.workers import Workers
from citewell.store.aws_limits import encode_state

log = logging.getLogger(__name__)

_INLINE_MAP_WIDTH = 40

Places = dict[str, tuple[str | None, str]]
"""For each branch, the state that comes next (`None` once it has ended) and that state's input, as JSON.

The main branch is `/`, and the iterations of a Map in it are `/0/`, `/1/` and so on.
"""


class Halted(Exception):
    """The execution was stopped, or the process is closing."""


class TimedOut(Exception):
    pass


class Save(Protocol):
    def __call__(self, branch: str, state: str | None, data: str, /) -> None:
        """Records a branch's place, and forgets the branches inside it."""


Invoke = Callable[[dict[str, Any], Callable[[], None]], Any]
"""Runs a task's payload. It calls its second argument once the task's turn has come, which may raise `Halted`."""


class Execution:
    def __init__(
        self,
        machine: Machine,
        places: Places,
        invoke: Invoke,
        save: Save,
        halt: threading.Event,
        in_turns: Container[str] = (),
    ) -> None:
        """`in_turns` names the tasks for which `invoke` waits its turn."""
        self._in_turns = in_turns
        self._machine = machine
        self._places = places
        self._invoke = invoke
        self._save = save
        self._halt = halt
        # Time while the process was down, or between retries, does not count: a laptop that slept or had a full disk
        # should finish its indexing.
        self._deadline = time.monotonic() + machine.timeout_seconds

    def run(self) -> None:
        self._walk(self._machine, "/", None, [])

    def _check(self, failures: list[Exception]) -> None:
        if self._halt.is_set() or failures:
            raise Halted
        if time.monotonic() > self._deadline:
            raise TimedOut

    def _walk(self, graph: Graph, branch: str, data: Any, failures: list[Exception]) -> Any:
        name: str | None = graph.start_at
        if place := self._places.pop(branch, None):
            name, data = place[0], from_json(place[1])
        while name:
            self._check(failures)
            match state := graph.states.get(name):
                case Choice():
                    name = state.choose(data)
                case Wait():
                    if (seconds := state.seconds_left(data)) > 0:
                        self._halt.wait(seconds)
                    else:
                        name = state.next
                case Task() | Map():
                    name, encoded = self._step(state, branch, data, failures)
                    data = from_json(encoded)
                    self._save(branch, name, encoded)
                case Succeed():
                    break
                case Fail():
                    raise StateError(state.error, state.cause)
                case None:
                    raise StateError("States.Runtime", f"This release's workflow has no state named {name}.")
        return data

    def _step(self, state: Task | Map, branch: str, data: Any, failures: list[Exception]) -> tuple[str | None, str]:
        try:
            result = self._task(state, data, failures) if isinstance(state, Task) else self._map(state, branch, data)
            try:
                encode_state(result)
            except ValueError as error:
                raise StateError("States.DataLimitExceeded", str(error)) from None
            return state.next, encode_state(merge(data, result, state.result_path))
        except StateError as error:
            catcher = next((catcher for catcher in state.catch if catcher.matches(error)), None)
            if not catcher:
                raise
            caught = {"Error": error.name, "Cause": error.cause}
            return catcher.next, encode_state(merge(data, caught, catcher.result_path))

    def _task(self, task: Task, data: Any, failures: list[Exception]) -> Any:
        retries: Counter[int] = Counter()
        while True:
            try:
                # A copy, so that a task that changes its input and then fails is retried with the original.
                return self._invoke(from_json(encode_state(task.payload(data))), partial(self._check, failures))
            except (Halted, TimedOut, StateError):
                raise
            except Exception as raised:
                self._check(failures)
                error = StateError(type(raised).__name__, str(raised))
                expected = isinstance(raised, CitewellError)
                level = logging.WARNING if expected else logging.ERROR
                log.log(level, "The task %s failed. %s", task.parameters.get("task"), error, exc_info=not expected)
            index = next((index for index, retrier in enumerate(task.retry) if retrier.matches(error)), None)
            if index is None or retries[index] == task.retry[index].max_attempts:
                raise error
            pause = task.retry[index].pause(retries[index])
            self._deadline += pause
            self._halt.wait(pause)
            retries[index] += 1

    def _map(self, state: Map, branch: str, data: Any) -> list[Any]:
        items = select(data, state.items_path)
        if not isinstance(items, list):
            raise StateError("States.Runtime", f"{state.items_path} is not a list.")
        results: list[Any] = [None] * len(items)
        failures: list[Exception] = []

        def iterate(index: int) -> None:
            try:
                results[index] = self._walk(state.item_processor, f"{branch}{index}/", items[index], failures)
            except Exception as error:
                failures.append(error)

        workers = Workers(threading.current_thread().name, self._width(state) or len(items))
        for index in range(len(items)):
            workers.submit(partial(iterate, index))
        workers.wait()
        if failures:
            raise failures[0]
        return results

    def _width(self, state: Map) -> int | None:
        """None where turns set the pace: a width would keep an urgent task behind those that wait for theirs."""
        first = state.item_processor.states[state.item_processor.start_at]
        if isinstance(first, Task) and first.parameters.get("task") in self._in_turns:
            return None
        return min(state.max_concurrency or _INLINE_MAP_WIDTH, _INLINE_MAP_WIDTH)
