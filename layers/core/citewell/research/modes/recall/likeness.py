"""How like a topic each visible passage is, by meaning and by words. Each array has an entry for each passage."""

import numpy as np
from numpy.typing import NDArray

from citewell.research.modes.recall.topic import frame_of, initialisms, offers_choices, words_of
from citewell.search.view import View
from citewell.text.folding import fold
from citewell.text.words import terms
from citewell.work.budget import Budget

Scores = NDArray[np.float64]
Vector = NDArray[np.floating]

_MAX_WORDS = 32
_SAMPLE_ROWS = 10_000
_SHRINKAGE = 2.0
_SHARPENING = 0.3
_KEYWORD_WEIGHT = 0.4
_WORDS_WORTH = 0.3
_KEY_WORD_FROM = 0.4
_PRESENT_FROM = 0.5
# The BM25 score of one occurrence in a long passage.
_ONCE = 0.7
_PASSAGES_READ, _WORDS_COMPARED = 30, 400
# Between these cosines, a word goes from counting for nothing to counting as the topic's own.
_SYNONYMS = (0.5, 0.75)


class Likeness:
    first: Scores
    """Relative to the collection, in standard deviations."""
    meaning: Scores
    """Likewise, by vectors alone. Only where there are vectors."""
    evidence: Scores
    """Absolute: the cosine with the topic, plus a bonus for its words."""
    is_present: bool
    """Some passage has most of the topic's words, or near synonyms. Being the closest is not enough."""

    def __init__(self, topic: str, view: View, budget: Budget) -> None:
        self._view = view
        self._budget = budget
        words = words_of(topic)[:_MAX_WORDS] or [topic]
        found = np.array([np.max([self._has(form) for form in (word, *initialisms(topic, word))], 0) for word in words])
        rarities = np.array([max(map(view.rarity, terms(word)), default=0) for word in words])
        present = found.any(axis=1)
        # A word that no file has is not thereby the most telling.
        weights = np.where(present, rarities, rarities[present].min() if present.any() else 1) + 1e-9
        self.near_misses = np.zeros(view.size, np.bool_)

        vectors = view.embed([topic, *words, *(topic.replace(word, "", 1) for word in words)], budget)
        self.has_vectors = vectors is not None
        if vectors is None:
            self.evidence = weights @ found / weights.sum()
            self.first = standardized(self.evidence)
            self.is_present = bool(self.evidence.max() >= _PRESENT_FROM)
            return

        sample = view.vectors(view.rows[:: 1 + view.size // _SAMPLE_ROWS])
        self._centre = sample.mean(axis=0)
        sample -= self._centre
        spread = sample.T @ sample / len(sample)
        self._whitening = np.linalg.inv(spread + np.eye(len(spread)) * _SHRINKAGE / len(spread))

        whole, (alone, without) = vectors[0], np.split(vectors[1:], 2)
        # A word counts by how much of the topic goes with it, and little if the whole collection is about it.
        meaning = (1 - without @ whole).clip(min=1e-6)
        weights *= meaning * (1 - (alone @ _unit(self._centre)).clip(0, 0.99)) ** 4
        weights /= weights.sum()
        sharpened = whole + _SHARPENING * _unit(weights @ (whole - without)) if len(words) > 1 else whole
        self.meaning = close = standardized(self._along(sharpened))
        needed = meaning * np.sqrt(rarities + 1)
        needed /= needed.sum()
        self.is_present = bool(
            (needed @ found).max() >= _PRESENT_FROM
            or (needed @ np.maximum(found, self._synonyms(alone, close))).max() >= _PRESENT_FROM
        )

        key = int(weights.argmax())
        if weights[key] >= _KEY_WORD_FROM and found[key].any() and not offers_choices(topic):
            self.near_misses = self._near_misses(frame_of(topic, words[key]), found[key], alone[key])
        self.evidence = self._along(whole) + _WORDS_WORTH * weights @ found
        self.first = standardized(close + _KEYWORD_WEIGHT * standardized(weights @ found)) * ~self.near_misses

    def learned_from(self, examples: Scores) -> Scores:
        """Scores by Fisher's discriminant between the collection and the passages that have a weight here."""
        chosen = np.argsort(-examples, kind="stable")[: min(np.count_nonzero(examples), _SAMPLE_ROWS)]
        mean = examples[chosen] @ self._view.vectors(self._view.rows[chosen]) / examples[chosen].sum()
        return standardized(self._along(self._whitening @ (mean - self._centre)))

    def _synonyms(self, words: Vector, close: Scores) -> Scores:
        """For each of the topic's words, whether each passage has a near synonym that the closest passages use."""
        view = self._view
        closest = view.rows[np.argsort(-close, kind="stable")[:_PASSAGES_READ]].tolist()
        used = words_of(fold(" ".join(view.evidence(row).in_context for row in closest)))
        vocabulary = list(filter(str.isalpha, used))[:_WORDS_COMPARED]
        has = np.zeros((len(words), view.size))
        if vocabulary and (vectors := view.embed(vocabulary, self._budget)) is not None:
            low, high = _SYNONYMS
            alike = ((words @ vectors.T - low) / (high - low)).clip(0, 1)
            for index in np.flatnonzero(alike.any(axis=0)):
                has = np.maximum(has, np.outer(alike[:, index], self._has(vocabulary[index])))
        return has

    def _near_misses(self, frame: str, has_key: Scores, key: Vector) -> NDArray[np.bool_]:
        """ "Ran out of disk" is closer to "ran out of memory" than most true wordings: it lacks only the key word."""
        close = standardized(self._along(key))
        usual = np.median(close[has_key >= has_key.max() / 2])
        return (self._has(frame) > 0) & (has_key < 0.5) & (close < 0.8 * float(usual))

    def _has(self, text: str) -> Scores:
        """From 0 to 1, by BM25."""
        self._budget.check()
        has = np.zeros(self._view.size)
        if phrase := tuple(terms(text)):
            rows, scores = self._view.matching({phrase: 1}, self._view.size)
            has[np.searchsorted(self._view.rows, rows)] = (scores / _ONCE).clip(max=1)
        return has

    def _along(self, direction: Vector) -> Scores:
        cosines = self._view.similarities(direction.astype(np.float32))[self._view.rows].astype(np.float64)
        known = cosines[~np.isnan(cosines)]
        return np.nan_to_num(cosines, nan=float(np.median(known)) if len(known) else 0)


def standardized(scores: Scores) -> Scores:
    return (scores - float(scores.mean())) / max(float(scores.std()), 1e-9)


def _unit(vector: Vector) -> Vector:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)
