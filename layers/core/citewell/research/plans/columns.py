"""What a caller asks of every file, and the checks on it."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, ValidationError, model_validator

from citewell.errors import InvalidRequest
from citewell.text.folding import fold

ColumnType = Literal["text", "number", "date", "duration", "boolean", "choice", "list"]
TYPES: tuple[ColumnType, ...] = get_args(ColumnType)

MAX_COLUMNS = 30
MAX_CELLS = 300_000
_MAX_NAME_CHARS = 100


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


_Label = Annotated[str, StringConstraints(min_length=1, max_length=_MAX_NAME_CHARS), AfterValidator(_not_blank)]


class Column(BaseModel, extra="forbid", frozen=True):
    name: _Label
    question: Annotated[str, StringConstraints(min_length=1, max_length=1000), AfterValidator(_not_blank)]
    type: ColumnType = "text"
    options: Annotated[list[_Label], Field(max_length=50)] | None = Field(
        None, description="For a `choice`.", exclude_if=lambda options: options is None
    )

    @property
    def wording(self) -> str:
        return " ".join([f"{self.name}: {self.question}", *(self.options or ())])

    @model_validator(mode="after")
    def _options_suit_the_type(self) -> Self:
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


Columns = Annotated[list[Column], Field(min_length=1, max_length=MAX_COLUMNS), AfterValidator(_distinct)]


def require_room(files: int, columns: int) -> None:
    if files * columns > MAX_CELLS:
        raise InvalidRequest(
            f"A table may have {MAX_CELLS:,} cells, and {files:,} files with {columns} columns make "
            f"{files * columns:,}. Narrow the filter, or ask for fewer columns."
        )
