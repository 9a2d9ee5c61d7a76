"""Recognises a text after it has been edited, from a small sample of hashes that holds none of its words."""

import heapq
import re
import struct
import zlib
from itertools import pairwise

from citewell.library.files.file import File
from citewell.store import packs
from citewell.store.ports import Blobs

READ_BYTES = 2**18
_SAMPLE = 128


def phrases_in(data: bytes) -> set[int]:
    """A hash for each pair of words. Nothing for a file that is not plain text: its bytes say little of its words."""
    start = data[:READ_BYTES]
    if b"\0" in start or start.startswith(b"%PDF-"):
        return set()
    words = re.findall(r"\w+", start.decode(errors="replace").casefold())
    return {zlib.crc32(f"{one} {other}".encode()) for one, other in pairwise(words)}


def phrases_of(blobs: Blobs, file: File) -> set[int]:
    start = file.original and file.original._replace(length=min(file.original.length, READ_BYTES))
    return phrases_in(packs.read(blobs, start)) if start else set()


def sketch_of(blobs: Blobs, file: File) -> str:
    return "".join(f"{phrase:08x}" for phrase in heapq.nsmallest(_SAMPLE, phrases_of(blobs, file)))


def phrases_sampled(sketch: str | None) -> set[int]:
    return {phrase for (phrase,) in struct.iter_unpack(">I", bytes.fromhex(sketch or ""))}
