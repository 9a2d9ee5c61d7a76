"""What a question asks, and of what. It is made in the planning stage and stored with the run."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from citewell.compute.programs import Op
from citewell.research.plans.columns import Column
from citewell.research.plans.cues import OPENING_PREPOSITION
from citewell.research.plans.selection import Selection
from citewell.search.focus import Wording
from citewell.shapes import Standing
from citewell.text.periods import Period
from citewell.text.specifics import Specific

FactType = Literal["number", "length", "price", "time", "name"]
Sought = Literal["cause", "cure"]


class Fact(BaseModel, frozen=True):
    """One name, figure, date or place that a file states."""

    kind: Literal["fact"] = "fact"
    type: FactType | None = None


class Compute(BaseModel, frozen=True):
    """A value that has to be worked out, unless a file happens to state it: a total, an extreme, a change."""

    kind: Literal["compute"] = "compute"
    operation: str | None = None
    """A key of `cues.OPERATIONS`."""
    type: FactType | None = None


class YesNo(BaseModel, frozen=True):
    kind: Literal["yes_no"] = "yes_no"


class Explain(BaseModel, frozen=True):
    """Why or how, which takes sentences to answer."""

    kind: Literal["explain"] = "explain"
    seeks: Sought | None = None


class About(BaseModel, frozen=True):
    """What there is on a subject, as a few keywords ask for."""

    kind: Literal["about"] = "about"


class Every(BaseModel, frozen=True):
    """A list of files, or their number."""

    kind: Literal["every"] = "every"
    files: Selection


class Across(BaseModel, frozen=True):
    """What to work out from a table's rows, when that is the answer and the table only its means."""

    things: tuple[str, ...]
    """What the question calls the files, such as "supplier agreements". Empty for all in scope."""
    op: Op | Literal["list"]
    column: str | None = None
    names_the_file: bool = False
    """It asks which file has the `min` or the `max`."""
    group_by: str | None = None
    filter: dict[str, Any] | None = None
    units: dict[str, str] = {}
    """By column, the unit of the amount that `filter` compares it with."""
    where: str = ""
    """`filter`, in words."""


class Columns(BaseModel, frozen=True):
    """The same facts of each file in scope, or of each that is among `files`."""

    kind: Literal["columns"] = "columns"
    columns: list[Column]
    files: Selection | None = None
    across: Across | None = None


class Section(BaseModel, frozen=True):
    kind: Literal["summary", "themes", "timeline", "dates", "comparison", "question", "point"]
    """`dates` is a timeline that nobody asked for by name. A `point` is a question that is put to each file."""
    title: str = ""
    plan: "Plan | None" = None
    """Of a question or a point."""


class Brief(BaseModel, frozen=True):
    """A report: a summary, themes, a timeline or a comparison."""

    kind: Literal["brief"] = "brief"
    sections: list[Section] = []
    subject: str = ""
    """What is left of the question to say which files it is about."""
    is_a_topic: bool = False
    """The subject is something that files tell of, and not what a file is called."""
    periods: tuple[Period, ...] = ()
    when: str = ""
    """The periods, as they were written."""
    seeks: Sought | None = None
    """What themes go by."""
    by: str = ""
    """As in "by region"."""
    unasked: tuple[str, ...] = ()
    """The questions that were too many."""


Ask = Annotated[Fact | Compute | YesNo | Explain | About | Every | Columns | Brief, Field(discriminator="kind")]


class Scope(BaseModel, frozen=True):
    specifics: tuple[Specific, ...] = ()
    """The question's names, identifiers, periods and files."""
    filter: dict[str, Any] | None = None
    """For "which of those…": the files of the last answer. Nothing outside it is seen."""
    as_of: date | None = None
    """The day whose rules it asks for, when the request or the question gives one."""
    sought: Standing = "current"
    """It may ask for the previous rule, the draft or the coming one."""


class Earlier(BaseModel, frozen=True):
    """What the turns before it may add. Whether they do also depends on the files, so the search decides."""

    subject: str
    """The questions since the subject last changed. Empty when the question has been reworded to stand alone."""
    questions: tuple[str, ...] = ()
    """The last few, whatever their subject, oldest first."""
    first: "Plan | None" = None
    """Of the question that set the subject."""
    specifics: tuple[Specific, ...] = ()
    """Those of the subject that still hold."""
    file_ids: list[str] | None = None
    """What its answers last cited. `None` when the caller did not say."""
    refers_back: bool = False
    has_opener: bool = False
    is_bare: bool = False
    """It has too few words of its own to find anything by."""
    seeks_only: Sought | None = None
    """It asks for a cause or a cure and says nothing else, as "And how was it fixed?" does."""


class Plan(BaseModel, frozen=True):
    language: str
    """ISO 639-1, or `und` for one that is not known."""
    today: date
    question: str
    """Without its courtesies, and with what earlier turns could put into its own words."""
    asking: str
    """The question up to where it asks, worded for a reading model."""
    terms: frozenset[str]
    """Those that an answer may be expected to have, which the words of asking are not."""
    instructions: str = ""
    """How to answer, such as "Be brief". Only a language model can follow them."""
    scope: Scope = Scope()
    ask: Ask
    is_chained: bool = False
    """It describes its subject by another fact, or compares two, so it may need several files."""
    is_narrated: bool = False
    """It tells of a situation before it asks, in many words that no answer repeats."""
    is_personal: bool = False
    """It says "I" or "my", which files do not."""
    is_reworded: bool = False
    """Earlier turns have changed `question`."""
    earlier: Earlier | None = None
    warnings: tuple[str, ...] = ()

    @property
    def wording(self) -> Wording:
        is_plain = not (self.is_narrated or isinstance(self.ask, Explain))
        return Wording(self.question, self.scope.specifics, self.language == "en", self.today, is_plain)

    @property
    def as_of(self) -> date:
        return self.scope.as_of or self.today

    @property
    def type(self) -> FactType | None:
        return self.ask.type if isinstance(self.ask, Fact | Compute) else None

    @property
    def preposition(self) -> str:
        """The word that the answer has to follow, as "since" in "Since when…?"."""
        found = OPENING_PREPOSITION.match(self.asking)
        return found[0].lower() if found else ""

    @property
    def wants_a_value(self) -> bool:
        return isinstance(self.ask, Fact | Compute)

    @property
    def seeks(self) -> Sought | None:
        return self.ask.seeks if isinstance(self.ask, Explain) else None

    @property
    def files(self) -> Selection | None:
        return self.ask.files if isinstance(self.ask, Every | Columns) else None
