"""DOCX: the body in order with its tables, text boxes and comments, then notes, headers and footers."""

import re
from collections.abc import Iterator

from citewell.formats import drawing, ocr, refusals
from citewell.formats.attachments import write_attachment
from citewell.formats.blocks import Block, Box, Grid, comment, paragraph, text_of, write_blocks, write_margins
from citewell.formats.draft import Draft
from citewell.formats.equations import equation
from citewell.formats.inline import PLAIN, WHITE, Look, Run
from citewell.formats.package import Element, Part, attribute, integer, link_id, local_name, require_few
from citewell.formats.passages import Place
from citewell.formats.pictures import OBJECTS, note_picture
from citewell.formats.symbols import box
from citewell.formats.word.docx_styles import Styles, is_on, setting
from citewell.formats.word.fields import Field, chosen

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted and moved-away text, formatting, and the second copy of a text box that is kept for old readers.
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "Fallback", "rt"}
_BACKDROPS = ("{*}background", ".//{*}anchor[@behindDoc='1']", ".//{*}pict")
_NOTES = {"footnoteReference": "", "endnoteReference": "e"}


def read(data: bytes, draft: Draft) -> None:
    main = Part.main(data)
    styles = Styles(main.roots("styles"), main.roots("numbering"))
    headings = "|".join(map(re.escape, styles.heading_ids())).encode()
    marks = {"max_cells": rb"</w:t></w:r></w:p></w:tc>", "max_passages": rb'<w:pStyle w:val="(?:%b)"' % headings}
    require_few(main.package, main.name, marks)
    body = _Story(main, styles, draft)
    for part in main.related("comments"):
        story = _Story(part, styles, draft)
        body.comments |= {
            attribute(each, "id"): comment(attribute(each, "author"), text_of(story.blocks(each))) for each in part.root
        }
    # White text is hidden only where nothing can be behind it: not in a shaded table or a box, nor over a picture.
    backdrops = (part.root.find(path) for part in (main, *main.related("header")) for path in _BACKDROPS)
    write_blocks(
        draft, body.blocks(main.root, PLAIN if any(one is not None for one in backdrops) else Look(paper=WHITE))
    )
    for part in main.related("aFChunk"):
        write_attachment(draft, part.name.rpartition("/")[2], part.data)
    if len(draft):
        for picture in body.pictures.values():
            note_picture(draft, picture.data)
    elif not ocr.write_pictures(draft, [picture.data for picture in body.pictures.values()]):
        raise refusals.needs_ocr()
    draft.turn_to(Place())
    for kind in ("footnote", "endnote"):
        for part in main.related(f"{kind}s"):
            story, notes = _Story(part, styles, draft), {attribute(note, "id"): note for note in part.root}
            for mark, note_id in body.notes[f"{kind}Reference"]:
                if note_id in notes:
                    draft.paragraph(f"{mark} {text_of(story.blocks(notes[note_id]))}")
    write_blocks(draft, body.comments.values())
    margins = main.related("header") + main.related("footer")
    write_margins(draft, [text_of(_Story(part, styles, draft).blocks(part.root)) for part in margins])


class _Story:
    """Reads one part's text in order, since lists and notes count on from paragraph to paragraph."""

    def __init__(self, part: Part, styles: Styles, draft: Draft) -> None:
        self._part = part
        self._styles = styles
        self._draft = draft
        self._fields: list[Field] = []
        self.comments: dict[str | None, Block] = {}
        """Those that the text has not referred to yet."""
        self.notes: dict[str, list[tuple[str, str | None]]] = {name: [] for name in _NOTES}
        self.pictures: dict[str, Part] = {}

    def blocks(self, parent: Element, under: Look = PLAIN) -> Iterator[Block]:
        for block in _children(parent, "p", "tbl"):
            if local_name(block) == "tbl":
                yield self._table(block, under)
                continue
            properties = block.find("{*}pPr")
            asides: list[Block] = []
            runs = list(self._runs(block, self._styles.look(properties, under), asides))
            # A field that lacks its end must not swallow the rest of the document.
            self._fields.clear()
            found = paragraph(runs, self._draft, self._styles.heading_level(properties))
            # An item that is struck out or empty still has its number. One that is deleted or hidden has none.
            is_gone = not found.text and (
                block.find("{*}pPr/{*}rPr/{*}del") is not None or is_on(block.find("{*}pPr/{*}rPr/{*}vanish"))
            )
            yield found if is_gone else found._replace(marker=self._styles.marker(properties))
            yield from asides

    def _table(self, table: Element, under: Look) -> Grid:
        rows = []
        under = PLAIN if self._styles.may_shade(table) else under
        for row in _children(table, "tr"):
            if row.find("{*}trPr/{*}del") is None:
                skipped = integer(setting(row, "{*}trPr/{*}gridBefore"))
                rows.append(
                    [Box([], skipped)] * bool(skipped) + [self._cell(cell, under) for cell in _children(row, "tc")]
                )
        return Grid(rows, is_on(table.find("{*}tr[1]/{*}trPr/{*}tblHeader")))

    def _cell(self, cell: Element, under: Look) -> Box:
        options = {local_name(option): attribute(option, "val") for option in cell.iterfind("{*}tcPr/*")}
        continues = options.get("vMerge", "restart") != "restart"
        return Box(list(self.blocks(cell, under)), integer(options.get("gridSpan"), 1), 0 if continues else 1)

    def _runs(self, parent: Element, look: Look, asides: list[Block]) -> Iterator[Run]:
        for child in parent:
            name = local_name(child)
            if name == "r":
                own = self._styles.look(child.find("{*}rPr"), look)
                link = next(filter(None, (field.link for field in self._fields)), own.link)
                yield from self._runs(child, own._replace(link=link) if link else own, asides)
            elif name == "t":
                if all(field.has_result and not field.drawn for field in self._fields):
                    yield child.text or "", look
            elif name in _CHARACTERS:
                yield _CHARACTERS[name], look._replace(font="")
            elif name not in _UNSEEN:
                yield from self._special(name, child, look, asides)

    def _special(self, name: str, element: Element, look: Look, asides: list[Block]) -> Iterator[Run]:
        plain = look._replace(font="", shift=0)
        match name:
            case "sym":
                code = int(attribute(element, "char") or "20", 16)
                yield chr(code), look._replace(font=attribute(element, "font") or "")
            case "oMath" | "oMathPara":
                yield equation(element), PLAIN
            case "fldChar":
                yield self._field_mark(element), plain
            case "instrText" if self._fields:
                self._fields[-1].instruction += element.text or ""
            case "fldSimple" if (field := Field(attribute(element, "instr") or "")).drawn or field.link:
                yield from (
                    [(field.drawn, plain)]
                    if field.drawn
                    else self._runs(element, look._replace(link=field.link), asides)
                )
            case "hyperlink":
                address, anchor = self._part.address(link_id(element)), attribute(element, "anchor")
                yield from self._runs(element, look._replace(link=f"{address}#{anchor}" if anchor else address), asides)
            case "footnoteReference" | "endnoteReference" if not (look.hidden or look.struck):
                mark = f"[{_NOTES[name]}{len(self.notes[name]) + 1}]"
                self.notes[name].append((mark, attribute(element, "id")))
                yield mark, plain
            case "commentReference" if attribute(element, "id") in self.comments:
                asides.append(self.comments.pop(attribute(element, "id")))
            case "txbxContent" if not look.hidden:
                asides += self.blocks(element)
            case "blip" | "imagedata" if picture := self._part.linked(link_id(element, "embed") or link_id(element)):
                self.pictures[picture.name] = picture
            case "object":
                self._draft.warn(OBJECTS)
            case "graphic":
                asides += drawing.graphic(element, self._part, self._draft)
                yield from self._runs(element, look, asides)
            case _ if not _is_placeholder(element) and name != "txbxContent":
                yield from self._runs(element, look, asides)

    def _field_mark(self, mark: Element) -> str:
        match attribute(mark, "fldCharType"):
            case "begin":
                self._fields.append(Field(choice=_choice(mark)))
            case "separate" if self._fields:
                self._fields[-1].has_result = True
            case "end" if self._fields:
                return self._fields.pop().drawn
        return ""


def _choice(mark: Element) -> str:
    if (tick := mark.find("{*}ffData/{*}checkBox")) is not None:
        checked = tick.find("{*}checked")
        return box(is_on(tick.find("{*}default") if checked is None else checked))
    if (options := mark.find("{*}ffData/{*}ddList")) is not None:
        entries = [attribute(entry, "val") or "" for entry in options.iterfind("{*}listEntry")]
        return chosen(entries, integer(setting(options, "{*}result") or setting(options, "{*}default")))
    return ""


def _is_placeholder(element: Element) -> bool:
    """A control that says "Click here to enter text" is not filled in."""
    return local_name(element) == "sdt" and is_on(element.find("{*}sdtPr/{*}showingPlcHdr"))


def _children(parent: Element, *names: str) -> Iterator[Element]:
    """Looks through wrappers, such as content controls and tracked insertions."""
    for child in parent:
        if (name := local_name(child)) in names:
            yield child
        elif len(child) and name not in _UNSEEN and not ("p" in names and _is_placeholder(child)):
            yield from _children(child, *names)
