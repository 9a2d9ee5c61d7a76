"""Chooses who writes the answer to a question: the language model if there is one and it does well, else the files."""

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.research.answers import extractive, model
from citewell.research.answers.findings import NOT_FOUND, Draft, Findings
from citewell.work.budget import Budget


def write_answer(question: str, findings: Findings, models: Models, budget: Budget) -> Draft:
    if not findings.evidence:
        return Draft(parts=[NOT_FOUND], writer="extractive")
    warnings = []
    if models.chat():
        try:
            return model.write(question, findings, models, budget)
        except (Unavailable, ModelError) as error:
            warnings.append(f"The language model gave no usable answer, so this one is extractive. {error}")
    draft = extractive.write(question, findings, models, budget)
    return draft.model_copy(update={"warnings": [*warnings, *draft.warnings]})
