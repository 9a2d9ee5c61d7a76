"""Guesses at a country, a state or a city."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from citewell.research.modes.table.cells import Mark
from citewell.research.modes.table.reading.labels import EXACT, LIKELY, words_of
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.plans.columns import Column
from citewell.text.places import places_in
from citewell.text.proper_names import NAME, has_legal_form

_GOVERNS = re.compile(r"\b(?:govern|constru|interpret|appl(?:y|ies)|subject to|control|determined|enforced)", re.I)
_LAW_OF = re.compile(
    r"\blaws?\b(?:\s*\([^()]*\)|,[^,.]{0,90},)?\s+(?:\w+\s+){0,5}?(?:of|in)\s+(?:the\s+)?"
    r"(?:(?:\w+\s+){0,3}?(?:state|commonwealth|province|republic|kingdom|duchy|emirate)\s+of\s+(?:the\s+)?)?$"
    r"|\b(?:governing law|law)[:|*\s]+$|\band\s+(?:of\s+)?the\s+(?:state|commonwealth|province)\s+of\s+$",
    re.IGNORECASE,
)
_ITS_LAW = re.compile(r"(?:['’]s)?\s+(?:(?:state|substantive|internal)\s+)?laws?\b", re.IGNORECASE)
_OF_A_COMPANY = re.compile(
    r"\b(?:organi[sz]ed|incorporated|existing|formed|registered|established|standing|securities|export)\b[^.;]{0,50}$",
    re.I,
)
_NO_PLACE = re.compile(r"\d|\b(?:acts?|laws?|codes?|rules|courts?|section|agreement|venue|arbitration)\b", re.I)
_NEAR = 260


def governing(paper: Paper) -> Iterator[Guess]:
    """The place whose law is said to govern. Where there are two, neither is sure."""
    found: list[tuple[str, bool, Mark]] = []
    for number, text in enumerate(passage.text for passage in paper.passages):
        for place in places_in(text) if "law" in text.lower() else ():
            before = text[max(place.start - _NEAR, 0) : place.start]
            is_law = _LAW_OF.search(before) or _ITS_LAW.match(text, place.end)
            if is_law and not _OF_A_COMPANY.search(before):
                mark = paper.mark(number, place[:2])
                if _GOVERNS.search(text, *mark.quote):
                    found.append((place.name, place.is_country, mark))
    # In "the United States and the State of Indiana" it is the state that tells agreements apart.
    states = [mark[::2] for _, is_country, mark in found if not is_country]
    found = [one for one in found if not (one[1] and one[2][::2] in states)]
    votes = Counter[str]()
    for name, _, mark in found:
        votes[name] += 3 if "govern" in paper.passages[mark.passage].text[slice(*mark.quote)].lower() else 1
    for name, count in votes.most_common(1):
        marks = [mark for own, _, mark in found if own == name]
        best = max(marks, key=lambda mark: "govern" in paper.passages[mark.passage].text[slice(*mark.quote)].lower())
        yield Guess(EXACT if count >= 3 * (votes.total() - count) else LIKELY, [best], name)


def among(paper: Paper, column: Column, guesses: Iterable[Guess], *, is_law: bool) -> Iterator[Guess]:
    """Those that are places, cut down to the place. Any name may be a city's, but a city has no law."""
    asked = set(words_of(column.question))
    wants_a_city, wants_a_country = (not asked.isdisjoint(words_of(one)) for one in ("city town", "country"))
    for guess in guesses:
        if not guess.marks:
            yield guess
            continue
        mark, words = guess.marks[0], paper.words(guess.marks[0])
        known = sorted(places_in(words), key=lambda place: place.is_country != (wants_a_country and not is_law))
        name = NAME.search(words)
        if known and not (wants_a_city and name and (name.start() < known[0].start or name.end() > known[0].end)):
            (start, end), value, doubt = known[0][:2], known[0].name, is_law
        elif name and not (_NO_PLACE.search(name[0] if is_law else words) or has_legal_form(name[0])):
            if is_law and not (_LAW_OF.search(paper.passages[mark.passage].text[: mark.words[0] + name.start()])):
                continue
            (start, end), value, doubt = name.span(), None, is_law or wants_a_country
        else:
            continue
        score = min(guess.score, LIKELY) if doubt and guess.score < EXACT else guess.score
        yield Guess(score, [mark.part(start, end)], value)
