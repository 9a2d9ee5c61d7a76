"""OpenDocument texts and presentations."""

import re
from collections.abc import Iterator

from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.package import Element, attribute, local_name, open_package, parse_xml
from citewell.formats.passages import Place
from citewell.formats.tables import write_table

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_UNSEEN = {"tracked-changes", "binary-data", "note-citation", "page-number", "creator"}
_ASIDES = {"note-body", "annotation", "text-box"}
_MAX_REPEATS = 1000


def read(data: bytes, draft: Draft) -> None:
    with open_package(data) as package:
        content = parse_xml(package.read("content.xml"))
    titles = {"Title"} | {
        attribute(style, "name")
        for style in content.iter("{*}style")
        if attribute(style, "parent-style-name") == "Title"
    }
    slides = content.findall("{*}body/{*}presentation/{*}page")
    require_within("max_pages", len(slides))
    for number, part in enumerate(slides or content.findall("{*}body"), 1):
        draft.turn_to(Place(slide=number if slides else None))
        _write(part, draft, titles)


def _write(parent: Element, draft: Draft, titles: set[str | None], marker: str = "") -> None:
    for index, child in enumerate(parent):
        name = local_name(child)
        if name == "frame" and attribute(child, "class") == "title":
            draft.heading(_text(child), is_title=not len(draft))
        elif name in ("h", "p"):
            is_title = attribute(child, "style-name") in titles
            if name == "h" or is_title:
                level = 0 if is_title else int(attribute(child, "outline-level") or 1)
                draft.heading(_text(child, asides=False), level=level, is_title=is_title or not len(draft))
            elif text := _text(child, asides=False).strip():
                draft.paragraph(("" if index else marker) + text)
            for aside in _within(child, _ASIDES):
                _write(aside, draft, titles)
        elif name == "table" and any(len(row) > 1 for row in _within(child, {"table-row"})):
            write_table(draft, _grid(child), has_header=child.find("{*}table-header-rows") is not None)
        elif name not in _UNSEEN:
            _write(child, draft, titles, "- " if name == "list-item" else "")


def _grid(table: Element) -> Iterator[list[str]]:
    merged_down: dict[int, tuple[str, int]] = {}
    for number, cells in enumerate(_within(table, {"table-row"})):
        row: list[str] = []
        for cell in cells:
            if local_name(cell) == "table-cell":
                text = _text(cell)
                merged_down[len(row)] = text, number + int(attribute(cell, "number-rows-spanned") or 1)
            elif local_name(cell) == "covered-table-cell":
                text, until = merged_down.get(len(row), ("", 0))
                text = text if number < until else ""
            else:
                continue
            row += [text] * min(int(attribute(cell, "number-columns-repeated") or 1), _MAX_REPEATS)
        yield row


def _within(parent: Element, names: set[str]) -> Iterator[Element]:
    for child in parent:
        if local_name(child) in names:
            yield child
        else:
            yield from _within(child, names)


def _text(parent: Element, *, asides: bool = True) -> str:
    parts = [parent.text or ""]
    for child in parent:
        name = local_name(child)
        if name in _CHARACTERS:
            parts.append(_CHARACTERS[name])
        elif name not in _UNSEEN and (asides or name not in _ASIDES):
            inner = _text(child, asides=asides)
            parts.append(f" {inner} " if name in ("p", "h") else inner)
        parts.append(re.sub(r"\s*\n\s*", " ", child.tail or ""))
    return "".join(parts)
