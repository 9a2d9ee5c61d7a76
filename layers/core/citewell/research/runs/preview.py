"""The rows that a table has read last, for someone who watches it fill. They are no part of its result."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json, to_json

from citewell.library.files.store import FileStore
from citewell.research.runs.run import Run
from citewell.store.ports import BlobMissing, Blobs

_MOST_CELLS = 300


def _key(run: Run) -> str:
    return run.folder + "preview"


def put_preview(blobs: Blobs, run: Run, rows: Mapping[str, Mapping[str, Any]], columns: int) -> None:
    """Lanes write over each other's. One blob keeps a look to one read, however many lanes there are."""
    latest = list(rows)[-(_MOST_CELLS // columns) :]
    shown = [{"file_id": file_id, "path": rows[file_id]["path"], "cells": rows[file_id]["cells"]} for file_id in latest]
    blobs.put(_key(run), to_json(shown))


def read_preview(blobs: Blobs, run: Run, files: FileStore) -> list[dict[str, Any]]:
    """As `shapes.QuotedRow`, without the files that have been deleted or hidden since."""
    try:
        rows = [] if run.is_final else from_json(blobs.get(_key(run)))
    except BlobMissing:
        return []
    return [row for row, file in zip(rows, files.by_ids([row["file_id"] for row in rows]), strict=True) if file]
