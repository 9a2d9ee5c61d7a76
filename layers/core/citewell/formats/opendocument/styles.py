"""What the styles of an OpenDocument file make of its text."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from citewell.formats.inline import Look
from citewell.formats.numbering import BULLET, Level
from citewell.formats.package import Element, attribute, integer, local_name
from citewell.formats.symbols import from_symbol_font

OUTLINE = "outline"
"""The name that the numbering of headings has here."""
_MAX_ANCESTORS = 10


class Styles:
    def __init__(self) -> None:
        self._styles: dict[str | None, Element] = {}
        self.lists: dict[str | None, dict[int, Level]] = {}
        self._changes = cache(self._changes_of)

    def add(self, root: Element) -> None:
        self._styles |= {attribute(style, "name"): style for style in root.iter("{*}style")}
        for style in root.iter("{*}list-style", "{*}outline-style"):
            name = OUTLINE if local_name(style) == "outline-style" else attribute(style, "name")
            self.lists[name] = {integer(attribute(level, "level"), 1) - 1: _level(level) for level in style}
        self._changes.cache_clear()

    def look(self, name: str | None, under: Look) -> Look:
        changes = self._changes(name)
        return under._replace(**changes) if changes else under

    def option(self, name: str | None, key: str) -> str | None:
        """From the style itself or any of its sets of properties, or else from the styles that it is based on."""
        found = (attribute(each, key) for style in self._ancestry(name) for each in (style, *style))
        return next((value for value in found if value is not None), None)

    def is_title(self, name: str | None) -> bool:
        return name == "Title" or any(attribute(each, "parent-style-name") == "Title" for each in self._ancestry(name))

    def _changes_of(self, name: str | None) -> dict[str, Any]:
        options: dict[str, str] = {}
        for style in self._ancestry(name):
            for properties in style.iterfind("{*}text-properties"):
                options = {str(key).rpartition("}")[2]: str(value) for key, value in properties.items()} | options
        changes: dict[str, Any] = {}
        if "display" in options:
            changes["hidden"] = options["display"] == "none"
        if line := options.get("text-line-through-style") or options.get("text-line-through-type"):
            changes["struck"] = line != "none"
        if position := options.get("text-position", "").partition(" ")[0]:
            changes["shift"] = -1 if position.startswith(("sub", "-")) else int(position.strip("0.%") != "")
        if font := options.get("font-name") or options.get("font-family"):
            # A second font of one family gets a 1 after its name.
            changes["font"] = font.strip("'\"").removesuffix("1")
        if weight := options.get("font-weight"):
            changes["bold"] = weight in ("bold", "600", "700", "800", "900")
        return changes

    def _ancestry(self, name: str | None) -> Iterator[Element]:
        for _ in range(_MAX_ANCESTORS):
            if name is None or name not in self._styles:
                return
            yield self._styles[name]
            name = attribute(self._styles[name], "parent-style-name")


def _level(level: Element) -> Level:
    style = attribute(level, "num-format")
    if style is None:
        font = level.find("{*}text-properties")
        name = attribute(font, "font-name") or attribute(font, "font-family") or ""
        return Level(BULLET, from_symbol_font(attribute(level, "bullet-char") or "", name))
    depth, count = integer(attribute(level, "level"), 1), integer(attribute(level, "display-levels"), 1)
    numbers = ".".join(f"%{each}" for each in range(max(1, depth - count + 1), min(depth, 9) + 1))
    template = f"{attribute(level, 'num-prefix') or ''}{numbers}{attribute(level, 'num-suffix') or ''}"
    return Level(
        style if style in ("", "a", "A", "i", "I") else "1",
        template * bool(style),
        integer(attribute(level, "start-value"), 1),
    )
