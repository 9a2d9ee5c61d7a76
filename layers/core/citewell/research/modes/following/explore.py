"""Has a mode explore a question that may follow earlier ones."""

from collections.abc import Sequence

from citewell.research.answers.findings import Findings, Understood
from citewell.research.modes.following.judging import follows
from citewell.research.modes.following.staying import asked_for, with_passages
from citewell.research.modes.following.widening import widened
from citewell.research.modes.mode import Inquiry, Mode
from citewell.research.modes.standard.explore import explore as search_once
from citewell.research.plans.plan import Earlier
from citewell.search.context import Context
from citewell.search.view import View

# What an earlier file is worth to a question that has nothing else to go by, and to any other.
_NEEDED, _PREFERRED = 1, 0.3
# The first file that an answer cites is the one that it is about.
_LATER_FILES_SHARE = 0.5
# What the question's own words add to a passage, outside the subject's file.
_OWN = 0.5
_ANSWERED_FROM = 0.5
_MAX_FILES = 20


def explore(mode: Mode, inquiry: Inquiry) -> Findings:
    plan = inquiry.plan
    if plan.earlier and plan.earlier.subject:
        findings = _with_subject(mode, inquiry, plan.earlier)
    elif plan.earlier:
        preferred = _preferred(_files_of(plan.earlier, inquiry.view), plan.earlier)
        findings = mode.explore(inquiry._replace(context=Context(files=preferred)))
    else:
        findings = mode.explore(inquiry)
    if plan.is_reworded:
        findings.understood = findings.understood or Understood(query=plan.question)
    if (among := plan.scope.filter) and findings.understood:
        own = findings.understood.filter
        findings.understood.filter = {"and": [among, own]} if own else among
    findings.warnings += plan.warnings
    return findings


def _with_subject(mode: Mode, inquiry: Inquiry, earlier: Earlier) -> Findings:
    plan, view, budget = inquiry.plan, inquiry.view, inquiry.budget
    files, ceiling = _files_of(earlier, view), 1.0
    if not follows(plan, files, view, budget):
        return mode.explore(inquiry)
    if earlier.is_bare and earlier.first and not files:
        # The caller named no file in scope. If none is about the subject, a similar one must not answer for it.
        first = search_once(earlier.first, view, inquiry.models, budget)
        if first.chance_of_answer >= _ANSWERED_FROM:
            files = [view.rows_of(first.evidence[0].origin)]
        elif earlier.file_ids is not None or earlier.refers_back:
            ceiling = first.chance_of_answer
    home = files[0] if earlier.is_bare and files else None
    passages = {row: score * (1 if home else _OWN) for row, score in asked_for(plan, home, view, budget).items()}
    context = Context(earlier.subject, earlier.specifics, _preferred(files, earlier), passages)
    findings = mode.explore(inquiry._replace(context=context))
    if home:
        with_passages(plan, findings, view.file_id_at(home.start))
    if not (findings.chain or findings.computed):
        findings.evidence = widened(findings, plan.question, earlier.questions, view, budget)
    if findings.verdict and findings.verdict.answered > ceiling:
        findings.verdict = findings.verdict.model_copy(update={"answered": ceiling, "right": 0, "is_ruled_out": True})
    understood = findings.understood or Understood(query=plan.question)
    findings.understood = understood.model_copy(update={"query": context.before(understood.query)})
    return findings


def _files_of(earlier: Earlier, view: View) -> list[range]:
    """A view has no rows for a file that is hidden, filtered out or gone, so history widens no access."""
    return [rows for file_id in dict.fromkeys(earlier.file_ids or ()) if (rows := view.rows_of(file_id))][:_MAX_FILES]


def _preferred(files: Sequence[range], earlier: Earlier) -> dict[range, float]:
    worth = _NEEDED if earlier.is_bare else _PREFERRED
    return {rows: worth * (_LATER_FILES_SHARE if number else 1) for number, rows in enumerate(files)}
