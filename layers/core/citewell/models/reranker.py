"""A cross-encoder, which reads a question and a text together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citewell.models.download import RERANKER, fetch
from citewell.models.encoder import load_encoder
from citewell.work.budget import Budget

_MAX_TOKENS = 384


class Reranker:
    def __init__(self, model_dir: Path) -> None:
        self._encoder = load_encoder(fetch(RERANKER, model_dir), _MAX_TOKENS)

    def score(self, query: str, texts: Sequence[str], budget: Budget) -> NDArray[np.float32]:
        """A logit for each text: about 10 when it plainly answers the query, and -11 when it is unrelated."""
        return self.score_pairs([(query, text) for text in texts], budget)

    def knows(self, word: str) -> bool:
        """Whether its vocabulary has the word whole. That makes it a dictionary of common English."""
        return len(self._encoder.tokens(word)[0]) == len(self._encoder.tokens("a")[0])

    def score_pairs(self, pairs: Sequence[tuple[str, str]], budget: Budget) -> NDArray[np.float32]:
        return self._encoder.run(pairs, budget)[:, 0]
