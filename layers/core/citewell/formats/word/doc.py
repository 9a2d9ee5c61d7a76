"""Word 97-2003 files: the body with its tables, text boxes and comments, then notes, headers and footers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from citewell.formats.blocks import Block, comment, paragraph, text_of, write_blocks, write_margins
from citewell.formats.compound import counted_text, number, numbers
from citewell.formats.draft import Draft
from citewell.formats.inline import Run
from citewell.formats.passages import Place
from citewell.formats.pictures import OBJECTS, PICTURES
from citewell.formats.symbols import box, from_symbol_font
from citewell.formats.word.body import Body, CellFormat
from citewell.formats.word.doc_file import STYLE, TABLE_ROW, DocFile, Properties, Stretch, Table, modifiers, value
from citewell.formats.word.doc_styles import Styles
from citewell.formats.word.fields import Field, chosen

_PARAGRAPH_END = re.compile("[^\r\x07\x0c]*[\r\x07\x0c]|.+", re.DOTALL)
_MARK_OR_TEXT = re.compile("[\x01-\x08\x13-\x15]|[^\x01-\x08\x13-\x15]+")
_CHARACTERS = str.maketrans({"\x0b": "\n", "\x0e": "\n", "\x1e": "-", "\x1f": "", "\r": "", "\x0c": ""})
_PICTURE, _SHAPE, _FIELD_START, _FIELD_RESULT, _FIELD_END = "\x01\x08\x13\x14\x15"
_DELETED, _SYMBOL, _DATA_OFFSET, _IS_FORM_DATA = 0x0800, 0x6A09, 0x6A03, 0x0806
_IN_TABLE, _ROW_END, _DEPTH, _INNER_CELL_END, _INNER_ROW_END, _IS_HEADER = (
    0x2416,
    0x2417,
    0x6649,
    0x244B,
    0x244C,
    0x3404,
)
_PICTURE_STORE = b"\x01\xf0"
_DEFAULT_CHOICE = 25


def read(data: bytes, draft: Draft) -> None:
    file = DocFile(data)
    reader = _Reader(file, draft)
    notes = []
    for kind, marks, texts, letter in (
        ("footnotes", Table.FOOTNOTE_MARKS, Table.FOOTNOTES, ""),
        ("endnotes", Table.ENDNOTE_MARKS, Table.ENDNOTES, "e"),
    ):
        found = zip(file.positions(marks, 2)[0][:-1], reader.parts(kind, texts), strict=False)
        for count, (position, blocks) in enumerate(found, 1):
            reader.marks[position] = f"[{letter}{count}]"
            notes.append(f"[{letter}{count}] {text_of(blocks)}")
    authors = dict(enumerate(_authors(file.table(Table.AUTHORS))))
    comments = zip(*file.positions(Table.COMMENT_MARKS, 30), reader.parts("comments", Table.COMMENTS), strict=False)
    for position, entry, blocks in comments:
        reader.asides[position] = [comment(authors.get(number(entry, 20, "H")), text_of(blocks))]
    anchors = {number(entry, 0): position for position, entry in zip(*file.positions(Table.SHAPES, 26), strict=False)}
    for entry, blocks in zip(file.positions(Table.BOXES, 22)[1], reader.parts("boxes", Table.BOXES, 22), strict=True):
        reader.asides.setdefault(anchors.get(number(entry, 14), -1), []).extend(blocks)
    write_blocks(draft, reader.blocks(file.stories["body"]))
    draft.turn_to(Place())
    write_blocks(draft, (block for blocks in reader.asides.values() for block in blocks))
    for note in notes:
        draft.paragraph(note)
    margins = (block for story in ("margins", "margin_boxes") for block in reader.blocks(file.stories[story]))
    write_margins(draft, [text_of([block]) for block in margins])


class _Reader:
    def __init__(self, file: DocFile, draft: Draft) -> None:
        self._file = file
        self._draft = draft
        self._styles = Styles(file)
        self._fields: list[Field] = []
        self._has_pictures = _PICTURE_STORE in file.table(Table.DRAWINGS)
        self.marks: dict[int, str] = {}
        """Of notes, by their positions in the text."""
        self.asides: dict[int, list[Block]] = {}
        """Comments and text boxes that the text has not come to yet."""

    def parts(self, story: str, which: Table, entry_bytes: int = 0) -> list[list[Block]]:
        start, stop = self._file.stories[story].start, self._file.stories[story].stop
        bounds = pairwise(self._file.positions(which, entry_bytes)[0])
        return [self.blocks(range(start + first, min(start + last, stop))) for first, last in bounds]

    def blocks(self, span: range) -> list[Block]:
        body, self._fields = Body(), []
        for stretches in self._paragraphs(span):
            last = stretches[-1]
            properties = self._file.paragraph_properties(last.offset + (len(last.text) - 1) * last.width)
            depth = value(properties, _DEPTH) or value(properties, _IN_TABLE)
            if value(properties, _ROW_END) or value(properties, _INNER_ROW_END):
                body.end_row(depth or 1, _cell_formats(properties), is_header=bool(value(properties, _IS_HEADER)))
                continue
            asides: list[Block] = []
            runs = [run for stretch in stretches for run in self._runs(stretch, value(properties, STYLE), asides)]
            level, marker = self._styles.heading_level(properties), self._styles.marker(properties)
            body.add([paragraph(runs, self._draft, level, marker), *asides], depth)
            if depth and (last.text.endswith("\x07") or value(properties, _INNER_CELL_END)):
                body.end_cell(depth)
        return body.finish()

    def _paragraphs(self, span: range) -> Iterator[list[Stretch]]:
        stretches = []
        for stretch in self._file.stretches(span):
            for part in _PARAGRAPH_END.finditer(stretch.text):
                position, offset = stretch.position + part.start(), stretch.offset + part.start() * stretch.width
                stretches.append(stretch._replace(position=position, text=part[0], offset=offset))
                if part[0][-1] in "\r\x07\x0c":
                    yield stretches
                    stretches = []
        if stretches:
            yield stretches

    def _runs(self, stretch: Stretch, style: int, asides: list[Block]) -> Iterator[Run]:
        own, look = modifiers(stretch.properties), self._styles.look(style, stretch.properties)
        plain = look._replace(font="", shift=0)
        for part in _MARK_OR_TEXT.finditer(stretch.text) if not value(own, _DELETED) & 1 else ():
            text, position = part[0], stretch.position + part.start()
            field = self._fields[-1] if self._fields else None
            if position in self.marks:
                yield self.marks[position], plain
            elif position in self.asides:
                asides += self.asides.pop(position)
            elif text == _FIELD_START:
                self._fields.append(Field())
            elif field and text == _FIELD_RESULT:
                field.has_result = True
            elif field and text == _FIELD_END:
                yield self._fields.pop().drawn, plain
            elif field and text == _PICTURE and value(own, _IS_FORM_DATA):
                if "FORM" in field.instruction:
                    field.choice = _choice(self._file.data, value(own, _DATA_OFFSET))
            elif text == _PICTURE or (text == _SHAPE and self._has_pictures):
                self._draft.warn(OBJECTS if field and "EMBED" in field.instruction else PICTURES)
            elif field and not field.has_result:
                field.instruction += text
            elif all(each.has_result and not each.drawn for each in self._fields) and text > _SHAPE:
                link = next(filter(None, (each.link for each in self._fields)), "")
                text = text.translate(_CHARACTERS)
                if _SYMBOL in own:
                    font, code = numbers(own[_SYMBOL], 0, 2, "H")
                    yield text.replace("(", from_symbol_font(chr(code), self._styles.fonts.get(font, ""))), plain
                else:
                    yield text, look._replace(link=link) if link else look


def _cell_formats(properties: Properties) -> list[CellFormat]:
    if not (row := properties.get(TABLE_ROW)):
        return []
    count = row[0]
    flags = [number(row, at, "H") for at in range(3 + 2 * count, len(row) - 1, 20)] + [0] * count
    edges = numbers(row, 3, count, "h")
    return [CellFormat(right, bool(own & 3), own >> 5 & 3 == 1) for right, own in zip(edges, flags, strict=False)]


def _choice(data: bytes, offset: int) -> str:
    """A form field's box or drop-down."""
    at = offset + number(data, offset + 4, "H") + 4
    kind, result = data[at] & 3, data[at] >> 2 & 31
    if kind == 0:
        return ""
    at = counted_text(data, at + 6)[1] + 2
    result = number(data, at, "H") if result == _DEFAULT_CHOICE else result
    if kind == 1:
        return box(result == 1)
    # Its format, two help texts and two macros come before its entries.
    for _ in range(5):
        at = counted_text(data, at + 2)[1]
    entries, count = [], number(data, at + 4, "H")
    at += 8
    for _ in range(count):
        entry, at = counted_text(data, at)
        entries.append(entry)
    return chosen(entries, result)


def _authors(table: bytes) -> Iterator[str]:
    at = 0
    while at + 2 <= len(table):
        name, at = counted_text(table, at)
        yield name
