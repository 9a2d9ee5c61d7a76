"""Hears from the bus that files have changed or a run has moved on, and sets the timers of the watches concerned."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from citewell.store.ports import Table
from citewell.store.records import retrying
from citewell.watches.watch import Watch
from citewell.work.events import Nudge


def notice(table: Table, nudges: Sequence[Mapping[str, Any]]) -> None:
    by_collection = defaultdict(list)
    for nudge in map(Nudge.model_validate, nudges):
        if nudge.collection and nudge.type not in ("research.progress", "watch.changed"):
            by_collection[f"{nudge.namespace}/{nudge.collection}"].append(nudge)
    for full_name, heard in by_collection.items():
        for watch in Watch.under_name(table, full_name):
            if _after(watch, heard):
                retrying(partial(_save, table, watch, heard))


def _save(table: Table, watch: Watch, heard: Sequence[Nudge]) -> None:
    if (current := Watch.load(table, watch.key)) and (changed := _after(current, heard)):
        table.transact(changed.writes())


def _after(watch: Watch, heard: Sequence[Nudge]) -> Watch | None:
    """The watch once it has heard these, or `None` if they are nothing to it."""
    if watch.status != "active":
        return None
    now, types, changed = time.time(), {nudge.type for nudge in heard}, None
    if watch.follows_files and types & {"file.updated", "files.edited"}:
        changed = watch.but(changed_at=now)
    elif watch.changed_at is not None and "job.updated" in types:
        # It may have been waiting for a sync to end.
        changed = watch
    if not watch.is_running:
        return changed and changed.planned(now)
    # A run's first event says only that it is queued.
    if any(nudge.subject == watch.last_run_id and nudge.number > 1 for nudge in heard):
        return (changed or watch).but(wake_at=now)
    return changed
