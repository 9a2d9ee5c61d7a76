"""The HTTP application. Local mode serves every group of routes; each Lambda function serves one."""

from collections.abc import Iterable
from importlib import import_module

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from httpx import AsyncBaseTransport
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from citewell.api.gate import Gate
from citewell.api.replies import on_error
from citewell.app.services import Services
from citewell.errors import CitewellError
from citewell.store.release import VERSION

GROUPS = {
    "research": ("research", "events", "chat", "watches"),
    "search": ("search", "graph"),
    "library": ("service", "collections", "files", "file_tables", "decisions", "uploads", "reference", "console"),
    "pages": ("pages",),
    "mcp": ("mcp",),
    "admin": ("keys", "instance", "transfer", "webhooks", "connectors"),
}
_EXPOSED = ["Content-Disposition", "Retry-After", "X-Request-Id", "X-Should-Retry"]


def routes_of(groups: Iterable[str] = GROUPS) -> FastAPI:
    app = FastAPI(title="Citewell", version=VERSION, openapi_url=None, redirect_slashes=False)
    for module in (module for group in groups for module in GROUPS[group]):
        app.include_router(import_module(f"citewell.api.{module}").router)
    return app


def create_app(services: Services, groups: Iterable[str] = GROUPS, relay: AsyncBaseTransport | None = None) -> FastAPI:
    """`relay` takes the requests of MCP's tools to the other groups, where those are not in this application."""
    app = routes_of(groups)
    app.state.services, app.state.relay = services, relay
    for kind in (CitewellError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, on_error)
    app.add_middleware(Gate, services.settings, services.keys, services.usage)
    if origins := services.settings.allowed_origins:
        # Outside the gate: a browser's preflight has no key, and a page should be able to read a refusal.
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"], expose_headers=_EXPOSED
        )
    return app
