"""The one polling loop, and how long calls report their progress."""

import time
from collections.abc import Callable
from typing import TypeVar

from citewell.client.bridge import sleep
from citewell.errors import Unavailable
from citewell.shapes import Progress

State = TypeVar("State")
OnProgress = Callable[[Progress], object]


def poll(
    look: Callable[[], State],
    is_done: Callable[[State], bool],
    timeout: float | None,
    what: str,
    began: float | None = None,
) -> State:
    """Looks often at first, so that quick work is seen to end at once, and slows to once in five seconds."""
    began = time.monotonic() if began is None else began
    while not is_done(state := look()):
        waited = time.monotonic() - began
        if timeout is not None and waited >= timeout:
            raise Unavailable(f"{what} did not end within {timeout:g} seconds, and goes on.", code="wait_timed_out")
        pause = min(5, 0.05 + waited / 10)
        sleep(pause if timeout is None else min(pause, timeout - waited))
    return state


def report(on_progress: OnProgress | None, stage: str, label: str, done: int, total: int) -> None:
    if on_progress:
        on_progress(Progress(stage=stage, label=label, step=done, total_steps=total))
