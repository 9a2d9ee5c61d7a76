"""Guesses at who is bound by a file: those that its opening words list, or else those that a letter defines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from citewell.research.modes import weights
from citewell.research.modes.table.cells import MAX_ITEMS, Mark
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.text.folding import plain
from citewell.text.places import place_named
from citewell.text.proper_names import (
    NAME,
    definitions_in,
    has_legal_form,
    names_in,
    without_brackets,
    without_full_stop,
)
from citewell.text.sentences import Span
from citewell.text.words import STOP_WORDS

_OPENING_CHARS, _CLOSING_CHARS, _LIST_CHARS = 4000, 2000, 1600
_OPENS_A_LIST = re.compile(
    r"\b(?:between|among(?:st)?)\b[\s:*]*|\bparties[*\s]*(?::|\n)[\s*]*|\bentered into by (?!and)", re.I
)
_ENDS_A_LIST = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?i:inc|ltd|pty|pte|ave|mrs))(?<!\b(?i:co|no|st|dr|mr|ms|jr|sr))(?<!\b(?i:corp))(?<![.(\d])"
    r"\.(?![.)])(?=\s+(?!and\b|\(\.)|$)|\n[\w ]{3,25}:\s|\n#|\b(?i:whereas|recitals|witnesseth|background)\b"
)
_ANOTHER_DOCUMENT = re.compile(
    r"(?i:whereas|that certain|entered into an?\b|transaction|discussions?|relationship)[^.]*$"
)
# Where another party may start: after "and", a defined term, a number in brackets or a paragraph.
_NEXT = re.compile(r"(?:\b(?i:and)\b,?|(?P<firm>\(\.+\)[,;]?|;|\n\n))\s+(?:(?i:and)[,:]?\s+)?|(?P<comma>, )")
_LEAD = re.compile(r"(?:[\s*-]|\(\.{1,3}\)|\d\.|(?:the|each of|Mr|Mrs|Ms|Dr)\b\.?)*")
_IS_INTRODUCED = re.compile(r"[*\s]*(?:\(\.{4}|,? (?:an?|of|whose|residing|with|having|who)\s)")
_ROLE = re.compile(
    r"(?i)\b(?:agreement|part(?:y|ies)|date|exhibit|section|board|directors?|state|street|the company)\b"
)
_BODY = re.compile(r"(?i) (?:company|bank|group|trust|partners|holdings|university|foundation|association)$")
_PERSON = r"(?P<name>[A-Z][\w'’-]+(?: [A-Z]\.?| [A-Z][\w'’-]+){0,2} [A-Z][\w'’-]+(?:, [JS]r\.)?)"
_ADDRESSEE = re.compile(rf"^(?:M[rs]s?\.? |Dr\.? )?{_PERSON}\n(?:.*\n){{0,8}}?Dear ", re.MULTILINE)
_SIGNER = re.compile(rf"(?P<for>(?i:by):?\s*)?/s/ ?{_PERSON}")
_BINDS_A_PERSON = re.compile(r"\bI agree|\b(?i:your employment|employee|executive|the undersigned \()")


class _Text:
    """Some passages as one text, since a list of parties runs on over several."""

    def __init__(self, paper: Paper, numbers: list[int]) -> None:
        self._numbers = numbers
        self._texts = [paper.passages[number].text for number in numbers]
        self._starts = [0, *accumulate(len(text) + 2 for text in self._texts)]
        self.text = "\n\n".join(self._texts)

    def mark(self, paper: Paper, name: Span, quote: Span | None = None) -> Mark:
        at = bisect_right(self._starts, name[0]) - 1
        first, last = (min(max(edge - self._starts[at], 0), len(self._texts[at])) for edge in quote or name)
        words = name[0] - self._starts[at], min(name[1] - self._starts[at], len(self._texts[at]))
        return paper.mark(self._numbers[at], (first, last))._replace(words=words)


def guesses(paper: Paper) -> Iterator[Guess]:
    marks, signals = found_in(paper)
    if marks:
        yield Guess(weights.odds(weights.PARTIES, signals), marks, is_partial=True)


def found_in(paper: Paper) -> tuple[list[Mark], dict[str, float]]:
    end = paper.passages[-1].end
    opening = _Text(paper, [n for n, one in enumerate(paper.passages) if not n or one.start < _OPENING_CHARS])
    closing = _Text(paper, [n for n, one in enumerate(paper.passages) if one.end > end - _CLOSING_CHARS])
    listed = _listed(opening.text)
    marks = [opening.mark(paper, name, (listed[0][0], listed[-1][1])) for name in listed]
    if len(marks) < 2 and paper.is_agreement:
        marks = marks or [opening.mark(paper, name) for name in _defined(opening.text, closing.text)]
        if len(marks) == 1 and has_legal_form(paper.words(marks[0])) and _BINDS_A_PERSON.search(opening.text):
            marks += _person(paper, opening, closing)
    marks = sorted({plain(paper.words(mark)): mark for mark in reversed(marks)}.values())[:MAX_ITEMS]
    names = [paper.words(mark) for mark in marks]
    signals = {
        "listed": len(listed) > 1,
        "alone": len(marks) == 1,
        "several": len(marks) > 2,
        "one_word": any(" " not in name for name in names),
        "signed": all(plain(name.split()[0]) in plain(closing.text) for name in names),
    }
    return marks, {name: float(value) for name, value in signals.items()}


def _listed(text: str) -> list[Span]:
    """Those after the first "between" that has two, or else the first that has one."""
    bare, lists = without_brackets(text), []
    for opens in _OPENS_A_LIST.finditer(bare):
        if _ANOTHER_DOCUMENT.search(bare, max(opens.start() - 200, 0), opens.start()):
            continue
        ends = _ENDS_A_LIST.search(bare, opens.end(), opens.end() + _LIST_CHARS)
        names = _members(text, bare[: ends.start() + 1 if ends else opens.end() + _LIST_CHARS], opens.end())
        # A title in capitals names them loosely.
        if names and not (
            bare[opens.start() : names[-1][1]].isupper() and "(" not in bare[opens.end() : names[-1][1] + 3]
        ):
            lists.append(names)
    return next((names for names in lists[:2] if len(names) > 1), lists[0] if lists else [])


def _members(text: str, bare: str, start: int) -> list[Span]:
    names: list[Span] = []
    for gap in (None, *_NEXT.finditer(bare, start)):
        lead = _LEAD.match(bare, gap.end() if gap else start)
        if not lead or (names and lead.end() < names[-1][1]) or not (found := NAME.match(bare, lead.end())):
            continue
        name, follows = found[0], bool(gap and names and gap.start() - names[-1][1] in (0, 1))
        is_body, is_introduced = has_legal_form(name) or _BODY.search(name), _IS_INTRODUCED.match(bare, found.end())
        if gap and gap["comma"] and not (follows and " " in name) and not has_legal_form(name):
            continue
        if not is_body and (
            lead[0].endswith("the ") or _ROLE.search(name) or place_named(name) or name.split()[0].lower() in STOP_WORDS
        ):
            continue
        is_plain = " " in name and not name[0].isdigit() and (not gap or follows or not gap["comma"])
        is_last = gap and "and" in gap[0].lower() and len(names) == 1 and (follows or gap["firm"])
        if (
            is_body
            or (is_introduced and (is_plain or not gap or is_last))
            or (is_plain and (not gap or is_last or follows))
        ):
            names.append(without_full_stop(text, *found.span()))
    return _rejoined(text, names)


def _rejoined(text: str, names: list[Span]) -> list[Span]:
    """In "A and B Ltd and C Inc." the first "and" is part of a name."""
    for at, (one, other) in enumerate(pairwise(names) if len(names) > 2 else ()):
        is_open = not has_legal_form(text[slice(*one)]) and not (at and names[at - 1][1] + 2 == one[0])
        if is_open and text[one[1] : other[0]].lower() == " and ":
            return [*names[:at], (one[0], other[1]), *names[at + 2 :]]
    return names


def _defined(opening: str, closing: str) -> list[Span]:
    """The two bodies that a letter is addressed to, defines and is signed for."""
    defined = {plain(opening[slice(*name)]) for _, name in definitions_in(opening) if name}
    salutation = re.search(r"^(?:Dear |Ladies|Gentlemen)", opening, re.MULTILINE)
    scores: dict[str, tuple[int, Span]] = {}
    for name in (one for one in names_in(opening) if has_legal_form(opening[slice(*one)])):
        key = plain(opening[slice(*name)])
        is_above = bool(salutation and name[0] < salutation.start())
        score = 2 * (key in defined) + 2 * (key in plain(closing)) + is_above
        scores.setdefault(key, (score, name))
    best = sorted(scores.values(), key=lambda pair: -pair[0])
    return [name for at, (score, name) in enumerate(best[:2]) if score > 2 or not at]


def _person(paper: Paper, opening: _Text, closing: _Text) -> list[Mark]:
    """Whom it is addressed to, or who signs it and not for a company."""
    if addressee := _ADDRESSEE.search(opening.text):
        return [opening.mark(paper, addressee.span("name"))]
    signers = list(_SIGNER.finditer(closing.text))
    own = [one for one in signers if not one["for"]] or signers[1:]
    return [closing.mark(paper, one.span("name")) for one in own[-1:]]
