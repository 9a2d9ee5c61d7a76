"""What a mode is. Listing modes must stay cheap, so a mode imports its working code only when it runs."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from citewell.library.files.store import FileStore
    from citewell.models.catalog import Models
    from citewell.research.answers.findings import Draft, Findings
    from citewell.research.plans.plan import Plan
    from citewell.search.context import Context
    from citewell.search.view import View
    from citewell.settings import Settings
    from citewell.store.ports import Blobs
    from citewell.work.budget import Budget


class Inquiry(NamedTuple):
    """What a mode explores with."""

    plan: "Plan"
    view: "View"
    models: "Models"
    budget: "Budget"
    files: "FileStore"
    """The collection's records, as the run's principals see them."""
    tally: Callable[[int, int], None]
    """Takes how many cells this stage or lane has done, and how many the whole run has."""
    preview: Callable[[Mapping[str, Mapping[str, Any]]], None]
    """Takes the rows that this lane has read so far, by their files' ids."""
    context: "Context | None" = None
    """What earlier turns add to the search."""


class Mode:
    """A run explores once, may then read in lanes side by side, and writes its answer from what those found."""

    name: str
    summary: str
    is_deep = True
    """It has CITEWELL_BUDGET_DEEP_SECONDS, and otherwise CITEWELL_BUDGET_STANDARD_SECONDS."""
    covers_every_file = False
    """It considers each file in scope and reports its coverage. That needs a cluster key or `allow_recall`."""
    writes_a_report = False
    """Any question is planned as a brief, and the answer is Markdown."""
    takes_columns = False
    """A request has `columns`, and may do without a `query`."""

    def seconds(self, settings: "Settings") -> float:
        return settings.budget_deep_seconds if self.is_deep else settings.budget_standard_seconds

    def suits(self, plan: "Plan") -> bool:
        """Whether `auto` should pick it."""
        return False

    def credits(self, findings: "Findings") -> int:
        raise NotImplementedError

    def explore(self, inquiry: Inquiry) -> "Findings":
        raise NotImplementedError

    def lanes(self, findings: "Findings", models: "Models") -> int:
        return 0

    def read(self, inquiry: Inquiry, findings: "Findings", lane: int, lanes: int) -> dict[str, Any]:
        """One lane's share of the reading, as JSON."""
        raise NotImplementedError

    def combine(self, findings: "Findings", readings: list[dict[str, Any]]) -> "Findings":
        raise NotImplementedError

    def write(self, plan: "Plan", findings: "Findings", models: "Models", budget: "Budget") -> "Draft":
        from citewell.research.answers.writing import write_answer

        return write_answer(plan, findings, models, budget)

    def keep(self, findings: "Findings", sources: dict[str, Any], blobs: "Blobs", folder: str) -> dict[str, Any]:
        """Further fields of the stored result, once its sources are numbered. Blobs of its own go in `folder`."""
        return {}
