"""Research runs, and Answer: a run that its caller waits for."""

import asyncio
import time
from typing import Annotated, Any, Literal

from fastapi import Depends, Header, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool

from citewell import shapes
from citewell.access.key import ApiKey
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import COLLECTION, App, Paging, Queried, QueryJson, Readable, Reader, page_json, readable
from citewell.api.replies import attachment, gives, gives_bytes
from citewell.api.threads import run_query
from citewell.app.services import Services
from citewell.errors import CitewellError, Conflict, NotFound
from citewell.research.runs.export import MEDIA_TYPES, export_run
from citewell.research.runs.query import Query
from citewell.research.runs.run import STOPPED, Run, Status
from citewell.research.runs.service import Idempotency
from citewell.store.collection import Collection

router = new_router(prefix=COLLECTION, tags=["Research"])

_RENEW_SECONDS = 5
_ANSWER = gives(shapes.Answer, or_303="On AWS, the gateway's time is nearly up. GET the Location to go on waiting.")


class QueryRequest(Query, Body):
    pass


def _owned(research_id: str, app: App, key: Reader, found: Readable) -> Run:
    return app.runs.get(key, found, research_id)


Owned = Annotated[Run, Depends(_owned)]


@router.post("/research", **gives(shapes.Run, 202))
async def start_research(
    app: App,
    key: Reader,
    found: Queried,
    sent: QueryJson,
    body: QueryRequest,
    idempotency_key: Annotated[str, Header(alias="Idempotency-Key", min_length=1, max_length=1024)],
) -> Response:
    """The same Idempotency-Key and body, within 24 hours, give the same run as it is now."""

    def start() -> Response:
        run = app.runs.start(key, found, body, Idempotency(idempotency_key, sent))
        return JSONResponse(app.runs.show(key, found, run), 202)

    return await run_query(start)


@router.get("/research", **gives(shapes.Page[shapes.RunSummary]))
def list_research(app: App, key: Reader, found: Readable, page: Paging, status: Status | None = None) -> dict[str, Any]:
    """This key's runs, or with a cluster key everyone's, newest first."""
    return page_json(app.runs.page(key, found, status, page.limit, page.cursor), Run.as_summary)


@router.get("/research/{research_id}", **gives(shapes.Run))
def get_research(research_id: str, namespace: str, collection: str, app: App, key: Reader) -> Response:
    # Callers poll this. A dependency would be one more trip to a worker thread, which is slow while indexing.
    found = readable(namespace, collection, key, app)
    return JSONResponse(app.runs.show(key, found, app.runs.get(key, found, research_id)))


@router.delete("/research/{research_id}", status_code=204)
def delete_research(app: App, run: Owned) -> None:
    """Removes a run that has ended, with its quotes. Its credits stay booked."""
    app.runs.delete(run)


@router.post("/research/{research_id}:cancel", **gives(shapes.Run, 202))
def cancel_research(app: App, key: Reader, found: Readable, run: Owned) -> Response:
    """A queued run is canceled at once, and a running one when its work has stopped. An ended run does not change."""
    return JSONResponse(app.runs.show(key, found, app.runs.cancel(run)), 202)


@router.get("/research/{research_id}/export", **gives_bytes(*MEDIA_TYPES.values()))
def export_research(
    app: App, key: Reader, found: Readable, run: Owned, format: Literal["md", "csv", "json"] = "md"
) -> Response:
    """The answer with footnotes, or a row for each source. It has every match of a recall run, also past 2,000."""
    if run.status != "succeeded":
        raise Conflict(
            f"This run is {run.status}, so it has no answer.", code="run_not_succeeded", retryable=not run.is_final
        )
    result = _disclosed(app, key, found, run)
    text = export_run(run.as_json(result) | {"query": run.query}, result.get("more_matches", []), format)
    return Response(
        text, media_type=MEDIA_TYPES[format], headers={"Content-Disposition": attachment(f"{run.id}.{format}")}
    )


def _disclosed(app: Services, key: ApiKey, collection: Collection, run: Run) -> dict[str, Any]:
    result = app.runs.result(key, collection, run)
    if result.get("withheld"):
        raise NotFound("This answer is withheld: it quotes a file that has since been hidden from its principals.")
    return result


def _answer_for(app: Services, key: ApiKey, run: Run) -> dict[str, Any]:
    """The key may have been narrowed or revoked while it waited."""
    key, name = app.keys.current(key), run.collection
    collection = readable(name.namespace, name.name, key, app)
    return _disclosed(app, key, collection, app.runs.get(key, collection, run.id, awaited=True))


@router.post("/answer", **_ANSWER)
async def answer(request: Request, app: App, key: Reader, found: Queried, body: QueryRequest) -> Response:
    """Waits for the answer. The work is canceled if the caller goes away."""
    began = time.monotonic()
    run = await run_query(app.runs.start, key, found, body, None)
    return await _wait(request, app, run, f"answer/{run.id}", began)


@router.get("/answer/{research_id}", **_ANSWER)
async def wait_for_answer(research_id: str, request: Request, app: App, key: Reader, found: Readable) -> Response:
    """Where Answer redirects to."""
    began = time.monotonic()
    run = await run_in_threadpool(app.runs.get, key, found, research_id, awaited=True)
    await run_in_threadpool(app.run_store.keep_waiting, run.id)
    return await _wait(request, app, run, run.id, began)


async def _wait(request: Request, app: Services, run: Run, wait_url: str, began: float) -> Response:
    patience, renewed = app.settings.answer_wait_seconds, time.monotonic()
    while not run.is_final:
        waited = time.monotonic() - began
        if await request.is_disconnected():
            await run_in_threadpool(app.runs.cancel, run)
            return Response(status_code=499)
        if patience is not None and waited >= patience:
            # Relative, so that it keeps the gateway's stage; and new each time, so that no client sees a loop.
            return RedirectResponse(f"{wait_url}?at={time.time_ns()}", 303)
        if time.monotonic() - renewed >= _RENEW_SECONDS:
            await run_in_threadpool(app.run_store.keep_waiting, run.id)
            renewed = time.monotonic()
        await asyncio.sleep(min(0.25, 0.01 + waited / 20))
        current = await run_in_threadpool(app.run_store.find, run.id)
        run = current or run.finish("canceled", time.time())
    if run.status == "succeeded":
        return JSONResponse(run.as_answer(await run_in_threadpool(_answer_for, app, request.state.key, run)))
    failure = run.error or STOPPED
    error = CitewellError(failure["message"], code=failure["code"], retryable=failure["retryable"])
    error.status = 503 if error.retryable else 502
    raise error
