"""One file, opened for reading: its passages, and those that are likeliest to answer a question."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from citewell.compute.values import day_first_in
from citewell.models.catalog import Models
from citewell.models.reader import Reading
from citewell.research.modes.table.cells import Mark, Value
from citewell.research.modes.table.reading.labels import LIKELY, Synonyms, fit
from citewell.research.modes.table.reading.layout import Field, Layout
from citewell.research.modes.table.reading.typed import Context
from citewell.research.plans import cues
from citewell.research.plans.columns import Column
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.evidence import in_context
from citewell.text.legible import Legible
from citewell.text.proper_names import definitions_in
from citewell.text.sentences import Span, sentence_spans, sentences_around
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget

_RERANKED, _READ = 8, 3
_OPENING_CHARS, _OPENING_PASSAGES = 900, 3
_SENTENCES_RERANKED = 16
_KEYWORD_SHARE = 0.3
_EMBEDDED_LATE = 64
_AGREEMENT = re.compile(rf"\b(?:{'|'.join(sorted(cues.AGREEMENTS))})\b", re.IGNORECASE)
_CALLS_ITSELF_ONE = re.compile(rf"\b(?i:this)\s+(?:\w+\s+|(?:[A-Z]\S*\s+|and\s+){{0,7}})\W?(?i:{_AGREEMENT.pattern})")
THIS_AGREEMENT = re.compile(
    rf"\b(?:this\s+(?:[\w,/“\"-]+\s+){{0,7}}?|the\s+)[“\"]?{_AGREEMENT.pattern}|\bhere(?:of|under|in)\b", re.IGNORECASE
)


class Guess(NamedTuple):
    score: float
    """A logit. Above 0 it is likelier right than wrong."""
    marks: list[Mark]
    value: Value | None = None
    unit: str | None = None
    is_partial: bool = False
    """It is a list that may lack members, and is worth showing even if it is likelier wrong than right."""


class Read(NamedTuple):
    """What the reader made of a passage. Its places count in the prose, and `prose.place` finds them in the passage."""

    number: int
    prose: Legible
    reading: Reading


class Desk:
    """What all the files of one lane are read with."""

    def __init__(self, view: View, models: Models, budget: Budget) -> None:
        self.view = view
        self.models = models
        self.budget = budget
        self.synonyms = Synonyms(models, budget)
        self._vectors: dict[str, Floats | None] = {}
        self._embedded: dict[tuple[str, ...], Floats] = {}

    def open(self, file_id: str) -> "Paper":
        return Paper(self, self.view.rows_of(file_id))

    def vector(self, text: str) -> Floats | None:
        """To compare with the passages' own."""
        if text not in self._vectors:
            vectors = self.view.embed([text], self.budget)
            self._vectors[text] = None if vectors is None else vectors[0]
        return self._vectors[text]

    def embedded(self, texts: Sequence[str]) -> Floats:
        """By the English embedder, and only once for all files."""
        if (key := tuple(texts)) not in self._embedded:
            self._embedded[key] = self.models.english_embedder.embed(texts, self.budget)
        return self._embedded[key]


class Paper:
    """Nothing here looks at another file or at this one's path, since a cell is stored under the content alone."""

    def __init__(self, desk: Desk, rows: range) -> None:
        self.models, self.budget = desk.models, desk.budget
        self.passages = [desk.view.evidence(row) for row in rows]
        self._desk = desk
        self._rows = rows
        self.embedded = desk.embedded
        self._embedded_late = cache(lambda text: desk.models.english_embedder.embed([text], desk.budget)[0])

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.passages, self._desk.view.table_rows)

    @cached_property
    def opening(self) -> list[int]:
        """Where a file says what it is, often in words that no question has."""
        return [
            n for n, passage in enumerate(self.passages[:_OPENING_PASSAGES]) if not n or passage.start < _OPENING_CHARS
        ]

    @cached_property
    def short_forms(self) -> dict[str, Mark | None]:
        """Each term that the file defines, in lower case, with the name that it stands for."""
        forms: dict[str, Mark | None] = {}
        for number, passage in enumerate(self.passages):
            for term, name in definitions_in(passage.text):
                forms.setdefault(term.lower(), name and Mark(number, name, name))
        return forms

    @cached_property
    def is_agreement(self) -> bool:
        title = self.passages[0].title or ""
        return bool(_AGREEMENT.search(title)) or any(_CALLS_ITSELF_ONE.search(one.text) for one in self.passages)

    def fits(self, column: Column, labels: Iterable[str]) -> dict[str, float]:
        """The score of each label that points to the column."""
        scores = {label: fit(column, label) for label in labels}
        fitting = {label: score for label, score in scores.items() if score is not None}
        return fitting or dict.fromkeys(self._desk.synonyms.among(column, scores), LIKELY)

    def fields(self, column: Column) -> list[tuple[float, Field]]:
        """Those whose labels point to the column, best first."""
        scores = self.fits(column, (field.label for field in self.layout.fields))
        fitting = [(scores[field.label], field) for field in self.layout.fields if field.label in scores]
        return sorted(fitting, key=lambda pair: -pair[0])

    def read(self, question: str, numbers: Iterable[int]) -> list["Read"]:
        prose = {number: Legible(one := self.passages[number], self._desk.view.table_rows(one)) for number in numbers}
        readings = self.models.reader.read([(question, one.text) for one in prose.values()], self.budget)
        return [Read(*pair, reading) for pair, reading in zip(prose.items(), readings, strict=True)]

    def words(self, mark: Mark) -> str:
        return self.passages[mark.passage].text[slice(*mark.words)]

    def bare(self, mark: Mark) -> str:
        """On one line, with no bullet."""
        return " ".join(self.words(mark).strip("#*-• ").split())

    def mark(self, number: int, words: Span) -> Mark:
        """Quoted with the whole of its sentences."""
        return Mark(number, words, sentences_around(self.passages[number].text, *words))

    def context(self, number: int, label: str = "") -> Context:
        passage = self.passages[number]
        return Context(self._day_first, passage.in_context if passage.has_row() else "", label)

    def ranked(self, column: Column) -> list[int]:
        """The numbers of all passages, best first, by the column's words and its meaning."""
        keywords = self._keyword_scores(key_terms(column.wording))
        scores = keywords * _KEYWORD_SHARE + self._cosines(column.question, keywords)
        return [int(number) for number in np.argsort(-scores, kind="stable")]

    def likeliest(self, column: Column, may_hold: Callable[[int], bool] = lambda _: True) -> dict[int, float]:
        """The best few passages and the opening, each with the reranker's logit."""
        opening = list(filter(may_hold, self.opening))
        numbers = list(dict.fromkeys([*islice(filter(may_hold, self.ranked(column)), _RERANKED), *opening]))
        texts = [self.passages[number].in_context for number in numbers]
        logits = dict(
            zip(numbers, self.models.reranker.score(column.question, texts, self.budget).tolist(), strict=True)
        )
        best = sorted(numbers, key=lambda number: -logits[number])[:_READ]
        return {number: logits[number] for number in (*best, *opening)}

    def sentences(
        self, question: str, numbers: Iterable[int], limit: int, may_hold: Callable[[int, str], bool] = lambda *_: True
    ) -> dict[Mark, float]:
        """The best sentences of these passages, each with the reranker's logit."""
        marks = (Mark(n, span, span) for n in numbers for span in sentence_spans(self.passages[n].text))
        texts = {mark: text for mark in marks if not (text := self.words(mark)).startswith("#") or " " in text[8:]}
        wanted = set(key_terms(question))
        possible = (mark for mark, text in texts.items() if may_hold(mark.passage, text))
        best = sorted(possible, key=lambda mark: -len(wanted.intersection(terms(texts[mark]))))[:_SENTENCES_RERANKED]
        headed = [in_context(texts[mark], self.passages[mark.passage].heading) for mark in best]
        logits = self.models.reranker.score(question, headed, self.budget).tolist()
        return dict(sorted(zip(best, logits, strict=True), key=lambda pair: -pair[1])[:limit])

    def _cosines(self, question: str, keywords: Floats) -> Floats:
        if (vector := self._desk.vector(question)) is not None and self._vectors.any():
            return self._vectors @ vector
        # The endpoint is down. A stored cell is not read again, so it must not be the worse for that.
        best = np.argsort(-keywords, kind="stable")[:_EMBEDDED_LATE].tolist()
        cosines = np.full(len(self.passages), -1, np.float32)
        cosines[best] = [self._embedded_late(self.passages[n].in_context) @ self.embedded([question])[0] for n in best]
        return cosines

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
        return self._desk.view.vectors(np.arange(self._rows.start, self._rows.stop))

    @cached_property
    def _day_first(self) -> bool | None:
        return day_first_in("\n".join(passage.text for passage in self.passages))
