"""MCP over HTTP. Its tools call the other routes with the caller's key, so every rule of theirs holds."""

from collections.abc import Awaitable, Callable
from functools import partial

import httpx
from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from citewell.api import given
from citewell.api.bodies import new_router
from citewell.api.dependencies import HeaderPrincipals
from citewell.api.gate import RELAYED, secret_in
from citewell.errors import Forbidden

router = new_router(include_in_schema=False)


class _Delegated(Response):
    """Leaves the request's body, and the whole reply, to another application."""

    def __init__(self, app: Callable[[Scope, Receive, Send], Awaitable[None]]) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


def _within_the_process(app: ASGIApp) -> httpx.AsyncBaseTransport:
    async def relayed(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, RELAYED: True}, receive, send)

    return httpx.ASGITransport(relayed)


@router.post("/mcp")
def call_tools(request: Request, settings: given.Settings, principals: HeaderPrincipals) -> Response:
    # The function that serves /openapi.json loads this module, and has no MCP library.
    from citewell.assistants.over_http import serve

    origin = request.headers.get("origin")
    is_foreign = origin and origin.partition("://")[2] != request.headers.get("host")
    if is_foreign and {origin, "*"}.isdisjoint(settings.allowed_origins):
        raise Forbidden("Pages of this origin may not call the API. Add it to CITEWELL_CORS_ORIGINS.")
    relay = request.app.state.relay or _within_the_process(request.app)
    secret, patience = secret_in(request.headers), settings.answer_wait_seconds
    return _Delegated(partial(serve, relay=relay, secret=secret, principals=principals, patience=patience))
