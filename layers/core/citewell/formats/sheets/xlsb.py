"""The marks of an XLSB file's cells, from its binary records ([MS-XLSB])."""

from collections.abc import Iterator
from itertools import pairwise

from citewell.formats.compound import counted_text, number, numbers
from citewell.formats.draft import Draft
from citewell.formats.inline import LOWERED, PLAIN, RAISED, Look
from citewell.formats.number_formats import BUILT_IN, adds_meaning
from citewell.formats.package import Part
from citewell.formats.sheets.drawn import add_drawn
from citewell.formats.sheets.marks import Mark, Marks, Merge, cell_look

_ROW, _SHARED_CELL, _STRING, _FONT, _FORMAT, _STYLE, _COLUMNS = 0, 7, 19, 43, 44, 47, 60
_SHEET, _FILTER, _MERGE, _LINK, _CELL_STYLES, _AUTHOR, _COMMENT, _COMMENT_TEXT = 156, 163, 176, 494, 617, 632, 635, 637
_FILLED_CELLS = range(2, 12)
_MAX_COLUMN = 16_383


class Workbook:
    def __init__(self, main: Part, draft: Draft) -> None:
        self._draft = draft
        self._sheets = {}
        for kind, record in _records(main):
            if kind == _SHEET and number(record, 8, "i") > 0:
                link, end = counted_text(record, 8, "I")
                self._sheets[counted_text(record, end, "I")[0]] = main.linked(link)
        self._looks: dict[int, Look] = {}
        self._styles = dict(enumerate(mark for part in main.related("styles") for mark in self._read_styles(part)))
        strings = (
            record for part in main.related("sharedStrings") for kind, record in _records(part) if kind == _STRING
        )
        self._rich = {index: record for index, record in enumerate(strings) if record[0] & 1}

    def marks(self, name: str) -> Marks:
        marks, sheet, row = Marks(), self._sheets.get(name), 0
        if sheet is None:
            return marks
        for kind, record in _records(sheet):
            if kind in _FILLED_CELLS:
                self._add_cell(kind, record, row, marks)
            elif kind == _ROW:
                row = number(record, 0)
                marks.hidden_rows.update([row] * (record[11] & 0x17 == 0x10))
            elif kind == _COLUMNS and number(record, 16, "H") & 0x701 == 1:
                marks.hidden_columns.update(range(number(record, 0), min(number(record, 4), _MAX_COLUMN) + 1))
            elif kind == _FILTER:
                marks.hidden_rows.clear()
            elif kind == _MERGE:
                top, bottom, left, right = numbers(record, 0, 4)
                marks.merges.append(Merge(top, left, bottom, right))
            elif kind == _LINK and number(record, 16, "i") > 0:
                marks.change(number(record, 0), number(record, 8), link=sheet.address(counted_text(record, 16, "I")[0]))
        for part in sheet.related("comments"):
            _add_comments(part, marks)
        add_drawn(sheet, marks, self._draft)
        return marks

    def _add_cell(self, kind: int, record: bytes, row: int, marks: Marks) -> None:
        column, mark = number(record, 0), self._styles.get(number(record, 4) & 0xFFFFFF, Mark())
        if kind == _SHARED_CELL and (rich := self._rich.get(number(record, 8))):
            text, end = counted_text(rich, 1, "I")
            changes = numbers(rich, end + 4, 2 * number(rich, end), "H")
            bounds = pairwise([(0, -1), *zip(changes[::2], changes[1::2], strict=True), (len(text), -1)])
            mark = mark._replace(runs=[(text[a:b], self._looks.get(font, mark.look)) for (a, font), (b, _) in bounds])
        if mark != Mark():
            marks.cells[row][column] = mark

    def _read_styles(self, part: Part) -> Iterator[Mark]:
        codes, of_cells = dict(BUILT_IN), False
        for kind, record in _records(part):
            of_cells |= kind == _CELL_STYLES
            if kind == _FORMAT:
                codes[number(record, 0, "H")] = counted_text(record, 2, "I")[0]
            elif kind == _FONT:
                _, flags, weight, shift = numbers(record, 0, 4, "H")
                self._looks[len(self._looks)] = cell_look(
                    bold=weight >= 700,
                    struck=bool(flags & 8),
                    shift={1: RAISED, 2: LOWERED}.get(shift, 0),
                    font=counted_text(record, 21, "I")[0],
                )
            elif kind == _STYLE and of_cells:
                code = codes.get(number(record, 2, "H"), "")
                yield Mark(code if adds_meaning(code) else "", self._looks.get(number(record, 4, "H"), PLAIN))


def _add_comments(part: Part, marks: Marks) -> None:
    authors: dict[int, str] = {}
    author = row = column = 0
    for kind, record in _records(part):
        if kind == _AUTHOR:
            authors[len(authors)] = counted_text(record, 0, "I")[0]
        elif kind == _COMMENT:
            author, row, _, column = numbers(record, 0, 4)
        elif kind == _COMMENT_TEXT:
            marks.add_comment(row, column, authors.get(author), counted_text(record, 1, "I")[0])


def _records(part: Part) -> Iterator[tuple[int, bytes]]:
    data, at = part.data, 0

    def seven_bits_a_byte() -> int:
        nonlocal at
        value = shift = 0
        while True:
            value |= (data[at] & 0x7F) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 0x80 or shift == 28:
                return value

    while at + 1 < len(data):
        kind, size = seven_bits_a_byte(), seven_bits_a_byte()
        yield kind, data[at : at + size]
        at += size
