"""Attends to a watch: reports the run that has ended, and starts the one that is due.

A run is made in the transaction that notes it on the watch, and an event in the one that moves the baseline. So
whatever crashes or races, no run is started twice, and no event is lost or repeated.
"""

import time
from functools import partial
from typing import Any

from citewell.access.keys import ApiKey, Keys
from citewell.clock import new_id
from citewell.connectors.jobs import SyncJob
from citewell.errors import CitewellError, Conflict, Forbidden, NotFound, Unauthorized, Unavailable
from citewell.library.files.change_log import last_change, unchanged_since
from citewell.library.files.collections import Collections
from citewell.library.files.jobs import ReprocessJob
from citewell.library.files.store import FileStore, count_files
from citewell.research.runs.run import Run
from citewell.research.runs.service import Idempotency, Runs
from citewell.research.runs.store import RunStore
from citewell.store.collection import EVERYONE, Collection, may_see
from citewell.store.ports import Key, Ports, Write
from citewell.store.records import retrying
from citewell.store.root import guard_write
from citewell.watches.baseline import read_baseline, with_baseline
from citewell.watches.changes import Said, compare, event_data
from citewell.watches.schedule import ON_CHANGE
from citewell.watches.watch import KEY_REFUSED, FileState, Watch
from citewell.webhooks.quotes import Quoting
from citewell.work.events import Event
from citewell.work.jobs import Jobs

_PATIENCE_SECONDS = 900
"""How long past its settling a watch waits for files or a sync that show no sign of life."""
_BUSY_SECONDS = 30
_INDEXING_SECONDS = 10
_CANCELED = CitewellError("The run was canceled.", code="canceled")
_OVERTAKEN = Unavailable("The run, or one of its files, was removed or hidden before it could be reported.")
_NO_FILES = {"answer": "The collection has no files that can be read.", "files": []}


class _Overtaken(Exception):
    """Someone else has started a run of the watch, or edited it."""


class Runner:
    def __init__(self, ports: Ports, keys: Keys, jobs: Jobs, runs: Runs, store: RunStore) -> None:
        self._table = ports.table
        self._keys = keys
        self._jobs = jobs
        self._runs = runs
        self._store = store

    def attend(self, key: Key) -> None:
        while retrying(lambda: self._attend(key)):
            pass

    def key_changed(self, key_id: str) -> None:
        """Resumes the watches that wait for this key, if it may ask their questions again."""

        def resume(key: Key) -> bool:
            watch = Watch.load(self._table, key)
            return watch is not None and watch.awaits_key and self._resume_if_allowed(watch)

        for watch in Watch.scan(self._table, Watch.partition):
            if watch.awaits_key and watch.key_id == key_id:
                retrying(partial(resume, watch.key))

    def _attend(self, key: Key) -> bool:
        """Does one thing, and says whether there may be another."""
        watch, now = Watch.load(self._table, key), time.time()
        if watch and watch.awaits_key:
            return self._resume_if_allowed(watch)
        if watch is None or watch.status != "active":
            return False
        try:
            collection = Collections(self._table).get(watch.collection.full_name)
            if collection.home != watch.collection.home:
                raise NotFound("Its collection was deleted or replaced.")
            if isinstance(owner := self._owner(watch), str):
                self._table.transact(watch.paused(owner).but(awaits_key=True).writes())
                # The key may have been mended just before this was stored.
                return True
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

    def _owner(self, watch: Watch) -> ApiKey | str:
        """The watch's key as it is now, or why it may no longer ask the question."""
        try:
            key = self._keys.by_id(watch.key_id or "")
            watch.require_allowed(key)
        except (Unauthorized, Forbidden) as error:
            return f"{KEY_REFUSED} {error.message}"
        return key

    def _resume_if_allowed(self, watch: Watch) -> bool:
        if isinstance(self._owner(watch), str):
            return False
        # The run that it missed is made up for.
        now = time.time()
        self._table.transact(watch.resumed(now).but(asked_at=now).planned(now).writes())
        return True

    def _start(self, watch: Watch, collection: Collection, owner: ApiKey, now: float) -> bool:
        position, counts = last_change(self._table, collection), count_files(self._table, collection)
        state, is_indexing = (position, counts["ready"]), counts["pending"] or counts["processing"]
        if not watch.is_due(now):
            if watch.quiet_at is None or now < watch.quiet_at:
                return self._rest(watch, now)
            last = watch.quiet_at + _PATIENCE_SECONDS
            if now < last and (is_indexing or self._is_being_filled(collection)):
                self._table.transact(
                    watch.but(wake_at=min(filter(None, (last, watch.asked_at, watch.cron_at)))).writes()
                )
                return False
            if state == watch.seen:
                return self._rest(watch.but(changed_at=None), now)
        elif is_indexing and self._awaits_cited_files(watch, now):
            self._table.transact(watch.but(wake_at=now + _INDEXING_SECONDS).writes())
            return False
        if not counts["ready"]:
            if is_indexing and not watch.baseline_parts:
                return self._rest(watch.attended(now), now)
            if is_indexing:
                raise Conflict("No file is ready yet.", code="collection_not_ready", retryable=True)
            return self._compare(watch.attended(now).but(seen=state), collection, None, _NO_FILES, position)
        idempotency = Idempotency(new_id(watch.id), None)
        self._runs.start(owner, collection, watch.query, idempotency, lambda run: self._noted(watch, run, state))
        return False

    def _awaits_cited_files(self, watch: Watch, now: float) -> bool:
        """A digest is better a little late than without a file that it rests on. A run that was asked for starts."""
        if watch.asked_at or now >= (watch.cron_at or 0) + _PATIENCE_SECONDS:
            return False
        files = FileStore(self._table, watch.collection, EVERYONE).by_paths(list(read_baseline(self._table, watch)))
        return any(file.in_progress for file in files.values())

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
            return self._compare(watch, collection, run, result, position)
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
        self, watch: Watch, collection: Collection, run: Run | None, result: dict[str, Any], position: int
    ) -> bool:
        # A question across files has a table too, but only its answer is watched.
        is_table = result.get("table") and watch.request.get("columns")
        said = Said(result, self._runs.rows(collection, result) if is_table else ())
        before = read_baseline(self._table, watch)
        store = FileStore(self._table, collection, watch.request.get("principals"))
        news, after = compare(watch, before, said, store.by_paths(list(before.keys() | said.cited.keys())), run)
        news = news._replace(
            removed=[path for path in news.removed if self._are_visible(watch, collection, [before[path].file_id])]
        )
        is_news = watch.baseline_parts and (any(news) or watch.when != ON_CHANGE)
        watch, writes = with_baseline(watch, after)
        if is_news:
            watch = watch.but(events=watch.events + 1)
            event = Event(
                # An import keeps a watch's id, so the collection's is what makes the log this watch's own.
                subject=f"{watch.id}@{collection.id}",
                number=watch.events,
                type="watch.changed",
                namespace=collection.namespace,
                collection=collection.name,
                research_id=run.id if run else None,
                data=event_data(watch, result["answer"], news, said.themes),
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

    def _is_being_filled(self, collection: Collection) -> bool:
        filling = (job for job in self._jobs.open() if isinstance(job, SyncJob | ReprocessJob))
        return any(job.target.home == collection.home for job in filling)
