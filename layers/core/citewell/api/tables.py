"""A finished table's rows and exports."""

import io
from typing import Any

from fastapi import Response

from citewell.api.replies import attachment, download_blob
from citewell.research.modes.table.export import MEDIA_TYPES, export_table
from citewell.research.modes.table.rows import Rows
from citewell.research.runs.run import Run
from citewell.store.packs import Slice
from citewell.store.ports import Blobs

_CELLS_IN_MEMORY = 5000


def table_export(blobs: Blobs, run: Run, result: dict[str, Any], shown: dict[str, Any], form: str) -> Response:
    """A large one goes to the run's folder as it is made, and is deleted with the run."""
    rows, headers = Rows(blobs, result), {"Content-Disposition": attachment(f"{run.id}.{form}")}
    if result["table"]["total_rows"] * len(rows.columns) <= _CELLS_IN_MEMORY:
        export_table(form, shown, rows, output := io.BytesIO())
        return Response(output.getvalue(), 200, headers, MEDIA_TYPES[form])
    key = f"{run.folder}export.{form}"
    if blobs.size(key) is None:
        with blobs.writer(key) as stream:
            export_table(form, shown, rows, stream)
    media_type = MEDIA_TYPES[form] + "; charset=utf-8" * (form in ("md", "csv"))
    return download_blob(blobs, Slice(key, 0, blobs.size(key) or 0), media_type, headers)
