"""Lets the work that somebody waits for have the cores to itself."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto


class Priority(Enum):
    FIRST = auto()
    NORMAL = auto()
    LAST = auto()
    """It pauses, at its next `give_way`, for as long as any `FIRST` task is at work or in line."""


class Precedence:
    def __init__(self) -> None:
        self._own = threading.local()
        self._urgent = 0
        self._is_over = False
        self._changed = threading.Condition()

    @contextmanager
    def working(self, priority: Priority) -> Iterator[None]:
        self._own.priority = priority
        self._count(priority is Priority.FIRST)
        try:
            yield
        finally:
            self._count(-(priority is Priority.FIRST))
            self._own.priority = None

    def give_way(self) -> None:
        """Any thread may call it. It holds up only one that is running a `LAST` task."""
        if getattr(self._own, "priority", None) is Priority.LAST:
            with self._changed:
                self._changed.wait_for(lambda: self._is_over or not self._urgent)

    def end(self) -> None:
        """Lets the paused tasks go on, to store what they have."""
        with self._changed:
            self._is_over = True
            self._changed.notify_all()

    def _count(self, more: int) -> None:
        with self._changed:
            self._urgent += more
            if not self._urgent:
                self._changed.notify_all()
