"""Every file as it bears on one topic: how like the topic it is, and what a small model makes of it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.errors import Unavailable
from citewell.models.catalog import Embedder
from citewell.models.entailment import Entailment
from citewell.search.ranking import keyword_weights
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.language import is_english
from citewell.text.sentences import sentence_spans
from citewell.text.speech import as_speech
from citewell.text.words import terms
from citewell.work.budget import Budget

Scores = NDArray[np.float64]

_KEYWORD_SHARE = 0.25
# The BM25 score of one occurrence in a long passage.
_ONCE = 0.7
_PASSAGES_READ, _SENTENCES_READ, _SENTENCE_WORDS = 2, 16, 60
_ROWS_AT_ONCE = 8192
_RERANKER_BIAS = 3


class Sentence(NamedTuple):
    quote: Evidence
    text: str
    cosine: float


class Candidates:
    """Each array has an entry for each file, in the view's order."""

    def __init__(self, topic: str, view: View, budget: Budget) -> None:
        self.topic, self.view, self._budget = topic, view, budget
        self._files = view.file_of_row[view.rows]
        self._starts = np.flatnonzero(np.diff(self._files, prepend=-1))
        self.lengths = np.diff(self._starts, append=view.size)
        """In passages."""
        self._sentences: dict[int, list[Sentence]] = {}

        weights = keyword_weights(view, topic)
        rows, scores = view.matching(weights, view.size)
        words = np.zeros(view.size)
        words[np.searchsorted(view.rows, rows)] = scores / max(sum(weights.values()), 1e-9)
        vector = view.embed([topic], budget)
        cosines = view.similarities(None if vector is None else vector[0])[view.rows].astype(np.float64)
        likeness = np.where(np.isnan(cosines), words / 2, cosines) + _KEYWORD_SHARE * words
        self._by_likeness = np.lexsort((-likeness, self._files))
        self.rows = view.rows[self._by_likeness[self._starts]]
        """The passage that is most like the topic."""
        self.likeness: Scores = likeness[self._by_likeness[self._starts]]
        self._closest = view.vectors(self.rows) if vector is not None else np.zeros((len(self.rows), 1), np.float32)
        self._has_vectors = vector is not None
        self.are_foreign = view.foreign_rows()[self.rows]

    @cached_property
    def vectors(self) -> Floats:
        """Half of that passage and half of the whole file, less what all files share. Zeros with no vectors."""
        whole = np.zeros_like(self._closest)
        for start in range(0, self.view.size if self._has_vectors else 0, _ROWS_AT_ONCE):
            self._budget.check()
            places = np.arange(start, min(start + _ROWS_AT_ONCE, self.view.size))
            files, firsts = np.unique(np.searchsorted(self._starts, places, "right") - 1, return_index=True)
            whole[files] += np.add.reduceat(self.view.vectors(self.view.rows[places]), firsts)
        vectors = _make_unit(whole)
        vectors += self._closest
        _make_unit(vectors)
        vectors -= vectors.mean(axis=0)
        return _make_unit(vectors)

    def closeness(self, words: Sequence[str], weights: Scores) -> Scores:
        """The cosine with the topic, leaning towards its words that weigh most."""
        vectors = self._indexed([self.topic, *words])
        cosines: Scores = (self._closest @ (vectors[0] + weights @ vectors[1:] / 2)).astype(np.float64)
        has_vector = self._closest.any(axis=1) & vectors.any()
        return np.where(has_vector, cosines, self.likeness)

    def usualness(self, words: Sequence[str]) -> Scores:
        """For each word, from 0 to 1: how far the files as a whole are about it."""
        centre = _make_unit(self._closest.mean(axis=0))
        cosines: Scores = (self._indexed(words) @ centre).clip(0, 0.99).astype(np.float64)
        return cosines

    def having(self, text: str) -> Scores:
        """From 0 to 1, by BM25."""
        self._budget.check()
        has = np.zeros(self.view.size)
        if phrase := tuple(terms(text)):
            rows, scores = self.view.matching({phrase: 1}, self.view.size)
            has[np.searchsorted(self.view.rows, rows)] = (scores / _ONCE).clip(max=1)
        return np.maximum.reduceat(has, self._starts)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Zeros where only an endpoint is to be had."""
        embedder = self._local_embedder
        return embedder.embed(texts, self._budget) if embedder else np.zeros((len(texts), 1), np.float32)

    @cached_property
    def _local_embedder(self) -> Embedder | None:
        """Words and sentences are compared by it, since the levels are set for it and it costs no tokens."""
        models = self.view.models
        try:
            return (
                models.english_embedder if models.settings.local_embedder == "english" else models.multilingual_embedder
            )
        except Unavailable:
            return None

    def sentences(self, files: Sequence[int], bonus: Callable[[str], float] = lambda _: 0) -> list[Sentence]:
        """Of each file, the one that is most like the topic."""
        choices = {file: self._choices(file) for file in files if file not in self._sentences}
        if texts := list(dict.fromkeys(text for sentences in choices.values() for text in sentences)):
            vectors = self.embed([self.topic, *texts])
            cosines = dict(zip(texts, (vectors[1:] @ vectors[0]).tolist(), strict=True))
            if foreign := [text for file in choices if self._is_foreign(file) for text in choices[file]]:
                vectors = self.view.models.multilingual_embedder.embed([self.topic, *foreign], self._budget)
                cosines.update(zip(foreign, (vectors[1:] @ vectors[0]).tolist(), strict=True))
            for file, sentences in choices.items():
                self._sentences[file] = [Sentence(quote, text, cosines[text]) for text, quote in sentences.items()]
        return [max(self._sentences[file], key=lambda one: one.cosine + bonus(one.text)) for file in files]

    def read(self, files: Sequence[int], entailment: Entailment) -> list[float]:
        """For each, the log odds that the topic follows from its closest sentence."""
        texts = [sentence.text for sentence in self.sentences(files)]
        foreign = list(dict.fromkeys(text for file, text in zip(files, texts, strict=True) if self._is_foreign(file)))
        distinct = [text for text in dict.fromkeys(texts) if text not in foreign]
        claim = f"{self.topic[:1].upper()}{self.topic[1:]}."
        inferred = entailment.infer([(text, claim) for text in distinct], self._budget)
        chances = {text: inference.follows for text, inference in zip(distinct, inferred, strict=True)}
        odds = {text: float(np.log((chance + 1e-6) / (1 - chance + 1e-6))) for text, chance in chances.items()}
        if foreign:
            # The entailment model knows only English. The reranker is harder to convince, as a topic is no question.
            logits = self.view.models.multilingual_reranker.score(self.topic, foreign, self._budget)
            odds.update(zip(foreign, (logits + _RERANKER_BIAS).tolist(), strict=True))
        return [odds[text] for text in texts]

    def _is_foreign(self, file: int) -> bool:
        """The file or the topic is not in English, and the models for that are to be had."""
        is_foreign = bool(self.are_foreign[file]) or not is_english(self.topic)
        return is_foreign and self.view.models.has_multilingual()

    def _indexed(self, texts: Sequence[str]) -> Floats:
        vectors = self.view.embed(texts, self._budget) if self._has_vectors else None
        return np.zeros((len(texts), self._closest.shape[1]), np.float32) if vectors is None else vectors

    def _choices(self, file: int) -> dict[str, Evidence]:
        start = int(self._starts[file])
        count = min(_PASSAGES_READ, int(self.lengths[file]))
        passages = [self.view.evidence(row) for row in self.view.rows[self._by_likeness[start:][:count]].tolist()]
        parts = (part for passage in passages for part in excerpts(passage))
        quotes = [part.narrow(*span) for part in parts for span in sentence_spans(part.text)][:_SENTENCES_READ]
        return {" ".join(as_speech(quote.text).split()[:_SENTENCE_WORDS]): quote for quote in quotes or passages}


def _make_unit(vectors: Floats) -> Floats:
    """In place: for 100,000 files, each copy would be 150 MB."""
    vectors /= np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None].clip(min=1e-6)
    return vectors
