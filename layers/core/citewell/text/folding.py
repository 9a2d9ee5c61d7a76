"""Text without case or accents."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d\u2060\ufeff]")
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
# Unicode's own folding would make 106 of 10⁶, and 21⁄2 of 2½.
_SMALL_FIGURE = re.compile("[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞](?<=[0-9].)")
_WIDE_MARK = re.compile(r"[^\0-\x7f](?<!\w)")
_MARKS_AS_SPACES = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))
_LETTERS_AS_X = bytes(code if code == ord(" ") else ord("x") for code in _MARKS_AS_SPACES)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", _SMALL_FIGURE.sub(r" \g<0>", text)).casefold())
    folded = unicodedata.normalize("NFC", bare)
    for letter, plainer in () if folded.isascii() else _PLAIN_LETTERS.items():
        folded = folded.replace(letter, plainer)
    return folded


def count_words(text: str) -> int:
    """Its runs of letters and digits."""
    return _bytes_of(f" {text}").translate(_LETTERS_AS_X).count(b" x")


def plain(text: str) -> str:
    """Folded words with one space between them: the form in which names are compared."""
    folded = text.encode().lower() if text.isascii() else _bytes_of(fold(text))
    return b" ".join(folded.translate(_MARKS_AS_SPACES).split()).decode()


def _bytes_of(text: str) -> bytes:
    """With no marks but ASCII's. Indexing splits every passage into words, and bytes split several times as fast."""
    return (text if text.isascii() else _WIDE_MARK.sub(" ", text)).encode()


def name_pattern(name: str) -> re.Pattern[str]:
    """Finds it in folded text however it is spaced: Best Buy is BESTBUY too."""
    letters = r"[\W_]{0,3}".join(map(re.escape, plain(name).replace(" ", "")))
    return re.compile(rf"(?<![^\W_]){letters}(?![^\W\d_])")
