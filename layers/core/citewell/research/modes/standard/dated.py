"""A rule does not name each year in which it holds. So "What was the allowance in 2024?" is asked without its year."""

from collections.abc import Callable

from citewell.research.answers.extractive import ANSWERED_FROM
from citewell.research.answers.findings import Findings
from citewell.research.plans.dating import the_period
from citewell.research.plans.plan import Plan
from citewell.research.plans.planner import undated
from citewell.search.ranking import keyword_weights
from citewell.search.standing.editions import Edition
from citewell.search.view import View
from citewell.text.changes import start_in
from citewell.text.dates import YEAR

_ROWS_SEEN = 3


def on_the_day(plan: Plan, view: View, explore: Callable[[Plan], Findings]) -> Findings:
    """The answer of a rule that was in force then, if there is one. Otherwise the period is searched for as usual."""
    named = the_period(plan.scope.specifics)
    if named and plan.scope.as_of and _is_about_a_rule(bare := undated(plan, named), view):
        findings = explore(bare)
        if _holds(plan, findings):
            return findings
    return explore(plan)


def _is_about_a_rule(plan: Plan, view: View) -> bool:
    rows = view.matching(keyword_weights(view, plan.question), _ROWS_SEEN)[0].tolist()
    editions = [Edition(view, view.file_rows_at(row)) for row in rows]
    if any(one.is_history for one in editions[:1]):
        return False
    return any(one.is_rule or (one.since and not one.is_record) for one in editions)


def _holds(plan: Plan, findings: Findings) -> bool:
    lead = findings.verdict and findings.verdict.lead
    if findings.computed:
        quote, since = findings.computed.quotes[0], None
    elif lead and findings.chance_of_answer >= ANSWERED_FROM:
        quote, since = lead.quote, lead.date
    else:
        return False
    # A sentence or a table that has years of its own gives a figure for each. And what holds today may not next year.
    start = start_in(quote.text, since)
    text = quote.text[: start.start] + quote.text[start.end :] if start else quote.text
    has_years = plan.type != "time" and YEAR.search(f"{text} {quote.columns or ''}")
    is_known = plan.as_of <= plan.today or (since or "") > plan.today.isoformat()
    return quote.standing == "current" and is_known and not has_years
