"""A value that was worked out from tables, and the answer that leads with it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel

from citewell import shapes
from citewell.text.evidence import Evidence

MAX_QUOTED_INPUTS = 20


class UsedRows(NamedTuple):
    file_id: str
    digest: str
    """Of the table, to tell whether it is still the same."""
    table: int
    runs: list[tuple[int, int]]
    """Each the first row, and the one after the last."""


class Computed(BaseModel):
    value: bool | int | float | str | None
    unit: str | None
    shown: str
    """The value as the answer words it."""
    working: str
    about: str = ""
    """Which lines were read, where the working is only figures."""
    quotes: list[Evidence]
    rows: shapes.RowCounts | None = None
    groups: list[shapes.ComputedGroup] | None = None
    listing: list[str] = []
    """A line for each group."""
    used: list[UsedRows] = []
    is_own_words: bool = False
    """`shown` is one cell, in the first quote. It is then a short answer."""
    confidence: float | None
    """None for a program that a language model wrote."""

    def as_shape(self, keys: list[str]) -> shapes.Computed | None:
        shown: Mapping[str, Any] = self.model_dump(include={"value", "unit", "working", "groups"})
        rows = self.rows and shapes.RowCounts(**self.rows.model_dump(exclude_none=True))
        return None if self.is_own_words else shapes.Computed(**shown, rows=rows, sources=keys)
