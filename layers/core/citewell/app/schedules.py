"""The two scheduled tasks: a sweep each minute for overdue work, and the daily cleanup."""

import logging
import time
from collections.abc import Callable, Mapping

from citewell.library.files.collections import Collections
from citewell.library.files.jobs import CompactJob
from citewell.library.index.upkeep import needs_compacting
from citewell.research.runs.store import RunStore
from citewell.store.collection import Collection
from citewell.store.ports import ConditionFailed, Item, Ports, Table
from citewell.store.root import read_root
from citewell.work.jobs import Jobs

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 45
_SWEEP_BATCH = 500
_KEEP_SECONDS = {"staging/": 86_400, "exports/": 7 * 86_400}


def sweep(table: Table, attend: Mapping[str, Callable[[Item], object]]) -> None:
    """`attend` says what to do with an overdue record of each kind."""
    stop_at = time.time() + _SWEEP_SECONDS
    seen = set()
    while time.time() < stop_at and (keys := [key for key in table.due(time.time(), _SWEEP_BATCH) if key not in seen]):
        seen.update(keys)
        for item in table.get_many(keys):
            try:
                if item and item.get("due_at", float("inf")) <= time.time():
                    attend[item["kind"]](item)
            except ConditionFailed:
                pass  # Its owner is at work on it after all.
            except Exception:
                logger.exception("The sweep could not attend to an overdue %s", item and item["kind"])


def cleanup(
    ports: Ports, runs: RunStore, collections: Collections, jobs: Jobs, changed: Callable[[Collection], None]
) -> None:
    table, blobs = ports.table, ports.blobs
    logger.info("The cleanup deleted %d expired runs", runs.forget_expired())
    if not read_root(table).transfer:
        for prefix, seconds in _KEEP_SECONDS.items():
            blobs.delete([blob.key for blob in blobs.list(prefix) if blob.modified < time.time() - seconds])
    for collection in collections.scan():
        if needs_compacting(table, collection):
            jobs.ensure(CompactJob, collection)
        changed(collection)
