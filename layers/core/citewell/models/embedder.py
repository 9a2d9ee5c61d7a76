"""Embeddings from a model on this machine."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citewell.models.encoder import load_encoder
from citewell.work.budget import Budget

_MAX_TOKENS = 256


class LocalEmbedder:
    def __init__(self, folder: Path) -> None:
        self._encoder = load_encoder(folder, _MAX_TOKENS)

    def embed(self, texts: Sequence[str], budget: Budget) -> NDArray[np.float32]:
        """One row of unit length for each text."""
        rows = self._encoder.run(texts, budget)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows
