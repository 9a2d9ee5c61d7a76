"""Runs a converted BERT model over texts, one text to a core."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from citewell.errors import Unavailable
from citewell.models.download import GRAPH, TOKENIZER
from citewell.store.records import batched
from citewell.work.budget import Budget

Input = str | tuple[str, str]

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# The budget is checked after this many texts.
_TURN = 16 * _CORES
_BULK = 64


def _give_way() -> None:
    """Indexing fills every core, and requests should not queue behind it. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(10)


class Encoder:
    """Texts this short split badly over threads, and padding wastes work: separate runs beat batches."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Higher levels fuse each Add and LayerNormalization into an operator that is five times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        try:
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        # onnxruntime's errors have no base of their own.
        except Exception as error:
            raise Unavailable(f"The model in {folder} is damaged. Delete that folder to download it again.") from error
        self._truncation = Truncation(max_tokens)

    def run(self, inputs: Sequence[Input], budget: Budget) -> NDArray[np.float32]:
        """One row for each input."""
        budget.check()
        if len(inputs) == 1:
            return self._one(inputs[0])[None]
        rows = np.empty((len(inputs), self._session.get_outputs()[0].shape[1]), np.float32)

        def fill(waiting: Iterator[int]) -> None:
            for index in waiting:
                rows[index] = self._one(inputs[index])

        with ThreadPoolExecutor(_CORES, initializer=_give_way if len(inputs) > _BULK else None) as pool:
            for turn in batched(range(len(inputs)), _TURN):
                # The cores share one list. A future for each text would wake this thread each time, and the worker
                # that it displaced would be left holding the interpreter lock.
                list(pool.map(fill, [iter(turn)] * _CORES))
                budget.check()
        return rows

    def _one(self, text: Input) -> NDArray[np.float32]:
        # "[SEP]" in a document is text, not the token.
        tokens = self._tokenizer.encode(text, padding=None, truncation=self._truncation, encode_special_tokens=True)
        feed = {"ids": np.array([tokens.ids], np.int64), "types": np.array([tokens.type_ids], np.int64)}
        row: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return row


@lru_cache(maxsize=4)
def load_encoder(folder: Path, max_tokens: int) -> Encoder:
    return Encoder(folder, max_tokens)
