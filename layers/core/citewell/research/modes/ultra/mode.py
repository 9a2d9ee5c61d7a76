"""The ultra mode."""

from typing import TYPE_CHECKING

from citewell.research.modes.mode import Inquiry, Mode

if TYPE_CHECKING:
    from citewell.research.answers.findings import Findings
    from citewell.research.plans.plan import Plan


class Ultra(Mode):
    name = "ultra"
    summary = "Follows leads from file to file, for an answer that needs several."

    def suits(self, plan: "Plan") -> bool:
        return plan.is_chained

    def credits(self, findings: "Findings") -> int:
        return 4

    def explore(self, inquiry: Inquiry) -> "Findings":
        from citewell.research.modes.standard.computing import with_tables
        from citewell.research.modes.standard.dated import on_the_day
        from citewell.research.modes.standard.helped import with_a_model
        from citewell.research.modes.ultra import explore, guided

        view, budget = inquiry.view, inquiry.budget
        means = view, inquiry.models, budget

        def read(plan: "Plan") -> "Findings":
            return guided.extend(plan.question, explore.explore(plan, *means, inquiry.context), *means)

        findings = on_the_day(inquiry.plan, view, lambda plan: with_tables(plan, view, lambda: read(plan)))
        return with_a_model(inquiry.plan, findings, *means)
