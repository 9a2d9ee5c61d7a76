"""Which fiscal year a date is in. One retailer's fiscal 2022 ends in January 2023, and another's in January 2022."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from citewell.text.changes import is_past
from citewell.text.dates import dates_in
from citewell.text.evidence import Evidence
from citewell.text.sentences import sentence_spans

NAMED = re.compile(r"\b(?:fiscal(?: years?)?|financial years?|fy) ?['’]?((?:19|20)?\d\d)\b(?![/–-]\d\d\b)", re.I)
_YEAR_END = re.compile(
    r"\b(?:years?|5[23][- ]weeks?|(?:twelve|12) months)\b[^.\n|]{0,25}?\bend(?:ed|ing|s)\b.{0,28}", re.I
)
_ENDED = re.compile(r"\bended\b.{0,28}", re.I)
_DEFINED = re.compile(
    r"\W{1,3}(?:(?:which|that|is|was|means|refers to|the|our|fiscal|year|period|5[23].weeks?) )*end\w+ (?:on )?"
)
_CALLED = re.compile(r",? (?:\(|(?:is |are )?(?:referred to|known) as |or )\W?")
_FORECAST = re.compile(r"expect|outlook|guidance|plan", re.I)
_REPORT = re.compile(r" (?:\w+ )?(?:results|report)\b", re.I)
# A year of 52 or 53 weeks may end a few days into the next month.
_SLACK = timedelta(days=7)
_EITHER_WAY = (1, 2)


class Calendar(NamedTuple):
    """What a file says of its fiscal years."""

    last_month: int | None = None
    lag: int | None = None
    """1 where a year goes by the calendar year before the one in which it ends, and 0 where it goes by that one."""
    told: Mapping[int, int] = {}
    """How often it speaks of each fiscal year in the past."""
    until: date | None = None
    """The end of the latest period that it reports on."""

    def year_of(self, day: date, latest: date) -> int | None:
        """`latest` is the table's last date. None when the file does not settle it."""
        month, lag = self.last_month or (latest - _SLACK).month, self.lag
        if lag is None and month in _EITHER_WAY:
            # A report speaks of its own year, whatever it calls it.
            own, before, earlier = (self.told.get(_ends_in(self.until or latest, month) - n, 0) for n in range(3))
            lag = 0 if own > before / 4 else 1 if own <= before / 10 and before + min(earlier, before) > 1 else None
            if lag is None:
                return None
        return _ends_in(day, month) - (lag or 0)


def calendar_of(passages: Iterable[Evidence]) -> Calendar:
    months, told = Counter[int](), Counter[int]()
    lags: set[int] = set()
    ended = []
    for passage in passages:
        text = passage.text
        months.update((day - _SLACK).month for found in _YEAR_END.findall(text) for *_, day in days_in(found)[:1])
        ended += [day for found in _ENDED.findall(text) for *_, day in days_in(found)[:1]]
        for span in sentence_spans(text) if NAMED.search(text) else ():
            sentence = text[slice(*span)]
            is_told = not passage.has_row(*span) and not _FORECAST.search(sentence)
            for named in NAMED.finditer(sentence):
                year = year_named(named)
                told[year] += is_told * (is_past(sentence) + 2 * bool(_REPORT.match(sentence, named.end())))
                for start, end, day in days_in(sentence):
                    if _DEFINED.fullmatch(sentence, named.end(), start) or _CALLED.fullmatch(
                        sentence, end, named.start()
                    ):
                        lags.add((day - _SLACK).year - year)
                        months[(day - _SLACK).month] += 1
    lag = min(lags) if lags in ({0}, {1}) else None
    return Calendar(max(months, key=months.__getitem__, default=None), lag, told, max(ended, default=None))


def year_named(named: re.Match[str]) -> int:
    return int(named[1]) + 2000 * (len(named[1]) == 2)


def days_in(text: str) -> list[tuple[int, int, date]]:
    spans = (one for one in dates_in(text) if one.value and len(one.value) == len("2025-01-31"))
    return [(one.start, one.end, date.fromisoformat(str(one.value))) for one in spans]


def _ends_in(day: date, last_month: int) -> int:
    """The calendar year in which that day's fiscal year ends."""
    day -= _SLACK
    return day.year + (day.month > last_month)
