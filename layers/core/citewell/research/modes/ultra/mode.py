"""The ultra mode."""

from typing import TYPE_CHECKING

from citewell.research.modes.mode import Inquiry, Mode

if TYPE_CHECKING:
    from citewell.research.answers.findings import Findings


class Ultra(Mode):
    name = "ultra"
    summary = "Follows leads from file to file, for an answer that needs several."

    def credits(self, findings: "Findings") -> int:
        return 4

    def explore(self, inquiry: Inquiry) -> "Findings":
        from citewell.research.modes.ultra import explore, guided

        question, means = inquiry.question, (inquiry.view, inquiry.models, inquiry.budget)
        findings = explore.explore(question, *means, inquiry.context)
        return guided.extend(question, findings, *means)
