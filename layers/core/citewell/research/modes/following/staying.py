"""A follow-up with few words of its own, such as "And how was it fixed?", is answered from the subject's file."""

from itertools import islice

from citewell.research.answers.findings import Findings, Statement
from citewell.research.answers.intent import INTENTS, Intent
from citewell.research.plans.plan import Plan
from citewell.search.ranking import Ranking
from citewell.search.view import View
from citewell.text.excerpts import excerpts
from citewell.work.budget import Budget

_PASSAGES = 40
_OFFERS_FROM = 0.4
# These two are estimates: that a file which offers a cause or a cure answers, and that the quotes then hold it.
_ANSWERED, _QUOTED = 0.8, 0.8


def asked_for(plan: Plan, home: range | None, view: View, budget: Budget) -> dict[int, float]:
    """From 0 to 1, for rows of that file or of any. The subject's words alone would lead back to what was quoted."""
    ranking = Ranking(view, plan.question, budget)
    hits, intent = ranking.hits, None
    if home:
        hits, intent = ranking.among(view.mask_of([home]), _PASSAGES), _sole_intent(plan)
    hits = dict(islice(hits.items(), _PASSAGES))
    scores = {row: score + (intent.fit(view.evidence(row)) / 2 if intent else 0) for row, score in hits.items()}
    best = max([*scores.values(), 1e-9])
    return {row: score / best for row, score in scores.items()}


def with_passages(plan: Plan, findings: Findings, file_id: str) -> None:
    """The reader cannot tell what "it" is, so it neither words nor vetoes an answer to why or how."""
    verdict = findings.verdict
    if not (verdict and verdict.lead) or plan.wants_a_value:
        return
    verdict.lead.words = ""
    own = [passage for passage in findings.evidence if passage.origin == file_id]
    if not (intent := _sole_intent(plan)) or not own or own[0] is not findings.evidence[0]:
        return
    top = max(own[0].score, 1e-9)
    best = max((part for passage in own for part in excerpts(passage)), key=lambda p: intent.fit(p) + p.score / top)
    if intent.fit(best) >= _OFFERS_FROM:
        verdict.lead, verdict.differing = Statement(quote=best), []
        verdict.answered = max(verdict.answered, _ANSWERED)
        verdict.right = verdict.answered * _QUOTED


def _sole_intent(plan: Plan) -> Intent | None:
    return INTENTS.get(plan.earlier.seeks_only) if plan.earlier else None
