"""What an operator does with connectors, and the start of a sync that is due."""

import time
from typing import Any

from citewell.access.keys import ApiKey
from citewell.connectors.catalog import Sources
from citewell.connectors.connector import (
    DEFAULT_PAGES,
    MOST_EARLIER_LABELS,
    MOST_EARLIER_PREFIXES,
    Connector,
    Options,
    Token,
)
from citewell.connectors.jobs import DisconnectJob, RelabelJob, SyncJob
from citewell.connectors.relabelling import relabel
from citewell.errors import Conflict, NotFound, Unavailable
from citewell.library.files.collections import Collections
from citewell.store.collection import Collection
from citewell.store.ports import Key, Put, Table, Write
from citewell.store.records import Listing, paged, position_in, retrying
from citewell.store.root import guard_write
from citewell.work.jobs import Job, Jobs

MAX_CONNECTORS = 100
_WHAT_IS_COPIED = {"url", *Options.model_fields} - {"every_seconds"}


class Connectors:
    """A key that is limited to some principals knows only of the connectors that it could have made."""

    def __init__(self, table: Table, jobs: Jobs, sources: Sources, patience: float | None) -> None:
        """`patience` is how long a request may take, where there is a limit."""
        self._patience = patience
        self._table = table
        self._jobs = jobs
        self._sources = sources

    def create(self, key: ApiKey, collection: Collection, token: str | None = None, **fields: Any) -> Connector:
        connector = Connector(collection=collection, has_token=bool(token), files_say_granted=True, **fields)
        connector = self._checked(key, connector, collection)

        def attempt() -> None:
            writes = [guard_write(self._table, collection), self._claim_prefix(connector)]
            self._table.transact([*writes, *_token(connector, token), *self._syncing(connector, collection)[1]])

        retrying(attempt)
        return self.get(key, collection, connector.id)

    def get(self, key: ApiKey, collection: Collection, connector_id: str) -> Connector:
        if not key.may_name((connector := Connector.get(self._table, collection, connector_id)).principals or []):
            raise Connector.missing()
        return connector

    def page(self, key: ApiKey, collection: Collection, limit: int, cursor: str | None) -> Listing[Connector]:
        connectors = Connector.within(self._table, collection, position_in(cursor))
        return paged((one for one in connectors if key.may_name(one.principals or [])), limit, lambda one: one.id)

    def update(self, key: ApiKey, collection: Collection, connector_id: str, **changes: Any) -> Connector:
        """A change to what it copies, and resuming it, start a sync in place of any that is under way.

        Other labels are on its files when this returns. A job sees to those that there was no time for.
        """
        sets_token, token = "token" in changes, changes.pop("token", None)

        def attempt() -> Connector:
            writes: list[Write] = [guard_write(self._table, collection)]
            before, now = self.get(key, collection, connector_id), time.time()
            after = _edited(before, before.but(**changes, updated_at=now))
            if sets_token or after.url != before.url:
                after = after.but(has_token=bool(token))
                writes += _token(after, token) or [after.without_token()[1]]
            is_other = sets_token or after.model_dump(include=_WHAT_IS_COPIED) != before.model_dump(
                include=_WHAT_IS_COPIED
            )
            if is_other or (before.status, after.status) == ("paused", "active"):
                after, is_other = self._checked(key, after, collection, resolving=after.url != before.url), True
            if after.root != before.root:
                writes.append(self._claim_prefix(after))
            if is_other or after.status != before.status:
                writes += self._canceling(before)
                after = after.but(job_id=None)
            if after.status == "active" and is_other:
                writes += self._syncing(after.but(paused_reason=None), collection)[1]
            else:
                is_on_time = (after.every_seconds, after.status) == (before.every_seconds, before.status)
                writes += (after if is_on_time else after.scheduled(now)).writes()
                if after.earlier_labels:
                    writes += RelabelJob(collection=collection, connector_id=after.id).started()
            self._table.transact(writes)
            if before.has_token:
                self._table.shred()
            return after

        if (changed := retrying(attempt)).earlier_labels:
            relabel(self._table, collection, changed, self._patience and time.time() + self._patience / 2)
        return self.get(key, collection, connector_id)

    def sync(self, key: ApiKey, collection: Collection, connector_id: str, *, confirms: bool = False) -> Job:
        """One that is under way may have looked at the source already, so it starts over when it ends.

        With `confirms`, it may delete or replace the files that the last sync held back.
        """

        def attempt() -> Job:
            guard, connector = guard_write(self._table, collection), self.get(key, collection, connector_id)
            if confirms:
                if not (connector.last_sync and connector.last_sync.held):
                    raise Conflict("The last sync held nothing back, so there is nothing to confirm.")
                connector = connector.but(confirmed_at=time.time())
            if running := self._open_job(connector):
                again = running.but(again=running.status == "running").put()
                self._table.transact([guard, again, *(connector.writes() if confirms else [])])
                return running
            job, writes = self._syncing(connector, collection)
            self._table.transact([guard, *writes])
            return job

        return retrying(attempt)

    def delete(self, key: ApiKey, collection: Collection, connector_id: str, *, delete_files: bool) -> Job:
        def attempt() -> Job:
            guard, connector = guard_write(self._table, collection), self.get(key, collection, connector_id)
            job = DisconnectJob(
                collection=collection,
                connector_id=connector.id,
                blob=connector.blob,
                delete_files=delete_files,
                audience=key.audience_in(collection),
                connector=None if connector.has_caught_up else connector,
            )
            gone = [connector.delete(), connector.without_token()[1], *self._canceling(connector)]
            self._table.transact([guard, *gone, *job.started()])
            if connector.has_token:
                self._table.shred()
            return job

        return retrying(attempt)

    def attend(self, key: Key) -> None:
        """Its timer has rung."""

        def attempt() -> None:
            connector, now = Connector.load(self._table, key), time.time()
            if connector is None or connector.wake_at is None:
                return None
            if connector.wake_at > now:
                return self._table.transact(connector.writes())
            if self._open_job(connector):
                return self._table.transact(connector.scheduled(now).writes())
            try:
                collection = Collections(self._table).get(connector.collection.full_name)
                if collection.home != connector.collection.home:
                    raise NotFound("Its collection was deleted or replaced.")
                syncing = self._syncing(connector, collection, is_scheduled=True)[1]
                writes = [guard_write(self._table, collection), *syncing]
            except NotFound as error:
                connector, no_token = connector.paused(error.message).without_token()
                writes = [*connector.writes(), no_token]
            except Unavailable:
                writes = connector.but(wake_at=now + 60).writes()
            return self._table.transact(writes)

        retrying(attempt)

    def _checked(
        self, key: ApiKey, connector: Connector, collection: Collection, *, resolving: bool = True
    ) -> Connector:
        key.require_principals(connector.principals or [])
        collection.check_principals(connector.principals)
        self._sources.admit(connector, resolving=resolving)
        return connector.but(max_pages=connector.max_pages or DEFAULT_PAGES) if connector.type == "web" else connector

    def _claim_prefix(self, connector: Connector) -> Write:
        """The write fails if another connector has claimed one since, so no race gives two the same files."""
        turn = Key(connector.collection.partition, "connectors")
        last = (self._table.get(turn) or {}).get("claims")
        others = [other for other in Connector.within(self._table, connector.collection) if other.id != connector.id]
        if len(others) >= MAX_CONNECTORS:
            message = f"A collection has at most {MAX_CONNECTORS} connectors. Delete one first."
            raise Conflict(message, code="too_many_connectors")
        for other in others:
            if other.root.startswith(connector.root) or connector.root.startswith(other.root):
                message = f"prefix: {connector.root} overlaps {other.root}, which the connector {other.id} fills."
                raise Conflict(f"{message} Give each a folder of its own.")
        return Put({**turn._asdict(), "claims": (last or 0) + 1}, {"claims": last})

    def _syncing(
        self, connector: Connector, collection: Collection, *, is_scheduled: bool = False
    ) -> tuple[Job, list[Write]]:
        job = SyncJob(collection=collection, connector_id=connector.id, is_scheduled=is_scheduled)
        return job, [*connector.but(job_id=job.id).scheduled(time.time()).writes(), *job.started()]

    def _open_job(self, connector: Connector) -> Job | None:
        job = self._jobs.find(connector.job_id) if connector.job_id else None
        return job if job and job.is_open else None

    def _canceling(self, connector: Connector) -> list[Write]:
        job = self._open_job(connector)
        return job.ended("canceled").writes(job) if job else []


def _token(connector: Connector, token: str | None) -> list[Write]:
    return [Put(Token(place=connector.token_key, url=connector.url, secret=token).item())] if token else []


def _edited(before: Connector, after: Connector) -> Connector:
    """Its files have the prefix and the labels that it had, until a sync has brought them along."""
    if after.root != before.root:
        after = after.but(earlier_prefixes=tuple({*before.earlier_prefixes, before.root}))
    after = after.but(earlier_labels=before.with_labels_of(after).earlier_labels)
    if len(after.earlier_labels) > MOST_EARLIER_LABELS or len(after.earlier_prefixes) > MOST_EARLIER_PREFIXES:
        raise Conflict("Its files have not caught up with its earlier changes yet. Let it sync first.")
    return after
