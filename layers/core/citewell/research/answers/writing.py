"""Chooses who writes the answer to a question: the language model if there is one and it does well, else the files."""

from contextlib import suppress

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.research.answers import extractive, model
from citewell.research.answers.findings import Draft, Findings
from citewell.research.answers.framing import caveat, differences, either_of, not_found, unable
from citewell.research.answers.working import write_computed
from citewell.research.plans.plan import Plan, YesNo
from citewell.work.budget import Budget

_LIKELY = 0.5


def write_answer(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    if findings.declined:
        return _from_whole_tables(plan, findings, models, budget) or unable(findings.declined)
    if findings.computed:
        return write_computed(findings.computed)
    if not findings.evidence:
        return not_found(findings, "extractive")
    draft = _written(plan, findings, models, budget)
    if draft.cited and findings.unmatched:
        missing = f"No file has {either_of(findings.unmatched)}."
        draft.parts = [f"{missing}\n\n", *draft.parts] if _is_ruled_out(findings) else [*draft.parts, f"\n\n{missing}"]
    return draft


def _from_whole_tables(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft | None:
    """Where no program was found, only an answer that passes every check stands."""
    if findings.has_whole_tables:
        with suppress(Unavailable, ModelError):
            draft = _by_the_model(plan, findings, models, budget)
            if draft.outcome == "answered" and draft.is_checked and not draft.warnings:
                return draft
    return None


def _is_ruled_out(findings: Findings) -> bool:
    return bool(findings.verdict and findings.verdict.is_ruled_out)


def _written(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    warnings = []
    if models.chat():
        try:
            return _by_the_model(plan, findings, models, budget)
        except (Unavailable, ModelError) as error:
            warnings.append(f"The language model gave no usable answer, so this one is extractive. {error}")
    is_missing = _is_ruled_out(findings)
    draft = not_found(findings, "extractive") if is_missing else extractive.write(plan, findings, models, budget)
    return draft.model_copy(update={"warnings": [*warnings, *draft.warnings]})


def _by_the_model(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    verdict = findings.verdict
    question = findings.understood.query if findings.understood else plan.question
    draft = model.write(
        question, findings, models, budget, wishes=plan.instructions, is_yes_no=isinstance(plan.ask, YesNo)
    )
    if draft.is_unable:
        return draft
    if not draft.cited:
        return not_found(findings, "model").model_copy(update={"warnings": draft.warnings})
    if verdict and verdict.lead and verdict.lead.quote.standing == "current" and draft.cited[0].is_out_of_force:
        raise ModelError("The reply of OPENAI_MODEL leads with a rule that is not in force.")
    # The chance is the built-in reader's. It says nothing of what that reader would decline, or nobody could check.
    draft.confidence = findings.chance_of_answer if draft.is_checked and findings.chance_of_answer >= _LIKELY else None
    if verdict and verdict.caveat:
        draft.parts[:0] = [*caveat(verdict), "\n\n"]
        draft.confidence, draft.short_answer, draft.yes_no = verdict.right, None, None
    if verdict and verdict.lead and (verdict.caveat or any(map(verdict.lead.quote.overlaps, draft.cited))):
        stated = [verdict.lead, *verdict.differing] if verdict.caveat else verdict.differing
        unsaid = [other for other in stated if not any(map(other.quote.overlaps, draft.cited))]
        draft.parts += differences(verdict.model_copy(update={"differing": unsaid}))
    return draft
