"""Gives the planner what a run knows: its request, the modes that it may use, and a look at its collection."""

from citewell.library.index.views import Index
from citewell.models.catalog import Models
from citewell.research.modes.catalog import MODES
from citewell.research.plans.plan import Plan
from citewell.research.plans.planner import make_plan
from citewell.research.runs.query import Query
from citewell.research.runs.run import Run
from citewell.search.view import View
from citewell.work.budget import Budget

_MAY_NOT_LIST = (
    "This asks for every file that matches, which needs a key with allow_recall. Only the closest ones were read."
)
_MAY_NOT_BRIEF = "This asks for a brief, which needs a key with allow_recall. Only the closest passages were read."


def plan_of(run: Run, request: Query, index: Index, models: Models, budget: Budget) -> Plan:
    def look() -> View | None:
        """None when the collection is larger than one function holds."""
        snapshot = index.pin(run.collection, early=True)
        return (
            None if index.is_large(snapshot) else index.view(run.collection, request.scope_in(run.collection), snapshot)
        )

    question, history = "\n\n".join(filter(None, [run.query, run.image_description])), request.history or ()
    lists_files = None if run.allowed_modes else MODES[run.mode].covers_every_file
    plan = make_plan(
        question,
        history,
        request.columns or (),
        lists_files=lists_files,
        is_brief=MODES[run.mode].writes_a_report,
        look=look,
        chat=models.chat(),
        budget=budget,
        as_of=request.as_of,
    )
    is_denied = run.allowed_modes and not any(MODES[name].suits(plan) for name in run.allowed_modes)
    if is_denied and plan.ask.kind == "brief":
        return plan.model_copy(update={"warnings": (*plan.warnings, _MAY_NOT_BRIEF)})
    if is_denied and (plan.files or plan.ask.kind == "columns"):
        plan = make_plan(plan.question, as_of=request.as_of)
        return plan.model_copy(update={"warnings": (_MAY_NOT_LIST,)})
    return plan
