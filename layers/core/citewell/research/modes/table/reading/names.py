"""Proper names, whole, and the short forms that a file gives them: Acme Tools, Inc. ("Acme")."""

import re
from collections.abc import Iterator, Sequence

from citewell.research.modes.table.cells import Mark
from citewell.text.evidence import Evidence
from citewell.text.sentences import Span
from citewell.text.words import STOP_WORDS

ENDING = (
    r"(?i:inc|incorporated|corp|corporation|co|ltd|limited|l\.?l\.?[cp]|l\.?p|plc|gmbh|ag|s\.?a|n\.?[av]|b\.?v|pty"
    r"|jr|sr|ii|iii)\b\.?"
)
"""What follows a comma inside a name, and may keep its full stop."""
_WORD = (
    r"(?:(?:[A-ZÀ-Þ]\.){1,4}|(?:Mr|Mrs|Ms|Dr|St)\."
    r"|[a-z]?[A-ZÀ-Þ](?:[\w&-]|['’](?!s\b)|['’]s(?= [A-Z])|\.(?=[a-z]))*|\d+[^\W\d_][\w-]*)"
)
_JOINER = r"(?:&|of|de|del|der|den|van|von|la|le|da|di|du|bin|al)"
_NAME = re.compile(
    rf"(?<![\w'’.-])(?=[a-z]?[A-ZÀ-Þ]|3M){_WORD}"
    rf"(?:,? {ENDING}(?![\w-])|(?:(?<=[a-z,&])\n| )(?:{_JOINER} )?{_WORD}){{0,9}}"
)
_ENDS = re.compile(rf"[ ,]{ENDING}$")
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*\))*\)")
_QUOTED = re.compile(r"[“\"]([A-Z][^“”\"]{0,40}?)[,.]?[”\"]")
# "A Delaware company", "at 12 Dock Road" and "in York" describe something else.
_DESCRIBES = re.compile(
    r"(?:\b(?:an?|at|in|under|this|these|each|such|any)|\b(?:of|in|at|under) the|\w of|\d,?)\s+$|[“\"]$", re.I
)
_IN_A_DESCRIPTION = re.compile(
    r"[,)]?,? (?:an?|with|having|whose|which|who|located|residing) (?:(?!\band\s+[A-Z])[^;()\n])*$"
)
_FOLLOWED_BY_A_NUMBER = re.compile(r",? \(?\d")


def names_in(text: str) -> Iterator[Span]:
    """Those that a sentence is about, without the ones in brackets, addresses and descriptions."""
    bare = _BRACKETS.sub(lambda found: f"({'.' * (len(found[0]) - 2)})", text)
    for found in _NAME.finditer(bare):
        start, end = found.span()
        first = found[0].split()[0]
        if first.lower() in STOP_WORDS | {"dear"}:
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
            yield start, end - _has_a_full_stop(bare[start:end])


def _has_a_full_stop(name: str) -> bool:
    return bool(re.search(r"(?i)\b(?:incorporated|corporation|limited|llc|llp|lp|plc|gmbh|ag|ii|iii)\.$", name))


def short_forms(passages: Sequence[Evidence]) -> dict[str, Mark | None]:
    """Each term that the file defines in brackets and quotes, in lower case, with the name that it stands for."""
    forms: dict[str, Mark | None] = {}
    for number, passage in enumerate(passages):
        names, last = None, 0
        for brackets in _BRACKETS.finditer(passage.text):
            if terms := _QUOTED.findall(brackets[0]):
                names = list(names_in(passage.text)) if names is None else names
                name = next((name for name in reversed(names) if last <= name[0] < brackets.start()), None)
                between = passage.text[name[1] : brackets.start()] if name else ""
                is_its = name and (not between.strip(" ,\n") or between.startswith((",", " a ")))
                for term in terms:
                    forms.setdefault(
                        term.lower(), Mark(number, name, (name[0], brackets.end())) if name and is_its else None
                    )
                last = brackets.end()
    return forms
