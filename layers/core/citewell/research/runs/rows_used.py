"""Every row that a computed answer rests on, as CSV, XLSX, Markdown or JSON. Cells stay text in each."""

import codecs
import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any, NamedTuple

from citewell.compute.frames import Frame
from citewell.compute.values import as_json
from citewell.errors import Conflict, NotFound
from citewell.library.files.store import FileStore
from citewell.library.files.tables import frames_of
from citewell.research.answers.computed import UsedRows
from citewell.research.runs.export import export_run
from citewell.store.ports import Blobs
from citewell.text.escaping import in_markdown, inert

_MAX_SHEET_ROWS = 1_048_575


class Part(NamedTuple):
    """The rows of one table."""

    used: UsedRows
    path: str
    frame: Frame

    @property
    def rows(self) -> Iterator[int]:
        return chain.from_iterable(range(*run) for run in self.used.runs)

    @property
    def header(self) -> list[str]:
        return [*self.frame.names[: len(self.frame.stored.names)], "path", "table", "row"]

    def line(self, row: int) -> list[Any]:
        return [*self.frame.stored.row(row), self.path, self.used.table + 1, row + 1]


def parts_of(blobs: Blobs, files: FileStore, stored: Sequence[Any]) -> list[Part]:
    """They are read from the files, since a run that copied them would be as large as those."""
    parts = []
    for used in (UsedRows(*each) for each in stored):
        try:
            file = files.get(used.file_id)
            frames = frames_of(blobs, file)[used.table : used.table + 1]
        except (NotFound, Conflict):
            frames = []
        if not frames or frames[0].digest != used.digest:
            raise Conflict(
                "A file that this answer was worked out from has since changed or gone. Ask again.", code="file_changed"
            )
        parts.append(Part(used, file.path, frames[0]))
    return parts


def export_rows(form: str, run: Mapping[str, Any], parts: list[Part], output: IO[bytes]) -> None:
    if form == "xlsx":
        return _workbook(parts, output)
    text = codecs.getwriter("utf-8")(output)
    if form == "json":
        text.write(json.dumps({**run, "rows_used": list(map(_listed, parts))}, ensure_ascii=False))
    elif form == "csv":
        # The byte-order mark makes Excel read it as UTF-8.
        text.write("\ufeff")
        for part in parts:
            lines = chain([part.header], map(part.line, part.rows))
            csv.writer(text).writerows(map(inert, line) for line in lines)
    else:
        text.write(export_run(run, [], form))
        for part in parts:
            text.write(f"\n## Rows used from {in_markdown(part.path)}\n\n")
            for line in chain([part.header, ["---"] * len(part.header)], map(part.line, part.rows)):
                cells = (
                    cell if cell == "---" else in_markdown(str(cell)).replace("\\|", "|").replace("|", "\\|")
                    for cell in line
                )
                text.write(f"| {' | '.join(cells)} |\n")
    return None


def _listed(part: Part) -> dict[str, Any]:
    table = part.frame.stored
    rows = [
        {"number": row + 1, "char_start": table.starts[row], "char_end": table.ends[row], "cells": table.row(row)}
        for row in part.rows
    ]
    about = {"file_id": part.used.file_id, "path": part.path, "table": part.used.table + 1}
    return about | {"columns": part.frame.names[: len(table.names)], "rows": rows}


def _workbook(parts: list[Part], output: IO[bytes]) -> None:
    """Numbers are numbers, so that the sum can be checked there."""
    from xlsxwriter import Workbook

    with Workbook(output, {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}) as book:
        for part in parts:
            if sum(end - start for start, end in part.used.runs) > _MAX_SHEET_ROWS:
                raise Conflict("These are more rows than a sheet holds. Use csv.", code="too_many_rows")
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, part.header)
            numeric = [(at, one) for at, one in enumerate(part.frame.columns) if one.kind == "number"]
            for place, row in enumerate(part.rows, 1):
                line = part.line(row)
                for at, column in numeric:
                    line[at] = line[at] if (value := column.value(row)) is None else as_json(value)
                sheet.write_row(place, 0, line)
