"""Other words for one thing, from `synonyms.txt`: a question says "staff" where a file says "employees"."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from citewell.text.words import key_terms, terms

_WORD = re.compile(r"[^\W_]+")
_A_NAME = re.compile(r" (?:the )?(?:company\b|[A-Z\d])")
_MAX_PHRASE_WORDS = 7
_MAX_SWAPS = 3


class Swap(NamedTuple):
    start: int
    end: int
    others: tuple[str, ...]
    related: tuple[str, ...]
    """Only to search for."""


@lru_cache(maxsize=256)
def swaps_in(question: str) -> list[Swap]:
    words, at = list(_WORD.finditer(question)), 0
    found: list[Swap] = []
    stems = ["the" if word[0].lower() in ("our", "my") else " ".join(terms(word[0])) for word in words]
    while at < len(words) and len(found) < _MAX_SWAPS:
        ends = range(min(at + _MAX_PHRASE_WORDS, len(words)), at, -1)
        end = next((end for end in ends if " ".join(stems[at:end]) in _groups()), at)
        # In "chief executive officer (CEO)" the words have been given twice already.
        if end > at and not question.endswith("(", 0, words[at].start()):
            others, related = _groups()[" ".join(stems[at:end])]
            is_before_a_name = _A_NAME.match(question, words[end - 1].end())
            others = tuple(one.rstrip("*") for one in others if is_before_a_name or not one.endswith("*"))
            found.append(Swap(words[at].start(), words[end - 1].end(), others, related))
        at = max(end, at + 1)
    return found


def telling_terms(phrase: str) -> list[str]:
    """Of "who is the head of", only "head" is in a file. "Set up" needs both its words."""
    return key_terms(phrase) if phrase.lower().startswith(("who", "which")) else terms(phrase)


def other_wordings(question: str) -> Iterator[tuple[str, str]]:
    """Each phrase that could stand in it, and the question with that phrase."""
    for start, end, others, related in swaps_in(question):
        yield from ((other, question[:start] + other + question[end:]) for other in (*others, *related))


def in_words_of(question: str, text: Collection[str]) -> str:
    """With a text's own phrase for each that it lacks. `text` is its terms."""
    for start, end, others, _ in reversed(swaps_in(question)):
        phrases = (question[start:end], *others)
        own = next((one for one in phrases if all(term in text for term in telling_terms(one))), phrases[0])
        question = question[:start] + (own[0].upper() + own[1:] if start == 0 else own) + question[end:]
    return question


def said_otherwise(question: str, text: Collection[str]) -> set[str]:
    """The question's terms for which the text has a related phrase."""
    has = (swap for swap in swaps_in(question) if any(set(key_terms(one)).issubset(text) for one in swap.related))
    return {term for swap in has for term in key_terms(question[swap.start : swap.end])}


def in_another_sense(asked: Collection[str], text: str) -> set[str]:
    """Those of the terms that the text has only inside a set phrase, of which the question lacks the rest."""
    written, found = f" {' '.join(terms(text))} ", set[str]()
    for phrase, own in _set_phrases().items():
        if f" {phrase} " in written and not own.issubset(asked):
            written, found = written.replace(f" {phrase} ", " "), found | own.intersection(asked)
    return found.difference(written.split())


@cache
def _set_phrases() -> dict[str, set[str]]:
    phrases = (phrase for line in _lines() if line.startswith("! ") for phrase in line[2:].split(", "))
    return {" ".join(terms(phrase)): set(key_terms(phrase)) for phrase in phrases}


def _lines() -> list[str]:
    return Path(__file__).with_name("synonyms.txt").read_text(encoding="utf-8").splitlines()


@cache
def _groups() -> dict[str, tuple[tuple[str, ...], tuple[str, ...]]]:
    """By a phrase's terms: the others on its lines, before the semicolon and after it."""
    groups: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}
    for line in _lines():
        same, _, related = line.partition("; ")
        phrases = {" ".join(terms(phrase)): phrase for phrase in same.split(", ")} if line[:1].isalpha() else {}
        for key in phrases:
            others, further = groups.get(key, ((), ()))
            others += tuple(other for its, other in phrases.items() if its != key)
            groups[key] = others, (*further, *filter(None, related.split(", ")))
    return groups
