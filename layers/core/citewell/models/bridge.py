"""Turns the multilingual embedder's vector of a question into about what the English one would make of its translation.

So a question in any language finds English files by meaning, and they need no second vector. The matrix is a ridge
regression between the two models, which `python -m benchmarks.languages bridge` fits on English text.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILE = Path(__file__).with_name("bridge.npy")


def as_if_english(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    mapped: NDArray[np.float32] = vectors @ _matrix()
    mapped /= np.linalg.norm(mapped, axis=1, keepdims=True)
    return mapped


@cache
def _matrix() -> NDArray[np.float32]:
    matrix: NDArray[np.float32] = np.load(FILE).astype(np.float32)
    return matrix
