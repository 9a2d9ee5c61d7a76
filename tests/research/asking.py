"""Asks a question of a view, with no server and no language model."""

from typing import NamedTuple

from citewell.research.answers.citations import render
from citewell.research.answers.findings import Draft, Findings
from citewell.research.answers.writing import write_answer
from citewell.research.modes.standard import explore as standard
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget


class Reply(NamedTuple):
    findings: Findings
    draft: Draft
    answer: str
    sources: list[dict]
    cited: list[Evidence]
    short: str | None


def ask(view, question, mode=standard):
    findings = mode.explore(question, view, view.models, Budget())
    draft = write_answer(question, findings, view.models, Budget())
    result = render(draft.parts, findings.evidence, with_sources=True)
    short = draft.short_answer and draft.short_answer.text
    return Reply(findings, draft, result["answer"], list(result["sources"].values()), draft.cited, short)
