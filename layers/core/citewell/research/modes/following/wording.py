"""What a follow-up's words alone say of it. The API loads this module, so it imports nothing heavy."""

import re

_PRONOUN = re.compile(
    r"\b(?:(?-i:[Ii]t)|its|they|them|their|theirs|he|him|his|she|her|hers|these|those|the (?:same|former|latter))\b"
    r"|\bthis\b(?! (?:week|month|quarter|year|morning)\b)"
    r"|(?:^|\b(?:is|was|did|does|do|will|would|could|can|has|of|for|in|about|after|before|like|from|on|to) )that\b"
    r"|\b(?:that|there|then|else|ones?|too|instead)\W*$",
    re.IGNORECASE,
)
# In "how long does it take to renew", "it" stands for nothing.
_EMPTY_IT = re.compile(r"\b(?:it (?:\w+ ){1,2}?(?=to \w+ \w|that \w)|(?:does|did|will) it take\b(?=.*\bto ))", re.I)
_CLAUSE_END = re.compile(r"[.?!;,:]\s|\s(?:and|but|because|when|after|before|while|if|that)\s", re.IGNORECASE)
_OPENER = re.compile(r"\W*(?:(?:and|but|so|also|then|(?:what|how) about|i meant?)\b[\s,]*)+", re.IGNORECASE)
_PERSON = re.compile(r"\b(?:he|him|his|she|her|hers)\b", re.IGNORECASE)
_AMONG = re.compile(
    r"\s*\b(?:(?:out of|of|among|amongst|from) (?:those|these|them)\b,?|(?<=which )ones\b)", re.IGNORECASE
)
_WORDS_OF_AN_ANTECEDENT = 4


def refers_back(question: str) -> bool:
    """It has a pronoun, and no clause before that for the pronoun to stand for."""
    text = _EMPTY_IT.sub("", without_opener(question))
    if not (pronoun := _PRONOUN.search(text)):
        return False
    before = (text[: end.start()] for end in _CLAUSE_END.finditer(text, 0, pronoun.start()))
    return all(len(clause.split()) < _WORDS_OF_AN_ANTECEDENT for clause in before)


def refers_to_a_person(question: str) -> bool:
    return bool(_PERSON.search(question)) and refers_back(question)


def has_opener(question: str) -> bool:
    """Such as "And" or "What about"."""
    return bool(_OPENER.match(question))


def without_opener(question: str) -> str:
    opener = _OPENER.match(question)
    return question[opener.end() :] if opener else question


def without_those(question: str) -> str | None:
    """For "which of those mention X": "which mention X". `None` for a question that is not about an earlier list."""
    rest, count = _AMONG.subn("", question, count=1)
    return without_opener(rest).strip() if count and refers_back(question) else None
