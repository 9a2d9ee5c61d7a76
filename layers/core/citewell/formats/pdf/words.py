"""A page's letters as words, each of one size, baseline and colour."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats.layout import direction
from citewell.formats.layout.shapes import Box
from citewell.formats.pdf import calls

# PDFium puts U+FFFE or U+0002 in place of a hyphen that ends a line, and no line break after it.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(ital)?\b|cmbx|sfbx", re.IGNORECASE)
_ITALIC = re.compile(r"ital|oblique|-it\b|cmti|sfti", re.IGNORECASE)
_UNPAINTED = {raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP}
SLANTING = 4
"""The `turn` of text that is neither level nor upright, such as a watermark."""

Colour = tuple[int, int, int, int]


class Style(NamedTuple):
    size: float
    turn: int
    font: str
    bold: bool
    italic: bool
    colour: Colour
    """Its last part, the opacity, is 0 for text that is not painted."""


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    base: float
    style: Style
    start: int
    end: int
    """Where it is among the page's letters."""
    drawn_by: int
    """The address of its first letter's object."""
    follows_space: bool = False
    """A space was typed before it. PDFium also adds spaces of its own, where it sees a gap."""
    underlined: bool = False
    target: str = ""
    """The address of the link that ends with it."""

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.base - 0.3 * self.style.size

    @property
    def box(self) -> Box:
        return Box(self.left, self.base - 0.8 * self.style.size, self.right, self.base + 0.2 * self.style.size)


class Letters:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.textpage = page.get_textpage()
        self._page = calls.address(self.textpage.raw)
        count = self.textpage.count_chars()
        self.text: str = self.textpage.get_text_range() if count else ""
        if len(self.text) != count:
            codes = (raw.FPDFText_GetUnicode(self.textpage, index) for index in range(count))
            self.text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        self._is_mixed = direction.has_leftward(self.text)
        """Then PDFium's order says little, also of the words that run rightward."""
        self._styles: dict[tuple[Any, ...], Style] = {}

    def main_turn(self) -> int:
        step = len(self.text) // 24 + 1
        sample = [index for index in range(0, len(self.text), step) if not self.text[index].isspace()]
        turns = Counter(style.turn for style in self._look_up(sample)[1])
        return max(range(4), key=lambda turn: turns[turn])

    def words(self) -> list[Word]:
        """In the order in which they are drawn. Most are alike from their first letter to their last."""
        found = list(_WORD.finditer(self.text))
        texts = list(map(re.Match.group, found))
        starts, ends = list(map(re.Match.start, found)), list(map(re.Match.end, found))
        objects, styles, bases = self._look_up(starts)
        lasts = [end - 1 for end in ends]
        uneven = self._uneven(texts, starts, lasts, objects, styles)
        text, page = self.text, self._page
        spaced = [text[start - 1] in " \xa0" and not calls.is_generated(page, start - 1) for start in starts]
        (lefts, tops, _, bottoms), (_, last_tops, rights, last_bottoms) = self._boxes(starts), self._boxes(lasts)
        words: list[Word] = []
        for word, top, last_top, bottom, last_bottom in zip(
            map(Word, texts, lefts, rights, bases, styles, starts, ends, objects, spaced),
            *(tops, last_tops, bottoms, last_bottoms),
            strict=True,
        ):
            style = word.style
            is_even = top == last_top and bottom == last_bottom and word.start not in uneven
            if is_even and not style.turn and 0 < word.right - word.left < 1.05 * len(word.text) * style.size:
                words.append(word)
            else:
                words += self._pieces(word)
        return words

    def _uneven(
        self, texts: list[str], starts: list[int], lasts: list[int], objects: list[int], styles: list[Style]
    ) -> set[int]:
        """The starts of those that change inside. Only a word with figures or signs in it is looked at so closely."""
        if self._is_mixed:
            return set(starts)
        chosen = [index for index, text in enumerate(texts) if len(text) > 1 and not text.rstrip(",.").isalpha()]
        colours = self._colours(self._objects(lasts[index] for index in chosen))
        uneven = {
            starts[index] for index, colour in zip(chosen, colours, strict=True) if colour != styles[index].colour
        }
        if len(set(objects)) < 0.9 * len(objects):
            ends = self._objects(lasts)
            uneven.update(start for start, first, last in zip(starts, objects, ends, strict=True) if first != last)
        letters = [letter for index in chosen for letter in range(starts[index], lasts[index])]
        _, tops, _, bottoms = self._boxes(letters)
        done = 0
        for index in chosen:
            count = lasts[index] - starts[index]
            if len({*tops[done : done + count]}) + len({*bottoms[done : done + count]}) > 2:
                uneven.add(starts[index])
            done += count
        return uneven

    def _boxes(self, indexes: Sequence[int]) -> list[Sequence[float]]:
        """The western, northern, eastern and southern edges of those letters."""
        return calls.numbers(calls.letter_box, "f", 4, len(indexes), repeat(self._page), indexes)

    def _edges(self, start: int, end: int, turn: int) -> tuple[Sequence[float], Sequence[float]]:
        """The left and right edges of those letters, as they are read."""
        west, north, east, south = self._boxes(range(start, end))
        low, high = (south, north) if turn % 2 else (west, east)
        return ([-x for x in high], [-x for x in low]) if turn in (2, 3) else (low, high)

    def objects(self, start: int, end: int) -> set[int]:
        return set(self._objects(range(start, end))) - {None}

    def cut(self, word: Word, x: float) -> tuple[Word | None, Word | None]:
        """The parts to the left and to the right of `x`."""
        edges = zip(*self._edges(word.start, word.end, word.style.turn), strict=True)
        before = [index for index, (left, right) in enumerate(edges, word.start) if left + right < 2 * x]
        if len(before) in (0, word.end - word.start):
            return (word, None) if before else (None, word)
        middle = word.start + len(before) if before[0] == word.start else word.end - len(before)
        first, second = self._part(word, word.start, middle), self._part(word, middle, word.end)
        return (first, second) if before[0] == word.start else (second, first)

    def _part(self, word: Word, start: int, end: int) -> Word:
        text, (lefts, rights) = self.text[start:end], self._edges(start, end, word.style.turn)
        if self._is_mixed:
            text = direction.as_seen(text, list(lefts), list(rights))
        spaced = word.follows_space and start == word.start
        return replace(word, text=text, left=min(lefts), right=max(rights), start=start, end=end, follows_space=spaced)

    def _pieces(self, word: Word) -> Iterator[Word]:
        """Letters with no space between them can be a figure and its exponent, or the ends of two cells."""
        start, end, last = word.start, word.end, word.drawn_by
        piece: Word | None = None
        letters = zip(*self._look_up(range(start, end)), *self._edges(start, end, word.style.turn), strict=True)
        for index, (drawn_by, style, base, left, right) in enumerate(letters, start):
            letter = Word("", left, right, base, style, index, index, drawn_by, word.follows_space and index == start)
            # Text that is too long for its cell runs on under the next one's.
            is_over = piece and drawn_by != last and not self._is_mixed and left < piece.right - 0.4 * style.size
            last = drawn_by
            if (
                piece
                and not is_over
                and (direction.is_mark(self.text[index]) or _is_alike(piece, letter, 0.2 if self._is_mixed else 0.5))
            ):
                piece.left, piece.right = min(piece.left, letter.left), max(piece.right, letter.right)
                continue
            if piece:
                yield self._part(piece, piece.start, index)
            piece = letter
        if piece:
            yield self._part(piece, piece.start, end)

    def _objects(self, indexes: Iterable[int]) -> list[int]:
        return list(map(calls.letter_object, repeat(self._page), indexes))

    def _colours(self, objects: list[int]) -> list[Colour]:
        """Text that is not painted has no opacity."""
        red, green, blue, opacity = calls.numbers(calls.fill_colour, "I", 4, len(objects), objects)
        modes = list(map(calls.render_mode, objects))
        if not _UNPAINTED.isdisjoint(modes):
            opacity = [0 if mode in _UNPAINTED else own for mode, own in zip(modes, opacity, strict=True)]
        return list(zip(red, green, blue, opacity, strict=True))

    def _look_up(self, indexes: Sequence[int]) -> tuple[list[int], list[Style], list[float]]:
        """The object, style and baseline of each of those letters. PDFium is asked for all at once, for speed."""
        objects = self._objects(indexes)
        by_object = dict(zip(objects, indexes, strict=True))
        distinct, letters = list(by_object), list(by_object.values())
        matrices = calls.numbers(calls.letter_matrix, "f", 6, len(letters), repeat(self._page), letters)
        sizes = map(calls.letter_size, repeat(self._page), letters)
        keys = zip(map(calls.font_of, distinct), sizes, self._colours(distinct), *matrices[:4], strict=True)
        styles = {
            thing: self._styles.get(key) or self._styles.setdefault(key, self._new_style(index, thing, *key))
            for thing, index, key in zip(distinct, letters, keys, strict=True)
        }
        xs, ys = calls.numbers(calls.letter_origin, "d", 2, len(indexes), repeat(self._page), indexes)
        own = [*map(styles.__getitem__, objects)]
        bases = [(-y, x, y, -x, -y)[style.turn] if style.turn else -y for style, x, y in zip(own, xs, ys, strict=True)]
        return objects, own, bases

    def _new_style(self, index: int, thing: int, font: int, size: float, colour: Colour, *matrix: float) -> Style:
        a, b, c, d = (math.copysign(1, size) * value for value in matrix)
        quarters = math.atan2(b, a) / (math.pi / 2)
        turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.15 else SLANTING
        size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
        height = Box.of(self.textpage.get_charbox(index, loose=True), turn).height
        # A bitmap font can have a scale of its own.
        size = height if turn != SLANTING and height > 4 * size else size
        name = ctypes.create_string_buffer(256)
        handle = ctypes.cast(font, raw.FPDF_FONT)
        raw.FPDFFont_GetBaseFontName(handle, name, len(name))
        family = name.value.decode("latin-1")
        bold = bool(_BOLD.search(family)) or calls.render_mode(thing) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        return Style(max(round(size, 1), 0.1), turn, family, bold, bool(_ITALIC.search(family)), colour)


def closed_over(words: list[Word]) -> list[Word]:
    """Without those whose text was taken away. A neighbour takes their room, which is no gap between two cells."""
    kept: list[Word] = []
    gone: Word | None = None
    for word in words:
        if gone and _is_next(gone, word):
            is_joined = gone.end == word.start
            spaced = gone.follows_space if is_joined else True
            word = replace(word, left=gone.left, start=gone.start if is_joined else word.start, follows_space=spaced)
        elif gone and kept and _is_next(kept[-1], gone):
            kept[-1].right = gone.right
        gone = None if word.text else word
        if word.text:
            kept.append(word)
    return kept


def _is_next(before: Word, word: Word) -> bool:
    return abs(word.base - before.base) < 1 and -0.2 < (word.left - before.right) / word.style.size < 0.9


def _is_alike(piece: Word, letter: Word, widest_gap: float) -> bool:
    style, size = letter.style, piece.style.size
    return (style.turn, style.colour) == (piece.style.turn, piece.style.colour) and (
        style.turn == SLANTING
        or (
            abs(letter.base - piece.base) < 0.1 * size
            and abs(style.size - size) < 0.1 * size
            and max(letter.left - piece.right, piece.left - letter.right) < widest_gap * size
        )
    )
