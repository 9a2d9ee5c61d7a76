"""The table mode."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from citewell.research.modes.mode import Inquiry, Mode, Survey

if TYPE_CHECKING:
    from citewell.models.catalog import Models
    from citewell.research.answers.findings import Draft, Findings
    from citewell.research.plans.plan import Plan
    from citewell.store.ports import Blobs
    from citewell.work.budget import Budget

_CELLS_A_CREDIT = 250


class Table(Mode):
    name = "table"
    summary = "Reads the same facts out of every file: a row for each file, and a quote for each cell."
    covers_every_file = True
    takes_columns = True
    explores_by_group = True

    def suits(self, plan: "Plan") -> bool:
        return plan.ask.kind == "columns"

    def credits(self, findings: "Findings") -> int:
        return 4 + int(findings.notes["cells_read"]) // _CELLS_A_CREDIT

    def explore(self, inquiry: Inquiry) -> "Findings":
        from citewell.research.modes.table.planning import explore

        return explore(inquiry)

    def lanes(self, findings: "Findings", models: "Models") -> int:
        return int(findings.notes["lanes"])

    def read(self, inquiry: Inquiry, findings: "Findings", lane: int, lanes: int) -> dict[str, Any]:
        from citewell.research.modes.table.lanes import fill_rows

        return fill_rows(inquiry, findings, lane, lanes)

    def combine(self, findings: "Findings", readings: list[dict[str, Any]]) -> "Findings":
        from citewell.research.modes.table.lanes import combine

        return combine(findings, readings)

    def survey(self, inquiry: Inquiry, findings: "Findings | None") -> Survey:
        from citewell.research.modes.table.survey import survey

        assert findings
        return survey(inquiry, findings)

    def joined_survey(self, surveys: Sequence[Survey], found: Sequence[str], room: int) -> Survey:
        from citewell.research.modes.table.survey import joined_survey

        return joined_survey(surveys, room)

    def joined(self, groups: Iterable["Findings"]) -> "Findings":
        from citewell.research.modes.table.survey import joined_table

        return joined_table(list(groups))

    def write(self, plan: "Plan", findings: "Findings", models: "Models", budget: "Budget") -> "Draft":
        from citewell.research.modes.table.answering import answer
        from citewell.research.modes.table.writing import write

        if plan.ask.kind == "columns" and plan.ask.across:
            return answer(plan.ask.across, findings)
        return write(findings)

    def keep(self, findings: "Findings", sources: dict[str, Any], blobs: "Blobs", folder: str) -> dict[str, Any]:
        from citewell.research.modes.table.writing import keep

        return keep(findings, sources, blobs, folder)
