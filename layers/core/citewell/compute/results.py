"""What a program gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

from citewell.compute.programs import Quoted
from citewell.compute.values import Value


class Unable(Exception):
    """Its message says why a value cannot be worked out, in words for whoever asked."""


class NoRows(Unable):
    """None meets the conditions."""


class Used(NamedTuple):
    """The rows of one table that a value rests on."""

    table: str
    rows: list[int]
    column: int | None = None
    total: int | None = None
    """How many rows they were chosen from. None for a cell that was named."""
    unknown: int = 0
    """How many more were left out for an empty or unreadable cell."""


class Group(NamedTuple):
    label: str
    value: Value | None


@dataclass(frozen=True)
class Result:
    value: Value | None
    """None only for a breakdown whose groups have no whole."""
    unit: str | None = None
    working: str = ""
    inputs: list[Used | Quoted] = field(default_factory=list)
    groups: list[Group] | None = None
    group_unit: str | None = None
    items: list[str] | None = None
    """Each cell's words, when several were selected or tie."""
    scale: int = 1
    """What the working's figures are counted in. `value` has it applied."""
