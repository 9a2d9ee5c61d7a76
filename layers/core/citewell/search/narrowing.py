"""Searching a collection in groups of segments, to narrow it to the files that could matter.

Each group gives its best passages with the parts of their scores, and how many passages have each term. A word that is
common in one group may be rare in the whole, so the parts are weighed only when all counts are in.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from citewell.search.focus import MISS_COST, Focus, Wording
from citewell.search.keywords import Mask, Phrase, rarity
from citewell.search.links import Links
from citewell.search.ranking import Ranking, blended, keyword_weights
from citewell.search.targets import target_of
from citewell.search.view import Census, View
from citewell.text.folding import plain
from citewell.text.specifics import Specific
from citewell.text.words import terms
from citewell.work.budget import Budget

_ROWS_WITH_A_NAME = 1000
_MAX_HOMES = 20


class Search(BaseModel, frozen=True):
    text: str
    files: int
    """How many of the best are kept."""
    wording: Wording | None = None
    """It is a whole question, so its names, periods and spelling count as they do when it is answered."""
    among: Literal["tables", "foreign"] | Specific | None = None
    name: str = ""
    """Only passages that have it count, and files that go by it come first."""
    is_followed: bool = False
    """What it finds may give leads for the next round."""


class Candidate(NamedTuple):
    file_id: str
    passages: int
    """The file's length."""
    place: int
    cosine: float | None
    words: dict[str, float]
    """The BM25 score of each phrase that it has, at a weight of 1."""
    fit: float


class Found(BaseModel):
    """What one group has for a round's searches."""

    candidates: list[list[Candidate]]
    census: Census


def search_group(view: View, searches: Sequence[Search], budget: Budget) -> Found:
    group = _Group(view, budget)
    candidates = [group.candidates(search) if view.size else [] for search in searches]
    counted = group.terms.union(*(terms(f"{search.text} {search.name}") for search in searches))
    return Found(candidates=candidates, census=Census(view.size, {term: view.count(term) for term in counted}))


def census_of(groups: Iterable[Found]) -> Census:
    passages, counts = 0, Counter[str]()
    for group in groups:
        passages += group.census.passages
        counts.update(group.census.counts)
    return Census(passages, dict(counts))


def best_of_each_file(candidates: Sequence[Candidate], census: Census) -> list[tuple[float, Candidate]]:
    """One search's candidates from every group, with scores as `ranking.hybrid` gives them, best first."""
    weights = {
        phrase: max(rarity(census.counts.get(term, 0), census.passages) for term in phrase.split())
        for phrase in sorted({phrase for one in candidates for phrase in one.words})
    }
    sums = [sum(weights[phrase] * score for phrase, score in one.words.items()) for one in candidates]
    full = max(*sums, sum(weights.values()) / 2, 1e-9)
    cosines = np.array([one.cosine for one in candidates], np.float32)
    scores = blended(cosines, np.array(sums, np.float32) / full).tolist()
    scored = [(score + MISS_COST * one.fit, one) for score, one in zip(scores, candidates, strict=True)]
    best: dict[str, tuple[float, Candidate]] = {}
    for score, one in sorted(scored, key=lambda pair: -pair[0]):
        best.setdefault(one.file_id, (score, one))
    return list(best.values())


class _Group:
    def __init__(self, view: View, budget: Budget) -> None:
        self._view, self._budget = view, budget
        self._links = Links(view)
        self._last: Ranking | None = None
        self.terms: set[str] = set()
        """All that were scored, which may be more than were asked for."""

    def candidates(self, search: Search) -> list[Candidate]:
        self._budget.check()
        view, depth = self._view, 2 * search.files
        if search.wording:
            focus = Focus(view, search.wording, self._budget)
            rows = [*islice(focus.narrowed().hits, depth), *islice(focus.ranking.hits, depth)]
            cosines = np.nan_to_num(focus.ranking.cosines)
            rows += (home[int(cosines[home.start : home.stop].argmax())] for home in focus.homes[:_MAX_HOMES])
            # A passage that has the whole question, word for word, comes first.
            return self._described(focus.ranking, {row: focus.fit(row) + (row in focus.ranking.exact) for row in rows})
        if isinstance(search.among, Specific):
            target = target_of(search.among, self._links)
            rows = self._best(search.text, self._having(target.phrases, target.files()), 10 * depth)
            fits = {row: target.fit(row) + (target.in_passage(row) == 1) for row in rows}
        elif search.name:
            homes = view.files_about(plain(search.name))[:_MAX_HOMES]
            rows = self._best(search.text, self._having([], homes), depth)
            rows += self._best(search.text, self._having([tuple(terms(search.name))], []), depth)
            fits = {row: view.file_rows_at(row) in homes for row in rows}
        else:
            among = {"tables": view.rows_near_tables, "foreign": view.foreign_rows}.get(search.among or "")
            fits = dict.fromkeys(self._best(search.text, among() if among else None, depth), 0)
        return self._described(self._ranking(search.text), fits) if fits else []

    def _ranking(self, text: str) -> Ranking:
        """Searches for one text come together."""
        if not self._last or self._last.query != text:
            self._last = Ranking(self._view, text, self._budget)
        return self._last

    def _best(self, text: str, among: Mask | None, limit: int) -> list[int]:
        return [] if among is not None and not among.any() else list(self._ranking(text).among(among, limit))

    def _having(self, phrases: Iterable[Phrase], files: Iterable[range]) -> Mask:
        mask = self._view.mask_of(files)
        mask[self._view.matching(dict.fromkeys(filter(None, phrases), 1), _ROWS_WITH_A_NAME)[0]] = True
        return mask

    def _described(self, ranking: Ranking, fits: dict[int, float]) -> list[Candidate]:
        view, among = self._view, np.zeros(len(ranking.cosines), np.bool_)
        among[list(fits)] = True
        words: dict[int, dict[str, float]] = {row: {} for row in fits}
        for phrase in keyword_weights(view, ranking.query):
            self.terms.update(phrase)
            for row, score in zip(*view.matching({phrase: 1}, len(fits), among), strict=True):
                words[row][" ".join(phrase)] = round(float(score), 3)
        found = []
        for row, fit in fits.items():
            rows, cosine = view.file_rows_at(row), None if np.isnan(ranking.cosines[row]) else ranking.cosines[row]
            place = view.file_id_at(row), len(rows), row - rows.start
            found.append(Candidate(*place, None if cosine is None else float(cosine), words[row], float(fit)))
        return found
