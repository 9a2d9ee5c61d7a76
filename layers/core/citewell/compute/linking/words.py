"""A question's words, and which of them have been accounted for."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from citewell.text.folding import fold
from citewell.text.words import terms

_WORD = re.compile(r"n['’]t\b|[^\W_]+?(?=n['’]t\b)|[^\W_]+|%")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{2})(?=\d)")
_SPELLINGS = (("isation", "ization"), ("ised", "ized"), ("lling", "ling"), ("lled", "led"))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    word = fold(word[:-1] if word.endswith("s") and len(word) > 3 and word[-3:-1].isupper() else word)
    for british, american in _SPELLINGS if len(word) > 7 else ():
        word = word.replace(british, american)
    found = terms(word)
    return _IRREGULAR.get(word) or (found[0] if len(found) == 1 else word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(_HUMP.sub(" ", text))]


def _lists() -> dict[str, list[frozenset[str]]]:
    lists: dict[str, list[frozenset[str]]] = {}
    for line in (files(__package__) / "english.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            current = lists[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            current.append(frozenset(line.split()))
    return lists


def _stemmed(name: str) -> frozenset[str]:
    return frozenset(stem(word) for line in _LISTS[name] for word in line)


_LISTS = _lists()
_IRREGULAR = {"%": "percent", "pct": "percent", "percentage": "percent", "won": "win", "lost": "lose"}
_IRREGULAR |= dict.fromkeys(("rating", "ratings", "rated"), "rating")
_IRREGULAR |= {word: max(line, key=len) for line in _LISTS["short"] for word in line}
# These two are as written, and the others are stems.
FILLER = frozenset[str]().union(*_LISTS["filler"])
MAKING = frozenset[str]().union(*_LISTS["making"])
LIGHT, THINGS, STATEMENT, WEAK = map(_stemmed, ("light", "things", "statement", "weak"))
GRAMMAR, OUTCOMES, OPERATORS, CUES = map(_stemmed, ("grammar", "outcomes", "operators", "cues"))
MOVES = _stemmed("moves")
IDENTIFIERS, RANKS, RATES, PERSONS = map(_stemmed, ("identifiers", "ranks", "rates", "persons"))
ALIKE = [frozenset(map(stem, line)) for line in _LISTS["alike"]]
ROW_NAMES = [frozenset(map(stem, line)) for line in _LISTS["rows"]]
SAME = {stem(word): stem(min(line)) for line in _LISTS["same"] for word in line}


def alike(word: str) -> frozenset[str]:
    """The stems that share a meaning with this one."""
    return frozenset[str]().union(*(line for line in ALIKE if word in line))


def meaning(first: str) -> frozenset[str]:
    """The line of [alike] that has this word, the earliest if several do."""
    return next(line for line in ALIKE if stem(first) in line)


class Word(NamedTuple):
    text: str
    """Folded."""
    stem: str
    start: int
    end: int

    @property
    def is_plural(self) -> bool:
        return self.text.endswith("s") or self.text in ("people", "staff")

    @property
    def is_participle(self) -> bool:
        return self.text.endswith("ed") or self.text in ("paid", "sold", "won", "lost", "due")

    @property
    def is_filler(self) -> bool:
        return self.text in FILLER or (self.text.endswith("s") and self.text[:-1] in FILLER)


class Words:
    """Words go by their place in the question."""

    def __init__(self, question: str) -> None:
        self.text = _HUMP.sub(" ", question)
        self.all = [Word(fold(found[0]), stem(found[0]), *found.span()) for found in _WORD.finditer(self.text)]
        self.taken: set[int] = set()

    def __getitem__(self, place: int) -> Word:
        return self.all[place] if 0 <= place < len(self.all) else Word("", "", 0, 0)

    def first(self, *texts: str) -> int | None:
        return next((place for place, word in enumerate(self.all) if word.text in texts), None)

    def free(self) -> list[int]:
        return [place for place in range(len(self.all)) if place not in self.taken]

    def within(self, start: int, end: int) -> list[int]:
        return [place for place, word in enumerate(self.all) if start < word.end and word.start < end]

    def written(self, places: Iterable[int]) -> str:
        return " ".join(self.text[self[place].start : self[place].end] for place in sorted(places))

    def matches(self, pattern: str) -> Iterator[tuple[re.Match[str], list[int]]]:
        """Where whole words that are still free match."""
        for found in re.finditer(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", self.text, re.IGNORECASE):
            places = self.within(*found.span())
            if places and self.taken.isdisjoint(places) and not self._starts_a_name(places[0]):
                yield found, places

    def _starts_a_name(self, place: int) -> bool:
        """As "Best" does in "Best Buy"."""
        return (
            place > 0
            and self.written([place]).istitle()
            and self.written([place + 1]).istitle()
            and not self.text.istitle()
        )

    def take(self, pattern: str) -> list[int]:
        """The first such words, which are then accounted for."""
        places = next((places for _, places in self.matches(pattern)), [])
        self.taken.update(places)
        return places

    def has(self, pattern: str) -> bool:
        """Free or not."""
        return re.search(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", self.text, re.IGNORECASE) is not None
