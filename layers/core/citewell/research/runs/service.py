"""Starts, reads and cancels runs, and ends the ones that nothing else will."""

import hashlib
import json
import random
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from citewell import shapes
from citewell.access.keys import ApiKey
from citewell.access.overrides import read_overrides
from citewell.access.prompt_guard import query_is_injection
from citewell.errors import Conflict, InvalidRequest, ModelError, NotFound, RateLimited, Unavailable
from citewell.library.files.change_log import read_manifest
from citewell.library.files.departures import Erased, being_erased
from citewell.library.files.store import FileStore, count_files
from citewell.models.catalog import Models
from citewell.research.modes.catalog import MODES
from citewell.research.modes.table.rows import Rows
from citewell.research.plans.columns import require_room
from citewell.research.runs.disclosure import files_in, is_withheld, may_start
from citewell.research.runs.preview import read_preview
from citewell.research.runs.query import Query, may_use
from citewell.research.runs.run import RESTART_SECONDS, STOPPED, Run, Status
from citewell.research.runs.store import RunStore, launch_of, no_such_run
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Key, Ports, Write
from citewell.store.records import Listing, Record, paged, position_in, retrying
from citewell.work.budget import Budget, OutOfTime

_IDEMPOTENCY_SECONDS = 86_400
_INLINE_REQUEST_BYTES = 8192
_GUARD_SECONDS = 20


class Idempotency(NamedTuple):
    key: str
    body: Any
    """The request as a JSON value."""


class Started(Record, frozen=True):
    """Which run an idempotency key made, and from what body."""

    kind = "idempotency"

    scope: str
    fingerprint: str
    run_id: str

    @property
    def key(self) -> Key:
        return Key(f"idempotency#{self.scope}", "idempotency")


def _digest(value: Any) -> str:
    # 1 and 1.0 are the same JSON value.
    plain = json.loads(json.dumps(value), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


class Runs:
    def __init__(self, ports: Ports, store: RunStore, models: Models) -> None:
        self._ports = ports
        self._table = ports.table
        self._store = store
        self._models = models
        self._settings = models.settings

    def start(
        self,
        key: ApiKey,
        collection: Collection,
        query: Query,
        idempotency: Idempotency | None,
        joined: Callable[[Run], Sequence[Write]] = lambda _: (),
        *,
        held: bool = False,
    ) -> Run:
        """With no idempotency key and not `held`, it is an Answer. What `joined` gives is written with the new run."""
        query.require_available(self._settings)
        query.scope_in(collection)
        request = query.model_dump_json().encode()
        run = Run(
            key_id=key.id,
            collection=collection,
            query=query.query,
            mode=query.mode,
            allowed_modes=[name for name, mode in MODES.items() if query.mode == "auto" and may_use(key, mode)],
            request=Query(**dict(query)) if len(request) <= _INLINE_REQUEST_BYTES else None,
            sent=sorted(query.model_fields_set),
            seconds=query.seconds(self._settings, MODES[query.mode]),
            awaited=idempotency is None and not held,
            held=held,
        )
        claim = idempotency and Started(
            scope=_digest([key.id, collection.full_name, idempotency.key]),
            fingerprint=_digest(idempotency.body),
            run_id=run.id,
            expires_at=time.time() + _IDEMPOTENCY_SECONDS,
        )
        checked = False

        def attempt() -> Run:
            nonlocal checked
            # Read before the idempotency record, so that a twin request's slot is never seen without its record.
            active = self._store.active()
            also: list[Write] = []
            if claim:
                item = self._table.get(claim.key)
                earlier = Started.of(item) if item else None
                if earlier and not earlier.expired and (replayed := self._store.find(earlier.run_id)):
                    if earlier.fingerprint != claim.fingerprint:
                        message = "This Idempotency-Key was used with a different body. Use a new key for a new run."
                        raise Conflict(message, code="idempotency_conflict")
                    return replayed
                also.append(claim.but(version=earlier.version if earlier else 0).put())
            if not checked:
                counts = count_files(self._table, collection)
                may_be_early = query.early and counts["processing"] and not MODES[query.mode].covers_every_file
                if not (may_be_early and read_manifest(self._table, collection).refs):
                    require_ready(counts)
                # Only the index can count a narrower scope quickly, so there the run itself refuses.
                if query.columns and not (query.query or query.filter or query.principals):
                    require_room(counts["ready"], len(query.columns))
                self._guard(query.wording)
            slot = self._free_slot(key, run, active)
            if not checked and run.request is None:
                self._ports.blobs.put(run.folder + "request", request)
            checked = True
            return self._store.create(run.but(slot=slot), *also, *joined(run))

        return retrying(attempt)

    def get(self, key: ApiKey, collection: Collection, run_id: str, *, awaited: bool = False) -> Run:
        run = self._store.find(run_id)
        is_here = run and run.collection.full_name == collection.full_name and run.awaited == awaited
        if run and is_here and self._may_read(key, run):
            return run
        raise no_such_run(run_id)

    def result(self, key: ApiKey, collection: Collection, run: Run) -> dict[str, Any]:
        """The stored result with the run's request, or only `withheld` when this key may no longer see its quotes."""
        request, result = self._store.request(run), self._store.result(run)
        if self._quotes_erased(collection, run, being_erased(self._table, collection)):
            raise no_such_run(run.id)
        if result and is_withheld(self._table, key, collection, request, result):
            return {"withheld": True}
        if result.get("table"):
            result = result | {"table": self.rows(collection, result).table()}
        sent = set(run.sent or request.model_dump(exclude_defaults=True))
        return result | {"request": request.model_dump(mode="json", include=sent, exclude={"query_image": {"data"}})}

    def rows(self, collection: Collection, result: dict[str, Any]) -> Rows:
        """Of a result that the caller may read, and so with its files' corrections."""
        return Rows(self._ports.blobs, result, FileStore(self._table, collection, EVERYONE))

    def show(self, key: ApiKey, collection: Collection, run: Run) -> shapes.Run:
        return run.shown(shapes.Run, self.result(key, collection, run))

    def quotes(self, key: ApiKey, collection: Collection, run: Run) -> dict[str, Any]:
        """The result, for a reply that is nothing without it."""
        if (result := self.result(key, collection, run)).get("withheld"):
            raise NotFound("This answer is withheld: it quotes a file that has since been hidden from its principals.")
        return result

    def preview(self, collection: Collection, run: Run) -> list[dict[str, Any]]:
        files = FileStore(self._table, collection, self._store.request(run).principals)
        return read_preview(self._ports.blobs, run, files)

    def await_again(self, run: Run, *, renew: bool) -> Run:
        """An Answer as it is now. `renew` says that its caller is still waiting."""
        if renew:
            self._store.keep_waiting(run.id)
        return self._store.find(run.id) or run.finish("canceled", time.time())

    def page(
        self,
        key: ApiKey,
        collection: Collection,
        status: Status | None,
        limit: int,
        cursor: str | None,
        mode: str | None,
    ) -> Listing[Run]:
        owner = None if key.is_cluster_key else key.id
        runs = self._store.newest_first(
            collection.full_name, owner, position_in(cursor), 500 if status or mode else limit + 1
        )
        erased = being_erased(self._table, collection)
        wanted = (
            run
            for run in runs
            if status in (None, run.status) and mode in (None, run.mode) and self._may_read(key, run)
        )
        return paged(
            (run for run in wanted if not self._quotes_erased(collection, run, erased)), limit, lambda run: run.id
        )

    def delete(self, run: Run) -> None:
        if not run.is_final:
            raise Conflict(f"This run is {run.status}. Cancel it, or wait until it has ended.", retryable=True)
        self._store.forget(run)

    def cancel(self, run: Run) -> Run:
        return self._store.change(run.id, Run.request_cancel) or run

    def cancel_all(self, outside: str | None = None) -> int:
        """Ends active runs now, except those on the generation `outside`. Their stages notice, and stop."""
        active = [run.id for run in self._store.active_runs() if run.collection.generation != outside]
        for run_id in active:
            self._store.change(run_id, lambda run, now: run.finish("canceled", now))
        return len(active)

    def give_up(self, run_id: str) -> None:
        self._store.change(run_id, lambda run, now: run.ended_if_due(now).fail(run.trouble or STOPPED, now))

    def overdue(self, run: Run) -> None:
        def look(run: Run, now: float) -> Run:
            run = run.ended_if_due(now)
            return run.but(due_at=now + RESTART_SECONDS) if run.status == "queued" else run

        current, launch = self._store.change(run.id, look), launch_of(run)
        if current and current.status == "queued":
            self._ports.workflows.start(launch.workflow, launch.name, launch.state)
        elif current and current.is_final:
            self._ports.workflows.stop(launch.workflow, launch.name)

    def _may_read(self, key: ApiKey, run: Run) -> bool:
        if key.is_cluster_key and key.allowed_principals is None:
            return True
        return (key.is_cluster_key or run.key_id == key.id) and may_start(key, self._store.request(run))

    def _quotes_erased(self, collection: Collection, run: Run, erased: list[Erased]) -> bool:
        """Such a run is gone from the moment of the request, although the erasure job deletes it a little later."""
        if not (erased and run.is_final):
            return False
        try:
            quoted = files_in(self._store.result(run), self._table, collection) if run.result else []
            quoted += [file_id for turn in self._store.request(run).history or () for file_id in turn.file_ids or ()]
        except NotFound:
            return True
        return any(file.file_id in quoted for file in erased)

    def _free_slot(self, key: ApiKey, run: Run, active: dict[str, str]) -> str:
        """A capped key has numbered slots, each taken by a conditional write, so a race cannot pass the cap."""
        if len(active) >= self._settings.max_active_runs:
            raise RateLimited("The cluster has as many active runs as CITEWELL_MAX_ACTIVE_RUNS allows.", retry_after=5)
        if key.max_active_runs is None:
            return f"{key.id}#{run.id}"
        taken = {slot for slot in active if slot.startswith(f"{key.id}#")}
        if len(taken) >= key.max_active_runs:
            message = f"This key may have {key.max_active_runs} active runs. Wait for one to end, or cancel it."
            raise RateLimited(message, retry_after=5)
        numbers = range(min(key.max_active_runs, len(taken) + 64))
        return random.choice([slot for number in numbers if (slot := f"{key.id}#{number}") not in taken])

    def _guard(self, query: str) -> None:
        chat = self._models.chat() if read_overrides(self._table, self._settings).prompt_guard else None
        try:
            flagged = chat is not None and query_is_injection(chat, query, Budget(time.time() + _GUARD_SECONDS))
        except (OutOfTime, ModelError) as error:
            raise Unavailable(f"The prompt guard's model gave no verdict. {error}".strip()) from None
        if flagged:
            raise InvalidRequest("query: the prompt guard took this for an attempt to instruct the model. Reword it.")


def require_ready(files: dict[str, int]) -> None:
    if files["ready"]:
        return
    if files["pending"] or files["processing"]:
        raise Conflict("No file is ready yet. Wait for processing.", code="collection_not_ready", retryable=True)
    if files["failed"]:
        raise Conflict("Every file failed. Read their errors, and correct them.", code="collection_not_ready")
    raise Conflict("The collection has no files. Upload some first.", code="collection_empty")
