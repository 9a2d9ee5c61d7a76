"""Files: upload, list, read, edit and delete."""

import unicodedata
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field, ValidationError
from starlette.datastructures import UploadFile

from citewell import shapes
from citewell.api.bodies import Body, multipart, new_router, parse_json
from citewell.api.dependencies import (
    COLLECTION,
    App,
    Manager,
    Paging,
    ReadableFiles,
    Writable,
    WritableFiles,
    page_json,
)
from citewell.api.replies import attachment, download, gives, gives_bytes
from citewell.errors import Conflict, InvalidRequest, NotFound
from citewell.library.files.file import (
    MAX_BATCH_FILES,
    MAX_PATH_BYTES,
    CheckedMetadata,
    File,
    FilePath,
    FileStatus,
    Principals,
)
from citewell.library.files.intake import Incoming
from citewell.library.files.store import FileStore
from citewell.store.records import paged, position_in

router = new_router(prefix=COLLECTION, tags=["Files"])


class FileLabels(Body):
    metadata: CheckedMetadata | None = Field(None, examples=[{"team": "payments", "severity": 2}])
    principals: Principals | None = None


class NamedFile(FileLabels):
    path: FilePath = Field(examples=["/incidents/checkout.md"])
    keep_labels: bool = Field(
        False, description="If the path has a file, keep its metadata and principals, except those that are sent."
    )

    def incoming(self, data: bytes, *, sent_as_text: bool = False) -> Incoming:
        return Incoming(self.path, data, self.metadata, self.principals, sent_as_text, self.keep_labels)


class TextFile(NamedFile):
    text: str = Field(examples=["Checkout stalled because the service exhausted its connection pool."])


class TextFiles(Body):
    files: list[TextFile] = Field(min_length=1, max_length=MAX_BATCH_FILES)


async def _uploaded(request: Request, _: Writable) -> AsyncIterator[Incoming]:
    async with request.form(max_files=4, max_fields=10) as form:
        upload = form.get("file")
        if not isinstance(upload, UploadFile) or len(form.getlist("file")) > 1:
            raise InvalidRequest("file: send one file, as the multipart/form-data field `file`.")
        fields: dict[str, Any] = {"path": upload.filename or ""}
        for name, part in form.items():
            try:
                if name != "file":
                    text = part if isinstance(part, str) else (await part.read()).decode()
                    fields[name] = parse_json(text) if name in NamedFile.model_fields.keys() - {"path"} else text
            except ValueError as error:
                raise InvalidRequest(f"{name[:80]}: {error}.") from None
        try:
            named = NamedFile.model_validate(fields)
        except ValidationError as invalid:
            raise RequestValidationError([{**p, "loc": ("body", *p["loc"])} for p in invalid.errors()]) from None
        yield named.incoming(await upload.read())


@router.post(
    "/files",
    **gives(shapes.File, 202),
    openapi_extra=multipart(
        path="Default: / and the file's name",
        metadata="A JSON object",
        principals="A JSON list",
        keep_labels="true or false",
    ),
)
def upload_file(
    app: App, key: Manager, found: Writable, file: Annotated[Incoming, Depends(_uploaded)]
) -> dict[str, Any]:
    """Other bytes at an existing path replace that file. The same bytes keep it, and cost no new work."""
    key.require_principals(file.principals or [])
    return app.intake.accept(found, key.audience_in(found), [file])[1][0].as_json()


@router.post("/files:batch", **gives(shapes.Batch, 202))
def upload_batch(app: App, key: Manager, found: Writable, body: TextFiles) -> dict[str, Any]:
    """One invalid item refuses the whole batch."""
    key.require_principals([name for file in body.files for name in file.principals or []])
    incoming = [file.incoming(file.text.encode(), sent_as_text=True) for file in body.files]
    job, files = app.intake.accept(found, key.audience_in(found), incoming)
    return {"job_id": job.id, "files": [file.as_json() for file in files]}


@router.get("/files", **gives(shapes.Page[shapes.File]))
def list_files(
    app: App,
    store: ReadableFiles,
    page: Paging,
    status: FileStatus | None = None,
    path_prefix: Annotated[str, Query(max_length=MAX_PATH_BYTES)] = "",
) -> dict[str, Any]:
    """In order of path."""
    prefix = "/" + unicodedata.normalize("NFC", path_prefix).removeprefix("/")
    if len(prefix.encode()) > MAX_PATH_BYTES:
        raise InvalidRequest(f"path_prefix: must be at most {MAX_PATH_BYTES} bytes long.")
    selective = status or store.audience
    files = store.in_path_order(prefix, position_in(page.cursor), 1000 if selective else page.limit + 1)
    if status and not app.collections.counts(store.collection)[status]:
        files = iter(())
    wanted = (file for file in files if status in (None, file.status))
    return page_json(paged(wanted, page.limit, lambda file: file.path), File.as_json)


def _visible(file_id: str, store: ReadableFiles) -> File:
    return store.get(file_id)


def _editable(file_id: str, store: WritableFiles) -> FileStore:
    store.get(file_id)
    return store


Visible = Annotated[File, Depends(_visible)]
Editable = Annotated[FileStore, Depends(_editable)]


@router.get("/files/{file_id}", **gives(shapes.File))
async def get_file(file: Visible) -> dict[str, Any]:
    return file.as_json()


@router.get("/files/{file_id}/content", **gives_bytes("*/*"))
def get_content(app: App, file: Visible) -> Response:
    """The bytes as uploaded."""
    if file.original is None:
        raise NotFound("This file's original is not stored. Its text is.")
    return download(app.ports.blobs, file.original, file.content_type, attachment(file.path.rpartition("/")[2]))


@router.get("/files/{file_id}/text", **gives_bytes("text/plain"))
def get_text(app: App, file: Visible) -> Response:
    """The extracted text: the string that citation offsets count in."""
    if file.derived is None or file.status == "failed":
        why = file.error["message"] if file.error else "It is still being processed."
        raise Conflict(f"This file has no text. {why}", code="file_not_ready", retryable=file.in_progress)
    return download(app.ports.blobs, file.derived.text, "text/plain; charset=utf-8")


@router.patch("/files/{file_id}", **gives(shapes.File))
def edit_file(file_id: str, app: App, key: Manager, store: Editable, body: FileLabels) -> dict[str, Any]:
    """A field that is sent replaces the old value whole, from the next query on."""
    key.require_principals(body.principals or [])
    return app.intake.edit(store, file_id, body.model_dump(exclude_none=True)).as_json()


@router.post("/files/{file_id}:reprocess", **gives(shapes.File, 202))
def reprocess_file(file_id: str, app: App, store: Editable) -> dict[str, Any]:
    return app.intake.reprocess(store, file_id).as_json()


@router.delete("/files/{file_id}", status_code=204, responses={202: {"model": shapes.Job}})
def delete_file(file_id: str, app: App, store: Editable, erase: bool = False) -> Response:
    """`erase` also removes the runs that quote the file, and gives the job that takes its text out of storage."""
    if not erase:
        app.intake.delete(store, [file_id])
        return Response(status_code=204)
    app.intake.erase(store, file_id)
    return JSONResponse(app.jobs.ensure("erase", store.collection).as_json(), 202)
