"""The ultra mode."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from citewell.research.modes.mode import Inquiry, Mode

if TYPE_CHECKING:
    from citewell.research.answers.findings import Findings
    from citewell.research.modes.leads import Lead
    from citewell.research.plans.plan import Plan
    from citewell.search.narrowing import Search


class Ultra(Mode):
    name = "ultra"
    summary = "Follows leads from file to file, for an answer that needs several."
    further_rounds = 3

    def suits(self, plan: "Plan") -> bool:
        return plan.is_chained

    def credits(self, findings: "Findings") -> int:
        return 4

    def first_searches(self, plan: "Plan") -> Iterable["Search"]:
        from citewell.research.modes.leads import for_queries
        from citewell.research.plans.steps import first_steps

        return [*super().first_searches(plan), *for_queries(step.question for step in first_steps(plan.asking))]

    def further_searches(
        self, inquiry: Inquiry, leads: Sequence["Lead"], asked: Sequence["Search"]
    ) -> Iterable["Search"]:
        from citewell.research.modes.leads import for_links, for_queries
        from citewell.research.modes.ultra.guided import next_searches

        searched = [one.text for one in asked if one.is_followed and not one.name]
        guided = next_searches(inquiry, [inquiry.view.evidence(lead.row) for lead in leads], searched)
        return [*super().further_searches(inquiry, leads, asked), *for_links(leads, inquiry.view), *for_queries(guided)]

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
