"""The text of a run's words: raised and lowered ones marked, symbols named, and spaces only where they are seen."""

import re
import unicodedata
from itertools import pairwise

from citewell.formats.inline import lowered, raised
from citewell.formats.layout.direction import has_leftward
from citewell.formats.pdf.words import Word
from citewell.formats.symbols import from_symbol_font, is_symbol_font

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_MENDED = _LIGATURES | {0x02: "-", 0xFFFE: "-", 0x2010: "-", 0x2011: "-"}
_PRIVATE = re.compile("[\ue000-\uf8ff]")
_UNNAMED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")
_LOOSE_ACCENT = re.compile("([´¨ˆ˜¸ˇ˚])([^\\W\\d_])")
_ACCENTS = dict(zip("´¨ˆ˜¸ˇ˚", "\u0301\u0308\u0302\u0303\u0327\u030c\u030a", strict=True))
_SIGNS = {"TM": "™", "SM": "℠"}
_SLASHES = ("/", "\u2044", "\u2215")
UNNAMED = "\ufffd"


def name_letters(words: list[Word]) -> None:
    """A letter that its font does not name stays as a mark, since the rest of the word alone would be another word."""
    symbol_fonts = set(filter(is_symbol_font, {word.style.font for word in words}))
    previous_base = None
    for word in words:
        text = word.text
        if text.isascii() and text.isprintable() and not symbol_fonts:
            previous_base = word.base
            continue
        # PDFium names the letters of Symbol itself, unless they are private ones.
        if word.style.font in symbol_fonts and (_PRIVATE.search(text) or "symbol" not in word.style.font.lower()):
            text = from_symbol_font(text, word.style.font)
        if not (text.isascii() and text.isprintable()):
            text = text.translate(_MENDED)
            if "CM" in word.style.font:
                # TeX's own fonts draw an accent, and then its letter.
                text = _LOOSE_ACCENT.sub(lambda pair: pair[2].replace("ı", "i") + _ACCENTS[pair[1]], text)
            text = _UNNAMED.sub(UNNAMED, text)
            text = "•" if word.base != previous_base and len(text) < 4 and not text.strip(UNNAMED) else text
        word.text, previous_base = text, word.base


def spelled(words: list[Word]) -> list[str]:
    """Each word's text, after the space that comes before it, if any."""
    texts = [f" {word.text}" for word in words]
    is_mixed = has_leftward("".join(texts))
    for index, (before, word) in enumerate(pairwise(words), 1):
        gap = (word.left - before.right) / word.style.size
        if gap < 0.12 if is_mixed else gap < 0.3 and _touch(before, word, gap):
            texts[index] = word.text
    if len({(word.style.size, round(word.base)) for word in words}) > 1:
        _mark_scripts(words, texts)
    return [_with_target(text, word.target) if word.target else text for word, text in zip(words, texts, strict=True)]


def _with_target(text: str, target: str) -> str:
    word = text.rstrip(".,;:") or text
    return f"{word} ({target}){text[len(word) :]}"


def _touch(before: Word, word: Word, gap: float) -> bool:
    """Parts of one word follow each other among the letters. PDFium also breaks the line after an exponent."""
    if word.follows_space:
        return word.text in ",." or (gap < 0.05 and word.text[0] in ",.;:)")
    is_shifted = abs(word.base - before.base) > 0.1 * word.style.size
    # Tight letters, as in 11, can make PDFium see a space.
    is_tight = gap < 0.06 and not (word.style.italic or before.style.italic)
    return (
        before.end == word.start
        or is_tight
        or (gap < 0.1 and (is_shifted or word.text[0] in ",.;:)” " or before.text[-1] in "(“$"))
    )


def _mark_scripts(words: list[Word], texts: list[str]) -> None:
    main = max(words, key=lambda word: (word.style.size * min(len(word.text), 3) ** 0.2, len(word.text)))
    shifts = [_shift(word, main) for word in words]
    start = 0
    while start < len(words):
        end = start + 1
        while end < len(words) and shifts[end] == shifts[start] and not texts[end].startswith(" "):
            end += 1
        space, text = " " * texts[start].startswith(" "), "".join(texts[start:end]).strip()
        after = "".join(texts[end : end + 2])
        before = "".join(texts[max(0, start - 2) : start])
        if shifts[start] > 0 and text.isdecimal() and after.startswith(_SLASHES) and after[1:2].isdecimal():
            # A fraction, which may follow a whole number.
            texts[start:end] = [" " * bool(space or before[-1:].isdecimal()) + text, *[""] * (end - start - 1)]
        elif shifts[start] and not (text[0].isdecimal() and before.endswith(_SLASHES)):
            marked = _SIGNS.get(text) or (raised if shifts[start] > 0 else lowered)(text)
            texts[start:end] = [space + marked, *[""] * (end - start - 1)]
        start = end


def _shift(word: Word, main: Word) -> int:
    """1 for a superscript and -1 for a subscript."""
    rise, is_smaller = (main.base - word.base) / main.style.size, word.style.size < 0.92 * main.style.size
    if len(word.text) > 12 or (not any(map(str.isalnum, word.text)) and word.text not in "-−+(),"):
        return 0
    if rise > (0.15 if is_smaller else 0.28):
        return 1
    return -1 if rise < (-0.08 if is_smaller else -0.2) else 0
