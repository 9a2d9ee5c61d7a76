"""Decides which files are of the period that was asked for."""

from datetime import date
from functools import cache

from citewell.research.modes.recall.judge import Judge
from citewell.research.plans.selection import Selection
from citewell.search.filters import matcher
from citewell.text.dates import first_day
from citewell.text.periods import periods_in

_YEAR = 364


def in_period(request: Selection, judge: Judge, today: date) -> list[bool | None]:
    """For each file. `None` where its date is unknown, or too rough to tell by."""
    matches = matcher(request.filter)

    @cache
    def has(day: date) -> bool:
        return matches(judge.files[0].model_copy(update={"metadata": {"date": day.isoformat()}}))

    @cache
    def by_date(own: str) -> bool | None:
        first = date.fromisoformat(first_day(own))
        # A fiscal period is within a year of the calendar's.
        margin, length = _YEAR * request.is_fiscal, {len("YYYY"): _YEAR + 2, len("YYYY-MM"): 31}.get(len(own), 1)
        near = range(-margin, length + margin)
        days = (date.fromordinal(min(max(first.toordinal() + n, 1), date.max.toordinal())) for n in near)
        verdicts = {has(day) for day in days if request.is_fiscal or day.isoformat().startswith(own)}
        return verdicts.pop() if len(verdicts) == 1 else None

    def decide(number: int) -> bool | None:
        file = judge.files[number]
        judge.budget.check()
        opening = f"{file.path.replace('_', ' ')} {judge.opening(number)}" if request.is_fiscal else ""
        if named := [period.first for period in periods_in(opening, today) if period.is_fiscal and period.first]:
            return has(named[0])
        return by_date(file.date[:10]) if file.date else None

    return [decide(number) if request.filter else True for number in range(len(judge.files))]
