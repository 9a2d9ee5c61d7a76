"""Guesses at when an agreement starts and ends, and how long it runs.

An agreement is full of other dates and periods: those of the agreements that it refers to, of its covenants and of its
notices. The reader alone takes any of them, so the words around each value are weighed too.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from citewell.research.modes import weights
from citewell.research.modes.table.cells import Mark, Value
from citewell.research.modes.table.reading.labels import EXACT, LIKELY
from citewell.research.modes.table.reading.paper import THIS_AGREEMENT, Guess, Paper
from citewell.research.modes.table.reading.spans import from_fields
from citewell.research.modes.table.reading.typed import Context, Typed, values_in
from citewell.research.modes.table.values import comparable
from citewell.research.plans.columns import Column
from citewell.research.plans.senses import Clause
from citewell.text.proper_names import without_brackets

_READ = 3
_HOPELESS = -4
_BEFORE, _AFTER = 420, 110
_OPENING_CHARS, _CLOSING_CHARS = 1200, 1500


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_HINTS = {"date": _pattern(r"\d{4}|\d/\d"), "duration": _pattern(r"year|month|week|days?\b|anniversary")}
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\bInc|\bLtd)(?<!\bCo|\bNo)\.[”\"]?\s+(?=[A-Z(\d#*])")
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_SPELLED = re.compile(rf"\b(?:(?P<day_first>\d\d? ){_MONTH} |{_MONTH} \d\d?, ?)\d{{4}}")
_FILLER = r"(?:[\s:,|*]+(?:as|of|on|from|at|the|this|that|is|shall|will|be|date|and|including|midnight))*[\s:,|*]*$"
_ENDING = r"(?:expir\w+|terminates?|ends?|ending|ceases?|lapses?)"
_LASTING = (
    rf"\b(?:(?:shall|will) (?:\w+ ){{0,2}}?(?:{_ENDING}|continue|last|run|remain|be (?:valid|effective|binding))"
    r"|agreement (?:expire|terminate|continue)|expires|terminates|ends|continues|lasts|runs"
    r"|remains? (?:\w+ )?in (?:full )?(?:force|effect)|is valid"
    r"|in (?:full force and )?effect (?:for|until)|term (?:of (?:th\w+ \w+ )?)?(?:is|shall be|will be)|term of(?= $))\b"
)
# What stands before the value.
_SAYS = {
    "start": _pattern(rf"\b(?:effective|effect|into force|commenc\w+|start(?:s|ing)?|begin(?:s|ning)?){_FILLER}"),
    "end": _pattern(
        rf"\b(?:{_ENDING}|(?:effect|force|continues?|valid|runs?|from)\b[^.;]*\b(?:until|through|to)){_FILLER}"
    ),
    "term": _pattern(rf"{_LASTING}[^;]{{0,190}}$|\b(?:term|duration)[:|* ]+$"),
}
# The name that the file gives it, just after.
_CALLS = {
    "start": _pattern(r"^[^.;()]{0,12}\([^()]{0,40}(?:effective|commencement|start) date"),
    "end": _pattern(r"^[^.;()]{0,12}\([^()]{0,40}(?:expir\w+|end) date"),
    "term": _pattern(r"^[^.;()]{0,90}\([^()]{0,30}[“\"](?:initial |lease )?term\b|^ (?:initial )?term\b"),
}
_MADE = _pattern(rf"\b(?:made|entered into|dated?|executed|signed|as of){_FILLER}")
_OTHER_DOCUMENT = _pattern(
    r"\b(?:whereas|that certain|prior agreement|pursuant to (?:an?|the)|entered into an?)\b"
    r"|\b(?:the|an?|your|our) (?:(?!this )[\w-]+ ){1,7}(?:agreement|letter|plan|note|order)\b"
    r"[^.]{0,25}\b(?:dated|effective)\b"
)
_ITS_DUTIES = _pattern(r"\b(?:obligations?|duty|duties|(?:the|an?) (?:initial |fixed )?term|it)\b")
_FROM_ITS_START = _pattern(
    r"^\W*(?:period )?(?:from|after|following|of|commencing|beginning|starting)?[\w ]{0,22}?"
    r"(?:hereof|(?:effective|commencement|start|execution) date|date (?:of this|first|hereof))"
)
_AFTER_AN_EVENT = _pattern(
    r"^\W*(?:period )?(?:thereafter|(?:following|after|from|of)\b[^.;]{0,50}?"
    r"\b(?:terminat|expir|cessation|separation|resignation|occurrence|end of|notice|last))"
)
_NOTICE = _pattern(r"^\W*(?:\w+ ){0,2}(?:notice|prior|before|in advance|each|periods|terms)\b")
_DEADLINE_OR_RENEWAL = _pattern(r"\b(?:within|(?:renew|extend|surviv)\w*\b[^.;]{0,60}|successive|additional|further) $")
_RESTRICTS = _pattern(r"\b(?:(?:shall|will) not|neither|not to|solicit\w*|compet\w+|standstill|severance|salary)\b")


class Candidate(NamedTuple):
    mark: Mark
    value: Typed
    signals: dict[str, float]


def labelled(paper: Paper, column: Column) -> list[Guess]:
    """A line such as "This agreement is dated 4 June 2021" looks like a field, and is none."""
    return [
        guess
        for guess in from_fields(paper, column)
        if guess.score >= EXACT
        and not any(THIS_AGREEMENT.search(paper.passages[one.passage].text, *one.quote) for one in guess.marks)
    ]


def guesses(paper: Paper, column: Column, clause: Clause) -> Iterator[Guess]:
    """The values compete with each other, and with none of them."""
    same: defaultdict[object, list[tuple[float, Candidate]]] = defaultdict(list)
    for one in candidates(paper, column, clause):
        key = one.value.value and comparable(column.type, one.value.value)
        same[key].append((math.exp(weights.odds(weights.CLAUSE, one.signals)), one))
    best = [max(own, key=lambda pair: pair[0]) for own in same.values()]
    for odds, one in best:
        score = math.log(odds / (1 + sum(other for other, rival in best if rival is not one)))
        if one.value.value:
            yield Guess(score, [one.mark], one.value.value)
        elif dated := _as_the_file_spells_dates(paper, column, one.mark):
            yield Guess(min(score, LIKELY), [one.mark], dated)
        else:
            yield Guess(score, [])


def _as_the_file_spells_dates(paper: Paper, column: Column, mark: Mark) -> Value | None:
    """Who writes "June 4, 2021" likely means that by 6/4/21. It is never more than doubtful."""
    orders = {bool(one["day_first"]) for passage in paper.passages for one in _SPELLED.finditer(passage.text)}
    found = values_in(column, paper.words(mark), Context(orders.pop())) if len(orders) == 1 else []
    return found[0].value if found else None


def candidates(paper: Paper, column: Column, clause: Clause) -> list[Candidate]:
    """The likeliest by their words, with what the reader makes of each."""
    found = [
        Candidate(paper.mark(number, one[:2]), one, _signals(paper, number, one, clause))
        for number, passage in enumerate(paper.passages)
        if _HINTS[column.type].search(passage.text)
        for one in values_in(column, passage.text, paper.context(number))
    ]
    # The day on which it was made is its start only if it names no other.
    starts = {
        one.value.value for one in found if one.signals["own"] and one.signals["says"] > one.signals["other_document"]
    }
    for one in found if clause == "start" and starts else ():
        one.signals["starts_otherwise"] = one.value.value not in starts and not one.signals["called"]
    odds = [weights.odds(weights.CLAUSE, one.signals) for one in found]
    best = [found[at] for at in sorted(range(len(found)), key=lambda at: -odds[at])[:_READ] if odds[at] > _HOPELESS]
    pairs = [(column.question, paper.passages[one.mark.passage].text[slice(*one.mark.quote)]) for one in best]
    for (mark, _, signals), reading in zip(best, paper.models.reader.read(pairs, paper.budget), strict=True):
        start, end = (at - mark.quote[0] for at in mark.words)
        around = (span.margin for span in reading.spans(2) if span.start < end and start < span.end)
        signals["margin"] = min(max([reading.margin(start, end), *around, -10]), 10) / 10
    return best


def _signals(paper: Paper, number: int, one: Typed, clause: Clause) -> dict[str, float]:
    passage, last = paper.passages[number], paper.passages[-1]
    text, at = passage.text, passage.start + one.start
    written = _SENTENCE_END.split(text[max(one.start - _BEFORE, 0) : one.start])[-1]
    rest = _SENTENCE_END.split(text[one.end : one.end + _AFTER])[0]
    before, after = re.sub(r"\s+", " ", written), re.sub(r"\s+", " ", rest)
    bare = re.sub(r"\(\.*\) ?", "", without_brackets(before))
    is_start, is_term = clause == "start", clause == "term"
    is_alone = not written.rpartition("\n")[2].strip() and text[one.end : one.end + 1] in ("", "\n")
    # As in: LEASE dated 4 June 2021 (this "Lease").
    is_own = bool(THIS_AGREEMENT.search(before) or (after.startswith(" (this") and THIS_AGREEMENT.search(after[:40])))
    return {
        "says": bool(_SAYS[clause].search(bare)),
        "called": bool(_CALLS[clause].search(after)),
        "own": is_own or (is_term and bool(_ITS_DUTIES.search(before))),
        "made": is_start and bool(_MADE.search(bare)),
        "opening": is_start and at < _OPENING_CHARS,
        "letter_date": is_start and is_alone and at < _OPENING_CHARS,
        "signed": is_start and at > last.end - _CLOSING_CHARS,
        "other_document": not is_term and bool(_OTHER_DOCUMENT.search(before[-200:])),
        "other_end": not is_term and any(_SAYS[other].search(bare) for other in {"start", "end"} - {clause}),
        "from_its_start": is_term and bool(_FROM_ITS_START.search(after)),
        "after_an_event": is_term and bool(_AFTER_AN_EVENT.search(after)),
        "notice_or_renewal": is_term and bool(_NOTICE.search(after) or _DEADLINE_OR_RENEWAL.search(bare)),
        "restricts": is_term and bool(_RESTRICTS.search(f"{before[-200:]} {after}")),
        "starts_otherwise": 0,
        "margin": 0,
    }
