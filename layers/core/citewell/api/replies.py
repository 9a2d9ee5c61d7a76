"""Replies that are not shapes: downloads, and the one table from exceptions to HTTP. Each API has its own errors."""

import math
from collections.abc import MutableMapping
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, StreamingResponse
from starlette.exceptions import HTTPException

from citewell.errors import CitewellError, InvalidRequest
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


_MOST_PROBLEMS = 5
_CODES = {400: "invalid_request", 404: "not_found", 405: "method_not_allowed", 413: "request_too_large"}

_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_OPENAI_CODES = {"unauthorized": "invalid_api_key", "rate_limited": "rate_limit_exceeded"}


def is_admin_api(scope: MutableMapping[str, Any]) -> bool:
    return route_of(scope).startswith("/api/")


def _is_chat_api(scope: MutableMapping[str, Any]) -> bool:
    return route_of(scope).startswith("/v1/")


def route_of(scope: MutableMapping[str, Any]) -> str:
    return str(scope["path"]).removeprefix(scope.get("root_path", ""))


def error_reply(scope: MutableMapping[str, Any], error: CitewellError, detail: Any = None) -> JSONResponse:
    state = scope["state"]
    state["error"] = error.message
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    if error.status in (429, 503):
        headers["Retry-After"] = str(math.ceil(error.retry_after or 1))
    if is_admin_api(scope):
        return JSONResponse({"detail": detail or error.message}, error.status, headers)
    if _is_chat_api(scope):
        # OpenAI's clients would send every 409 and 5xx again.
        headers["X-Should-Retry"] = str(error.retryable).lower()
    return JSONResponse({"error": failure_of(scope, error)}, error.status, headers)


def failure_of(scope: MutableMapping[str, Any], error: CitewellError) -> dict[str, Any]:
    failure = {**error.failure(), "request_id": scope["state"]["request_id"]}
    if not _is_chat_api(scope):
        return failure
    kind = "server_error" if error.status >= 500 else _OPENAI_TYPES.get(error.status, "invalid_request_error")
    return failure | {"type": kind, "param": None, "code": _OPENAI_CODES.get(error.code, error.code)}


async def on_error(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return _invalid(request, error)
    if isinstance(error, HTTPException):
        message = {404: "There is no such route.", 405: f"This route does not take {request.method}."}
        known = CitewellError(message.get(error.status_code, error.detail), code=_CODES.get(error.status_code))
        known.status = error.status_code
        reply = error_reply(request.scope, known)
        reply.headers.update(error.headers or {})
        return reply
    assert isinstance(error, CitewellError)
    return error_reply(request.scope, error)


def _invalid(request: Request, invalid: RequestValidationError) -> JSONResponse:
    # The input is left out: it may be huge, or a secret.
    problems = [
        {"loc": list(problem["loc"]), "msg": _cause(problem), "type": problem["type"]}
        for problem in invalid.errors()[:_MOST_PROBLEMS]
    ]
    error = InvalidRequest(" ".join(f"{_place(problem['loc'])}: {problem['msg']}." for problem in problems))
    if is_admin_api(request.scope):
        error.status = 422
    return error_reply(request.scope, error, problems)


def _cause(problem: dict[str, Any]) -> str:
    if problem["type"] == "extra_forbidden":
        return "Unknown field; remove it or check its spelling"
    return str(problem["msg"]).removeprefix("Value error, ").rstrip(".")


def _place(location: list[str | int]) -> str:
    steps = location[1:] or location
    return "".join(f"[{step}]" if isinstance(step, int) else f".{str(step)[:80]}" for step in steps).lstrip(".")
