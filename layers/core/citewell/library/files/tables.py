"""A stored file's own tables, for the routes that show them."""

from functools import lru_cache

from citewell.compute.frames import Frame
from citewell.errors import Conflict, NotFound
from citewell.library.files.derived import tables_in
from citewell.library.files.file import Derived, File
from citewell.store.packs import read_many
from citewell.store.ports import Blobs
from citewell.text.tables import unpacked


def derived_of(file: File) -> Derived:
    if file.derived is None or file.status == "failed":
        why = file.error["message"] if file.error else "It is still being processed."
        raise Conflict(f"This file has no text. {why}", code="file_not_ready", retryable=file.in_progress)
    return file.derived


def frames_of(blobs: Blobs, file: File) -> list[Frame]:
    return _frames(blobs, derived_of(file))  # type: ignore[arg-type]


def frame_of(blobs: Blobs, file: File, number: int) -> Frame:
    """Tables count from 1."""
    frames = frames_of(blobs, file)
    if not 0 < number <= len(frames):
        raise NotFound(f"{file.path} has no table {number}. It has {len(frames):,}.")
    return frames[number - 1]


# The pages of one table are asked for one after another, and a stored file never changes.
@lru_cache(maxsize=1)
def _frames(blobs: Blobs, derived: Derived) -> list[Frame]:
    tables = unpacked(tables_in(read_many(blobs, [derived.outline]), derived))
    return [Frame.of(table, language=derived.language) for table in tables]
