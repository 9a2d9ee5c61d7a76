"""Reset, export, import and its undo."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import IO, Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from citewell.api.bodies import BINARY_BODY, Body, multipart, new_router
from citewell.api.dependencies import Admin, App
from citewell.api.failures import error_reply
from citewell.api.replies import attachment, download_blob, gives, gives_bytes
from citewell.clock import iso
from citewell.errors import InvalidRequest, NotFound, Unavailable
from citewell.shapes import admin as shapes
from citewell.store.packs import Slice
from citewell.transfer.flags import ResetFlags
from citewell.transfer.holdings import holdings_of
from citewell.transfer.staging import ImportMode, WrongOffset, archive_blob
from citewell.work.jobs import Job

router = new_router(prefix="/api/admin", tags=["Reset, export and import"])


class ResetRequest(ResetFlags, Body):
    pass


class NewUpload(Body):
    total_size: int = Field(gt=0, examples=[52_428_800])
    filename: str | None = None


class UndoRequest(Body):
    library_id: str | None = Field(None, max_length=200, description="By default, the one that was replaced last.")


def _started(job: Job, message: str) -> dict[str, Any]:
    return {"task_id": job.id, "status": "pending", "message": message}


@router.post("/reset", **gives(shapes.ResetCounts, or_202="On AWS, it outlasts the gateway's time. Follow `task_id`."))
async def reset(app: App, _: Admin, body: ResetRequest | None = None) -> Response:
    """Cannot be undone."""
    began, patience = time.monotonic(), app.settings.answer_wait_seconds
    job = await run_in_threadpool(app.generations.start, "reset", {"flags": (body or ResetFlags()).model_dump()})
    while job.is_open:
        if patience is not None and time.monotonic() - began >= patience:
            return JSONResponse(_started(job, "The reset is still running"), 202)
        await asyncio.sleep(0.05)
        current = await run_in_threadpool(app.jobs.find, job.id)
        job = current or job.ended("canceled")
    if job.status != "succeeded":
        raise Unavailable(f"The reset did not finish. {job.as_task()['message']}")
    return JSONResponse(job.result)


@router.post("/export", **gives(shapes.TaskStarted))
def start_export(app: App, _: Admin) -> dict[str, Any]:
    return _started(app.generations.start("library_export", {}), "Export started")


@router.get("/export/{task_id}/download", **gives_bytes("application/zip"))
def download_export(task_id: str, app: App, _: Admin) -> Response:
    job = app.jobs.find(task_id)
    if job is None or job.type != "library_export":
        raise NotFound(f"There is no export {task_id}.")
    if job.status != "succeeded" or job.result is None:
        raise InvalidRequest(f"This export has not completed: its status is {job.as_task()['status']}.")
    if (size := app.ports.blobs.size(archive_blob(job))) is None:
        raise NotFound("This export's archive has been cleaned up. Start another.")
    headers = {"Content-Disposition": attachment(job.result["filename"])}
    return download_blob(app.ports.blobs, Slice(archive_blob(job), 0, size), "application/zip", headers)


async def _archive(request: Request, app: App, _: Admin) -> AsyncIterator[IO[bytes]]:
    await run_in_threadpool(app.generations.require_free)
    async with request.form(max_files=1, max_fields=10) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise RequestValidationError([{"loc": ("body", "file"), "msg": "Field required", "type": "missing"}])
        yield upload.file


@router.post("/import", **gives(shapes.TaskStarted), openapi_extra=multipart())
def start_import(
    app: App, archive: Annotated[IO[bytes], Depends(_archive)], mode: ImportMode = "clean"
) -> dict[str, Any]:
    """Takes a Citewell or a Cortex archive. The task checks it, and fails with the cause if it is bad."""
    return _started(app.imports.import_whole(archive, mode), f"Import started (mode: {mode})")


@router.post("/import/upload/start", **gives(shapes.ImportUpload))
def start_import_upload(app: App, _: Admin, body: NewUpload) -> dict[str, Any]:
    session = app.imports.start(body.total_size)
    return {"upload_id": session.id, "received": 0, "max_chunk_size": app.settings.max_chunk_bytes}


@router.put("/import/upload/{upload_id}/chunk", **gives(shapes.Received), openapi_extra=BINARY_BODY)
async def upload_import_chunk(
    upload_id: str, request: Request, app: App, _: Admin, offset: Annotated[int, Query(ge=0)]
) -> Response:
    """A wrong offset is 409, with `detail.received` to go on from."""
    try:
        return JSONResponse(
            {"received": await run_in_threadpool(app.imports.append, upload_id, offset, await request.body())}
        )
    except WrongOffset as error:
        return error_reply(request.scope, error, {"received": error.received, "message": error.message})


@router.post("/import/upload/{upload_id}/check", **gives(shapes.TaskStarted))
def check_import_upload(upload_id: str, app: App, _: Admin) -> dict[str, Any]:
    """Changes nothing. The task fails as an import would, or its result says what the `archive` and `library` hold."""
    return _started(app.imports.check(upload_id), "Check started")


@router.post("/import/upload/{upload_id}/finish", **gives(shapes.TaskStarted))
def finish_import_upload(upload_id: str, app: App, _: Admin, mode: ImportMode = "clean") -> dict[str, Any]:
    return _started(app.imports.finish(upload_id, mode), f"Import started (mode: {mode})")


@router.delete("/import/upload/{upload_id}", **gives(shapes.Aborted))
def abort_import_upload(upload_id: str, app: App, _: Admin) -> dict[str, Any]:
    app.imports.abort(upload_id)
    return {"status": "aborted"}


@router.get("/import/undo", **gives(shapes.ReplacedLibraries))
def list_replaced_libraries(app: App, _: Admin) -> dict[str, Any]:
    """What an undo can bring back, the last replaced first."""
    return {
        "libraries": [
            {"id": kept.generation, "replaced_at": iso(kept.replaced_at or 0), "kept_until": iso(kept.kept_until)}
            | holdings_of(app.ports.table, kept.generation)
            for kept in app.generations.kept()
        ]
    }


@router.post("/import/undo", **gives(shapes.TaskStarted))
def undo_import(app: App, _: Admin, body: UndoRequest | None = None) -> dict[str, Any]:
    """Brings back a replaced library. The library that gives way to it is kept for 24 hours in turn."""
    app.generations.require_free()
    kept = app.generations.find_kept(body.library_id if body else None)
    return _started(app.generations.start("library_undo", {"generation": kept.generation}), "Undo started")
