"""Programs: plain values that say what to compute. They are data, and no part of one is ever run as code."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

Op = Literal["count", "distinct", "sum", "mean", "median", "min", "max"]
Comparison = Literal["eq", "ne", "gt", "gte", "lt", "lte", "in", "not_in", "between", "outside", "contains", "exists"]
Operation = Literal["add", "subtract", "multiply", "divide", "mean", "percent", "growth", "distance"]
Scalar = bool | int | float | str
ColumnRef = int | str
"""A column's place from 0, or its name."""


class _Node(BaseModel, frozen=True, extra="forbid"):
    pass


class Condition(_Node, frozen=True):
    """It never holds for an empty or unreadable cell, unless it is `exists` with false."""

    column: ColumnRef
    op: Comparison = "eq"
    value: Scalar | list[Scalar] = True
    """A list for `in` and `not_in`, and the two ends for `between` and `outside`. A date is ISO 8601."""
    than: ColumnRef | None = None
    """Another column, whose cell in the same row stands in for `value`."""


class Rows(_Node, frozen=True):
    """The rows of a table that meet every condition. Rows of totals are never among them."""

    table: str
    where: tuple[Condition, ...] = ()


class Constant(_Node, frozen=True):
    kind: Literal["constant"] = "constant"
    value: Decimal
    unit: str | None = None


class Cell(_Node, frozen=True):
    """One cell. Without `row` it is that of the row which a formula is worked out for."""

    kind: Literal["cell"] = "cell"
    table: str
    column: ColumnRef
    row: int | None = None


class Quoted(_Node, frozen=True):
    """A figure in a file's prose, at these offsets."""

    kind: Literal["quoted"] = "quoted"
    file_id: str
    start: int
    end: int
    value: Decimal
    unit: str | None = None


class Aggregate(_Node, frozen=True):
    kind: Literal["aggregate"] = "aggregate"
    op: Op
    rows: Rows
    column: ColumnRef | None = None
    """`count` needs none."""
    times: ColumnRef | None = None
    """Each row's value is first multiplied by its cell in this column, as a quantity by a price."""


class Breakdown(_Node, frozen=True):
    """An aggregate for each value of a column. With `pick`, the value is the label of that group."""

    kind: Literal["breakdown"] = "breakdown"
    of: Aggregate
    by: ColumnRef
    period: Literal["year", "quarter", "month"] | None = None
    pick: Literal["highest", "lowest"] | None = None
    limit: int = Field(1, ge=1)
    """How many to pick. Groups that tie with the last one are kept too."""


class Select(_Node, frozen=True):
    """A column's cells in some rows."""

    kind: Literal["select"] = "select"
    rows: Rows
    column: ColumnRef
    order_by: ColumnRef | None = None
    descending: bool = False
    limit: int | None = Field(None, ge=1)
    """Rows that tie with the last one are kept too."""
    shift: int = 0
    """1 takes the row after each, and -1 the row before."""


class Arithmetic(_Node, frozen=True):
    """`percent` is a ÷ b as a percentage, `growth` (a − b) ÷ b as one, and `distance` the difference without a sign."""

    kind: Literal["arithmetic"] = "arithmetic"
    op: Operation
    of: tuple["Program", ...] = Field(min_length=2, max_length=100)


class Choice(_Node, frozen=True):
    """The label whose value is the highest or lowest. With `than`, each whose value is higher or lower than that."""

    kind: Literal["choice"] = "choice"
    pick: Literal["highest", "lowest"]
    among: dict[str, "Program"] = Field(min_length=2)
    than: Decimal | None = None


Program = Annotated[
    Constant | Cell | Quoted | Aggregate | Breakdown | Select | Arithmetic | Choice, Field(discriminator="kind")
]
Arithmetic.model_rebuild()
Choice.model_rebuild()
PROGRAM: TypeAdapter[Program] = TypeAdapter(Program)
"""Reads and writes a program as JSON, and gives its schema."""
