"""The routes that a chat client calls."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Path, Request, Response
from fastapi import Query as Parameter
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from citewell import shapes
from citewell.access.keys import ApiKey
from citewell.api import given
from citewell.api.bodies import new_router
from citewell.api.chat.chores import chore_reply
from citewell.api.chat.completion import Completion, framed
from citewell.api.chat.content import pieces_of
from citewell.api.chat.messages import ChatRequest, question_in
from citewell.api.dependencies import HeaderPrincipals, Reader
from citewell.api.replies import failure_of
from citewell.api.research import QueryRequest
from citewell.api.threads import run_query
from citewell.api.waiting import EVENT_STREAM, Waiter, event_stream, wait_on_at
from citewell.clock import new_id
from citewell.errors import CitewellError, InvalidRequest, NotFound
from citewell.library.files.collections import Collections
from citewell.library.files.store import FileStore
from citewell.research.modes.catalog import DEFAULT_MODE
from citewell.research.runs.query import Query, require_privileges
from citewell.research.runs.run import Run
from citewell.shapes.chat import ChatCompletion, ChatModel, ChatModels
from citewell.store.collection import Collection
from citewell.store.ports import Table

router = new_router(prefix="/v1", tags=["Chat"])

_FROM_THE_CHAT = {"query", "history", "principals"}
_COMPLETION: dict[str, Any] = {
    "response_model": None,
    "responses": {
        200: {"model": ChatCompletion, "content": {EVENT_STREAM: {}}},
        303: {"description": "On AWS, the gateway's time is nearly up. GET the Location to go on waiting."},
    },
}


def _as_model(found: Collection) -> ChatModel:
    return ChatModel.of(found, id=found.full_name, object="model", created=int(found.created_at), owned_by="citewell")


def _collection(collections: Collections, key: ApiKey, model: str) -> Collection:
    with suppress(NotFound):
        if key.reaches(model):
            return collections.get(model)
    message = f"There is no collection {model}, or this key cannot see it. /v1/models lists those that it may ask."
    raise NotFound(message, code="model_not_found")


@router.get("/models")
def list_models(collections: given.Collections, key: Reader) -> ChatModels:
    """The collections that this key may ask."""
    names_someone = key.may_name(key.allowed_principals or ["anyone"])
    reached = (found for found in collections.scan() if key.reaches(found.full_name))
    askable = [found for found in reached if found.access_control == "none" or names_someone]
    return ChatModels(object="list", data=list(map(_as_model, askable)))


@router.get("/models/{model:path}")
def get_model(model: Annotated[str, Path(max_length=200)], collections: given.Collections, key: Reader) -> ChatModel:
    return _as_model(_collection(collections, key, model))


def _query(table: Table, key: ApiKey, found: Collection, principals: list[str] | None, body: ChatRequest) -> Query:
    if found.access_control == "none":
        # A client sends the same headers to every model.
        principals = None
    elif not principals:
        raise InvalidRequest(
            f"{found.full_name} has access control. Send the header Citewell-Principals, "
            "or use a key that has allowed_principals."
        )
    if taken := sorted(_FROM_THE_CHAT & (body.citewell or {}).keys()):
        raise InvalidRequest(f"citewell.{taken[0]}: it comes from the messages or the header, so leave it out.")
    fields = {"mode": DEFAULT_MODE, "early": True, **(body.citewell or {})}
    fields |= question_in(body.messages, FileStore(table, found, principals))
    require_privileges(key, fields)
    try:
        return QueryRequest.model_validate(fields | ({"principals": principals} if principals else {}))
    except ValidationError as error:
        raise RequestValidationError([one | {"loc": ("body", *one["loc"])} for one in error.errors()]) from None


def _written(waiter: Waiter, run: Run) -> tuple[list[str], shapes.Run]:
    shown = run.shown(shapes.Run, waiter.result(run))
    return pieces_of(shown), shown


async def _live(request: Request, waiter: Waiter, run: Run, completion: Completion) -> AsyncGenerator[bytes]:
    yield completion.opening()
    try:
        async with aclosing(waiter.looks(run, holds=True)) as looks:
            async for latest in looks:
                run = latest
                yield waiter.heartbeat()
        for chunk in completion.rest(*await run_in_threadpool(_written, waiter, run)):
            yield chunk
    except CitewellError as error:
        yield framed({"error": failure_of(request.scope, error)})


async def _reply(request: Request, waiter: Waiter, run: Run, wait_url: str, **form: bool) -> Response:
    completion = Completion(run.id, run.collection.full_name, run.created_at, **form)
    if completion.stream and waiter.can_stream:
        return event_stream(_live(request, waiter, run, completion))
    if not (run := await waiter.held(run)).is_final:
        return wait_on_at(f"{wait_url}?{urlencode({'model': completion.model, **form})}")
    return await run_in_threadpool(lambda: completion.reply(*_written(waiter, run)))


@router.post("/chat/completions", **_COMPLETION)
async def complete_chat(
    request: Request,
    waiter: Waiter,
    table: given.Table,
    collections: given.Collections,
    runs: given.Runs,
    key: Reader,
    principals: HeaderPrincipals,
    body: ChatRequest,
) -> Response:
    """Researches the last user message, with those before it as history. Going away cancels the run."""
    found = await run_in_threadpool(_collection, collections, key, body.model)
    form = {
        "stream": bool(body.stream),
        "include_usage": bool(body.stream_options and body.stream_options.include_usage),
    }
    if (content := await run_in_threadpool(chore_reply, body)) is not None:
        return Completion(new_id("req"), body.model, time.time(), **form).reply([content], None)
    run = await run_query(lambda: runs.start(key, found, _query(table, key, found, principals, body), None, held=True))
    return await _reply(request, waiter, run, f"completions/{run.id}", **form)


@router.get("/chat/completions/{research_id}", **_COMPLETION)
async def wait_for_chat(
    request: Request,
    research_id: str,
    waiter: Waiter,
    collections: given.Collections,
    runs: given.Runs,
    key: Reader,
    model: Annotated[str, Parameter(max_length=200)],
    stream: bool = False,
    include_usage: bool = False,
) -> Response:
    """Where a chat redirects to."""
    run = await run_in_threadpool(lambda: runs.get(key, _collection(collections, key, model), research_id))
    return await _reply(request, waiter, run, run.id, stream=stream, include_usage=include_usage)
