"""Arabic, Hebrew and other scripts that run leftward.

A PDF has their letters only as they are seen, and PDFium's guess at the spoken order swaps the letters of ligatures.
So they are put in order from where they stand.
"""

import re
import unicodedata
from itertools import groupby

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LEFTWARD = re.compile(f"[{_LETTERS}]")
_RIGHTWARD_LETTER = re.compile(rf"[^\W\d_{_LETTERS}]")
_NUMBER = r"[$€£₪#]?\d+(?:[.,:/+\u066b\u066c-]\d+)*%?"
_NAME = rf"[^\W_{_LETTERS}]*[^\W\d_{_LETTERS}](?:[^{_LETTERS}]*[^\W_{_LETTERS}])?"
_RIGHTWARD_STRETCH = re.compile(f"{_NAME}|{_NUMBER}")
_LEFTWARD_STRETCH = re.compile(rf"[{_LETTERS}](?:[\W\d{_LETTERS}]*[{_LETTERS}])?")
_SPELLED_OUT = re.compile("ل[اأإآ]|الله")
"""PDFium gives these in the right order when the font names them as ligatures, and reversed when it does not."""
_OPENS = re.compile(r"(?<!\S)[)\]](?=\w)")
_CLOSES = re.compile(r"(?<=[^\s(\[])[(\[](?!\w)")
_MIRRORED = {"(": ")", ")": "(", "[": "]", "]": "["}


def has_leftward(text: str) -> bool:
    return not text.isascii() and _LEFTWARD.search(text) is not None


def reads_leftward(text: str) -> bool:
    return has_leftward(text) and len(_LEFTWARD.findall(text)) > len(_RIGHTWARD_LETTER.findall(text))


def opens_leftward(seen: str) -> bool:
    """Whether a line on a page that is read leftward is read so too. One in English may stand among them."""
    letters = [letter for letter in seen if letter.isalpha()]
    return has_leftward(letters[-1]) if has_leftward(seen) and letters else seen[0] in ".,:؟،" and " " in seen


def is_mark(letter: str) -> bool:
    return unicodedata.combining(letter) > 0


def as_seen(word: str, lefts: list[float], rights: list[float]) -> str:
    """The word's letters from left to right. Those of a ligature share one box, and a vowel sign has its letter's."""
    shapes: list[tuple[float, str]] = []
    placed = list(zip(word, lefts, rights, strict=True))
    for (left, right), group in groupby((each for each in placed if not is_mark(each[0])), lambda each: each[1:]):
        letters = "".join(letter for letter, _, _ in group)
        shapes.append(((left + right) / 2, letters[::-1] if _SPELLED_OUT.fullmatch(letters) else letters))
    for mark, left, right in (each for each in placed if is_mark(each[0]) and shapes):
        nearest = min(range(len(shapes)), key=lambda index: abs(shapes[index][0] - (left + right) / 2))
        shapes[nearest] = shapes[nearest][0], mark + shapes[nearest][1]
    return "".join(letters for _, letters in sorted(shapes, key=lambda shape: shape[0]))


def as_spoken(seen: str, *, leftward: bool) -> str:
    """A line, from the order in which it is seen. `leftward` is the direction of its paragraph."""
    if leftward:
        return _reversed(seen)
    return _LEFTWARD_STRETCH.sub(lambda stretch: _reversed(stretch[0]), seen)


def _reversed(seen: str) -> str:
    text = _RIGHTWARD_STRETCH.sub(lambda stretch: stretch[0][::-1], seen)[::-1]
    # Programs differ in whether they name a bracket by its look or by its meaning.
    for brackets in (_OPENS, _CLOSES):
        text = brackets.sub(lambda bracket: _MIRRORED[bracket[0]], text)
    return text
