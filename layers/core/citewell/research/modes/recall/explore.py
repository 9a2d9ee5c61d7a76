"""Considers every file in scope, and lists each one that matches."""

from collections.abc import Sequence

from citewell.models.catalog import Models
from citewell.research.answers.findings import MAX_SOURCES, Coverage, Findings, Method, Step, Understood
from citewell.research.modes.recall import kinds
from citewell.research.modes.recall.dating import in_period
from citewell.research.modes.recall.judge import Judge
from citewell.research.modes.recall.membership import LISTED_FROM, UNCERTAIN_FROM, Membership
from citewell.research.modes.recall.words import Phrases, opening
from citewell.research.plans.plan import Plan
from citewell.research.plans.selection import Selection
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

_Quotes = dict[int, Evidence]
"""By the file's place in the view."""


def explore(plan: Plan, view: View, models: Models, budget: Budget) -> Findings:
    """`evidence` has one quote for each file that matches, best first. With `declined` set, there is no list."""
    request, judge = plan.files, Judge(view, budget)
    assert request, "the plan of a recall run says which files it asks for"
    coverage = Coverage(files_in_scope=len(view.files()), files_scored=len(judge.files), files_matched=0)
    findings = Findings(
        evidence=[],
        coverage=coverage,
        understood=Understood(query=request.query, filter=request.filter) if request.filter else None,
        terms=request.terms,
        declined=request.declined,
    )
    if request.declined and not (request.is_readable and models.chat()):
        coverage.files_scored, coverage.method, coverage.complete = 0, None, False
        return findings

    dated = in_period(request, judge, plan.today)
    eligible = [file for file, is_in in enumerate(dated) if is_in is not False]
    quotes = _with_words(request, eligible, judge) if request.mentions or not request.topics else {}
    ranked: list[int] = []
    if request.topics:
        sure = quotes if request.is_either else {}
        undecided = [*quotes] if request.mentions and not request.is_either else [f for f in eligible if f not in sure]
        ranked, by_topic = _by_topic(request, undecided, judge)
        quotes = sure | by_topic
    if request.kind and (of_kind := _of_kind(request, quotes, judge)) != quotes:
        ranked, quotes = ranked or [*of_kind, *(file for file in quotes if file not in of_kind)], of_kind
    exact: Method = "words" if request.mentions else "all"
    coverage.method = exact if not ranked else "read" if judge.can_read else "similarity"
    if request.declined:
        # Only the language model's verdicts will count.
        ranked, quotes, coverage.method = ranked or [*quotes], {}, None

    findings.ranked_files = [judge.files[file].id for file in ranked if dated[file]]
    matches = [file for file, quote in quotes.items() if quote.score >= LISTED_FROM]
    findings.evidence = [quotes.pop(file) for file in matches if dated[file]]
    doubtful = list(quotes.values())[: max(MAX_SOURCES - len(findings.evidence), 0)]
    findings.uncertain = [quote.model_copy(update={"score": min(quote.score, LISTED_FROM)}) for quote in doubtful]
    findings.steps = [Step.of(request.query, findings.evidence)]
    findings.warnings = [*judge.warnings, *view.warnings]
    coverage.files_matched, coverage.files_uncertain = len(findings.evidence), len(findings.uncertain)
    coverage.files_undated, coverage.complete = len(matches) - len(findings.evidence), not judge.was_hurried
    return findings


def _with_words(request: Selection, files: Sequence[int], judge: Judge) -> _Quotes:
    """The files that meet every mention, in order of path."""
    wanted = [(Phrases(mention.phrases), mention.negated) for mention in request.mentions]
    quotes = {}
    for file in sorted(files, key=lambda file: judge.files[file].path):
        judge.budget.check()
        passages = list(judge.passages(file)) if wanted else [next(judge.passages(file))]
        found = [(phrases.quote(passages), negated) for phrases, negated in wanted]
        if all((quote is None) == negated for quote, negated in found):
            quotes[file] = next((quote for quote, _ in found if quote), None) or opening(passages[0])
    return quotes


def _by_topic(request: Selection, files: list[int], judge: Judge) -> tuple[list[int], _Quotes]:
    """The files likeliest first, and a quote for each that may match, with its chance as the score."""
    if not files:
        return [], {}
    wanted = [Membership(topic, judge) for topic in request.topics if not topic.negated]
    after = reversed(range(len(request.topics)))
    on_topic = {topic: topic.chances(files, next(after)) for topic in wanted}
    chances = {file: max((own[file] for own in on_topic.values()), default=1.0) for file in files}
    for unwanted in (Membership(topic, judge) for topic in request.topics if topic.negated):
        still_in = [file for file in files if chances[file] >= UNCERTAIN_FROM]
        for file, chance in unwanted.chances(still_in, next(after)).items():
            chances[file] = min(chances[file], 1 - chance)
    likeness = {file: max((topic.extracts.likeness[file] for topic in wanted), default=0) for file in files}
    ranked = sorted(files, key=lambda file: (-chances[file], -likeness[file]))
    likely = [file for file in ranked if chances[file] >= UNCERTAIN_FROM]
    quotes = {} if wanted else {file: opening(next(judge.passages(file))) for file in likely}
    for topic in wanted:
        quotes |= topic.quotes([file for file in likely if max(wanted, key=lambda one: on_topic[one][file]) is topic])
    return ranked, {file: quotes[file].model_copy(update={"score": chances[file]}) for file in likely}


def _of_kind(request: Selection, quotes: _Quotes, judge: Judge) -> _Quotes:
    """Those that are of the kind, as they were, and those that may be, with their chance as the score."""
    is_alone = not (request.topics or request.mentions)
    needed = LISTED_FROM if is_alone else kinds.needed_beside_other_conditions(request.kind)
    # A file that met the other conditions is not lost for want of time to check its kind.
    chances = dict.fromkeys(quotes, float(not is_alone)) | kinds.chances(request.kind, list(quotes), judge)
    return {
        file: quotes[file] if chance >= needed else quotes[file].model_copy(update={"score": chance})
        for file, chance in chances.items()
        if chance >= min(needed, UNCERTAIN_FROM)
    }
