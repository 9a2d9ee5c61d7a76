"""Runs the client's one, blocking code on an event loop.

An async call runs that code in a greenlet. Where it would block, on the network or in a pause, it hands an awaitable
to the task that started it, and goes on with the result. So it needs no thread, and a cancel arrives as an exception.
"""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar, cast

import anyio
import httpx
from greenlet import getcurrent, greenlet

T = TypeVar("T")


class _Call(greenlet):
    pass


async def on_the_loop(work: Callable[[], T]) -> T:
    call = _Call(work)
    call.gr_context = getcurrent().gr_context
    step = call.switch()
    while not call.dead:
        try:
            result = await step
        except BaseException as error:
            step = call.throw(error)
        else:
            step = call.switch(result)
    return cast(T, step)


def is_on_the_loop() -> bool:
    return isinstance(getcurrent(), _Call)


def _result_of(awaitable: Awaitable[T]) -> T:
    return cast(T, cast(greenlet, getcurrent().parent).switch(awaitable))


def sleep(seconds: float) -> None:
    if is_on_the_loop():
        _result_of(anyio.sleep(seconds))
    else:
        time.sleep(seconds)


class _Body(httpx.SyncByteStream):
    def __init__(self, reply: httpx.Response) -> None:
        self._reply = reply

    def __iter__(self) -> Iterator[bytes]:
        chunks = aiter(cast(httpx.AsyncByteStream, self._reply.stream))
        while (chunk := _result_of(anext(chunks, None))) is not None:
            yield chunk

    def close(self) -> None:
        _result_of(self._reply.aclose())


@contextmanager
def stream(http: httpx.AsyncClient, method: str, url: str, **options: Any) -> Iterator[httpx.Response]:
    """As `httpx.Client.stream`, for code that is on the loop."""
    reply = _result_of(http.send(http.build_request(method, url, **options), stream=True))
    blocking = httpx.Response(reply.status_code, headers=reply.headers, stream=_Body(reply), request=reply.request)
    with closing(blocking):
        yield blocking
