"""The records of a PowerPoint 97-2003 file ([MS-PPT]), and the formatted text that they hold."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from citewell.formats.blocks import Paragraph, paragraph
from citewell.formats.compound import code_units, number
from citewell.formats.draft import Draft
from citewell.formats.inline import PLAIN, Look
from citewell.formats.numbering import Level, Numbering, bullet
from citewell.formats.symbols import from_symbol_font


class Type(IntEnum):
    SLIDE_FACTS = 0x03EF
    SLIDE_ENTRY = 0x03F3
    SHOW_OPTIONS = 0x03F9
    OBJECT = 0x0BC1
    TEXT_REFERENCE = 0x0F9E
    TEXT_HEADER = 0x0F9F
    TEXT_UNITS = 0x0FA0
    TEXT_STYLES = 0x0FA1
    TEXT_BYTES = 0x0FA8
    TEXT_NUMBERING = 0x0FAC
    FONT = 0x0FB7
    STRING = 0x0FBA
    LINK_ID = 0x0FD3
    LINK = 0x0FD7
    SLIDE_NUMBER = 0x0FD8
    LINK_SPAN = 0x0FDF
    SLIDE_LIST = 0x0FF0
    ACTION = 0x0FF2
    DATE = 0x0FF7
    GENERIC_DATE = 0x0FF8
    HEADER = 0x0FF9
    FOOTER = 0x0FFA
    TAG_DATA = 0x138B
    COMMENT = 0x2EE0
    GROUP = 0xF003
    SHAPE = 0xF004
    GROUP_FRAME = 0xF009
    OPTIONS = 0xF00B
    TEXT_BOX = 0xF00D
    CHILD_ANCHOR = 0xF00F
    ANCHOR = 0xF010
    MORE_OPTIONS = 0xF122


# The bit of a mask that says each field is there, and the field's size, in the order that they are stored.
_PARAGRAPH_FIELDS = {0xF: 2, 0x80: 2, 0x10: 2, 0x40: 2, 0x20: 4, 0x800: 2, 0x1000: 2, 0x2000: 2, 0x4000: 2, 0x100: 2}
_PARAGRAPH_FIELDS |= {0x400: 2, 0x8000: 2, 0x100000: 0, 0x10000: 2, 0xE0000: 2, 0x200000: 2}
_CHARACTER_FIELDS = {0xFFFF: 2, 0x10000: 2, 0x200000: 2, 0x400000: 2, 0x800000: 2, 0x20000: 2, 0x40000: 4, 0x80000: 2}
_NUMBERING_FIELDS = {0x800000: 2, 0x2000000: 2, 0x1000000: 4}
_BULLET_FLAGS, _BULLET, _BULLET_FONT, _STYLE, _FONT, _SYMBOL_FONT, _RISE = (
    0xF,
    0x80,
    0x10,
    0xFFFF,
    0x10000,
    0x800000,
    0x80000,
)
_SCHEMES = ("a.", "A.", "1)", "1.", "(i)", "i)", "i.", "I.", "(a)", "a)", "(A)", "A)", "(1)", "1", "(I)", "I)")
_STAND_INS = (Type.SLIDE_NUMBER, Type.DATE, Type.GENERIC_DATE, Type.HEADER, Type.FOOTER)
_BODY = 1


class Record(NamedTuple):
    type: int
    instance: int
    data: bytes
    is_container: bool

    @classmethod
    def at(cls, stream: bytes, offset: int) -> "Record":
        head, kind, size = struct.unpack_from("<HHI", stream, offset)
        return cls(kind, head >> 4, stream[offset + 8 : offset + 8 + size], head & 15 == 15 or kind == Type.TAG_DATA)

    def children(self) -> Iterator["Record"]:
        offset = 0
        while self.is_container and offset + 8 <= len(self.data):
            yield (child := Record.at(self.data, offset))
            offset += 8 + len(child.data)

    def find_all(self, kind: Type) -> Iterator["Record"]:
        """The outermost ones, at any depth."""
        for child in self.children():
            yield from [child] if child.type == kind else child.find_all(kind)

    def find(self, kind: Type) -> bytes:
        return next((record.data for record in self.find_all(kind)), b"")

    def strings(self) -> dict[int, str]:
        return {record.instance: code_units(record.data) for record in self.find_all(Type.STRING)}


class Texts(NamedTuple):
    """Reads a text from the records that follow its header."""

    fonts: Mapping[int, str]
    links: Mapping[int, str]
    draft: Draft

    def paragraphs(self, records: Sequence[Record], numbering: bytes) -> Iterator[Paragraph]:
        data = {record.type: record.data for record in records}
        text = code_units(data.get(Type.TEXT_UNITS, b"")) or data.get(Type.TEXT_BYTES, b"").decode("latin-1")
        styles = data.get(Type.TEXT_STYLES, b"")
        lines, at = _styled(styles, 0, len(text) + 1, _PARAGRAPH_FIELDS, has_depth=True)
        letters, _ = _styled(styles, at, len(text) + 1, _CHARACTER_FIELDS)
        links = [""] * len(text)
        for action, span in pairwise(records):
            if action.type == Type.ACTION and span.type == Type.LINK_SPAN:
                first, last = number(span.data, 0), min(number(span.data, 4), len(text))
                links[first:last] = [self.links.get(number(action.data, 12), "")] * (last - first)
        # A field, such as the slide's number, is stored as an asterisk.
        fields = {number(record.data, 0) for record in records if record.type in _STAND_INS}
        is_list = number(data[Type.TEXT_HEADER], 0) == _BODY and "\r" in text.strip()
        levels, counter, start = _levels(numbering), Numbering(), 0
        for line in text.split("\r"):
            places = (at for at in range(start, start + len(line)) if at not in fields)
            runs = [(text[at].replace("\x0b", "\n"), self._look(letters[at], text[at], links[at])) for at in places]
            found, own = paragraph(runs, self.draft), lines[start]
            depth, level = min(8, own.get(0, 0)), levels.get(letters[start].get(_STYLE, 0) >> 10 & 15)
            if found.text and own.get(_BULLET_FLAGS, is_list) & 1 and level:
                level = level._replace(template=level.template.format(depth + 1))
                found = found._replace(marker=counter.marker(None, {depth: level}, depth))
            elif found.text:
                counter.end(None, depth)
                drawn = from_symbol_font(chr(own.get(_BULLET, 0x20)), self.fonts.get(own.get(_BULLET_FONT, -1), ""))
                found = found._replace(marker=bullet(drawn) * (own.get(_BULLET_FLAGS, is_list) & 1))
            yield found
            start += len(line) + 1

    def _look(self, own: Mapping[int, int], letter: str, link: str) -> Look:
        if not (own or link):
            return PLAIN
        style, rise = own.get(_STYLE, 0), own.get(_RISE, 0)
        font = own.get(_SYMBOL_FONT if "\uf020" <= letter <= "\uf0ff" and _SYMBOL_FONT in own else _FONT, -1)
        shift = 0 if not rise else 1 if rise < 0x8000 else -1
        return Look(
            struck=bool(style & 0x100), shift=shift, font=self.fonts.get(font, ""), link=link, bold=bool(style & 1)
        )


def _fields(data: bytes, at: int, sizes: Mapping[int, int]) -> tuple[dict[int, int], int]:
    mask, found = number(data, at), {}
    at += 4
    for bits, size in sizes.items():
        if mask & bits:
            size = size or 2 + 4 * number(data, at, "H")
            found[bits] = int.from_bytes(data[at : at + size], "little")
            at += size
    return found, at


def _styled(
    data: bytes, at: int, length: int, sizes: Mapping[int, int], *, has_depth: bool = False
) -> tuple[list[dict[int, int]], int]:
    """The fields that hold for each character. A paragraph's depth is under 0."""
    found: list[dict[int, int]] = []
    while len(found) < length and at + 8 + 2 * has_depth <= len(data):
        count, depth = number(data, at), number(data, at + 4, "H")
        fields, at = _fields(data, at + 4 + 2 * has_depth, sizes)
        found += [fields | {0: depth} if has_depth else fields] * min(count, length - len(found))
    return found + [{}] * (length - len(found)), at


def _levels(data: bytes) -> dict[int, Level | None]:
    levels: list[Level | None] = []
    at = 0
    while at + 12 <= len(data):
        fields, at = _fields(data, at, _NUMBERING_FIELDS)
        at = _fields(data, at, {0x100000: 4})[1]
        at = _fields(data, at, {1: 2, 2: 2, 4: 2, 0x40: 2, 0x20: 4})[1] if at + 4 <= len(data) else at
        start, kind = divmod(fields.get(0x1000000, 0x10003), 0x10000)
        scheme = _SCHEMES[kind if kind < len(_SCHEMES) else 3]
        style = scheme.strip("().")
        levels.append(Level(style, scheme.replace(style, "%{}"), start) if fields.get(0x2000000) else None)
    return dict(enumerate(levels))
