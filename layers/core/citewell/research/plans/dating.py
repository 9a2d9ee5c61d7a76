"""Which day's rule a question asks for."""

import re
from collections.abc import Sequence
from datetime import date

from citewell.shapes import Standing
from citewell.text.specifics import Specific

_SOUGHT: dict[Standing, str] = {
    "draft": r"draft|propos(?:al|ed|es?)",
    "future": r"upcoming|going to (?:be|change|rise)|will .*\b(?:change|rise|increase|become)|in (?:the )?future",
    "replaced": r"previous(?:ly)?|(?<!how )(?<!years )old|former(?:ly)?|original(?:ly)?"
    r"|(?<!is )(?<!be )(?<!are )used to|(?:older|earlier)(?! than)|before the (?:amendment|change|update|correction)",
}


def standing_sought(question: str) -> Standing:
    return next((name for name, cue in _SOUGHT.items() if re.search(rf"(?i)\b(?:{cue})\b", question)), "current")


def without_standing(question: str) -> str:
    """A rule does not call itself "the previous one"."""
    return re.sub(
        r"(?i)(?<=\bthe )(?:previous|old|former|original|earlier|upcoming) | (?:previously|originally)", "", question
    )


def the_period(specifics: Sequence[Specific]) -> Specific | None:
    """The one period that it names. "In October" may be any year's, and two periods are a comparison."""
    periods = [one for one in specifics if one.period]
    return periods[0] if len(periods) == 1 and periods[0].period and periods[0].period.has_year else None


def day_asked(specifics: Sequence[Specific], today: date) -> date | None:
    """A period's last day, unless that period is still running."""
    if not ((named := the_period(specifics)) and (period := named.period)):
        return None
    if period.first and period.last and period.first <= today <= period.last:
        return today
    return period.last or period.first


def without_period(question: str, named: Specific) -> str:
    lead = r"(?:\b(?:back|as|in|on|for|of|at|during|the|end|start) )*" if named.written[:1].isalnum() else ""
    rest = re.sub(rf"(?i){lead}{re.escape(named.written)},?", "", question, count=1)
    if re.search(rf"(?i)\bthe {re.escape(named.written)} \w", question):
        rest = question.replace(named.written, "", 1)
    return re.sub(r" (?=[?.,]|$)", "", " ".join(rest.split()))
