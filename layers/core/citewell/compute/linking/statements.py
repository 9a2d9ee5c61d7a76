"""Reading a question against statements, where a figure is known by its line, its column and its year."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.compute.linking.accounts import BALANCE
from citewell.compute.linking.finding import IDLE, Found, Place, find, places_of, respelled
from citewell.compute.linking.lines import MONTH_STEMS, YEAR, label_words, years_in
from citewell.compute.linking.ratios import defined_ratio
from citewell.compute.linking.readings import Prose, Reading, Source
from citewell.compute.programs import Arithmetic, Choice, Operation, Program
from citewell.text.figures import Number, figures_in

_MOVE = r"(?:increase|decrease|change|growth|decline|rise|fall|drop|reduction|movement|difference|variance)"
_MOVES = rf"(?:net |total |overall |absolute )??{_MOVE}(?:\s*(?:/|or)?\s*\(?{_MOVE}\)?)?"
_YEARLY = r"(?:year[- ](?:on|over|to)[- ]year |yoy )?"
_CUES: dict[Operation, str] = {
    "growth": rf"{_YEARLY}(?:(?:percent(?:age)?|%) (?:of )?{_MOVES}"
    rf"|{_MOVES},? (?:in percent(?:age)?|\(%\))(?! of)|growth(?: rate)?)"
    r"|by what percent(?:age)? did|\bgr[eo]w\b",
    "subtract": rf"{_YEARLY}{_MOVES}|\b(?:changed|increased|decreased|rose|fell)\b|how much (?:more|less|higher|lower)",
    "mean": r"\b(?:average|mean)\b",
    "add": r"\b(?:sum|total|combined|together)\b",
    "percent": r"(?:expressed )?as an? (?:percent(?:age)?|%|proportion|share|fraction)"
    r"|\(?in percentage\)?|percent(?:age)?(?: constitution)?|\bshare\b",
    "divide": r"(?:as a )?\b(?:ratio|proportion)\b",
}
_WHICH_YEAR = re.compile(r"\b(?:which|what) (?:fiscal |financial )?(?:years?|periods?|fy)\b", re.IGNORECASE)
_HIGH = r"\b(?:larger|largest|higher|highest|greater|greatest|bigger|biggest|most|more|maximum|above|exceed\w*)\b"
_LOW = r"\b(?:smaller|smallest|lower|lowest|least|less|lesser|fewer|fewest|minimum|below)\b"
_BOUND = r"\b(?:than|above|below|exceed\w*) $"
_MADE_OF = r"\b(?:is|was|are|were|comes?|came)(?: \w+){0,2}? (?:of|from|by|to)\b"
_JOINS: dict[Operation, str] = {
    "subtract": r"\b(?:and|than|versus|vs|compared (?:to|with)|to|from)\b",
    "add": r"\band\b",
    "mean": r"\band\b",
    "growth": r"\b(?:and|to)\b",
    "percent": rf"§|{_MADE_OF}|\b(?:over|to|out of|of|in|among|against)\b",
    "divide": rf"§|{_MADE_OF}|\b(?:over|to|out of|against|and)\b",
}
_ASKS_FOR_WORDS = re.compile(
    r"^\W*(?:why|who|where|when|which|is|are|does|do|did|was|were|has|how (?!much|many|.*\b(?:change|grow)\b))\b"
    r"|\bwhat (?:does|do|did|caused|led|drove)\b|\b(?:reasons?|consists?|compris\w+|defin\w+|explain|describe)"
    r"\b|\b(?:components?)\b",
    re.IGNORECASE,
)
_RANGE = re.compile(r"\d\s*(?:-|–|to|through)\s*\D{0,20}(?:\d\d?, )?\d{4}|\bbetween\b", re.IGNORECASE)
_COUNT_OF_YEARS = re.compile(
    r"\b(?:(?:last|past) )?(\d|two|three|four|five)[- ](?:fiscal )?years?(?: period)?\b", re.IGNORECASE
)
_MAX_LINES = 20
_SPELLED = {"two": 2, "three": 3, "four": 4, "five": 5}


class _Operands(NamedTuple):
    found: list[Found]
    score: float


def read_statements(question: str, sources: Sequence[Source], passages: Sequence[Prose]) -> list[Reading]:
    """Every way to read it. Where figures fit equally, each gives a reading with the same score."""
    places = places_of(sources, passages, question)
    question = re.sub(
        r"(?i)\bover(?= (?:the |both |all )?(?:last |past )?(?:\w+[- ])?(?:fiscal )?(?:years?|periods?|\d{4})\b)",
        "in",
        respelled(question, places),
    )
    if not places:
        return []
    if which := _WHICH_YEAR.search(question):
        return list(_which_year(_without(question, which), places))
    if _ASKS_FOR_WORDS.search(question):
        return []
    readings = list(_looked_up(question, places))
    for op, cue in _CUES.items():
        for found in list(re.finditer(cue, question, re.IGNORECASE))[:2]:
            rest = _without(question, found, "§" if found[0].lower().startswith(("as a", "expressed")) else "")
            credit = 0.9 + 0.35 * (op == "growth") * (1 + 3 * ("percent" in label_words(found[0])))
            if op == "divide" and re.search(r"(?i)\bin percent", rest):
                continue
            if op == "percent":
                rest = re.sub(r"(?i)\b(?:ratio|proportion|percentage)\b", " ", rest)
            if re.search(r"(?i)much (?:less|lower)", found[0]):
                rest = " than ".join(rest.split(" than ", 1)[::-1])
            for reading in (
                *_over_years(op, rest, places),
                *_of_two(op, rest, places),
                *_of_several(op, rest, places),
                *_of_section(op, rest, places),
            ):
                readings.append(reading._replace(score=reading.score + credit))
    return readings + list(defined_ratio(question, places))


def _without(text: str, found: re.Match[str], mark: str = "") -> str:
    return f"{text[: found.start()]} {mark} {text[found.end() :]}"


def _years(text: str, place: Place) -> list[str]:
    """Those named. "2017-2019" is two, unless the table has that span as one column."""
    named = [part for year in years_in(text) for part in ([year] if year in place.years else year.split("-"))]
    return list(dict.fromkeys(named))


def _looked_up(question: str, places: list[Place]) -> Iterator[Reading]:
    words = label_words(question)
    for place in places:
        years = _years(question, place)
        if len(years) < 2 and (found := find(place, words, years[0] if years else None)):
            for figure in (found.figure, *found.rivals):
                if figure.program.kind == "cell":
                    is_loose = len(figure.row.core - IDLE - set(words)) > len(figure.row.core.intersection(words))
                    yield Reading(figure.program, found.score, is_look_up=True, label=figure.name, is_loose=is_loose)


def _which_year(rest: str, places: list[Place]) -> Iterator[Reading]:
    bound = next((one for one in figures_in(rest) if re.search(_BOUND, rest[: one.start], re.IGNORECASE)), None)
    if isinstance(bound, Number):
        rest = f"{rest[: bound.start]} {rest[bound.end :]}".replace(" than ", " ")
    high, low = re.search(_HIGH, rest, re.IGNORECASE), re.search(_LOW, rest, re.IGNORECASE)
    if (cue := high or low) is None or (high and low) or re.search(r"(?i)\bthan\b", rest):
        return
    words = label_words(_without(rest, cue))
    for place in places:
        years = _years(rest, place) or place.years
        for series in _series(words, years, [place], may_lack=not _years(rest, place)):
            among = {str(one.figure.year): one.figure.program for one in series.found}
            # With no scale of its own, a bound is counted as the table's figures are.
            than = (
                bound.value * (series.found[0].figure.scale if bound.scale == 1 and bound.value < 10**6 else 1)
                if isinstance(bound, Number)
                else None
            )
            if len(among) > 1:
                choice = Choice(pick="highest" if high else "lowest", among=among, than=than)
                yield Reading(choice, series.score + 1, label=_named(series))


def _over_years(op: Operation, rest: str, places: list[Place]) -> Iterator[Reading]:
    if op in ("percent", "divide") and len(years_in(rest)) != 2:
        return
    counted = _COUNT_OF_YEARS.search(rest)
    words = label_words(_without(rest, counted) if counted else rest)
    count = counted and (_SPELLED.get(counted[1].lower()) or int(counted[1]))
    for place in places:
        years = _years(rest, place)
        if op in ("growth", "subtract"):
            if len(years) == 1 and years[0].isdigit():
                years.append(str(int(years[0]) - 1))
            years = sorted(years or (place.years[-count:] if count else place.years), reverse=True)
            years = [years[0], years[-1]] if count and years else years[:2] if not _years(rest, place) else years
            if len(years) != 2:
                continue
        elif op in ("mean", "add"):
            if len(years) == 2 and _RANGE.search(rest) and all(map(str.isdigit, years)):
                years = [str(year) for year in range(int(min(years)), int(max(years)) + 1)]
            if op == "mean" and len(years) == 1 and years[0].isdigit() and BALANCE.search(rest):
                # A balance's average over a year is that of its opening and its close.
                years.append(str(int(years[0]) - 1))
            if not years and (op == "mean" or count or re.search(r"(?i)\b(?:both|all|across)\b.*\byears\b", rest)):
                years = place.years[-count:] if count else place.years
        if len(years) > 1:
            elsewhere = (
                [place] if set(years) <= set(place.years) else [place, *(one for one in places if one is not place)]
            )
            for series in _series(words, years, elsewhere):
                yield Reading(
                    Arithmetic(op=op, of=tuple(one.figure.program for one in series.found)),
                    series.score,
                    label=_named(series),
                )


def _series(words: list[str], years: list[str], places: list[Place], *, may_lack: bool = False) -> Iterator[_Operands]:
    """One line in several years. A year that the first place lacks may be in another, under the same label."""
    found: list[Found] = []
    for year in years:
        having = [place for place in places if year in place.years or year == place.own_year]
        options = [
            one for place in (having[:1] if places[0] in having else having) if (one := find(place, words, year))
        ]
        if found:
            options = [one for one in options if one.figure.row.core == found[0].figure.row.core] or options
        if options:
            found.append(max(options, key=lambda one: one.score))
        elif not may_lack:
            return
    best = max((one.score for one in found), default=0)
    found = [one for one in found if one.score > best - 0.45] if may_lack else found
    if not found or any(one.score < best - 0.8 for one in found) or len({one.figure.is_percent for one in found}) > 1:
        return
    if len({one.figure.program for one in found}) < len(found):
        return
    score = min(one.score for one in found)
    yield _Operands(found, score)
    if any(one.rivals for one in found):
        yield _Operands([one._replace(figure=one.rivals[0]) if one.rivals else one for one in found], score)


def _of_two(op: Operation, rest: str, places: list[Place]) -> Iterator[Reading]:
    """Two lines or two columns, on either side of a joining word. Words on one side may hold for both."""
    joins = list(re.finditer(_JOINS[op], rest, re.IGNORECASE))
    for join in [one for one in joins if one[0] == "§"] or joins:
        sides = [rest[: join.start()], rest[join.end() :]]
        words = [label_words(side) for side in sides]
        if not all(set(own) - IDLE for own in words):
            continue
        for place in places:
            years = [_years(side, place) for side in sides]
            if any(len(own) > 1 for own in years) or (
                op == "growth" and not all(years) and not all(MONTH_STEMS & set(own) for own in words)
            ):
                continue
            year = [next(iter(own + other), None) for own, other in (years, years[::-1])]
            found = [find(place, own, when, other) for own, other, when in zip(words, words[::-1], year, strict=True)]
            if found[0] and found[1] and found[0].figure == found[1].figure:
                # One line's name is part of the other's.
                found = [find(place, own, when) for own, when in zip(words, year, strict=True)]
            first, second = found
            if (
                not first
                or not second
                or first.figure.program == second.figure.program
                or (not any(years) and first.figure.year != second.figure.year)
            ):
                continue
            covered = (set(words[0]) & first.figure.words) | (set(words[1]) & second.figure.words)
            repeated = len(set(words[0]) & set(words[1]) & first.figure.words & second.figure.words - IDLE)
            score = first.score + second.score - 0.9 - repeated * 0.5 if covered else 0
            is_inverted = op in ("percent", "divide") and re.search(r"(?i)^\W*what\s+of\b", rest) is not None
            pair = (
                [second, first]
                if is_inverted or op == "growth" or (join[0].lower() == "to" and op == "subtract")
                else [first, second]
            )
            for chosen in ([one.figure for one in pair], [(one.rivals or [one.figure])[0] for one in pair]):
                programs: tuple[Program, ...] = tuple(figure.program for figure in chosen)
                yield Reading(Arithmetic(op=op, of=programs), score, label="; ".join(figure.name for figure in chosen))


def _of_several(op: Operation, rest: str, places: list[Place]) -> Iterator[Reading]:
    """Three or more lines or columns in a list: "A, B and C"."""
    parts = [label_words(part) for part in re.split(r"(?<!\d),\s+(?:and\s+)?|\s+and\s+", rest)]
    every = [word for part in parts for word in part]
    for place in places if op in ("add", "mean") and len(parts) > 2 and len(years_in(rest)) < 2 else ():
        year = next(iter(_years(rest, place)), None)
        # Each part's own words choose it, and what the first and last share with all may only help.
        shared = [word for word in every if all(word not in part for part in parts[1:-1])]
        found = [one for part in parts if (one := find(place, part, year, shared)) and not one.rivals]
        if len({one.figure for one in found}) == len(parts) and len({one.figure.year for one in found}) == 1:
            program = Arithmetic(op=op, of=tuple(one.figure.program for one in found))
            score = sum(one.score for one in found) - 0.9 * (len(parts) - 1)
            yield Reading(program, score, label="; ".join(one.figure.name for one in found))


def _of_section(op: Operation, rest: str, places: list[Place]) -> Iterator[Reading]:
    """All the lines under a label that has no total of its own."""
    said = set(label_words(rest)) - IDLE
    for place in places if op in ("add", "mean") and len(years_in(rest)) < 2 else ():
        year = next(iter(_years(rest, place) or place.years[-1:]), None)
        lines = [
            one for one in place.figures if one.section.core - IDLE == said and one.year == year and not one.is_percent
        ]
        lines = [one for one in lines if not one.column.core] if len({one.column for one in lines}) > 1 else lines
        is_plain = len({one.column for one in lines}) == 1 and not any(one.row.core & {"total", "net"} for one in lines)
        if said and 1 < len(lines) <= _MAX_LINES and is_plain and all(one.row.core for one in lines):
            program = Arithmetic(op=op, of=tuple(one.program for one in lines))
            yield Reading(program, len(said) - 0.5, label="; ".join(one.name for one in lines))


def _named(series: _Operands) -> str:
    names = [one.figure.name for one in series.found]
    line = YEAR.sub("", names[0].rpartition(", ")[0] or names[0])
    return f"{line.strip(', ')}: {', '.join(str(one.figure.year or one.figure.name) for one in series.found)}".lstrip(
        ": "
    )
