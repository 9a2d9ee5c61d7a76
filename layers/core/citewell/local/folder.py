"""A data folder has one owner at a time, and says which format it holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from citewell.errors import CitewellError
from citewell.local.blobs import sync_folder
from citewell.store.release import require_format

FOLDER_FORMAT = 3


@contextmanager
def own_folder(data_dir: Path) -> Iterator[None]:
    """The operating system holds the lock, so it is free again however the process ends."""
    lock = FileLock(data_dir / "citewell.lock", timeout=0, thread_local=False)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        message = f"Another Citewell process is using {data_dir}. Stop it, or choose another folder with --data-dir."
        raise CitewellError(message, code="data_dir_in_use") from None
    except OSError as error:
        raise _unusable(data_dir, error) from error
    try:
        _claim_format(data_dir)
        yield
    finally:
        lock.release()


def _claim_format(data_dir: Path) -> None:
    """Marks the folder with this release's format before anything is written, so that an older release refuses it."""
    marker = data_dir / "citewell.format"
    try:
        found = (marker.read_bytes().strip() if marker.exists() else b"") or b"0"
        if not found.isdigit():
            raise CitewellError(f"{marker} should hold a format number, and does not.", code="data_dir_damaged")
        require_format(f"The data folder {data_dir}", int(found), FOLDER_FORMAT)
        if int(found) < FOLDER_FORMAT:
            with marker.with_suffix(".new").open("w") as file:
                print(FOLDER_FORMAT, file=file, flush=True)
                os.fsync(file.fileno())
            Path(file.name).replace(marker)
            sync_folder(data_dir)
    except OSError as error:
        raise _unusable(data_dir, error) from error


def _unusable(data_dir: Path, error: OSError) -> CitewellError:
    cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
    return CitewellError(f"{data_dir} cannot be the data folder: {cause}.", code="data_dir_unusable")
