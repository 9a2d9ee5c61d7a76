"""The periods that a question names in English: "in Q3 2025", "from May to July", "since 2023", "last week"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from citewell.text.dates import MONTHS, dates_in


class Period(NamedTuple):
    start: int
    end: int
    """Its place in the text, with the words that lead up to it: "in", "since", "from"."""
    first: date | None
    last: date | None
    """Both days belong to it. `None` is an open end."""
    has_lead: bool = False
    """It is worded as a time: "in 2025" or "last week", and not "Windows 2000" or "the Q3 plan"."""
    has_year: bool = True
    """Without one, as in "in October", it is the latest such period that has begun."""
    is_fiscal: bool = False
    """Then the days are those of the calendar year, and the real ones may differ by months."""

    def as_filter(self) -> dict[str, Any]:
        """The same period as a condition on a file's `date`."""
        ends = (("gte", self.first), ("lte", self.last))
        conditions = [{"field": "date", "op": op, "value": day.isoformat()} for op, day in ends if day]
        return {"and": conditions} if len(conditions) > 1 else conditions[0]


class _Unit(NamedTuple):
    """One year, quarter, month, week or day, or a run of them that ends today."""

    start: int
    end: int
    first: date
    last: date
    has_year: bool = True
    is_fiscal: bool = False
    is_relative: bool = False


_DAY = timedelta(days=1)
_MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": 0, "final": 0}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_STEPS = {"this": 0, "current": 0, "last": -1, "previous": -1, "prior": -1, "next": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY_NUMBER = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_FISCAL = r"(?P<fiscal>fy\s?|(?:fiscal|financial)\s+(?:year\s+)?)"
_YEAR = rf"(?:{_FISCAL}|calendar\s+year\s+)?(?P<year>(?:1[5-9]|20)\d\d|(?(fiscal)['’]?|['’])\d\d)"
_OF_YEAR = rf"(?:,?[\s-]?(?:of\s+|in\s+)?(?:{_YEAR}|(?P<step>this|last|next)\s+year))?"
_SPAN = r"(?P<span>day|week|fortnight|month|quarter|year)"
_COUNT = rf"(?P<count>[1-9]\d{{0,3}}|{'|'.join(_COUNTS)})"
# A figure that is part of a name, a version or an amount is no year.
_ALONE = r"(?<![\w#$€£])(?<![^\W\d][-./])(?<!\d[.,])(?:{})(?![\w%]|[.,]\d)"
_FORMS = [
    re.compile(_ALONE.format(form), re.IGNORECASE)
    for form in (
        rf"{_YEAR}[\s-]?(?P<part>[qh])(?P<number>[1-4])",
        rf"(?P<part>[qh])(?P<number>[1-4]){_OF_YEAR}",
        rf"(?P<ordinal>first|second|third|fourth|final|[1-4](?:st|nd|rd|th)|last(?=\s+\w+\s+of\b))"
        rf"[\s-](?P<part>quarter|half){_OF_YEAR}",
        rf"{_DAY_NUMBER}\s+(?:of\s+)?{_MONTH}{_OF_YEAR}",
        rf"{_MONTH}\s+{_DAY_NUMBER}{_OF_YEAR}",
        rf"(?:(?P<which>last|this)\s+)?{_MONTH}{_OF_YEAR}",
        rf"(?:last|past|previous)\s+{_COUNT}\s+{_SPAN}s?",
        rf"(?:past|(?<=the\s)last)\s+{_SPAN}(?!\s+of\b)",
        rf"(?P<step>{'|'.join(_STEPS)})\s+(?P<fiscal>(?:fiscal|financial)\s+)?{_SPAN}(?!\s+of\b)",
        r"(?P<word>today|yesterday|year[ -]to[ -]date|ytd)",
        r"(?P<decade>(?:1[5-9]|20)\d0)s",
        rf"{_YEAR}(?!-\d{{3}}\b|-\d{{5}})",
    )
]
_TO = r"\s*(?:to|through|thru|until|till|[-–—])\s*(?:the\s+)?(?:end\s+of\s+)?"
_RANGE = re.compile(_TO, re.IGNORECASE)
_LIST = re.compile(r"\s*(?:,|,?\s*(?:and|or|&))\s*(?:in\s+)?(?:the\s+)?", re.IGNORECASE)
# "3 to 9 May 2025" and "May 3-9, 2025" leave out the month of one end.
_DAYS_OF_A_MONTH = [
    re.compile(_ALONE.format(form), re.IGNORECASE)
    for form in (
        rf"{_DAY_NUMBER}(?:{_TO}|\s+and\s+)(?P<until>[0-3]?\d)(?:st|nd|rd|th)?\s+{_MONTH}{_OF_YEAR}",
        rf"{_MONTH}\s+{_DAY_NUMBER}(?:{_TO}|\s+and\s+)(?P<until>[0-3]?\d)(?:st|nd|rd|th)?{_OF_YEAR}",
    )
]
_LEAD = re.compile(
    r"""\b(?:(?P<since>since|(?:on|in)\s+or\s+after|starting(?:\s+(?:in|from|on))?|(?:no|not)\s+(?:earlier\s+than|before))
    |(?P<until>until|till|up\s+(?:to|until)|through|by|(?:on|in)\s+or\s+before|(?:no|not)\s+(?:later\s+than|after))
    |(?P<after>after|(?:later|newer)\s+than)|(?P<before>before|prior\s+to|(?:earlier|older)\s+than)|(?P<between>between)
    |in|on|during|from|for|of|over|within|throughout|dated)
    \s+(?:the\s+)?(?:(?:year|month)\s+(?:of\s+)?|(?P<edge>start|beginning|end)\s+of\s+(?:the\s+)?)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_TRAIL = re.compile(
    r"\s+(?:(?P<since>onwards?|(?:or|and)\s+(?:later|after)(?!\s+\w))|(?P<until>(?:or|and)\s+earlier))\b", re.IGNORECASE
)
_LEAD_CHARS = 60


def periods_in(text: str, today: date) -> list[Period]:
    """In order. Weeks begin on Monday. A date that could be either way round, as 03/04/2025, is left out."""
    units = _units(text, today)
    # In "October and November 2025" the year comes last.
    for index in reversed(range(len(units) - 1)):
        unit, later = units[index : index + 2]
        if not unit.has_year and _joined(text, unit, later, _RANGE, _LIST):
            units[index] = _latest(unit, later.last)._replace(has_year=later.has_year, is_fiscal=later.is_fiscal)
    periods: list[Period] = []
    while units:
        unit, previous = units.pop(0), periods[-1] if periods else None
        lead = _LEAD.search(text, max(previous.end if previous else 0, unit.start - _LEAD_CHARS), unit.start)
        if units and _joined(text, unit, units[0], _RANGE, *([_LIST] if lead and lead["between"] else [])):
            later = units.pop(0)
            if unit.has_year and not later.has_year:
                later = _latest(later, _months_on(unit.first, 12) - _DAY)
            unit = unit._replace(end=later.end, first=min(unit.first, later.first), last=max(unit.last, later.last))
        listed = bool(previous and previous.has_lead and _LIST.fullmatch(text, previous.end, unit.start))
        periods.append(_period(unit, lead, _TRAIL.match(text, unit.end), listed=listed))
    return periods


def _period(unit: _Unit, lead: re.Match[str] | None, trail: re.Match[str] | None, *, listed: bool) -> Period:
    said = {name for words in (lead, trail) if words for name, word in words.groupdict().items() if word}
    first, last = unit.first, unit.last
    if lead and lead["edge"] and said & {"since", "until", "after", "before"}:
        first, last = (last + _DAY, last) if lead["edge"].lower() == "end" else (first, first - _DAY)
    open_ended = {
        "since": (first, None),
        "until": (None, last),
        "after": (last + _DAY, None),
        "before": (None, first - _DAY),
    }
    days: tuple[date | None, date | None] = next((open_ended[way] for way in open_ended if way in said), (first, last))
    has_lead = bool(lead or trail) or listed or unit.is_relative
    start, end = lead.start() if lead else unit.start, trail.end() if trail else unit.end
    return Period(start, end, *days, has_lead, unit.has_year, unit.is_fiscal)


def _units(text: str, today: date) -> list[_Unit]:
    taken = bytearray(len(text))
    units = []
    for start, end, unit in _candidates(text, today):
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            units += [unit] if unit else []
    return sorted(units)


def _candidates(text: str, today: date) -> Iterator[tuple[int, int, _Unit | None]]:
    """The most specific first."""

    def matching(forms: list[re.Pattern[str]]) -> Iterator[tuple[int, int, _Unit]]:
        for match in (match for form in forms for match in form.finditer(text)):
            with suppress(ValueError, OverflowError):
                yield *match.span(), _unit(match, today)

    yield from matching(_DAYS_OF_A_MONTH)
    for start, end, value in dates_in(text):
        if value is None:
            yield start, end, None
        elif len(value) == len("YYYY-MM"):
            yield start, end, _Unit(start, end, *_months(date.fromisoformat(f"{value}-01"), 1))
        else:
            yield start, end, _Unit(start, end, date.fromisoformat(value), date.fromisoformat(value))
    yield from matching(_FORMS)


def _unit(match: re.Match[str], today: date) -> _Unit:
    """Raises `ValueError` when the words name no real period."""
    parts = {name: words.lower() for name, words in match.groupdict().items() if words}
    if parts.keys() & {"span", "word"}:
        return _Unit(*match.span(), *_relative(parts, today), is_fiscal="fiscal" in parts, is_relative=True)
    year = int(parts.get("year", parts.get("decade", "0")).lstrip("'’")) or today.year + _STEPS.get(
        parts.get("step", ""), 0
    )
    year += 2000 if year < 100 else 0
    if "month" in parts:
        if parts.keys() == {"month"} and not _is_month(match):
            raise ValueError(match[0])
        first = date(year, MONTHS[parts["month"]], int(parts.get("day", 1)))
        days = (first, first.replace(day=int(parts.get("until", first.day)))) if "day" in parts else _months(first, 1)
    elif "part" in parts:
        length = _MONTHS_IN["quarter" if parts["part"][0] == "q" else "half"]
        number = parts.get("number") or parts["ordinal"]
        place = _ORDINALS[number] if number in _ORDINALS else int(number[0])
        days = _months(date(year, ((place or 12 // length) - 1) * length + 1, 1), length)
    else:
        days = _months(date(year, 1, 1), 120 if "decade" in parts else 12)
    has_year = bool(parts.keys() & {"year", "decade", "step"}) or parts.get("which") == "this"
    unit = _Unit(
        *match.span(), min(days), max(days), has_year, "fiscal" in parts, bool(parts.keys() & {"step", "which"})
    )
    return unit if has_year else _latest(unit, today.replace(day=1) - _DAY if "which" in parts else today)


def _is_month(name: re.Match[str]) -> bool:
    """ "May" and "Jan" are other things too, so a name alone needs words of time beside it."""
    text = name.string
    lead = _LEAD.search(text, max(0, name.start() - _LEAD_CHARS), name.start())
    if re.match(r"['’]s|\s+[A-Z][a-z]", text[name.end() :]) or (lead and lead[0].lower().startswith("by")):
        return False
    joiner = rf"(?:{_RANGE.pattern}|{_LIST.pattern})"
    before = re.search(
        rf"(?:\b{_MONTH}|\d){joiner}$", text[max(0, name.start() - _LEAD_CHARS) : name.start()], re.IGNORECASE
    )
    return bool(lead or before or re.match(rf"{joiner}{_MONTH}\b", text[name.end() :], re.IGNORECASE))


def _relative(parts: dict[str, str], today: date) -> tuple[date, date]:
    if word := parts.get("word"):
        day = today - _DAY * (word == "yesterday")
        return (day if word.endswith("day") else date(today.year, 1, 1)), day
    days, months = _DAYS_IN.get(parts["span"], 0), _MONTHS_IN.get(parts["span"], 0)
    if "step" not in parts:
        words = parts.get("count", "1")
        count = int(words) if words.isdecimal() else _COUNTS.index(words) + 1
        return _months_on(today, -months * count) - _DAY * days * count, today
    step = _STEPS[parts["step"]]
    if days:
        first = today + _DAY * (days * step - (today.weekday() if days > 1 else 0))
        return first, first + _DAY * (days - 1)
    return _months(_months_on(today.replace(day=1), months * step - (today.month - 1) % months), months)


def _joined(text: str, unit: _Unit, later: _Unit, *joiners: re.Pattern[str]) -> bool:
    return any(joiner.fullmatch(text, unit.end, later.start) for joiner in joiners)


def _latest(unit: _Unit, day: date) -> _Unit:
    """The same part of the latest year in which it has begun by that day."""
    years = day.year - unit.first.year - ((unit.first.month, unit.first.day) > (day.month, day.day))
    last = _months_on(unit.last + _DAY, 12 * years) - _DAY
    first = _months_on(unit.first, 12 * years)
    return unit._replace(first=first, last=first if unit.first == unit.last else last)


def _months(first: date, count: int) -> tuple[date, date]:
    return first, _months_on(first, count) - _DAY


def _months_on(day: date, count: int) -> date:
    """The same day of that month, or its last."""
    year, month = divmod(day.year * 12 + day.month + count, 12)
    last = date(year, month + 1, 1) - _DAY
    return last.replace(day=min(day.day, last.day))
