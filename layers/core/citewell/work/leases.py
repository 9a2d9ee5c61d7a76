"""One worker at a time for a named piece of work. A lease frees itself when its holder dies."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from citewell.clock import new_id
from citewell.errors import Unavailable
from citewell.store.ports import Check, ConditionFailed, Delete, Key, Put, Table
from citewell.store.records import scan

_PARTITION = "leases"
_unreleased: set[str] = set()
"""Holders in this process that have ended, at a moment when the table took no writes."""


@contextmanager
def lease(table: Table, name: str, seconds: float = 30) -> Iterator[Check | None]:
    """Gives `None` if someone else holds it. Otherwise gives the fence: a write that fails once the lease is lost."""
    key, holder = Key(_PARTITION, name), new_id("lease")

    def claim(previous: str | None) -> None:
        until = time.time() + seconds
        item = {**key._asdict(), "holder": holder, "until": until, "expires_at": int(until) + 86_400}
        table.transact([Put(item, {"holder": previous})])

    def renew() -> None:
        while not released.wait(seconds / 3):
            with suppress(ConditionFailed, Unavailable):
                claim(holder)

    current = table.get(key)
    held = False
    if not current or current["until"] <= time.time() or current["holder"] in _unreleased:
        with suppress(ConditionFailed):
            claim(current["holder"] if current else None)
            held = True
    if not held:
        yield None
        return
    released = threading.Event()
    threading.Thread(target=renew, daemon=True, name=f"lease {name}").start()
    try:
        yield Check(key, {"holder": holder})
    finally:
        released.set()
        try:
            with suppress(ConditionFailed):
                table.transact([Delete(key, {"holder": holder})])
        except Unavailable:
            _unreleased.add(holder)


def free_all_leases(table: Table) -> None:
    """For a process that has just taken sole ownership of the table: every earlier holder is dead."""
    for item in scan(table, _PARTITION):
        table.transact([Delete(Key(_PARTITION, item["sk"]))])
