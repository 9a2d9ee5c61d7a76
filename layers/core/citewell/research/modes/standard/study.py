"""One question's best passages, read and weighed."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from citewell.models.catalog import Models
from citewell.research.answers.findings import Statement, Verdict
from citewell.research.answers.fitting import fits
from citewell.research.modes import weights
from citewell.research.modes.standard import answerable, judging
from citewell.research.modes.standard.reading import Candidate, read
from citewell.research.plans.plan import Plan
from citewell.search.focus import Focus
from citewell.search.ranking import RERANKED, Hits, best_first
from citewell.search.versions import SAME_FIT, Versions
from citewell.text.figures import figures_in
from citewell.text.folding import plain
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget

_READ = 3
_LEADERS = 5
# In logarithms of odds. A passage this far behind the best is never chosen, so it is not read.
_READ_WITHIN = 3
_ALIKE_FROM = 0.7
_EDITIONS_ALIKE_FROM = 0.6
_MAX_DIFFERING = 2
_MAX_FURTHER = 3
_OVERVIEW_PASSAGES = 4
_OVERVIEW_CHANCE = 0.9
_SHORT_FROM = 0.3
_SHORT_REASON_FROM = 0.6
_OFFERS = re.compile(r"\b(?:because(?: of)?|since|as|so that|to|by|through)(?: an?| the)? $", re.IGNORECASE)
_KINDS_OF_FILE = frozenset(terms("document file report policy page guide notes manual handbook agreement"))


class Study:
    def __init__(self, plan: Plan, focus: Focus, models: Models, budget: Budget, depth: int = RERANKED) -> None:
        self.focus = focus
        self.plan = in_the_files_words(plan, focus)
        self.ranking = focus.narrowed()
        self._view = focus.view
        self._models = models
        self._budget = budget
        self._versions = Versions(focus.links)
        self.first_hits = self._versions.distinct(self.ranking.hits, depth)
        """Before reranking."""

    @cached_property
    def hits(self) -> Hits:
        hits = self.ranking.rerank(self._models.reranker, list(self.first_hits))
        if self.plan.scope.is_past:
            return hits
        return self._versions.current_first(hits, self.plan.terms, {row: self.focus.fit(row) for row in hits})

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Best first."""
        odds = {row: weights.log_odds(score) for row, score in islice(self.hits.items(), _READ)}
        rows = [row for row in odds if odds[row] >= max(odds.values()) - _READ_WITHIN]
        found = read(self.focus, self.plan, rows, self._budget)
        return sorted(found, key=lambda one: -weights.odds(weights.CHOICE, self.choice(one)))

    def choice(self, candidate: Candidate) -> dict[str, float]:
        return judging.choice(candidate, self.plan, self.hits[candidate.row])

    def signals(self, candidate: Candidate) -> dict[str, float]:
        own = judging.signals(candidate, self.plan, self.focus, self._models.english_embedder, self._budget)
        logits = sorted((self.ranking.logits[row] for row in self.hits), reverse=True)[:_LEADERS]
        return own | {
            "reranker": self.ranking.logits[candidate.row] / 10,
            "stands_out": (logits[0] - logits[-1]) / 10,
            "off_subject": max(-self._covered, 0) / 5,
            "rival": self._rival(candidate),
        }

    @cached_property
    def _covered(self) -> float:
        return weights.odds(weights.COVERED, answerable.signals(self.ranking, self.hits))

    def conclude(self) -> tuple[Verdict, Hits]:
        """With the hits in their final order: the passage that answers comes first."""
        if overview := self.overview():
            passages = [self._view.evidence(row) for row in overview]
            verdict = Verdict(answered=_OVERVIEW_CHANCE, right=_OVERVIEW_CHANCE, further=passages)
            return verdict, self._led_by(overview[0])
        best = self.candidates[0]
        signals = self.signals(best)
        lead, rivals = self._current(best, list(self._rivals(best)))
        answered = weights.chance(weights.ANSWERED, signals)
        further = self._further(lead)
        short = weights.chance(weights.SHORT, signals)
        is_short = self._may_be_short(lead) and not further
        is_short &= short >= (_SHORT_FROM if self.plan.wants_a_value else _SHORT_REASON_FROM)
        differing = [one for one in rivals if self._differs(one, lead, by_words=is_short)][:_MAX_DIFFERING]
        verdict = Verdict(
            answered=answered,
            is_covered=self._covered > 0,
            right=answered * (short if is_short else weights.chance(weights.QUOTED, signals)),
            lead=self._statement(lead, is_short=is_short),
            further=[self._view.evidence(row, self.hits[row]) for row in further],
            differing=[self._statement(one, is_short=is_short) for one in differing],
            yielding=[] if self.plan.scope.is_past else self._yielding(lead, rivals),
        )
        return verdict, self._led_by(lead.row)

    def _led_by(self, row: int) -> Hits:
        scores = self.hits | {row: max(self.hits.values()) + 1e-4}
        return best_first(list(scores), list(scores.values()))

    def overview(self) -> range:
        """The opening passages, when the question says no more than the name or the title of the best file."""
        row = next(iter(self.hits))
        file = self._view.attributes_at(row)
        named, asked = set(terms(f"{file.path} {file.title or ''}")), self.plan.terms
        is_broad = self.plan.ask.kind in ("about", "brief") and bool(asked & named) and asked <= named | _KINDS_OF_FILE
        return self._view.file_rows_at(row)[:_OVERVIEW_PASSAGES] if is_broad else range(0)

    def _may_be_short(self, lead: Candidate) -> bool:
        is_asked_for = self.plan.ask.kind in ("fact", "compute", "explain") and fits(
            self.plan.type, lead.words, lead.sentence
        )
        if not (is_asked_for and lead.words and lead.words in lead.quote.text):
            return False
        # Asked why or how, the reader points at something whatever the text says. The text must offer it as that.
        before = " ".join(lead.sentence.split()).partition(" ".join(lead.words.split()))[0]
        is_offered = bool(_OFFERS.search(before)) and not self.plan.terms.isdisjoint(terms(before))
        return not self.plan.seeks or is_offered

    def _rival(self, best: Candidate) -> float:
        """How close the best other answer comes, from 0 to 1."""
        ours = weights.odds(weights.CHOICE, self.choice(best))
        words = set(plain(best.words).split())
        others = (one for one in self.candidates if words.isdisjoint(plain(one.words).split()))
        theirs = max((weights.odds(weights.CHOICE, self.choice(one)) for one in others), default=-math.inf)
        return math.exp(min(theirs - ours, 0))

    def _rivals(self, best: Candidate) -> Iterator[Candidate]:
        """The best candidate of each other file that speaks of the same thing."""
        firsts = {one.quote.origin: one for one in reversed(self.candidates) if one.words}
        fit = self.focus.fit(best.row)
        others = [
            one
            for one in firsts.values()
            if one.quote.origin != best.quote.origin
            and self.focus.fit(one.row) >= fit - SAME_FIT
            and fits(self.plan.type, one.words, one.sentence) >= fits(self.plan.type, best.words, best.sentence)
        ]
        if not (others and best.words):
            return
        vectors = self._models.english_embedder.embed([one.sentence for one in (best, *others)], self._budget)
        for one, cosine in zip(others, vectors[1:] @ vectors[0], strict=True):
            if self._versions.are_editions(one.row, best.row):
                yield from [one] if cosine >= _EDITIONS_ALIKE_FROM else []
            elif cosine >= _ALIKE_FROM and self._versions.covers(one.row, best.row, self.plan.terms):
                answers = weights.chance(weights.ANSWERED, self.signals(one)) >= 0.5 and one.margin > 0
                yield from [one] if answers and self.plan.wants_a_value else []

    def _current(self, best: Candidate, rivals: list[Candidate]) -> tuple[Candidate, list[Candidate]]:
        """The one that leads, and the others, newest first."""
        edition = self._versions.edition
        ordered = sorted(
            [best, *rivals], key=lambda one: sum(edition(o.row).replaces(edition(one.row)) for o in (best, *rivals))
        )
        eligible = [
            one for one in ordered if one is best or self._versions.may_replace(one.row, best.row, self.plan.terms)
        ]
        replaced = [one for one in ordered if edition(ordered[0].row).replaces(edition(one.row))]
        lead = replaced[0] if self.plan.scope.is_past and replaced else eligible[0]
        return lead, [one for one in ordered if one is not lead]

    def _yielding(self, lead: Candidate, rivals: list[Candidate]) -> list[str]:
        versions = self._versions
        rows = {*(one.row for one in rivals), *(row for row in self.hits if versions.is_older_edition(row, lead.row))}
        return sorted(
            {self._view.file_id_at(r) for r in rows if versions.edition(lead.row).replaces(versions.edition(r))}
        )

    def _differs(self, one: Candidate, lead: Candidate, *, by_words: bool) -> bool:
        if not by_words:
            return plain(one.sentence) != plain(lead.sentence)
        ours, theirs = (f" {plain(words)} " for words in (lead.words, one.words))
        figures = [[figure[2] for figure in figures_in(words)] for words in (lead.words, one.words)]
        return figures[0] != figures[1] if all(figures) else ours not in theirs and theirs not in ours

    def _further(self, lead: Candidate) -> list[int]:
        """For "A and B", or "A or B": the best passage for each that the lead lacks."""
        rows: list[int] = []
        for target in self.focus.listed():
            if not any(target.in_passage(row) == 1 for row in (lead.row, *rows)):
                rows += islice((row for row in self.hits if target.in_passage(row) == 1), 1)
            elif target.in_passage(lead.row) == 1 and target.in_text(lead.quote.in_context) < target.in_text(lead.text):
                rows.append(lead.row)
        return list(dict.fromkeys(rows))[:_MAX_FURTHER]

    def _statement(self, candidate: Candidate, *, is_short: bool) -> Statement:
        edition = self._versions.edition(candidate.row)
        words = candidate.words if is_short else ""
        return Statement(quote=candidate.quote, words=words, date=edition.date, is_superseded=edition.is_superseded)


def in_the_files_words(plan: Plan, focus: Focus) -> Plan:
    if focus.question == plan.question:
        return plan
    asking = focus.reworded(plan.asking)
    dropped = set(key_terms(plan.asking)) - plan.terms
    return plan.model_copy(update={"asking": asking, "terms": frozenset(key_terms(asking)) - dropped})
