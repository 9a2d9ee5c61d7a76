"""Runs indexing tasks in a second process at a lower priority, so that requests never wait for its interpreter.

It reads the database for itself, and sends its writes to the first process. A request would otherwise wait for a lock
that is held at that priority.
"""

import gc
import itertools
import logging
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

from citewell.errors import Unavailable
from citewell.local.blobs import FolderBlobs
from citewell.local.database import FILE_NAME, Readers
from citewell.local.table import TableReader
from citewell.local.workers import Workers
from citewell.settings import Settings
from citewell.store.ports import Ports
from citewell.work.processes import command_for

LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"

_NICENESS = 10
_IDLE_SECONDS = 30
"""After this long with no task the process ends, and gives its memory back."""


class _Line:
    """Calls in both directions over one socket, from any number of threads. Both ends are our own code."""

    def __init__(self, connection: Connection, answer: Callable[..., Any]) -> None:
        self._connection = connection
        self._answer = answer
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._workers = Workers("indexing", 256)
        self.is_open = True

    def call(self, *arguments: Any) -> Any:
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        self._send("call", number, arguments)
        if not self.is_open:
            raise _ended()
        return future.result()

    def listen(self) -> None:
        """Returns when the other process has ended."""
        with suppress(EOFError, OSError):
            while True:
                kind, number, content = self._connection.recv()
                if kind == "call":
                    self._workers.submit(partial(self._reply, number, content))
                elif kind == "result":
                    self._waiting.pop(number).set_result(content)
                else:
                    self._waiting.pop(number).set_exception(content)
        self.is_open = False
        for future in list(self._waiting.values()):
            future.set_exception(_ended())
        with self._sending:
            self._connection.close()

    def _reply(self, number: int, arguments: tuple[Any, ...]) -> None:
        try:
            self._send("result", number, self._answer(*arguments))
        except Exception as error:
            self._send("error", number, _portable(error))

    def _send(self, *message: Any) -> None:
        with self._sending, suppress(OSError):
            self._connection.send(message)


class IndexingProcess:
    """Started by the first task. If it dies, its tasks fail as `Unavailable`, and their retries start another."""

    def __init__(self, data_dir: Path, settings: Settings, ports: Ports) -> None:
        self._setup = data_dir, settings
        self._ports = ports
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], _Line] | None = None
        self._tasks = 0
        self._last_task_at = 0.0
        self._closed = False

    def run_task(self, payload: dict[str, Any]) -> Any:
        with self._lock:
            if self._closed:
                raise _ended()
            if not (self._running and self._running[1].is_open):
                self._stop()
                self._running = self._start()
            line = self._running[1]
            self._tasks += 1
        try:
            return line.call(payload)
        finally:
            with self._lock:
                self._tasks -= 1
                self._last_task_at = time.monotonic()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def _start(self) -> tuple["subprocess.Popen[bytes]", _Line]:
        ours, theirs = socket.socketpair()
        with theirs:
            command = command_for(__name__, theirs.fileno())
            # Its own group misses Ctrl-C. A session of its own would too, but Linux would then ignore its priority.
            process = subprocess.Popen(command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL, process_group=0)
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
        connection = Connection(ours.detach())
        connection.send(self._setup)
        line = _Line(
            connection, lambda port, name, given, named: getattr(getattr(self._ports, port), name)(*given, **named)
        )
        for work in (line.listen, partial(self._stop_when_idle, line)):
            threading.Thread(target=work, name="indexing", daemon=True).start()
        return process, line

    def _stop_when_idle(self, line: _Line) -> None:
        while line.is_open:
            time.sleep(_IDLE_SECONDS / 4)
            with self._lock:
                is_current = self._running and self._running[1] is line
                if is_current and not self._tasks and time.monotonic() > self._last_task_at + _IDLE_SECONDS:
                    self._stop()

    def _stop(self) -> None:
        """Every task is safe to repeat, so there is nothing to wind down."""
        if self._running:
            self._running[0].kill()
            self._running[0].wait()
            self._running = None


class _RemotePort:
    def __init__(self, line: _Line, port: str) -> None:
        self._call = partial(line.call, port)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *given, **named: self._call(name, given, named)


class _RemoteTable(TableReader):
    def __init__(self, data_dir: Path, port: _RemotePort) -> None:
        super().__init__(Readers(data_dir / FILE_NAME), port.commit)
        self.shred = port.shred


def main() -> None:
    from citewell.app.services import Services

    logging.basicConfig(level=logging.WARNING, format=LOG_FORMAT)
    # The embedder's threads need the interpreter between texts, and by default would idle for up to 5 ms each time.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(20_000, 20, 20)
    connection = Connection(int(sys.argv[2]))
    data_dir, settings = connection.recv()
    line = _Line(connection, lambda payload: services.run_task(payload))
    remote = {port: cast(Any, _RemotePort(line, port)) for port in ("table", "workflows", "bus", "queue")}
    remote["table"] = _RemoteTable(data_dir, remote["table"])
    services = Services(settings, Ports(blobs=FolderBlobs(data_dir / "blobs"), **remote), data_dir / "cache")
    line.listen()
    # The folder may soon have a new owner, so nothing here may go on.
    os._exit(0)


def _ended() -> Unavailable:
    return Unavailable("The indexing process ended before its task did.")


def _portable(error: Exception) -> Exception:
    try:
        return cast(Exception, pickle.loads(pickle.dumps(error)))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
