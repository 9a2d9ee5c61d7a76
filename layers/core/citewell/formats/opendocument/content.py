"""The paragraphs, lists, tables and forms that OpenDocument texts, decks and spreadsheets all write alike."""

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple
from zipfile import ZipFile

from citewell.formats.blocks import Block, Box, Grid, Paragraph, comment, paragraph, text_of
from citewell.formats.cells import MAX_SPAN
from citewell.formats.draft import Draft
from citewell.formats.equations import equation
from citewell.formats.inline import HIDDEN, PLAIN, Look, Run
from citewell.formats.number_formats import formatted
from citewell.formats.numbering import Numbering
from citewell.formats.opendocument.styles import OUTLINE, Styles
from citewell.formats.package import Element, attribute, integer, local_name, parse_xml, require_few
from citewell.formats.pictures import OBJECTS, note_picture
from citewell.formats.symbols import box
from citewell.formats.word.fields import chosen

CONTENT = "content.xml"

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNSEEN = {
    "tracked-changes",
    "binary-data",
    "page-number",
    "number",
    "forms",
    "title",
    "desc",
    "ruby-text",
    "placeholder",
}
_UNSEEN |= {"creator", "creator-initials", "date-string", "index-title-template", "notes"}
_MARKS = {"max_cells": rb"</text:p></table:table-cell>", "max_passages": rb"</text:h>"}
_SPACE = re.compile(r"[ \t]*[\r\n]\s*")


class _List(NamedTuple):
    key: Hashable
    style: str | None
    depth: int


class Content:
    def __init__(self, package: ZipFile, draft: Draft) -> None:
        require_few(package, CONTENT, _MARKS)
        self._package = package
        self._names = set(package.namelist())
        self._draft = draft
        self._numbering = Numbering()
        self._last_list: dict[str | None, Hashable] = {}
        self._controls: dict[str | None, str] = {}
        self.styles = Styles()
        self.shared = parse_xml(package.read("styles.xml")) if "styles.xml" in self._names else None
        """The styles, headers and footers."""
        if self.shared is not None:
            self.styles.add(self.shared)

    def add_controls(self, root: Element) -> None:
        """A form's fields are stored apart from where they are drawn."""
        for control in root.iterfind(".//{*}forms//{*}form/*"):
            label = attribute(control, "label") or ""
            if local_name(control) in ("checkbox", "radio"):
                state = attribute(control, "current-state") or attribute(control, "current-selected")
                text = f"{box(state in ('checked', 'true'))} {label}"
            else:
                options = (
                    attribute(each, "label") or "" for each in control if attribute(each, "current-selected") == "true"
                )
                text = ", ".join(options) or attribute(control, "current-value") or label
            self._controls[attribute(control, "id")] = text * (local_name(control) != "password")

    def blocks(self, children: Iterable[Element], look: Look = PLAIN, within: _List | None = None) -> Iterator[Block]:
        for child in children:
            name = local_name(child)
            if name in ("p", "h"):
                yield from self._paragraph(child, look)
            elif name == "list":
                yield from self._list(child, look, within)
            elif name == "table":
                yield self._table(child)
            elif name == "annotation":
                yield comment(child.findtext("{*}creator"), text_of(self.blocks(child)))
            elif name == "section" and attribute(child, "display") == "none":
                self._draft.warn(HIDDEN)
            elif name == "control":
                yield Paragraph(self._controls.get(attribute(child, "control"), ""))
            elif name == "frame":
                yield from self._frame(child, look)
            elif name not in _UNSEEN:
                yield from self.blocks(child, look)

    def picture(self, image: Element) -> bytes:
        name = attribute(image, "href") or ""
        return self._package.read(name) if name in self._names else b""

    def _paragraph(self, element: Element, look: Look) -> Iterator[Block]:
        style, asides = attribute(element, "style-name"), list[Block]()
        is_hidden = any(attribute(each, "is-hidden") == "true" for each in element.iterfind("{*}hidden-paragraph"))
        runs = list(
            self._runs(element, self.styles.look(style, look._replace(hidden=True) if is_hidden else look), asides)
        )
        level, marker = 0 if self.styles.is_title(style) else None, ""
        if local_name(element) == "h" and level is None:
            level = integer(attribute(element, "outline-level"), 1)
            levels = self.styles.lists.get(OUTLINE, {})
            is_numbered = (
                attribute(element, "is-list-header") != "true" and self.styles.option(style, "list-style-name") != ""
            )
            marker = self._numbering.marker(OUTLINE, levels, level - 1) if level - 1 in levels and is_numbered else ""
        yield paragraph(runs, self._draft, level, marker)
        yield from asides

    def _list(self, element: Element, look: Look, within: _List | None) -> Iterator[Block]:
        style = attribute(element, "style-name") or (within.style if within else None)
        goes_on = attribute(element, "continue-numbering") == "true" or attribute(element, "continue-list")
        key = within.key if within else self._last_list.get(style, element) if goes_on else element
        self._last_list[style] = key
        own = _List(key, style, within.depth + 1 if within else 0)
        for item in element:
            for index, child in enumerate(each for each in item if local_name(each) in ("p", "h", "list", "table")):
                blocks = list(self.blocks([child], look, own))
                if index == 0 and local_name(child) in ("p", "h") and local_name(item) == "list-item":
                    name = style or self.styles.option(attribute(child, "style-name"), "list-style-name")
                    restart = integer(attribute(item, "start-value")) or None
                    marker = self._numbering.marker(key, self.styles.lists.get(name, {}), own.depth, restart)
                    blocks[0] = blocks[0]._replace(marker=marker)  # type: ignore[call-arg]
                yield from blocks

    def _table(self, table: Element) -> Grid:
        def boxes(cell: Element) -> list[Box]:
            across, down = (integer(attribute(cell, f"number-{side}-spanned"), 1) for side in ("columns", "rows"))
            return [Box(list(self.blocks(cell)), across, down)] * min(repeats(cell, "columns"), MAX_SPAN)

        rows = [[each for cell in row.iterfind("{*}table-cell") for each in boxes(cell)] for row in _rows(table)]
        marked = table.find("{*}table-header-rows") is not None or attribute(table, "use-first-row-styles") == "true"
        return Grid(rows, marked)

    def _frame(self, frame: Element, look: Look) -> Iterator[Block]:
        """Its first child is what it shows. The others are pictures of that, for programs that cannot."""
        for child in list(frame)[:1]:
            if local_name(child) == "image":
                note_picture(self._draft, self.picture(child))
            elif local_name(child) in ("object", "object-ole"):
                yield from self._object(child)
            else:
                yield from self.blocks([child], look)

    def _object(self, element: Element) -> Iterator[Block]:
        name = posixpath.normpath(posixpath.join(attribute(element, "href") or "-", CONTENT))
        root = parse_xml(self._package.read(name)) if name in self._names else element
        if (math := next(root.iter("{*}math"), None)) is not None:
            yield Paragraph(equation(math))
        elif (chart := root.find(".//{*}chart/{*}chart")) is not None:
            yield from (Paragraph(text_of(self.blocks(title))) for title in chart.iter("{*}title", "{*}subtitle"))
            yield from _chart_tables(root, chart)
        else:
            self._draft.warn(OBJECTS)

    def _runs(self, parent: Element, look: Look, asides: list[Block]) -> Iterator[Run]:
        yield _SPACE.sub(" ", parent.text or ""), look
        for child in parent:
            name, plain = local_name(child), look._replace(font="", shift=0)
            if name in _CHARACTERS:
                yield _CHARACTERS[name], plain
            elif name == "note":
                mark = f"[{child.findtext('{*}note-citation')}]"
                asides.append(Paragraph(f"{mark} {text_of(self.blocks(child.iterfind('{*}note-body')))}"))
                yield mark, plain
            elif name in ("fieldmark", "fieldmark-start"):
                yield _choice(child), plain
            elif name == "control" or child.find("{*}object") is not None:
                found = list(self.blocks([child]))
                yield from [(f" {text_of(found)} " if name == "control" else text_of(found), PLAIN)] * (len(found) == 1)
                asides += found * (len(found) > 1)
            elif name == "annotation" or ":drawing:" in str(child.tag):
                asides += self.blocks([child])
            elif name not in _UNSEEN and attribute(child, "showing-place-holder") != "true":
                own = self.styles.look(attribute(child, "style-name"), look)
                own = own._replace(link=attribute(child, "href") or "") if name == "a" else own
                yield from self._runs(
                    child, own._replace(hidden=True) if attribute(child, "is-hidden") == "true" else own, asides
                )
            if child.tail:
                yield _SPACE.sub(" ", child.tail), look


def repeats(element: Element, side: str) -> int:
    return integer(element.get(f"{{urn:oasis:names:tc:opendocument:xmlns:table:1.0}}number-{side}-repeated"), 1)


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from [child] if local_name(child) == "table-row" else _rows(child)


def _choice(field: Element) -> str:
    """A form field that came from Word."""
    options = [(attribute(each, "name"), attribute(each, "value") or "") for each in field]
    if (attribute(field, "type") or "").endswith("CHECKBOX"):
        return box(("Checkbox_Checked", "true") in options)
    entries = [value for name, value in options if name == "Dropdown_ListEntry"]
    return chosen(entries, integer(dict(options).get("Dropdown_Selected")))


def _chart_tables(root: Element, chart: Element) -> Iterator[Grid]:
    has_dates = root.find(".//{*}date-scale") is not None or any(
        attribute(axis, "axis-type") == "date" for axis in chart.iter("{*}axis")
    )

    def text(cell: Element, column: int) -> str:
        value = attribute(cell, "value") or cell.findtext("{*}p") or ""
        return "" if value == "NaN" else formatted(value, "yyyy-mm-dd") if has_dates and not column else value

    for table in chart.iterfind("{*}table"):
        rows = [[Box([Paragraph(text(cell, at))]) for at, cell in enumerate(row)] for row in _rows(table)]
        yield Grid(rows, has_header=True)
