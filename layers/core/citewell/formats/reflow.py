"""Joining the lines of a printed paragraph."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from functools import cache, cached_property

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)-\n([^\W\d_]+)")
_ITEM = re.compile(r"([-–*+•◦▪■●○·‣➢✓※]|\(?\d{1,2}[.)]|\(?[a-z]\)|\[\d{1,3}\])(\s|$)")
_TWO_MEANINGS = re.compile(
    r"re-(?:sign|cover|creat|form|sent|sort|press|count|collect|lay|treat)(?:e|s|es|ed|ing)?|co-ops?"
)
_ENDINGS = {
    "able",
    "age",
    "ally",
    "ant",
    "ate",
    "ing",
    "ion",
    "ions",
    "ive",
    "ism",
    "ist",
    "less",
    "ness",
    "ship",
    "ties",
    "ting",
}
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def starts_item(line: str) -> bool:
    return _ITEM.match(line) is not None


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    words: Container[str] = SpellChecker(language="en", distance=1).word_frequency.dictionary
    return words


class Reflow:
    """A hyphen at a line's end may be the word's own, and it stays unless it surely is not: "re-sign" is not "resign".

    The rest of the document decides, and then an English word list.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._words: set[str] = set()
        for text in map(str.lower, texts):
            self._words.update(text.replace("-\n", "\0").split())
        broken = "\n ".join(word for word in self._words if "\0" in word).replace("\0", "-\n")
        self._breaks = set(_BROKEN_WORD.findall(broken))
        self._words = set(_WORD.findall(" ".join(word for word in self._words if "\0" not in word)))

    def join(self, lines: list[str]) -> str:
        parts = lines[:1]
        in_link = False
        for line in lines[1:]:
            last, first = parts[-1].rpartition(" ")[2], line.partition(" ")[0]
            in_link = "://" in last or (in_link and " " not in parts[-1])
            if last.endswith("\xad") or (not in_link and self._is_broken(last, first)):
                parts[-1] = parts[-1][:-1]
            elif not _runs_on(last, first, in_link):
                parts.append(" ")
                in_link = False
            parts.append(line)
        return "".join(parts)

    def _is_broken(self, last: str, first: str) -> bool:
        halves = _BROKEN_WORD.search(f"{last}\n{first}")
        if not halves:
            return False
        head, tail = halves[1].lower(), halves[2].lower()
        if halves[2][0].isupper() and not (halves[1] + halves[2]).isupper():
            return False
        verdict = self._verdict(head, tail)
        if verdict is None and last.count("-") + first.count("-") > 1:
            return False
        return self._hyphenates if verdict is None else verdict

    def _verdict(self, head: str, tail: str) -> bool | None:
        """Whether the two are halves of one word, or None if they can be read both ways or neither."""
        if f"{head}-{tail}" in self._words or len(head) < 2 or _TWO_MEANINGS.fullmatch(f"{head}-{tail}"):
            return False
        if head + tail in self._words:
            return True
        are_words = all(half in self._words or half in _english() for half in (head, tail))
        if head + tail in _english():
            return None if are_words and len(tail) > 2 and tail not in _ENDINGS else True
        return False if are_words and len(tail) > 2 else None

    @cached_property
    def _hyphenates(self) -> bool:
        """The program that set the text breaks words, as most do not."""
        verdicts = Counter(self._verdict(*halves) for halves in self._breaks)
        return verdicts[True] > max(1, verdicts[False])


def _runs_on(last: str, first: str, in_link: bool) -> bool:
    """Whether the line broke where the text has no space."""
    if in_link and not first.startswith("http"):
        goes_on = last.endswith(tuple("/?=&_#")) and re.search(r"[/=_\d-]|\.\w", first)
        if goes_on or first.startswith(("/", "#", "?", "&")):
            return True
    return (len(last) > 1 and last.endswith(("-", "–", "—"))) or bool(_UNSPACED.match(last[-1:] + first[:1]))
