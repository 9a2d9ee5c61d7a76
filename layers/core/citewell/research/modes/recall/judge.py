"""What the conditions of one recall run share: its files, the small models, and the time."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from citewell.errors import ModelError, Unavailable
from citewell.research.modes.weights import log_odds
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

_OPENING_WORDS = 45


class Judge:
    """Files go by their place in the view."""

    def __init__(self, view: View, budget: Budget) -> None:
        self.view, self.budget = view, budget
        self.starts = np.flatnonzero(np.diff(view.file_of_row[view.rows], prepend=-1))
        """Where each file begins in `view.rows`."""
        self.rows = [view.file_rows_at(row) for row in view.rows[self.starts].tolist()]
        self.files = [view.attributes_at(rows.start) for rows in self.rows]
        self.warnings: list[str] = []
        self.was_hurried, self.read_all = False, True
        # A language model reads after this, and needs most of the time.
        self._time_to_leave = 0.75 * min(budget.remaining(), 1e9) if view.models.chat() else 0

    def passages(self, file: int) -> Iterator[Evidence]:
        return (self.view.evidence(row, 1) for row in self.rows[file])

    def opening(self, file: int) -> str:
        first, *second = map(self.view.evidence, self.rows[file][:2])
        return " ".join(" ".join([first.in_context, *(one.text for one in second)]).split()[:_OPENING_WORDS])

    def must_stop(self) -> bool:
        """Ask only when there is more to read."""
        if not self.was_hurried and self.budget.remaining() <= max(self._time_to_leave, 0):
            self.was_hurried = True
            self.warnings.append("Time ran short before the small model had read every likely file.")
        return self.was_hurried

    @cached_property
    def can_read(self) -> bool:
        try:
            return bool(self.view.models.classifier)
        except (Unavailable, ModelError) as error:
            self.warnings.append(f"Files were judged by similarity alone. {error.message}")
            self.read_all = False
            return False

    def verdicts(self, texts: Sequence[str], claim: str) -> list[float]:
        """For each, the log odds that the claim is true of it. Zeros with no classifier."""
        pairs = [(text, claim) for text in dict.fromkeys(texts)]
        inferred = self.view.models.classifier.infer(pairs, self.budget) if self.can_read else []
        odds = {text: log_odds(one.follows) for (text, _), one in zip(pairs, inferred, strict=False)}
        return [odds.get(text, 0) for text in texts]
