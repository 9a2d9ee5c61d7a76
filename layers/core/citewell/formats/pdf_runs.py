"""A PDF page's text as runs: words on one line with no wide gap between them."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats.reflow import starts_item

# PDFium puts U+FFFE or U+0002 in place of a hyphen that ends a line, and no line break after it.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_MENDED = _LIGATURES | {0x02: "-", 0xFFFE: "-"}
_BULLET = re.compile("^[\uf000-\uf8ff](?= |$)")
_LEADER = re.compile(r"(?: ?\.){5,} ?")
_UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_BOLD = re.compile(rb"bold|black|heavy|-medi\b|cmbx", re.IGNORECASE)
_WIDE_SPACE = 0.45
_CELL_GAP = 0.8
"""In line heights. Wider than the spaces of most justified text."""


class Gap(NamedTuple):
    """A space that is wider than most, and may part two cells of a tight table."""

    words_before: int
    left: float
    right: float


@dataclass(slots=True)
class Run:
    """Coordinates follow the text's own direction, and grow rightward and downward."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    turn: int = 0
    size: float = 0
    bold: bool = False
    gaps: tuple[Gap, ...] = ()

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Run") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return self.turn == other.turn and shared > 0.5 * min(self.height, other.height)


def page_runs(page: pdfium.PdfPage) -> list[Run]:
    """In the order in which they are drawn. Empty when the page's fonts do not say which letters they show."""
    textpage = page.get_textpage()
    glyphs = _Glyphs(textpage)
    runs: list[Run] = []
    spans: list[list[int]] = []
    for piece, start, end in _words(glyphs):
        if runs and _continues(runs[-1], piece):
            _extend(runs[-1], piece)
            spans[-1][1] = end - 1
        else:
            runs.append(piece)
            spans.append([start, end - 1])
    for run, (first, last) in zip(runs, spans, strict=True):
        run.size = sorted(glyphs.size(index) for index in (first, (first + last) // 2, last))[1]
        run.bold = glyphs.is_bold(first) and glyphs.is_bold(last)
        run.text = _BULLET.sub("•", _LEADER.sub(" ", run.text.translate(_MENDED)))
    textpage.close()
    drawn = sum(len(run.text) for run in runs)
    for run in runs:
        run.text = _UNMAPPED.sub("", run.text).strip()
    return [run for run in runs if run.text] if sum(len(run.text) for run in runs) > drawn / 2 else []


def _words(glyphs: "_Glyphs") -> Iterator[tuple[Run, int, int]]:
    turn, last_end = 0, -2
    for found in _WORD.finditer(glyphs.text):
        start, end = found.span()
        if start != last_end + 1:
            turn = glyphs.turn(start)
        last_end = end
        word = glyphs.box(found[0], start, end - 1, turn)
        # PDFium makes one word of single digits that stand above each other.
        if found[0].isdecimal() and end - start > 1 and word.height > 3 * (word.right - word.left):
            yield from ((glyphs.box(glyphs.text[at], at, at, turn), at, at + 1) for at in range(start, end))
        else:
            yield word, start, end


def _continues(run: Run, word: Run) -> bool:
    height = max(run.height, word.height)
    gap = max(word.left - run.right, run.left - word.right)
    if gap < _CELL_GAP * height:
        return run.is_level_with(word)
    is_marker = len(run.text) < 5 and (starts_item(run.text) or _BULLET.match(run.text)) and run.text not in "-–"
    return bool(is_marker) and gap < 3 * height and run.is_level_with(word)


def _extend(run: Run, word: Run) -> None:
    # PDFium breaks the line after a superscript, where there may be no space.
    touches = abs(word.left - run.right) < 0.08 * run.height and word.text[0] in ",.;:)"
    if word.left - run.right > _WIDE_SPACE * run.height:
        run.gaps += (Gap(run.text.count(" ") + 1, run.right, word.left),)
    if len(word.text) > len(run.text):
        run.top, run.bottom = word.top, word.bottom
    run.text += word.text if touches else f" {word.text}"
    run.left, run.right = min(run.left, word.left), max(run.right, word.right)


class _Glyphs:
    def __init__(self, textpage: pdfium.PdfTextPage) -> None:
        self._page = textpage.raw
        self._rect = raw.FS_RECTF()
        self._matrix = raw.FS_MATRIX()
        self._name = ctypes.create_string_buffer(256)
        count = textpage.count_chars()
        self.text: str = textpage.get_text_range() if count else ""
        if len(self.text) != count:
            codes = (raw.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self.text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)

    def turn(self, index: int) -> int:
        """Quarter turns from the horizontal."""
        raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        return round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4

    def size(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._page, index, self._matrix)
        size: float = raw.FPDFText_GetFontSize(self._page, index) * math.hypot(self._matrix.c, self._matrix.d)
        return round(abs(size), 1)

    def is_bold(self, index: int) -> bool:
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._page, index, self._name, len(self._name), None)
        return _BOLD.search(self._name.value) is not None

    def box(self, text: str, first: int, last: int, turn: int) -> Run:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._page, first, rect)
        west, east, south, north = rect.left, rect.right, rect.bottom, rect.top
        raw.FPDFText_GetLooseCharBox(self._page, last, rect)
        west, east = min(west, rect.left), max(east, rect.right)
        south, north = min(south, rect.bottom), max(north, rect.top)
        for _ in range(turn):
            west, east, south, north = south, north, -east, -west
        return Run(text, west, east, -north, -south, turn)
