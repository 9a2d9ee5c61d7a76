"""Cells' values: how they compare, and how they read to a person."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from citewell.compute.values import BOOLEANS, as_json, with_unit
from citewell.research.modes.table.cells import MAX_ITEMS, is_doubtful
from citewell.research.plans.columns import Column, ColumnType
from citewell.text.dates import as_date, first_day
from citewell.text.figures import Duration, Number, figures_in
from citewell.text.folding import fold

_AMOUNT = r"(\d{1,30}(?:\.\d{1,30})?)"
_ISO_DURATION = re.compile(
    rf"P(?=.)(?:{_AMOUNT}Y)?(?:{_AMOUNT}M)?(?:{_AMOUNT}W)?(?:{_AMOUNT}D)?"
    rf"(?:T(?=.)(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?)?"
)
TIME_UNITS = {"Y": "year", "M": "month", "W": "week", "D": "day", "H": "hour", "TM": "minute", "S": "second"}
# C and C++ differ, and so do 1.5 and 15.
_WORD = re.compile(r"[^\W_]+[+#]*")
_EXAMPLES: dict[ColumnType, str] = {
    "number": "a number",
    "date": "a date such as 2026-10-06, 2026-10 or 2026",
    "duration": "an ISO 8601 duration such as P2Y or PT45M",
    "boolean": "true or false",
}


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


def suits(column: Column, value: Any, *, whole: bool = False) -> bool:
    """Whether it could be a cell's `whole` value, or else what one is compared with: for a list, a member."""
    match column.form, value:
        case "boolean", bool():
            return True
        case "number", int() | float():
            return not isinstance(value, bool) and abs(value) < 10**100
        case "duration", str():
            return duration_of(value) is not None
        case "date", str() if re.fullmatch(r"\d{4}(-\d\d){0,2}", value, re.ASCII):
            try:
                return bool(date.fromisoformat(first_day(value)))
            except ValueError:
                return False
        case "choice", str():
            return comparable("choice", value) in {comparable("choice", option) for option in column.options or ()}
        case "list", list() if whole:
            return len(value) <= MAX_ITEMS and all(isinstance(member, str) and member.strip() for member in value)
        case "text" | "list", str():
            return not whole or (column.form == "text" and bool(value))
    return False


def wanted_by(column: Column) -> str:
    return f"one of {', '.join(column.options)}" if column.options else _EXAMPLES.get(column.type, "a string")


def as_typed(column: Column, text: str) -> tuple[Any, str | None]:
    """The value and its unit, from what a person types: "2 years", "£1.5 million", "4 March 2025" or "yes"."""
    match column.type, [figure for figure in figures_in(text[:100]) if figure[:2] == (0, len(text))]:
        case "number", [Number() as number]:
            return as_json(number.value), number.unit
        case "duration", [Duration() as duration]:
            return duration.iso, None
        case "duration", _ if duration_of(text.upper()):
            return text.upper(), None
        case "date", _:
            return as_date(text[:100]) or text, None
        case "boolean", _:
            return BOOLEANS.get(text.lower(), text), None
    return text, None


def comparable(kind: ColumnType, value: Any) -> Any:
    """Words compare without case, accents or punctuation, a duration by its length, and a month as its first day."""
    match kind:
        case "duration":
            return (duration := duration_of(value)) and duration.seconds
        case "date":
            return first_day(value)
        case "choice":
            return fold(value).strip()
        case "list" | "parties" if isinstance(value, list):
            return sorted({comparable("text", member) for member in value})
        case "text" | "list" | "place" | "parties":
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
        case "list" | "parties":
            return "; ".join(value) or "none"
        case "duration" if duration := duration_of(value):
            return " ".join(f"{amount:,f} {TIME_UNITS[unit]}{'s' * (amount != 1)}" for amount, unit in duration.amounts)
        case "number":
            unit = cell.get("unit") or ""
            # 2025 may be a year.
            digits = f"{Decimal(str(abs(value))):{',' * (abs(value) >= 10_000 or bool(unit))}f}"
            return with_unit(digits, unit, is_negative=value < 0)
    return str(value)


def marked(kind: ColumnType, cell: Mapping[str, Any]) -> str:
    """With its status, where a reader should know it: "Ohio (doubtful)"."""
    status = "doubtful" if is_doubtful(cell) else cell["status"]
    return f"{worded(kind, cell)}{f' ({status})' * (status in ('doubtful', 'corrected'))}".strip()
