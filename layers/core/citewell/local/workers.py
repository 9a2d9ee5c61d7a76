"""Background threads that never hold up the process's exit: their work is durable, and resumes on the next start."""

import logging
import threading
from collections import deque
from collections.abc import Callable

from citewell.errors import Unavailable

log = logging.getLogger(__name__)


class Workers:
    """Does jobs in the order given, at most `limit` at once. A thread ends when no job waits."""

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._limit = limit
        self._jobs: deque[Callable[[], object]] = deque()
        self._working = 0
        self._changed = threading.Condition()

    def submit(self, job: Callable[[], object]) -> None:
        with self._changed:
            self._jobs.append(job)
            if self._working == self._limit:
                return
            self._working += 1
        threading.Thread(target=self._work, name=self._name, daemon=True).start()

    def wait(self, seconds: float | None = None) -> None:
        """Until every job is done, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: not self._working, seconds)

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._jobs:
                    self._working -= 1
                    self._changed.notify_all()
                    return
                job = self._jobs.popleft()
            try:
                job()
            except Exception:
                log.exception("A job of %s failed.", self._name)


def persist(work: Callable[[], object], closing: threading.Event) -> bool:
    """Repeats `work` for as long as storage is unavailable. False if the process began to close first."""
    pause = 0.1
    while True:
        try:
            work()
        except Unavailable as error:
            if closing.wait(pause):
                return False
            if pause == 0.1:
                log.warning("%s Trying again until it works.", error.message)
            pause = min(pause * 2, 5)
        else:
            return True
