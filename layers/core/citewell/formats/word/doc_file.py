"""The structures of a Word 97-2003 file ([MS-DOC]): its text in pieces, and the properties of each stretch."""

from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import NamedTuple

from citewell.formats import refusals
from citewell.formats.catalog import require_within
from citewell.formats.compound import Compound, code_units, number, numbers

Properties = dict[int, bytes]
"""The operand of each modifier, by its code."""

STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "margin_boxes")

_WORD_97 = 0xC1
_ENCRYPTED, _SECOND_TABLE = 0x100, 0x200
_ONE_BYTE_TEXT = 1 << 30
_PAGE_BYTES = 512
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)
_IN_DATA_STREAM = (0x6646, 0x646B)
TABLE_ROW = 0xD608
STYLE = 0x4600


class Table(IntEnum):
    """Where the file's header lists each structure."""

    STYLES = 1
    FOOTNOTE_MARKS = 2
    FOOTNOTES = 3
    COMMENT_MARKS = 4
    COMMENTS = 5
    CHARACTER_PAGES = 12
    PARAGRAPH_PAGES = 13
    FONTS = 15
    PIECES = 33
    AUTHORS = 36
    SHAPES = 40
    ENDNOTE_MARKS = 46
    ENDNOTES = 47
    DRAWINGS = 50
    BOXES = 56
    LISTS = 73
    LIST_USES = 74


class Stretch(NamedTuple):
    """Text with one set of character properties."""

    position: int
    text: str
    properties: bytes
    offset: int
    """In the stream, which is what paragraphs are looked up by."""
    width: int


class DocFile:
    def __init__(self, data: bytes) -> None:
        file = Compound(data)
        self._main = file.stream("WordDocument")
        flags = number(self._main, 0x0A, "H")
        if flags & _ENCRYPTED:
            raise refusals.password_protected()
        if number(self._main, 2, "H") < _WORD_97 - 1:
            raise refusals.unsupported_format("from Word 95 or earlier", "Save it as DOCX or PDF.")
        self._tables = file.stream("1Table" if flags & _SECOND_TABLE else "0Table")
        self.data = file.stream("Data")
        bounds = list(accumulate(numbers(self._main, 0x4C, len(STORIES)), initial=0))
        require_within("max_text_chars", bounds[-1])
        self.stories = {name: range(*span) for name, span in zip(STORIES, pairwise(bounds), strict=True)}
        self._starts, self._pieces = self._read_pieces()
        self._characters = self._read_pages(Table.CHARACTER_PAGES, 1)
        self._paragraphs = self._read_pages(Table.PARAGRAPH_PAGES, 13)

    def table(self, which: Table, *, onwards: bool = False) -> bytes:
        offset, length = numbers(self._main, 0x9A + 8 * which, 2)
        return self._tables[offset : None if onwards and length else offset + length]

    def positions(self, which: Table, size: int) -> tuple[tuple[int, ...], list[bytes]]:
        return _plex(self.table(which), size)

    def stretches(self, span: range) -> Iterator[Stretch]:
        bounds, properties = self._characters
        for index in range(max(0, bisect_right(self._starts, span.start) - 1), len(self._pieces)):
            first, width, added = self._pieces[index]
            position, stop = max(span.start, self._starts[index]), min(span.stop, self._starts[index + 1])
            if position >= span.stop:
                return
            while position < stop:
                offset = first + (position - self._starts[index]) * width
                run = bisect_right(bounds, offset)
                count = min(stop - position, max(1, (bounds[run] - offset) // width) if run < len(bounds) else stop)
                raw = self._main[offset : offset + count * width]
                text = code_units(raw) if width == 2 else raw.decode("cp1252", "replace")
                yield Stretch(position, text, properties[run] + added, offset, width)
                position += count

    def paragraph_properties(self, offset: int) -> Properties:
        """Of the paragraph whose mark is at that offset. Its style is among them."""
        bounds, properties = self._paragraphs
        stored = properties[bisect_right(bounds, offset)]
        found = {STYLE: stored[:2]} | modifiers(stored[2:])
        for code in _IN_DATA_STREAM:
            if code in found and (start := number(found[code], 0)) + 2 <= len(self.data):
                found |= modifiers(self.data[start + 2 : start + 2 + number(self.data, start, "H")])
        return found

    def _read_pieces(self) -> tuple[tuple[int, ...], list[tuple[int, int, bytes]]]:
        """Where each piece starts in the text; and its offset, its bytes a character and what a quick save added."""
        table, added = self.table(Table.PIECES), []
        while table[0] == 1:
            end = 3 + number(table, 1, "H")
            added.append(table[3:end])
            table = table[end:]
        starts, entries = _plex(table[5 : 5 + number(table, 1)], 8)
        pieces = []
        for entry in entries:
            offset, change = number(entry, 2), number(entry, 6, "H")
            extra = added[change >> 1] if change & 1 else b""
            pieces.append(((offset ^ _ONE_BYTE_TEXT) // 2, 1, extra) if offset & _ONE_BYTE_TEXT else (offset, 2, extra))
        return starts, pieces

    def _read_pages(self, which: Table, entry_bytes: int) -> tuple[list[int], list[bytes]]:
        """The offset at which each run ends, and its properties. One more run has none."""
        runs = []
        for entry in dict.fromkeys(self.positions(which, 4)[1]):
            start = (number(entry, 0) & 0x3FFFFF) * _PAGE_BYTES
            page = self._main[start : start + _PAGE_BYTES]
            count = page[-1]
            for index, end in enumerate(numbers(page, 4, count)):
                at = 2 * page[4 * (count + 1) + index * entry_bytes]
                if entry_bytes == 1:
                    stored = page[at + 1 : at + 1 + page[at]]
                else:
                    stored = page[at + 1 : at + 2 * page[at]] or page[at + 2 : at + 2 + 2 * page[at + 1]]
                runs.append((end, stored if at else b""))
        runs.sort(key=lambda run: run[0])
        return [end for end, _ in runs], [*(stored for _, stored in runs), b""]


def modifiers(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        code = number(data, at, "H")
        at += 2
        size = _OPERAND_BYTES[code >> 13]
        if code == TABLE_ROW:
            at, size = at + 2, max(0, int.from_bytes(data[at : at + 2], "little") - 1)
        elif not size:
            at, size = at + 1, data[at]
        found[code] = data[at : at + size]
        at += size
    return found


def value(properties: Properties, code: int) -> int:
    return int.from_bytes(properties.get(code, b""), "little")


def _plex(data: bytes, size: int) -> tuple[tuple[int, ...], list[bytes]]:
    """Positions, followed by an entry of `size` bytes for each but the last."""
    if not data:
        return (), []
    count = (len(data) - 4) // (4 + size)
    start = 4 * (count + 1)
    return numbers(data, 0, count + 1), [data[start + at * size : start + (at + 1) * size] for at in range(count)]
