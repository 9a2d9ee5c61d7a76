"""The exports of a finished table, and of the rows that a computed answer used."""

import io
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from fastapi import Response

from citewell.api.replies import attachment, download_blob
from citewell.library.files.store import FileStore
from citewell.research.modes.table.export import MEDIA_TYPES, export_table
from citewell.research.modes.table.rows import Rows
from citewell.research.runs.rows_used import export_rows, parts_of
from citewell.research.runs.run import Run
from citewell.store.packs import Slice
from citewell.store.ports import Blobs

_CELLS_IN_MEMORY = 5000


def table_export(blobs: Blobs, run: Run, rows: Rows, shown: dict[str, Any], form: str) -> Response:
    return _export(
        blobs,
        run,
        form,
        shown["table"]["total_rows"] * len(rows.columns),
        partial(export_table, form, shown, rows),
        rows.edition,
    )


def computed_export(
    blobs: Blobs, files: FileStore, run: Run, result: dict[str, Any], shown: dict[str, Any], form: str
) -> Response:
    parts = parts_of(blobs, files, result["rows_used"])
    cells = sum((end - start) * len(part.header) for part in parts for start, end in part.used.runs)
    # A cell of a sheet is a few characters, where one of a table run has its quote.
    return _export(blobs, run, form, cells // 20, partial(export_rows, form, shown, parts))


def _export(
    blobs: Blobs, run: Run, form: str, cells: int, write: Callable[[IO[bytes]], None], edition: str = ""
) -> Response:
    """A large one goes to the run's folder as it is made, and is deleted with the run."""
    headers = {"Content-Disposition": attachment(f"{run.id}.{form}")}
    if cells <= _CELLS_IN_MEMORY:
        write(output := io.BytesIO())
        return Response(output.getvalue(), 200, headers, MEDIA_TYPES[form])
    key = f"{run.folder}export{edition}.{form}"
    if blobs.size(key) is None:
        with blobs.writer(key) as stream:
            write(stream)
    media_type = MEDIA_TYPES[form] + "; charset=utf-8" * (form in ("md", "csv"))
    return download_blob(blobs, Slice(key, 0, blobs.size(key) or 0), media_type, headers)
