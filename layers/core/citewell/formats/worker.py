"""The process that `isolation.Parser` starts. It reads one file after another until its parent is gone."""

import gc
import json
import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from citewell.errors import UnreadableFile
from citewell.formats.isolation import DOCUMENT, IMAGE, OUT_OF_MEMORY, REFUSAL, Order
from citewell.formats.reader import read_document, read_text


def main() -> None:
    pipe = Connection(int(sys.argv[2]))
    threading.Thread(target=_die_with_parent, daemon=True).start()
    pipe.send_bytes(b"")
    # A parser makes millions of small objects, and hardly any cycles.
    gc.set_threshold(20_000, 20, 20)
    _cap_memory(int(sys.argv[3]))
    try:
        while True:
            pipe.send_bytes(_read_next(pipe))
    except MemoryError:
        pass
    # Outside the handler, whose traceback holds on to the memory.
    pipe.send_bytes(OUT_OF_MEMORY)


def _read_next(pipe: Connection) -> bytes:
    def read_image(number: int, image: bytes) -> str:
        pipe.send_bytes(IMAGE + b"%d " % number + image)
        return pipe.recv_bytes().decode()

    order = Order.model_validate_json(pipe.recv_bytes())
    try:
        if order.page:
            from citewell.formats.page_picture import draw_page

            return DOCUMENT + draw_page(pipe.recv_bytes(), order.page).model_dump_json().encode()
        if order.skims:
            from citewell.formats.pdf.skimming import skim

            return DOCUMENT + skim(pipe.recv_bytes()).model_dump_json().encode()
        if order.as_text:
            document = read_text(pipe.recv_bytes().decode(errors="replace"), order.name)
        else:
            vision = read_image if order.has_vision else None
            document = read_document(pipe.recv_bytes(), order.name, vision, order.already_read)
    except UnreadableFile as error:
        return REFUSAL + json.dumps([error.code, error.message]).encode()
    return DOCUMENT + document.model_dump_json(exclude_defaults=True).encode()


def _cap_memory(megabytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # It fails where a lower cap is in force already, and on macOS.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


def _die_with_parent() -> None:
    """The parent never writes to standard input, so the read returns when the parent is gone, however it ended."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
