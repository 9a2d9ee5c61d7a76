"""Text without case or accents."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d\u2060\ufeff]")
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
# Unicode's own folding would make 106 of 10⁶, and 21⁄2 of 2½.
_SMALL_FIGURE = re.compile("[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞](?<=[0-9].)")
_WORD = re.compile(r"[^\W_]+")
_MARKS_AS_SPACES = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", _SMALL_FIGURE.sub(r" \g<0>", text)).casefold())
    folded = unicodedata.normalize("NFC", bare)
    for letter, plainer in () if folded.isascii() else _PLAIN_LETTERS.items():
        folded = folded.replace(letter, plainer)
    return folded


def runs_of_letters(text: str) -> list[str]:
    """And of digits. Indexing does this to every passage, and it takes a regular expression five times as long."""
    pieces = text.encode(errors="replace").translate(_MARKS_AS_SPACES).decode().split()
    if text.isascii() or "".join(pieces).isalnum():
        return pieces
    return [word for piece in pieces for word in ((piece,) if piece.isalnum() else _WORD.findall(piece))]


def plain(text: str) -> str:
    """Folded words with one space between them: the form in which names are compared."""
    if text.isascii():
        return b" ".join(text.encode().lower().translate(_MARKS_AS_SPACES).split()).decode()
    return " ".join(runs_of_letters(fold(text)))


def name_pattern(name: str) -> re.Pattern[str]:
    """Finds it in folded text however it is spaced: Best Buy is BESTBUY too."""
    letters = r"[\W_]{0,3}".join(map(re.escape, plain(name).replace(" ", "")))
    return re.compile(rf"(?<![^\W_]){letters}(?![^\W\d_])")
