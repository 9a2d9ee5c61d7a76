"""Hybrid ranking: keywords and meaning, then exact phrases, then the reranker."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from citewell.search.keywords import Mask, Phrase, Rows
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.forms import content_words, form_of, splits, without_small_words
from citewell.text.language import ENGLISH, language_of
from citewell.text.words import STOP_WORDS, key_terms, terms
from citewell.work.budget import Budget
from citewell.work.cores import aside

if TYPE_CHECKING:
    from citewell.models.reranker import Reranker

Hits = dict[int, float]
"""Rows and their scores from 0 to 1, best first."""

_CANDIDATES = 100
RERANKED = 20
_NEARBY = 8
_LEVEL_WITH = 8
_SAMPLE_STEP = 17
_MAX_TERMS = 64
_MAX_PHRASE_TERMS = 60
MEANING_SHARE = 0.55
_OTHER_WORDING = 0.7
# A phrase in more passages than this is a common expression, not a pointer to a place.
_DISTINCTIVE_UP_TO = 10
_QUOTED_OR_JOINED = re.compile(r'["“]([^"“”]{1,300})["”]|(\w+(?:[-.,:/@]\w+)+|\w+)')


class Ranking:
    """One query's `hits`, and the measures behind them."""

    def __init__(
        self,
        view: View,
        query: str,
        budget: Budget,
        limit: int = 0,
        among: Mask | None = None,
        also: Sequence[str] = (),
    ) -> None:
        """`also` are other wordings of the query. A passage has the likeness of the closest."""
        self.view = view
        self.query = query
        self.worded_for: Callable[[int], str] = lambda _: query
        """The query that a row is reranked against."""
        self._budget = budget
        others = {phrase: weight for wording in also for phrase, weight in keyword_weights(view, wording).items()}
        self._weights = {phrase: _OTHER_WORDING * weight for phrase, weight in others.items()}
        self._weights |= keyword_weights(view, query)
        limit = max(limit, _CANDIDATES)
        by_words = aside(lambda: (view.matching(self._weights, limit, among), _exact_matches(view, query, among)))
        view.embed_early(self._weights, budget, among)
        self._vector = view.embed([query, *also], budget)
        self.cosines = view.similarities(None if self._vector is None else self._vector[0])
        for vector in () if self._vector is None else self._vector[1:]:
            self.cosines = np.maximum(self.cosines, view.similarities(vector))
        matches, self.exact = by_words.result()
        self._unpromoted = self._blend(matches, among, limit)
        self.hits = _promoted(self._unpromoted, self.exact)
        self.logits: dict[int, float] = {}

    def among(self, rows: Mask | None, limit: int) -> Hits:
        """The best of these rows, or of all."""
        return self._blend(self.view.matching(self._weights, limit, rows), rows, limit)

    def _blend(self, matches: tuple[Rows, Floats], rows: Mask | None, limit: int) -> Hits:
        cosines = self.cosines if rows is None else np.where(rows, self.cosines, np.nan)
        return hybrid(matches, self._weights, cosines, limit)

    def first_score(self, row: int) -> float:
        """Before reranking. A row that neither search reached has its meaning alone."""
        return self._unpromoted.get(row, MEANING_SHARE * max(float(np.nan_to_num(self.cosines[row])), 0))

    def starting_from(self, scores: Hits) -> "Ranking":
        """The same query, with these first scores."""
        other = copy(self)
        other._unpromoted = best_first(list(scores), list(scores.values()))
        other.hits = _promoted(other._unpromoted, self.exact)
        return other

    def with_logits(self, logits: dict[int, float]) -> "Ranking":
        """For rows that were judged another way. None of them starts far behind the leaders."""
        level = min(islice(self._unpromoted.values(), _LEVEL_WITH), default=0)
        other = self.starting_from(self._unpromoted | {row: max(self.first_score(row), level) for row in logits})
        other.logits = self.logits | logits
        return other

    def rerank(self, reranker: "Reranker", rows: Sequence[int]) -> Hits:
        """The first ranking keeps a say, which matters most where the reranker finds nothing convincing."""
        unread = [row for row in rows if row not in self.logits]
        pairs = [(self.worded_for(row), self.view.evidence(row).in_context) for row in unread]
        read = reranker.score_pairs(pairs, self._budget)
        self.logits.update(zip(unread, read.tolist(), strict=True))
        logits = np.array([self.logits[row] for row in rows], np.float32)
        first = np.array([self._unpromoted.get(row, 0) + self._surroundings(row) / 2 for row in rows])
        scores = best_first(rows, 1 / (1 + np.exp(-logits / 6 - 4 * (first - 0.7))))
        return _promoted(scores, [row for row in self.exact if row in scores])

    def _surroundings(self, row: int) -> float:
        """How like the query the passage's part of its file is. A question often describes more than one passage."""
        if self._vector is None:
            return self._unpromoted.get(row, 0) / 2
        rows = self.view.file_rows_at(row)
        nearby = np.arange(max(rows.start, row - _NEARBY), min(rows.stop, row + _NEARBY + 1))
        centre = self.view.vectors(nearby).sum(axis=0)
        return float(centre @ self._vector[0] / max(float(np.linalg.norm(centre)), 1e-6))


def search(view: View, query: str, limit: int, *, rerank: bool, budget: Budget) -> list[Evidence]:
    """Passages best first, by keywords and meaning together."""
    ranking = Ranking(view, query, budget, limit)
    hits = ranking.hits
    if rerank and hits:
        reranker = view.reranker if language_of(query) == ENGLISH else view.models.mixed_reranker
        hits = ranking.rerank(reranker, list(hits)[: max(limit, RERANKED)])
    return [view.evidence(row, score) for row, score in islice(hits.items(), limit)]


def keyword_weights(view: View, query: str) -> dict[Phrase, float]:
    """The query's rarest terms. An identifier, a number or a quoted phrase also counts as a whole."""
    language = language_of(query) if view.foreign_languages else ENGLISH
    words = query if language == ENGLISH else without_small_words(query, language)
    telling = key_terms(words) or dict.fromkeys(terms(query))
    single = sorted([*telling, *known_forms(view, words)], key=view.rarity, reverse=True)[:_MAX_TERMS]
    weights: dict[Phrase, float] = {(term,): view.rarity(term) for term in single}
    for phrase in _phrases(query):
        weights[phrase] = max(map(view.rarity, phrase))
    return weights


def known_forms(view: View, query: str) -> list[str]:
    """The query's words as each of the files' languages has them. A compound that no file has goes by its parts."""
    found: list[str] = []
    for language in view.foreign_languages:
        for word in content_words(query, language)[:_MAX_TERMS]:
            ways = [] if word in STOP_WORDS else [(form_of(word, language),), *splits(word, language)]
            found += next((forms for forms in ways if all(map(view.has, forms))), ())
    return list(dict.fromkeys(found))


def hybrid(matches: tuple[Rows, Floats], weights: dict[Phrase, float], cosines: Floats, limit: int) -> Hits:
    """The best `limit` rows by each measure, ranked by both. `matches` are those of `View.matching`."""
    matched, keyword_scores = matches
    rows = np.union1d(matched, top_rows(cosines, limit))
    keywords = np.zeros(len(rows), np.float32)
    if len(matched):
        # A row that the keyword search did not reach scores somewhere below the last that it did.
        keywords[:] = keyword_scores[-1] / 2 if len(matched) == limit else 0
        keywords[np.searchsorted(rows, matched)] = keyword_scores
        # Against what one occurrence of every term would score, a lone weak match stays weak.
        keywords /= max(keyword_scores[0], sum(weights.values()) / 2)
    return best_first(rows, blended(cosines[rows], keywords))


def blended(cosines: Floats, keywords: Floats) -> Floats:
    """One score from the two. Where a passage has no vector yet, its keywords stand in."""
    meaning = np.where(np.isnan(cosines), keywords / 2, cosines.clip(0, 1))
    return (MEANING_SHARE * meaning + (1 - MEANING_SHARE) * keywords).astype(np.float32)


def top_rows(scores: Floats, limit: int) -> Rows:
    """The rows with the highest scores, in no order. NaN is no score."""
    # The best of a sample score no higher than the best of all, so one comparison sets most rows aside.
    sample = scores[::_SAMPLE_STEP]
    sample = sample[~np.isnan(sample)]
    rows = np.flatnonzero(scores >= (np.partition(sample, -limit)[-limit] if len(sample) > limit else -np.inf))
    return rows[np.argpartition(-scores[rows], limit)[:limit]] if len(rows) > limit else rows


def best_first(rows: ArrayLike, scores: ArrayLike) -> Hits:
    rows, scores = np.asarray(rows), np.asarray(scores, np.float64).round(5)
    order = np.lexsort((rows, -scores))
    return dict(zip(rows[order].tolist(), scores[order].tolist(), strict=True))


def _phrases(query: str) -> list[Phrase]:
    found = (tuple(terms(quoted or joined)) for quoted, joined in _QUOTED_OR_JOINED.findall(query))
    return [phrase for phrase in dict.fromkeys(found) if 1 < len(phrase) <= _MAX_PHRASE_TERMS][:8]


def _exact_matches(view: View, query: str, among: Mask | None) -> list[int]:
    """The few passages that hold the whole query, word for word."""
    phrase = tuple(terms(query))
    if not 0 < len(phrase) <= _MAX_PHRASE_TERMS:
        return []
    rows, _ = view.matching({phrase: 1}, _DISTINCTIVE_UP_TO + 1, among)
    return rows.tolist() if len(rows) <= _DISTINCTIVE_UP_TO else []


def _promoted(hits: Hits, exact: list[int]) -> Hits:
    """Exact matches go before everything else, and keep their order."""
    if not exact:
        return hits
    best_other = max((score for row, score in hits.items() if row not in exact), default=0)
    floor = min(best_other + 0.001, 1)
    scores = hits | {row: floor + (1 - floor) * hits.get(row, 0) for row in exact}
    return best_first(list(scores), list(scores.values()))
