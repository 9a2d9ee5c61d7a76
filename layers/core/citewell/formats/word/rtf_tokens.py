"""An RTF file as its braces, control words and text, and the tables of fonts and styles that open it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from citewell.formats.encoding import code_page
from citewell.formats.symbols import is_symbol_font
from citewell.formats.word.docx_styles import level_of_style

OPEN, CLOSE, TEXT = "{", "}", ""

_TOKEN = re.compile(
    rb"((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")
_CHARSETS = {77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
_CHARSETS |= {186: 1257, 204: 1251, 222: 874, 238: 1250}


class Token(NamedTuple):
    word: str
    """A control word or symbol, or `OPEN`, `CLOSE` or `TEXT`."""
    number: int | None = None
    text: bytes = b""


def tokens(data: bytes) -> Iterator[Token]:
    position = data.find(b"{")
    while found := _TOKEN.search(data, position):
        position = found.end()
        if found[1]:
            yield Token(TEXT, None, found[1])
        elif found[2] == b"bin":
            position += max(0, int(found[3] or 0))
        else:
            yield Token((found[2] or found[4] or found[5]).decode("latin-1"), int(found[3]) if found[3] else None)


def rest_of_group(source: Iterator[Token]) -> Iterator[Token]:
    depth = 0
    for token in source:
        depth += (token.word == OPEN) - (token.word == CLOSE)
        if depth < 0:
            return
        yield token


def unescaped(text: bytes) -> bytes:
    return _ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()) if found[1] else found[2] or b"", text)


class Font(NamedTuple):
    name: str = ""
    encoding: str = ""


def fonts(source: Iterator[Token]) -> dict[int, Font]:
    found = {}
    for words, name in _entries(source):
        page = _CHARSETS.get(words.get("fcharset", 0))
        found[words.get("f", 0)] = Font(name, "latin-1" if is_symbol_font(name) else code_page(page) if page else "")
    return found


def heading_levels(source: Iterator[Token]) -> dict[int, int | None]:
    return {words["s"]: level_of_style(name) for words, name in _entries(source) if "s" in words}


def _entries(source: Iterator[Token]) -> Iterator[tuple[dict[str, int], str]]:
    """Each ends with its name and a semicolon."""
    words: dict[str, int] = {}
    name = b""
    for token in source:
        if token.word == "*":
            list(rest_of_group(source))
        words.setdefault(token.word, token.number or 0)
        name += token.text[:200]
        if b";" in token.text:
            yield words, unescaped(name).decode("latin-1").partition(";")[0].strip()
            words, name = {}, b""
