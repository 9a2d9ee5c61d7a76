"""Events, and reading a run's as they happen."""

import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from citewell.client.bridge import sleep
from citewell.client.connection import Connection, error_of, given
from citewell.errors import CitewellError, Unavailable
from citewell.shapes import Failure, Shape

_FIRST_PAUSE = 0.25


class Event(Shape):
    id: str
    """Delivery is at least once: skip an id that you have seen."""
    type: str
    occurred_at: datetime
    cluster: str
    namespace: str | None
    collection: str | None
    job_id: str | None
    file_id: str | None
    research_id: str | None
    data: dict[str, Any]


def _events_in(lines: Iterable[str]) -> Iterator[tuple[str, Event]]:
    """Each with its place in the stream. One that is cut off is left for the next reply."""
    fields: dict[str, str] = {}
    for line in lines:
        if line:
            name, _, value = line.partition(":")
            fields[name] = value.strip()
            continue
        if fields.get("event") == "error":
            raise error_of(Failure(**json.loads(fields["data"])["error"]))
        if "id" in fields and "data" in fields:
            yield fields["id"], Event.model_validate_json(fields["data"])
        fields = {}


def run_events(
    connection: Connection, run_path: str, has_ended: Callable[[], bool], *, retries: int, until: float | None = None
) -> Generator[Event, None, None]:
    """Goes on from the last event after any break. It stops at the run's end, or at the monotonic time `until`."""
    last, failures = "0", 0
    while until is None or time.monotonic() < until:
        seen, left = last, until and max(0, until - time.monotonic())
        lines = connection.lines(f"{run_path}/events", {"Last-Event-ID": last}, **given(eager=True, wait_seconds=left))
        try:
            with closing(lines):
                for place, event in _events_in(lines):
                    last, failures = place, 0
                    yield event
                    if event.type == "research.updated" and event.data["status"] not in ("queued", "running"):
                        return
            if last == seen:
                if has_ended():
                    raise Unavailable("The run has ended, but its events did not arrive.", code="no_reply")
                sleep(_FIRST_PAUSE)
        except CitewellError as error:
            if not error.retryable or failures >= retries:
                raise
            sleep(error.retry_after or _FIRST_PAUSE * 2**failures)
            failures += 1
