"""Blobs as files in a folder. Each is written aside, synced, and then renamed into place."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from citewell.store.aws_limits import check_blob_key, forward_only
from citewell.store.ports import BlobInfo, BlobMissing, StorageUnavailable

_ABSENT = (FileNotFoundError, IsADirectoryError, NotADirectoryError)


@contextmanager
def on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageUnavailable(f"The data folder cannot be used: {error.strerror or error}.") from error


def sync_folder(folder: Path) -> None:
    """Makes a rename in it durable. Windows cannot open a folder, and journals renames anyway."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._unfinished = root / ".unfinished"
        with on_disk():
            self._unfinished.mkdir(parents=True, exist_ok=True)

    def discard_unfinished(self) -> None:
        """For the folder's sole owner, before it writes: removes what a crash left half written."""
        with on_disk():
            for path in self._unfinished.iterdir():
                path.unlink()

    def put(self, key: str, data: bytes) -> None:
        with self.writer(key) as stream:
            stream.write(data)

    @contextmanager
    def writer(self, key: str) -> Iterator[IO[bytes]]:
        target, aside = self._path(key), self._unfinished / uuid.uuid4().hex
        with on_disk():
            file = aside.open("wb")
        try:
            yield forward_only(on_disk()(file.write))
            with on_disk():
                file.flush()
                os.fsync(file.fileno())
                file.close()
                self._place(aside, target)
        except BaseException:
            with suppress(OSError):
                file.close()
            aside.unlink(missing_ok=True)
            raise

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        with self.reader(key) as file, on_disk():
            file.seek(start)
            return file.read(-1 if length is None else length)

    def reader(self, key: str) -> IO[bytes]:
        with on_disk():
            try:
                return self._path(key).open("rb")
            except _ABSENT:
                raise BlobMissing(key) from None

    def size(self, key: str) -> int | None:
        path = self._path(key)
        with on_disk(), suppress(*_ABSENT):
            return path.stat().st_size if path.is_file() else None
        return None

    def list(self, prefix: str) -> Iterator[BlobInfo]:
        entries = []
        with on_disk(), suppress(*_ABSENT), os.scandir(self._root / (prefix and check_blob_key(prefix[:-1]))) as found:
            entries = [(entry.name + "/" * entry.is_dir(), entry) for entry in found if entry.name[0] != "."]
        for name, entry in sorted(entries, key=lambda pair: pair[0]):
            if name.endswith("/"):
                yield from self.list(prefix + name)
                continue
            with on_disk():
                try:
                    status = entry.stat()
                except FileNotFoundError:
                    continue
            yield BlobInfo(prefix + name, status.st_size, status.st_mtime)

    def copy(self, source: str, target: str) -> None:
        with self.reader(source) as file, self.writer(target) as stream, on_disk():
            shutil.copyfileobj(file, stream, 1024 * 1024)

    def delete(self, keys: Iterable[str]) -> None:
        for path in map(self._path, keys):
            with on_disk(), suppress(*_ABSENT):
                path.unlink()
            with suppress(OSError):
                for folder in path.relative_to(self._root).parents[:-1]:
                    (self._root / folder).rmdir()

    def shred(self, prefix: str, spared: Sequence[str] = ()) -> None:
        """A folder keeps no earlier versions."""

    def download_url(self, key: str, *, content_type: str, disposition: str | None, seconds: int) -> str | None:
        return None

    def upload_url(self, key: str, *, size: int, seconds: int) -> str | None:
        return None

    def _path(self, key: str) -> Path:
        return self._root / check_blob_key(key)

    def _place(self, aside: Path, target: Path) -> None:
        # A delete, in this process or the indexing one, may prune the empty folder just before it is used.
        for tries_left in reversed(range(10)):
            try:
                for folder in reversed([folder for folder in target.parents if not folder.exists()]):
                    folder.mkdir(exist_ok=True)
                    sync_folder(folder.parent)
                aside.replace(target)
                break
            except FileNotFoundError:
                if not tries_left:
                    raise
        with suppress(FileNotFoundError):  # Deleted again already.
            sync_folder(target.parent)
