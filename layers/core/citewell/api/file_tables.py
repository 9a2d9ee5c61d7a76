"""The tables in a file, and their rows."""

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import COLLECTION, ReadableFiles
from citewell.library.files.tables import frame_of, frames_of
from citewell.research.modes.table.file_rows import FileRows, described
from citewell.research.modes.table.querying import RowsQuery

router = new_router(prefix=COLLECTION, tags=["Files"])


class FileRowsRequest(RowsQuery, Body):
    pass


@router.get("/files/{file_id}/tables")
def list_tables(file_id: str, blobs: given.Blobs, store: ReadableFiles) -> shapes.FileTables:
    """The file's tables in order, with the type of each column."""
    frames = frames_of(blobs, store.get(file_id))
    return shapes.FileTables(items=[described(frame, number) for number, frame in enumerate(frames, 1)])


@router.post("/files/{file_id}/tables/{number}/rows")
def query_table(
    file_id: str, number: int, blobs: given.Blobs, store: ReadableFiles, body: FileRowsRequest | None = None
) -> shapes.Rows:
    """Filters, sorts, groups and adds up a table's rows. A cell's quote is the cell itself, with its offsets."""
    file = store.get(file_id)
    rows = FileRows(blobs, file, frame_of(blobs, file, number))
    return shapes.Rows.model_validate(rows.query(body or FileRowsRequest()))
