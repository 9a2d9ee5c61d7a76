"""PowerPoint 97-2003 files: each slide's title, shapes, tables, speaker notes and comments."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from citewell.formats import refusals
from citewell.formats.blocks import Box, Grid, comment, text_of
from citewell.formats.catalog import require_within
from citewell.formats.compound import Compound, code_units, number, numbers
from citewell.formats.draft import Draft
from citewell.formats.inline import HIDDEN
from citewell.formats.pictures import OBJECTS, PICTURES
from citewell.formats.slides.canvas import Area, Shape, Slide, scaled, write_slides
from citewell.formats.slides.ppt_records import Record, Texts, Type

_ENCRYPTED = 0xF3D1C4DF
_SLIDES, _NOTES = 0, 2
_TITLES, _NOTES_TEXT = (0, 6), 2
_PICTURE, _VISIBILITY, _IS_TABLE = 0x104, 0x3BF, 0x39F
_IS_HIDDEN = 0x20002


class _Entry(NamedTuple):
    """A slide or notes page, with the texts that are stored apart from it for the outline view."""

    page: Record
    outline: list[list[Record]]


def read(data: bytes, draft: Draft) -> None:
    file = Compound(data)
    stream, user = file.stream("PowerPoint Document"), file.stream("Current User")
    if number(user, 12) == _ENCRYPTED:
        raise refusals.password_protected()
    offsets, deck = _directory(stream, number(user, 16))
    lists = {found.instance: _entries(found, stream, offsets) for found in deck.find_all(Type.SLIDE_LIST)}
    require_within("max_pages", len(lists.get(_SLIDES, {})))
    fonts = {font.instance: code_units(font.data[:64]).partition("\0")[0] for font in deck.find_all(Type.FONT)}
    links = {number(link.find(Type.LINK_ID), 0): link.strings().get(1, "") for link in deck.find_all(Type.LINK)}
    reader = _Reader(Texts(fonts, links, draft), lists.get(_NOTES, {}))
    write_slides(draft, map(reader.slide, lists.get(_SLIDES, {}).values()))


def _directory(stream: bytes, edit: int) -> tuple[dict[int, int], Record]:
    """Where each object is, and the deck. Earlier saves leave old copies in the stream, so the newest edit counts."""
    offsets: dict[int, int] = {}
    deck = number(Record.at(stream, edit).data, 16)
    seen = {0}
    while edit not in seen:
        seen.add(edit)
        earlier, listing = numbers(Record.at(stream, edit).data, 8, 2)
        entries, at = Record.at(stream, listing).data, 0
        while at < len(entries):
            count, first = divmod(number(entries, at), 1 << 20)
            offsets = dict(enumerate(numbers(entries, at + 4, count), first)) | offsets
            at += 4 + 4 * count
        edit = earlier
    return offsets, Record.at(stream, offsets[deck])


def _entries(listing: Record, stream: bytes, offsets: dict[int, int]) -> dict[int, _Entry]:
    entries: dict[int, _Entry] = {}
    outline: list[list[Record]] = []
    for record in listing.children():
        if record.type == Type.SLIDE_ENTRY:
            require_within("max_pages", len(entries))
            outline = []
            # PowerPoint leaves entries for pages that it has dropped, and opens the file all the same.
            if (offset := offsets.get(number(record.data, 0))) is not None:
                entries[number(record.data, 12)] = _Entry(Record.at(stream, offset), outline)
        elif record.type == Type.TEXT_HEADER:
            outline.append([record])
        elif outline:
            outline[-1].append(record)
    return entries


class _Reader:
    def __init__(self, texts: Texts, notes: dict[int, _Entry]) -> None:
        self._texts = texts
        self._notes = notes

    def slide(self, entry: _Entry) -> Slide:
        options = entry.page.find(Type.SHOW_OPTIONS)
        slide = Slide(hidden=bool(options and options[10] & 4))
        for role, shape in self._page(entry) if not slide.hidden else ():
            if role in _TITLES and not slide.title:
                slide.title = text_of(shape.blocks)
            else:
                slide.shapes.append(shape)
        if notes := self._notes.get(number(entry.page.find(Type.SLIDE_FACTS), 16)):
            slide.notes = text_of(
                block for role, each in self._page(notes) if role == _NOTES_TEXT for block in each.blocks
            )
        slide.comments += (
            comment(each.strings().get(0), each.strings().get(1, "")) for each in entry.page.find_all(Type.COMMENT)
        )
        return slide

    def _page(self, entry: _Entry) -> Iterator[tuple[int | None, Shape]]:
        for group in entry.page.find_all(Type.GROUP):
            yield from self._group(group, entry)

    def _group(self, group: Record, entry: _Entry) -> Iterator[tuple[int | None, Shape]]:
        """Each shape with the role of its text. A group's first shape stands for the group itself."""
        own, *members = group.children()
        shapes: list[tuple[int | None, Shape]] = []
        for member in members:
            shapes += self._group(member, entry) if member.type == Type.GROUP else [self._shape(member, entry)]
        if _options(own).get(_IS_TABLE, 0) & 1:
            yield None, Shape(_area(own), [_table([shape for _, shape in shapes])])
            return
        inner, outer = Area(*numbers(own.find(Type.GROUP_FRAME) or bytes(16), 0, 4, "i")), _area(own)
        for role, shape in shapes:
            yield role, shape._replace(area=scaled(shape.area, inner, outer)) if any(outer) else shape

    def _shape(self, shape: Record, entry: _Entry) -> tuple[int | None, Shape]:
        options = _options(shape)
        if shape.find(Type.OBJECT) or _PICTURE in options:
            self._texts.draft.warn(OBJECTS if shape.find(Type.OBJECT) else PICTURES)
        records = [record for box in shape.find_all(Type.TEXT_BOX) for record in box.children()]
        if reference := shape.find(Type.TEXT_REFERENCE):
            records = next(iter(entry.outline[number(reference, 0) :]), [])
        if records and options.get(_VISIBILITY, 0) & _IS_HIDDEN == _IS_HIDDEN:
            self._texts.draft.warn(HIDDEN)
        elif records and records[0].type == Type.TEXT_HEADER:
            blocks = list(self._texts.paragraphs(records, shape.find(Type.TEXT_NUMBERING)))
            return number(records[0].data, 0), Shape(_area(shape), blocks)
        return None, Shape(_area(shape), [])


def _options(shape: Record) -> dict[int, int]:
    return {
        number(record.data, at, "H") & 0x3FFF: number(record.data, at + 2)
        for record in shape.children()
        if record.type in (Type.OPTIONS, Type.MORE_OPTIONS)
        for at in range(0, 6 * record.instance, 6)
    }


def _area(shape: Record) -> Area:
    if anchor := shape.find(Type.CHILD_ANCHOR):
        return Area(*numbers(anchor, 0, 4, "i"))
    anchor = shape.find(Type.ANCHOR) or bytes(8)
    top, left, right, bottom = numbers(anchor, 0, 4, "h" if len(anchor) < 16 else "i")
    return Area(left, top, right, bottom)


def _table(shapes: list[Shape]) -> Grid:
    """A table is a group of boxes and lines."""
    cells = [
        shape for shape in shapes if shape.area.right > shape.area.left + 2 and shape.area.bottom > shape.area.top + 2
    ]
    cells.sort(key=lambda cell: (cell.area.top, cell.area.left))
    lefts, tops = (sorted({cell.area[axis] for cell in cells}) for axis in (0, 1))

    def box(cell: Shape) -> Box:
        across = bisect_left(lefts, cell.area.right - 2) - bisect_left(lefts, cell.area.left)
        return Box(cell.blocks, across, bisect_left(tops, cell.area.bottom - 2) - bisect_left(tops, cell.area.top))

    return Grid([list(map(box, row)) for _, row in groupby(cells, lambda cell: cell.area.top)])
