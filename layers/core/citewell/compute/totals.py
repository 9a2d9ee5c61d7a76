"""One figure from many values."""

from collections.abc import Sequence
from decimal import Decimal
from statistics import median
from typing import Any

from citewell.compute.programs import Op
from citewell.compute.results import Unable


def total_of(op: Op, values: Sequence[Any]) -> Any:
    """None when there is nothing to take it of. Only numbers have a sum, a mean and a median."""
    match op:
        case "count":
            return Decimal(len(values))
        case "distinct":
            return Decimal(len(set(values)))
        case _ if not values:
            return None
        case "sum":
            return sum(values, Decimal())
        case "mean":
            return sum(values, Decimal()) / len(values)
        case "median":
            return median(values)
    return min(values) if op == "min" else max(values)


def only_unit(units: set[str | None], name: str) -> str | None:
    """Amounts in different units are never added or ranked together. One with no unit goes with any."""
    named = sorted(filter(None, units))
    if len(named) > 1:
        raise Unable(
            f"The amounts under {name} are in different units ({', '.join(named[:5])}). Ask about one of them."
        )
    return named[0] if named else None
