"""What a mode is. Listing modes must stay cheap, so a mode imports its working code only when it runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from citewell.library.files.store import FileStore
    from citewell.models.catalog import Models
    from citewell.research.answers.findings import Draft, Findings
    from citewell.research.modes.leads import Lead
    from citewell.research.plans.plan import Plan
    from citewell.search.context import Context
    from citewell.search.narrowing import Search
    from citewell.search.view import View
    from citewell.settings import Settings
    from citewell.store.ports import Blobs
    from citewell.work.budget import Budget


class Survey(NamedTuple):
    """What a mode learns of a spread collection by looking at every file: of one group, or joined, of all."""

    files: Mapping[str, int] = {}
    """Those that it needs in one place: how many passages each has, by its id."""
    notes: Mapping[str, Any] = {}
    warning: str = ""

    def within(self, room: int) -> dict[str, int]:
        """The first files, while there is room for more passages."""
        befores = accumulate(self.files.values(), initial=0)
        return dict(file for file, before in zip(self.files.items(), befores, strict=False) if before < room)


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
    survey: Survey | None = None
    """Of a spread collection."""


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
    explores_by_group = False
    """Each group of a spread collection is explored and read by itself. Otherwise the collection is narrowed first."""
    further_rounds = 1
    """How often a spread collection is searched again, for what the best passages lead to."""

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

    def first_searches(self, plan: "Plan") -> Iterable["Search"]:
        from citewell.research.modes.leads import from_the_plan

        return () if self.explores_by_group else from_the_plan(plan)

    def further_searches(
        self, inquiry: Inquiry, leads: Sequence["Lead"], asked: Sequence["Search"]
    ) -> Iterable["Search"]:
        from citewell.research.modes.leads import for_rules

        return [search for lead in leads for search in for_rules(lead.row, inquiry.view)]

    def survey(self, inquiry: Inquiry, findings: "Findings | None") -> Survey:
        """Of one group, with its `findings` where it was explored."""
        return Survey()

    def joined_survey(self, surveys: Sequence[Survey], found: Sequence[str], room: int) -> Survey:
        """`found` are the ids of the files that the searches keep, and `room` is in passages."""
        return Survey()

    def joined(self, groups: Iterable["Findings"]) -> "Findings":
        from citewell.research.modes.joining import joined

        return joined(groups)

    def write(self, plan: "Plan", findings: "Findings", models: "Models", budget: "Budget") -> "Draft":
        from citewell.research.answers.writing import write_answer

        return write_answer(plan, findings, models, budget)

    def keep(self, findings: "Findings", sources: dict[str, Any], blobs: "Blobs", folder: str) -> dict[str, Any]:
        """Further fields of the stored result, once its sources are numbered. Blobs of its own go in `folder`."""
        return {}
