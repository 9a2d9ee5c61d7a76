"""Threads of their own for requests that may wait on a model, so that the other routes keep theirs."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

_THREADS = 40
_limiter = RunVar[CapacityLimiter]("query_threads")

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


async def run_query(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    if _limiter.get(None) is None:
        _limiter.set(CapacityLimiter(_THREADS))
    return await to_thread.run_sync(work, *arguments, limiter=_limiter.get())
