"""One file, opened for reading: its passages, and those that are likeliest to answer a question."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from citewell.models.catalog import Models
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget


class Desk:
    """What all the files of one lane are read with."""

    def __init__(self, view: View, models: Models, budget: Budget) -> None:
        self.view = view
        self.models = models
        self.budget = budget
        self._vectors: dict[str, Floats | None] = {}

    def open(self, file_id: str) -> "Paper":
        return Paper(self, self.view.rows_of(file_id))

    def vector(self, text: str) -> Floats | None:
        if text not in self._vectors:
            vectors = self.view.embed([text], self.budget)
            self._vectors[text] = None if vectors is None else vectors[0]
        return self._vectors[text]


class Paper:
    """Nothing here looks at another file or at this one's path, since a cell is stored under the content alone."""

    def __init__(self, desk: Desk, rows: range) -> None:
        self.desk = desk
        self.models, self.budget = desk.models, desk.budget
        self.passages = [desk.view.evidence(row) for row in rows]
        self._rows = rows

    def ranked(self, question: str) -> list[int]:
        """The numbers of all passages, best first, by the question's words and its meaning."""
        scores = self._keyword_scores(key_terms(question))
        if (vector := self.desk.vector(question)) is not None:
            scores = scores * 0.3 + self._vectors @ vector
        return [int(number) for number in np.argsort(-scores, kind="stable")]

    def _keyword_scores(self, wanted: Sequence[str]) -> Floats:
        """From 0 to 1. A word counts for more the fewer of this file's passages have it."""
        scores, most = np.zeros(len(self.passages), np.float32), 1e-6
        for term in wanted:
            counts = np.array([held[term] for held in self._terms], np.float32)
            if holders := np.count_nonzero(counts):
                weight = math.log(1 + len(counts) / holders)
                scores += weight * counts / (counts + 0.5)
                most += weight
        return scores / most

    @cached_property
    def _terms(self) -> list[Counter[str]]:
        return [Counter(terms(f"{passage.heading or ''}\n{passage.text}")) for passage in self.passages]

    @cached_property
    def _vectors(self) -> Floats:
        return self.desk.view.vectors(np.arange(self._rows.start, self._rows.stop))
