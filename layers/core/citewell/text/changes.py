"""The English words by which a text dates a rule, changes one, or only suggests one."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from citewell.text.dates import first_day
from citewell.text.figures import Duration, figures_in, is_money
from citewell.text.folding import plain
from citewell.text.periods import Period, periods_in


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_ENDED = (
    r"no longer|discontinu\w+|abolish\w+|revoked|rescinded|repealed|withdrawn|scrapped|suspended|waived|deleted"
    r"|(?:is|are|been|be) (?:now |hereby )?(?:cancell?ed|removed|dropped|ended|stopped|retired|lifted|eliminated)"
    r"|(?:has|have|will|are|re) (?:stop|end|ceas|drop)\w*|ceases?"
)
_MOVES = (
    r"ris(?:e|es|en|ing)|rose|rais\w+|increas\w+|decreas\w+|reduc\w+|lower(?:ed|ing|s)|cut(?:s|ting)?|falls?|drop\w*"
    r"|(?:go|goes|going|gone|went) (?:up|down)|bump\w+|extend\w+|shorten\w+|lengthen\w+|chang(?:e|es|ed|ing)|mov\w+"
    r"|postponed|delayed|slipped|pushed|rescheduled|brought forward|revised|updated|adjusted|switch\w+|doubl\w+|halved"
)
ENDS = _pattern(rf"\b(?:{_ENDED})\b")
CHANGES = _pattern(
    rf"\b(?:{_ENDED}|(?:{_MOVES})\b(?:[^.]|\.\d){{0,80}}?\b(?:to|until)|now|henceforth|going forward|instead of"
    r"|previously|formerly|(?:up|down) from|amended|replaced|replaces|substitut\w+|(?:shall|should|to"
    r"|now) (?:have )?read"
    r"|takes? over|taken over|succeeds|correction|actually|make (?:that|it)|(?:is|are) down to|effective immediately"
    r"|with immediate effect"
    r"|(?:as of|from|starting) today|new (?:\w+ ){1,3}(?:is|are|will be))\b"
)
SUGGESTS = _pattern(
    r"\b(?:propos(?:al|als|e|es|ed|ing)|suggest\w+|considering|thinking (?:of|about)|recommend(?:s|ed)? that|might"
    r"|could (?:we|be)|should we|what if|would like|(?:was|were) (?:rejected|turned down)"
    r"|not (?:yet )?(?:been )?approved)\b|\?\W*$"
)
DECIDES = _pattern(
    r"(?<!not )(?<!not yet )(?<!not been )\b(?:agreed|approved|resolved|decided|adopted|carried|passed)\b"
)
OPENS_WITH_A_START = _pattern(r"\W*(?:from|as of|starting|beginning|effective|with effect)\b")
ALLOWS_A_CHANGE = _pattern(
    rf"\b(?:can|may|must|should|never|not) (?:be |then |also )?(?:{_MOVES}|{_ENDED}|replaced)\b|^\W*(?:if|when|where"
    rf"|in the event|should)\b"
    rf"|\b(?:{_MOVES})\b.{{0,60}}\b(?:if|when|unless|after \w+ (?:year|month|week|day)s?)\b|^\W*after \w+ (?:year"
    rf"|month)"
)
KEEPS = _pattern(r"\b(?:unchanged|unaffected|in full force|(?:stays?|remains?) (?:the same|as)|no changes?|not chang)")
_PAST = _pattern(r"\b(?:was|were|had|did|rose|fell|grew|took|made|went|began|won|sold|paid|[a-z]{2,}[^e\W]ed)\b")
_PRESENT = _pattern(
    r"\b(?:is|are|am|be|been|has|have|must|may|shall|will|can|cannot|should|do|does|now|gets?|costs?|pays?|needs?)\b"
    r"|['’](?:re|ll|ve)\b"
)
_STARTS = _pattern(
    r"\b(?:effective(?: date)?|(?:with|takes?|taking|took|into|in) (?:effect|force)|valid|applies|applicable|adopted"
    r"|as (?:of|from)|from|since|starting|beginning|commencing|start date)\b[\s:*|]*(?:(?:on|from|in|as of|the) )*$"
)
_LAPSES = _pattern(
    r"\b(?:(?:valid|effective|applies|in force|in effect)\b.{0,40}\b(?:until|to|through)"
    r"|(?:superseded|withdrawn|replaced|repealed|retired) (?:on|as of|from|since))[\s:*]*$"
)
_LEAD_WORDS = _pattern(r"(?:(?:on|in|from|since|starting|until|through|of|the) )*")
_PART = r"section|clause|article|paragraph|regulation|rule|chapter|schedule|appendix|annex|item|§"
PARTS = _pattern(rf"(?<!\w)(?:{_PART})s?\.? ?(\d{{1,3}}(?:\.\d{{1,3}})*)")
NAMES_A_PART = _pattern(rf"\b(?:{_PART})s?\b")
OWN_NUMBER = _pattern(
    rf"(?m)^[#*\s]*(?:(?:{_PART}) ?(\d{{1,3}}(?:\.\d{{1,3}})*)(?=[.:) ]*(?:$|(?-i:[A-Z])|[-–—]))"
    rf"|(\d{{1,3}}(?:\.\d{{1,3}})+|\d{{1,3}}(?=[.)] )))"
)
REWRITES_A_PART = _pattern(
    rf"(?<!in )(?<!under )(?<!of )\b(?:{_PART}) ?[\d.]+(?: \([^()]*\))?(?: of [\w ]{{1,50}}?)? (?:(?:is|are|shall"
    rf"|will|be|has|been"
    r"|hereby|now) )+(?:deleted|replaced|revoked|repealed|withdrawn|struck|removed|reads?|amended (?:to read"
    r"|and restated))"
)
AMENDING = _pattern(
    rf"(?:\b(?:in|under) )?{PARTS.pattern}|^\W*\d+(?:\.\d+)*[.)] |\b(?:(?:is|are|shall|be"
    rf"|hereby) )+(?:deleted(?: in its entirety)?"
    r" and )?(?:replaced|amended|read)(?: (?:with|by|to read|so that|as follows|the following|striking))*"
    r"|\bas amended|and inserting"
)
"""The words of an amendment that say nothing of its subject."""
NUMBERED_PAPERS = (
    r"amendment|addendum|variation|notice|memo|circular|bulletin|update|version|revision|rev|issue|draft|no"
)
_NO_VALUE = _pattern(
    rf"{PARTS.pattern}|\b(?:{NUMBERED_PAPERS})\.? ?#?\d+|^\W*\d+(?:\.\d+)*[.)] |^\d+(?:\.\d+)+ (?=[A-Z])"
)
_TIMES = {
    "time": _pattern(r"\b\d{1,2}(?:[:.]\d\d)? ?[ap]\.?m\b|\b\d{1,2}:\d\d\b|\b(?:noon|midnight)\b"),
    "date": _pattern(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day(?!,? \d)"),
}
_QUOTED = re.compile(r"[\"“]([^\"“”\d]{1,40})[\"”]")
_BEFORE_THE_OLD = _pattern(
    r"\b(?:from|instead of|rather than|in place of|previously|formerly|currently|not|striking|deleting|replac(?:es?"
    r"|ing))"
    r"(?: the)?[\s\"“]*$|\(was $"
)
_AFTER_THE_OLD = _pattern(r"[^\"”\d]{0,20}[\"”]? (?:is|are|shall be) (?:hereby )?(?:deleted|replaced|changed|amended)")
_FAR_AHEAD = timedelta(days=300)


class Value(NamedTuple):
    start: int
    end: int
    kind: str
    """Only values of one kind take each other's place: money, a length of time, a date, a count or a unit."""
    key: object
    """The same for two spellings."""
    is_former: bool
    """It is what a change does away with, as in "from 3 to 2"."""


def is_past(sentence: str) -> bool:
    return bool(_PAST.search(sentence)) and not _PRESENT.search(sentence)


def start_in(text: str, written: str | None) -> Period | None:
    """When the text says that it takes effect. "From April" is the April nearest ahead of the day it was `written`."""
    return next((one for one in _periods(text, written) if _is_led_by(_STARTS, text, one) and one.first), None)


def end_in(text: str, written: str | None) -> date | None:
    """The last day on which the text says that it holds."""
    for one in _periods(text, written):
        is_a_range = one.first and one.last and re.search(r"\d (?:to|until|through|[-–]) ", text[one.start : one.end])
        if _is_led_by(_LAPSES, text, one) or (is_a_range and _is_led_by(_STARTS, text, one)):
            return one.last or one.first
    return None


def _periods(text: str, written: str | None) -> list[Period]:
    today = date.fromisoformat(first_day(written)) if written else date(2000, 1, 1)
    periods = periods_in(text, today) if re.search(r"\d|[a-z] [A-Z]|(?i:next) ", text) else []
    if not written:
        return [one for one in periods if re.search(r"\d{4}", text[one.start : one.end])]
    if all(one.has_year for one in periods):
        return periods
    ahead = {one.start: one for one in periods_in(text, today + _FAR_AHEAD)}
    return [one if one.has_year else ahead.get(one.start, one) for one in periods]


def _is_led_by(cue: re.Pattern[str], text: str, period: Period) -> bool:
    lead = _LEAD_WORDS.match(text, period.start)
    return bool(lead and cue.search(text[max(period.start - 70, 0) : lead.end()]))


def values_in(text: str, start: Period | None = None) -> list[Value]:
    """In order, without the numbers of clauses and the day on which the text takes effect, its `start`."""
    found: list[tuple[int, int, str, object]] = []
    rest = _NO_VALUE.sub(lambda match: "~" * len(match[0]), text)

    def take(first: int, last: int, kind: str = "", key: object = None) -> None:
        nonlocal rest
        found.extend([(first, last, kind, key)] if kind else [])
        rest = rest[:first] + "~" * (last - first) + rest[last:]

    if start:
        take(start.start, start.end)
    for kind, pattern in _TIMES.items():
        for match in pattern.finditer(rest):
            take(*match.span(), kind, plain(match[0]))
    # Without its small words, "from 3 May to 9 May" is two dates and no range.
    for one in periods_in(
        re.sub(r"\b(?:from|to|until|by|on|in)\b", lambda m: "~" * len(m[0]), rest), date(2000, 12, 31)
    ):
        if re.search(r"\d", words := text[one.start : one.end]):
            take(
                one.start,
                one.end,
                "year" if re.fullmatch(r"(?:[a-z]+ )*\d{4}", words) else "date",
                one.first or one.last,
            )
    for figure in figures_in(rest):
        if isinstance(figure, Duration):
            take(figure.start, figure.end, "length", figure.seconds)
        else:
            take(figure.start, figure.end, "money" if is_money(figure.unit) else figure.unit or "count", figure.value)
    for match in _QUOTED.finditer(rest):
        found += [] if "~" in match[1] else [(*match.span(1), "words", plain(match[1]))]
    return [
        Value(first, last, kind, key, bool(_BEFORE_THE_OLD.search(text[:first]) or _AFTER_THE_OLD.match(text, last)))
        for first, last, kind, key in sorted(found, key=lambda one: one[0])
    ]
