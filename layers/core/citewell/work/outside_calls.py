"""Network calls that a budget can interrupt.

A blocked socket read cannot be ended from another thread, and a task can. So the calls run on one event loop while
the calling thread watches its budget.
"""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import wait
from functools import cache
from typing import Any, TypeVar

from citewell.work.budget import Budget

_CHECK_SECONDS = 0.2
_starting = threading.Lock()

T = TypeVar("T")


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="remote-calls", daemon=True).start()
    return loop


def wait_for(call: Coroutine[Any, Any, T], budget: Budget) -> T:
    """The call's result. When the budget raises, the call is canceled, which closes its connection."""
    with _starting:
        loop = _loop()
    future = asyncio.run_coroutine_threadsafe(call, loop)
    try:
        while not wait([future], _CHECK_SECONDS).done:
            budget.check()
        return future.result()
    finally:
        future.cancel()
