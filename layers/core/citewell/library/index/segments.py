"""Writes segments to the blob store, and opens them through a cache on disk and one in the process."""

import hashlib
import math
import re
import shutil
import tarfile
import tempfile
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from citewell.library.index.segment_cache import cached_path, cached_paths, drop_stale_copies
from citewell.models.catalog import Models
from citewell.search.filters import FileAttributes
from citewell.search.segment import Segment, listed_files, write_segment
from citewell.search.snapshot import DamagedSegment, IndexedFile, Scope, SegmentRef, Snapshot
from citewell.search.view import View, Visibility
from citewell.store.ports import BlobMissing, Blobs, StorageUnavailable

_MAX_OPEN = 256
_IDLE_SECONDS = 600
_ABANDONED_SECONDS = 3600
_MASKS_PER_SEGMENT = 32
_COPY_BYTES = 8 << 20


@dataclass
class _Slot:
    """A place in the process's cache. Its lock lets one thread load the segment while others use other segments."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    segment: Segment | None = None
    size: int = 0
    used: float = 0
    masks: OrderedDict[tuple[str, ...], Visibility] = field(default_factory=OrderedDict)


class Segments:
    """Safe to share between threads. Half of `cache_mb` is for cached blobs, and half for open segments."""

    def __init__(self, blobs: Blobs, cache_dir: Path, cache_mb: int, most_passages: int | None = None) -> None:
        self._blobs = blobs
        self._folder = cache_dir
        self._share = (cache_mb << 20) // 2
        # Each open segment's list of files is in memory, and a function may be given another group in every call.
        self._most_passages = 2 * (most_passages or math.inf)
        self._lock = threading.Lock()
        self._slots: OrderedDict[str, _Slot] = OrderedDict()

    def write(self, blob_key: str, files: Iterable[IndexedFile], embedder: str) -> SegmentRef:
        with _disk_errors(), tempfile.TemporaryFile() as packed:
            stored = write_segment(files, packed)
            sha256 = _checksum(packed)
            with self._blobs.writer(blob_key) as blob:
                shutil.copyfileobj(packed, blob, _COPY_BYTES)
        return SegmentRef(
            blob=blob_key,
            sha256=sha256,
            files=len(stored),
            passages=sum(file.passages for file in stored),
            embedder=embedder,
            languages=tuple(sorted({file.attributes.language for file in stored if file.attributes.language})),
            has_names=True,
        )

    def files(self, ref: SegmentRef) -> Iterator[IndexedFile]:
        """Only merging reads a whole segment, and that retires it, so it leaves the process's cache."""
        segment, _ = self._open(ref)
        with self._lock:
            self._slots.pop(ref.sha256, None)
        return segment.indexed_files()

    def check(self, ref: SegmentRef) -> None:
        """Raises `DamagedSegment`."""
        self._open(ref)

    def attributes(self, ref: SegmentRef) -> list[FileAttributes]:
        """Of its files, without fetching the rest of it."""
        with self._lock:
            held = self._slots[ref.sha256].segment if ref.sha256 in self._slots else None
        if held:
            return [file.attributes for file in held.files]
        try:
            with self._blobs.reader(ref.blob) as blob:
                return [file.attributes for file in listed_files(blob)]
        except (BlobMissing, tarfile.TarError, KeyError, TypeError, ValueError):
            raise DamagedSegment(ref) from None

    def view(self, snapshot: Snapshot, scope: Scope, models: Models, extracts: Sequence[SegmentRef] = ()) -> View:
        """`extracts` add the files that the snapshot lacks. They were copied after its changes."""
        visible = [self._visibility(ref, snapshot, scope) for ref in snapshot.segments]
        for ref in extracts:
            extract = self._visibility(ref, Snapshot(), scope)
            new = set(extract.segment.file_numbers).difference(*(one.segment.file_numbers for one in visible))
            visible.append(extract.only(new))
        embedders = [ref.embedder for ref in (*snapshot.segments, *extracts)]
        return View(visible, embedders, models, restricted=scope.principals is not None)

    def _visibility(self, ref: SegmentRef, snapshot: Snapshot, scope: Scope) -> Visibility:
        segment, slot = self._open(ref)
        changes = [change for change in snapshot.changes if change.file_id in segment.file_numbers]
        key = (
            hashlib.sha256(scope.model_dump_json().encode()).hexdigest(),
            *(change.model_dump_json() for change in changes),
        )
        with slot.lock:
            visibility = slot.masks.pop(key, None)
        visibility = visibility or Visibility(segment, changes, scope)
        with slot.lock:
            slot.masks[key] = visibility
            if len(slot.masks) > _MASKS_PER_SEGMENT:
                slot.masks.popitem(last=False)
        return visibility

    def _open(self, ref: SegmentRef) -> tuple[Segment, _Slot]:
        with self._lock:
            slot = self._slots.setdefault(ref.sha256, _Slot())
            self._slots.move_to_end(ref.sha256)
            slot.used = time.monotonic()
        with slot.lock:
            if slot.segment is None:
                with _disk_errors(), self._cached(ref) as source:
                    slot.segment = Segment(source, self._folder)
                    slot.size = source.tell()
                self._close_idle()
            return slot.segment, slot

    def _close_idle(self) -> None:
        """A view keeps its own segments alive, so this harms no query."""
        with self._lock:
            while len(self._slots) > 1 and (
                len(self._slots) > _MAX_OPEN
                or sum(slot.size for slot in self._slots.values()) > self._share
                or sum(slot.segment.size for slot in self._slots.values() if slot.segment) > self._most_passages
                or next(iter(self._slots.values())).used < time.monotonic() - _IDLE_SECONDS
            ):
                self._slots.popitem(last=False)

    @contextmanager
    def _cached(self, ref: SegmentRef) -> Iterator[IO[bytes]]:
        """The segment's bytes, checked."""
        path = cached_path(self._folder, ref.blob)
        try:
            cached = path.open("rb")
        except FileNotFoundError:
            pass
        else:
            with cached:
                if _checksum(cached) == ref.sha256:
                    path.touch()
                    yield cached
                    return
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix="scratch-") as scratch:
            fetched = Path(scratch) / path.name
            with fetched.open("w+b") as copy:
                self._fetch(ref, copy)
                yield copy
            fetched.replace(path)
        self._trim_disk()

    def _fetch(self, ref: SegmentRef, copy: IO[bytes]) -> None:
        try:
            with self._blobs.reader(ref.blob) as blob:
                shutil.copyfileobj(blob, copy, _COPY_BYTES)
        except BlobMissing:
            raise DamagedSegment(ref) from None
        if _checksum(copy) != ref.sha256:
            raise DamagedSegment(ref)

    def _trim_disk(self) -> None:
        drop_stale_copies(self._folder, self._blobs)
        cached = []
        for path in self._folder.glob("scratch-*"):
            # A killed process leaves its scratch folders behind.
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(path, ignore_errors=True)
        for path in cached_paths(self._folder):
            with suppress(FileNotFoundError):
                cached.append((path.stat(), path))
        total = 0
        for count, (stat, path) in enumerate(sorted(cached, key=lambda entry: -entry[0].st_mtime)):
            total += stat.st_size
            if total > self._share or count >= _MAX_OPEN:
                path.unlink(missing_ok=True)


def _checksum(file: IO[bytes]) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while block := file.read(_COPY_BYTES):
        digest.update(block)
    file.seek(0)
    return digest.hexdigest()


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        # Tantivy reports a failed write as a ValueError.
        if not isinstance(error, OSError) and not re.search(r"(?i)io(::| )?error|os error", str(error)):
            raise
        cause = getattr(error, "strerror", None) or "a write failed"
        raise StorageUnavailable(f"The index could not use its scratch space ({cause}). Free some disk.") from error
