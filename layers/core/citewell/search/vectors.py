"""Vectors stored as one signed byte a dimension. Only direction matters, so each row uses the whole range."""

import numpy as np
import simsimd
from numpy.typing import NDArray

from citewell.work.cores import CORES, aside

Floats = NDArray[np.float32]

_ROWS_A_SHARE, _PICKED_A_SHARE = 8192, 1024
"""The cores take shares of a scan in turn. Picked rows are copied first, and this many stay in a core's cache."""


def quantize(vectors: Floats) -> NDArray[np.int8]:
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-12)
    steps: NDArray[np.int8] = np.rint(vectors * (127 / largest)).astype(np.int8)
    return steps


def inverse_lengths(rows: NDArray[np.int8]) -> Floats:
    squares = np.einsum("ij,ij->i", rows, rows, dtype=np.int32)
    inverse: Floats = (1 / np.sqrt(squares.clip(min=1))).astype(np.float32)
    return inverse


def products(stored: NDArray[np.int8], rows: NDArray[np.intp] | None, vector: Floats) -> Floats:
    """With these rows, or all. The vector is quantized too, so the scan multiplies bytes.

    That moves a cosine by about 0.0004.
    """
    steps = quantize(vector[None])
    found = np.empty(len(stored if rows is None else rows), np.float32)
    size = _ROWS_A_SHARE if rows is None else _PICKED_A_SHARE
    starts = iter(range(0, len(found), size))

    def fill() -> None:
        for start in starts:
            share = slice(start, start + size)
            found[share] = simsimd.cdist(steps, stored[share] if rows is None else stored.take(rows[share], 0), "dot")

    others = [aside(fill) for _ in range(min(CORES, len(found) // size) - 1)]
    fill()
    for other in others:
        if not other.cancel():
            other.result()
    found *= np.float32(np.abs(vector).max() / 127)
    return found
