"""Reading files in worker processes, so that a parser that hangs, crashes or eats memory fails one file alone."""

import json
import math
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from pydantic import BaseModel

from citewell.errors import Unavailable, UnreadableFile
from citewell.formats.catalog import require_within
from citewell.shapes.pages import PagePicture
from citewell.text.document import Document
from citewell.work.processes import command_for

if TYPE_CHECKING:
    from citewell.formats.draft import ReadImage
    from citewell.settings import Settings

# A worker's reply is one of these bytes, then its content. Nothing from a worker is ever unpickled.
DOCUMENT, IMAGE, REFUSAL, OUT_OF_MEMORY = b"D", b"I", b"R", b"M"

_LARGE_BYTES = 20_000_000
_INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PYTHONHOME", "TESSDATA_PREFIX")


class PageOrder(BaseModel):
    number: int
    text: str
    """A quote, with some of what stands around it in the file's text."""
    quote: tuple[int, int]
    """Where in `text` the quote is."""


class Order(BaseModel):
    """What a worker is told before it gets a file's bytes."""

    name: str
    as_text: bool = False
    has_vision: bool = False
    already_read: Mapping[int, str] = {}
    page: PageOrder | None = None
    """Draw this page of a PDF, and do not read the file."""
    skims: bool = False
    """Give the bare text of a few pages of a PDF, and do not read the file."""


class Skim(BaseModel):
    """It may have text that is hidden or out of order, so it is never stored or quoted."""

    pages: int
    opening: str
    sample: str
    """Of pages that are spread over the rest."""


class Parser:
    """Keeps a worker for each thread that is parsing at the same time, and reuses them."""

    def __init__(self, settings: "Settings") -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def parse(
        self,
        data: bytes,
        name: str,
        read_image: "ReadImage | None" = None,
        already_read: Mapping[int, str] | None = None,
    ) -> Document:
        """As `read_document`. Whatever `read_image` raises passes through."""
        require_within("max_file_bytes", len(data))
        order = Order(name=name, has_vision=read_image is not None, already_read=already_read or {})
        return Document.model_validate_json(self._run(order, data, read_image))

    def parse_text(self, text: bytes, name: str) -> Document:
        """As `read_text`, from UTF-8."""
        return Document.model_validate_json(self._run(Order(name=name, as_text=True), text, None))

    def draw_page(self, pdf: bytes, page: PageOrder) -> PagePicture:
        return PagePicture.model_validate_json(self._run(Order(name="", page=page), pdf, None))

    def skim(self, pdf: bytes) -> Skim:
        return Skim.model_validate_json(self._run(Order(name="", skims=True), pdf, None))

    def _run(self, order: Order, data: bytes, read_image: "ReadImage | None") -> bytes:
        worker = self._take()
        try:
            return worker.parse(order, data, read_image)
        finally:
            self._release(worker)

    def close(self) -> None:
        """Ends the workers. A file being read fails as `Unavailable`, so it can be read again later."""
        with self._lock:
            idle, self._idle = self._idle, []
            for worker in self._busy:
                worker.interrupt()
        for worker in idle:
            worker.stop()

    def _take(self) -> "_Worker":
        with self._lock:
            while self._idle and not self._idle[-1].is_reusable():
                self._idle.pop().stop()
            worker = self._idle.pop() if self._idle else _Worker(self._settings)
            self._busy.add(worker)
            return worker

    def _release(self, worker: "_Worker") -> None:
        with self._lock:
            self._busy.remove(worker)
            if worker.is_reusable():
                self._idle.append(worker)
                return
        worker.stop()


class _Worker:
    def __init__(self, settings: "Settings") -> None:
        self._seconds = settings.parse_seconds
        self._megabytes = settings.parse_memory_mb
        self._spent = False
        self._interrupted = False
        ours, theirs = socket.socketpair()
        with theirs:
            # The worker sees no credentials. Its own group keeps Ctrl-C from it, and lets it be ended with Tesseract.
            # With a session of its own, Linux would ignore the priority that it inherits.
            self._process = subprocess.Popen(
                command_for("citewell.formats.worker", theirs.fileno(), self._megabytes),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                process_group=0,
            )
        self._pipe = Connection(ours.detach())
        self._started = False

    def is_reusable(self) -> bool:
        return not self._spent and not self._interrupted and self._process.poll() is None

    def parse(self, order: Order, data: bytes, read_image: "ReadImage | None") -> bytes:
        self._spent = True
        self._await_start()
        self._send(order.model_dump_json().encode(), data)
        deadline = time.monotonic() + self._seconds
        tag, content = self._receive(deadline)
        while tag == IMAGE and read_image:
            # Waiting for the vision model is not the parser's time.
            left = deadline - time.monotonic()
            number, _, image = content.partition(b" ")
            self._send(read_image(int(number), image).encode(errors="replace"))
            deadline = time.monotonic() + left
            tag, content = self._receive(deadline)
        if tag == OUT_OF_MEMORY:
            raise UnreadableFile(f"Reading the file took {self._memory_advice()}", code="limit_exceeded")
        # A process seldom gives memory back, so one that read a large file is not kept.
        self._spent = len(data) + len(content) > _LARGE_BYTES
        if tag == REFUSAL:
            code, message = json.loads(content)
            raise UnreadableFile(message, code=code)
        return content

    def interrupt(self) -> None:
        self._interrupted = True
        self._kill()

    def stop(self) -> None:
        self._kill()
        self._pipe.close()
        self._process.communicate()

    def _kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _await_start(self) -> None:
        """A worker that cannot start is the machine's fault, not the file's."""
        if not self._started:
            try:
                self._pipe.recv_bytes()
            except (EOFError, OSError):
                raise Unavailable("The process that reads files could not start.") from None
            self._started = True

    def _send(self, *messages: bytes) -> None:
        # If the worker is gone, its last reply or the lack of one says why.
        with suppress(OSError):
            for message in messages:
                self._pipe.send_bytes(message)

    def _receive(self, deadline: float) -> tuple[bytes, bytes]:
        try:
            if self._pipe.poll(None if math.isinf(deadline) else max(0, deadline - time.monotonic())):
                reply = self._pipe.recv_bytes()
                return reply[:1], reply[1:]
        except (EOFError, OSError):
            if self._interrupted:
                raise Unavailable("Reading the file was interrupted by a shutdown.") from None
            raise UnreadableFile(
                f"The parser crashed. Either the file is damaged, or it needs {self._memory_advice()}",
                code="parser_crashed",
            ) from None
        raise UnreadableFile(
            f"Reading the file took more than {self._seconds:g} seconds, which is the limit. "
            "Split the file, or raise CITEWELL_PARSE_SECONDS.",
            code="limit_exceeded",
        )

    def _memory_advice(self) -> str:
        return (
            f"more than {self._megabytes:,} MB of memory, which is the limit. "
            "Split the file, or raise CITEWELL_PARSE_MEMORY_MB."
        )
