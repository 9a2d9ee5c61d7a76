"""What a piece of work may still spend, and the signal that tells it to stop."""

import math
import threading
import time
from collections.abc import Callable


class Stopped(Exception):
    """The work must end now. Code that does the work lets this pass."""


class Canceled(Stopped):
    pass


class OutOfTime(Stopped):
    pass


class Budget:
    """Long work calls `check` a few times a second, and plans by `remaining`. Threads may share one."""

    def __init__(
        self,
        deadline: float = math.inf,
        canceled: Callable[[], bool] = lambda: False,
        pause_at: float = math.inf,
        *,
        background: bool = False,
        closing: threading.Event | None = None,
    ) -> None:
        self.background = background
        """Nobody is waiting for this work, so it waits out a rate limit, and leaves part of a model to queries."""
        self.paused = 0.0
        """Seconds spent between the tries of model calls."""
        self._closing = closing
        self._deadline = deadline
        self._canceled = canceled
        self._pause_at = min(pause_at, deadline)
        self._lock = threading.Lock()
        self.input_tokens = 0
        self.output_tokens = 0

    def remaining(self) -> float:
        """Seconds until this work should wrap up. The deadline may be later, so this can be negative."""
        return 0 if self._closing and self._closing.is_set() else self._pause_at - time.time()

    def check(self) -> None:
        if self._canceled():
            raise Canceled
        if time.time() >= self._deadline:
            raise OutOfTime

    def spend(self, input_tokens: int, output_tokens: int) -> None:
        with self._lock:
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens


def every(seconds: float, look: Callable[[], bool]) -> Callable[[], bool]:
    """`look`, but made at most once in `seconds`, and never again once it is true."""
    looked_at, seen = time.monotonic(), False

    def throttled() -> bool:
        nonlocal looked_at, seen
        if not seen and time.monotonic() - looked_at >= seconds:
            looked_at = time.monotonic()
            seen = look()
        return seen

    return throttled
