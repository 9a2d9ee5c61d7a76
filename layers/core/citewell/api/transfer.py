"""Reset, export, import and its undo."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import IO, Annotated

from fastapi import Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from citewell.api import given
from citewell.api.bodies import BINARY_BODY, Body, multipart, new_router
from citewell.api.dependencies import Admin
from citewell.api.replies import attachment, download_blob, error_reply, gives, gives_bytes
from citewell.errors import InvalidRequest, NotFound, Unavailable
from citewell.shapes import admin as shapes
from citewell.shapes import as_json
from citewell.store.packs import Slice
from citewell.transfer.generations import holdings_of
from citewell.transfer.jobs import ExportJob, ImportMode, ResetFlags, ResetJob, UndoJob
from citewell.transfer.staging import WrongOffset, archive_blob
from citewell.work.jobs import Job

router = new_router(prefix="/api/admin", tags=["Reset, export and import"])


class ResetRequest(ResetFlags, Body):
    pass


class NewUpload(Body):
    total_size: int = Field(gt=0, examples=[52_428_800])
    filename: str | None = None


class UndoRequest(Body):
    library_id: str | None = Field(None, max_length=200, description="By default, the one that was replaced last.")


def _started(job: Job, message: str) -> shapes.TaskStarted:
    return shapes.TaskStarted(task_id=job.id, status="pending", message=message)


@router.post("/reset", **gives(shapes.ResetCounts, or_202="On AWS, it outlasts the gateway's time. Follow `task_id`."))
async def reset(
    settings: given.Settings,
    generations: given.Generations,
    jobs: given.Jobs,
    _: Admin,
    body: ResetRequest | None = None,
) -> Response:
    """Cannot be undone."""
    began, patience = time.monotonic(), settings.answer_wait_seconds
    job = await run_in_threadpool(generations.start, ResetJob(state=ResetJob.State(flags=body or ResetFlags())))
    while job.is_open:
        if patience is not None and time.monotonic() - began >= patience:
            return JSONResponse(as_json(_started(job, "The reset is still running")), 202)
        await asyncio.sleep(0.05)
        current = await run_in_threadpool(jobs.find, job.id)
        job = current or job.ended("canceled")
    if job.status != "succeeded":
        raise Unavailable(f"The reset did not finish. {job.as_task().message}")
    return JSONResponse(job.result)


@router.post("/export")
def start_export(generations: given.Generations, _: Admin) -> shapes.TaskStarted:
    return _started(generations.start(ExportJob()), "Export started")


@router.get("/export/{task_id}/download", **gives_bytes("application/zip"))
def download_export(task_id: str, jobs: given.Jobs, blobs: given.Blobs, _: Admin) -> Response:
    job = jobs.find(task_id)
    if job is None or not isinstance(job, ExportJob):
        raise NotFound(f"There is no export {task_id}.")
    if job.status != "succeeded" or job.result is None:
        raise InvalidRequest(f"This export has not completed: its status is {job.as_task().status}.")
    if (size := blobs.size(archive_blob(job))) is None:
        raise NotFound("This export's archive has been cleaned up, or held an erased file. Start another.")
    headers = {"Content-Disposition": attachment(job.result["filename"])}
    return download_blob(blobs, Slice(archive_blob(job), 0, size), "application/zip", headers)


async def _archive(request: Request, generations: given.Generations, _: Admin) -> AsyncIterator[IO[bytes]]:
    await run_in_threadpool(generations.require_free)
    async with request.form(max_files=1, max_fields=10) as form:
        if not isinstance(upload := form.get("file"), UploadFile):
            raise RequestValidationError([{"loc": ("body", "file"), "msg": "Field required", "type": "missing"}])
        yield upload.file


@router.post("/import", openapi_extra=multipart())
def start_import(
    imports: given.Imports, archive: Annotated[IO[bytes], Depends(_archive)], mode: ImportMode = "clean"
) -> shapes.TaskStarted:
    """Takes a Citewell or a Cortex archive. The task checks it, and fails with the cause if it is bad."""
    return _started(imports.import_whole(archive, mode), f"Import started (mode: {mode})")


@router.post("/import/upload/start")
def start_import_upload(
    imports: given.Imports, settings: given.Settings, _: Admin, body: NewUpload
) -> shapes.ImportUpload:
    session = imports.start(body.total_size)
    return shapes.ImportUpload(upload_id=session.id, received=0, max_chunk_size=settings.max_chunk_bytes)


@router.put("/import/upload/{upload_id}/chunk", **gives(shapes.Received), openapi_extra=BINARY_BODY)
async def upload_import_chunk(
    upload_id: str, request: Request, imports: given.Imports, _: Admin, offset: Annotated[int, Query(ge=0)]
) -> Response:
    """A wrong offset is 409, with `detail.received` to go on from."""
    try:
        return JSONResponse(
            {"received": await run_in_threadpool(imports.append, upload_id, offset, await request.body())}
        )
    except WrongOffset as error:
        return error_reply(request.scope, error, {"received": error.received, "message": error.message})


@router.post("/import/upload/{upload_id}/check")
def check_import_upload(upload_id: str, imports: given.Imports, _: Admin) -> shapes.TaskStarted:
    """Changes nothing. The task fails as an import would, or its result says what the `archive` and `library` hold."""
    return _started(imports.check(upload_id), "Check started")


@router.post("/import/upload/{upload_id}/finish")
def finish_import_upload(
    upload_id: str, imports: given.Imports, _: Admin, mode: ImportMode = "clean"
) -> shapes.TaskStarted:
    return _started(imports.finish(upload_id, mode), f"Import started (mode: {mode})")


@router.delete("/import/upload/{upload_id}")
def abort_import_upload(upload_id: str, imports: given.Imports, _: Admin) -> shapes.Aborted:
    imports.abort(upload_id)
    return shapes.Aborted(status="aborted")


@router.get("/import/undo")
def list_replaced_libraries(table: given.Table, generations: given.Generations, _: Admin) -> shapes.ReplacedLibraries:
    """What an undo can bring back, the last replaced first."""
    libraries = [
        shapes.ReplacedLibrary.of(kept, id=kept.generation, **holdings_of(table, kept.generation))
        for kept in generations.kept()
    ]
    return shapes.ReplacedLibraries(libraries=libraries)


@router.post("/import/undo")
def undo_import(generations: given.Generations, _: Admin, body: UndoRequest | None = None) -> shapes.TaskStarted:
    """Brings back a replaced library. The library that gives way to it is kept for 24 hours in turn."""
    generations.require_free()
    kept = generations.find_kept(body.library_id if body else None)
    return _started(generations.start(UndoJob(state=UndoJob.State(generation=kept.generation))), "Undo started")
