"""Cells' values: how they compare, and how they read to a person."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from citewell.research.plans.columns import Column, ColumnType
from citewell.text.dates import first_day
from citewell.text.figures import Duration
from citewell.text.folding import fold

_AMOUNT = r"(\d{1,30}(?:\.\d{1,30})?)"
_ISO_DURATION = re.compile(
    rf"P(?=.)(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
    rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
)
TIME_UNITS = {"Y": "year", "M": "month", "W": "week", "D": "day", "H": "hour", "TM": "minute", "S": "second"}
# C and C++ differ, and so do 1.5 and 15.
_WORD = re.compile(r"[^\W_]+[+#]*")


def duration_of(iso: str) -> Duration | None:
    if not (match := _ISO_DURATION.fullmatch(iso)):
        return None
    amounts = zip(match.groups(), TIME_UNITS, strict=True)
    return Duration(0, 0, tuple((Decimal(amount), unit) for amount, unit in amounts if amount))


def duration_like(seconds: Decimal, others: Sequence[str]) -> str:
    """In the smallest unit that the others use."""
    used = {unit for other in others if (duration := duration_of(other)) for _, unit in duration.amounts}
    unit = min(used, key=seconds_in, default="S")
    return Duration(0, 0, ((round(seconds / seconds_in(unit), 4), unit),)).iso


def seconds_in(unit: str) -> Decimal:
    return Duration(0, 0, ((Decimal(1), unit),)).seconds


def comparable(kind: ColumnType, value: Any) -> Any:
    """Words compare without case, accents or punctuation, a duration by its length, and a month as its first day."""
    match kind:
        case "duration":
            return (duration := duration_of(value)) and duration.seconds
        case "date":
            return first_day(value)
        case "choice":
            return fold(value).strip()
        case "list" if isinstance(value, list):
            return sorted({comparable("text", member) for member in value})
        case "text" | "list":
            return " ".join(_WORD.findall(fold(value))) or value
    return value


def differ(column: Column, one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether both rows have a value in this column, and not the same one."""
    cells = [row["cells"][column.name] for row in (one, other)]
    values = [(comparable(column.type, cell["value"]), cell.get("unit")) for cell in cells if cell]
    return len(values) == 2 and values[0] != values[1]


def worded(kind: ColumnType, cell: Mapping[str, Any]) -> str:
    """Such as "2 years", "$1,500" or "yes"."""
    value = cell["value"]
    match kind:
        case "boolean":
            return "yes" if value else "no"
        case "list":
            return "; ".join(value) or "none"
        case "duration" if duration := duration_of(value):
            return " ".join(f"{amount:,f} {TIME_UNITS[unit]}{'s' * (amount != 1)}" for amount, unit in duration.amounts)
        case "number":
            unit = cell.get("unit") or ""
            # 2025 may be a year.
            digits = f"{Decimal(str(abs(value))):{',' * (abs(value) >= 10_000 or bool(unit))}f}"
            if unit.endswith(tuple("$€£¥₹₩")):
                return f"{'-' * (value < 0)}{unit}{digits}"
            return f"{'-' * (value < 0)}{digits}{' ' * (unit not in ('', '%'))}{unit}"
    return str(value)
