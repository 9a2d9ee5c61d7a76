"""Export and import of a whole library, and the undo of an import."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from citewell.client.connection import Connection, error_in, given, segment
from citewell.client.waiting import OnProgress, poll, report
from citewell.errors import CitewellError, InvalidRequest, NotFound
from citewell.shapes.admin import ArchiveCheck, ImportUpload, Task, TaskStarted

# Short requests get through proxies, and little is lost when one fails.
_CHUNK_BYTES = 8 * 2**20
_UPLOADS = "/api/admin/import/upload"


def export_library(connection: Connection, to: Path, on_progress: OnProgress | None) -> Task:
    if to.is_dir() or not to.parent.is_dir():
        raise InvalidRequest(f"Cannot save to {to}. Name a file in a folder that exists.")
    task_id = segment(connection.call(TaskStarted, "POST", "/api/admin/export").task_id)
    try:
        task = _outcome(connection, task_id, "exporting", on_progress)
    except KeyboardInterrupt:
        # Left running, it would refuse the next export.
        connection.send("DELETE", f"/api/tasks/{task_id}")
        raise
    route = f"/api/admin/export/{task_id}/download"
    connection.download(route, to, lambda done, total: report(on_progress, "downloading", "Downloading", done, total))
    return task


def check_archive(connection: Connection, archive: Path, on_progress: OnProgress | None) -> ArchiveCheck:
    route, _ = _upload(connection, archive, on_progress)
    started = connection.call(TaskStarted, "POST", f"{route}/check")
    return ArchiveCheck.model_validate(_outcome(connection, segment(started.task_id), "checking", on_progress).result)


def import_library(connection: Connection, archive: Path, mode: str, on_progress: OnProgress | None) -> Task:
    route, bookmark = _upload(connection, archive, on_progress)
    started = connection.call(TaskStarted, "POST", f"{route}/finish", params={"mode": mode})
    with suppress(OSError):
        bookmark.unlink()
    return _outcome(connection, segment(started.task_id), "importing", on_progress)


def undo_import(connection: Connection, library_id: str | None, on_progress: OnProgress | None) -> Task:
    started = connection.call(TaskStarted, "POST", "/api/admin/import/undo", json=given(library_id=library_id))
    return _outcome(connection, segment(started.task_id), "restoring", on_progress)


def _upload(connection: Connection, archive: Path, on_progress: OnProgress | None) -> tuple[str, Path]:
    """The route of an upload that has the whole archive, and the file that remembers it."""
    stat = archive.stat()
    if not zipfile.is_zipfile(archive):
        raise InvalidRequest(f"{archive} is not a whole ZIP file. Name an archive that an export made.")
    # The upload's id is kept under this name until it is finished, so that a later call goes on with it.
    identity = repr((connection.url, archive.resolve(), stat.st_size, stat.st_mtime_ns))
    bookmark = user_cache_path("citewell") / "imports" / hashlib.sha256(identity.encode()).hexdigest()[:32]
    upload_id = None
    with suppress(FileNotFoundError, NotFound):
        if kept := bookmark.read_text().strip():
            _send_chunks(connection, kept, archive, on_progress)
            upload_id = kept
    if upload_id is None:
        body = {"total_size": stat.st_size, "filename": bytes(Path(archive.name)).decode(errors="replace")}
        upload_id = connection.call(ImportUpload, "POST", f"{_UPLOADS}/start", json=body, repeatable=True).upload_id
        # Without a writable cache the import still works; it only cannot be resumed.
        with suppress(OSError):
            bookmark.parent.mkdir(parents=True, exist_ok=True)
            bookmark.write_text(upload_id)
        _send_chunks(connection, upload_id, archive, on_progress)
    return f"{_UPLOADS}/{segment(upload_id)}", bookmark


def _send_chunks(connection: Connection, upload_id: str, archive: Path, on_progress: OnProgress | None) -> None:
    """The server says where it stands after each chunk, also when it refuses one for its offset."""
    route, size = f"{_UPLOADS}/{segment(upload_id)}/chunk", archive.stat().st_size
    # A first chunk of one byte finds out cheaply how far an earlier attempt came.
    offset, length = 0, 1
    with archive.open("rb") as file:
        while offset < size:
            file.seek(offset)
            headers = {"Content-Type": "application/octet-stream"}
            chunk = file.read(length)
            reply = connection.send(
                "PUT", route, params={"offset": offset}, content=chunk, headers=headers, also=(409,)
            )
            match reply.json():
                case {"received": int(received)} | {"detail": {"received": int(received)}} if received != offset:
                    offset, length = received, min(_CHUNK_BYTES, connection.limits["max_chunk_bytes"])
                case _:
                    raise error_in(reply)
            report(on_progress, "uploading", "Uploading", offset, size)


def _outcome(connection: Connection, task_id: str, stage: str, on_progress: OnProgress | None) -> Task:
    def look() -> Task:
        task = connection.call(Task, "GET", f"/api/tasks/{task_id}")
        report(on_progress, stage, stage.capitalize(), task.progress_current, task.progress_total)
        return task

    task = poll(look, lambda task: task.status in ("completed", "failed"), None, f"The task {task_id}")
    if task.status == "failed":
        raise CitewellError(task.error or task.message, code="task_failed")
    return task
