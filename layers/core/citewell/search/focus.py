"""Searches for the right thing, and not a similar one: the question's names, identifiers, periods and files decide."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from citewell.search.context import Context
from citewell.search.keywords import Mask
from citewell.search.links import Links
from citewell.search.ranking import Hits, Ranking, best_first
from citewell.search.rewording import Rewording
from citewell.search.targets import Target, target_of
from citewell.search.view import View
from citewell.text.specifics import Specific, specifics_in
from citewell.text.words import key_terms
from citewell.work.budget import Budget

_CLOSEST = 20
_ROWS_WEIGHED = 60
_ROWS_FOR_EACH = 20
# What a passage's first score loses for each thing of the question that it lacks.
_MISS_COST = 0.5
_ABOUT_FROM = 0.75
_ALIKE_WITHIN = 0.15
_EARLIER_PERIOD_WORTH = 0.3
_FISCAL_YEAR = re.compile(r"\bFY ?['’]?(?:20|(?=19\d\d))?(\d\d|19\d\d)(?![\d])", re.IGNORECASE)


class Wording(NamedTuple):
    """A question, as it has been understood so far."""

    text: str
    specifics: Sequence[Specific]
    is_english: bool
    today: date


class Focus:
    def __init__(self, view: View, wording: Wording, budget: Budget, context: Context | None = None) -> None:
        self.view = view
        self.context = context = context or Context()
        self.links = Links(view)
        self._budget = budget
        rewording = Rewording(view, wording.text)
        if wording.is_english:
            rewording.respell(wording.specifics)
        respelled = rewording.text
        self.ranking = Ranking(view, _for_search(context.before(respelled)), budget)
        """The whole scope, ranked with no regard to the targets."""
        closest = list(islice(self.ranking.hits, _CLOSEST))
        rewording.spell_out([view.evidence(row) for row in closest])
        if rewording.text != respelled:
            self.ranking = Ranking(view, _for_search(context.before(rewording.text)), budget)
        self.question = rewording.text
        """In the files' own words."""
        self.reworded = rewording.applied_to
        self.informed_by = sorted(rewording.sources)
        specifics = list(wording.specifics) if respelled == wording.text else specifics_in(respelled, wording.today)
        if not any(one.kind == "name" for one in specifics):
            specifics += self._plain_names(respelled, specifics, closest)
        self.targets = [target_of(one, self.links) for one in (*specifics, *context.specifics)]

    @cached_property
    def unmatched(self) -> list[str]:
        return [target.specific.written for target in self.targets if target.specific.is_firm and not target.exists]

    @cached_property
    def is_ruled_out(self) -> bool:
        """No file can answer. A missing name does not settle it while the files have the question's other names."""
        firm = [target for target in self.targets if target.specific.is_firm]
        has_a_name = any(target.exists for target in firm if target.specific.kind == "name")
        listed = self.listed() if any(target.exists for target in self.listed()) else []
        return any(not (t.exists or t in listed or (has_a_name and t.specific.kind == "name")) for t in firm)

    def listed(self) -> list[Target]:
        """The targets that stand side by side, as in "A and B". No one passage need have them all."""
        return [target for target in self.targets if target.specific.is_listed]

    def fit(self, row: int) -> float:
        """How many of the targets the passage has, or its file is about."""
        preferred = self.context.files.get(self.view.file_rows_at(row), 0) + self.context.passages.get(row, 0)
        return preferred + sum(worth * target.fit(row) for target, worth in self._worths.items())

    def narrowed(self) -> Ranking:
        """Passages that lack a target fall behind. In a long file about the targets, the other words rank."""
        ranking = self.ranking
        if not (self._worths or self.context.files or self.context.passages) or not self._candidates:
            return ranking
        if self.homes:
            ranking = Ranking(self.view, self._rest(), self._budget, among=self._mask(self.homes))
            others = {row: score / 2 for row, score in self._candidates.items() if row not in ranking.hits}
            scores = dict(islice(ranking.hits.items(), _ROWS_WEIGHED)) | others
        else:
            scores = self._candidates
        fits = {row: self.fit(row) for row in scores}
        best = max(fits.values())
        return ranking.starting_from({row: scores[row] - _MISS_COST * (best - fits[row]) for row in scores})

    @cached_property
    def homes(self) -> list[range]:
        """The files that the question is about, when it names one, or when they are long and go by its names."""
        named = [rows for target in self.targets if target.specific.kind == "file" for rows in target.files()]
        if named:
            return named
        files = {self.view.file_rows_at(row) for row in self._candidates}
        about = {rows: sum(worth * t.in_file(rows.start) for t, worth in self._worths.items()) for rows in files}
        best = [rows for rows in files if about[rows] >= max(about.values()) - _ALIKE_WITHIN]
        is_about = any(t.in_file(rows.start) >= _ABOUT_FROM for t in self._worths for rows in best)
        return sorted(best, key=min) if is_about and all(self.view.is_in_long_file(rows.start) for rows in best) else []

    @cached_property
    def _worths(self) -> dict[Target, float]:
        """Of several periods the latest picks the file, since a report also covers the years before its own."""
        found = [target for target in self.targets if target.exists]
        ends = {t: t.specific.period.last for t in found if t.specific.period and t.specific.period.last}
        return {t: _EARLIER_PERIOD_WORTH if t in ends and ends[t] < max(ends.values()) else 1 for t in found}

    @cached_property
    def _candidates(self) -> Hits:
        """The best passages overall, those with most of the targets, and the best in the files that each target has."""
        view, ranking = self.view, self.ranking
        rows = list(islice(ranking.hits, _ROWS_WEIGHED))
        keywords = {phrase: 1.0 for target in self._worths for phrase in target.phrases}
        rows += view.matching(keywords, _ROWS_FOR_EACH * 2)[0].tolist()
        for target in self._worths:
            if files := target.files():
                rows += islice(ranking.among(self._mask(files), _ROWS_FOR_EACH), _ROWS_FOR_EACH)
            elif target.specific.kind == "identifier":
                having = view.matching(dict.fromkeys(target.phrases, 1), _ROWS_FOR_EACH * 5)[0].tolist()
                rows += islice(filter(target.in_passage, having), _ROWS_FOR_EACH)
        if self.context.files:
            rows += islice(ranking.among(self._mask(self.context.files), _ROWS_FOR_EACH), _ROWS_FOR_EACH)
        rows = list(dict.fromkeys([*rows, *self.context.passages]))
        return best_first(rows, [ranking.first_score(row) for row in rows])

    def _rest(self) -> str:
        """Every passage of those files is about their name, so it would only favour the ones that repeat it."""
        question = self.context.before(self.question)
        for target in self._worths:
            if target.specific.kind != "period" and all(target.in_file(rows.start) >= 0.9 for rows in self.homes):
                name = re.escape(target.specific.written)
                question = re.sub(rf"(?:\b(?:for|of|at|in) )?(?<!\w){name}(?:['’]s?)?(?!\w)", "", question)
        return _for_search(" ".join(question.split()) if key_terms(question) else self.question)

    def _plain_names(self, question: str, known: Sequence[Specific], closest: Iterable[int]) -> list[Specific]:
        """Names that were typed in lower case or open the question: the files give them capitals, always."""
        nodes = [self.links.node(row) for row in closest]
        asked = self.links.question(question)
        names = {name.plain: name for node in nodes for name in node.names if asked.says(name)}
        found: list[Specific] = []
        for name in sorted(names.values(), key=lambda name: -len(name.plain)):
            at = re.search(rf"(?<!\w){re.escape(name.written)}(?!\w)", question, re.IGNORECASE)
            is_free = at and not any(one.start < at.end() and at.start() < one.end for one in [*known, *found])
            if (
                at
                and is_free
                and not any(
                    re.search(rf"\s{name.plain}[\s.,]|{name.written}:", n.text) for n in nodes if name.written.isalpha()
                )
            ):
                found.append(Specific("name", name.written, at.start(), is_firm=False))
        return found

    def _mask(self, files: Iterable[range]) -> Mask:
        mask = np.zeros(len(self.ranking.cosines), np.bool_)
        for rows in files:
            mask[rows.start : rows.stop] = True
        return mask


def _for_search(question: str) -> str:
    """Keywords and models both miss the year in "FY22"."""
    return _FISCAL_YEAR.sub(lambda year: f"fiscal {'20' * (len(year[1]) == 2)}{year[1]} ", question).replace("  ", " ")
