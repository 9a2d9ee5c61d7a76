"""A model's replies about one file, saved as they come, so that reading it can stop and go on without paying twice."""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from citewell.errors import Unavailable
from citewell.store.ports import BlobMissing, Blobs


class Paused(Exception):
    """The step has asked the model enough. Reading the file again goes on from here."""


class StoreFailed(Exception):
    """No fault of the file's or the model's, so it passes their handlers and the step is tried again."""


class Replies:
    """Each step keeps its replies in one blob, named after how many came before. A compaction removes the blobs."""

    def __init__(self, blobs: Blobs, prefix: str, step_seconds: float) -> None:
        self._blobs = blobs
        self._prefix = prefix
        self._step_seconds = step_seconds
        self._pause_at = math.inf
        self._new: dict[str, str] = {}

    @cached_property
    def earlier(self) -> dict[str, str]:
        """From the steps before this one."""
        found: dict[str, str] = {}
        try:
            with suppress(BlobMissing):
                while (more := json.loads(self._blobs.get(self._blob(len(found))))).keys() - found.keys():
                    found |= more
        except Unavailable as error:
            raise StoreFailed(error.message) from None
        return found

    def __len__(self) -> int:
        return len(self.earlier) + len(self._new)

    def once(self, name: str, ask: Callable[[], str]) -> str:
        if name in self.earlier:
            return self.earlier[name]
        if time.monotonic() >= self._pause_at:
            raise Paused
        # The clock starts here, so that a step gets somewhere however long it took to parse the file again.
        self._pause_at = min(self._pause_at, time.monotonic() + self._step_seconds)
        reply = self._new[name] = ask()
        try:
            self._blobs.put(self._blob(len(self.earlier)), json.dumps(self._new).encode())
        except Unavailable as error:
            raise StoreFailed(error.message) from None
        return reply

    def _blob(self, before: int) -> str:
        return f"{self._prefix}-{before:06}"
