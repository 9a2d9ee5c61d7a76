"""Settles a brief's files and sections, and has each section worked out in a lane of its own."""

from typing import Any

from pydantic import BaseModel

from citewell.errors import ModelError, Unavailable
from citewell.research.answers.findings import Coverage, Findings, Understood
from citewell.research.answers.outline import Covered, Line, Outline, Part
from citewell.research.answers.writing import write_answer
from citewell.research.modes.brief.comparison import compare
from citewell.research.modes.brief.pacing import Early
from citewell.research.modes.brief.scope import MOST_COMPARED
from citewell.research.modes.brief.summary import MOST_SUMMARISED, summarise
from citewell.research.modes.brief.survey import settled
from citewell.research.modes.brief.themes import FEWEST_FOR_THEMES, find_themes
from citewell.research.modes.brief.timeline import timeline
from citewell.research.modes.mode import Inquiry
from citewell.research.modes.standard.explore import explore as search_once
from citewell.research.plans.plan import About, Brief, Plan, Section
from citewell.search.standing.standings import Standings
from citewell.work.budget import OutOfTime

_NOT_COMPARED = (
    f"A comparison needs 2 to {MOST_COMPARED} files, and the question does not single out such files. "
    "Name them, or choose them with `filter`. To read the same facts out of many files, use a table run."
)
_NAMES = {"dates": "timeline"}


class _Done(BaseModel):
    parts: list[Part]
    warnings: list[str] = []
    is_missing: bool = False


def explore(inquiry: Inquiry) -> Findings:
    plan, brief = inquiry.plan, inquiry.plan.ask
    assert isinstance(brief, Brief), "the plan of a brief has its sections"
    chosen, count, in_scope = settled(inquiry, brief)
    outline = Outline(files={file.id: Covered(file.path, file.date) for file in chosen.files})
    outline.parts = [
        Part(kind="gap", note=f"“{asked}” was not looked into: ask it by itself.") for asked in brief.unasked
    ]
    coverage = {"files_in_scope": in_scope, "files_scored": in_scope, "files_matched": count, "method": chosen.method}
    dated = [period.as_filter() for period in brief.periods]
    findings = Findings(
        evidence=[],
        outline=outline,
        declined=chosen.declined,
        warnings=[chosen.warning] if chosen.warning else [],
        coverage=Coverage.model_validate(
            coverage | {"files_undated": chosen.undated, "complete": count == len(chosen.files)}
        ),
        understood=Understood(query=plan.question, filter={"or": dated} if dated[1:] else dated[0]) if dated else None,
        notes={"sections": [], "matter": chosen.matter, "lacking": chosen.lacking},
    )
    if not count and not (chosen.lacking or chosen.declined) and in_scope:
        # What is compared may be two things in one file.
        whole = Section(kind="question", title="Answer", plan=plan.model_copy(update={"ask": About()}))
        done = _work(inquiry, whole, [], "")
        is_answered = any(part.kind == "answer" for part in done.parts)
        return (
            combine(findings, [done.model_dump()])
            if is_answered
            else findings.model_copy(update={"declined": _NOT_COMPARED})
        )
    if count:
        findings.notes["sections"] = [one.model_dump(mode="json") for one in _suited(brief.sections, count)]
    return findings


def _suited(sections: list[Section], files: int) -> list[Section]:
    """A few files have no themes, and very many no summary but their themes."""
    swaps = (
        {"themes": "summary"} if files < FEWEST_FOR_THEMES else {"summary": "themes"} if files > MOST_SUMMARISED else {}
    )
    swapped = [one.model_copy(update={"kind": swaps.get(one.kind, one.kind)}) for one in sections]
    return [one for number, one in enumerate(swapped) if one not in swapped[:number]]


def read(inquiry: Inquiry, findings: Findings, lane: int) -> dict[str, Any]:
    assert findings.outline
    section = Section.model_validate(findings.notes["sections"][lane])
    return _work(inquiry, section, list(findings.outline.files), findings.notes["matter"]).model_dump(mode="json")


def combine(findings: Findings, readings: list[dict[str, Any]]) -> Findings:
    assert findings.outline
    assert findings.coverage
    for done in map(_Done.model_validate, readings):
        findings.outline.parts += done.parts
        findings.warnings += done.warnings
        findings.coverage.complete &= not done.is_missing
        for quote in (one for part in done.parts for one in part.answer if not isinstance(one, str)):
            findings.outline.files.setdefault(quote.origin, Covered(quote.path or "", None))
    return findings


def _work(inquiry: Inquiry, section: Section, file_ids: list[str], matter: str) -> _Done:
    name = f"“{section.title}”" if section.title else f"the {_NAMES.get(section.kind, section.kind)}"
    try:
        early = inquiry._replace(budget=Early(inquiry.budget))
        early.budget.check()
        done = _section(early, section, file_ids, matter)
    except OutOfTime:
        inquiry.budget.check()
        cause = "time ran out"
    except (ModelError, Unavailable) as error:
        if not inquiry.models.settings.models.embedding_model:
            raise
        cause = error.message.rstrip(".")
    else:
        done.warnings += inquiry.view.warnings
        return done
    note = f"This brief lacks {name}: {cause}."
    return _Done(parts=[Part(kind="gap", note=note)], warnings=[note], is_missing=True)


def _section(inquiry: Inquiry, section: Section, file_ids: list[str], matter: str) -> _Done:
    view, budget, brief = inquiry.view, inquiry.budget, inquiry.plan.ask
    assert isinstance(brief, Brief)
    if section.plan:
        return (_of_each if section.kind == "point" else _answered)(inquiry, section.title, section.plan, file_ids)
    files = [view.rows_of(file_id) for file_id in file_ids]
    match section.kind:
        case "themes":
            return _Done(parts=find_themes(files, brief, matter, view, budget))
        case "comparison":
            return _Done(parts=_with_standings(compare(files, matter, view, budget), inquiry))
        case "summary":
            return _Done(parts=_with_standings(summarise(files, matter, brief.seeks, view, budget), inquiry))
    return _Done(parts=timeline(files, brief, matter, view, budget, is_asked_for=section.kind == "timeline"))


def _with_standings(parts: list[Part], inquiry: Inquiry) -> list[Part]:
    """So that a rule which has been replaced is not given as if it held."""
    standings = Standings(inquiry.view, inquiry.plan.as_of, inquiry.budget)
    for line in (line for part in parts for line in part.lines):
        inquiry.budget.check()
        line.quote = standings.mark(line.quote)
    return parts


def _answered(inquiry: Inquiry, title: str, plan: Plan, file_ids: list[str]) -> _Done:
    view = inquiry.view.only(file_ids) if file_ids else inquiry.view
    scope = plan.scope.model_copy(update={"as_of": plan.scope.as_of or inquiry.plan.scope.as_of})
    plan = plan.model_copy(update={"scope": scope})
    findings = search_once(plan, view, inquiry.models, inquiry.budget)
    draft = write_answer(plan, findings, inquiry.models, inquiry.budget)
    # A model's words may rest on any passage that it was shown.
    read = sorted({quote.origin for quote in (*draft.cited, *(findings.evidence if draft.writer == "model" else ()))})
    if draft.outcome == "answered":
        part = Part(
            kind="answer",
            heading=title,
            answer=draft.parts,
            claims=[claim.model_dump() for claim in draft.claims or ()],
            rests_on=read,
        )
    elif draft.outcome == "unable":
        part = Part(kind="gap", note=f"“{title}” could not be worked out. {findings.declined}", rests_on=file_ids)
    else:
        part = Part(kind="gap", note=f"No answer to “{title}” was found in the files.")
    return _Done(parts=[part], warnings=[*findings.warnings, *draft.warnings] if part.kind == "answer" else [])


def _of_each(inquiry: Inquiry, title: str, plan: Plan, file_ids: list[str]) -> _Done:
    lines, gaps = [], []
    for file_id in file_ids:
        [part] = _answered(inquiry, title, plan, [file_id]).parts
        quotes = [one for one in part.answer if not isinstance(one, str)]
        lines += [Line(quote=quote, label=title) for quote in quotes[:1]]
        if not quotes:
            note = f"No answer to “{title}” was found in {inquiry.view.attributes_of(file_id).path}."
            gaps.append(Part(kind="gap", note=note, rests_on=[file_id]))
    return _Done(parts=[Part(kind="differing", lines=lines), *gaps])
