"""What the conditions of one recall run share: its files, the small models, and the time."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Embedder
from citewell.research.modes.weights import log_odds
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

_OPENING_WORDS = 45
_NO_END = 1e9


class Judge:
    """Files go by their place in the view."""

    def __init__(self, view: View, budget: Budget) -> None:
        self.view, self.budget = view, budget
        self.starts = np.flatnonzero(np.diff(view.file_of_row[view.rows], prepend=-1))
        """Where each file begins in `view.rows`."""
        self.rows = [view.file_rows_at(row) for row in view.rows[self.starts].tolist()]
        self.files = [view.attributes_at(rows.start) for rows in self.rows]
        self.warnings: list[str] = []
        self.was_hurried = False
        self._verdicts: dict[tuple[str, str], float] = {}
        # A language model reads after this, and needs most of the time.
        self._time_to_leave = 0.75 * min(budget.remaining(), _NO_END) if view.models.chat() else 0

    def passages(self, file: int) -> Iterator[Evidence]:
        return (self.view.evidence(row, 1) for row in self.rows[file])

    def opening(self, file: int) -> str:
        first, *second = map(self.view.evidence, self.rows[file][:2])
        return " ".join(" ".join([first.in_context, *(one.text for one in second)]).split()[:_OPENING_WORDS])

    def warn(self, warning: str) -> None:
        self.warnings += [] if warning in self.warnings else [warning]

    def must_stop(self, leaving: float = 0) -> bool:
        """Ask only when there is more to read. `leaving` is the seconds that later conditions need."""
        if self.seconds_left() > leaving:
            return False
        self.was_hurried = True
        self.warn("Time ran short before the small model had read every likely file.")
        return True

    def seconds_left(self) -> float:
        return min(self.budget.remaining(), _NO_END) - max(self._time_to_leave, 0)

    @cached_property
    def can_read(self) -> bool:
        try:
            return bool(self.view.models.classifier)
        except (Unavailable, ModelError) as error:
            self.warn(f"Files were judged by similarity alone. {error.message}")
            return False

    def verdicts(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each text and claim, the classifier's log odds that the claim is true of it. Zeros with no classifier."""
        if not self.can_read:
            return [0] * len(pairs)
        new = [pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts]
        inferred = self.view.models.classifier.infer(new, self.budget)
        self._verdicts |= {pair: log_odds(one.follows) for pair, one in zip(new, inferred, strict=True)}
        return [self._verdicts[pair] for pair in pairs]

    def embed(self, texts: Sequence[str], *, is_foreign: bool = False) -> Floats:
        """Zeros where only an endpoint is to be had."""
        embedder = self.view.models.multilingual_embedder if is_foreign else self._embedder
        return embedder.embed(texts, self.budget) if embedder else np.zeros((len(texts), 1), np.float32)

    @cached_property
    def _embedder(self) -> Embedder | None:
        """The local one even beside an endpoint, since the weights are fitted to it and it costs no tokens."""
        try:
            return self.view.models.english_embedder
        except Unavailable:
            return None
