"""Leads with the statement that is in force."""

from collections.abc import Iterator

from citewell.research.answers.findings import Statement, Verdict
from citewell.research.answers.fitting import fits
from citewell.research.modes import weights
from citewell.research.modes.standard.choosing import Answer
from citewell.research.modes.standard.reading import Candidate
from citewell.research.modes.standard.study import Study
from citewell.search.ranking import Hits, best_first
from citewell.search.versions import SAME_FIT, Versions
from citewell.text.figures import figures_in
from citewell.text.folding import plain
from citewell.work.budget import Budget

_ALIKE_FROM = 0.7
_EDITIONS_ALIKE_FROM = 0.6
_MAX_DIFFERING = 2


def in_force(study: Study, budget: Budget) -> tuple[Verdict, Hits]:
    verdict, hits = study.conclude()
    return _Rivals(study, budget).settle(verdict, hits) if verdict.lead and study.candidates else (verdict, hits)


class _Rivals:
    def __init__(self, study: Study, budget: Budget) -> None:
        self._study, self.focus, self.plan, self._budget = study, study.focus, study.plan, budget
        self._view, self._models, self._versions = self.focus.view, self.focus.view.models, Versions(self.focus.links)

    def settle(self, verdict: Verdict, hits: Hits) -> tuple[Verdict, Hits]:
        best, is_short = self._study.candidates[0], bool(verdict.lead and verdict.lead.words)
        lead, rivals = self._current(best, list(self._rivals(best)))
        differing = [one for one in rivals if self._differs(one, lead, by_words=is_short)][:_MAX_DIFFERING]
        verdict.lead = self._statement(lead, is_short=is_short)
        verdict.differing = [self._statement(one, is_short=is_short) for one in differing]
        verdict.yielding = [] if self.plan.scope.is_past else self._yielding(lead, rivals)
        scores = hits | {lead.row: max(hits.values()) + 1e-4}
        return verdict, best_first(list(scores), list(scores.values()))

    def _rivals(self, best: Candidate) -> Iterator[Candidate]:
        """The best candidate of each other file that speaks of the same thing."""
        firsts = {one.quote.origin: one for one in reversed(self._study.candidates) if one.words}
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
                answers = (
                    weights.chance(
                        weights.ANSWERED,
                        self._study.signals(Answer([next(own for own in self._study.choices if own.candidate is one)])),
                    )
                    >= 0.5
                    and one.margin > 0
                )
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
        rows = {
            *(one.row for one in rivals),
            *(row for row in self._study.hits if versions.is_older_edition(row, lead.row)),
        }
        return sorted(
            {self._view.file_id_at(r) for r in rows if versions.edition(lead.row).replaces(versions.edition(r))}
        )

    def _differs(self, one: Candidate, lead: Candidate, *, by_words: bool) -> bool:
        if not by_words:
            return plain(one.sentence) != plain(lead.sentence)
        ours, theirs = (f" {plain(words)} " for words in (lead.words, one.words))
        figures = [[figure[2] for figure in figures_in(words)] for words in (lead.words, one.words)]
        return figures[0] != figures[1] if all(figures) else ours not in theirs and theirs not in ours

    def _statement(self, candidate: Candidate, *, is_short: bool) -> Statement:
        edition = self._versions.edition(candidate.row)
        words = candidate.words if is_short else ""
        return Statement(quote=candidate.quote, words=words, date=edition.date, is_superseded=edition.is_superseded)
