"""Requests to one server: its key, retries, redirects, pages and downloads."""

import os
import random
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from citewell import errors, shapes
from citewell.client import bridge
from citewell.errors import CitewellError, InvalidRequest, Unauthorized, Unavailable
from citewell.shapes import Failure
from citewell.store.release import VERSION

_KINDS: tuple[type[CitewellError], ...] = (
    errors.InvalidFilter,
    errors.InvalidRequest,
    errors.Unauthorized,
    errors.Forbidden,
    errors.NotFound,
    errors.Conflict,
    errors.TooLarge,
    errors.RateLimited,
    errors.ModelError,
    errors.Unavailable,
)
_BY_CODE = {kind.code: kind for kind in _KINDS} | {"no_reply": errors.Unavailable}
_BY_STATUS = {kind.status: kind for kind in _KINDS if kind is not errors.ModelError} | {422: errors.InvalidRequest}


def error_of(failure: Failure, status: int | None = None) -> CitewellError:
    kind = _BY_CODE.get(failure.code) or _BY_STATUS.get(status or 0, CitewellError)
    return kind(failure.message, code=failure.code, retryable=failure.retryable)


def error_in(reply: httpx.Response) -> CitewellError:
    status = reply.status_code
    match _json(reply):
        case {"error": {"code": str(), "message": str(), "retryable": bool()} as failure}:
            error = error_of(Failure(**failure), status)
            error.request_id = failure.get("request_id")
        case {"detail": detail}:
            error = _BY_STATUS.get(status, CitewellError)(_described(detail))
        case _ if status >= 500:
            error = errors.Unavailable(f"{reply.url.host} replied {status} {reply.reason_phrase}.", code="no_reply")
        case _:
            error = _BY_STATUS.get(status, CitewellError)(
                f"{reply.url.host} replied {status} {reply.reason_phrase}, and not in Citewell's words. "
                "Check CITEWELL_URL; on AWS it ends in the stage, which is /v1."
            )
    error.status = status
    with suppress(KeyError, ValueError):
        error.retry_after = max(0, int(reply.headers["Retry-After"]))
    return error


def _json(reply: httpx.Response) -> Any:
    try:
        return reply.json()
    except ValueError:
        return None


def _described(detail: Any) -> str:
    """The Admin API's `detail` is a sentence, a list of invalid fields, or an object with a message."""
    match detail:
        case {"loc": [_, *place], "msg": cause} if place:
            return f"{'.'.join(map(str, place))}: {cause}."
        case {"msg": message} | {"message": message}:
            return str(message)
        case list():
            return " ".join(map(_described, detail))
    return str(detail)


Reply = TypeVar("Reply", bound=BaseModel)
Reader = Callable[[httpx.Response], object]

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60
# Answer redirects twice a minute on AWS, for as long as its run takes.
_MOST_REDIRECTS = 500


def segment(value: str) -> str:
    """An id as one part of a URL's path, whatever it holds."""
    if not value.strip("."):
        raise InvalidRequest(f"{value!r} is not an id.")
    return quote(value, safe="", errors="replace")


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _unanswered(error: CitewellError, repeatable: bool) -> CitewellError:
    """Only the caller knows whether a request that got no reply may be sent again."""
    error.retryable = repeatable
    error.message += " Try again." if repeatable else " The request may have taken effect: check before you repeat it."
    error.args = (error.message,)
    return error


class Connection:
    def __init__(self, url: str, key: str, timeout: float, retries: int, headers: Mapping[str, str]) -> None:
        try:
            base = httpx.URL(url.strip().rstrip("/"))
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host or base.userinfo or base.query:
            raise InvalidRequest("CITEWELL_URL must look like http://127.0.0.1:8000 or https://host/stage.")
        if not (key.isascii() and key.isprintable()):
            raise Unauthorized("CITEWELL_API_KEY has characters that no key has. Copy it again.")
        self.url = str(base)
        self.retries = retries
        self._headers = {**headers, **({"Authorization": f"Bearer {key}"} if key else {})}
        self._options: dict[str, Any] = {
            "timeout": httpx.Timeout(timeout, connect=min(timeout, 10)),
            # Each run that is waited for holds a connection.
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),
            "headers": {"User-Agent": f"citewell/{VERSION}"},
            # A proxy that is set for the internet cannot reach this machine's own ports.
            "trust_env": base.host not in _LOOPBACK,
        }
        self._async_http: httpx.AsyncClient | None = None
        self._limits: dict[str, int] = {}

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(**self._options)

    def open_async(self, transport: httpx.AsyncBaseTransport | None) -> httpx.AsyncClient:
        """From now on, requests that are made on an event loop go through what this gives. The caller closes it."""
        self._async_http = httpx.AsyncClient(**self._options, transport=transport)
        return self._async_http

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def _stream(self, method: str, url: str, **options: Any) -> AbstractContextManager[httpx.Response]:
        if self._async_http and bridge.is_on_the_loop():
            return bridge.stream(self._async_http, method, url, **options)
        return self._http.stream(method, url, **options)

    @property
    def limits(self) -> dict[str, int]:
        # Not a cached_property, whose lock Python 3.11 would hold while an async call waits.
        if not self._limits:
            self._limits = {name: int(limit) for name, limit in self.call(shapes.Info, "GET", "/info").limits.items()}
        return self._limits

    def lines(self, path: str, headers: Mapping[str, str], **query: Any) -> Generator[str, None, None]:
        """One reply, line by line as it arrives. It is asked for once."""
        try:
            with self._stream("GET", self.url + path, headers=self._headers | dict(headers), params=query) as reply:
                if reply.is_success:
                    yield from reply.iter_lines()
                    return
                reply.read()
        except httpx.RequestError as cause:
            raise self._unreachable(cause) from None
        if not reply.has_redirect_location:
            raise error_in(reply)
        # On AWS, a very large reply is in the bucket.
        yield from self.send("GET", str(reply.url.join(reply.headers["Location"]))).iter_lines()

    def call(self, shape: type[Reply], method: str, path: str, **options: Any) -> Reply:
        try:
            return shape.model_validate_json(self.send(method, path, **options).content)
        except ValidationError as error:
            raise CitewellError(
                f"{self.url} did not reply as Citewell {VERSION} does. Check CITEWELL_URL.", code="unexpected_reply"
            ) from error

    def pages(self, shape: type[Reply], path: str, /, *, size: int = 1000, **query: Any) -> Iterator[Reply]:
        """Asks for each page when the one before has been used up."""
        page_shape: type[shapes.Page[Reply]] = shapes.Page[shape]  # type: ignore[valid-type]
        cursor = None
        while True:
            page = self.call(page_shape, "GET", path, params=given(**query, limit=size, cursor=cursor))
            yield from page.items
            if not (cursor := page.next_cursor):
                return

    def download(self, path: str, to: Path, on_bytes: Callable[[int, int], object] | None = None, **query: Any) -> None:
        """`to` appears only once it is whole."""
        partial = to.with_name(f".{to.name[:100]}.{os.getpid()}.part")

        def save(reply: httpx.Response) -> None:
            with partial.open("wb") as file:
                for chunk in reply.iter_bytes(2**20):
                    file.write(chunk)
                    if on_bytes:
                        on_bytes(file.tell(), int(reply.headers.get("Content-Length", 0)))
                file.flush()
                os.fsync(file.fileno())

        try:
            self.send("GET", path, read=save, params=given(**query))
            partial.replace(to)
        finally:
            partial.unlink(missing_ok=True)

    def send(
        self,
        method: str,
        target: str,
        *,
        repeatable: bool | None = None,
        also: tuple[int, ...] = (),
        read: Reader = httpx.Response.read,
        **options: Any,
    ) -> httpx.Response:
        """`target` is a path of the API, or a signed URL. `also` names error statuses to return, not raise.

        A request that may have been acted on is sent again only if it is `repeatable`, as all but POST are. That is
        so after a lost reply and after any 5xx: a gateway, or a store, may time out on work that then gets done.
        """
        url = self.url + target if target.startswith("/") else target
        repeatable = method != "POST" if repeatable is None else repeatable
        # httpx would drop a URL's own query for an empty one.
        options["params"] = options.get("params") or None
        for _ in range(_MOST_REDIRECTS):
            reply = self._persist(method, url, repeatable, also, read, options)
            if not reply.has_redirect_location:
                return reply
            moved = reply.url.join(reply.headers["Location"])
            if reply.status_code != 303 and (reply.status_code, method) != (307, "GET"):
                raise InvalidRequest(f"{self.url} redirects to {moved.copy_with(query=None)}. Correct CITEWELL_URL.")
            method, url, repeatable = "GET", str(moved), True
            options = given(timeout=options.get("timeout"))
        raise CitewellError(f"{self.url} redirects without end.", code="unexpected_reply")

    def _persist(
        self, method: str, url: str, repeatable: bool, also: tuple[int, ...], read: Reader, options: dict[str, Any]
    ) -> httpx.Response:
        ours = self._headers if url.startswith(self.url + "/") else {}
        options = options | {"headers": ours | options.get("headers", {})}
        for attempt in count():
            try:
                with self._stream(method, url, **options) as reply:
                    (read if reply.is_success else httpx.Response.read)(reply)
                if reply.is_success or reply.has_redirect_location or reply.status_code in also:
                    return reply
                error = error_in(reply)
                if isinstance(error, Unauthorized):
                    error = Unauthorized(f"{error.message} Set CITEWELL_API_KEY to a key of {self.url}.")
                unsure = reply.is_server_error
            except UnicodeEncodeError:
                raise InvalidRequest("The request has text that is not valid Unicode.") from None
            except httpx.RequestError as cause:
                error = self._unreachable(cause)
                unsure = error.code != "unreachable"
            if error.code == "no_reply":
                error = _unanswered(error, repeatable)
            if unsure and method == "DELETE":
                also = (*also, 404)
            pause = error.retry_after or _FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1)
            if attempt >= self.retries or not error.retryable or (unsure and not repeatable) or pause > _LONGEST_PAUSE:
                break
            bridge.sleep(pause)
        raise error

    def _unreachable(self, cause: httpx.RequestError) -> CitewellError:
        # The query of a signed URL is a secret.
        where = cause.request.url.netloc.decode()
        why = str(cause).rstrip(".") or type(cause).__name__
        if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout):
            mend = "Start `citewell serve`, or set CITEWELL_URL."
            return Unavailable(f"Cannot reach {where}: {why}. {mend}", code="unreachable")
        return Unavailable(f"No whole reply came from {where}: {why}.", code="no_reply")
