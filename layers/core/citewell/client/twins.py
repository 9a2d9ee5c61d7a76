"""Makes an async method out of one of the blocking client's, with the same arguments and description."""

from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import anyio

from citewell.client.bridge import on_the_loop

P = ParamSpec("P")
T = TypeVar("T")
Made = TypeVar("Made")


class Twin(Generic[T]):
    def __init__(self, blocking: T) -> None:
        self._blocking = blocking

    def __repr__(self) -> str:
        return f"<Async{repr(self._blocking).removeprefix('<')}"


def made_into(
    kind: Callable[[T], Made], method: Callable[Concatenate[Any, P], T]
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, Made]]:
    """For a result that can make requests itself."""

    @wraps(method)
    async def call(self: Any, /, *arguments: P.args, **options: P.kwargs) -> Made:
        return kind(await on_the_loop(partial(method, self._blocking, *arguments, **options)))

    return call


def awaited(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    return made_into(lambda result: result, method)


def threaded(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """For one that reads or writes files, which would hold up the loop."""

    @wraps(method)
    async def call(self: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
        return await anyio.to_thread.run_sync(partial(method, self._blocking, *arguments, **options))

    return call


def iterated(method: Callable[Concatenate[Any, P], Iterator[T]]) -> Callable[Concatenate[Any, P], AsyncIterator[T]]:
    @wraps(method)
    async def call(self: Any, /, *arguments: P.args, **options: P.kwargs) -> AsyncIterator[T]:
        items = method(self._blocking, *arguments, **options)
        try:
            while (item := await on_the_loop(lambda: next(items, None))) is not None:
                yield item
        finally:
            if isinstance(items, Generator):
                await on_the_loop(items.close)

    return call
