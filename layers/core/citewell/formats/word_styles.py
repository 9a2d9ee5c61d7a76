"""What a Word paragraph's style makes of it: a heading, or an item with a number that is not in its text."""

import re
from collections.abc import Iterator

from citewell.formats.package import Element, attribute

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_MAX_ANCESTORS = 10


def setting(element: Element | None, path: str) -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else attribute(found, "val")


class Styles:
    def __init__(self, styles: list[Element], numbering: list[Element]) -> None:
        self._styles = _by_id(styles, "style", "styleId")
        self._lists = _by_id(numbering, "num", "numId")
        self._schemes = _by_id(numbering, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._started: set[tuple[str | None, int]] = set()

    def heading_level(self, paragraph: Element) -> int | None:
        """0 for the title. Built-in styles have English names in every language."""
        for source in self._lineage(paragraph):
            name = (setting(source, "{*}name") or "").lower()
            if name in ("title", "subtitle"):
                return 0 if name == "title" else None
            if re.fullmatch(r"heading [1-9]", name):
                return int(name[-1])
            if level := setting(source, "{*}pPr/{*}outlineLvl"):
                return None if level == "9" else int(level) + 1
        return None

    def marker(self, paragraph: Element) -> str:
        """The bullet or number, such as "4.2 ". Call it once for each paragraph, in order."""
        list_id = self._inherited(paragraph, "{*}pPr/{*}numPr/{*}numId")
        if list_id not in self._lists:
            return ""
        depth = int(self._inherited(paragraph, "{*}pPr/{*}numPr/{*}ilvl") or 0)
        scheme = setting(self._lists[list_id], "{*}abstractNumId")
        levels = _by_id([self._schemes[scheme]], "lvl", "ilvl") if scheme in self._schemes else {}
        level = levels.get(str(depth))
        if setting(level, "{*}numFmt") in (None, "bullet"):
            return "- "
        counts = self._count(list_id, scheme, depth, int(setting(level, "{*}start") or 1))

        def number(place: re.Match[str]) -> str:
            index = int(place[1]) - 1
            return _spelled(counts.get(index, 1), setting(levels.get(str(index)), "{*}numFmt") or "")

        text = re.sub(r"%(\d)", number, setting(level, "{*}lvlText") or "")
        return text and f"{text} "

    def _count(self, list_id: str | None, scheme: str | None, depth: int, start: int) -> dict[int, int]:
        """Lists of one scheme count on from each other, unless one says where it starts."""
        counts = {level: count for level, count in self._counts.get(scheme, {}).items() if level <= depth}
        counts[depth] = counts.get(depth, start - 1) + 1
        if (list_id, depth) not in self._started:
            self._started.add((list_id, depth))
            override = _by_id([self._lists[list_id]], "lvlOverride", "ilvl").get(str(depth))
            counts[depth] = int(setting(override, "{*}startOverride") or counts[depth])
        self._counts[scheme] = counts
        return counts

    def _inherited(self, paragraph: Element, path: str) -> str | None:
        return next(filter(None, (setting(source, path) for source in self._lineage(paragraph))), None)

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        name = setting(paragraph, "{*}pPr/{*}pStyle")
        for _ in range(_MAX_ANCESTORS):
            if name not in self._styles:
                return
            yield self._styles[name]
            name = setting(self._styles[name], "{*}basedOn")


def _by_id(roots: list[Element], tag: str, key: str) -> dict[str | None, Element]:
    return {attribute(element, key) or "": element for root in roots for element in root.findall(f"{{*}}{tag}")}


def _spelled(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
