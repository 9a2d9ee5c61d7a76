"""Asks a question after earlier turns, of a view, with no server."""

from typing import NamedTuple

from citewell.research.answers.citations import render
from citewell.research.answers.findings import Findings
from citewell.research.modes.catalog import MODES
from citewell.research.modes.following.explore import explore
from citewell.research.modes.following.history import Turn
from citewell.research.modes.mode import Inquiry
from citewell.work.budget import Budget


class Said(NamedTuple):
    findings: Findings
    answer: str
    sources: list[dict]
    cited: list[str]
    """Paths, which in these views are the files' ids too."""

    @property
    def first_path(self):
        return self.cited[0] if self.cited else None


def say(view, question, history=(), mode="standard", models=None):
    models = models or view.models
    findings = explore(MODES[mode], Inquiry(question, view, models, Budget(), None, (), None, None), history)
    draft = MODES[mode].write(question, findings, models, Budget())
    result = render(draft.parts, findings.evidence, with_sources=True)
    cited = list(dict.fromkeys(quote.path for quote in draft.cited))
    return Said(findings, result["answer"], list(result["sources"].values()), cited)


def turn_of(question, said):
    return Turn(query=question, answer=said.answer, file_ids=said.cited)
