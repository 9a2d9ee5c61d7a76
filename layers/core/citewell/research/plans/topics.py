"""What kind of file a question asks for, and what the files must be about."""

import re
from itertools import dropwhile, takewhile
from typing import NamedTuple

from citewell.research.plans import cues
from citewell.text.words import STOP_WORDS


class Topic(NamedTuple):
    text: str
    negated: bool = False
    is_mentioned: bool = False
    """The question said "mentions", so a file with these very words matches, whatever it is about."""
    is_statement: bool = False
    """As "a pump failed" is, and "a pump's failure" is not."""
    is_cause: bool = False
    """The question said "caused by", or the like."""

    @property
    def gist(self) -> str:
        """Of "a worker fell", what happened: every file may have such a subject. "A pump failed" stays whole."""
        return _CAME_TO_HARM.sub("", _ANYONE.sub("", self.text)) if self.is_statement else self.text


def pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


_REQUEST = pattern(
    r"""[^\w"“'‘`]*(?:(?:please|can|could|would|you|i|we|need|want|to|like)\s+)*
    (?:(?:find|list|show|give|get|count|tell|identify|collect|name|return|enumerate|search\s+for)(?:\s+(?:me|us))?\b\s*)?
    (?:(?:(?:in\s+)?(?:how\s+many|which|what)|are|were|there|every|all|each|any|of|the|our|my)(?:\s+|$))*"""
)
_FILES = cues.ANY_ITEM | cues.KINDS_OF_FILE
RELATION = r"""(?:about|(?:involv|concern|regard|discuss|describ|cover)(?:e|es|s|ed|ing)?
    |(?:talk|deal)(?:s|ing)?\s+(?:about|with)
    |(?:un)?(?:relat(?:e|es|ed|ing)|due|down|linked|attributed|traced)\s+to|(?:caused|triggered)\s+by|because\s+of
    |result(?:ed|ing)?\s+from)"""
"""Words that lead from the files to their topic."""
_LINK = pattern(
    rf"""(?:[,\s]*\b(?:(?P<relation>{RELATION})|(?P<statement>in\s+which|where|when|because)|\w+ed(?=\s+(?:because|due)\b)
    |on|of|for|with|that|which|who|and|but|or
    |(?P<negated>not|\w+n['’]t|without|other\s+than|except(?:\s+for)?|excluding|(?:have\s+)?nothing\s+to\s+do\s+with)
    |is|are|was|were|have|has|had|did|do|does|been|there|we|those|happened|occurred)\b(?!-))+\s*"""
)
_EXCEPT = pattern(r",?\s+(?:but\s+(?:\w+\s+)?not|and\s+not|rather\s+than|other\s+than|except(?:\s+for)?|excluding)\s+")
_CAUSE = pattern(r"\b(?:due|down|attributed|traced|caused|triggered|because|result\w*)\b")
_ARTICLE = pattern(r"(?:an?|the)\s")
_OF_EACH = pattern(r"\s(?:of|in|for)\s(?:each|every|all)(?:\sthe)?$")
# One who was killed in a fire was not "hurt" in it, to the classifier.
_CAME_TO_HARM = pattern(r"^(?:was|were|got)\s(?:hurt|injured|harmed|affected|involved)\s(?:in|by)\s(?=\w)")
_ANYONE = pattern(
    r"""^(?:(?:an?|the)\s(?:person|worker|employee|customer|client|user|member|patient|passenger|student|tenant
    |service|system|item)|some(?:one|body|thing))\s(?=.)"""
)
_WORD = re.compile(r"[^\W_]+(?:[-_.'’][^\W_]+)*")


def without_request(question: str) -> str:
    return _REQUEST.sub("", question, count=1).strip(" .?!")


def singular(word: str) -> str:
    word = word.lower()
    return word if word in _FILES else re.sub(r"(?<=[cs]h)es$|(?<=ss)es$|(?<![su])s$", "", re.sub("ies$", "y", word))


def is_filler(text: str, nouns: frozenset[str] = _FILES) -> bool:
    """As in "incidents were there in total"."""
    words = _WORD.findall(text.lower())
    return all(word in STOP_WORDS or word in cues.IDLE_WORDS or singular(word) in nouns for word in words)


def tells_of_an_event(text: str) -> bool:
    """Whether a statement has begun, as in "incidents in which a tank"."""
    return bool(re.search(r"\b(?:in\s+which|where|when)\s+\w", text, re.IGNORECASE))


def names_files(text: str) -> bool:
    """Whether it opens as "incidents" or "security reports" do."""
    return any(singular(word) in _FILES for word in _WORD.findall(text)[:2])


def kind_and_topics(text: str, *, has_words: bool = False) -> tuple[str, list[Topic]]:
    """ "Incidents in which a pump failed" gives "incident" and "a pump failed".

    `has_words` says that a mention was taken out of the text.
    """
    words = list(dropwhile(lambda word: word.lower() in cues.IDLE_WORDS, text.strip(" ,").split()))
    head = list(takewhile(lambda word: singular(word.rstrip(",")) in _FILES, words))
    rest = " ".join(words[len(head) or 1 :])
    link = _LINK.match(rest)
    if not head and ((has_words and is_filler(rest)) or (link and (link["relation"] or link["statement"]))):
        head = words[:1]
    if is_filler(rest if head else text, cues.ANY_ITEM | cues.LOOSE_KINDS):
        return _kind(head, is_alone=not has_words), []
    if head and link:
        return _kind(head), topics_in(rest)
    # "Sports articles" are about sports. "DNS outages" are not just about DNS.
    head = list(takewhile(lambda word: singular(word) in _FILES, reversed(words)))
    loose = sum(1 for _ in takewhile(lambda word: not _kind([word]), head))
    return _kind(head), topics_in("about " + _OF_EACH.sub("", " ".join(words[: len(words) - loose])))


def _kind(nouns: list[str], *, is_alone: bool = False) -> str:
    """Of "incident reports", "incident"."""
    kinds = [kind for noun in nouns if (kind := singular(noun.rstrip(","))) not in cues.ANY_ITEM | STOP_WORDS]
    exact = [kind for kind in kinds if kind not in cues.LOOSE_KINDS]
    return exact[-1] if exact else kinds[-1] if kinds and is_alone else ""


def topics_in(text: str) -> list[Topic]:
    """The text opens with the words that lead to them, such as "about" or "not caused by"."""
    link = _LINK.match(text)
    wanted, *unwanted = _EXCEPT.split(text[link.end() if link else 0 :])
    negated = bool(link and (link["negated"] or "unrelat" in link[0].lower()))
    topics = _choices(wanted, link, negated=negated)
    for part in unwanted:
        link = _LINK.match(part)
        topics += _choices(part[link.end() if link else 0 :], link, negated=True)
    return topics


def _opens_a_statement(link: re.Match[str] | None) -> bool:
    """ "In which there was" leads to a thing."""
    return bool(link and link["statement"] and "there" not in link[0].lower().split())


def _choices(text: str, link: re.Match[str] | None, *, negated: bool) -> list[Topic]:
    """ "A full disk or DNS" is two topics. "A bad or late deploy" and "a worker was burned or cut" are one each."""
    is_statement, is_cause = _opens_a_statement(link), bool(link and _CAUSE.search(link[0]))
    text = text.strip(" ,\"“”'‘’")
    parts = re.split(r",?\s+n?or\s+|,\s+", text) if re.search(r"\sn?or\s", text) else [text]

    def stands_alone(part: str) -> bool:
        has_article, words = bool(_ARTICLE.match(part)), len(part.split())
        if is_statement:
            return has_article and words > 2
        return not has_article or words > 2 or all(map(_ARTICLE.match, parts))

    parts = parts if all(map(stands_alone, parts)) else [text]
    telling = (part for part in parts if not STOP_WORDS.issuperset(_WORD.findall(part.lower())))
    return [Topic(part, negated, is_statement=is_statement, is_cause=is_cause) for part in telling]
