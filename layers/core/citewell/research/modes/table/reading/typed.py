"""The stretches of a text that could be the value of a number, date or duration column."""

from decimal import Decimal
from typing import NamedTuple

from citewell.research.modes.columns import Column
from citewell.research.modes.table.cells import Value
from citewell.text.dates import dates_in
from citewell.text.figures import Duration, Number, figures_in

PARSED = ("number", "date", "duration")


class Typed(NamedTuple):
    start: int
    end: int
    value: Value | None
    """`None` for a date whose day and month could be either way round."""
    unit: str | None = None


def values_in(column: Column, text: str) -> list[Typed]:
    if column.type == "date":
        return [Typed(*found) for found in dates_in(text)]
    figures = figures_in(text)
    if column.type == "duration":
        return [Typed(one.start, one.end, one.iso) for one in figures if isinstance(one, Duration)]
    return [Typed(one.start, one.end, _plain(one.value), one.unit) for one in figures if isinstance(one, Number)]


def _plain(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)
