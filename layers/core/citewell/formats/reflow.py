"""Joining the lines of a printed paragraph."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)-\n([^\W\d_]+)")
_ITEM = re.compile(r"([-–*+•◦▪■●○·‣➢✓※]|\(?\d{1,2}[.)]|\(?[a-z]\)|\[\d{1,3}\])(\s|$)")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def starts_item(line: str) -> bool:
    return _ITEM.match(line) is not None


class Reflow:
    """A hyphen at a line's end may be the word's own. The rest of the document is the dictionary that decides."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words: set[str] = set()
        broken: set[str] = set()
        for text in map(str.lower, texts):
            broken.update(head + tail for head, tail in _BROKEN_WORD.findall(text))
            self._words.update(_WORD.findall(_BROKEN_WORD.sub(" ", text)))
        self._hyphenates = not broken.isdisjoint(self._words)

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
        if head + tail in self._words:
            return True
        if f"{head}-{tail}" in self._words or halves[2][0].isupper() or len(head) < 2:
            return False
        is_word = [len(half) > 2 and half in self._words for half in (head, tail)]
        return not (all(is_word) if self._hyphenates else any(is_word) or last.count("-") + first.count("-") > 1)


def _runs_on(last: str, first: str, in_link: bool) -> bool:
    """Whether the line broke where the text has no space."""
    if in_link and not first.startswith("http"):
        goes_on = last.endswith(tuple("/?=&_#")) and re.search(r"[/=_\d-]|\.\w", first)
        if goes_on or first.startswith(("/", "#", "?", "&")):
            return True
    return (len(last) > 1 and last.endswith(("-", "–", "—"))) or bool(_UNSPACED.match(last[-1:] + first[:1]))
