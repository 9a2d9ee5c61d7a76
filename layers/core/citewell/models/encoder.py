"""Runs an ONNX model over texts, one text to a core."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from citewell.errors import Unavailable
from citewell.models.download import GRAPH, TOKENIZER
from citewell.store.records import batched
from citewell.work.budget import Budget
from citewell.work.cores import CORES

Item = TypeVar("Item")
Result = TypeVar("Result")
Input = str | tuple[str, str]

# The budget is checked after this many texts.
_TURN = 16 * CORES
_NICEST = 19


def _give_way() -> None:
    """Indexing fills every core, and requests should not queue behind it. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            if os.nice(10) == _NICEST:
                # Even the nicest thread may finish its turn while a request waits for the core. An idle one may not.
                os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item], budget: Budget) -> list[Result]:
    """Texts this short split badly over threads, and padding wastes work: separate runs beat batches."""
    budget.check()
    if len(items) <= 1:
        return list(map(work, items))
    results: dict[int, Result] = {}

    def fill(waiting: Iterator[int]) -> None:
        for index in waiting:
            results[index] = work(items[index])

    with ThreadPoolExecutor(CORES, initializer=_give_way if budget.background else None) as pool:
        for turn in batched(range(len(items)), _TURN):
            # The cores share one list. A future for each text would wake this thread each time, and the worker
            # that it displaced would be left holding the interpreter lock.
            list(pool.map(fill, [iter(turn)] * CORES))
            budget.check()
    return [results[index] for index in range(len(items))]


class Encoder:
    """One of our converted graphs, or a graph that Hugging Face's exporter made."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Higher levels fuse each Add and LayerNormalization into an operator that is five times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        try:
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
            self.tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        # onnxruntime's errors have no base of their own.
        except Exception as error:
            raise Unavailable(f"The model in {folder} is damaged. Delete that folder to download it again.") from error
        self._truncation = Truncation(max_tokens)
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]

    def run(self, inputs: Sequence[Input], budget: Budget) -> NDArray[np.float32]:
        """One row for each input."""
        rows = on_all_cores(lambda text: self.outputs(*self.tokens(text))[0], inputs, budget)
        width = self._session.get_outputs()[0].shape[1]
        return np.array(rows, np.float32) if rows else np.empty((0, width if isinstance(width, int) else 1), np.float32)

    def tokens(self, text: Input, *, whole: bool = False) -> tuple[list[int], list[int]]:
        """Their ids, and which text of a pair each belongs to."""
        truncation = None if whole else self._truncation
        # "[SEP]" in a document is text, not the token.
        encoded = self.tokenizer.encode(text, padding=None, truncation=truncation, encode_special_tokens=True)
        return encoded.ids, encoded.type_ids

    def outputs(self, ids: list[int], types: list[int]) -> list[NDArray[np.float32]]:
        values = {"ids": ids, "types": types, "input_ids": ids, "token_type_ids": types}
        feed = {name: np.array([values.get(name) or [1] * len(ids)], np.int64) for name in self._inputs}
        return [output[0] for output in self._session.run(None, feed)]


_loaded = lru_cache(maxsize=8)(Encoder)
_loading: dict[Path, threading.Lock] = {}


def load_encoder(folder: Path, max_tokens: int) -> Encoder:
    """A thread that needs a model which another is loading waits for it."""
    with _loading.setdefault(folder, threading.Lock()):
        return _loaded(folder, max_tokens)
