"""A question across files, as the columns that it needs and what to work out from them.

Every word of the question must find its place. One with a part that is not understood is left to the other modes.
"""

import re
from datetime import date, timedelta
from typing import Any

from citewell.compute.values import as_json
from citewell.research.plans import cues
from citewell.research.plans.columns import Column, ColumnType, type_asked_by
from citewell.research.plans.plan import Across, Columns
from citewell.research.plans.senses import clause_of
from citewell.research.plans.things import singular
from citewell.text.figures import Duration, figures_in
from citewell.text.periods import periods_in
from citewell.text.places import place_named
from citewell.text.words import STOP_WORDS

_MAX_CHARS = 300


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


def _any(words: dict[str, str], name: str) -> str:
    return f"(?P<{name}>{'|'.join(words.values())})"


def _key(words: dict[str, str], written: str) -> str:
    return next(key for key, own in words.items() if re.fullmatch(own, written, re.IGNORECASE))


_OPS = {
    "sum": r"total|combined|sum\sof|overall",
    "mean": r"average|mean",
    "median": r"median",
    "max": r"highest|largest|biggest|greatest|maximum|longest|latest|last",
    "min": r"lowest|smallest|minimum|shortest|earliest|first|soonest",
}
_COMPARISONS = {
    "gte": r"at\sleast|no\sless\sthan",
    "lte": r"at\smost|no\smore\sthan|up\sto",
    "gt": r"(?:more|greater|higher|longer|larger)\sthan|over|above|exceeding|exceeds?",
    "lt": r"(?:less|lower|shorter|smaller)\sthan|under|below",
}
_IN_WORDS = {"gte": "at least", "lte": "at most", "gt": "over", "lt": "under", "eq": "exactly"}
_EVENTS = {
    "expiry": r"expir(?:es?|ed|ing)|end(?:s|ed|ing)?|r[ua]n(?:s|ning)?\sout|lapse[sd]?",
    "start": r"start(?:s|ed|ing)?|beg[aiu]n(?:s|ning)?|commenc(?:es?|ed|ing)|(?:takes?|took|taking)\seffect"
    r"|(?:bec[oa]mes?\s)?effective",
    "due": r"(?:falls?\s)?due",
}
_ALL = r"(?:(?:all|each|every|of|the|our|my|these|those)\s)*"
_THINGS = rf"{_ALL}(?P<things>(?:[\w-]+\s){{0,2}}?[\w-]+)"
_MEASURE = r"(?P<measure>[a-z][a-z-]*(?:\s[a-z-]+){0,3}?)"
_WHERE = r"(?:,?\s(?P<where>.+))"
_BY = (
    r"(?:,?\s(?:(?:are\sthere|do\swe\shave|grouped)\s)?(?:by|per|(?:for|under)\seach)\s"
    rf"{_MEASURE.replace('measure', 'by')})"
)
_WHAT = r"(?:what(?:['’]s|\sis|\sare|\swas|\swere)|calculate|give\sme|show)?\s?(?:the\s|our\s)?"
_COUNT = rf"(?:how\smany|count|{_WHAT}(?:total\s)?number\sof)"
_OVER = r"(?:across|of|for|in|over|from|under|among|on)"
_ASKS = [
    ("count", _pattern(rf"{_COUNT}\s{_THINGS}{_WHERE}")),
    ("count", _pattern(rf"{_COUNT}\s{_THINGS}{_WHERE}??{_BY}")),
    ("pick", _pattern(rf"which\s{_THINGS}\s(?:has|have|had)\sthe\s{_any(_OPS, 'op')}\s{_MEASURE}")),
    ("pick", _pattern(rf"which\s{_THINGS}\s(?:will\s)?{_any(_EVENTS, 'event')}\s(?:the\s)?{_any(_OPS, 'op')}")),
    ("pick", _pattern(rf"which\s{_THINGS}\s(?P<measure>lasts|lasted|runs|ran)\s(?:the\s)?{_any(_OPS, 'op')}")),
    ("list", _pattern(rf"(?:which|what|list|find|show(?:\sme)?|name)\s{_THINGS}{_WHERE}")),
    ("op", _pattern(rf"{_WHAT}{_any(_OPS, 'op')}\s(?:of\s)?{_ALL}{_MEASURE}\s{_OVER}\s{_THINGS}{_WHERE}??{_BY}?")),
    ("sum", _pattern(rf"(?:add\sup|sum(?:\sup)?)\s{_ALL}{_MEASURE}\s{_OVER}\s{_THINGS}{_WHERE}?")),
]
_LEAD = r"(?:(?:that|which|are|is|were|was|will|do|does|did|have|has|had|already|there|we)\s)*"
_NOT = r"(?P<negated>(?:not|(?:are|is|do|does)n['’]t)\s)?"
_LAW = _pattern(
    rf"""{_LEAD}{_NOT}(?:governed\s(?:by|under)|subject\sto|(?:falls?\s)?under|uses?)\s
    (?:(?:the\s)?laws?\sof\s(?:the\s)?(?:(?:state|commonwealth|province)\sof\s)?(?P<of>.+)|(?P<places>.+)\slaws?)"""
)
_WHEN = _pattern(rf"{_LEAD}(?:(?:due|set)\sto\s)?{_any(_EVENTS, 'event')}(?:\s(?P<period>.+))?")
_AMOUNT = _pattern(
    rf"""{_LEAD}(?:(?P<lasts>last(?:s|ed|ing)?|r[ua]n(?:s|ning)?)\s(?:for\s)?
    |(?:(?:with|whose|where|charges?|carry|an?|the)\s)*{_MEASURE}\s(?:(?:of|that|is|are|was)\s)*)
    (?:{_any(_COMPARISONS, "op")}\s)?(?P<figure>(?:[$€£\d]|\w+\s(?=minute|hour|day|week|month|year)).*)"""
)
_LAWS_THAT_INCLUDE = {"England": "England and Wales", "England and Wales": "England", "Wales": "England and Wales"}
_NO_MEASURE = frozenset({"mention", "contain", "name", "say", "cite", "list", "include", "involve", "report"})
_EXPIRY = "end or start + term"


class _NotUnderstood(Exception):
    pass


def across_files(question: str, today: date, *, among_earlier: bool = False) -> Columns | None:
    """`among_earlier`: it asks about the last answer's files, and need not name them."""
    text = re.sub(r"(?i),? (?:in total|altogether|in all)$", "", " ".join(question.split()).rstrip("?.! "))
    if among_earlier:
        text = re.sub(r"(?i)^(which|how many) ", r"\1 files ", text)
    for kind, pattern in _ASKS if len(text) <= _MAX_CHARS else ():
        # The words for the files end wherever the rest can be understood.
        for length in ("{0}", "{1}", "{2}"):
            if found := _pattern(pattern.pattern.replace("{0,2}?", length)).fullmatch(text):
                try:
                    return _Table(found["things"].lower().split(), today).of(kind, found.groupdict())
                except _NotUnderstood:
                    continue
    return None


class _Table:
    def __init__(self, things: list[str], today: date) -> None:
        if not STOP_WORDS.isdisjoint(things):
            raise _NotUnderstood
        self._things, self._noun, self._today = things, singular(things[-1]), today
        self._columns: dict[str, Column] = {}
        self._units: dict[str, str] = {}

    def of(self, kind: str, parts: dict[str, str | None]) -> Columns:
        op = _key(_OPS, written) if (written := parts.get("op")) else kind
        # "The total fee of the lease" is about one file.
        if kind in ("op", "sum") and self._noun == self._things[-1]:
            raise _NotUnderstood
        if kind == "pick" and op not in ("min", "max"):
            raise _NotUnderstood
        column = self._event(event) if (event := parts.get("event")) else None
        if measure := parts.get("measure"):
            column = self._measure(measure, "number")
            allowed = ("number", "duration", *["date"] * (op in ("min", "max")))
            if self._columns[column].type not in allowed:
                raise _NotUnderstood
        conditions = self._conditions(where) if (where := parts.get("where")) else []
        across = Across.model_validate(
            {
                "things": self._things,
                "op": op,
                "column": column,
                "names_the_file": kind == "pick",
                "group_by": self._measure(by, "text") if (by := parts.get("by")) else None,
                "filter": {"and": [one for one, _ in conditions]} if conditions else None,
                "units": self._units,
                "where": " and ".join(words for _, words in conditions),
            }
        )
        return Columns(columns=list(self._columns.values()), across=across)

    def _add(self, name: str, kind: ColumnType, question: str = "", formula: str | None = None) -> str:
        return self._columns.setdefault(name, Column(name=name, type=kind, question=question, formula=formula)).name

    def _law(self) -> str:
        return self._add("law", "place", "Which state's or country's law governs the agreement?")

    def _term(self) -> str:
        if self._noun in cues.AGREEMENTS | cues.ANY_FILE:
            return self._add("term", "duration", "How long does the agreement remain in effect?")
        return self._add("duration", "duration", f"How long did the {self._noun} last?")

    def _event(self, written: str) -> str:
        event = _key(_EVENTS, written)
        if event == "due":
            return self._add("due", "date", "When is payment due?" if self._noun == "invoice" else "When is it due?")
        if self._noun not in cues.AGREEMENTS | cues.ANY_FILE:
            raise _NotUnderstood
        start = self._add("start", "date", "What is the effective date of the agreement?")
        if event == "start":
            return start
        self._term()
        self._add("end", "date", "When does the agreement expire?")
        return self._add("expiry", "date", formula=_EXPIRY)

    def _measure(self, written: str, kind: ColumnType) -> str:
        """`kind` is its type unless its own words tell."""
        *words, last = written.lower().split()
        name = " ".join([*words, singular(last)])
        if re.fullmatch(r"last|lasted|run|ran", name):
            return self._term()
        if not (STOP_WORDS - {"of"} | _NO_MEASURE).isdisjoint([*words, last, singular(last)]):
            raise _NotUnderstood
        if name in ("amount", "value", "total", "total amount", "total value"):
            return self._add("total", "number", "What is the total amount?")
        question = f"What is the {name}?"
        own = "place" if name == "law" else type_asked_by(question)
        match clause_of(column := Column(name=name, question=question, type=kind if own == "text" else own)):
            case "law":
                return self._law()
            case "term":
                return self._term()
            case "start" | "end" as clause:
                return self._event(clause)
        # A file's own date and its like are recall's to filter and count by.
        if name in ("date", "year", "month", "quarter", "week", "day", "number"):
            raise _NotUnderstood
        return self._add(name, column.type, question)

    def _conditions(self, text: str) -> list[tuple[dict[str, Any], str]]:
        """An "and" may also be part of one: "England and Wales", "between 2024 and 2026"."""
        for gap in (*re.finditer(r"(?i),? (?:and|but) ", text), None):
            columns, units = dict(self._columns), dict(self._units)
            try:
                if gap is None:
                    return [self._condition(text)]
                return [self._condition(text[: gap.start()]), *self._conditions(text[gap.end() :])]
            except _NotUnderstood:
                self._columns, self._units = columns, units
        raise _NotUnderstood

    def _condition(self, text: str) -> tuple[dict[str, Any], str]:
        if found := _LAW.fullmatch(text):
            named = [
                place_named(re.sub(r"(?i) laws?$", "", one)) for one in (found["of"] or found["places"]).split(" or ")
            ]
            if len(places := list(filter(None, named))) < len(named):
                raise _NotUnderstood
            same = [*places, *filter(None, map(_LAWS_THAT_INCLUDE.get, places))]
            condition = {"field": f"cells.{self._law()}", "op": "in", "value": same}
            words = f"law is {'not ' * bool(found['negated'])}{' or '.join(places)}"
            return ({"not": condition} if found["negated"] else condition), words
        if found := _WHEN.fullmatch(text):
            return self._within(self._event(found["event"]), *self._days(found["event"], found["period"]))
        found = _AMOUNT.fullmatch(text)
        figures = figures_in(found["figure"]) if found else []
        if not (found and figures and figures[0][:2] == (0, len(found["figure"]))):
            raise _NotUnderstood
        figure, op = figures[0], _key(_COMPARISONS, found["op"]) if found["op"] else "eq"
        kind: ColumnType = "duration" if isinstance(figure, Duration) else "number"
        name = self._term() if found["lasts"] else self._measure(found["measure"], kind)
        # "Which reports mention 500" compares nothing.
        if self._columns[name].type != kind or not (found["op"] or found["lasts"] or " of " in text):
            raise _NotUnderstood
        if not isinstance(figure, Duration) and figure.unit:
            self._units[name] = figure.unit
        value = figure.iso if isinstance(figure, Duration) else as_json(figure.value)
        return {"field": f"cells.{name}", "op": op, "value": value}, f"{name} is {_IN_WORDS[op]} {found['figure']}"

    def _days(self, event: str, period: str | None) -> tuple[date | None, date | None]:
        if period is None:
            if event.lower() not in ("expired", "ended", "lapsed"):
                raise _NotUnderstood
            return None, self._today - timedelta(days=1)
        ahead = re.fullmatch(r"(?i)(?:with)?in (?:the (?:next|coming) )?(.+)", period)
        for one in figures_in(ahead[1]) if ahead else ():
            if ahead and isinstance(one, Duration) and one[:2] == (0, len(ahead[1])) and one.seconds < 10**10:
                return self._today, self._today + timedelta(seconds=int(one.seconds))
        for found in periods_in(period, self._today):
            is_whole = period[: found.start].strip().lower() in ("", "in", "on") and found.end == len(period)
            if is_whole and found.has_year and not found.is_fiscal:
                return found.first, found.last
        raise _NotUnderstood

    def _within(self, name: str, first: date | None, last: date | None) -> tuple[dict[str, Any], str]:
        ends = [(op, day.isoformat()) for op, day in (("gte", first), ("lte", last)) if day]
        words = (
            f"from {first} to {last}" if first and last else f"on or after {first}" if first else f"on or before {last}"
        )
        return {"and": [{"field": f"cells.{name}", "op": op, "value": day} for op, day in ends]}, f"{name} is {words}"
