"""A run's events, as server-sent events."""

import json
from collections.abc import AsyncIterator, Iterator
from itertools import takewhile
from typing import Annotated, Any

from fastapi import Header, Query, Request, Response
from fastapi.sse import format_sse_event
from starlette.concurrency import run_in_threadpool

from citewell.api import given
from citewell.api.bodies import new_router
from citewell.api.dependencies import COLLECTION
from citewell.api.replies import failure_of
from citewell.api.research import Owned
from citewell.api.sentences import MARKER, sentences_of
from citewell.api.waiting import EVENT_STREAM, Waiter, event_stream
from citewell.errors import CitewellError
from citewell.research.runs.run import Run
from citewell.store.ports import Table
from citewell.work.events import Event, events_after

router = new_router(prefix=COLLECTION, tags=["Research"])

Numbered = tuple[int, dict[str, Any]]
_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"content": {EVENT_STREAM: {}}},
    204: {"description": "The run has ended, and `Last-Event-ID` was its last event."},
}


def _last_event(table: Table, run: Run) -> Event:
    """A run may be kept for longer than its log."""
    stored = next(events_after(table, run.id, run.events - 1), None)
    kind, data = run.events_since(None)[0]
    where = {"namespace": run.collection.namespace, "collection": run.collection.name, "research_id": run.id}
    made = {"subject": run.id, "number": run.events, "type": kind, "data": data, "occurred_at": run.updated_at}
    return stored or Event.model_validate(where | made)


def _events(table: Table, cluster: str, run: Run, result: dict[str, Any], after: int) -> Iterator[Numbered]:
    """The log, with the answer's sentences before its last event. The same run is always numbered the same."""
    before_the_end = run.events - run.is_final
    for event in takewhile(lambda event: event.number <= before_the_end, events_after(table, run.id, after)):
        yield event.number, event.as_json(cluster)
    if not run.is_final:
        return
    end = _last_event(table, run).as_json(cluster)
    deltas = [
        {"text": text, "sources": {name: result["sources"][name] for name in MARKER.findall(text)}}
        for text in sentences_of(result.get("answer") or "")
    ]
    ending = [end | {"id": f"{end['id']}.{n}", "type": "answer.delta", "data": data} for n, data in enumerate(deltas)]
    yield from ((number, event) for number, event in enumerate([*ending, end], run.events) if number > after)


@router.get("/research/{research_id}/events", response_class=Response, responses=_REPLIES)
async def stream_events(
    request: Request,
    table: given.Table,
    settings: given.Settings,
    runs: given.Runs,
    waiter: Waiter,
    run: Owned,
    last_event_id: Annotated[int, Header(alias="Last-Event-ID", ge=0, lt=10**9)] = 0,
    wait_seconds: Annotated[float | None, Query(ge=0, description="Ends the reply after so long.")] = None,
    eager: Annotated[bool, Query(description="On AWS, replies as soon as there is an event.")] = False,
) -> Response:
    """The run's events, an `answer.delta` for each sentence of its answer, and last the event that ended it.

    A reply that stops sooner is resumed with `Last-Event-ID`. Going away does not cancel the run.
    """

    def news(now: Run, after: int) -> list[Numbered]:
        result = runs.result(*waiter.reader(now), now)
        return list(_events(table, settings.cluster, now, result, after))

    async def stream(sent: int, events: list[Numbered]) -> AsyncIterator[bytes]:
        try:
            async for now in waiter.looks(run, wait_seconds):
                if not events and (now.is_final or now.events > sent):
                    events = await run_in_threadpool(news, now, sent)
                yield b"".join(map(_framed, events)) or waiter.heartbeat()
                if events and eager and not waiter.can_stream:
                    return
                sent, events = events[-1][0] if events else sent, []
        except CitewellError as error:
            yield format_sse_event(event="error", data_str=json.dumps({"error": failure_of(request.scope, error)}))

    first = await run_in_threadpool(news, run, last_event_id)
    return event_stream(stream(last_event_id, first)) if first or not run.is_final else Response(status_code=204)


def _framed(numbered: Numbered) -> bytes:
    number, event = numbered
    return format_sse_event(id=str(number), event=event["type"], data_str=json.dumps(event))
