"""What the styles, fonts and lists of a Word 97-2003 file make of its text."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from citewell.formats.compound import counted_text, number
from citewell.formats.inline import LOWERED, PLAIN, RAISED, Look
from citewell.formats.numbering import BULLET, Level, Numbering
from citewell.formats.symbols import from_symbol_font
from citewell.formats.word.doc_file import STYLE, DocFile, Properties, Table, modifiers, value

_SWITCHES = {0x0835: "bold", 0x0837: "struck", 0x2A53: "struck", 0x083C: "hidden"}
_AS_STYLE, _NOT_AS_STYLE = 0x80, 0x81
_SHIFT, _FONT, _CHARACTER_STYLE = 0x2A48, 0x4A4F, 0x4A30
_LIST, _LIST_DEPTH, _OUTLINE_LEVEL = 0x460B, 0x260A, 0x2640
_COUNTERS = {1: "I", 2: "i", 3: "A", 4: "a", 22: "01", 23: BULLET, 255: ""}
_HEADINGS = {**{identity: identity for identity in range(1, 10)}, 62: 0}
"""The level of each built-in heading style, and of the title."""
_MAX_ANCESTORS = 10


class _Style(NamedTuple):
    identity: int
    base: int
    paragraph: Properties
    characters: Properties


class _List(NamedTuple):
    scheme: int
    levels: dict[int, Level]
    restarts: dict[int, int]


class Styles:
    def __init__(self, file: DocFile) -> None:
        self._styles = dict(_styles(file.table(Table.STYLES)))
        self.fonts = dict(enumerate(_fonts(file.table(Table.FONTS))))
        self._lists = dict(enumerate(self._read_lists(file), 1))
        self._numbering = Numbering()
        self.look = cache(self._look)

    def heading_level(self, properties: Properties) -> int | None:
        for style in self._ancestry(value(properties, STYLE)):
            if style.identity in _HEADINGS:
                return _HEADINGS[style.identity]
        level = self._inherited(properties).get(_OUTLINE_LEVEL)
        return level[0] + 1 if level and level[0] < 9 else None

    def marker(self, properties: Properties) -> str:
        properties = self._inherited(properties)
        found, depth = self._lists.get(value(properties, _LIST)), value(properties, _LIST_DEPTH)
        return (
            self._numbering.marker(found.scheme, found.levels, depth, found.restarts.pop(depth, None)) if found else ""
        )

    def _inherited(self, properties: Properties) -> Properties:
        for style in self._ancestry(value(properties, STYLE)):
            properties = style.paragraph | properties
        return properties

    def _look(self, paragraph_style: int, stored: bytes) -> Look:
        own, look = modifiers(stored), PLAIN
        styles = [*self._ancestry(value(own, _CHARACTER_STYLE) if _CHARACTER_STYLE in own else -1)]
        for style in reversed([*styles, *self._ancestry(paragraph_style)]):
            look = self._changed(look, style.characters)
        return self._changed(look, own)

    def _changed(self, look: Look, properties: Properties) -> Look:
        switched: dict[str, bool] = {}
        for code in _SWITCHES.keys() & properties.keys():
            name, setting = _SWITCHES[code], value(properties, code)
            is_on = getattr(look, name) != (setting == _NOT_AS_STYLE) if setting >= _AS_STYLE else bool(setting)
            switched[name] = switched.get(name, False) or is_on
        look = look._replace(**switched)  # type: ignore[arg-type]
        if _SHIFT in properties:
            look = look._replace(shift={1: RAISED, 2: LOWERED}.get(value(properties, _SHIFT), 0))
        return look._replace(font=self.fonts.get(value(properties, _FONT), "")) if _FONT in properties else look

    def _ancestry(self, index: int) -> Iterator[_Style]:
        for _ in range(_MAX_ANCESTORS):
            if index not in self._styles:
                return
            yield self._styles[index]
            index = self._styles[index].base

    def _read_lists(self, file: DocFile) -> Iterator[_List]:
        """Each use of a scheme, which may change its levels or where they start."""
        table, uses = file.table(Table.LISTS, onwards=True), file.table(Table.LIST_USES)
        if not (table and uses):
            return
        schemes: dict[int, dict[int, Level]] = {}
        at = 2 + 28 * number(table, 0, "H")
        for start in range(2, at, 28):
            levels = schemes[number(table, start)] = {}
            for depth in range(1 if table[start + 26] & 1 else 9):
                levels[depth], at = self._level(table, at)
        at = 4 + 16 * number(uses, 0)
        for start in range(4, at, 16):
            use = _List(number(uses, start), dict(schemes.get(number(uses, start), {})), {})
            at += 4
            for _ in range(uses[start + 12]):
                first, flags = number(uses, at), uses[at + 4]
                at += 8
                if flags & 0x20:
                    use.levels[flags & 15], at = self._level(uses, at)
                    first = use.levels[flags & 15].start
                if flags & 0x10:
                    use.restarts[flags & 15] = first
            yield use

    def _level(self, data: bytes, at: int) -> tuple[Level, int]:
        characters = at + 28 + data[at + 25]
        text, end = counted_text(data, characters + data[at + 24])
        style = _COUNTERS.get(data[at + 4], "1")
        if style == BULLET:
            text = from_symbol_font(
                text, self._changed(PLAIN, modifiers(data[characters : characters + data[at + 24]])).font
            )
        return Level(style, text.translate({depth: f"%{depth + 1}" for depth in range(9)}), number(data, at)), end


def _styles(table: bytes) -> Iterator[tuple[int, _Style]]:
    at = 2 + number(table, 0, "H")
    for index in range(number(table, 2, "H")):
        style = table[at + 2 : at + 2 + number(table, at, "H")]
        at += 2 + len(style)
        if not style:
            continue
        kind, base = number(style, 2, "H") & 15, number(style, 2, "H") >> 4
        start = counted_text(style, number(table, 4, "H"))[1] + 2
        sets = []
        while start + 2 <= len(style):
            size = number(style, start, "H")
            sets.append(style[start + 2 : start + 2 + size])
            start += 2 + size + size % 2
        paragraph, characters, *_ = (*sets, b"", b"") if kind == 1 else (b"", *sets, b"")
        if kind in (1, 2):
            yield index, _Style(number(style, 0, "H") & 0xFFF, base, modifiers(paragraph[2:]), modifiers(characters))


def _fonts(table: bytes) -> Iterator[str]:
    at = 4
    while at < len(table):
        yield table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace").partition("\0")[0]
        at += 1 + table[at]
