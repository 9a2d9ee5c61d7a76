"""Serves the tools over MCP's Streamable HTTP. Nothing is kept from one request to the next."""

import math
from functools import cache
from typing import cast

import httpx
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from citewell.assistants.calls import Caller
from citewell.assistants.tools import tool_server
from citewell.client.asynchronous import AsyncClient

_OWN_HOST = "citewell.invalid"
# That check is for servers that take no key. The route checks a request's origin itself.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


def _caller_of(context: Context) -> Caller:
    return cast(Caller, cast(Request, context.request_context.request).state.caller)


@cache
def _server() -> MCPServer:
    return tool_server(_caller_of)


class _ToOurselves(httpx.AsyncBaseTransport):
    """On AWS a large reply redirects to the bucket, which is the one thing here that is reached over the network."""

    def __init__(self, relay: httpx.AsyncBaseTransport) -> None:
        self._relay = relay
        self._network: httpx.AsyncHTTPTransport | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.host == _OWN_HOST:
            return await self._relay.handle_async_request(request)
        self._network = self._network or httpx.AsyncHTTPTransport()
        return await self._network.handle_async_request(request)

    async def aclose(self) -> None:
        if self._network:
            await self._network.aclose()


async def serve(
    scope: Scope,
    receive: Receive,
    send: Send,
    *,
    relay: httpx.AsyncBaseTransport,
    secret: str,
    principals: list[str] | None,
    patience: float | None,
) -> None:
    """`relay` reaches the API. With `patience`, a gateway limits the request's time, and cannot stream progress."""
    server = _server()
    # This makes a new session manager, since each can run only once.
    server.streamable_http_app(stateless_http=True, json_response=patience is not None, transport_security=_ANY_HOST)
    sessions = server.session_manager
    async with AsyncClient(f"http://{_OWN_HOST}", secret, retries=0, transport=_ToOurselves(relay)) as client:
        # Starting the run and reading its result take time too.
        scope["state"]["caller"] = Caller(client, principals, patience * 0.7 if patience else math.inf)
        async with sessions.run():
            await sessions.handle_request(scope, receive, send)
