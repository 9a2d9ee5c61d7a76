"""The bullets, numbers and letters of lists, which files store apart from their text."""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_TICKS = {mark: mark for mark in "☐☑☒✓✔✗✘"} | dict.fromkeys("□❏❐❑❒◻", "☐")

BULLET = "bullet"


class Level(NamedTuple):
    style: str = BULLET
    """Or what the first item looks like: "1", "01", "a", "A", "i", "I", or nothing."""
    template: str = ""
    """The bullet, or such as "%1.%2)", where %2 is the number of the second level."""
    start: int = 1


class Numbering:
    """Counts the items of each list. Ask it once for each item, in order."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, dict[int, int]] = {}

    def marker(self, key: Hashable, levels: Mapping[int, Level], depth: int, restart: int | None = None) -> str:
        level = levels.get(depth, Level())
        self.end(key, depth + 1)
        counts = self._counts[key]
        if level.style == BULLET:
            return bullet(level.template)
        counts[depth] = counts.get(depth, level.start - 1) + 1 if restart is None else restart

        def number(place: re.Match[str]) -> str:
            above = levels.get(int(place[1]) - 1, level)
            return spelled(counts.get(int(place[1]) - 1, above.start), above.style)

        text = re.sub(r"%(\d)", number, level.template).strip()
        return text and f"{text} "

    def end(self, key: Hashable, depth: int) -> None:
        """The next item at that depth or a deeper one is the first again."""
        self._counts[key] = {at: count for at, count in self._counts.get(key, {}).items() if at < depth}


def bullet(drawn: str = "") -> str:
    """A checklist's boxes are bullets too."""
    tick = _TICKS.get(drawn.strip())
    return f"- {tick} " if tick else "- "


def spelled(number: int, style: str) -> str:
    text = f"{number:02}" if style == "01" else str(number) if style else ""
    if style in ("a", "A") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style in ("i", "I") and 0 < number < 4000:
        text = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.isupper() else text
