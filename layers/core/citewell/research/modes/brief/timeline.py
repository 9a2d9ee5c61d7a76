"""The events that the files date, in order."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from citewell.research.answers.outline import Line, Part
from citewell.research.modes.brief.sentences import Sentence, sentences_of
from citewell.research.modes.brief.summary import passages_on, telling
from citewell.research.plans.plan import Brief
from citewell.search.view import View
from citewell.text.dates import MONTHS, dates_in, first_day
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.folding import plain
from citewell.work.budget import Budget

_MOST_EVENTS, _MOST_UNASKED = 150, 30
_FILES_BY_THE_HOUR = 3
_OPENING_PASSAGES = 4
_WORDS_OF_AN_EVENT = 2
_MONTH = r"(?P<month>[A-Z][a-z]{2,8})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_WITHOUT_A_YEAR = [
    re.compile(rf"(?<![\w.,:]){form}")
    for form in (rf"{_DAY} (?:of )?{_MONTH}", rf"{_MONTH}\.? {_DAY}(?![\w:%]|[.,]\d)")
]
_A_YEAR = re.compile(
    r"(?:^|\b(?i:in|since|by|until|during) (?:early |late |mid-)?)((?:1[6-9]|20)\d\d)(?=[,.:;]?(?: |$))"
)
_OPENS_WITH_A_DATE = re.compile(r"\W*(?:On )?(?:\w+day,? )?(?:\d|[A-Z][a-z]{2,8}\.? \d)")
_A_VERSION = re.compile(r"\b\d{4}\.(?:\d\.\d\d?|\d\d\.\d)\b")
_EVENING, _MORNING = "18:00", "06:00"
_A_TIME = re.compile(r"\W*(?:[Aa]t |[Aa]round )?(?:[\d-]{10}[ T])?([0-2]?\d):([0-5]\d)(?::\d\d)? ?(?i:([ap])\.?m?\b)?")


def timeline(
    files: Sequence[range], brief: Brief, matter: str, view: View, budget: Budget, *, is_asked_for: bool
) -> list[Part]:
    """Every dated sentence, or where those are too many, each file at its own date."""
    events: list[Line] = []
    unclear: list[Part] = []
    is_by_file = len(files) > _MOST_EVENTS or not is_asked_for
    for rows in () if is_by_file else files:
        passages, own = passages_on(matter, rows, view, budget), view.attributes_at(rows.start).date
        found = list(_events(passages, own, by_the_hour=len(files) <= _FILES_BY_THE_HOUR))
        if own and not any(line.label.startswith(own) for line in found) and (len(files) > 1 or not found):
            found.append(_lead(passages, own, budget))
        events += [line for line in found if line.label and _is_within(line.label, brief)]
        if count := sum(not line.label for line in found):
            note = f"Dates in {passages[0].path} whose year, or order of day and month, is not clear: {count}."
            unclear.append(
                Part(kind="gap", note=f"{note} The timeline leaves them out.", rests_on=[passages[0].origin])
            )
    dated = {rows: day for rows in files if (day := view.attributes_at(rows.start).date) and _is_within(day, brief)}
    note = ""
    if is_by_file or (len(events) > _MOST_EVENTS and len(dated) > _FILES_BY_THE_HOUR):
        if not is_asked_for and not 1 < len(dated) <= _MOST_UNASKED:
            return []
        latest = sorted(dated, key=dated.__getitem__)[-_MOST_EVENTS:]
        events = [
            _lead([view.evidence(row) for row in rows[:_OPENING_PASSAGES]], dated[rows], budget) for rows in latest
        ]
        note, unclear = "Each file that has a date of its own stands once, at that date.", []
    distinct = {(line.label, plain(line.quote.text)): line for line in events}
    # Within a day, one file's own order is surer than a clock that may not say "pm".
    events = sorted(distinct.values(), key=lambda line: line.label if files[1:] else line.label[:10])
    if max(len(events), len(dated) if note else 0) > _MOST_EVENTS:
        note = f"{note} Only the latest {_MOST_EVENTS} are given: name a period for earlier ones.".strip()
    if not events:
        return [Part(kind="gap", note="No dated event was found, so there is no timeline."), *unclear]
    return [Part(kind="timeline", lines=events[-_MOST_EVENTS:], note=note), *unclear]


def _lead(passages: Sequence[Evidence], day: str, budget: Budget) -> Line:
    sentences = telling(passages[:_OPENING_PASSAGES], 1, budget)
    return Line(quote=sentences[0].quote if sentences else excerpts(passages[0])[0], label=day)


def _is_within(label: str, brief: Brief) -> bool:
    day = date.fromisoformat(first_day(label[:10]))
    fits = [(period.first or date.min) <= day <= (period.last or date.max) for period in brief.periods]
    return any(fits) if fits and all(period.first and period.last for period in brief.periods) else all(fits)


def _events(passages: Sequence[Evidence], own: str | None, *, by_the_hour: bool) -> Iterator[Line]:
    """The label is the date, and empty for one that is not clear. A date in a heading or a field dates what follows."""
    known, heading, pending, clock, last_hour = own, None, "", "", ""
    for sentence in sentences_of(passages):
        if sentence.label != heading and not sentence.is_field:
            heading = sentence.label
            above = _dates(heading, known)
            known = (above and above[0]) or known
            pending, clock = (above[0] or "") if above else "", _time(heading)
            last_hour = "" if above else last_hour
        days = _dates(sentence.quote.text, known)
        hour, clock = (_time(sentence.words) or clock) if by_the_hour else "", ""
        is_event = _tells_of_something(sentence)
        # A day that a sentence only mentions is not the day of the lines after it.
        if not is_event or hour or not known or _OPENS_WITH_A_DATE.match(sentence.words):
            known = next((day for day in days if day and day[7:]), known)
        if hour and not days and known and known[7:] and last_hour >= _EVENING and hour < _MORNING:
            known = (date.fromisoformat(known) + timedelta(days=1)).isoformat()
        last_hour = hour or last_hour
        if not is_event:
            pending = next(filter(None, days), pending)
            continue
        days = days or ([pending] if pending else [known] if hour and known and known[7:] else [])
        pending = ""
        for day in dict.fromkeys(days):
            yield Line(quote=sentence.quote, label=f"{day} {hour}" if day and day[7:] and hour else day or "")


def _tells_of_something(sentence: Sentence) -> bool:
    """Not so "Date: 4 March 2025"."""
    words = re.findall(r"[^\W\d_]{3,}", sentence.quote.text)
    is_header = re.match(r"\W*(?:date|sent|created|updated|published)\W*:", sentence.quote.text, re.IGNORECASE)
    return not is_header and sum(word.lower() not in MONTHS for word in words) >= _WORDS_OF_AN_EVENT


def _dates(text: str, known: str | None) -> list[str | None]:
    """`None` for one that is not clear. A day with no year is taken as the nearest to the date that is known."""
    text = _A_VERSION.sub("~", text)
    spans = dates_in(text)
    found: dict[int, str | None] = {span.start: span.value for span in spans}
    for span in spans:
        text = text[: span.start] + "~" * (span.end - span.start) + text[span.end :]
    near = next(filter(None, found.values()), known)
    for match in (match for form in _WITHOUT_A_YEAR for match in form.finditer(text)):
        if month := MONTHS.get(match["month"].lower()):
            found[match.start()] = near and _nearest(month, int(match["day"]), near)
    years = {match.start(): match[1] for match in _A_YEAR.finditer(text)} if not found else {}
    return [day for _, day in sorted({**found, **years}.items())]


def _nearest(month: int, day: int, known: str) -> str | None:
    around, days = date.fromisoformat(first_day(known if known[4:] else f"{known}-07")), []
    for year in (around.year - 1, around.year, around.year + 1):
        with suppress(ValueError):
            days.append(date(year, month, day))
    return min(days, key=lambda one: abs(one - around)).isoformat() if days else None


def _time(text: str) -> str:
    if not (match := _A_TIME.match(text)):
        return ""
    hour = int(match[1]) % 12 + 12 * (match[3].lower() == "p") if match[3] else int(match[1])
    return f"{hour:02}:{match[2]}"
