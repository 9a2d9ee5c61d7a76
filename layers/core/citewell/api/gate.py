"""What every request passes first: its key, the key's rate limit, and limits on its body. It also counts it."""

import logging
import re
import time
from urllib.parse import unquote

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citewell.access.keys import Keys
from citewell.access.usage import Usage
from citewell.api.replies import error_reply, route_of
from citewell.clock import new_id
from citewell.errors import CitewellError, InvalidRequest, NotFound, TooLarge, Unavailable
from citewell.formats.catalog import LIMITS
from citewell.settings import Settings

logger = logging.getLogger(__name__)

RELAYED = "citewell.relayed"
"""Marks a request that an MCP tool makes, whose call has been counted already. Nothing sent over HTTP can set it."""
# An upload URL carries its own signature, as a presigned S3 URL does.
_OPEN = re.compile(r"/(health|openapi\.json|docs|console(/.*)?|uploads/[^/]+)")
_MAX_ID_CHARS = 200
_SILENT_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 1000
_COLLECTION = r"/namespaces/[^/]+/collections/[^/]+"
_CATEGORIES = [
    (re.compile(pattern), category)
    for pattern, category in [
        (rf"\w+ {_COLLECTION}/(answer|research)", "ask"),
        (r"\w+ /(v1/chat/|mcp)", "ask"),
        (r"\w+ /v1/models", "collections"),
        (rf"\w+ {_COLLECTION}/search", "search"),
        (rf"POST {_COLLECTION}/(files$|files:batch|uploads)", "upload"),
        (rf"\w+ {_COLLECTION}/(files|jobs)", "documents"),
        (rf"\w+ {_COLLECTION}/graph", "graph"),
        (r"\w+ /namespaces", "collections"),
        (r"\w+ /(api/admin|webhooks)", "admin"),
    ]
]


def secret_in(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return (token if scheme.lower() == "bearer" else headers.get("x-api-key", "")).strip()


def _is_relayed(scope: Scope) -> bool:
    return RELAYED in scope or RELAYED in scope.get("aws.event", {})


def _body_limit(route: str, settings: Settings) -> int:
    if route.startswith("/uploads/"):
        return LIMITS["max_file_bytes"]
    if route == "/api/admin/import":
        return settings.max_archive_bytes
    return settings.max_chunk_bytes if route.startswith("/api/admin/import/") else settings.max_request_bytes


class _TooSlow(CitewellError):
    status = 408
    code = "request_timeout"
    retryable = True


class _Arrival:
    """A request's body as it arrives, held to a size and a pace."""

    def __init__(self, receive: Receive, limit: int) -> None:
        self._receive = receive
        self._limit = limit
        self._received = 0
        self._complete = False
        self._seconds_left: float = _SILENT_SECONDS

    def check_size(self, size: int) -> None:
        if size > self._limit:
            raise TooLarge(
                f"The body is larger than {self._limit:,} bytes. Send less at once; large files go through uploads."
            )

    async def receive(self) -> Message:
        if self._complete:
            # What is awaited now is a disconnect, which need never come.
            return await self._receive()
        began = time.monotonic()
        try:
            with anyio.fail_after(self._seconds_left):
                message = await self._receive()
        except TimeoutError:
            raise _TooSlow(
                f"The body stopped for {_SILENT_SECONDS} seconds, or came at less than "
                f"{_SLOWEST_BYTES_A_SECOND:,} bytes a second. Send it again."
            ) from None
        size = len(message.get("body", b""))
        # Waiting uses up the sender's time, and bytes earn it back.
        earned = size / _SLOWEST_BYTES_A_SECOND - (time.monotonic() - began)
        self._seconds_left = min(_SILENT_SECONDS, self._seconds_left + earned)
        self._complete = not message.get("more_body")
        self._received += size
        self.check_size(self._received)
        return message


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, keys: Keys, usage: Usage) -> None:
        self._app = app
        self._settings = settings
        self._keys = keys
        self._usage = usage

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id = scope.get("aws.event", {}).get("requestContext", {}).get("requestId") or new_id("req")
        state = scope["state"] = {"request_id": request_id}
        body, started = _Arrival(receive, _body_limit(route_of(scope), self._settings)), False

        async def count_and_send(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"], headers["X-Content-Type-Options"] = request_id, "nosniff"
                if message["status"] == _TooSlow.status:
                    headers["Connection"] = "close"
                if "key" in state and not _is_relayed(scope):
                    # Before the reply, so that a caller who has its answer finds itself counted.
                    await run_in_threadpool(self._count, scope, message["status"])
            await send(message)

        try:
            if not _OPEN.fullmatch(route_of(scope)):
                await run_in_threadpool(self._admit, scope)
            _check_url(scope)
            declared = Headers(scope=scope).get("content-length", "")
            body.check_size(int(declared) if declared.isdecimal() else 0)
            await self._app(scope, body.receive, count_and_send)
        except ClientDisconnect:
            return None
        except Exception as error:
            if started:
                raise
            await error_reply(scope, _explained(error, request_id))(scope, receive, count_and_send)
        return None

    def _admit(self, scope: Scope) -> None:
        key = scope["state"]["key"] = self._keys.authenticate(secret_in(Headers(scope=scope)))
        if not _is_relayed(scope):
            self._usage.admit(key)

    def _count(self, scope: Scope, status: int) -> None:
        request = f"{scope['method']} {route_of(scope)}"
        category = next((category for pattern, category in _CATEGORIES if pattern.match(request)), "other")
        error = scope["state"].get("error", f"HTTP {status}") if status >= 400 else None
        try:
            self._usage.count(scope["state"]["key"].id, category, error)
        except Unavailable:
            logger.warning(
                "Request %s is missing from the usage counts: the table refused it", scope["state"]["request_id"]
            )


def _check_url(scope: Scope) -> None:
    if "\0" in scope["path"] + unquote(scope["query_string"].decode("latin-1")):
        raise InvalidRequest("The URL must not contain NUL.")
    if any(len(part) > _MAX_ID_CHARS for part in scope["path"].split("/")):
        raise NotFound("Nothing has a name or an id that long.")


def _explained(error: Exception, request_id: str) -> CitewellError:
    if isinstance(error, CitewellError):
        return error
    logger.error("Request %s failed", request_id, exc_info=error)
    if isinstance(error, OSError):
        return Unavailable(f"The server's storage failed: {error.strerror}. Try again.")
    return CitewellError(f"Something went wrong in the server. Its log has the cause under {request_id}.")
