"""Writes a segment in a process of its own. The files go in and the segment comes out by pipes, pickled."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, cast

from citewell.errors import Unavailable
from citewell.search.segment import StoredFile, write_segment
from citewell.search.snapshot import IndexedFile
from citewell.store.aws_limits import forward_only
from citewell.store.records import batched
from citewell.work.processes import command_for

_FILES_A_MESSAGE = 20


def write_segment_apart(files: Iterable[IndexedFile], output: IO[bytes]) -> list[StoredFile]:
    """As `write_segment`, errors included. However this process ends, the other finds its pipes closed and ends too."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command_for(__name__), stdin=pipe, stdout=pipe, process_group=0) as process:
        requests, replies = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        # If it stops reading, its reply says why.
        with suppress(BrokenPipeError), requests:
            for some in chain(batched(files, _FILES_A_MESSAGE), [None]):
                pickle.dump(some, requests)
        try:
            while isinstance(reply := pickle.load(replies), bytes):
                output.write(reply)
        except (EOFError, pickle.UnpicklingError):
            raise Unavailable("The process that builds the index ended before its work did.") from None
    if isinstance(reply, Exception):
        raise reply
    return cast(list[StoredFile], reply)


def main() -> None:
    # It makes millions of small objects, and no cycles.
    gc.disable()
    files = chain.from_iterable(iter(partial(pickle.load, sys.stdin.buffer), None))
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as replies:
        send = partial(pickle.dump, file=replies)
        try:
            send(write_segment(files, forward_only(send)))
        except Exception as error:
            send(error)
