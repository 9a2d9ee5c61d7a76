"""Takes the manners out of a question, so that courtesies, capitals and its last mark change nothing."""

import re
from itertools import pairwise
from typing import NamedTuple

from citewell.research.plans import cues
from citewell.text.sentences import sentence_spans
from citewell.text.words import STOP_WORDS

_WORD = re.compile(r"[^\W_]+")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_CLAUSE_END = re.compile(r"[,.!?;:…)]+(?:\s+|$)|\s+[-–—]+\s+|\s*\n\s*|\s+(?=\()")
_MAY_END = re.compile(r"([.?!])\s+(?=([a-z]+))")
_WORDS_OF_A_NAME = 2
_WORDS_OF_A_TITLE = 3


class Tidy(NamedTuple):
    situation: str
    """The sentences before the one that asks."""
    asks: str
    rest: str
    """Those after it."""
    instructions: str

    @property
    def question(self) -> str:
        return " ".join(filter(None, self[:3]))


def tidied(text: str) -> Tidy:
    text, instructions = _without_courtesies(text.strip())
    text = " ".join(text.split())
    sentences = _sentences(text.lower() if _capitals_say_nothing(text) else text) or [text]
    asking = [n for n, one in enumerate(sentences) if one.endswith("?") or _is_a_question(_direct(one))]
    at = asking[-1] if asking else len(sentences) - 1
    asks = cues.LAST_COURTESY.sub("", _direct(sentences[at]).rstrip(" .?!…,;:"))
    if not _WORD.search(asks):
        asks = sentences[at]
    elif asks[-1] not in "。？！":
        has_asking_word = not cues.ASKING_WORDS.isdisjoint(words_of(asks)) and words_of(asks)[0] not in cues.REQUESTS
        asks += "?" if _is_a_question(asks) or has_asking_word else "."
    before, after = (" ".join(map(_capitalised, part)) for part in (sentences[:at], sentences[at + 1 :]))
    return Tidy(before, _capitalised(asks), after, instructions)


def words_of(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"(?<=\w)n['’]t\b", " not", text.lower().replace("can't", "can not")))


def _is_a_question(sentence: str) -> bool:
    return "".join(words_of(sentence)[:1]) in cues.ASKING_WORDS | cues.HELPING_VERBS


def _direct(sentence: str) -> str:
    """ "Could you tell me if it is open" asks "Is it true that it is open"."""
    lead = cues.LEAD_IN.match(sentence)
    return ("is it true that " if lead["whether"] else "") + sentence[lead.end() :] if lead else sentence


def _without_courtesies(text: str) -> tuple[str, str]:
    """Also those of the clauses that went which say how to answer."""
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    edges = dict.fromkeys([0, *(end.end() for end in _CLAUSE_END.finditer(masked)), len(text)])
    clauses = [text[start:end] for start, end in pairwise(edges)]
    polite = [_is_courtesy(clause) for clause in clauses]
    if polite[-2:] == [True, False] and not all(polite[:-2]) and _is_a_signature(*clauses[-2:]):
        polite[-1] = True
    if all(polite):
        return text, ""
    first, last = polite.index(False), len(polite) - polite[::-1].index(False)
    # Between other clauses, only a whole sentence goes: "short, medium or long" is no instruction.
    ends = [clause.rstrip().endswith((".", "?", "!")) for clause in clauses]
    gone = [not first <= n < last or (polite[n] and ends[n] and ends[n - 1]) for n in range(len(clauses))]
    said = (clause for clause, goes in zip(clauses, gone, strict=True) if goes)
    instructions = " ".join(one.strip() for one in said if not cues.MANNER_WORDS.isdisjoint(words_of(one)))
    return "".join(clause for clause, goes in zip(clauses, gone, strict=True) if not goes), instructions


def _is_courtesy(clause: str) -> bool:
    words, telling = words_of(clause), cues.POLITE_WORDS | cues.MANNER_WORDS
    if not words or words[0] in cues.ASKING_WORDS:
        return not words
    others = [word for word in words if word not in telling | cues.SMALL_TALK | STOP_WORDS]
    is_a_greeting = words[0] in cues.GREETINGS and len(words) <= 1 + _WORDS_OF_A_NAME and not _is_a_question(clause[3:])
    return is_a_greeting or not (others or telling.isdisjoint(words))


def _is_a_signature(farewell: str, name: str) -> bool:
    is_short = len(name.split()) <= _WORDS_OF_A_NAME and not _is_a_question(name)
    return is_short and not cues.GREETINGS.isdisjoint(words_of(farewell))


def _sentences(text: str) -> list[str]:
    """Typed with no capitals, a sentence still ends at a question mark, and before a question."""

    def marked(end: re.Match[str]) -> str:
        return f"{end[1]}\n\n" if end[1] != "." or _is_a_question(end[2]) else end[0]

    blocks = _MAY_END.sub(marked, text).split("\n\n")
    return [block[start:end] for block in blocks for start, end in sentence_spans(block)]


def _capitals_say_nothing(text: str) -> bool:
    """Every letter has them, or every word, even the small ones."""
    words = [word for word in text.split() if word[0].isalpha()]
    small = [word for word in words[1:] if word.lower() in STOP_WORDS - {"i", "a"}]
    is_a_title = len(words) >= _WORDS_OF_A_TITLE and all(word[0].isupper() for word in words)
    return bool(small or _is_a_question(text)) and (text.isupper() or is_a_title)


def _capitalised(sentence: str) -> str:
    """Unless it opens with a name that has its own way, as iPhone or db3 does."""
    first = "".join(sentence.split()[:1]).replace("'", "").rstrip(",.?!")
    sentence = re.sub(r"(?<!\S)i(?=[ '’])", "I", sentence)
    return sentence[0].upper() + sentence[1:] if first.isalpha() and first.islower() else sentence
