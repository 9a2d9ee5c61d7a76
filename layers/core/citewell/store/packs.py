"""Packs: many files' data in one blob, written once and read back by range."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.clock import new_id
from citewell.store.ports import Blobs

ALONE_BYTES = 2**20
"""Anything larger has a blob to itself, so that a signed URL can serve it."""
_PACK_BYTES = 8 * 2**20


class Slice(NamedTuple):
    blob: str
    start: int
    length: int


class PackWriter:
    """A slice can be read, and may be stored in a record, only after `flush`."""

    def __init__(self, blobs: Blobs, folder: str) -> None:
        self._blobs = blobs
        self._folder = folder
        self._key = self.new_key()
        self._buffer = bytearray()

    def new_key(self) -> str:
        return self._folder + new_id("pack")

    def add(self, data: bytes) -> Slice:
        if len(data) > ALONE_BYTES:
            key = self.new_key()
            self._blobs.put(key, data)
            return Slice(key, 0, len(data))
        if len(self._buffer) > _PACK_BYTES:
            self.flush()
        self._buffer += data
        return Slice(self._key, len(self._buffer) - len(data), len(data))

    def flush(self) -> None:
        if self._buffer:
            self._blobs.put(self._key, bytes(self._buffer))
            self._key, self._buffer = self.new_key(), bytearray()


def read(blobs: Blobs, piece: Slice) -> bytes:
    return blobs.get(*piece) if piece.length else b""


def read_many(blobs: Blobs, pieces: Sequence[Slice]) -> dict[Slice, bytes]:
    """One ranged read for each pack."""
    found = {piece: b"" for piece in pieces if not piece.length}
    by_blob = defaultdict(list)
    for piece in pieces:
        if piece.length:
            by_blob[piece.blob].append(piece)
    for blob, wanted in by_blob.items():
        first = min(piece.start for piece in wanted)
        data = blobs.get(blob, first, max(piece.start + piece.length for piece in wanted) - first)
        found |= {piece: data[piece.start - first : piece.start - first + piece.length] for piece in wanted}
    return found


def stream(blobs: Blobs, piece: Slice) -> Iterator[bytes]:
    for offset in range(0, piece.length, _PACK_BYTES):
        yield blobs.get(piece.blob, piece.start + offset, min(_PACK_BYTES, piece.length - offset))
