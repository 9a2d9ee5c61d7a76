"""The calendar dates that a text spells out, as people write them."""

import re
from datetime import date
from itertools import product
from typing import NamedTuple

from citewell.text.folding import fold
from citewell.text.language import language_of, writes_day_first

_NAMES = (
    "january jan januar janvier janv enero ene gennaio janeiro januari janner",
    "february feb februar fevrier fevr febrero febbraio fevereiro februari",
    "march mar marz mars marzo marco maart",
    "april apr avril abril abr aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug aout agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez decembre diciembre dicembre dezembro",
)
_RUSSIAN = (
    "январь января,февраль февраля,март марта,апрель апреля,май мая,июнь июня,июль июля,август августа,"
    "сентябрь сентября,октябрь октября,ноябрь ноября,декабрь декабря"
)
YEAR = re.compile(r"(?<![\d.,$])(?:19|20)\d\d(?!\d|[.,]\d)")
"""Four digits that are no part of a longer figure."""
MONTHS = {
    name: number
    for months in (_NAMES, _RUSSIAN.split(","))
    for number, names in enumerate(months, 1)
    for name in fold(names).split()
}
"""By folded name, in English and seven more European languages."""

_YEAR = r"(?P<year>[12]\d{3})"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:\s?(?:st|nd|rd|th|er|º)|\.)?"
_GAP = r"(?:,?\s{1,3}|[-/_,])"
_FORMS = [
    re.compile(rf"(?<![^\W_])(?<!\d[./:]){form}(?!\d|[./]\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<mark>[-/._])(?P<month>[01]?\d)(?P=mark)(?P<day>[0-3]?\d)",
        rf"{_YEAR}\s?[年년]\s?(?P<month>[01]?\d)\s?[月월](?:\s?(?P<day>[0-3]?\d)\s?[日일])?",
        rf"{_DAY}{_GAP}(?:day\s+)?(?:(?:of|de)\s+)?{_MONTH}{_GAP}(?:de\s+)?{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}\s?{_GAP}{_YEAR}",
        rf"{_YEAR}[-_ ]{_MONTH}[-_ ](?P<day>[0-3]?\d)",
        r"(?P<day>[0-3]?\d)-(?P<month>[a-z]{3})-(?P<year>\d\d)",
        # With dots the day comes first wherever dates are written so.
        rf"(?P<day>[0-3]?\d)\.\s?(?P<month>[01]?\d)\.\s?{_YEAR}",
        r"(?P<first>[0-3]?\d)(?P<mark>[-/_])(?P<second>[0-3]?\d)(?P=mark)(?P<year>[12]\d{3}|(?<=/)\d\d)",
        rf"{_MONTH}{_GAP}(?:(?:of|de)\s+)?{_YEAR}",
        rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?!-\d)",
    )
]
_ANY_YEAR = re.compile(r"[12]\d{3}|[-/]\d\d")
_BEFORE_A_YEAR, _AFTER_A_YEAR = 45, 20
_CENTURY_TURNS_AT = 69


class DateSpan(NamedTuple):
    start: int
    end: int
    value: str | None
    """`YYYY-MM-DD` or `YYYY-MM`. `None` when the day and the month could be either way round, as in 03/04/2025."""


def dates_in(text: str) -> list[DateSpan]:
    """In order. A year alone is not counted, since it looks like any other number."""
    found: list[DateSpan] = []
    taken = bytearray(len(text))
    for form, (at, end) in product(_FORMS, _around_years(text)):
        while match := form.search(text, at, end):
            values = set() if any(taken[match.start() : match.end()]) else _values(match.groupdict())
            if len(values) > 1 and writes_day_first(language_of(text)):
                values = _values({"year": match["year"], "day": match["first"], "month": match["second"]})
            if values:
                found.append(DateSpan(*match.span(), values.pop() if len(values) == 1 else None))
                taken[match.start() : match.end()] = b"\1" * len(match[0])
            at = match.end() if values else match.start() + 1
    return sorted(found)


def _around_years(text: str) -> list[tuple[int, int]]:
    """Every form has a year, and looking only there is several times as fast."""
    spans: list[tuple[int, int]] = []
    for year in _ANY_YEAR.finditer(text):
        start = max(year.start() - _BEFORE_A_YEAR, 0)
        spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, year.end() + _AFTER_A_YEAR))
    return spans


def as_date(text: str) -> str | None:
    """The date that a short field such as "Tue, 4 Mar 2025 09:00" or "2025" holds, if it holds just one."""
    if re.fullmatch(r"\s*[12]\d{3}\s*", text):
        return text.strip()
    found = dates_in(text[:200])
    return found[0].value if len(found) == 1 else None


def first_day(value: str) -> str:
    """A year or a month compares as its first day."""
    return value + "0000-01-01"[len(value) :] if re.fullmatch(r"\d{4}(?:-\d\d)?", value) else value


def _values(parts: dict[str, str | None]) -> set[str]:
    """Each real date that the parts could mean."""
    year = int(parts["year"] or 0)
    year += 0 if year > 99 else 1900 if year >= _CENTURY_TURNS_AT else 2000
    one, other = parts.get("first"), parts.get("second")
    values = set()
    for month, day in [(one, other), (other, one)] if one else [(parts["month"], parts.get("day"))]:
        number = int(month) if month and month.isdecimal() else MONTHS.get(fold(month or ""), 0)
        try:
            values.add(date(year, number, int(day or 1)).isoformat()[: 10 if day else 7])
        except ValueError:
            continue
    return values
