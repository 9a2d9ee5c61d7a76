"""Considers every file in scope, and lists each one that matches."""

import numpy as np

from citewell.models.catalog import Models
from citewell.research.answers.findings import MAX_SOURCES, Coverage, Findings, Method, Step, Understood
from citewell.research.modes.recall.membership import LISTED_FROM, UNCERTAIN_FROM, Membership
from citewell.research.modes.recall.words import Phrases, opening
from citewell.research.plans.plan import Plan
from citewell.research.plans.selection import Selection
from citewell.search.filters import matcher
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

_Quotes = dict[int, Evidence]
"""By the file's place in the view."""


def explore(plan: Plan, view: View, models: Models, budget: Budget) -> Findings:
    """`evidence` has one quote for each file that matches, best first. With `declined` set, there is no list."""
    firsts = view.rows[np.flatnonzero(np.diff(view.file_of_row[view.rows], prepend=-1))].tolist()
    request = plan.files
    assert request, "the plan of a recall run says which files it asks for"
    files = [view.attributes_at(row) for row in firsts]
    dated = matcher(request.filter)
    in_period = [number for number, file in enumerate(files) if dated(file)]
    coverage = Coverage(
        files_in_scope=len(view.files()),
        files_scored=len(files),
        files_matched=0,
        files_undated=sum(not file.date for file in files) if request.filter else 0,
        method="words" if request.mentions else "all",
    )
    findings = Findings(
        evidence=[],
        coverage=coverage,
        warnings=list(request.warnings),
        understood=Understood(query=request.query, filter=request.filter) if request.filter else None,
        terms=request.terms,
        declined=request.declined,
    )
    if request.declined and not (request.is_readable and models.chat()):
        coverage.files_scored, coverage.method, coverage.complete = 0, None, False
        return findings

    needs_quotes = request.mentions or not request.topics
    matches = worded = _with_words(request, {n: firsts[n] for n in in_period}, view, budget) if needs_quotes else {}
    if request.topics:
        sure = worded if request.is_either else {}
        eligible = worded if request.mentions and not request.is_either else in_period
        undecided = [number for number in eligible if number not in sure]
        ranked, matches, uncertain, coverage.method = _by_topic(request, undecided, view, findings, budget)
        matches = sure | matches
        findings.ranked_files = [files[number].id for number in ranked]
        findings.uncertain = list(uncertain.values())
    if request.declined:
        # Only the language model's verdicts will count.
        findings.ranked_files = findings.ranked_files or [files[number].id for number in worded]
        matches, findings.uncertain, coverage.method = {}, [], None
    findings.evidence = list(matches.values())
    findings.steps = [Step.of(request.query, findings.evidence)]
    findings.warnings += view.warnings
    coverage.files_matched, coverage.files_uncertain = len(findings.evidence), len(findings.uncertain)
    return findings


def _with_words(request: Selection, firsts: dict[int, int], view: View, budget: Budget) -> _Quotes:
    """The files that meet every mention, in order of path. Takes each file's first row."""
    wanted = [(Phrases(mention.phrases), mention.negated) for mention in request.mentions]
    quotes = {}
    for number, first in firsts.items():
        budget.check()
        passages = [view.evidence(row, 1) for row in (view.file_rows_at(first) if wanted else [first])]
        found = [(phrases.quote(passages), negated) for phrases, negated in wanted]
        if all((quote is None) == negated for quote, negated in found):
            quotes[number] = next((quote for quote, _ in found if quote), None) or opening(passages[0])
    return dict(sorted(quotes.items(), key=lambda item: item[1].path or ""))


def _by_topic(
    request: Selection, files: list[int], view: View, findings: Findings, budget: Budget
) -> tuple[list[int], _Quotes, _Quotes, Method]:
    """The files likeliest first, the matches, and those that were only just left out."""
    if not files:
        return [], {}, {}, "words" if request.mentions else "all"
    judged = [(Membership(topic, files, view, budget), topic.negated) for topic in request.topics]
    wanted = [membership for membership, negated in judged if not negated]
    chances = np.max([membership.chances for membership in wanted], axis=0) if wanted else 1
    for membership in (membership for membership, negated in judged if negated):
        chances = np.minimum(chances, 1 - membership.chances)
    chances = np.asarray(chances)
    ranked = sorted(files, key=lambda file: -chances[file])
    listed = [file for file in ranked if chances[file] >= LISTED_FROM]
    unsure = [file for file in ranked[len(listed) : MAX_SOURCES] if chances[file] >= UNCERTAIN_FROM]

    quotes: _Quotes = {}
    closest = {file: max(wanted, key=lambda one: one.chances[file]) for file in (*listed, *unsure) if wanted}
    for membership in wanted:
        quotes |= membership.quotes([file for file in closest if closest[file] is membership])
    for file in (*listed, *unsure):
        quote = quotes.get(file) or judged[0][0].opening(file)
        quotes[file] = quote.model_copy(update={"score": float(chances[file])})
    findings.warnings += [warning for membership, _ in judged for warning in membership.warnings]
    if findings.coverage and any(membership.hurried for membership, _ in judged):
        findings.coverage.complete = False
    method: Method = "read" if all(membership.was_read for membership, _ in judged) else "similarity"
    return ranked, {file: quotes[file] for file in listed}, {file: quotes[file] for file in unsure}, method
