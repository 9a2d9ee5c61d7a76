"""Asks a question of a view, with no server, as a run's three stages would."""

from typing import NamedTuple

from citewell.research.answers.citations import render
from citewell.research.answers.findings import Draft, Findings
from citewell.research.modes.auto import Auto
from citewell.research.modes.catalog import MODES
from citewell.research.modes.following.explore import explore
from citewell.research.modes.mode import Inquiry
from citewell.research.plans.history import Turn
from citewell.research.plans.plan import Plan
from citewell.research.plans.planner import make_plan
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget


class Reply(NamedTuple):
    plan: Plan
    findings: Findings
    draft: Draft
    answer: str
    sources: list[dict]
    cited: list[Evidence]
    short: str | None

    @property
    def paths(self):
        """Of the cited files. In these views they are the files' ids too."""
        return list(dict.fromkeys(quote.path for quote in self.cited))

    @property
    def first_path(self):
        return self.cited[0].path if self.cited else None

    def as_turn(self, question):
        return Turn(query=question, answer=self.answer, file_ids=self.paths)


def ask(view, question, mode="standard", history=(), models=None, budget=None):
    models, budget, mode = models or view.models, budget or Budget(), MODES[mode]
    lists_files = None if mode.name == "auto" else mode.covers_every_file
    plan = make_plan(
        question, history, lists_files=lists_files, is_brief=mode.writes_a_report, look=lambda: view, chat=models.chat()
    )
    mode = Auto.pick(plan, list(MODES.values())) if mode.name == "auto" else mode
    inquiry = Inquiry(plan, view, models, budget, None, None, None)
    findings = explore(mode, inquiry)
    if mode.writes_a_report and (lanes := mode.lanes(findings, models)):
        findings = mode.combine(findings, [mode.read(inquiry, findings, lane, lanes) for lane in range(lanes)])
    draft = mode.write(plan, findings, models, budget)
    result = render(draft.parts, findings.evidence, with_sources=True)
    short = draft.short_answer and draft.short_answer.text
    return Reply(plan, findings, draft, result["answer"], list(result["sources"].values()), draft.cited, short)


def every(question):
    """The plan of a recall run."""
    return make_plan(question, lists_files=True)
