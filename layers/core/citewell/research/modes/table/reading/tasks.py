"""Whether an item of a list is done or open, and which of those a column asks for."""

import re
from typing import Literal

from citewell.text.sentences import Span

State = Literal["open", "done"]

_DONE = r"done|completed?|closed|fixed|resolved|finished|shipped|merged|implemented|cancell?ed|won['’]?t (?:do|fix)"
_OPEN = (
    rf"(?:not|never) (?:yet )?(?:been )?(?:{_DONE}|started|ticked|checked)|open|to[ -]?do|pending|outstanding|planned"
    r"|in[ -]progress|ongoing|deferred|blocked|un(?:finished|resolved|ticked|checked)|incomplete"
)
_ASKS = re.compile(
    rf"\b(?:(?P<open>{_OPEN}|remain\w*|left|yet to|still)|{_DONE}|ticked|checked|selected|chosen)\b", re.I
)
_WORD = rf"(?:(?P<open>{_OPEN})|{_DONE})"
_IN_A_HEADING = re.compile(rf"\b{_WORD}\b", re.IGNORECASE)
_BEFORE = re.compile(
    rf"(?:(?P<box>\[ \]|[☐⬜❌])|\[x\]|[☑☒✓✔✅]\ufe0f?|[*_]*[\[(]?{_WORD}(?:[\])]:?|[*_]*:|\s[-–—])[*_]*)\s*",
    re.IGNORECASE,
)
_AFTER = re.compile(
    rf"(?:(?:(?<=[.!])\s|[,;:]\s|\s[-–—|]+\s|\s?[\[(]|\s(?=\*\*))\s*[*_]*(?:status\W+)?{_WORD}"
    r"(?:,? (?:on|in|by|to|until|for|as of|since) [^.()]{1,40})?|\s[✓✔✅]\ufe0f?)[*_\]).!\s]*$",
    re.IGNORECASE,
)
_STRUCK = re.compile(r"(?:~~|<(?:s|del)>)(.+?)(?:~~|</(?:s|del)>)", re.DOTALL)
_OF_TASKS = re.compile(r"\b(?:actions?|tasks?|to[ -]?dos?|follow[ -]?ups?|next steps?|remediations?)\b", re.IGNORECASE)


def asked_for(wording: str) -> State | None:
    return _state(_ASKS.search(wording.replace("_", " ")))


def is_about_tasks(wording: str) -> bool:
    return bool(_OF_TASKS.search(wording.replace("_", " ")))


def state_of_heading(heading: str) -> State | None:
    return _state(_IN_A_HEADING.search(heading))


def state_of_cell(text: str) -> State | None:
    return _state(_IN_A_HEADING.fullmatch(text) or _BEFORE.fullmatch(text))


def state_of_line(line: str) -> State | None:
    """Of an item with its bullet."""
    return state_of(line.lstrip("-*+•0123456789.) \t"))[0]


def state_of(item: str) -> tuple[State | None, Span]:
    """What an item says of itself, by a box, a word at either end or a line through it; and where the rest of it is."""
    before = _BEFORE.match(item)
    start = before.end() if before else 0
    if struck := _STRUCK.match(item, start):
        return "done", struck.span(1)
    after = _AFTER.search(item, start)
    return _state(before or after), (start, after.start() if after and after.start() > start else len(item))


def _state(found: re.Match[str] | None) -> State | None:
    return found and ("open" if found["open"] or found.groupdict().get("box") else "done")
