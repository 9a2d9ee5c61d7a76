"""A page's letters as words, each of one size, baseline and colour."""

import ctypes
import math
import re
from array import array
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats.pdf import calls, direction
from citewell.formats.pdf.shapes import Box

# PDFium puts U+FFFE or U+0002 in place of a hyphen that ends a line, and no line break after it.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(ital)?\b|cmbx|sfbx", re.IGNORECASE)
_ITALIC = re.compile(r"ital|oblique|-it\b|cmti|sfti", re.IGNORECASE)
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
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
        self._matrix = calls.Results(ctypes.c_float, 6)
        self._origin = calls.Results(ctypes.c_double, 2)
        self._colour = calls.Results(ctypes.c_uint, 4)
        self._styles: dict[tuple[object, ...], Style] = {}
        self._latest = 0, Style(1, 0, "", False, False, (0, 0, 0, 0))
        self._edges: dict[int, list[list[float]]] = {}

    def main_turn(self) -> int:
        step = len(self.text) // 24 + 1
        sample = (index for index in range(0, len(self.text), step) if not self.text[index].isspace())
        turns = Counter(self._style(index)[1].turn for index in sample)
        return max(range(4), key=lambda turn: turns[turn])

    def words(self) -> list[Word]:
        """In the order in which they are drawn."""
        words: list[Word] = []
        for found in _WORD.finditer(self.text):
            start, end = found.span()
            drawn_by, style = self._style(start)
            lefts, tops, rights, bottoms = self.edges(style.turn)
            count = end - start
            is_even = count == 1 or (
                tops[start:end].count(tops[start]) == count == bottoms[start:end].count(bottoms[start])
                and 0 < rights[end - 1] - lefts[start] < 1.05 * count * style.size
                and self._style(end - 1)[1].colour == style.colour
                and not self._is_mixed
            )
            first = len(words)
            if is_even:
                base = self._base(start, style.turn)
                words.append(Word(found[0], lefts[start], rights[end - 1], base, style, start, end, drawn_by))
            else:
                words += self._pieces(start, end)
            if start and self.text[start - 1] in " \xa0":
                words[first].follows_space = not calls.is_generated(self._page, start - 1)
        return words

    def edges(self, turn: int) -> list[list[float]]:
        """Each letter's left, top, right and bottom."""
        if turn not in self._edges:
            count = len(self.text)
            boxes = array("f", bytes(16 * count))
            first = boxes.buffer_info()[0]
            deque(map(calls.letter_box, repeat(self._page), range(count), range(first, first + 16 * count, 16)), 0)
            west, north, east, south = (boxes[side::4].tolist() for side in range(4))
            # Only the left and right ones are used as coordinates. The others are only compared.
            sides = [west, north, east, south] if turn % 2 == 0 else [south, west, north, east]
            if turn in (2, 3):
                sides[0], sides[2] = [-x for x in sides[2]], [-x for x in sides[0]]
            self._edges[turn] = sides
        return self._edges[turn]

    def objects(self, start: int, end: int) -> set[int]:
        return set(map(calls.letter_object, repeat(self._page), range(start, end))) - {None}

    def cut(self, word: Word, x: float) -> tuple[Word | None, Word | None]:
        """The parts to the left and to the right of `x`."""
        lefts, _, rights, _ = self.edges(word.style.turn)
        before = [index for index in range(word.start, word.end) if lefts[index] + rights[index] < 2 * x]
        if len(before) in (0, word.end - word.start):
            return (word, None) if before else (None, word)
        middle = word.start + len(before) if before[0] == word.start else word.end - len(before)
        first, second = self._part(word, word.start, middle), self._part(word, middle, word.end)
        return (first, second) if before[0] == word.start else (second, first)

    def _part(self, word: Word, start: int, end: int) -> Word:
        lefts, _, rights, _ = self.edges(word.style.turn)
        text, lefts, rights = self.text[start:end], lefts[start:end], rights[start:end]
        if self._is_mixed:
            text = direction.as_seen(text, lefts, rights)
        spaced = word.follows_space and start == word.start
        return replace(word, text=text, left=min(lefts), right=max(rights), start=start, end=end, follows_space=spaced)

    def _pieces(self, start: int, end: int) -> Iterator[Word]:
        """Letters with no space between them can be a figure and its exponent, or the ends of two cells."""
        piece: Word | None = None
        for index in range(start, end):
            drawn_by, style = self._style(index)
            lefts, _, rights, _ = self.edges(style.turn)
            letter = Word("", lefts[index], rights[index], self._base(index, style.turn), style, index, index, drawn_by)
            if piece and (
                direction.is_mark(self.text[index]) or _is_alike(piece, letter, 0.2 if self._is_mixed else 0.5)
            ):
                piece.left, piece.right = min(piece.left, letter.left), max(piece.right, letter.right)
                continue
            if piece:
                yield self._part(piece, piece.start, index)
            piece = letter
        if piece:
            yield self._part(piece, piece.start, end)

    def _base(self, index: int, turn: int) -> float:
        calls.letter_origin(self._page, index, *self._origin.at)
        x, y = self._origin.values
        base: float = (-y, x, y, -x, -y)[turn]
        return base

    def _style(self, index: int) -> tuple[int, Style]:
        drawn_by = calls.letter_object(self._page, index)
        if drawn_by and drawn_by != self._latest[0]:
            calls.letter_matrix(self._page, index, self._matrix.at[0])
            calls.fill_colour(drawn_by, *self._colour.at)
            key = (
                calls.font_of(drawn_by),
                calls.letter_size(self._page, index),
                calls.render_mode(drawn_by),
                bytes(self._matrix.values)[:16],
                bytes(self._colour.values),
            )
            if key not in self._styles:
                self._styles[key] = self._new_style(index, *key[:3])
            self._latest = drawn_by, self._styles[key]
        return self._latest

    def _new_style(self, index: int, font: int, size: float, mode: int) -> Style:
        a, b, c, d, _, _ = (math.copysign(1, size) * value for value in self._matrix.values)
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
        red, green, blue, opacity = self._colour.values
        bold = bool(_BOLD.search(family)) or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        colour = (red, green, blue, 0 if mode in _UNPAINTED else opacity)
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
