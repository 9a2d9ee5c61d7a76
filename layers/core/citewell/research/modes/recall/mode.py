"""The recall mode."""

from typing import TYPE_CHECKING, Any

from citewell.research.modes.mode import Inquiry, Mode

if TYPE_CHECKING:
    from citewell.models.catalog import Models
    from citewell.research.answers.findings import Draft, Findings
    from citewell.research.plans.plan import Plan
    from citewell.work.budget import Budget

_MAX_LANES = 8


class Recall(Mode):
    name = "recall"
    summary = 'Lists every file that matches, for "find every" and "how many".'
    covers_every_file = True
    explores_by_group = True

    def suits(self, plan: "Plan") -> bool:
        return plan.ask.kind == "every"

    def credits(self, findings: "Findings") -> int:
        return 4 + (findings.coverage.files_in_scope // 1000 if findings.coverage else 0)

    def explore(self, inquiry: Inquiry) -> "Findings":
        from citewell.research.modes.recall.explore import explore

        return explore(inquiry.plan, inquiry.view, inquiry.models, inquiry.budget)

    def lanes(self, findings: "Findings", models: "Models") -> int:
        return min(_MAX_LANES, len(findings.ranked_files)) if models.chat() else 0

    def read(self, inquiry: Inquiry, findings: "Findings", lane: int, lanes: int) -> dict[str, Any]:
        from citewell.research.modes.recall.reading import read_files

        # Dealt out in turn, so that all lanes start with the likeliest files.
        file_ids = findings.ranked_files[lane::lanes]
        # A period has already chosen the files, by dates that the model may not see.
        question = findings.understood.query if findings.understood else inquiry.plan.question
        return read_files(question, file_ids, inquiry.view, inquiry.models, inquiry.budget).model_dump()

    def combine(self, findings: "Findings", readings: list[dict[str, Any]]) -> "Findings":
        from citewell.research.modes.recall.reading import Reading, combine

        return combine(findings, [Reading.model_validate(reading) for reading in readings])

    def write(self, plan: "Plan", findings: "Findings", models: "Models", budget: "Budget") -> "Draft":
        from citewell.research.modes.recall.listing import write

        return write(findings)
