"""Reports a transfer's progress, and stops it when it is canceled or cannot end in time."""

import time

from citewell.errors import TooLarge
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs


class Progress:
    def __init__(self, jobs: Jobs, job: Job, budget: Budget, max_seconds: float | None) -> None:
        self._jobs = jobs
        self.job = job
        self._budget = budget
        self._max_seconds = max_seconds
        self._began = self._reported = time.monotonic()
        self._done = 0

    def begin(self, total: int, message: str) -> None:
        self._done = 0
        self._jobs.update(self.job, done=0, total=total, message=message)

    def advance(self, count: int = 1) -> None:
        self._done += count
        self._budget.check()
        now = time.monotonic()
        if self._max_seconds and now - self._began > self._max_seconds:
            raise TooLarge(f"The library is too large to move within this deployment's {self._max_seconds:g} seconds.")
        if now - self._reported >= 0.5:
            self._reported = now
            self._jobs.update(self.job, done=self._done)
