"""Opens segments without fetching them, for a collection that is larger than one function holds."""

import tarfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from citewell.search.snapshot import DamagedSegment, SegmentRef
from citewell.search.spread import DistantSegment
from citewell.store.ports import BlobMissing, Blobs

_BLOCK_BYTES = 512 << 10
_BLOCKS_KEPT = 256
_FETCHES_AT_ONCE = 8


class DistantSegments:
    """Keeps the last collection's, since each round of a run asks for them again."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._last: dict[SegmentRef, DistantSegment] = {}
        self.block = lru_cache(_BLOCKS_KEPT)(self._block)

    def open(self, refs: Sequence[SegmentRef]) -> list[DistantSegment]:
        self._last = kept = {ref: segment for ref, segment in self._last.items() if ref in refs}
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            segments = list(pool.map(lambda ref: kept.get(ref) or self._open(ref), refs))
        self._last = dict(zip(refs, segments, strict=True))
        return segments

    def _open(self, ref: SegmentRef) -> DistantSegment:
        """The functions that scan it check its checksum."""
        try:
            with self._blobs.reader(ref.blob) as blob, tarfile.open(fileobj=blob, mode="r:") as archive:
                members = {one.name: _Member(self, ref, one.offset_data, one.size) for one in archive}
            return DistantSegment(members)
        except (BlobMissing, tarfile.TarError, KeyError, ValueError):
            raise DamagedSegment(ref) from None

    def _block(self, ref: SegmentRef, number: int) -> bytes:
        try:
            return self._blobs.get(ref.blob, number * _BLOCK_BYTES, _BLOCK_BYTES)
        except BlobMissing:
            raise DamagedSegment(ref) from None


class _Member:
    """One file of a segment's archive."""

    def __init__(self, segments: DistantSegments, ref: SegmentRef, start: int, size: int) -> None:
        self._block = partial(segments.block, ref)
        self._start = start
        self._size = size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, span: slice, /) -> bytes:
        start, end = (self._start + place for place in span.indices(self._size)[:2])
        return b"".join(
            self._block(first // _BLOCK_BYTES)[max(start - first, 0) : end - first]
            for first in range(start - start % _BLOCK_BYTES, end, _BLOCK_BYTES)
        )

    def gather(self, starts: NDArray[np.intp], length: int) -> bytes:
        with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
            pool.map(self._block, np.unique((self._start + starts) // _BLOCK_BYTES).tolist())
        return b"".join(self[start : start + length] for start in starts.tolist())
