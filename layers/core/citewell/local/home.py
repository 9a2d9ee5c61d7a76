"""Local mode: the whole product on one data folder. This is the one place where it is wired."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citewell.app.relay import relay
from citewell.library.ingest.steps import SMALLEST
from citewell.local.blobs import FolderBlobs
from citewell.local.database import FILE_NAME, Database
from citewell.local.folder import own_folder
from citewell.local.indexing import IndexingProcess
from citewell.local.machine import load_machines
from citewell.local.priority import Priority
from citewell.local.queue import DirectBus, SqliteQueue
from citewell.local.runner import Runner, Widths
from citewell.local.table import SqliteTable
from citewell.local.workers import Workers, persist
from citewell.settings import Settings
from citewell.store.ports import Ports
from citewell.work.events import Event, Launch
from citewell.work.leases import free_all_leases

if TYPE_CHECKING:
    from citewell.app.services import Services

log = logging.getLogger(__name__)

FEEDS = (Launch.kind, Event.kind)
"""Each is read by a thread of its own, so that a run does not wait behind the events of a large batch."""
SCHEDULES = {"sweep": 60, "cleanup": 86_400}
_GRACE_SECONDS = 2


@contextmanager
def open_local(data_dir: Path, settings: Settings, *, index_apart: bool = False) -> Iterator["Services"]:
    """Work that is open when the block ends goes on the next time the folder is opened.

    With `index_apart`, all but the smallest uploads are indexed in a process of their own.
    """
    with own_folder(data_dir), closing(Database(data_dir / FILE_NAME)) as database:
        home = _Home(data_dir, settings, database, index_apart)
        try:
            home.start()
            yield home.services
        finally:
            home.stop()


def _widths(settings: Settings, ingest_queue: Callable[[str], str]) -> Widths:
    cores = os.cpu_count() or 1
    # The local embedder spreads one call over the cores by itself. A remote one is mostly waited for.
    embedders = 8 if settings.models.embedding_model else 2
    # A run's time limit starts when it does, so one that would only wait for a core or the model is better queued.
    runs = 4 * (max(cores, settings.models.openai_max_concurrent) if settings.models.openai_model else cores)
    return Widths(
        # A timer's thread only waits, and one that queued would ring late.
        workflows={"research": runs, "ingest": 32, "transfer": 64, "sync": 16, "timer": 10_000},
        tasks={"ingest.parse": min(max(2, cores), 8), "ingest.embed": embedders},
        # On AWS every execution has functions of its own. Here queues keep a small upload from waiting for large ones.
        queue=lambda workflow, name: ingest_queue(name) if workflow == "ingest" else "",
        priority=partial(_priority, settings),
    )


def _priority(settings: Settings, payload: dict[str, Any]) -> Priority:
    """Answering and making files searchable come before the vectors of files that are searchable already."""
    task = payload.get("task", "")
    if task.startswith("research.") or task in ("ingest.parse", "ingest.publish_keywords"):
        return Priority.FIRST
    takes_the_cores = task == "ingest.embed" and not settings.models.embedding_model
    return Priority.LAST if takes_the_cores and payload["state"].get("early") else Priority.NORMAL


class _Home:
    def __init__(self, data_dir: Path, settings: Settings, database: Database, index_apart: bool) -> None:
        from citewell.app.services import Services

        self._database = database
        self._closing = threading.Event()
        self._background = Workers("citewell", len(FEEDS) + len(SCHEDULES) + 1)
        self._table = SqliteTable(database)
        self._blobs = FolderBlobs(data_dir / "blobs")
        self._queue = SqliteQueue(database, self._closing)
        self._ingest_queue = lru_cache(4096)(lambda job_id: self.services.ingest.queue(job_id))
        self._runner = Runner(
            database,
            load_machines(),
            self._run_task,
            lambda workflow, name: self.services.execution_ended(workflow, name),
            self._closing,
            _widths(settings, self._ingest_queue),
        )
        bus = DirectBus(lambda nudges: self.services.fan_out(nudges))
        self._ports = Ports(self._table, self._blobs, self._runner, bus, self._queue)
        self.services: Services = Services(settings, self._ports, data_dir / "cache")
        self.services.jobs.give_way = self._runner.precedence.give_way
        self._indexing = IndexingProcess(data_dir, settings, self._ports) if index_apart else None

    def start(self) -> None:
        free_all_leases(self._table)
        self._blobs.discard_unfinished()
        # What a crash or an earlier release left there may have the text of a file that is deleted later.
        shutil.rmtree(self.services.segment_cache, ignore_errors=True)
        self._runner.resume()
        # A batch whose request died half-way would otherwise wait for the sweep.
        for job in self.services.jobs.open():
            self.services.jobs.restart(job)
        for kind in FEEDS:
            self._background.submit(partial(self._follow, kind))
        self._background.submit(lambda: self._queue.consume(lambda message: self.services.webhooks.deliver(message)))
        self._background.submit(partial(self._repeat, "sweep", self.services.sweep))
        self._background.submit(partial(self._repeat, "cleanup", self._cleanup))

    def stop(self) -> None:
        self._closing.set()
        self.services.jobs.closing.set()
        self._runner.halt()
        self._queue.wake()
        for kind in FEEDS:
            self._table.watch(kind).set()
        deadline = time.monotonic() + _GRACE_SECONDS
        for workers in (self._background, self._queue.workers, *self._runner.pools.values()):
            workers.wait(deadline - time.monotonic())
        if self._indexing:
            self._indexing.close()
        self.services.close()

    def _run_task(self, payload: dict[str, Any]) -> Any:
        if self._indexing and self._is_heavy(payload["task"], payload["state"].get("job")):
            return self._indexing.run_task(payload)
        return self.services.run_task(payload)

    def _is_heavy(self, task: str, job_id: str | None) -> bool:
        """A small upload is ready before another process would have started."""
        if task.startswith("ingest."):
            return self._ingest_queue(job_id) not in ("", SMALLEST)
        job = self.services.jobs.find(job_id) if job_id and task == "job.step" else None
        return job is not None and job.workflow == "upkeep"

    def _follow(self, kind: str) -> None:
        changed = self._table.watch(kind)

        def drain() -> None:
            while self._table.drain(kind, partial(relay, self._ports)) and not self._closing.is_set():
                pass

        while not self._closing.is_set():
            persist(drain, self._closing)
            changed.wait()
            changed.clear()

    def _repeat(self, name: str, work: Callable[[], object]) -> None:
        """Starts at once, because many processes live for less than the interval."""
        while True:
            try:
                persist(work, self._closing)
            except Exception:
                log.exception("The %s failed.", name)
            if self._closing.wait(SCHEDULES[name]):
                return

    def _cleanup(self) -> None:
        self.services.cleanup()
        self._table.delete_expired(time.time())
        self._runner.forget_old_names(time.time())
        self._database.truncate_log()
