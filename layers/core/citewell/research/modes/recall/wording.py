"""Which files have a topic's words, or words like them: "supplier" counts a little for "vendor"."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from citewell.research.modes.recall.candidates import Candidates, Scores
from citewell.text.folding import fold
from citewell.text.words import STOP_WORDS, terms, with_parts

_WORD = re.compile(r"[^\W_]+(?:[-_.'’][^\W_]+)*")
_ARTICLES = {"a", "an", "the"}
_MAX_WORDS, _MAX_VOCABULARY = 32, 350
# Between these cosines, a word goes from counting for nothing to counting as the topic's own.
_UNLIKE, _ALIKE = 0.3, 0.9


class Wording:
    has: Scores
    """For each file, from 0 to 1: how much of the topic's wording it has, by the words that set files apart."""
    has_all: Scores
    """Likewise by the words that carry the topic's meaning, whether or not any file has them."""
    key_word: float
    """From 0 to 1: how nearly any file has the word that carries most of that meaning."""
    near_misses: NDArray[np.bool_]
    """Files that say "ran out of disk space" when the topic is "ran out of memory"."""

    def __init__(self, candidates: Candidates, closest: Iterable[str]) -> None:
        """Like words are looked for in `closest`, some sentences from files across the ranking."""
        topic, view = candidates.topic, candidates.view
        spelled = _WORD.findall(topic)
        words = list(dict.fromkeys(word for word in spelled if word.lower() not in STOP_WORDS))[:_MAX_WORDS] or [topic]
        used = (word for word in re.findall(r"[^\W\d_]{3,}", fold(" ".join(closest))) if word not in STOP_WORDS)
        vocabulary = list(dict.fromkeys(used))[:_MAX_VOCABULARY]
        vectors = candidates.embed([topic, *words, *(topic.replace(word, "", 1) for word in words), *vocabulary])
        whole, alone, without, others = np.split(vectors, [1, 1 + len(words), 1 + 2 * len(words)])

        exact = np.array([np.maximum(*map(candidates.having, (word, _initials(spelled, word)))) for word in words])
        found = exact.copy()
        alike = ((alone @ others.T - _UNLIKE) / (_ALIKE - _UNLIKE)).clip(0, 1)
        for index in np.flatnonzero(alike.any(axis=0)):
            found = np.maximum(found, np.outer(alike[:, index], candidates.having(vocabulary[index])))

        # A word means as much as the topic changes without it.
        meaning = (1 - without @ whole[0]).clip(min=1e-6)
        rarity = np.array([max(map(view.rarity, terms(word)), default=0) for word in words])
        needed = meaning * np.sqrt(rarity + 1)
        self.has_all = np.average(found, axis=0, weights=needed)
        self.key_word = float(found[needed.argmax()].max())
        # A word that no file has is not thereby the most telling, and neither is one that they are all about.
        present = exact.any(axis=1)
        rarity = np.where(present, rarity, rarity[present].min() if present.any() else 1) + 1e-9
        weights = meaning * rarity * (1 - candidates.usualness(words)) ** 4
        self.has = np.average(found, axis=0, weights=weights)
        self.words, self.weights = words, weights / weights.sum()

        # A phrasal verb with another object is closer to the topic than most true wordings, for every model here.
        self.near_misses = np.zeros(len(self.has), np.bool_)
        for place, word in enumerate(words):
            verb, *particles = _lead_up(spelled, word, 3) or [""]
            if verb in words and set(map(str.lower, particles)) <= STOP_WORDS - _ARTICLES:
                forms = [verb, *(vocabulary[like] for like in np.flatnonzero(alike[words.index(verb)] >= 1 / 2))]
                leads_up = np.any([candidates.having(" ".join([form, *particles])) for form in forms], axis=0)
                self.near_misses |= leads_up & (found[place:].max(axis=0) < 1 / 2)

    def share_in(self, text: str) -> float:
        """From 0 to 1: how much of the topic's own words it has."""
        has = set(terms(with_parts(text)))
        return float(self.weights @ [has.issuperset(terms(word)) for word in self.words])


def _lead_up(spelled: list[str], word: str, length: int) -> list[str]:
    end = spelled.index(word) if word in spelled else 0
    return spelled[end - length : end] if end >= length else []


def _initials(spelled: list[str], word: str) -> str:
    """Of the three words that end with this one: OOM is "out of memory"."""
    before = _lead_up(spelled, word, 2)
    initials = "".join(part[0] for part in (*before, word)).lower()
    is_short_form = before and before[0].lower() not in _ARTICLES and initials not in STOP_WORDS
    return initials if is_short_form else ""
