"""Brings a collection in step with a folder."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel

from citewell.client.folders import cause_of, find_files, may_work_now, sha256_of
from citewell.client.uploads import Fields, Uploads
from citewell.client.waiting import OnProgress, report
from citewell.connectors.reconcile import as_folder, reconcile
from citewell.errors import Failure, Forbidden, InvalidRequest, NotFound, TooLarge
from citewell.shapes import Decision, File

_AT_ONCE = 4
# The server keeps these formats as they are anyway, so they can share a request. Any other must be sent as a file.
_KEPT_AS_IS = (".md", ".markdown", ".txt")
_SMALL_BYTES = 2**20


class SyncResult(BaseModel):
    """Paths in the collection, by what happened to them."""

    added: list[str] = []
    changed: list[str] = []
    unchanged: list[str] = []
    deleted: list[str] = []
    not_in_folder: list[str] = []
    """Kept, because `delete` was not set."""
    erased: list[str] = []
    """Not sent, because these bytes were erased from the collection."""
    failed: dict[str, str] = {}
    """Files that could not be opened here, or read by the server, with the cause."""
    warnings: dict[str, list[str]] = {}


class Target(Protocol):
    """What a sync needs of a collection."""

    def create(self, *, access_control: Literal["principals"] | None) -> object: ...
    def files(self, *, path_prefix: str) -> Iterator[File]: ...
    def delete_file(self, file: str) -> None: ...
    def decisions(self) -> Iterator[Decision]: ...
    def wait(self, *, on_progress: OnProgress | None) -> object: ...


class Sync:
    def __init__(
        self, collection: Target, uploads: Uploads, prefix: str, labels: Fields, on_progress: OnProgress | None
    ) -> None:
        self._collection, self._uploads, self._labels, self._on_progress = collection, uploads, labels, on_progress
        try:
            self._prefix = as_folder(prefix)
        except ValueError as error:
            raise InvalidRequest(f"prefix: {error}.") from None
        self._stored: dict[str, File] = {}
        self._result = SyncResult()

    def run(self, folder: Path, exclude: Sequence[str], *, delete: bool, dry_run: bool, wait: bool) -> SyncResult:
        found, result = find_files([folder], exclude, self._prefix), self._result
        # An empty folder is more often a drive that is not mounted than a wish to delete everything.
        if delete and not (found.files and folder.is_dir()):
            raise InvalidRequest(f"{folder} is not a folder with files in it, so nothing was deleted.")
        result.failed = {_printable(file): cause for file, cause in found.unreadable.items()}
        try:
            self._stored = {file.path: file for file in self._collection.files(path_prefix=self._prefix)}
        except NotFound:
            if not dry_run:
                self._collection.create(access_control="principals" if "principals" in self._labels else None)
        gone = self._compare(found.files)
        self._leave_out_erased(found.files)
        (result.deleted if delete else result.not_in_folder).extend(filter(found.is_gone, gone))
        if not dry_run:
            self._send({path: found.files[path] for path in (*result.added, *result.changed)})
            for done, path in enumerate(result.deleted):
                report(self._on_progress, "deleting", "Deleting", done, len(result.deleted))
                with suppress(NotFound):
                    self._collection.delete_file(self._stored[path].id)
            if wait:
                self._collection.wait(on_progress=self._on_progress)
                self._note_outcomes(found.files)
        return result

    def _compare(self, files: dict[str, Path]) -> list[str]:
        """Notes what is new and changed, and gives the stored paths that are not among the files."""
        result, compared = self._result, count(1)

        def is_same(path: str) -> bool:
            report(self._on_progress, "comparing", "Comparing", next(compared), len(files))
            try:
                return self._is_same(self._stored[path], files[path])
            except OSError as error:
                result.failed[path] = cause_of(error)
                return False

        if files:
            report(self._on_progress, "comparing", "Comparing", 0, len(files))
        result.added, changed, result.unchanged, gone = reconcile(files, self._stored, is_same)
        result.changed = [path for path in changed if path not in result.failed]
        return gone

    def _leave_out_erased(self, files: dict[str, Path]) -> None:
        result, erased = self._result, set[str | None]()
        # A key that may only read can still make a dry run.
        with suppress(NotFound, Forbidden):
            decisions = self._collection.decisions() if result.added or result.changed else ()
            erased = {decision.sha256 for decision in decisions if decision.action == "erased"}
        for paths in (result.added, result.changed) if erased else ():
            for path in list(paths):
                with suppress(OSError):
                    if sha256_of(files[path]) in erased:
                        paths.remove(path)
                        result.erased.append(path)

    def _is_same(self, known: File, file: Path) -> bool:
        error = known.error and Failure(code=known.error.code, message="", retryable=known.error.retryable)
        return (
            not (error and may_work_now(error))
            and all(getattr(known, name) == value for name, value in self._labels_for(known.path).items())
            and known.size == file.stat().st_size
            and known.sha256 == sha256_of(file)
        )

    def _fields(self, path: str) -> Fields:
        """The server keeps a replaced file's labels. Sending back those that were listed could undo a later change."""
        return {"path": path, "keep_labels": True} | self._labels_for(path)

    def _labels_for(self, path: str) -> Fields:
        """The folder's principals do not widen a file that someone has narrowed."""
        known, given = self._stored.get(path), self._labels.get("principals")
        if not (known and known.narrowed and given):
            return self._labels
        left = [name for name in known.principals if name in given]
        others = {name: value for name, value in self._labels.items() if name != "principals"}
        return others | ({"principals": left} if left and left != known.principals else {})

    def _send(self, files: dict[str, Path]) -> None:
        waiting = dict(files)

        def texts() -> Iterator[Fields]:
            for path, file in files.items():
                if text := _as_text(file):
                    yield self._fields(path) | {"text": text}

        def send_alone(path: str) -> None:
            try:
                self._uploads.send(files[path], self._fields(path))
            except (OSError, InvalidRequest, Forbidden, TooLarge) as error:
                if not self._is_fault_of(path, error):
                    raise
                self._result.failed[path] = cause_of(error)

        # One item refuses its whole batch. The rest are then sent alone, so that only that file fails.
        with suppress(InvalidRequest, Forbidden, TooLarge):
            for stored in self._uploads.send_texts(texts()):
                waiting.pop(stored.path, None)
                report(self._on_progress, "uploading", "Uploading", len(files) - len(waiting), len(files))
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for done, _none in enumerate(pool.map(send_alone, waiting), len(files) - len(waiting) + 1):
                report(self._on_progress, "uploading", "Uploading", done, len(files))
        for paths in (self._result.added, self._result.changed):
            paths[:] = [path for path in paths if path not in self._result.failed]

    def _is_fault_of(self, path: str, error: Exception) -> bool:
        """Otherwise every file would fail the same way, as when the key may not write."""
        if not isinstance(error, InvalidRequest | Forbidden):
            return True
        # A file that was deleted since it was listed has no principals to keep.
        lost_labels = error.message.startswith("principals") and path in self._stored and not self._labels
        return error.code in ("file_changed", "path_taken") or lost_labels

    def _note_outcomes(self, files: dict[str, Path]) -> None:
        sent = {*self._result.added, *self._result.changed}
        for file in self._collection.files(path_prefix=self._prefix) if sent else self._stored.values():
            if (bad := file.failed_replacement) and file.path in sent:
                self._result.failed.setdefault(file.path, f"{bad.error.message} The earlier version stays.")
                continue
            if file.error and file.path in files:
                self._result.failed.setdefault(file.path, file.error.message)
            if file.warnings and file.path in sent:
                self._result.warnings[file.path] = file.warnings


def _as_text(file: Path) -> str | None:
    """The file's text, if sending that stores the very same bytes."""
    with suppress(OSError, UnicodeDecodeError):
        if file.suffix.lower() in _KEPT_AS_IS and file.stat().st_size <= _SMALL_BYTES:
            text = file.read_bytes().decode()
            return None if "\0" in text or text.startswith(("\ufeff", "{\\rtf", "%PDF-")) else text
    return None


def _printable(file: Path) -> str:
    return bytes(file).decode(errors="backslashreplace")
