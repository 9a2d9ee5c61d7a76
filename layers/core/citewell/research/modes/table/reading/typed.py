"""The stretches of a text that could be the value of a number, date or duration column."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from citewell.compute.values import as_number, day_in, stated_scale
from citewell.research.modes.table.cells import Value
from citewell.research.modes.table.values import TIME_UNITS, seconds_in
from citewell.research.plans.columns import Column
from citewell.text.dates import dates_in
from citewell.text.figures import Duration, Number, figures_in

PARSED = ("number", "date", "duration")

_CLOCK = r"([01]?\d|2[0-3]):([0-5]\d)(?:\s?([ap])\.?m\b\.?)?"
_FROM_TO = re.compile(
    rf"(?<![\d:]){_CLOCK}(?: [A-Z]{{2,4}})?\s?(?:[-–—]|(?:to|until|till|and)\s)\s?{_CLOCK}(?![\d:])", re.IGNORECASE
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_ANNIVERSARY = re.compile(rf"\b(?:({'|'.join(_ORDINALS)})(?: \(\w+\))?|(\d\d?)(?:st|nd|rd|th)) anniversary", re.I)
_TIME_UNIT = re.compile(rf"\b({'|'.join(TIME_UNITS.values())})s\b", re.IGNORECASE)
_UNIT_LETTERS = {name: letter for letter, name in TIME_UNITS.items()}
_GRADE = re.compile(r"\b([A-Za-z]{1,10})-?(\d{1,2})\b(?![-.]\d)")


class Typed(NamedTuple):
    start: int
    end: int
    value: Value | None
    """`None` for a date whose day and month could be either way round."""
    unit: str | None = None


class Context(NamedTuple):
    """What the rest of the file says about how to take a value."""

    day_first: bool | None = None
    heading: str = ""
    """Of the table that the value is in, where "in millions" would stand."""
    label: str = ""
    """Of the value's field."""


def values_in(column: Column, text: str, context: Context) -> list[Typed]:
    """In order."""
    if column.type == "date":
        found = list(_dates(text, context))
    else:
        found = list({"duration": _durations, "number": _numbers}[column.type](column, text, context))
    return sorted(found, key=lambda one: one.start)


def _dates(text: str, context: Context) -> Iterator[Typed]:
    for start, end, value in dates_in(text):
        if value is None and context.day_first is not None:
            value = str(day_in(text[start:end], day_first=context.day_first) or "") or None
        yield Typed(start, end, value)
    if context.label and re.fullmatch(r"[12]\d{3}", text):
        yield Typed(0, len(text), text)


def _durations(column: Column, text: str, context: Context) -> Iterator[Typed]:
    named = _TIME_UNIT.search(context.label.replace("_", " "))
    for figure in figures_in(text):
        if isinstance(figure, Duration):
            yield Typed(figure.start, figure.end, figure.iso)
        elif figure.value >= 0 and context.label and (figure.unit == "m" or (named and not figure.unit)):
            unit = _UNIT_LETTERS[named[1].lower()] if named and not figure.unit else "TM"
            yield Typed(figure.start, figure.end, Duration(0, 0, ((figure.value, unit),)).iso)
    for found in _ANNIVERSARY.finditer(text):
        yield Typed(*found.span(), f"P{int(found[2]) if found[2] else _ORDINALS.index(found[1].lower()) + 1}Y")
    for found in _FROM_TO.finditer(text):
        hours, minutes = divmod(_minutes(*found.groups()[3:]) - _minutes(found[1], found[2], found[3] or found[6]), 60)
        # An earlier time may be on any later day.
        if hours >= 0 and (hours or minutes):
            yield Typed(*found.span(), f"PT{f'{hours}H' * bool(hours)}{f'{minutes}M' * bool(minutes)}")


def _minutes(hour: str, minute: str, half: str | None) -> int:
    return (int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)) * 60 + int(minute)


def _numbers(column: Column, text: str, context: Context) -> Iterator[Typed]:
    asked = _TIME_UNIT.search(f"{column.question} {column.name.replace('_', ' ')}")
    stated = stated_scale(context.label) or stated_scale(context.heading) or 1
    for figure in figures_in(text):
        if isinstance(figure, Number):
            # Such a table also has years, shares of a whole and prices in cents.
            is_scaled = figure.scale == 1 and figure.unit != "%" and figure.step > Decimal("0.01")
            is_year = re.fullmatch(r"(?:19|20)\d\d", text[figure.start : figure.end])
            scale = stated if is_scaled and not is_year else 1
            yield Typed(figure.start, figure.end, as_number(figure.value * scale), figure.unit)
        elif asked:
            amount = figure.seconds / seconds_in(_UNIT_LETTERS[asked[1].lower()])
            yield Typed(
                figure.start, figure.end, as_number(round(amount, 4) if amount < 10**20 else amount), asked[0].lower()
            )
    # SEV-2 for a severity, and P1 in a field that is called Priority.
    words = re.findall(r"[a-z]+", f"{column.name} {column.question}".lower())
    for grade in _GRADE.finditer(text):
        letters = grade[1].lower()
        if (context.label and not grade.start()) or (len(letters) > 2 and any(w.startswith(letters) for w in words)):
            yield Typed(*grade.span(), int(grade[2]))
