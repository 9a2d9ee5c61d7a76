"""Replies that are not small JSON objects, and how a route declares its reply."""

from typing import Any
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import RedirectResponse, StreamingResponse

from citewell.store import packs
from citewell.store.packs import ALONE_BYTES, Slice
from citewell.store.ports import Blobs

_URL_SECONDS = 300


def gives(shape: Any, status: int = 200, **others: str) -> dict[str, Any]:
    """Route options that document the reply without validating each one, so fields that are absent stay absent."""
    also = {int(name.removeprefix("or_")): {"description": text} for name, text in others.items()}
    return {"status_code": status, "response_model": None, "responses": {status: {"model": shape}} | also}


def gives_bytes(*media_types: str) -> dict[str, Any]:
    content: dict[str, Any] = {media_type: {} for media_type in media_types}
    redirect = {"description": "On AWS, a large reply is at a short-lived URL. Follow it without the key."}
    return {"response_class": Response, "responses": {200: {"content": content}, 307: redirect}}


def attachment(name: str) -> str:
    plain = "".join(c if c.isascii() and (c.isalnum() or c in "._- ") else "_" for c in name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


def download(blobs: Blobs, piece: Slice, content_type: str, disposition: str | None = None) -> Response:
    headers = {"Content-Type": content_type, "Content-Security-Policy": "sandbox"}
    if disposition:
        headers["Content-Disposition"] = disposition
    if piece.length <= ALONE_BYTES:
        return Response(packs.read(blobs, piece), headers=headers)
    return download_blob(blobs, piece, content_type, headers)


def download_blob(blobs: Blobs, whole: Slice, content_type: str, headers: dict[str, str]) -> Response:
    disposition = headers.get("Content-Disposition")
    if url := blobs.download_url(whole.blob, content_type=content_type, disposition=disposition, seconds=_URL_SECONDS):
        return RedirectResponse(url)
    headers = headers | {"Content-Type": content_type, "Content-Length": str(whole.length)}
    return StreamingResponse(packs.stream(blobs, whole), headers=headers)
