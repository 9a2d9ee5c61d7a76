"""Writes segments to the blob store, and keeps those that are read open in the process."""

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

from citewell.models.catalog import Models
from citewell.search.filters import FileAttributes
from citewell.search.segment import Segment, listed_files, write_segment
from citewell.search.segment_process import write_segment_apart
from citewell.search.snapshot import DamagedSegment, IndexedFile, Scope, SegmentRef, Snapshot
from citewell.search.view import View, Visibility
from citewell.store.aws_limits import forward_only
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
    """Safe to share between threads. Open segments are unpacked below `cache_dir`, and take up to `cache_mb`."""

    def __init__(self, blobs: Blobs, cache_dir: Path, cache_mb: int, most_passages: int | None = None) -> None:
        self._blobs = blobs
        self._folder = cache_dir
        self._most_bytes = cache_mb << 20
        # Each open segment's list of files is in memory, and a function may be given another group in every call.
        self._most_passages = 2 * (most_passages or math.inf)
        self._lock = threading.Lock()
        self._slots: OrderedDict[str, _Slot] = OrderedDict()

    def write(self, blob_key: str, files: Iterable[IndexedFile], embedder: str, apart: bool = False) -> SegmentRef:
        """With `apart`, another process does the work."""
        digest = hashlib.sha256()

        def store(chunk: bytes) -> None:
            digest.update(chunk)
            blob.write(chunk)

        with _disk_errors(), self._blobs.writer(blob_key) as blob:
            stored = (write_segment_apart if apart else write_segment)(files, forward_only(store))
        return SegmentRef(
            blob=blob_key,
            sha256=digest.hexdigest(),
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
                with _disk_errors():
                    slot.segment, slot.size = self._fetch(ref)
                self._close_idle()
            return slot.segment, slot

    def _close_idle(self) -> None:
        """A view keeps its own segments alive, so this harms no query."""
        with self._lock:
            while len(self._slots) > 1 and (
                len(self._slots) > _MAX_OPEN
                or sum(slot.size for slot in self._slots.values()) > self._most_bytes
                or sum(slot.segment.size for slot in self._slots.values() if slot.segment) > self._most_passages
                or next(iter(self._slots.values())).used < time.monotonic() - _IDLE_SECONDS
            ):
                self._slots.popitem(last=False)

    def _fetch(self, ref: SegmentRef) -> tuple[Segment, int]:
        self._folder.mkdir(parents=True, exist_ok=True)
        for path in self._folder.glob("scratch-*"):
            # A killed process leaves its scratch folders behind.
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    shutil.rmtree(path, ignore_errors=True)
        with tempfile.TemporaryFile(dir=self._folder) as copy:
            digest = hashlib.sha256()
            with suppress(BlobMissing), self._blobs.reader(ref.blob) as blob:
                while block := blob.read(_COPY_BYTES):
                    digest.update(block)
                    copy.write(block)
            if digest.hexdigest() != ref.sha256:
                raise DamagedSegment(ref)
            copy.seek(0)
            return Segment(copy, self._folder), copy.tell()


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
