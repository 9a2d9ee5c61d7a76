"""Citewell's Python client. The names in `__all__` are the public surface; every submodule is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from citewell.store.release import VERSION

if TYPE_CHECKING:
    from citewell.client.asynchronous import AsyncClient, AsyncCollection, AsyncResearch
    from citewell.client.citations import answer_parts, render_citations
    from citewell.client.client import Client
    from citewell.client.collection import Collection
    from citewell.client.research import Research
    from citewell.client.webhooks import verify_webhook
    from citewell.errors import (
        CitewellError,
        Conflict,
        Forbidden,
        InvalidFilter,
        InvalidRequest,
        ModelError,
        NotFound,
        RateLimited,
        TooLarge,
        Unauthorized,
        Unavailable,
    )

__version__ = VERSION
__all__ = [
    "AsyncClient",
    "AsyncCollection",
    "AsyncResearch",
    "CitewellError",
    "Client",
    "Collection",
    "Conflict",
    "Forbidden",
    "InvalidFilter",
    "InvalidRequest",
    "ModelError",
    "NotFound",
    "RateLimited",
    "Research",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "answer_parts",
    "render_citations",
    "verify_webhook",
]

# Loaded on first use, because the server and `citewell --help` import this package too.
_CLIENT_MODULES = {
    "AsyncClient": "asynchronous",
    "AsyncCollection": "asynchronous",
    "AsyncResearch": "asynchronous",
    "Client": "client",
    "Collection": "collection",
    "Research": "research",
    "answer_parts": "citations",
    "render_citations": "citations",
    "verify_webhook": "webhooks",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'citewell' has no attribute {name!r}")
        module = f"client.{_CLIENT_MODULES[name]}" if name in _CLIENT_MODULES else "errors"
        return getattr(import_module(f"citewell.{module}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
