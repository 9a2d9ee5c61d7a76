"""Embeddings from an OpenAI-compatible endpoint."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, FiniteFloat

from citewell.errors import ModelError
from citewell.models.connection import Connection, Patience, TimedOut, Usage
from citewell.settings import Endpoint, ModelSettings
from citewell.store.records import batched
from citewell.work.budget import Budget

_FILE_SECONDS = 300
# A query is better served by keywords now than by vectors later.
_MAX_BYTES_A_VECTOR = 400_000
_QUERY_SECONDS = 5

Vectors = NDArray[np.float32]


class _Embedding(BaseModel):
    embedding: list[FiniteFloat]
    index: int = 0


class _Embeddings(BaseModel):
    data: list[_Embedding]
    usage: Usage | None = None


class RemoteEmbedder:
    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        most_bytes = settings.embedding_batch_size * _MAX_BYTES_A_VECTOR
        self._connection = Connection(endpoint, settings.openai_max_concurrent, most_bytes)
        self._batch_size = settings.embedding_batch_size
        self._dimension = settings.embedding_dimension
        send = settings.embedding_send_dimensions and self._dimension
        self._optional = {"dimensions": self._dimension} if send else {}
        self._silence: str | None = None
        self._probe = threading.Lock()

    def embed(self, texts: Sequence[str], budget: Budget) -> Vectors:
        """One row of unit length for each text."""
        # Endpoints refuse an empty string.
        inputs = (text if text.strip() else "." for text in texts)
        done = [
            self._embed(batch, budget, Patience(_FILE_SECONDS)) if budget.background else self._for_query(batch, budget)
            for batch in batched(inputs, self._batch_size)
        ]
        return np.concatenate(done) if done else np.empty((0, self._dimension or 0), np.float32)

    def _for_query(self, batch: list[str], budget: Budget) -> Vectors:
        """While the endpoint is silent, one query at a time waits to see if it is back. The others go on at once."""
        silence = self._silence
        if silence and not self._probe.acquire(blocking=False):
            raise TimedOut(silence)
        try:
            vectors = self._embed(batch, budget, Patience(_QUERY_SECONDS))
            self._silence = None
            return vectors
        except TimedOut as error:
            self._silence = error.message
            raise
        finally:
            if silence:
                self._probe.release()

    def _embed(self, batch: list[str], budget: Budget, patience: Patience) -> Vectors:
        mends = {"dimension": "It refuses `dimensions`: unset EMBEDDING_SEND_DIMENSIONS."} if self._optional else {}
        if len(batch) > 1:
            # Providers word this limit in too many ways to recognise.
            mends[""] = f"It was sent {len(batch)} texts at once: if that is too many, lower EMBEDDING_BATCH_SIZE."
        body = {"input": batch, **self._optional}
        reply = self._connection.post("/embeddings", body, _Embeddings, budget, mends, patience)
        if reply.usage:
            reply.usage.book(budget)
        rows = [item.embedding for item in sorted(reply.data, key=lambda item: item.index)]
        name = self._connection.name
        if len(rows) != len(batch):
            raise ModelError(f"{name} gave {len(rows)} vectors for {len(batch)} texts. Lower EMBEDDING_BATCH_SIZE.")
        self._dimension = self._dimension or len(rows[0])
        if odd := next((str(len(row)) for row in rows if not row or len(row) != self._dimension), None):
            raise ModelError(
                f"{name} gave vectors of {odd} numbers, not {self._dimension}. "
                "Check EMBEDDING_DIMENSION, or restart Citewell if the endpoint's model has changed."
            )
        vectors = np.array(rows, np.float64)
        # Only direction matters. Scaling first keeps the squares of any finite numbers within range.
        largest = np.abs(vectors).max(axis=1, keepdims=True)
        vectors /= np.where(largest > 0, largest, 1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1)
        return vectors.astype(np.float32)
