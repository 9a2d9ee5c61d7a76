"""The marks of an XLS file's cells."""

import io
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd

from citewell.formats.blocks import Paragraph
from citewell.formats.compound import Compound, number
from citewell.formats.draft import Draft
from citewell.formats.inline import LOWERED, PLAIN, RAISED, Look
from citewell.formats.number_formats import BUILT_IN, adds_meaning
from citewell.formats.pictures import PICTURES
from citewell.formats.sheets.marks import Mark, Marks, cell_look
from citewell.formats.symbols import box

_SHEET, _END, _FILTERED, _OBJECT, _TEXT, _CONTINUE = 0x85, 0x0A, 0x9B, 0x5D, 0x1B6, 0x3C
_PICTURE, _CHECK_BOX, _OPTION, _COMMENT = 8, 11, 12, 25
_FIRST_OWN_FORMAT = 50
_STATE = re.compile(rb"\x12\x00\x08\x00(.)", re.DOTALL)


class Workbook:
    def __init__(self, data: bytes, draft: Draft) -> None:
        self._draft = draft
        options = {"formatting_info": True, "ragged_rows": True, "ignore_workbook_corruption": True}
        self._book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), **options)
        self._looks = {index: _look(font) for index, font in enumerate(self._book.font_list)}
        styles = {index: self._mark(style) for index, style in enumerate(self._book.xf_list)}
        self._styles = {index: mark for index, mark in styles.items() if mark != Mark()}
        self._stream = Compound(data).stream("Workbook")
        self._starts = [
            number(record, 0) for kind, record in _records(self._stream, 0) if kind == _SHEET and not record[5]
        ]

    def marks(self, name: str) -> Marks:
        marks = Marks()
        if name not in self._book.sheet_names():
            return marks
        sheet = self._book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column, value in enumerate(sheet.row_values(row)):
                if value != "" and (mark := self._styles.get(sheet.cell_xf_index(row, column))):
                    marks.cells[row][column] = mark
        for (row, column), changes in sheet.rich_text_runlist_map.items():
            text, own = sheet.cell_value(row, column), marks.cells[row].get(column, Mark()).look
            bounds = pairwise([(0, -1), *changes, (len(text), -1)])
            marks.change(row, column, runs=[(text[a:b], self._looks.get(font, own)) for (a, font), (b, _) in bounds])
        for (row, column), note in sheet.cell_note_map.items():
            marks.add_comment(row, column, note.author, note.text)
        for link in sheet.hyperlink_list:
            marks.change(link.frowx, link.fcolx, link=link.url_or_path if link.type == "url" else "")
        marks.hidden_rows = {row for row, info in sheet.rowinfo_map.items() if info.hidden and not info.outline_level}
        marks.hidden_columns = {at for at, info in sheet.colinfo_map.items() if info.hidden and not info.outline_level}
        if sheet.number < len(self._starts):
            self._add_drawn(self._starts[sheet.number], marks)
        return marks

    def _mark(self, style: Any) -> Mark:
        stored = self._book.format_map.get(style.format_key)
        is_own = stored and style.format_key >= _FIRST_OWN_FORMAT
        code = (stored.format_str or "") if is_own else BUILT_IN.get(style.format_key, "")
        return Mark(code if adds_meaning(code) else "", self._looks.get(style.font_index, PLAIN))

    def _add_drawn(self, start: int, marks: Marks) -> None:
        """Text boxes and check boxes, which xlrd passes over. An object's text follows it in records of its own."""
        shape, left, text = 0, 0, ""
        for kind, record in _records(self._stream, start):
            if kind == _FILTERED:
                marks.hidden_rows.clear()
            elif kind == _OBJECT:
                shape, state = number(record, 4, "H"), _STATE.search(record)
                text = f"{box(bool(state and state[1][0]))} " if shape in (_CHECK_BOX, _OPTION) else ""
                if shape == _PICTURE:
                    self._draft.warn(PICTURES)
            elif kind == _TEXT:
                left = number(record, 10, "H")
            elif kind == _CONTINUE and left > 0 and record:
                part = record[1:].decode("utf-16-le" if record[0] & 1 else "latin-1", "replace")
                text, left = text + part, left - (len(record) - 1) // (1 + (record[0] & 1))
                if left <= 0 and shape != _COMMENT:
                    marks.asides.append(Paragraph(text))


def _look(font: Any) -> Look:
    shift = {1: RAISED, 2: LOWERED}.get(font.escapement, 0)
    return cell_look(bold=font.weight >= 700, struck=bool(font.struck_out), shift=shift, font=font.name)


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Up to the end of the part that starts there. A chart is a part within its sheet."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        depth += (kind == 0x809) - (kind == _END)
        if depth < 1:
            return
        yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size
