"""A cross-encoder, which reads a question and a text together."""

from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citewell.models.encoder import load_encoder
from citewell.text.language import is_english
from citewell.work.budget import Budget

_MAX_TOKENS = 384


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._encoder = load_encoder(folder, _MAX_TOKENS)

    def score(self, query: str, texts: Sequence[str], budget: Budget) -> NDArray[np.float32]:
        """A logit for each text: about 10 when it plainly answers the query, and -11 when it is unrelated."""
        return self.score_pairs([(query, text) for text in texts], budget)

    def knows(self, word: str) -> bool:
        """Whether its vocabulary has the word whole. That makes the English one a dictionary of common words."""
        return len(self._encoder.tokens(word)[0]) == len(self._encoder.tokens("a")[0])

    def score_pairs(self, pairs: Sequence[tuple[str, str]], budget: Budget) -> NDArray[np.float32]:
        return self._encoder.run(pairs, budget)[:, 0]


class MixedReranker(Reranker):
    """English pairs keep the English model and its scores. `other` gives the model for the rest, if it can be had."""

    def __init__(self, folder: Path, other: Callable[[], Reranker | None]) -> None:
        super().__init__(folder)
        self._other = other

    def score_pairs(self, pairs: Sequence[tuple[str, str]], budget: Budget) -> NDArray[np.float32]:
        foreign = np.array([not all(map(is_english, pair)) for pair in pairs], np.bool_)
        if not (other := foreign.any() and self._other()):
            return super().score_pairs(pairs, budget)
        logits = np.empty(len(pairs), np.float32)
        logits[foreign] = other.score_pairs(list(compress(pairs, foreign)), budget)
        logits[~foreign] = super().score_pairs(list(compress(pairs, ~foreign)), budget)
        return logits
