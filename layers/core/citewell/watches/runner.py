"""Attends to a watch: reports the run that has ended, and starts the one that is due.

A run is made in the transaction that notes it on the watch, and an event in the one that moves the baseline. So
whatever crashes or races, no run is started twice, and no event is lost or repeated.
"""

import time
from typing import Any

from citewell.access.keys import ApiKey, Keys
from citewell.clock import new_id
from citewell.connectors.jobs import SyncJob
from citewell.errors import CitewellError, Conflict, Forbidden, NotFound, Unauthorized, Unavailable
from citewell.library.files.change_log import last_change, unchanged_since
from citewell.library.files.collections import Collections
from citewell.library.files.store import FileStore, count_files
from citewell.research.runs.query import require_privileges
from citewell.research.runs.run import Run
from citewell.research.runs.service import Idempotency, Runs
from citewell.research.runs.store import RunStore
from citewell.store.collection import EVERYONE, Collection, may_see
from citewell.store.ports import Key, Table, Write
from citewell.store.records import retrying
from citewell.store.root import guard_write
from citewell.watches.baseline import read_baseline, with_baseline
from citewell.watches.changes import cited_in, event_data
from citewell.watches.schedule import ON_CHANGE
from citewell.watches.watch import FileState, Watch
from citewell.webhooks.quotes import Quoting
from citewell.work.events import Event
from citewell.work.jobs import Jobs

_PATIENCE_SECONDS = 900
"""How long past its settling a watch waits for files or a sync that show no sign of life."""
_BUSY_SECONDS = 30
_CANCELED = CitewellError("The run was canceled.", code="canceled")
_OVERTAKEN = Unavailable("The run, or one of its files, was removed or hidden before it could be reported.")
_NO_FILES = {"answer": "The collection has no files that can be read.", "files": []}


class _Overtaken(Exception):
    """Someone else has started a run of the watch, or edited it."""


class Runner:
    def __init__(self, table: Table, keys: Keys, jobs: Jobs, runs: Runs, store: RunStore) -> None:
        self._table = table
        self._keys = keys
        self._jobs = jobs
        self._runs = runs
        self._store = store

    def attend(self, key: Key) -> None:
        while retrying(lambda: self._attend(key)):
            pass

    def _attend(self, key: Key) -> bool:
        """Does one thing, and says whether there may be another."""
        watch, now = Watch.load(self._table, key), time.time()
        if watch is None or watch.status != "active":
            return False
        try:
            collection = Collections(self._table).get(watch.collection.full_name)
            if collection.home != watch.collection.home:
                raise NotFound("Its collection was deleted or replaced.")
            owner = self._owner(watch, collection)
            return (self._report if watch.is_running else self._start)(watch, collection, owner, now)
        except _Overtaken:
            return True
        except CitewellError as error:
            if error.retryable:
                later = watch.but(error=error.failure(), wake_at=now + max(error.retry_after or 0, _BUSY_SECONDS))
                self._table.transact(later.writes())
            else:
                self._table.transact(watch.paused(error.message).writes())
            return False

    def _owner(self, watch: Watch, collection: Collection) -> ApiKey:
        """The watch's key as it is now, if it may still ask the question."""
        try:
            key = self._keys.by_id(watch.key_id or "")
            if not key.sees(collection):
                raise Forbidden("It no longer reaches this collection.")
            require_privileges(key, watch.request)
            key.require_principals(watch.request.get("principals") or [])
        except (Unauthorized, Forbidden) as error:
            raise Forbidden(f"The watch's key may no longer ask this. {error.message}") from None
        return key

    def _start(self, watch: Watch, collection: Collection, owner: ApiKey, now: float) -> bool:
        position, counts = last_change(self._table, collection), count_files(self._table, collection)
        state, is_indexing = (position, counts["ready"]), counts["pending"] or counts["processing"]
        if not watch.is_due(now):
            if watch.quiet_at is None or now < watch.quiet_at:
                return self._rest(watch, now)
            if now < (last := watch.quiet_at + _PATIENCE_SECONDS) and (is_indexing or self._is_syncing(collection)):
                self._table.transact(
                    watch.but(wake_at=min(filter(None, (last, watch.asked_at, watch.cron_at)))).writes()
                )
                return False
            if state == watch.seen:
                return self._rest(watch.but(changed_at=None), now)
        if not counts["ready"]:
            if not watch.baseline_parts:
                return self._rest(watch.attended(now), now)
            if is_indexing:
                raise Conflict("No file is ready yet.", code="collection_not_ready", retryable=True)
            return self._compare(watch.attended(now).but(seen=state), collection, None, _NO_FILES, position)
        idempotency = Idempotency(new_id(watch.id), None)
        self._runs.start(owner, collection, watch.query, idempotency, lambda run: self._noted(watch, run, state))
        return False

    def _noted(self, watch: Watch, run: Run, state: FileState) -> list[Write]:
        guard, current, now = guard_write(self._table, run.collection), Watch.load(self._table, watch.key), time.time()
        steady = {"last_run_id", "updated_at", "status"}
        if current is None or current.model_dump(include=steady) != watch.model_dump(include=steady):
            raise _Overtaken
        heard_since = current.changed_at if current.changed_at != watch.changed_at else None
        started = current.started(run.id, state, now).but(changed_at=heard_since if watch.when == ON_CHANGE else None)
        return [guard, *started.planned(now).writes()]

    def _report(self, watch: Watch, collection: Collection, owner: ApiKey, now: float) -> bool:
        run = self._store.find(watch.last_run_id or "")
        if run and not run.is_final:
            return self._rest(watch, now)
        position = last_change(self._table, collection)
        if run and run.status != "succeeded":
            error = run.error or _CANCELED.failure()
        elif run and (result := self._showable(watch, collection, owner, run)):
            return self._compare(watch, collection, run.id, result, position)
        else:
            error = _OVERTAKEN.failure()
        self._table.transact(watch.failed(error, now).planned(now).writes())
        return True

    def _showable(self, watch: Watch, collection: Collection, owner: ApiKey, run: Run) -> dict[str, Any] | None:
        """A cluster key may read more than the watch's principals, and the event goes to their eyes."""
        try:
            result = self._runs.quotes(owner, collection, run)
        except NotFound:
            return None
        return result if self._are_visible(watch, collection, result["files"]) else None

    def _are_visible(self, watch: Watch, collection: Collection, file_ids: list[str]) -> bool:
        if collection.access_control == "none":
            return True
        holders = FileStore(self._table, collection, EVERYONE).principals_of(file_ids)
        return all(may_see(watch.request.get("principals") or [], principals) for principals in holders)

    def _compare(
        self, watch: Watch, collection: Collection, run_id: str | None, result: dict[str, Any], position: int
    ) -> bool:
        cited, before = cited_in(result), read_baseline(self._table, watch)
        added = [file for path, file in cited.items() if path not in before]
        removed = [path for path, file_id in before.items() if path not in cited]
        removed = [path for path in removed if self._are_visible(watch, collection, [before[path]])]
        is_news = watch.baseline_parts and (added or removed or watch.when != ON_CHANGE)
        watch, writes = with_baseline(watch, {path: file["file_id"] for path, file in cited.items()})
        if is_news:
            watch = watch.but(events=watch.events + 1)
            event = Event(
                # An import keeps a watch's id, so the collection's is what makes the log this watch's own.
                subject=f"{watch.id}@{collection.id}",
                number=watch.events,
                type="watch.changed",
                namespace=collection.namespace,
                collection=collection.name,
                research_id=run_id,
                data=event_data(watch, result["answer"], added, removed),
            )
            # No file may have been hidden or erased since it was looked at.
            writes += [
                event.put(),
                Quoting.of_event(event, result["files"]).put(),
                unchanged_since(collection, position),
            ]
        done = watch.but(is_running=False, error=None, failures=0).planned(time.time())
        self._table.transact([guard_write(self._table, collection), *done.writes(), *writes])
        return True

    def _rest(self, watch: Watch, now: float) -> bool:
        self._table.transact(watch.planned(now).writes())
        return False

    def _is_syncing(self, collection: Collection) -> bool:
        return any(isinstance(job, SyncJob) and job.target.home == collection.home for job in self._jobs.open())
