"""What rules do to words: strike them out, underline them, part them, or make a fraction of them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

from citewell.formats.layout.shapes import Rule, Ruling, Sorted
from citewell.formats.pdf.words import Letters, Word


class Strokes:
    """Works on the words that run in the page's main direction."""

    def __init__(self, letters: Letters, words: list[Word], turn: int) -> None:
        self._letters = letters
        self._words = words
        self._turn = turn
        self._instead: dict[int, list[Word]] = {}
        self.has_struck = False

    @cached_property
    def _by_base(self) -> Sorted[Word]:
        return Sorted((word for word in self._words if word.style.turn == self._turn and word.text), attrgetter("base"))

    @cached_property
    def _reach(self) -> float:
        return max(map(attrgetter("style.size"), self._words), default=0)

    def apply(self, ruling: Ruling, crossed_out: Iterable[Rule]) -> list[Word]:
        """`crossed_out` has the lines that a reviewer drew through words."""
        for rule in crossed_out:
            self._strike(rule, self._along(rule, rule.at, rule.at + self._reach), is_sure=True)
        for rule in ruling.level.all:
            if near := self._along(rule, rule.at - self._reach, rule.at + 1.3 * self._reach):
                self._strike(rule, near, is_sure=False)
                if not self._make_fraction(rule, near):
                    _underline(rule, near)
        words = self._current(self._words)
        return [part for word in words for part in self._parted(word, ruling)] if ruling.upright.all else words

    def _along(self, rule: Rule, high: float, low: float) -> list[Word]:
        start, end = rule.start + 0.5, rule.end - 0.5
        return [word for word in self._by_base.between(high, low) if word.right > start and word.left < end]

    def _current(self, words: list[Word]) -> list[Word]:
        if not self._instead:
            return words
        return [part for word in words for part in self._instead.get(word.start, (word,))]

    def _strike(self, rule: Rule, near: list[Word], *, is_sure: bool) -> None:
        """A line that goes far beyond the words is a chart's or a table's."""
        hit = [word for word in near if 0.14 < (word.base - rule.at) / word.style.size < 0.52]
        if not hit or not (is_sure or _fits(rule, hit, 1.5)):
            return
        for word in hit:
            parts: list[Word | None] = []
            for part in self._current([word]):
                before, rest = self._letters.cut(part, rule.start) if part.text else (part, None)
                struck, after = self._letters.cut(rest, rule.end) if rest else (None, None)
                parts += [before, struck and replace(struck, text=""), after]
                self.has_struck |= struck is not None
            self._instead[word.start] = [part for part in parts if part]

    def _make_fraction(self, rule: Rule, near: list[Word]) -> bool:
        """A bar just as wide as what stands above and below it, at the height of a minus sign in its line."""
        above = [word for word in near if 0 < rule.at - word.base < 0.75 * word.style.size]
        below = [word for word in near if 0.55 < (word.base - rule.at) / word.style.size < 1.25]
        if not (above and below and len(above + below) < 12 and _fits(rule, above + below, 0.45)):
            return False
        size, middle = above[0].style.size, (rule.start + rule.end) / 2
        if any(abs((part[0].left + part[-1].right) / 2 - middle) > 0.2 * size for part in (above, below)):
            return False
        wider = Rule(rule.at, rule.start - 2 * size, rule.end + 2 * size)
        around = self._along(wider, above[0].base - 0.1, below[0].base + 0.1)
        beside = [word for word in around if 0.1 < (word.base - rule.at) / word.style.size < 0.45]
        if not beside:
            return False
        top, bottom = (" ".join(word.text for word in part) for part in (above, below))
        text = "/".join(part if re.fullmatch(r"[\w.,]+", part) else f"({part})" for part in (top, bottom))
        self._instead |= {word.start: [] for word in above + below}
        # The space keeps it from the whole number in 2 1/2.
        line = beside[0]
        whole = replace(above[0], text=f" {text}", left=rule.start, right=rule.end, base=line.base, style=line.style)
        self._instead[whole.start] = [whole]
        return True

    def _parted(self, word: Word, ruling: Ruling) -> list[Word]:
        """A right-aligned figure can touch the first word of the next cell. A rule through a letter parts nothing."""
        for rule in ruling.upright.crossing(word.left + 1, word.right - 1, word.centre[1]) if word.text else ():
            before, after = self._letters.cut(word, rule.at)
            is_clear = before and after and before.right - 0.3 <= rule.at <= after.left + 0.3
            if before and after and is_clear and after.left - before.right > 0.04 * word.style.size:
                return [before, *self._parted(after, ruling)]
        return [word]


def _fits(rule: Rule, words: list[Word], slack: float) -> bool:
    """It ends within `slack` letters' heights of the words, and they leave little of it bare."""
    size = words[0].style.size
    return (
        rule.start > min(word.left for word in words) - slack * size
        and rule.end < max(word.right for word in words) + slack * size
        and sum(word.right - word.left + size for word in words) > 0.7 * (rule.end - rule.start)
    )


def _underline(rule: Rule, near: list[Word]) -> None:
    above = [word for word in near if -0.05 < (rule.at - word.base) / word.style.size < 0.3]
    if above and _fits(rule, above, 0.6):
        for word in above:
            word.underlined = rule.start < word.centre[0] < rule.end or word.underlined
