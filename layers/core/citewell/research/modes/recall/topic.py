"""What a "find every…" question is about."""

import re

from citewell.text.words import STOP_WORDS

_REQUEST = re.compile(
    r"""\W*(?:(?:please|can|could|would|you|i|we|need|want|to|like)\s+)*
    (?:(?:find|list|show|give|get|count|identify|collect|name|return|enumerate|search\s+for)(?:\s+(?:me|us))?\s+)?
    (?:(?:how\s+many|which|what|are\s+there|were\s+there|every|all|each|any|of|the|our)\s+)*""",
    re.IGNORECASE | re.VERBOSE,
)
# Words for "a file" or "a thing that happened", which say nothing about which ones are wanted.
_ITEM = re.compile(
    r"""\b(?:news\s+)?(?:files?|documents?|docs?|reports?|articles?|stor(?:y|ies)|records?|items?|pages?|notes?|entr(?:y|ies)
    |incidents?|outages?|cases?|times?|instances?|events?|tickets?|post-?mortems?|e-?mails?|messages?|mentions?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_RELATION = re.compile(
    r"""(?:\s+(?:in\s+which|where|when|that|which|is|are|was|were|have|has|had|did|do|does|there|we|about|on|of|with
    |(?:involv|mention|concern|regard|discuss|describ|cover)(?:e|es|s|ed|ing)?|(?:talk|deal|refer)s?(?:\s+to)?
    |(?:related|relating|due)\s+to|caused\s+by|because\s+of)\b)+""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]+(?:[-_.'’][^\W_]+)*")
_NEVER_INITIAL = STOP_WORDS - {"out", "not", "no", "off", "over", "under", "up"}


def topic_of(question: str) -> str:
    """ "Find every incident in which a pump failed." is about "a pump failed"."""
    rest = _REQUEST.sub("", question, count=1)
    if item := _ITEM.match(rest):
        after = rest[item.end() :]
        if relation := _RELATION.match(after):
            rest = after[relation.end() :]
    rest = rest.strip(" \t\r\n.?!")
    return rest if words_of(rest) else question


def words_of(topic: str) -> list[str]:
    return list(dict.fromkeys(word for word in _WORD.findall(topic) if word.lower() not in STOP_WORDS))


def initialisms(topic: str, word: str) -> list[str]:
    """The initials of each run of three or four of the topic's words that ends with this one."""
    words = _WORD.findall(topic)
    end = words.index(word) + 1 if word in words else 0
    runs = (words[end - length : end] for length in (3, 4) if length <= end)
    spelled = ("".join(part[0] for part in run).lower() for run in runs if run[0].lower() not in _NEVER_INITIAL)
    return [initials for initials in spelled if initials not in STOP_WORDS]


def offers_choices(topic: str) -> bool:
    return "," in topic or "or" in topic.lower().split()


def frame_of(topic: str, word: str) -> str:
    """The three words that lead up to this one, such as "ran out of". Empty when there are fewer."""
    words = _WORD.findall(topic)
    end = words.index(word) if word in words else 0
    frame = " ".join(words[end - 3 : end]) if end >= 3 else ""
    return frame if words_of(frame) else ""
