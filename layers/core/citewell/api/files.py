"""Files: upload, list, read, edit and delete."""

import unicodedata
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field, ValidationError
from starlette.datastructures import UploadFile

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import Body, multipart, new_router, parse_json
from citewell.api.dependencies import (
    COLLECTION,
    Manager,
    Paging,
    ReadableFiles,
    Writable,
    WritableFiles,
    page_of,
)
from citewell.api.replies import attachment, download, gives_bytes
from citewell.errors import InvalidRequest, NotFound
from citewell.library.files.facts import named, with_facts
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
from citewell.library.files.outdated import find_outdated, start_reprocessing
from citewell.library.files.store import FileStore, count_files
from citewell.library.files.tables import derived_of
from citewell.store.records import cursor_at, paged, position_in
from citewell.transfer import remains
from citewell.transfer.jobs import EraseJob

router = new_router(prefix=COLLECTION, tags=["Files"])


class FileLabels(Body):
    metadata: CheckedMetadata | None = Field(None, examples=[{"team": "payments", "severity": 2}])
    principals: Principals | None = None


class NamedFile(FileLabels):
    path: FilePath = Field(examples=["/incidents/checkout.md"])
    keep_labels: bool = Field(
        True, description="If the path has a file, keep its metadata and principals, except those that are sent."
    )

    def incoming(self, data: bytes, *, sent_as_text: bool = False) -> Incoming:
        return Incoming(self.path, data, self.metadata, self.principals, sent_as_text, self.keep_labels)


class TextFile(NamedFile):
    text: str = Field(examples=["Checkout stalled because the service exhausted its connection pool."])


class TextFiles(Body):
    files: list[TextFile] = Field(min_length=1, max_length=MAX_BATCH_FILES)


async def _shower(blobs: given.Blobs) -> Callable[[File], shapes.File]:
    return lambda file: next(with_facts(blobs, [file])).shown()


Show = Annotated[Callable[[File], shapes.File], Depends(_shower)]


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
    status_code=202,
    openapi_extra=multipart(
        path="Default: / and the file's name",
        metadata="A JSON object",
        principals="A JSON list",
        keep_labels="true, the default, or false",
    ),
)
def upload_file(
    show: Show, intake: given.Intake, key: Manager, found: Writable, file: Annotated[Incoming, Depends(_uploaded)]
) -> shapes.File:
    """Other bytes at an existing path replace that file, unless they cannot be read. The same bytes keep it."""
    key.require_principals(file.principals or [])
    return show(intake.accept(found, key.audience_in(found), [file])[1][0])


@router.post("/files:batch", status_code=202)
def upload_batch(
    blobs: given.Blobs, intake: given.Intake, key: Manager, found: Writable, body: TextFiles
) -> shapes.Batch:
    """One invalid item refuses the whole batch."""
    key.require_principals([name for file in body.files for name in file.principals or []])
    incoming = [file.incoming(file.text.encode(), sent_as_text=True) for file in body.files]
    job, files = intake.accept(found, key.audience_in(found), incoming)
    return shapes.Batch(job_id=job.id, files=[file.shown() for file in with_facts(blobs, files)])


@router.get("/files")
def list_files(
    blobs: given.Blobs,
    store: ReadableFiles,
    page: Paging,
    status: FileStatus | None = None,
    path_prefix: Annotated[str, Query(max_length=MAX_PATH_BYTES)] = "",
    q: Annotated[str, Query(max_length=MAX_PATH_BYTES)] = "",
) -> shapes.Page[shapes.File]:
    """In order of path. `q` finds files by any part of their path or title, whatever the case and accents."""
    prefix = "/" + unicodedata.normalize("NFC", path_prefix).removeprefix("/")
    if len(prefix.encode()) > MAX_PATH_BYTES:
        raise InvalidRequest(f"path_prefix: must be at most {MAX_PATH_BYTES} bytes long.")
    selective = status or q or store.audience
    files = store.in_path_order(prefix, position_in(page.cursor), 1000 if selective else page.limit + 1)
    if status and not count_files(store.table, store.collection)[status]:
        files = iter(())
    wanted = (file for file in files if status in (None, file.status))
    found = paged(named(with_facts(blobs, wanted), q) if q else wanted, page.limit, lambda file: file.path)
    return page_of(found._replace(items=list(with_facts(blobs, found.items))), File.shown)


@router.get("/files:outdated")
def count_outdated_files(store: ReadableFiles, cursor: str | None = None) -> shapes.Outdated:
    """How many files would be read better now. In a very large collection, add up the counts of all pages."""
    found, after = find_outdated(store, position_in(cursor))
    return shapes.Outdated(count=len(found), next_cursor=after and cursor_at(after))


@router.post("/files:reprocess", status_code=202)
def reprocess_outdated_files(store: WritableFiles) -> shapes.Job:
    """Reads them all again, a few at a time. Their texts and offsets may change."""
    return shapes.Job.of(start_reprocessing(store))


@router.get("/files:deleted")
def list_deleted_files(
    store: WritableFiles, page: Paging, path: FilePath | None = None
) -> shapes.Page[shapes.DeletedFile]:
    """Files that were deleted or replaced, and that runs or exports may still hold. Each can be erased."""
    gone = (
        file for file in store.departed(position_in(page.cursor)) if path in (None, file.path) and not file.is_erased
    )
    found = paged((file for file in gone if not store.by_ids([file.id])[0]), page.limit, lambda file: file.id)
    return page_of(found, lambda file: shapes.DeletedFile.of(file, deleted_at=file.at))


def _visible(file_id: str, store: ReadableFiles) -> File:
    return store.get_or_rejected(file_id)


def _editable(file_id: str, store: WritableFiles) -> FileStore:
    store.get_or_rejected(file_id)
    return store


Visible = Annotated[File, Depends(_visible)]
Remains = Annotated[remains.Remains, given.service(lambda services: services.remains)]
Editable = Annotated[FileStore, Depends(_editable)]


@router.get("/files/{file_id}")
def get_file(show: Show, file: Visible) -> shapes.File:
    return show(file)


@router.get("/files/{file_id}/content", **gives_bytes("*/*"))
def get_content(blobs: given.Blobs, file: Visible) -> Response:
    """The bytes as uploaded."""
    if file.original is None:
        raise NotFound("This file's original is not stored. Its text is.")
    return download(blobs, file.original, file.content_type, attachment(file.path.rpartition("/")[2]))


@router.get("/files/{file_id}/text", **gives_bytes("text/plain"))
def get_text(blobs: given.Blobs, file: Visible) -> Response:
    """The extracted text: the string that citation offsets count in."""
    return download(blobs, derived_of(file).text, "text/plain; charset=utf-8")


@router.patch("/files/{file_id}")
def edit_file(
    show: Show, file_id: str, intake: given.Intake, key: Manager, store: Editable, body: FileLabels
) -> shapes.File:
    """A field that is sent replaces the old value whole, from the next query on."""
    key.require_principals(body.principals or [])
    return show(intake.edit(store, file_id, body.model_dump(exclude_none=True)))


@router.post("/files/{file_id}:reprocess", status_code=202)
def reprocess_file(show: Show, file_id: str, intake: given.Intake, store: Editable) -> shapes.File:
    return show(intake.reprocess(store, file_id))


@router.delete("/files/{file_id}", status_code=204, responses={202: {"model": shapes.Job}})
def delete_file(
    file_id: str, intake: given.Intake, jobs: given.Jobs, remains: Remains, store: WritableFiles, erase: bool = False
) -> Response:
    """`erase` also removes the runs that quote the file, and gives the job that takes its text out of storage.

    It takes the id of a file that has been deleted or replaced, too.
    """
    if not erase:
        intake.delete_by_hand(store, file_id)
        return Response(status_code=204)
    intake.erase(store, remains.find(store, file_id))
    return JSONResponse(shapes.as_json(shapes.Job.of(jobs.ensure(EraseJob, store.collection))), 202)
