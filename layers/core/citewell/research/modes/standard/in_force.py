"""After the reading: leads with the statement that is in force, and keeps the others to show beside it."""

from itertools import islice

from citewell.research.answers.findings import Statement, Verdict
from citewell.research.answers.fitting import fits
from citewell.research.modes import weights
from citewell.research.modes.standard import settling
from citewell.research.modes.standard.choosing import Answer
from citewell.research.modes.standard.reading import read
from citewell.research.modes.standard.study import Study
from citewell.search.ranking import Hits, best_first
from citewell.search.standing.claims import Claim
from citewell.search.standing.editions import compared
from citewell.search.standing.history import History
from citewell.search.standing.matching import agree
from citewell.search.standing.standings import Standings
from citewell.text.changes import values_in
from citewell.text.evidence import Evidence
from citewell.text.folding import plain
from citewell.text.words import key_terms
from citewell.work.budget import Budget

_MAX_REPLACED, _MAX_CONFLICTING = 2, 2
_SAME_FIT = 0.15
_OFFERS_COMPARED = 4
# Estimates of the chance that the lead is right: after following a rule to another statement, in a conflict where it is
# the newer, in one where it is not, and when nothing in force says it.
_FOLLOWED, _NEWER, _UNDECIDED, _NOT_IN_FORCE = 0.9, 0.55, 0.45, 0.4


class InForce:
    def __init__(self, study: Study, budget: Budget) -> None:
        self._study, self._plan, self._focus, self._budget = study, study.plan, study.focus, budget
        self.standings = Standings(study.focus.view, self._plan.as_of, budget, study.focus.question, study.first_hits)

    def conclude(self) -> tuple[Verdict, Hits]:
        """As `Study.conclude` does."""
        verdict, hits = self._study.conclude()
        if not verdict.lead:
            return self._with_the_latest_opening(verdict, hits)
        pointed = self._study.candidates[0].words if verdict.yes_no is None else ""
        if not (claims := self.standings.claims_of(verdict.lead.quote, pointed)):
            verdict.lead.quote = self.standings.mark(verdict.lead.quote)
            return verdict, hits
        found, pointed = self._on_the_subject(claims[0], pointed)
        if found is not claims[0]:
            verdict.answered = verdict.right = 0
        history = self.standings.history(found if self._is_named(found) else self.standings.general(found))
        lead = self._chosen(found, history)
        others = self._others(lead, history)
        is_as_read = lead is found is claims[0] and not any(
            one.is_former and found.words(one) in pointed for one in found.values
        )
        if is_as_read and not others:
            verdict.lead.quote = self.standings.marked(verdict.lead.quote, lead, history)
            verdict.lead.date = lead.since
        else:
            words = verdict.lead.words if is_as_read else self._words(lead, pointed)
            self._reweigh(verdict, history, is_as_read=is_as_read, has_words=bool(words))
            if self._plan.ask.kind == "yes_no" and lead is not found:
                verdict.yes_no = self._ruling(lead)
            verdict.lead = self._statement(lead, history, words)
            verdict.differing = [self._statement(one, history, words and self._words(one, words)) for one in others]
        self._doubt(verdict, lead, [one for one in others if {one, lead} <= set(history.holding)])
        return verdict, _led_by([lead.row, *(one.row for one in others)], hits)

    def _on_the_subject(self, found: Claim, pointed: str) -> tuple[Claim, str]:
        """ "The amount in clause 3" reads as an answer to any question about an amount. Its clause says to which."""
        if not (pointed and found.is_change and found.cites):
            return found, pointed

        def covered(claim: Claim) -> float:
            said = (one.rough_terms.union(key_terms(one.heading)) for one in self.standings.history(claim).claims)
            return self._focus.links.weight(self._plan.terms & frozenset().union(*said))

        fit = self._focus.fit(found.row) - _SAME_FIT
        offered = (one for one in self._study.candidates[:_OFFERS_COMPARED] if self._focus.fit(one.row) >= fit)
        others = [(claim, one.words) for one in offered for claim in self.standings.claims_of(one.quote, one.words)[:1]]
        return max([(found, pointed), *others], key=lambda pair: covered(pair[0]))

    def _is_named(self, claim: Claim, other: Claim | None = None) -> bool:
        """The question names its file, its version or its subject's code, and not the other's."""
        named = (one for one in self._focus.targets if one.specific.kind in ("file", "identifier"))
        return any(one.in_passage(claim.row) == 1 and not (other and one.fit(other.row)) for one in named)

    def _chosen(self, found: Claim, history: History) -> Claim:
        sought = self._plan.scope.sought
        wanted = history.having(sought) if sought != "current" else []
        if sought == "replaced":
            changed = [one for one in wanted if not any(agree(one, now) for now in history.holding)]
            wanted = changed[::-1] if "original" in self._plan.question.lower() else changed
        holding = sorted(history.holding, key=lambda one: (one.since or "", one is found), reverse=True)
        chosen = next(iter([*wanted, *holding]), found)
        return found if self._is_named(found, chosen) else chosen

    def _others(self, lead: Claim, history: History) -> list[Claim]:
        """Those that say something else, each value once."""
        holding = history.holding
        if lead in holding:
            holding = [one for one in holding if self._answers_too(one, lead)][:_MAX_CONFLICTING]
        former = [one for one in history.having("replaced") if not agree(one, lead)]
        shown = [lead]
        for one in (*holding, *former[:_MAX_REPLACED], *history.having("future")[:1], *history.having("draft")[:1]):
            shown += [] if any(agree(one, other) for other in shown) else [one]
        return shown[1:]

    def _answers_too(self, claim: Claim, lead: Claim) -> bool:
        """Two sentences that are much alike conflict only if each gives what was asked for."""
        is_as_fitting = self._focus.fit(claim.row) >= self._focus.fit(lead.row) - _SAME_FIT
        asked = self._plan.terms & lead.context
        if claim is lead or not is_as_fitting or self._plan.ask.kind == "explain" or not asked <= claim.context:
            return False
        if claim.stated and lead.stated:
            return True
        ours, theirs = (set(key_terms(self._words(one, ""))) for one in (lead, claim))
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    def _words(self, claim: Claim, like: str) -> str:
        """The claim's short answer: its one value of the kind that `like` is, or else what the reader points at."""
        if not self._plan.wants_a_value or claim.ends_a_rule:
            return ""
        kinds = {one.kind for one in values_in(like)} or {"words"}
        own = [claim.words(one) for one in claim.stated if one.kind in kinds]
        if (len(own) == 1 and not own[0].isalpha()) or (len(own) == 1 and kinds != {"count"}):
            return own[0]
        former = [claim.words(one) for one in claim.values if one.is_former]
        offered = [one for one in self._study.candidates if one.row == claim.row and one.words in claim.text]
        offered = offered or sorted(
            read(self._focus, self._plan, [claim.row], self._budget), key=lambda one: (-one.is_field, -one.margin)
        )
        fitting = (
            one.words
            for one in offered
            if one.words in claim.text
            and (one.margin > 0 or one.is_field)
            and fits(self._plan.type, one.words, one.sentence)
            and not any(words in one.words for words in former)
            and f"from {plain(one.words)}" not in plain(claim.text if claim.is_change else "")
        )
        return next(fitting, own[0] if len(own) == 1 else "")

    def _ruling(self, claim: Claim) -> bool | None:
        ruling = settling.ruling(self._plan, self._focus, [claim.row], self._budget, within=claim.quote)
        said, chance = max(ruling.chances.items(), key=lambda pair: pair[1]) if ruling else (None, 0)
        return said if chance >= settling.SETTLED_FROM and not (said and claim.ends_a_rule) else None

    def _reweigh(self, verdict: Verdict, history: History, *, is_as_read: bool, has_words: bool) -> None:
        """Any statement of the rule shows that the files answer, and its other values are no cause for doubt."""
        stating = (
            choice
            for answer in self._study.answers
            for choice in answer.choices
            if any(choice.candidate.row == one.row and choice.candidate.words in one.text for one in history.claims)
        )
        for choice in islice(stating, 2) if verdict.yes_no is None else ():
            signals = self._study.signals(Answer([choice])) | {"rival": 0}
            answered = weights.chance(weights.ANSWERED, signals)
            right = answered * weights.chance(weights.SHORT if has_words else weights.QUOTED, signals)
            verdict.answered, verdict.right = max(verdict.answered, answered), max(verdict.right, right)
        verdict.right *= 1 if is_as_read else _FOLLOWED

    def _doubt(self, verdict: Verdict, lead: Claim, conflicting: list[Claim]) -> None:
        assert verdict.lead
        standing, sought = verdict.lead.quote.standing, self._plan.scope.sought
        is_asked_for = (
            standing == sought or self._is_named(lead) or (standing == "future" and self._plan.type == "time")
        )
        # The draft of a paper or a plan is all there is to go by, and its name in the answer says that it is one.
        is_asked_for |= standing == "draft" and not (lead.edition.is_rule or lead.is_change)
        if standing in ("replaced", "draft", "future") and not is_asked_for:
            verdict.right, verdict.caveat = min(verdict.right, _NOT_IN_FORCE), "not_in_force"
            verdict.lead.words, verdict.yes_no = "", None
        elif conflicting and all(compared(lead.since, one.since) > 0 for one in conflicting):
            verdict.right = min(verdict.right, _NEWER)
        elif conflicting:
            verdict.right, verdict.caveat = min(verdict.right, _UNDECIDED), "conflict"
            verdict.lead.words, verdict.yes_no = "", None

    def _statement(self, claim: Claim, history: History, words: str) -> Statement:
        return Statement(quote=self.standings.marked(claim.quote, claim, history), words=words, date=claim.since)

    def _with_the_latest_opening(self, verdict: Verdict, hits: Hits) -> tuple[Verdict, Hits]:
        """An overview is of the edition in force, unless the question names a file."""
        view, row = self._focus.view, next(iter(hits))
        if verdict.further and not any(one.specific.kind != "name" for one in self._focus.targets):
            rows = (self.standings.editions.in_force(row) or self.standings.editions.at(row)).rows[
                : len(verdict.further)
            ]
            verdict.further, hits = self.marked([view.evidence(one) for one in rows]), _led_by([rows[0]], hits)
        return verdict, hits

    def are_one_rule(self, rows: list[int]) -> bool:
        """Whether a chain of passages leads only from a rule to its other versions, which name each other."""
        claims = (claim for row in rows for claim in self.standings.claims_of(self._focus.view.evidence(row))[:1])
        files = {self.standings.editions.at(row) for row in rows}
        return any(
            files <= {one.edition for one in self.standings.history(claim, searches=False).claims} for claim in claims
        )

    def marked(self, evidence: list[Evidence]) -> list[Evidence]:
        return [self.standings.mark(passage, searches=False) for passage in evidence]


def _led_by(rows: list[int], hits: Hits) -> Hits:
    """The first of the rows leads, and the others are among the hits."""
    best = max(hits.values())
    scores = dict.fromkeys(rows, best / 2) | hits | {rows[0]: best + 1e-4}
    return best_first(list(scores), list(scores.values()))
