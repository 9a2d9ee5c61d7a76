"""When two names are one, and whether a text has a name."""

import hashlib
import re
from collections.abc import Iterable

from citewell.text.folding import plain

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def key_of(name: str) -> str:
    """The same whatever the name's case, accents, punctuation or leading "the"."""
    return plain(name).removeprefix("the ")


def hash_of(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def id_of(key: str) -> str:
    """An id depends on the name alone, so it holds through replacing files, export and import."""
    return f"ent_{hash_of(key).hex()[:26]}"


def opening(key: str) -> str:
    character = _UNSPACED.search(key)
    return character[0] if character else key.partition(" ")[0]


class Wording:
    """A text, ready to be asked whether it has a name as whole words."""

    def __init__(self, text: str) -> None:
        self._text = f" {plain(text)} "

    def has(self, key: str) -> bool:
        return bool(key) and (key if not key.isascii() and _UNSPACED.search(key) else f" {key} ") in self._text

    def among(self, names: Iterable[str]) -> dict[str, str]:
        """The names that the text has, by key, each in its first spelling."""
        found: dict[str, str] = {}
        for name in filter(None, names):
            if (key := key_of(name)) not in found and self.has(key):
                found[key] = " ".join(name.split())
        return found

    def openings(self) -> set[str]:
        """`opening` of every key that this text might have."""
        return {*self._text.split(), *_UNSPACED.findall(self._text)}
