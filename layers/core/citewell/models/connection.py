"""Requests to one OpenAI-compatible endpoint, and its failures in the operator's terms."""

import asyncio
import math
import random
import re
import time
from collections.abc import Mapping
from contextlib import aclosing, nullcontext, suppress
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, urlsplit

import openai
from pydantic import BaseModel, ValidationError

from citewell.errors import CitewellError, ModelError, Unavailable
from citewell.settings import Endpoint
from citewell.work.budget import Budget
from citewell.work.outside_calls import wait_for

Reply = TypeVar("Reply", bound=BaseModel)

_TRIES = 3
_BACKGROUND_RATE_LIMIT_SECONDS = 120
_ROUTE = re.compile(r"/(?:chat/completions|embeddings)/?$")
_OUT_OF_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|credit balance is too low|(spend|usage)_limit_(exceeded|reached)"
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|deploymentnotfound|(invalid|unknown) model|model identifier is invalid"
    r"|\bmodel\b.{0,200}(not found|does not exist)"
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt|flagged_input")


class Patience(NamedTuple):
    """In seconds."""

    total: float
    """For the whole exchange: the wait for a slot, every try and every pause."""
    rate_limit: float = 0
    """How long to go on trying through a rate limit, beyond the few tries that every call gets."""
    outage: float = 0
    """The same for any other failure that may pass."""


class TimedOut(Unavailable):
    """The endpoint used up all of a call's patience."""


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None

    def book(self, budget: Budget) -> None:
        budget.spend(self.prompt_tokens or 0, self.completion_tokens or 0)


class _Failure(BaseModel):
    code: int | str | None = None


class _Outcome(BaseModel):
    """Where OpenRouter puts a failure that comes after it has sent its 200: beside the choices, or in one."""

    error: _Failure | str | None = None
    finish_reason: str | None = None
    choices: "list[_Outcome] | None" = None

    @property
    def status(self) -> int | None:
        if not (self.error or self.finish_reason == "error"):
            return next(filter(None, (choice.status for choice in self.choices or ())), None)
        code = str(getattr(self.error, "code", ""))
        return int(code) if re.fullmatch(r"[45]\d\d", code) else 502


class Connection:
    def __init__(self, endpoint: Endpoint, concurrency: int, max_reply_bytes: int) -> None:
        prefix = endpoint.role.upper()
        self.name = f"The endpoint of {prefix}_MODEL"
        self._model = endpoint.model
        self._prefix = prefix
        self._url_setting = "OPENAI_BASE_URL" if endpoint.role == "openai" else f"{prefix}_API_BASE"
        self._slots = asyncio.Semaphore(concurrency)
        # A quarter of the slots are kept for queries. A single slot has to be shared.
        self._background_slots = asyncio.Semaphore(max(1, concurrency - math.ceil(concurrency / 4)))
        # Given no key, the client would take OPENAI_API_KEY from the environment and send it to any host.
        key = endpoint.api_key.get_secret_value().strip() if endpoint.api_key else ""
        self._max_reply_bytes = max_reply_bytes
        # Azure's portal gives a route's whole address, with its `api-version`, and takes the key in its own header.
        url = urlsplit(endpoint.base_url)
        query = dict(parse_qsl(url.query))
        is_azure = "api-version" in query
        # A redirect to another host would drop `Authorization`, but not that header.
        http = openai.DefaultAsyncHttpxClient(
            event_hooks={"response": [self._read_within_limit]}, follow_redirects=not is_azure
        )
        self._client = openai.AsyncOpenAI(
            base_url=url._replace(path=_ROUTE.sub("", url.path), query="").geturl(),
            default_query=query,
            default_headers={"api-key": key} if key and is_azure else None,
            api_key=key or "unused",
            max_retries=0,
            http_client=http,
        )
        self._headers = {} if key else {"Authorization": openai.omit}

    def post(
        self,
        path: str,
        body: Mapping[str, Any],
        shape: type[Reply],
        budget: Budget,
        mends: Mapping[str, str],
        patience: Patience,
    ) -> Reply:
        """`mends` maps patterns in a refusal to what the operator should do about it. The first that fits is given."""
        budget.check()
        try:
            reply = wait_for(self._exchange(path, body, budget, mends, patience), budget)
            return shape.model_validate_json(reply)
        except TimeoutError:
            raise TimedOut(
                f"{self.name} did not reply in time ({patience.total:g} s). Check {self._url_setting}."
            ) from None
        except ValidationError:
            raise ModelError(
                f"{self.name} did not reply in the OpenAI format. Check {self._url_setting}: it usually ends in /v1."
            ) from None

    async def _exchange(
        self, path: str, body: Mapping[str, Any], budget: Budget, mends: Mapping[str, str], patience: Patience
    ) -> bytes:
        """The client's own timeouts are for each read, and its retries wait as long as they are told. These do not."""
        rate_limit = max(patience.rate_limit, _BACKGROUND_RATE_LIMIT_SECONDS if budget.background else 0)
        brief = max(2, min(patience.total, budget.remaining()) / 3)
        tries, first_failure = 0, math.inf
        async with asyncio.timeout(patience.total), self._background_slots if budget.background else nullcontext():
            while True:
                try:
                    return await self._send(path, body)
                except openai.APIStatusError as error:
                    failure = self._refusal(error, mends)
                    seconds = rate_limit if error.status_code == 429 else patience.outage
                except openai.APIConnectionError:
                    failure = Unavailable(f"{self.name} could not be reached. Check {self._url_setting}.")
                    seconds = patience.outage
                tries, first_failure = tries + 1, min(first_failure, time.monotonic())
                pause = failure.retry_after or min(0.25 * 2 ** min(tries, 5), 5) * random.uniform(0.75, 1)
                give_up = first_failure + max(seconds, brief if tries < _TRIES else 0)
                if not failure.retryable or time.monotonic() + pause > give_up:
                    raise failure
                await asyncio.sleep(pause)
                budget.paused += pause

    async def _send(self, path: str, body: Mapping[str, Any]) -> bytes:
        options = openai.RequestOptions(headers=self._headers, timeout=openai.Timeout(None, connect=5))
        async with self._slots:
            # The typed methods add parameters such as `encoding_format`, which some endpoints refuse.
            return await self._client.post(path, cast_to=bytes, body={"model": self._model, **body}, options=options)

    async def _read_within_limit(self, response: Any) -> None:
        """The client would read any reply whole, a refusal or a redirect too, and finds this one already read."""
        body = bytearray()
        async with aclosing(response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                body += chunk
                if len(body) > self._max_reply_bytes:
                    raise ModelError(
                        f"{self.name} sent a reply of more than {self._max_reply_bytes:,} bytes, which is the limit. "
                        f"Check {self._prefix}_MODEL and {self._url_setting}."
                    )
        response._content = bytes(body)
        if response.status_code == 200 and b'"error"' in body:
            with suppress(ValidationError):
                response.status_code = _Outcome.model_validate_json(body).status or 200

    def _refusal(self, error: openai.APIStatusError, mends: Mapping[str, str]) -> CitewellError:
        # The endpoint's own words are read and never passed on: they often repeat the key or the prompt.
        status, said = error.status_code, error.response.text.lower()
        answered = f"{self.name} answered HTTP {status}"
        if status == 402 or _OUT_OF_QUOTA.search(said):
            return ModelError(
                f"{answered}: the account of {self._prefix}_API_KEY has no quota left. "
                "Add credit, or raise its spending limit."
            )
        if status == 429:
            return Unavailable(f"{answered}: its rate limit was reached.", retry_after=_retry_after(error))
        if status < 500 and _FILTERED.search(said):
            return ModelError(f"{answered}: its content filter objected to the prompt.")
        if status < 500 and _UNKNOWN_MODEL.search(said):
            return ModelError(
                f"{answered}: it does not know this model. "
                f"Check {self._prefix}_MODEL: it may be misspelt, retired, or closed to this key."
            )
        if status in (401, 403):
            return ModelError(f"{answered}: it refused the key. Check {self._prefix}_API_KEY.")
        if status in (404, 405):
            return ModelError(
                f"{answered}: no such model or route. Check {self._prefix}_MODEL and {self._url_setting}."
            )
        # llama.cpp answers 500 to an input that it can never take.
        is_passing = status in (408, 409) or (status >= 500 and not re.search("not supported|too large", said))
        if is_passing:
            return Unavailable(f"{answered}. Its own log has the cause.", retry_after=_retry_after(error))
        mend = next((mend for sign, mend in mends.items() if re.search(sign, said)), "Its own log has the cause.")
        return ModelError(f"{answered}. {mend}")


def _retry_after(error: openai.APIStatusError) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if 0 < (asked := float(error.response.headers.get(header, ""))) < math.inf:
                return asked * unit
    return None
