"""Stores runs. Each change is one transaction with its events, its credits and the lists that the run is on."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from citewell.access.usage import book_credits, settle_credits
from citewell.errors import NotFound
from citewell.research.runs.query import Query
from citewell.research.runs.run import Run, folder_of, run_key
from citewell.settings import Settings
from citewell.store.ports import ABSENT, Add, BlobMissing, ConditionFailed, Delete, Key, Ports, Put, Write
from citewell.store.records import batched, retrying, scan
from citewell.store.release import require_format
from citewell.work.events import Event, Launch

RESULT_FORMAT = 3
_ACTIVE, _ENDED = "open#runs", "ended#runs"
_WAITER_SECONDS = 20


def no_such_run(run_id: str) -> NotFound:
    return NotFound(f"There is no run {run_id} for this key. Runs are deleted some time after they end.")


def launch_of(run: Run) -> Launch:
    return Launch(workflow="research", name=run.id, state={"run": run.id})


class RunStore:
    def __init__(self, settings: Settings, ports: Ports) -> None:
        self._retention = settings.retention_seconds
        self._table = ports.table
        self._blobs = ports.blobs

    def find(self, run_id: str) -> Run | None:
        run = Run.load(self._table, run_key(run_id))
        return run if run and self._is_kept(run) else None

    def create(self, run: Run, *also: Write) -> Run:
        run, writes = self._writes(None, run)
        writes += [launch_of(run).put(), Put({"pk": _ACTIVE, "sk": run.slot, "run_id": run.id}, ABSENT)]
        writes += [Put({**key._asdict(), "run_id": run.id}) for key in _listings(run)]
        self._table.transact([*writes, *([_waiter(run.id)] if run.awaited or run.held else []), *also])
        return run

    def change(self, run_id: str, change: Callable[[Run, float], Run], *also: Write) -> Run | None:
        """Applies a rule to the run as it is now. With `also`, a failed condition is left to the caller to retry."""

        def attempt() -> Run | None:
            before = self.find(run_id)
            if before is None or before.is_final or (after := change(before, time.time())) == before:
                return before
            after, writes = self._writes(before, after)
            self._table.transact([*writes, *also])
            return after

        return attempt() if also else retrying(attempt)

    def tally(self, run_id: str, part: str, done: int, total: int) -> None:
        """Each part of a run counts its own cells, in an item that no transaction contends for."""
        counted = {f"done by {part}": done, "expires_at": int(time.time()) + 86_400}
        item = self._table.add(Add(Key(run_key(run_id).pk, "tally"), {"reports": 1}, counted))
        done = sum(count for name, count in item.items() if name.startswith("done by "))
        self.change(run_id, lambda run, now: run.count_cells(done, total, now))

    def request(self, run: Run) -> Query:
        return run.request or Query.model_validate_json(self._read(run, run.folder + "request"))

    def result(self, run: Run) -> dict[str, Any]:
        if run.result is None:
            return {}
        result: dict[str, Any] = json.loads(self._read(run, run.result))
        require_format("A stored answer", result["format"], RESULT_FORMAT)
        return result

    def active(self) -> dict[str, str]:
        """The ids of runs that have not ended, by their slots."""
        return {item["sk"]: item["run_id"] for item in scan(self._table, _ACTIVE)}

    def active_runs(self) -> list[Run]:
        return [Run.of(item) for item in self._table.get_many(list(map(run_key, self.active().values()))) if item]

    def newest_first(self, full_name: str, key_id: str | None, before: str | None, page: int) -> Iterator[Run]:
        prefix = f"{key_id or 'all'}#"
        entries = scan(
            self._table, f"runs#{full_name}", prefix, after=before and prefix + before, descending=True, page=page
        )
        for some in batched(entries, page):
            items = self._table.get_many([run_key(entry["run_id"]) for entry in some])
            yield from (run for item in items if item and self._is_kept(run := Run.of(item)))

    def last_query_at(self) -> float | None:
        ended = [item["completed_at"] for item in self._table.query(_ENDED, limit=1, descending=True).items]
        return max([*ended, *(run.created_at for run in self.active_runs())], default=None)

    def keep_waiting(self, run_id: str) -> None:
        """On AWS a caller's disconnect is invisible, so an Answer lives only while its caller renews this."""
        self._table.transact([_waiter(run_id)])

    def is_abandoned(self, run: Run) -> bool:
        if not (run.awaited or run.held):
            return False
        waiter = self._table.get(Key(run.key.pk, "waiter"))
        return waiter is None or bool(waiter["until"] < time.time())

    def forget(self, run: Run) -> None:
        """Deletes an ended run. It stays on the list of ended runs, so the cleanup finds what a crash here leaves."""
        writes: list[Write] = [run.delete(), *map(Delete, _listings(run))]
        writes += [Delete(Key(run.key.pk, name)) for name in ("waiter", "tally")]
        writes += settle_credits(run.key_id, run.id, run.usage["credits"]) if run.usage else []
        with suppress(ConditionFailed):
            self._table.transact(writes)
        self._delete_blobs(run.id)

    def forget_expired(self) -> int:
        cutoff, count = time.time() - self._retention, 0
        for entry in takewhile(lambda entry: entry["completed_at"] <= cutoff, scan(self._table, _ENDED)):
            if run := Run.load(self._table, run_key(entry["run_id"])):
                self.forget(run)
                count += 1
            else:
                self._delete_blobs(entry["run_id"])
            self._table.transact([Delete(Key(_ENDED, entry["sk"]))])
        return count

    def ended_since(self, full_name: str, since: float) -> Iterator[Run]:
        """In the order in which they ended, also those that have expired."""
        for entries in batched(scan(self._table, _ENDED, after=f"{since:017.6f}"), 100):
            items = self._table.get_many([run_key(entry["run_id"]) for entry in entries])
            yield from (run for item in items if item and (run := Run.of(item)).collection.full_name == full_name)

    def drop_rounds(self, run: Run) -> None:
        self._blobs.delete([blob.key for blob in self._blobs.list(run.rounds_folder)])

    def _delete_blobs(self, run_id: str) -> None:
        self._blobs.delete([blob.key for blob in self._blobs.list(folder_of(run_id))])

    def _read(self, run: Run, blob: str) -> bytes:
        try:
            return self._blobs.get(blob)
        except BlobMissing:
            raise no_such_run(run.id) from None

    def _is_kept(self, run: Run) -> bool:
        return run.completed_at is None or time.time() < run.completed_at + self._retention

    def _writes(self, before: Run | None, run: Run) -> tuple[Run, list[Write]]:
        where = run.collection
        events = [
            Event(
                subject=run.id,
                number=number,
                type=event_type,
                namespace=where.namespace,
                collection=where.name,
                research_id=run.id,
                data=data,
            )
            for number, (event_type, data) in enumerate(run.events_since(before), run.events + 1)
        ]
        run = run.but(events=run.events + len(events))
        writes: list[Write] = [run.put(), *(event.put() for event in events)]
        if run.completed_at is not None:
            ended = {"pk": _ENDED, "sk": f"{run.completed_at:017.6f}#{run.id}"}
            writes += [
                Delete(Key(_ACTIVE, run.slot)),
                Put(ended | {"run_id": run.id, "completed_at": run.completed_at}),
            ]
        if run.usage:
            writes.append(book_credits(run.key_id, run.id, run.usage["credits"]))
        return run.stored(), writes


def _listings(run: Run) -> Sequence[Key]:
    owners = () if run.awaited else ("all", run.key_id)
    return [Key(f"runs#{run.collection.full_name}", f"{owner}#{run.id}") for owner in owners]


def _waiter(run_id: str) -> Put:
    until = time.time() + _WAITER_SECONDS
    return Put({"pk": run_key(run_id).pk, "sk": "waiter", "until": until, "expires_at": int(until) + 86_400})
