"""Holds a table run of a server in this process, once it has read its first row."""

import threading
from contextlib import contextmanager
from unittest import mock

from citewell.research.runs import stages


@contextmanager
def held_after_first_row():
    released, put_preview = threading.Event(), stages.put_preview

    def put_and_wait(*arguments):
        put_preview(*arguments)
        released.wait(120)

    with mock.patch.object(stages, "put_preview", put_and_wait):
        try:
            yield
        finally:
            released.set()
