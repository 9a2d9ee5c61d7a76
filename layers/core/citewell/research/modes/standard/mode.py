"""The standard mode."""

from typing import TYPE_CHECKING

from citewell.research.modes.mode import Inquiry, Mode

if TYPE_CHECKING:
    from citewell.research.answers.findings import Findings


class Standard(Mode):
    name = "standard"
    summary = "One search, for one fact."
    is_deep = False

    def credits(self, findings: "Findings") -> int:
        return 1

    def explore(self, inquiry: Inquiry) -> "Findings":
        from citewell.research.modes.standard.explore import explore

        return explore(inquiry.plan, inquiry.view, inquiry.models, inquiry.budget, inquiry.context)
