"""Web results from SearXNG's JSON API. Only the query leaves, and no result's page is fetched."""

import asyncio
import math
import re

import httpx
from pydantic import BaseModel, ValidationError

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.text.document import MAX_QUOTE_CHARS
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget
from citewell.work.outside_calls import wait_for

MAX_REPLY_BYTES = 2 * 1024 * 1024
_SECONDS = 15
_MAX_QUERY_CHARS = 500
_RESULTS_SCORED = 20
_RESULTS_KEPT = 8
_SERVER = "The web search at CITEWELL_SEARXNG_URL"
# SearXNG reads a word that starts with one of these as a command: an engine, a redirect, a language or a timeout.
_COMMAND_PREFIX = re.compile(r"(?<!\S)[!:<]+")


class _Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _Results(BaseModel):
    results: list[_Result]


def search_web(url: str, query: str, models: Models, budget: Budget) -> list[Evidence]:
    """Each result's snippet as evidence, best first."""
    try:
        reply = _Results.model_validate_json(wait_for(_fetch(url, query), budget))
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
        raise Unavailable(f"{_SERVER} could not be reached, or did not reply in {_SECONDS} s.") from None
    except ValidationError:
        raise ModelError(f"{_SERVER} did not reply with SearXNG's JSON.") from None
    pages: dict[str, Evidence] = {}
    for result in reply.results:
        snippet = (result.content or "").strip()[:MAX_QUOTE_CHARS]
        if snippet and result.url and result.url.lower().startswith(("https://", "http://")):
            pages.setdefault(result.url, Evidence(text=snippet, score=0, url=result.url, title=result.title or ""))
    found = list(pages.values())[:_RESULTS_SCORED]
    if not found:
        return []
    logits = models.reranker.score(query, [f"{page.title}\n{page.text}" for page in found], budget)
    scores = (1 / (1 + math.exp(-logit)) for logit in logits)
    scored = [page.model_copy(update={"score": score}) for page, score in zip(found, scores, strict=True)]
    return sorted(scored, key=lambda page: -page.score)[:_RESULTS_KEPT]


async def _fetch(url: str, query: str) -> bytes:
    address = url.rstrip("/").removesuffix("/search") + "/search"
    parameters = {"q": _COMMAND_PREFIX.sub("", query)[:_MAX_QUERY_CHARS], "format": "json"}
    async with (
        asyncio.timeout(_SECONDS),
        httpx.AsyncClient(timeout=None) as client,
        client.stream("GET", address, params=parameters) as response,
    ):
        if response.status_code == 403:
            raise ModelError(f"{_SERVER} answered HTTP 403. Add `json` to `search.formats` in its settings.yml.")
        if not response.is_success:
            raise Unavailable(f"{_SERVER} answered HTTP {response.status_code}.")
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise ModelError(f"{_SERVER} replied with more than {MAX_REPLY_BYTES:,} bytes.")
        return bytes(body)
