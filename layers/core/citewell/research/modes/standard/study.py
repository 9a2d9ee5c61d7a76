"""One question's best passages, read and weighed."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.research.answers.findings import Statement, Verdict
from citewell.research.answers.fitting import fits
from citewell.research.modes import weights
from citewell.research.modes.standard import answerable, choosing, confirming, judging, settling
from citewell.research.modes.standard.choosing import Answer, Choice
from citewell.research.modes.standard.reading import Candidate, read
from citewell.research.modes.standard.skimming import skimmed
from citewell.research.plans.cues import OPERATIONS
from citewell.research.plans.plan import Compute, Plan
from citewell.search.copies import distinct
from citewell.search.focus import Focus
from citewell.search.ranking import RERANKED, Hits, best_first
from citewell.search.targets import HAS_A_SUBJECT_FROM
from citewell.text.words import terms
from citewell.work.budget import Budget

# The passages that are read at once, and those that are read in all while the answer is unsure.
READ_FIRST, READ_AT_MOST = 3, 12
SURE_FROM = 0.8
# An unsure answer gets a second opinion, unless it has less than this chance of being right.
_CONFIRMED_FROM = 0.03
_WEIGHED = 8
_LEADERS = 5
# In logarithms of odds. A passage this far behind the best is never chosen, so it is not read.
_READ_WITHIN = 3
_MAX_FURTHER = 3
_OVERVIEW_PASSAGES = 4
_OVERVIEW_CHANCE = 0.9
_DOUBTED = 0.4
# The classifier's odds against an answer, in logarithms, from which its word counts double in a long file.
_REFUTED_FROM = 2
# Another answer is a cause for doubt when its odds are this share of the best one's.
_RIVAL_FROM = 0.3
_SHORT_FROM = 0.3
# A long file has many a name and figure that fit, so one leads only when it is likelier than not.
_SHORT_IN_A_LONG_FILE_FROM = 0.53
_SHORT_REASON_FROM = 0.6
_OFFERS = re.compile(r"\b(?:because(?: of)?|since|as|so that|to|by|through)(?: an?| the)? $", re.IGNORECASE)
_KINDS_OF_FILE = frozenset(terms("document file report policy page guide notes manual handbook agreement"))


def _chance_of_right(signals: dict[str, float]) -> float:
    return weights.chance(weights.ANSWERED, signals) * weights.chance(weights.SHORT, signals)


class Study:
    def __init__(self, plan: Plan, focus: Focus, models: Models, budget: Budget, depth: int = RERANKED) -> None:
        self.focus = focus
        self.plan = plan
        self.ranking = focus.narrowed()
        self._view = focus.view
        self._models = models
        self._budget = budget
        self.first_hits = distinct(focus.links, self.ranking.hits, depth)
        """Before reranking."""
        self._read: set[int] = set()
        self.choices: list[Choice] = []
        self.answers: list[Answer] = []

    @cached_property
    def hits(self) -> Hits:
        return self.ranking.rerank(self._models.reranker, list(self.first_hits))

    def read(self, count: int) -> list[Answer]:
        """What that many of the best passages offer, best first."""
        odds = {row: weights.log_odds(score) for row, score in islice(self._varied(), count)}
        unread = [row for row in odds if odds[row] >= max(odds.values()) - _READ_WITHIN and row not in self._read]
        found = read(self.focus, self.plan, unread, self._budget)
        found = sorted(found, key=lambda one: -one.margin / 5 - odds[one.row] - 2 * one.is_field)[
            : max(count, _WEIGHED)
        ]
        pairs = [(one.asked.asking, f"{one.quote.heading or ''} {one.sentence}") for one in found]
        for one, relevance in zip(found, self._models.reranker.score_pairs(pairs, self._budget).tolist(), strict=True):
            signals = choosing.signals(one, self.focus, self.hits[one.row], relevance)
            self.choices.append(Choice(one, signals, weights.odds(weights.CHOICE, signals)))
        self._read.update(unread)
        self.answers = choosing.pooled(self.choices)
        return self.answers

    def _varied(self) -> Iterator[tuple[int, float]]:
        """The hits, but only the best few of a page, a section or an older report, which would crowd out the rest."""
        seen: Counter[object] = Counter()
        for row, score in self.hits.items():
            passage = self._view.evidence(row)
            later = self.focus.is_about_now and self.focus.editions_after(row)
            limits: dict[object, int] = {passage.origin: READ_AT_MOST // (1 + later)} if later else {}
            if passage.page:
                limits[passage.origin, passage.page] = READ_FIRST
            if passage.heading and self._view.is_in_long_file(row):
                limits[passage.heading, passage.columns] = READ_FIRST
            if all(seen[group] < limit for group, limit in limits.items()):
                seen.update(list(limits))
                yield row, score

    def weigh(self) -> dict[str, float]:
        """The signals of the best answer. It reads on while that is unsure, and then asks for a second opinion."""
        signals = self.signals(self.read(READ_FIRST)[0])
        if not self.plan.wants_a_value or self.plan.is_narrated:
            return signals
        if not self._is_sure(signals) and self._budget.remaining() > 0:
            self._skim()
            signals = self.signals(self.read(READ_AT_MOST)[0])
        if _chance_of_right(signals) >= _CONFIRMED_FROM and not self._is_sure(signals) and self._budget.remaining() > 0:
            try:
                self.answers = confirming.confirmed(self.answers, self.plan, self.focus, self._budget)
            except Unavailable as error:
                self._view.warnings.append(
                    f"The model that confirms a doubtful answer could not be loaded. {error.message}"
                )
            signals = self.signals(self.answers[0])
        return signals

    def _is_sure(self, signals: dict[str, float]) -> bool:
        """In a long file any sign of doubt counts, and so does a name that the file is not about."""
        row, names = self.answers[0].best.row, [one for one in self.focus.names if one.specific.is_firm]
        is_a_guest = names and not any(one.is_subject_at(row) for one in names)
        has_doubts = is_a_guest or signals["doubts"] or signals["margin"] < 0 or signals["rival"] > _RIVAL_FROM
        return _chance_of_right(signals) >= SURE_FROM and not (has_doubts and self._view.is_in_long_file(row))

    def _skim(self) -> None:
        """In long files a passage is as good as its best sentence."""
        if not any(map(self._view.is_in_long_file, islice(self.hits, READ_FIRST))):
            return
        found = skimmed(self.plan, self.focus, self.ranking, self._budget)
        self.ranking = self.ranking.with_logits(found)
        self.hits = self.ranking.rerank(self._models.reranker, list(dict.fromkeys([*self.hits, *found])))

    @property
    def candidates(self) -> list[Candidate]:
        """Best first."""
        return [choice.candidate for answer in self.answers for choice in answer.choices]

    def signals(self, answer: Answer) -> dict[str, float]:
        best = answer.choices[0]
        own = judging.signals(best.candidate, self.focus, self._models.english_embedder, self._budget)
        logits = sorted((self.ranking.logits[row] for row in self.hits), reverse=True)[:_LEADERS]
        others = (
            one.odds for one in self.answers if one.choices[0] is not best and choosing.differ(one.best, best.candidate)
        )
        rival = max(others, default=-math.inf) - answer.odds
        is_long = self._view.is_in_long_file(best.candidate.row)
        return own | {
            "reranker": self.ranking.logits[best.candidate.row] / 10,
            "stands_out": (logits[0] - logits[-1]) / 10,
            "off_subject": max(-self._covered, 0) / 5,
            # In a story's passage the reader finds many spans alike, whether or not it is the right one.
            "rival": math.exp(min(rival, 0)) * (not self.plan.is_narrated),
            "doubts": min(best.doubts, 2),
            "follows": (answer.follows or 0) / 4,
            "refuted": max(-(answer.follows or 0) - _REFUTED_FROM, 0) / 2 * is_long,
            "anothers": self._is_anothers(best.candidate) or best.signals["lacks_a_name"],
            "anothers_row": best.signals["anothers_row"],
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
        if self.plan.ask.kind == "yes_no" and (ruling := self.ruling()):
            said, chance = max(ruling.chances.items(), key=lambda pair: pair[1])
            if chance >= settling.SETTLED_FROM:
                verdict = Verdict(answered=chance, right=chance, lead=Statement(quote=ruling.quote), yes_no=said)
                return verdict, self._led_by(ruling.row)
        signals = self.weigh()
        lead = self.candidates[0]
        answered, is_an_input = weights.chance(weights.ANSWERED, signals), self._is_an_input(lead)
        answered = min(answered, _DOUBTED) if is_an_input else answered
        further = self._further(lead)
        short, is_long = weights.chance(weights.SHORT, signals), self._view.is_in_long_file(lead.row)
        # Of two answers that differ, at most one is right.
        short = min(short, 1 / (1 + signals["rival"])) if is_long else short
        is_short = self._may_be_short(lead) and not further
        is_short &= short >= (_SHORT_FROM if self.plan.wants_a_value else _SHORT_REASON_FROM)
        is_short &= answered * short >= _SHORT_IN_A_LONG_FILE_FROM or not is_long
        verdict = Verdict(
            answered=answered,
            is_covered=self._covered > 0 or (is_an_input and answered == _DOUBTED),
            right=answered * (short if is_short else weights.chance(weights.QUOTED, signals)),
            lead=Statement(quote=lead.quote, words=lead.words if is_short else ""),
            further=[self._view.evidence(row, self.hits[row]) for row in further],
        )
        return verdict, self._led_by(lead.row)

    def ruling(self) -> settling.Ruling | None:
        try:
            return settling.ruling(self.plan, self.focus, list(self.hits)[:READ_FIRST], self._budget)
        except Unavailable as error:
            self._view.warnings.append(f"The model that tells yes from no could not be loaded. {error.message}")
            return None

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

    def _is_an_input(self, lead: Candidate) -> bool:
        """The reader answers "which is the cheapest" with any item, unless a sentence says which is."""
        ask = self.plan.ask
        return isinstance(ask, Compute) and bool(
            ask.operation and not OPERATIONS[ask.operation][1].search(lead.sentence)
        )

    def _is_anothers(self, lead: Candidate) -> bool:
        """A long file states the fact of its own subject, and only then mentions the one that was asked about."""
        names = [one for one in self.focus.targets if one.specific.kind == "name" and one.specific.is_firm]
        before, sentence, after = lead.text.partition(lead.sentence) if lead.sentence else (lead.text, "", "")
        is_long = len(self._view.file_rows_at(lead.row)) >= HAS_A_SUBJECT_FROM
        is_named = any(one.is_subject_at(lead.row) or one.in_text(before + sentence) for one in names)
        return self.plan.wants_a_value and is_long and not is_named and any(one.in_text(after) == 1 for one in names)

    def _may_be_short(self, lead: Candidate) -> bool:
        is_asked_for = self.plan.ask.kind in ("fact", "compute", "explain") and fits(
            self.plan.type, lead.words, lead.sentence
        )
        if not (is_asked_for and lead.words and lead.words in lead.quote.text):
            return False
        # Asked why or how, the reader points at something whatever the text says. The text must offer it as that.
        before = " ".join(lead.sentence.split()).partition(" ".join(lead.words.split()))[0]
        is_offered = bool(_OFFERS.search(before)) and not lead.asked.terms.isdisjoint(terms(before))
        return not self.plan.seeks or is_offered

    def _further(self, lead: Candidate) -> list[int]:
        """For "A and B", or "A or B": the best passage for each that the lead lacks."""
        rows: list[int] = []
        for target in self.focus.listed():
            if not any(target.in_passage(row) == 1 for row in (lead.row, *rows)):
                rows += islice((row for row in self.hits if target.in_passage(row) == 1), 1)
            elif target.in_passage(lead.row) == 1 and target.in_text(lead.quote.in_context) < target.in_text(lead.text):
                rows.append(lead.row)
        return list(dict.fromkeys(rows))[:_MAX_FURTHER]
