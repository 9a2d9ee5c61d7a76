"""Proper names, whole, and the short forms that a file gives them: Acme Tools, Inc. ("Acme")."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from citewell.text.sentences import Span
from citewell.text.words import STOP_WORDS

ENDING = (
    r"(?i:inc|incorporated(?! (?:and registered|in|under)\b)|corp|corporation|co|ltd"
    r"|limited(?: partnership)?|l\.?l\.?[cp]|l\.?p|plc|gmbh|ag"
    r"|s\.?a|n\.?[av]|b\.?v|pty|pte|s\.?p\.?a|s\.?a\.?r\.?l|jr|sr)\b\.?"
)
"""What follows a comma inside a name, and may keep its full stop."""
_WORD = (
    r"(?:(?:[A-ZÀ-Þ]\.){1,4}|(?:Mr|Mrs|Ms|Dr|St)\."
    r"|[a-z]?[A-ZÀ-Þ](?:[\w&-]|['’](?!s\b)|['’]s(?= [A-Z])|\.(?=[a-z]))*|\d+[^\s\d,.;:)][\w-]*|\d{1,3}(?= [A-Z]))"
)
_JOINER = r"(?:&|of|de|del|der|den|van|von|la|le|da|di|du|bin|al)"
_ENDINGS = rf"(?:(?:,? |(?:, {_WORD})? (?:and|&) (?=Co\b)){ENDING}(?![\w-]))"
NAME = re.compile(
    rf"{_WORD}(?:(?!{_ENDINGS})(?:(?<=[a-z,&])\n| )(?:{_JOINER} (?!\d))?{_WORD}){{0,9}}"
    rf"(?:{_ENDINGS}+(?:(?<!\.) of(?: {_WORD}){{1,3}})?)?"
)
_NAME = re.compile(rf"(?<![\w'’.-])(?=[a-z]?[A-ZÀ-Þ]|3M){NAME.pattern}")
_ENDS = re.compile(rf"[ ,]{ENDING}$")
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*\))*\)")
_QUOTED = re.compile(r"[“\"](\w[^“”\"]{0,40}?)[,.]?[”\"]")
# "A Delaware company", "at 12 Dock Road" and "in York" describe something else.
_DESCRIBES = re.compile(
    r"(?:\b(?:an?|at|in|under|this|these|each|such|any)|\b(?:of|in|at|under) the|\w of|\d,?)\s+$|[“\"]$", re.I
)
_IN_A_DESCRIPTION = re.compile(
    r"[,)]?,? (?:an?|with|having|whose|which|who|located|residing) (?:(?!\band\s+[A-Z])[^;()\n])*$"
)
_DESCRIPTION = re.compile(r"[\s().]*(?:,|(?:an?|of|with|having|whose|and its|incorporated|registered)\s)")
_FOLLOWED_BY_A_NUMBER = re.compile(r",? \(?\d")


class Definition(NamedTuple):
    term: str
    name: Span | None
    """`None` for a term that stands for something else, such as a date."""


def without_brackets(text: str) -> str:
    """Of the same length, with dots for what stood in them."""
    return _BRACKETS.sub(lambda found: f"({'.' * (len(found[0]) - 2)})", text)


def has_legal_form(name: str) -> bool:
    return bool(_ENDS.search(name))


def names_in(text: str) -> Iterator[Span]:
    """Those that a sentence is about, without the ones in brackets, addresses and descriptions."""
    bare = without_brackets(text)
    for found in _NAME.finditer(bare):
        start, end = found.span()
        first = found[0].split()[0]
        if first.lower() in STOP_WORDS - {"one", "all"} | {"dear"}:
            start += len(first) + 1
            if first.lower() not in ("the", "dear", "between", "and", "by"):
                continue
        words, before = bare[start:end].split(), bare[max(start - 300, 0) : start]
        if not words or _ENDS.search(bare[start:end]):
            is_subject = bool(words) and not re.search(r"\ban? $", before)
        else:
            opens = len(words) == 1 and not re.search(r"[\w,;] $", before)
            described = _DESCRIBES.search(before) or _IN_A_DESCRIPTION.search(before)
            is_subject = not (opens or described or _FOLLOWED_BY_A_NUMBER.match(bare, end))
        if is_subject:
            yield without_full_stop(bare, start, end)


def without_full_stop(text: str, start: int, end: int) -> Span:
    """An abbreviation keeps its own."""
    is_whole = re.search(r"(?i)\b(?:incorporated|corporation|limited|llc|llp|lp|plc|gmbh|ag)\.$", text[start:end])
    return start, end - bool(is_whole)


def definitions_in(text: str) -> Iterator[Definition]:
    """The terms that it defines in brackets and quotes, in order."""
    names, last = None, 0
    for brackets in _BRACKETS.finditer(text):
        if terms := _QUOTED.findall(brackets[0]):
            names = list(names_in(text)) if names is None else names
            name = next((name for name in reversed(names) if last <= name[0] < brackets.start()), None)
            between = without_brackets(text[name[1] : brackets.start()]) if name else ""
            is_its = not between.strip(" ,\n().") or _DESCRIPTION.match(between)
            yield from (Definition(" ".join(term.split()), name if is_its else None) for term in terms)
            last = brackets.end()
