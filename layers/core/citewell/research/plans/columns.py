"""What a caller asks of every file, and the checks on it."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, cast, get_args

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, ValidationError, model_validator

from citewell.compute.formulas import Formula
from citewell.compute.results import Result, Unable
from citewell.compute.values import Value
from citewell.errors import InvalidRequest
from citewell.research.plans import cues
from citewell.text.figures import Duration
from citewell.text.folding import fold

ColumnType = Literal["text", "number", "date", "duration", "boolean", "choice", "list", "place", "parties"]
TYPES: tuple[ColumnType, ...] = get_args(ColumnType)
_FORMS: dict[ColumnType, ColumnType] = {"place": "text", "parties": "list"}

MAX_COLUMNS = 30
MAX_CELLS = 300_000
_MAX_NAME_CHARS = 100


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


_Label = Annotated[str, StringConstraints(min_length=1, max_length=_MAX_NAME_CHARS), AfterValidator(_not_blank)]


def type_asked_by(question: str) -> ColumnType:
    asked = " ".join(question.split())
    return cast(ColumnType, next((kind for kind, cue in cues.COLUMN_TYPES.items() if cue.search(asked)), "text"))


class Column(BaseModel, extra="forbid", frozen=True):
    name: _Label
    question: Annotated[str, StringConstraints(max_length=1000)] = Field("", description="Unless it has a `formula`.")
    type: ColumnType = Field("text", description="Without it, the one that the question or the formula calls for.")
    options: Annotated[list[_Label], Field(max_length=50)] | None = Field(
        None, description="For a `choice`.", exclude_if=lambda options: options is None
    )
    formula: Annotated[str, StringConstraints(min_length=1, max_length=300)] | None = Field(
        None,
        description="Works it out from other columns, as in `start + term` or `fee * 12`.",
        exclude_if=lambda formula: formula is None,
    )

    @property
    def wording(self) -> str:
        return " ".join([f"{self.name}: {self.question}", *(self.options or ())])

    @property
    def form(self) -> ColumnType:
        """How its values compare and are shown: a place as a text, and parties as a list."""
        return _FORMS.get(self.type, self.type)

    @model_validator(mode="before")
    @classmethod
    def _with_a_type(cls, sent: Any) -> Any:
        if not isinstance(sent, dict) or sent.get("type") is not None:
            return sent
        if sent.get("formula"):
            return {name: value for name, value in sent.items() if name != "type"}
        return sent | {"type": "choice" if sent.get("options") else type_asked_by(str(sent.get("question"))[:1000])}

    @model_validator(mode="after")
    def _options_suit_the_type(self) -> Self:
        if self.formula and self.question:
            raise ValueError("formula: a column has a question or a formula, not both")
        if not (self.formula or self.question.strip()):
            raise ValueError("question: is required, and must not be blank")
        if self.type == "choice" and not self.options:
            raise ValueError("options: a choice needs at least one")
        if self.type != "choice" and self.options:
            raise ValueError(f"options: only a choice has them, and this is a {self.type}")
        if len({fold(option).strip() for option in self.options or ()}) < len(self.options or ()):
            raise ValueError("options: two are the same")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _errors_name_the_column(cls, sent: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(sent)
        except ValidationError as error:
            if not (isinstance(sent, dict) and isinstance(name := sent.get("name"), str)):
                raise
            problem = error.errors()[0]
            cause = ": ".join([*(str(step)[:80] for step in problem["loc"][:1]), problem["msg"]])
            raise ValueError(f"the column {name[:_MAX_NAME_CHARS]!r}: {cause.replace('Value error, ', '')}") from None


def _distinct(columns: list[Column]) -> list[Column]:
    for name, times in Counter(column.name for column in columns).items():
        if times > 1:
            raise ValueError(f"{times} columns are named {name!r}. Give each a name of its own")
    return columns


def formulas_of(columns: Sequence[Column]) -> dict[str, Formula]:
    """By name, in order. A formula may use the columns that are read, and the formulas before it."""
    names, formulas = [column.name for column in columns if not column.formula], dict[str, Formula]()
    for column in (column for column in columns if column.formula):
        try:
            formulas[column.name] = Formula(column.formula or "", [*names, *formulas])
        except Unable as unable:
            raise ValueError(f"the column {column.name!r}: formula: {unable}") from None
    return formulas


def _with_formulas_typed(columns: list[Column]) -> list[Column]:
    """Each is tried on a value of each input's type."""
    named = {column.name: column for column in columns}
    for name, formula in formulas_of(columns).items():
        try:
            samples = {one: Result(_sample(named[one], at)) for at, one in enumerate(formula.names)}
            tried = formula.evaluate(samples)
        except Unable as unable:
            kinds = ", ".join(f"{one} is a {named[one].type}" for one in formula.names)
            cause = "it cannot be worked out" if "cannot be worked out on" in str(unable) else str(unable).rstrip(".")
            raise ValueError(f"the column {name!r}: formula: {cause} ({kinds})") from None
        assert tried
        kind = {date: "date", Duration: "duration"}.get(type(tried[0].value), "number")
        if "type" in named[name].model_fields_set and named[name].type != kind:
            raise ValueError(f"the column {name!r}: type: its formula gives a {kind}, not a {named[name].type}")
        named[name] = named[name].model_copy(update={"type": kind})
    return list(named.values())


def _sample(column: Column, at: int) -> Value:
    """No two are the same, so that a difference can be divided by."""
    amount = Decimal(at + 2).sqrt()
    samples: dict[str, Value] = {"number": amount, "date": date(2000 + at, 1, 1)}
    samples["duration"] = Duration(0, 0, ((amount, "D"),))
    if column.type not in samples:
        raise Unable("it takes only numbers, dates and durations")
    return samples[column.type]


Columns = Annotated[
    list[Column],
    Field(min_length=1, max_length=MAX_COLUMNS),
    AfterValidator(_distinct),
    AfterValidator(_with_formulas_typed),
]


def require_room(files: int, columns: int) -> None:
    if files * columns > MAX_CELLS:
        raise InvalidRequest(
            f"A table may have {MAX_CELLS:,} cells, and {files:,} files with {columns} columns make "
            f"{files * columns:,}. Narrow the filter, or ask for fewer columns."
        )
