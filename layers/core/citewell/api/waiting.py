"""Holds a request while a run works: for Answer, for chat and for a run's events."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Annotated, Any

import anyio
from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from starlette.concurrency import run_in_threadpool

from citewell.access.keys import ApiKey
from citewell.api import given
from citewell.api.dependencies import readable
from citewell.errors import CitewellError
from citewell.research.runs.run import STOPPED, Run
from citewell.store.collection import Collection

EVENT_STREAM = "text/event-stream"
_RENEW_SECONDS = 5
_SILENT_SECONDS = 5


class _Waiter:
    def __init__(
        self,
        request: Request,
        runs: given.Runs,
        keys: given.Keys,
        collections: given.Collections,
        settings: given.Settings,
    ) -> None:
        self._request, self._runs, self._keys, self._collections = request, runs, keys, collections
        self._patience = settings.answer_wait_seconds
        self._began = self._spoke = time.monotonic()

    @property
    def can_stream(self) -> bool:
        """A gateway that limits a request's time also holds back its reply until that is whole."""
        return self._patience is None

    async def looks(self, run: Run, seconds: float | None = None, *, holds: bool = False) -> AsyncGenerator[Run]:
        """The run, again and again, until it has ended, the caller has gone or the time is up.

        A caller who `holds` the run keeps it alive, and cancels it by going away.
        """
        seconds = min((limit for limit in (seconds, self._patience) if limit is not None), default=None)
        # A new run comes with a fresh lease.
        renewed, is_wanted = run.created_at, False
        try:
            yield run
            while not run.is_final and not await self._request.is_disconnected():
                waited = time.monotonic() - self._began
                if renew := holds and time.time() - renewed >= _RENEW_SECONDS:
                    renewed = time.time()
                elif is_wanted := seconds is not None and waited >= seconds:
                    return
                await asyncio.sleep(min(0.25, 0.01 + waited / 20))
                yield (run := await run_in_threadpool(self._runs.await_again, run, renew=renew))
        finally:
            if holds and not (run.is_final or is_wanted):
                with anyio.CancelScope(shield=True):
                    await run_in_threadpool(self._runs.cancel, run)

    async def held(self, run: Run) -> Run:
        """The run when its caller can wait no longer, which is usually because it has ended."""
        async for latest in self.looks(run, holds=True):
            run = latest
        return run

    def heartbeat(self) -> bytes:
        """Every few seconds, a comment that keeps proxies and clients from closing a quiet stream."""
        if time.monotonic() - self._spoke < _SILENT_SECONDS:
            return b""
        self._spoke = time.monotonic()
        return b": working\n\n"

    def reader(self, run: Run) -> tuple[ApiKey, Collection]:
        """Checks access again, since the key may have been narrowed or revoked while it waited."""
        key = self._keys.current(self._request.state.key)
        found = readable(run.collection.namespace, run.collection.name, key, self._collections)
        self._runs.get(key, found, run.id, awaited=run.awaited)
        return key, found

    def result(self, run: Run) -> dict[str, Any]:
        """Of a run that has ended. One that did not succeed raises its error."""
        if run.status != "succeeded":
            error = CitewellError(**run.error or STOPPED)
            error.status = 503 if error.retryable else 502
            raise error
        return self._runs.quotes(*self.reader(run), run)


Waiter = Annotated[_Waiter, Depends()]


def wait_on_at(url: str) -> Response:
    """`url` is relative, so that it keeps the gateway's stage. It is made new each time, so no client sees a loop."""
    return RedirectResponse(f"{url}{'&' if '?' in url else '?'}at={time.time_ns()}", 303)


def event_stream(events: AsyncIterator[bytes]) -> Response:
    # nginx would otherwise collect the events, and pass them on together.
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, headers=headers, media_type=EVENT_STREAM)
