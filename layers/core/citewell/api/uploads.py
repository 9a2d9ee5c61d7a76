"""Files larger than a request."""

from fastapi import Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from pydantic import Field

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import BINARY_BODY, new_router
from citewell.api.dependencies import COLLECTION, Manager, Writable
from citewell.api.files import NamedFile, Show
from citewell.errors import InvalidRequest
from citewell.library.files.uploads import UPLOAD_SECONDS

router = new_router(tags=["Files"])


class LargeFile(NamedFile):
    size: int = Field(ge=0, examples=[48_000_000])


@router.post(COLLECTION + "/uploads", status_code=201)
def start_upload(
    request: Request, uploads: given.Uploads, blobs: given.Blobs, key: Manager, found: Writable, body: LargeFile
) -> shapes.Upload:
    key.require_principals(body.principals or [])
    upload, token = uploads.start(found, key.audience_in(found), body.incoming(b""), body.size)
    url = blobs.upload_url(upload.blob, size=upload.size, seconds=UPLOAD_SECONDS)
    url = url or f"{request.base_url}uploads/{upload.id}?token={token}"
    return shapes.Upload.of(upload, upload_url=url)


@router.put("/uploads/{upload_id}", response_class=Response, openapi_extra=BINARY_BODY)
async def send_upload(
    upload_id: str, request: Request, uploads: given.Uploads, blobs: given.Blobs, token: str = ""
) -> None:
    """Where `upload_url` points in local mode. Its token takes the place of a key."""
    upload, received = await run_in_threadpool(uploads.authorize, upload_id, token), 0
    async with contextmanager_in_threadpool(blobs.writer(upload.blob)) as blob:
        # No thread waits for the sender.
        async for chunk in request.stream():
            received += len(chunk)
            if received > upload.size:
                raise InvalidRequest(f"size: more than the {upload.size} bytes that were announced arrived.")
            await run_in_threadpool(blob.write, chunk)


@router.post(COLLECTION + "/uploads/{upload_id}:finish", status_code=202)
def finish_upload(show: Show, upload_id: str, uploads: given.Uploads, key: Manager, found: Writable) -> shapes.File:
    """Safe to repeat."""
    return show(uploads.finish(found, key.audience_in(found), upload_id))
