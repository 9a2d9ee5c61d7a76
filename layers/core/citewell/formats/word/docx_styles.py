"""What styles make of a DOCX file's text: how a run looks, and whether a paragraph is a heading or a list's item."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from citewell.formats.inline import LOWERED, PLAIN, RAISED, Look
from citewell.formats.numbering import BULLET, Level, Numbering
from citewell.formats.package import Element, attribute, integer, local_name
from citewell.formats.symbols import from_symbol_font

_COUNTERS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_COUNTERS |= {"bullet": BULLET, "none": ""}
_SWITCHES = {"vanish": "hidden", "strike": "struck", "dstrike": "struck", "b": "bold"}
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_MAX_ANCESTORS = 10


def setting(element: Element | None, path: str) -> str | None:
    return attribute(None if element is None else element.find(path), "val")


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def level_of_style(name: str) -> int | None:
    """0 for the title. Built-in styles have English names in every language."""
    heading = re.fullmatch(r"heading ([1-9])|title", name.lower())
    return int(heading[1] or 0) if heading else None


class Styles:
    def __init__(self, styles: list[Element], numbering: list[Element]) -> None:
        self._styles = _by_id(styles, "style", "styleId")
        self._lists = _by_id(numbering, "num", "numId")
        self._schemes = _by_id(numbering, "abstractNum", "abstractNumId")
        self._numbering = Numbering()
        self._started: set[tuple[str | None, int]] = set()
        self._changes = cache(self._changes_of_style)
        self._levels = cache(self._levels_of_list)

    def heading_ids(self) -> list[str]:
        levels = ((key, level_of_style(setting(style, "{*}name") or "")) for key, style in self._styles.items())
        return [key for key, level in levels if key and level is not None]

    def look(self, properties: Element | None, under: Look = PLAIN) -> Look:
        """Of a run with these properties, or of the runs in a paragraph with these."""
        if properties is None:
            return under
        changes: dict[str, Any] = {}
        is_run = local_name(properties) == "rPr"
        if name := setting(properties, "{*}rStyle" if is_run else "{*}pStyle"):
            changes |= self._changes(name)
        if not is_run and any(_is_shading(own) for source in self._lineage(properties) for own in source):
            changes["paper"] = None
        return under._replace(**changes | (_changes_in(properties) if is_run else {}))

    def heading_level(self, properties: Element | None) -> int | None:
        for source in self._lineage(properties):
            name = setting(source.getparent(), "{*}name") or ""
            if (level := level_of_style(name)) is not None or name.lower() == "subtitle":
                return level
            if outline := setting(source, "{*}outlineLvl"):
                return None if outline == "9" else integer(outline) + 1
        return None

    def may_shade(self, table: Element) -> bool:
        """Whether it or its style colours any cell."""
        sources = (table, *self._ancestry(setting(table, "{*}tblPr/{*}tblStyle")))
        return any(_is_shading(option) for source in sources for option in source.iter("{*}shd"))

    def marker(self, properties: Element | None) -> str:
        """Lists of one scheme count on from each other, unless one says where it starts."""
        list_id = self._inherited(properties, "{*}numPr/{*}numId")
        if list_id not in self._lists:
            return ""
        depth = integer(self._inherited(properties, "{*}numPr/{*}ilvl"))
        restart = None
        if (list_id, depth) not in self._started:
            self._started.add((list_id, depth))
            override = _by_id([self._lists[list_id]], "lvlOverride", "ilvl").get(str(depth))
            restart = integer(setting(override, "{*}startOverride")) or None
        scheme = setting(self._lists[list_id], "{*}abstractNumId")
        return self._numbering.marker(scheme, self._levels(list_id), depth, restart)

    def _levels_of_list(self, list_id: str | None) -> dict[int, Level]:
        scheme = self._schemes.get(setting(self._lists[list_id], "{*}abstractNumId"))
        if style := setting(scheme, "{*}numStyleLink"):
            scheme = next((each for each in self._schemes.values() if setting(each, "{*}styleLink") == style), None)
        levels = [*(() if scheme is None else scheme.iter("{*}lvl")), *self._lists[list_id].iter("{*}lvl")]
        return {integer(attribute(level, "ilvl")): _level(level) for level in levels}

    def _changes_of_style(self, name: str) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for style in self._ancestry(name):
            if (properties := style.find("{*}rPr")) is not None:
                changes = _changes_in(properties) | changes
        return changes

    def _inherited(self, properties: Element | None, path: str) -> str | None:
        return next(filter(None, (setting(source, path) for source in self._lineage(properties))), None)

    def _lineage(self, properties: Element | None) -> Iterator[Element]:
        """A paragraph's properties, then those of its style and of the styles which that is based on."""
        if properties is not None:
            yield properties
            for style in self._ancestry(setting(properties, "{*}pStyle")):
                yield next(iter(style.findall("{*}pPr") or style), style)

    def _ancestry(self, name: str | None) -> Iterator[Element]:
        for _ in range(_MAX_ANCESTORS):
            if name not in self._styles:
                return
            yield self._styles[name]
            name = setting(self._styles[name], "{*}basedOn")


def _is_shading(option: Element) -> bool:
    is_clear = attribute(option, "val") in ("clear", "nil") and (attribute(option, "fill") or "auto").lower() in (
        "auto",
        "ffffff",
    )
    return local_name(option) in ("shd", "framePr") and not is_clear


def _changes_in(properties: Element) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for option in properties:
        name = local_name(option)
        if name in _SWITCHES:
            changes[_SWITCHES[name]] = changes.get(_SWITCHES[name]) or is_on(option)
        elif name == "vertAlign":
            changes["shift"] = _SHIFTS.get(attribute(option, "val") or "", 0)
        elif name == "color":
            code = attribute(option, "val") or ""
            changes["ink"] = tuple(bytes.fromhex(code)) if re.fullmatch(r"[\dA-Fa-f]{6}", code) else None
        elif name in ("highlight", "outline", "shadow", "textOutline", "glow", "textFill") or _is_shading(option):
            changes["paper"] = None
        elif name == "rFonts" and (font := attribute(option, "ascii") or attribute(option, "asciiTheme")):
            changes["font"] = font
    return changes


def _level(level: Element) -> Level:
    style = _COUNTERS.get(setting(level, ".//{*}numFmt") or "bullet", "1")
    template = setting(level, "{*}lvlText") or ""
    if style == BULLET:
        template = from_symbol_font(template, attribute(level.find("{*}rPr/{*}rFonts"), "ascii") or "")
    return Level(style, template, integer(setting(level, "{*}start"), 1))


def _by_id(roots: list[Element], tag: str, key: str) -> dict[str | None, Element]:
    return {attribute(element, key) or "": element for root in roots for element in root.findall(f"{{*}}{tag}")}
