"""A file's own table, as rows like those of a table run."""

from collections.abc import Iterator
from functools import cached_property
from itertools import repeat
from typing import Any

from citewell import shapes
from citewell.compute import frames
from citewell.compute.values import as_json
from citewell.library.files.file import File
from citewell.library.files.tables import derived_of
from citewell.research.modes.table.conditions import Entry
from citewell.research.modes.table.querying import Row, RowsQuery, query_rows
from citewell.research.plans.columns import Column
from citewell.store import packs
from citewell.store.ports import Blobs
from citewell.text.evidence import Evidence


def described(frame: frames.Frame, number: int) -> shapes.FileTable:
    table = frame.stored
    columns = [
        shapes.FileColumn(name=name, type=_type(column), unit=column.unit)
        for name, column in zip(frame.names, frame.columns, strict=True)
    ]
    place = {"title": table.title or None, "page": table.page, "sheet": table.sheet}
    return shapes.FileTable.of(None, number=number, rows=frame.size, columns=columns, **place)


def _type(column: frames.Column) -> frames.Kind:
    """Dates whose day and month could be either way round stay text."""
    return "text" if column.kind == "date" and column.day_first is None else column.kind


class FileRows:
    def __init__(self, blobs: Blobs, file: File, frame: frames.Frame) -> None:
        self._blobs = blobs
        self._file = file
        self._frame = frame
        self._columns = [
            Column.model_construct(name=name, question="", type=_type(column))
            for name, column in zip(frame.names, frame.columns, strict=True)
        ]

    def query(self, asked: RowsQuery) -> dict[str, Any]:
        """As `shapes.Rows`. Rows of totals are left out of what is counted or added up."""
        skipped = self._frame.totals if asked.aggregate or asked.group_by else frozenset()
        entries = (entry for entry in self._entries() if entry.place not in skipped)
        return query_rows(self._columns, entries, lambda rows: list(map(self._row, rows)), asked) | {"complete": True}

    @cached_property
    def _values(self) -> list[dict[str, Any]]:
        """For each column, by a cell's words."""
        return [
            {text: text or None for text in column.texts}
            if _type(column) != column.kind
            else dict(zip(column.texts, map(as_json, column.values), strict=True))
            for column in self._frame.columns
        ]

    @cached_property
    def _text(self) -> str:
        return packs.read(self._blobs, derived_of(self._file).text).decode()

    def _entries(self) -> Iterator[Entry]:
        frame, file = self._frame, self._file.attributes().model_dump()
        values = (map(own.__getitem__, column.cells) for own, column in zip(self._values, frame.columns, strict=True))
        units = map(frame.units_of, frame.columns)
        return map(Entry, range(frame.size), zip(*values, strict=True), repeat(file), zip(*units, strict=True))

    def _row(self, row: int) -> Row:
        table, cells = self._frame.stored, {}
        start = table.starts[row]
        line = Evidence(
            text=self._text[start : table.ends[row]], score=1, start=start, page=table.page_of(row), sheet=table.sheet
        )
        spans = [*table.spans(row, line.text), None]
        for at, (name, column) in enumerate(zip(self._frame.names, self._frame.columns, strict=True)):
            value, span = self._values[at][column.cells[row]], spans[at]
            cell = {
                "value": value,
                "status": "read",
                "text": line.text[slice(*span)] if span else column.cells[row],
                "sources": [],
                "confidence": 1,
                "quotes": [shapes.as_json(line.narrow(*span).as_source().evidence)] if span else [],
            }
            unit = {"unit": self._frame.unit_at(column, row)} if column.kind == "number" else {}
            cells[name] = None if value is None else cell | unit
        return {"file_id": self._file.id, "path": self._file.path, "cells": cells}
