"""Chooses who writes the answer to a question: the language model if there is one and it does well, else the files."""

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.research.answers import extractive, model
from citewell.research.answers.findings import Draft, Findings
from citewell.research.answers.framing import differences, either_of, led_by, not_found, unable
from citewell.research.answers.working import write_computed
from citewell.research.plans.plan import Plan
from citewell.text.folding import plain
from citewell.work.budget import Budget


def write_answer(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    if findings.declined:
        return unable(findings.declined)
    if findings.computed:
        return write_computed(findings.computed)
    if not findings.evidence or (findings.verdict and findings.verdict.is_ruled_out):
        return not_found(findings, "extractive")
    draft = _written(plan, findings, models, budget)
    if draft.cited and findings.unmatched:
        draft.parts.append(f"\n\nNo file has {either_of(findings.unmatched)}.")
    return draft


def _written(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    warnings = []
    if models.chat():
        try:
            return _by_the_model(plan, findings, models, budget)
        except (Unavailable, ModelError) as error:
            warnings.append(f"The language model gave no usable answer, so this one is extractive. {error}")
    draft = extractive.write(plan, findings, models, budget)
    return draft.model_copy(update={"warnings": [*warnings, *draft.warnings]})


def _by_the_model(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    """The model never sees a version that yields, so it cannot give the old value as the answer."""
    verdict = findings.verdict
    yielding = set(verdict.yielding if verdict else ())
    shown = [passage for passage in findings.evidence if passage.origin not in yielding]
    question = f"{findings.understood.query if findings.understood else plan.question} {plan.instructions}".strip()
    draft = model.write(question, findings.model_copy(update={"evidence": shown}), models, budget)
    if not draft.cited:
        return not_found(findings, "model").model_copy(update={"warnings": draft.warnings})
    draft.confidence = findings.chance_of_answer
    if not (verdict and verdict.lead and any(quote.overlaps(verdict.lead.quote) for quote in draft.cited)):
        return draft
    cited = {quote.origin for quote in draft.cited}
    unsaid = [other for other in verdict.differing if other.quote.origin not in cited]
    prose = plain(" ".join(part for part in draft.parts if isinstance(part, str)))
    draft.parts += differences(verdict.model_copy(update={"differing": unsaid}))
    agrees = f" {plain(verdict.lead.words)} " in f" {prose} "
    return led_by(verdict.lead.words, verdict.lead.quote.origin, draft) if agrees else draft
