"""What the files that a question asks for must be about."""

import re
from collections.abc import Callable
from typing import NamedTuple

from citewell.text.words import STOP_WORDS


class Topic(NamedTuple):
    text: str
    negated: bool = False
    is_mentioned: bool = False
    """The question said "mentions", so a file with these very words matches, whatever it is about."""


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


_REQUEST = _pattern(
    r"""[^\w"“'‘`]*(?:(?:please|can|could|would|you|i|we|need|want|to|like)\s+)*
    (?:(?:find|list|show|give|get|count|tell|identify|collect|name|return|enumerate|search\s+for)(?:\s+(?:me|us))?\b\s*)?
    (?:(?:(?:in\s+)?(?:how\s+many|which|what)|are|were|there|every|all|each|any|of|the|our|my)(?:\s+|$))*"""
)
# Words for "a file", and for "a thing that happened", say nothing about which ones are wanted.
_FILE = r"""(?:news\s+)?(?:file|document|doc|report|article|stor(?:y|ie)|record|item|page|note|entr(?:y|ie)|ticket
    |post[-\s]?mortem|e-?mail|message|one|thing|everything|anything|write-?up)s?"""
_ITEM = rf"(?:{_FILE}|(?:incident|outage|case|time|instance|event)s?)"
_ITEMS = _pattern(rf"(?:{_ITEM}\b\s*)+")
_ENDS_WITH_FILE = _pattern(rf"\s+{_FILE}$")
RELATION = r"""(?:about|(?:involv|concern|regard|discuss|describ|cover)(?:e|es|s|ed|ing)?
    |(?:talk|deal)(?:s|ing)?\s+(?:about|with)
    |(?:un)?(?:relat(?:e|es|ed|ing)|due|down|linked|attributed|traced)\s+to|(?:caused|triggered)\s+by|because\s+of
    |result(?:ed|ing)?\s+from)"""
"""Words that lead from the files to their topic."""
_LINK = _pattern(
    rf"""(?:[,\s]*\b(?:(?P<statement>in\s+which|where|when)|(?P<relation>{RELATION}|on|of|with)|that|which|who|and|but|or
    |(?P<negated>not|\w+n['’]t|without|other\s+than|except(?:\s+for)?|excluding|(?:have\s+)?nothing\s+to\s+do\s+with)
    |is|are|was|were|have|has|had|did|do|does|been|there|we|those|happened|occurred)\b(?!-))+\s*"""
)
_EXCEPT = _pattern(r",?\s+(?:but\s+(?:\w+\s+)?not|and\s+not|rather\s+than|other\s+than|except(?:\s+for)?|excluding)\s+")
_FILLER = _pattern(
    rf"""{_ITEM}|happen(?:ed)?|occur(?:red)?|took|place|exist|total|altogether|overall|far|collection|folder|scope|dated
    |written|filed|published|reported|recorded|logged|opened|created|sent|please|got|single|anywhere|them"""
)
_ARTICLE = _pattern(r"(?:an?|the)\s")
_WORD = re.compile(r"[^\W_]+(?:[-_.'’][^\W_]+)*")


def without_request(question: str) -> str:
    return _REQUEST.sub("", question, count=1).strip(" .?!")


def is_filler(text: str) -> bool:
    """As in "incidents were there in total"."""
    return all(word.lower() in STOP_WORDS or _FILLER.fullmatch(word) for word in _WORD.findall(text))


def tells_of_an_event(text: str) -> bool:
    """Whether a statement has begun, as in "incidents in which a tank"."""
    return bool(re.search(r"\b(?:in\s+which|where|when)\s+\w", text, re.IGNORECASE))


def names_files(text: str) -> bool:
    """Whether it opens as "incidents" or "security reports" do."""
    return any(_ITEMS.fullmatch(word) for word in _WORD.findall(text)[:2])


def topics_in(text: str, is_usual: Callable[[str], bool] = lambda _: False, *, has_words: bool = False) -> list[Topic]:
    """ "Incidents in which a pump failed" are about "a pump failed". `has_words` says that a mention was taken out."""
    text = " ".join(text.split()).strip(" ,")
    first, _, others = text.partition(" ")
    if is_filler(text) or (is_filler(others) and (has_words or is_usual(first))):
        return []
    head = _ITEMS.match(text)
    after = text[head.end() :] if head else others if is_usual(first) else None
    link = None if after is None else _LINK.match(after)
    wanted, *unwanted = _EXCEPT.split(link.string[link.end() :] if link else text)
    negated = bool(link and (link["negated"] or "unrelat" in link[0].lower()))
    topics = _choices(wanted, is_statement=bool(link and link["statement"]), negated=negated)
    for part in unwanted:
        link = _LINK.match(part)
        topics += _choices(
            part[link.end() if link else 0 :], is_statement=bool(link and link["statement"]), negated=True
        )
    return topics


def _choices(text: str, *, is_statement: bool, negated: bool) -> list[Topic]:
    """ "A full disk or DNS" is two topics. "A bad or late deploy" and "a worker was burned or cut" are one each."""
    text = text.strip(" ,\"“”'‘’")
    parts = re.split(r",?\s+n?or\s+|,\s+", text) if re.search(r"\sn?or\s", text) else [text]

    def stands_alone(part: str) -> bool:
        has_article, words = bool(_ARTICLE.match(part)), len(part.split())
        if is_statement:
            return has_article and words > 2
        return not has_article or words > 2 or all(map(_ARTICLE.match, parts))

    parts = parts if all(map(stands_alone, parts)) else [text]
    named = (part if is_statement else _ENDS_WITH_FILE.sub("", part) for part in parts)
    return [Topic(part, negated) for part in named if not is_filler(part)]
