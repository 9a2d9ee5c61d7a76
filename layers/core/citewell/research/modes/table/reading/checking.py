"""Turns a language model's claims into cells. Only places in the file are kept, and values are parsed from there."""

import re
from collections.abc import Sequence

from citewell.compute.values import BOOLEANS
from citewell.research.modes.table.cells import MAX_ITEMS, Found, Mark
from citewell.research.modes.table.reading import booleans, choices, places, tasks
from citewell.research.modes.table.reading.asking import Claim
from citewell.research.modes.table.reading.labels import EXACT
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.modes.table.reading.typed import PARSED, Context, values_in
from citewell.research.modes.table.values import comparable, duration_of
from citewell.research.plans.columns import Column
from citewell.text.folding import plain
from citewell.text.sentences import Span

# When the quote bears the value out, and when it is in the file but the local models cannot tell what it shows.
_BORNE_OUT, _UNCONFIRMED = 0.9, 0.6
_SILENCE = ("not stated", "not found")
_MAX_CHARS = 2000
_WORD = re.compile(r"[^\W_]+")


class Unsupported(Exception):
    """The model gave no value, or one that its quote does not hold."""


def checked(paper: Paper, column: Column, claims: Sequence[Claim], shown: Sequence[int]) -> Found | None:
    stated = [claim for claim in claims if plain(claim.value) not in _SILENCE]
    if claims and not stated:
        return None
    quoted = [(claim.value, quote) for claim in stated[:MAX_ITEMS] if (quote := _find(paper, claim.quote, shown))]
    if not quoted:
        raise Unsupported
    if column.form == "list":
        return _list(paper, column, quoted, is_whole=len(quoted) == len(stated))
    value, quote = quoted[0]
    if column.type in PARSED:
        return _typed(paper, column, value, quote)
    if column.type in ("boolean", "choice"):
        return _verdict(paper, column, value, quote)
    if not (mark := _within(paper, value, quote)):
        raise Unsupported
    if column.type == "place":
        if not (place := next(places.among(paper, column, [Guess(EXACT, [mark])], is_law=False), None)):
            raise Unsupported
        return Found(marks=place.marks, confidence=_BORNE_OUT, value=place.value)
    return Found(marks=[mark], confidence=_BORNE_OUT)


def _list(paper: Paper, column: Column, quoted: Sequence[tuple[str, Mark]], *, is_whole: bool) -> Found:
    if [value for value, _ in quoted] == ["EMPTY"]:
        return Found(marks=[quoted[0][1]], confidence=_UNCONFIRMED, value=[])
    wanted = tasks.asked_for(column.wording)
    marks = [mark for value, quote in quoted if (mark := _within(paper, value, quote))]
    marks = [mark for mark in marks if not wanted or tasks.state_of_line(_quote(paper, mark)) in (None, wanted)]
    if not marks:
        raise Unsupported
    is_whole = is_whole and len(marks) == len(quoted)
    return Found(marks=sorted(set(marks)), confidence=_BORNE_OUT if is_whole else _UNCONFIRMED)


def _typed(paper: Paper, column: Column, value: str, quote: Mark) -> Found:
    """The model may have copied the value, or part of it, or written it in another form."""
    text, copied = paper.passages[quote.passage].text, _within(paper, value, quote)
    meant = [one.value for one in values_in(column, value, Context()) if one.value is not None]
    meant += [value] * bool(column.type == "duration" and duration_of(value))
    label = next((f.label for f in paper.layout.fields if copied and f.mark[:2] == copied[:2]), "")
    start, end = copied.words if copied and label else quote.quote
    typed = values_in(column, text[start:end], paper.context(quote.passage, label))
    places = {(start + one.start, start + one.end): one for one in typed if one.value is not None}
    same = [comparable(column.type, one) for one in meant]
    matching = [place for place, one in places.items() if comparable(column.type, one.value) in same]
    overlapping = [place for place in places if copied and place[0] < copied.words[1] and copied.words[0] < place[1]]
    if not (found := [place for place in overlapping if place in matching] or matching or overlapping):
        raise Unsupported
    one = places[found[0]]
    return Found(marks=[quote._replace(words=found[0])], confidence=_BORNE_OUT, value=one.value, unit=one.unit)


def _verdict(paper: Paper, column: Column, said: str, quote: Mark) -> Found:
    """Such a value is no stretch of the quote. It stands unless the quote alone plainly gives another."""
    options: dict[str, bool | str] = {comparable("choice", option): option for option in column.options or ()}
    value = (options or BOOLEANS).get(comparable("choice", said), BOOLEANS.get(plain(said)) if not options else None)
    own = (choices if options else booleans).shown_by(paper, column, quote)
    if value is None or own not in (None, value):
        raise Unsupported
    return Found(marks=[quote], confidence=_UNCONFIRMED if own is None else _BORNE_OUT, value=value)


def _find(paper: Paper, quote: str, shown: Sequence[int]) -> Mark | None:
    spans = ((number, _place(quote, paper.passages[number].text)) for number in shown)
    return next((paper.mark(number, span) for number, span in spans if span), None)


def _within(paper: Paper, value: str, quote: Mark) -> Mark | None:
    span = _place(value, _quote(paper, quote))
    return span and quote._replace(words=(quote.quote[0] + span[0], quote.quote[0] + span[1]))


def _quote(paper: Paper, mark: Mark) -> str:
    return paper.passages[mark.passage].text[slice(*mark.quote)]


def _place(words: str, text: str) -> Span | None:
    """Where the text has these words in this order. A model's copy may differ in case, spacing and punctuation."""
    if len(words) > _MAX_CHARS or not (parts := _WORD.findall(words)):
        return None
    # Scripts from U+2E80 on have no spaces between words.
    edge = r"[^\W_\u2e80-\U0003ffff]"
    for pattern in (re.escape(words), r"[\W_]{1,40}".join(parts)):
        if found := re.search(rf"(?<!{edge}){pattern}(?!{edge})", text, re.IGNORECASE):
            return found.span()
    return None
