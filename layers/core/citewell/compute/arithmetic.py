"""Arithmetic on amounts, dates and durations, with its working."""

import calendar
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from math import prod

from citewell.compute.programs import Operation
from citewell.compute.results import Result, Unable
from citewell.compute.values import worded
from citewell.text.figures import Duration

_FORMS = {"subtract": "{} − {}", "distance": "{} − {}", "divide": "{} ÷ {}", "percent": "{} ÷ {}"}
_FORMS["growth"] = "({0} − {1}) ÷ {1}"
_MONTHS = {"M": 1, "Y": 12, "decade": 120}
_DAY_SECONDS = 86_400


def calculate(op: Operation, parts: Sequence[Result], shown: Sequence[str], scale: int = 1) -> Result:
    """`shown` is each part as the working has it, counted in `scale`."""
    if op in _FORMS and len(parts) != 2:
        raise Unable(f"`{op}` takes two values.")
    inputs = [each for part in parts for each in part.inputs]
    numbers = [part.value for part in parts if isinstance(part.value, Decimal)]
    if len(numbers) < len(parts):
        return _on_dates(op, parts)
    if op == "distance" and numbers[0] < numbers[1]:
        numbers, shown = numbers[::-1], shown[::-1]
    units = list(dict.fromkeys(part.unit for part in parts if part.unit))
    if len(units) > 1 and op not in ("divide", "multiply"):
        raise Unable(f"The figures are in different units ({', '.join(units)}), so they cannot be combined.")
    unit = units[0] if units else None
    if op in ("divide", "percent", "growth") and not numbers[1]:
        raise Unable("The figure to divide by is zero.")
    match op:
        case "add" | "mean":
            value, working = sum(numbers, Decimal()), " + ".join(shown)
            if op == "mean":
                value, working = value / len(numbers), f"({working}) ÷ {len(numbers)}"
            return Result(value, unit, working, inputs, scale=scale)
        case "multiply":
            rates = sum(part.unit == "%" for part in parts) if len(units) > 1 else 0
            unit = next((each for each in units if each != "%"), unit)
            return Result(prod(numbers, start=Decimal(1)) / 100**rates, unit, " × ".join(shown), inputs, scale=scale)
        case "divide":
            value, unit, scale = numbers[0] / numbers[1], None if parts[1].unit == parts[0].unit else parts[0].unit, 1
        case "percent":
            value, unit, scale = 100 * numbers[0] / numbers[1], "%", 1
        case "growth":
            # From a loss, a rise is still growth.
            value, unit, scale = 100 * (numbers[0] - numbers[1]) / abs(numbers[1]), "%", 1
            if numbers[1] < 0:
                return Result(value, unit, f"({shown[0]} − {shown[1]}) ÷ |{shown[1].strip('()')}|", inputs)
        case _:
            value, unit = numbers[0] - numbers[1], "percentage points" if unit == "%" else unit
    return Result(value, unit, _FORMS[op].format(*shown), inputs, scale=scale)


def _on_dates(op: Operation, parts: Sequence[Result]) -> Result:
    inputs = [each for part in parts for each in part.inputs]
    sign = {"add": " + ", "multiply": " × "}.get(op, " − ")
    working = sign.join(worded(part.value, part.unit) for part in parts)
    match op, [part.value for part in parts]:
        case "subtract" | "distance", [date() as later, date() as earlier]:
            days = (later - earlier).days
            return Result(Decimal(abs(days) if op == "distance" else days), "days", working, inputs)
        case ("add" | "subtract", [date() as day, Duration() as term]) | ("add", [Duration() as term, date() as day]):
            return Result(_shifted(day, term, 1 if op == "add" else -1), None, working, inputs)
        case "multiply", [Duration() as term, Decimal() as factor] | [Decimal() as factor, Duration() as term]:
            amounts = tuple((amount * factor, unit) for amount, unit in term.amounts)
            return Result(Duration(0, 0, amounts), None, working, inputs)
    raise Unable(
        f"`{op}` cannot be worked out on {' and '.join(worded(part.value)[:60] or 'nothing' for part in parts)}."
    )


def _shifted(day: date, term: Duration, sign: int) -> date:
    """A month on from 31 January is February's last day."""
    months = sum(amount * _MONTHS[unit] for amount, unit in term.amounts if unit in _MONTHS)
    rest = Duration(0, 0, tuple(part for part in term.amounts if part[1] not in _MONTHS)).seconds
    try:
        year, month = divmod(day.year * 12 + day.month - 1 + sign * int(months), 12)
        moved = date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
        return moved + sign * timedelta(days=int(rest / _DAY_SECONDS + (months - int(months)) * 30))
    except (ValueError, OverflowError):
        raise Unable("The date would be outside the calendar.") from None
