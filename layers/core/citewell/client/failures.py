"""Turns the server's replies back into the exceptions that it raised."""

from contextlib import suppress
from typing import Any

import httpx

from citewell import errors
from citewell.errors import CitewellError
from citewell.shapes import Failure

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
