"""Word documents: the body in order with its tables and text boxes, then notes, comments, headers and footers."""

import io
import re
from collections.abc import Iterator

from docx.opc.part import Part, XmlPart
from docx.package import Package

from citewell.formats import ocr, refusals
from citewell.formats.draft import Draft
from citewell.formats.package import Element, attribute, local_name, parse_xml
from citewell.formats.passages import Place
from citewell.formats.tables import write_table
from citewell.formats.word_styles import Styles, setting

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted and moved-away text, formatting, and the second copy of a text box that is kept for old readers.
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "Fallback", "rt"}
_MAX_SPAN = 64


def read(data: bytes, draft: Draft) -> None:
    main = Package.open(io.BytesIO(data)).main_document_part
    parts: dict[str, list[Part]] = {}
    for link in main.rels.values():
        if not link.is_external:
            parts.setdefault(link.reltype.rpartition("/")[2], []).append(link.target_part)

    def roots(kind: str) -> list[Element]:
        return [parse_xml(part.blob) for part in parts.get(kind, [])]

    body = main.element if isinstance(main, XmlPart) else parse_xml(main.blob)
    notes = [*_mark_notes(body, roots("footnotes"), "footnote"), *_mark_notes(body, roots("endnotes"), "endnote")]
    _Writer(draft, Styles(roots("styles"), roots("numbering"))).write(body)
    if not len(draft) and not ocr.write_pictures(draft, [part.blob for part in parts.get("image", [])]):
        raise refusals.needs_ocr()
    draft.turn_to(Place())
    for note in notes:
        draft.paragraph(note)
    for comment in (comment for root in roots("comments") for comment in root):
        draft.paragraph(f"Comment by {attribute(comment, 'author') or 'a reader'}: {_text(comment)}")
    for margin in dict.fromkeys(_text(root).strip() for root in roots("header") + roots("footer")):
        if re.search(r"[^\W\d]", margin):
            draft.paragraph(margin)


def _mark_notes(body: Element, roots: list[Element], kind: str) -> Iterator[str]:
    """Numbers the references as a reader sees them, and gives each one's note."""
    notes = {attribute(note, "id"): _text(note).strip() for root in roots for note in root}
    for number, reference in enumerate(body.iter(f"{{*}}{kind}Reference"), 1):
        reference.text = f"[{number}]" if kind == "footnote" else f"[e{number}]"
        yield f"{reference.text} {notes.get(attribute(reference, 'id'), '')}"


class _Writer:
    def __init__(self, draft: Draft, styles: Styles) -> None:
        self._draft = draft
        self._styles = styles
        self._in_list = False

    def write(self, parent: Element) -> None:
        for block in _children(parent, "p", "tbl"):
            if local_name(block) == "p":
                self._paragraph(block)
            else:
                self._table(block)

    def _paragraph(self, paragraph: Element) -> None:
        text = _text(paragraph, boxes=False).strip()
        marker = self._styles.marker(paragraph) if text else ""
        level = self._styles.heading_level(paragraph)
        if level is not None and len(text) < 300:
            self._draft.heading(marker + text, level=level, is_title=level == 0 or not len(self._draft))
        else:
            self._draft.paragraph(marker + text, tight=self._in_list and bool(marker))
        self._in_list = bool(marker) and level is None
        for box in _children(paragraph, "txbxContent"):
            self.write(box)

    def _table(self, table: Element) -> None:
        rows = [list(_children(row, "tc")) for row in _children(table, "tr")]
        self._in_list = False
        if all(len(row) < 2 for row in rows) or (len(rows) == 1 and len(table.findall(".//{*}p")) > len(rows[0])):
            # A frame or a layout, not data.
            for cell in (cell for row in rows for cell in row):
                self.write(cell)
            return
        repeats = table.find("{*}tr/{*}trPr/{*}tblHeader") is not None
        write_table(self._draft, _grid(rows), has_header=repeats or (_is_bold(rows[0]) and not _is_bold(rows[-1])))


def _grid(rows: list[list[Element]]) -> Iterator[list[str]]:
    above: list[str] = []
    for cells in rows:
        parent = cells[0].getparent() if cells else None
        row = [""] * min(int(setting(parent, "{*}trPr/{*}gridBefore") or 0), _MAX_SPAN)
        for cell in cells:
            merge = cell.find("{*}tcPr/{*}vMerge")
            continues = merge is not None and setting(merge, ".") != "restart" and len(row) < len(above)
            row.append(above[len(row)] if continues else _text(cell))
            row += [""] * (min(int(setting(cell, "{*}tcPr/{*}gridSpan") or 1), _MAX_SPAN) - 1)
        yield row
        above = row


def _is_bold(row: list[Element]) -> bool:
    return len(row) > 1 and row[-1].find(".//{*}r/{*}rPr/{*}b") is not None


def _children(parent: Element, *names: str) -> Iterator[Element]:
    """Looks through wrappers, such as content controls and tracked insertions."""
    for child in parent:
        if local_name(child) in names:
            yield child
        elif len(child) and local_name(child) not in _UNSEEN:
            yield from _children(child, *names)


def _text(parent: Element, *, boxes: bool = True) -> str:
    parts = []
    for child in parent:
        name = local_name(child)
        if name in ("t", "footnoteReference", "endnoteReference"):
            parts.append(child.text or "")
        elif name in _CHARACTERS:
            parts.append(_CHARACTERS[name])
        elif name not in _UNSEEN and (boxes or name != "txbxContent"):
            parts.append(_text(child, boxes=boxes) + ("\n" if name == "p" else ""))
    return "".join(parts)
