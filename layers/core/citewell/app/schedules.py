"""The two scheduled tasks: a sweep each minute for overdue work, and the daily cleanup."""

import logging
import time
from typing import TYPE_CHECKING

from citewell.library.files.erased import Erased
from citewell.library.index.garbage import Garbage, collect
from citewell.library.index.segment_cache import drop_stale_copies
from citewell.library.index.upkeep import needs_compacting
from citewell.library.ingest.groups import Part
from citewell.research.runs.run import Run
from citewell.store.ports import ConditionFailed, Item
from citewell.store.root import read_root
from citewell.transfer.generations import Spare
from citewell.work.jobs import Job

if TYPE_CHECKING:
    from citewell.app.services import Services

logger = logging.getLogger(__name__)

_SWEEP_SECONDS = 45
_SWEEP_BATCH = 500
_KEEP_SECONDS = {"staging/": 86_400, "exports/": 7 * 86_400}


def sweep(services: "Services") -> None:
    table, stop_at = services.ports.table, time.time() + _SWEEP_SECONDS
    seen = set()
    while time.time() < stop_at and (keys := [key for key in table.due(time.time(), _SWEEP_BATCH) if key not in seen]):
        seen.update(keys)
        for item in table.get_many(keys):
            try:
                if item and item.get("due_at", float("inf")) <= time.time():
                    _attend(services, item)
            except ConditionFailed:
                pass  # Its owner is at work on it after all.
            except Exception:
                logger.exception("The sweep could not attend to an overdue %s", item and item["kind"])
    drop_stale_copies(services.segment_cache, services.ports.blobs)


def _attend(services: "Services", item: Item) -> None:
    match item["kind"]:
        case Run.kind:
            services.runs.overdue(Run.of(item))
        case Job.kind:
            if services.jobs.is_stalled(job := Job.of(item)):
                services.give_up_job(job.id)
        case Part.kind:
            # Compacting publishes whatever is staged first.
            services.jobs.ensure("compact", Part.of(item).collection)
        case Erased.kind:
            erased = Erased.of(item)
            if not any(
                job.type == "erase" and job.target.home == erased.collection.home for job in services.jobs.open()
            ):
                services.jobs.ensure("erase", erased.collection)
        case Garbage.kind:
            collect(services.ports, Garbage.of(item))
        case Spare.kind:
            services.generations.overdue(Spare.of(item))
        case _:
            services.webhooks.overdue(item)


def cleanup(services: "Services") -> None:
    table, blobs = services.ports.table, services.ports.blobs
    runs = services.run_store.forget_expired()
    if not read_root(table).transfer:
        for prefix, seconds in _KEEP_SECONDS.items():
            blobs.delete([blob.key for blob in blobs.list(prefix) if blob.modified < time.time() - seconds])
    for collection in services.collections.scan():
        if needs_compacting(table, collection):
            services.jobs.ensure("compact", collection)
        services.graph.changed(collection)
    logger.info("The cleanup deleted %d expired runs", runs)
