"""What an operator does with watches."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from citewell.access.keys import ApiKey
from citewell.errors import Conflict, Unavailable
from citewell.research.runs.query import Query
from citewell.research.runs.run import Run
from citewell.research.runs.store import RunStore
from citewell.settings import Settings
from citewell.store.collection import Collection
from citewell.store.ports import Table, Write
from citewell.store.records import Listing, paged, position_in, retrying
from citewell.store.root import guard_write
from citewell.watches.baseline import with_baseline
from citewell.watches.runner import Runner
from citewell.watches.watch import Watch, as_sent

MAX_WATCHES = 100


class Watches:
    """A key that is limited to some principals knows only of the watches that it could have made."""

    def __init__(self, settings: Settings, table: Table, runner: Runner, runs: RunStore) -> None:
        self._settings = settings
        self._table = table
        self._runner = runner
        self._runs = runs

    def create(self, key: ApiKey, collection: Collection, request: Query, **fields: Any) -> Watch:
        self._check(key, collection, request)
        if sum(1 for _ in Watch.within(self._table, collection)) >= MAX_WATCHES:
            message = f"A collection has at most {MAX_WATCHES} watches. Delete one first."
            raise Conflict(message, code="too_many_watches")
        now = time.time()
        watch = (
            Watch(collection=collection, key_id=key.id, request=as_sent(request), **fields).resumed(now).planned(now)
        )
        retrying(lambda: self._table.transact([guard_write(self._table, collection), *watch.writes()]))
        return self._attended(watch)

    def get(self, key: ApiKey, collection: Collection, watch_id: str) -> Watch:
        if not _is_for(key, watch := Watch.get(self._table, collection, watch_id)):
            raise Watch.missing()
        return watch

    def page(self, key: ApiKey, collection: Collection, limit: int, cursor: str | None) -> Listing[Watch]:
        watches = Watch.within(self._table, collection, position_in(cursor))
        return paged((watch for watch in watches if _is_for(key, watch)), limit, lambda watch: watch.id)

    def update(self, key: ApiKey, collection: Collection, watch_id: str, **changes: Any) -> Watch:
        """Whoever resumes a watch or gives it another request is the key that it runs as from then on."""
        request, status = changes.pop("request", None), changes.pop("status", None)

        def change(before: Watch, now: float) -> tuple[Watch, list[Write]]:
            watch, writes = before.but(**changes), list[Write]()
            is_active = (status or before.status) == "active"
            is_new_question = request is not None and as_sent(request) != before.request
            if is_new_question:
                # Against the old question's files, every file would be news.
                watch, writes = with_baseline(watch.but(request=as_sent(request), seen=None, error=None), None)
                watch = watch.paused(before.paused_reason)
            if is_new_question or (is_active and watch.status == "paused"):
                self._check(key, collection, watch.query)
                watch = watch.but(key_id=key.id)
            if not is_active:
                # Once a person has paused it, only a person resumes it.
                return watch.paused(watch.paused_reason).but(awaits_key=watch.awaits_key and not status), writes
            if watch.status == "paused" or (watch.when, watch.timezone) != (before.when, before.timezone):
                watch = watch.resumed(now)
            return watch, writes

        return self._change(key, collection, watch_id, change)

    def run_now(self, key: ApiKey, collection: Collection, watch_id: str) -> Watch:
        """If a run is under way, another follows it."""

        def change(watch: Watch, now: float) -> tuple[Watch, list[Write]]:
            if watch.status == "paused":
                message = f'The watch is paused. PATCH its status to "active" first. {watch.paused_reason or ""}'
                raise Conflict(message.strip(), code="watch_paused")
            return watch.but(asked_at=now), []

        return self._change(key, collection, watch_id, change)

    def delete(self, key: ApiKey, collection: Collection, watch_id: str) -> None:
        def attempt() -> Watch:
            guard, watch = guard_write(self._table, collection), self.get(key, collection, watch_id)
            self._table.transact([guard, watch.delete(), *with_baseline(watch, None)[1]])
            return watch

        if (watch := retrying(attempt)).is_running and watch.last_run_id:
            self._runs.change(watch.last_run_id, Run.request_cancel)

    def _change(
        self,
        key: ApiKey,
        collection: Collection,
        watch_id: str,
        change: Callable[[Watch, float], tuple[Watch, list[Write]]],
    ) -> Watch:
        def attempt() -> Watch:
            guard, now = guard_write(self._table, collection), time.time()
            watch, writes = change(self.get(key, collection, watch_id), now)
            watch = watch if watch.is_running else watch.planned(now)
            self._table.transact([guard, *watch.but(updated_at=now).writes(), *writes])
            return watch

        return self._attended(retrying(attempt))

    def _attended(self, watch: Watch) -> Watch:
        """So that the reply names the run. The watch is stored by now, and its timer would do the same."""
        with suppress(Unavailable):
            self._runner.attend(watch.key)
            return Watch.load(self._table, watch.key) or watch
        return watch

    def _check(self, key: ApiKey, collection: Collection, request: Query) -> None:
        key.require_principals(request.principals or [])
        request.require_available(self._settings)
        request.scope_in(collection)


def _is_for(key: ApiKey, watch: Watch) -> bool:
    return key.may_name(watch.request.get("principals") or [])
