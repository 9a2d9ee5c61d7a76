"""Text without case or accents."""

import re
import unicodedata

_ACCENTS = [*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x660)]
_UNSEEN = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_PLAINER = dict.fromkeys([*map(chr, _ACCENTS), *_UNSEEN], "")
_PLAINER |= {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
_SMALL = re.compile("[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞]")
# Unicode's own folding would make 106 of 10⁶, and 21⁄2 of 2½.
_SMALL_FIGURE = re.compile(f"{_SMALL.pattern}(?<=[0-9].)")
_ASCII = bytes(range(128))
_USUAL_WIDE_MARKS = "–—‘’“”"
_WIDE_MARK = re.compile(r"[^\0-\x7f](?<!\w)")
_MARKS_AS_SPACES = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))
_LETTERS_AS_X = bytes(code if code == ord(" ") else ord("x") for code in _MARKS_AS_SPACES)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    if _SMALL.search(_beyond_ascii(text)):
        text = _SMALL_FIGURE.sub(r" \g<0>", text)
    bare = unicodedata.normalize("NFKD", text).casefold()
    for character in _PLAINER.keys() & _beyond_ascii(bare):
        bare = bare.replace(character, _PLAINER[character])
    return unicodedata.normalize("NFC", bare)


def _beyond_ascii(text: str) -> str:
    """Most texts have few such characters, and a pattern is slow to pass over all the others."""
    return text.encode(errors="ignore").translate(None, _ASCII).decode()


def count_words(text: str) -> int:
    """Its runs of letters and digits."""
    return _bytes_of(f" {text}").translate(_LETTERS_AS_X).count(b" x")


def plain(text: str) -> str:
    """Folded words with one space between them: the form in which names are compared."""
    folded = text.encode().lower() if text.isascii() else _bytes_of(fold(text))
    return b" ".join(folded.translate(_MARKS_AS_SPACES).split()).decode()


def _bytes_of(text: str) -> bytes:
    """With no marks but ASCII's. Indexing splits every passage into words, and bytes split several times as fast."""
    for mark in "" if text.isascii() else _USUAL_WIDE_MARKS:
        text = text.replace(mark, " ")
    return (text if text.isascii() else _WIDE_MARK.sub(" ", text)).encode()


def name_pattern(name: str) -> re.Pattern[str]:
    """Finds it in folded text however it is spaced: Best Buy is BESTBUY too."""
    letters = r"[\W_]{0,3}".join(map(re.escape, plain(name).replace(" ", "")))
    return re.compile(rf"(?<![^\W_]){letters}(?![^\W\d_])")
