"""The HTTP application. Local mode serves every group of routes; each Lambda function serves one."""

from collections.abc import Iterable
from importlib import import_module

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from citewell.api.gate import Gate
from citewell.api.replies import on_error
from citewell.app.services import Services
from citewell.errors import CitewellError
from citewell.store.release import VERSION

GROUPS = {
    "research": ("research", "watches"),
    "search": ("search", "graph"),
    "library": ("service", "collections", "files", "uploads", "reference", "console"),
    "pages": ("pages",),
    "admin": ("keys", "instance", "transfer", "webhooks", "connectors"),
}


def routes_of(groups: Iterable[str] = GROUPS) -> FastAPI:
    app = FastAPI(title="Citewell", version=VERSION, openapi_url=None, redirect_slashes=False)
    for module in (module for group in groups for module in GROUPS[group]):
        app.include_router(import_module(f"citewell.api.{module}").router)
    return app


def create_app(services: Services, groups: Iterable[str] = GROUPS) -> FastAPI:
    app = routes_of(groups)
    app.state.services = services
    for kind in (CitewellError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, on_error)
    app.add_middleware(Gate, services.settings, services.keys, services.usage)
    return app
