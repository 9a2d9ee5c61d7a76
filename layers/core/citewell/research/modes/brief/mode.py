"""The brief mode. Exploring chooses the files, each section is a lane, and the writer puts them together."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from citewell.research.modes.mode import Inquiry, Mode, Survey

if TYPE_CHECKING:
    from citewell.models.catalog import Models
    from citewell.research.answers.findings import Draft, Findings
    from citewell.research.modes.leads import Lead
    from citewell.research.plans.plan import Plan
    from citewell.search.narrowing import Search
    from citewell.store.ports import Blobs
    from citewell.work.budget import Budget


class Briefing(Mode):
    name = "brief"
    summary = "Writes a cited report: themes with their counts, a summary, a timeline or a comparison."
    covers_every_file = True
    writes_a_report = True

    def suits(self, plan: "Plan") -> bool:
        return plan.ask.kind == "brief"

    def credits(self, findings: "Findings") -> int:
        return 6

    def explore(self, inquiry: Inquiry) -> "Findings":
        from citewell.research.modes.brief.lanes import explore

        return explore(inquiry)

    def lanes(self, findings: "Findings", models: "Models") -> int:
        return len(findings.notes["sections"])

    def read(self, inquiry: Inquiry, findings: "Findings", lane: int, lanes: int) -> dict[str, Any]:
        from citewell.research.modes.brief.lanes import read

        return read(inquiry, findings, lane)

    def combine(self, findings: "Findings", readings: list[dict[str, Any]]) -> "Findings":
        from citewell.research.modes.brief.lanes import combine

        return combine(findings, readings)

    def first_searches(self, plan: "Plan") -> Iterable["Search"]:
        from citewell.research.modes.brief.survey import for_the_questions

        return for_the_questions(plan)

    def further_searches(
        self, inquiry: Inquiry, leads: Sequence["Lead"], asked: Sequence["Search"]
    ) -> Iterable["Search"]:
        from citewell.research.modes.brief.survey import for_the_summarised

        return [*super().further_searches(inquiry, leads, asked), *for_the_summarised(inquiry)]

    def survey(self, inquiry: Inquiry, findings: "Findings | None") -> Survey:
        from citewell.research.modes.brief.survey import survey

        return survey(inquiry)

    def joined_survey(self, surveys: Sequence[Survey], found: Sequence[str], room: int) -> Survey:
        from citewell.research.modes.brief.survey import joined

        return joined(surveys, found, room)

    def write(self, plan: "Plan", findings: "Findings", models: "Models", budget: "Budget") -> "Draft":
        from citewell.research.modes.brief.writing import write

        return write(plan, findings, models, budget)

    def keep(self, findings: "Findings", sources: dict[str, Any], blobs: "Blobs", folder: str) -> dict[str, Any]:
        from citewell.research.modes.brief.writing import keep

        return keep(findings) if sources else {}
