"""Request bodies, read only after the key, the permission and the collection have been checked."""

import json
import math
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, model_validator
from starlette.exceptions import HTTPException

from citewell.errors import CitewellError

_MAX_DEPTH = 64
_BINARY = {"type": "string", "format": "binary"}
BINARY_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": _BINARY}}}}


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def parse_json(raw: bytes | str) -> Any:
    try:
        value = json.loads(raw, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise ValueError(f"is nested more than {_MAX_DEPTH} deep") from None
    except ValueError as error:
        raise ValueError(f"is not valid JSON ({error})") from None
    _check_strings(value, "", 0)
    return value


def _check_strings(value: Any, place: str, depth: int) -> None:
    if isinstance(value, str):
        try:
            valid = b"\0" not in value.encode()
        except UnicodeEncodeError:
            valid = False
        if not valid:
            raise ValueError(f"{place.lstrip('.')} must not contain NUL or a lone surrogate".strip())
    elif depth > _MAX_DEPTH:
        # A filter has a lower limit and an error code of its own, and its check never looks this deep.
        if not place.startswith(".filter"):
            raise ValueError(f"is nested more than {_MAX_DEPTH} deep")
    elif isinstance(value, dict):
        for name, member in value.items():
            _check_strings(name, place or "a field's name", depth)
            _check_strings(member, f"{place}.{name[:80]}", depth + 1)
    elif isinstance(value, list):
        for index, member in enumerate(value):
            _check_strings(member, f"{place}[{index}]", depth + 1)


class Body(BaseModel):
    """The base of every request body."""

    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        if isinstance(value, bytes):
            value = parse_json(value)
        if not isinstance(value, dict):
            raise ValueError("must be a JSON object")
        return value


class _Undecoded(Request):
    async def json(self) -> bytes:
        return await self.body()


class _Route(APIRoute):
    """FastAPI decodes a body before it runs a route's checks. Handing it the bytes leaves that to `Body`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # A field that a reply does not set stays absent.
        options["response_model_exclude_unset"] = True
        super().__init__(*arguments, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def undecoded(request: Request) -> Response:
            try:
                return await handle(_Undecoded(request.scope, request.receive))
            except HTTPException as error:
                # FastAPI turns whatever reading the body raises, such as our size limit, into its own 400.
                raise (error.__cause__ if isinstance(error.__cause__, CitewellError) else error) from None

        return undecoded


def new_router(**options: Any) -> APIRouter:
    return APIRouter(route_class=_Route, **options)


def multipart(**fields: str) -> dict[str, Any]:
    """Describes a form that the route reads itself, so that its checks come first."""
    properties = {"file": _BINARY}
    properties |= {name: {"type": "string", "description": text} for name, text in fields.items()}
    schema = {"type": "object", "required": ["file"], "properties": properties}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
