"""The steps of a connector's jobs. Each is safe to repeat, and one connector has one worker at a time."""

import hashlib
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from citewell.clock import new_id
from citewell.connectors.catalog import Sources
from citewell.connectors.connector import Connector, LastSync, Tally, Token
from citewell.connectors.copying import Copy
from citewell.connectors.jobs import DisconnectJob, RelabelJob, SyncJob
from citewell.connectors.relabelling import catch_up, relabel
from citewell.connectors.source import Listing, Source, SourceError, Visit
from citewell.errors import CitewellError, Failure, NotFound, Unavailable
from citewell.library.files.change_log import last_change
from citewell.library.files.decisions import file_decisions
from citewell.library.files.intake import Intake
from citewell.library.files.jobs import IngestJob
from citewell.library.files.store import FileStore, count_files
from citewell.store.collection import EVERYONE
from citewell.store.ports import Ports, Table, Write
from citewell.store.records import batched, retrying
from citewell.store.root import guard_write
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs
from citewell.work.leases import lease

_CHECKPOINT_SECONDS = 15
_KEPT = "So nothing was deleted."
_UNSURE = SourceError(f"The source failed while some files were fetched. {_KEPT}", retryable=True)


class Syncing:
    def __init__(self, ports: Ports, jobs: Jobs, intake: Intake, sources: Sources) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._intake = intake
        self._sources = sources

    def sync(self, job: SyncJob, budget: Budget) -> bool:
        return self._alone(job, budget, partial(self._sync, job, budget))

    def disconnect(self, job: DisconnectJob, budget: Budget) -> bool:
        return self._alone(job, budget, partial(self._disconnect, job, budget))

    def relabel(self, job: RelabelJob, budget: Budget) -> bool:
        def work() -> bool:
            connector = Connector.get(self._table, job.target, job.connector_id)
            return catch_up(self._table, job.target, connector, time.time() + budget.remaining())

        return self._alone(job, budget, work)

    def abandon(self, job: SyncJob, error: Failure) -> None:
        retrying(lambda: self._table.transact(_note_end(self._table, job.but(again=False), error)))

    def _alone(self, job: SyncJob | RelabelJob | DisconnectJob, budget: Budget, work: Callable[[], bool]) -> bool:
        """A sync that was canceled may still be storing its last batch."""
        while budget.remaining() > 0:
            with lease(self._table, f"connector#{job.target.home}#{job.connector_id}") as fence:
                if fence:
                    self._admit_the_rest(job)
                    return work()
            budget.check()
            time.sleep(0.1)
        return False

    def _admit_the_rest(self, job: Job) -> None:
        """Files of a batch that a crash cut short would otherwise arrive later, behind this job's back."""
        for other in self._jobs.open():
            if isinstance(other, IngestJob) and other.status == "queued" and other.target.home == job.target.home:
                self._intake.resume(other)

    def _sync(self, job: SyncJob, budget: Budget) -> bool:
        try:
            if not job.state.is_finished and not self._copy(job, budget):
                return False
        except Unavailable:
            raise
        except CitewellError as error:
            self._finish(job, None, self._without_token(job, error.failure()), fails=True)
        self._clear(job)
        return True

    def _copy(self, job: SyncJob, budget: Budget) -> bool:
        guard_write(self._table, job.target)
        connector = Connector.get(self._table, job.target, job.connector_id)
        job.target.check_principals(connector.principals)
        store = FileStore(self._table, job.target, EVERYONE)
        # Before the source is asked, so that its being down cannot hold up taking someone's access away.
        if not catch_up(self._table, job.target, connector, time.time() + budget.remaining()):
            return False
        file_decisions(self._table, job.target)
        token = Token.load(self._table, connector.token_key) if connector.has_token else None
        earlier = Listing.read(self._blobs, connector.blob, connector.source)
        secret = token.secret if token and token.url == connector.url else None
        visit = Visit(connector, secret, self._sources.guard, earlier, budget, self._blobs, job.target.packs_of(job.id))
        with closing(self._sources.open(visit)) as source:
            job, listing = self._list(job, source, visit)
            if not listing.is_done:
                return False
            if not listing.items:
                raise SourceError(**listing.gap) if listing.gap else _empty(listing)
            stamp = self._stamp(connector, listing)
            if stamp == earlier.stamp:
                tally, is_unsure = Tally(unchanged=len(listing.items)), False
            else:
                copy = Copy(job, visit, listing, store, self._intake, self._jobs)
                if not copy.run(source, budget):
                    return False
                tally, is_unsure = copy.tally, copy.is_unsure
        is_whole = not (tally.failed or tally.skipped or tally.held or listing.gap)
        listing.stamp = stamp if is_whole and job.state.after is None else None
        listing.write(self._blobs, connector.blob)
        error = _UNSURE.failure() if is_unsure else None
        if tally.held:
            error = _held(tally.held)
        if listing.gap:
            error = self._without_token(job, listing.gap | {"message": f"{listing.gap['message']} {_KEPT}"})
        self._finish(job, tally, error)
        return True

    def _list(self, job: SyncJob, source: Source, visit: Visit) -> tuple[SyncJob, Listing]:
        listing = Listing.read(self._blobs, job.state.listing, visit.connector.source)
        blob = job.state.listing or visit.scratch + new_id("listing")
        while not listing.is_done:
            source.list(listing, time.time() + min(_CHECKPOINT_SECONDS, visit.budget.remaining()))
            versions = {item.version for item in listing.items.values()}
            listing.refused = {version: why for version, why in visit.earlier.refused.items() if version in versions}
            listing.problems = {name: _hidden(why, visit.token) for name, why in listing.problems.items()}
            listing.write(self._blobs, blob)
            job = self._jobs.update(job, state=job.state.but(listing=blob), total=len(listing.items), message="Listing")
            if visit.budget.remaining() <= 0:
                break
        return job, listing

    def _stamp(self, connector: Connector, listing: Listing) -> str:
        """While this stays the same, no file's record has to be read to know that there is nothing to do."""
        collection = connector.collection
        files = (last_change(self._table, collection), count_files(self._table, collection)["failed"])
        items = sorted((name, item.version) for name, item in listing.items.items())
        return hashlib.sha256(
            repr((connector.updated_at, files, items, listing.problems, listing.declined, listing.gap)).encode()
        ).hexdigest()

    def _finish(self, job: SyncJob, tally: Tally | None, error: Failure | None, *, fails: bool = False) -> None:
        """One write ends the job and tells its connector, unless the job is to start over."""
        ended = job

        def end(current: SyncJob) -> SyncJob:
            nonlocal ended
            counts = tally or current.state.tally
            ended = current.but(
                state=current.state.but(tally=counts, is_finished=True),
                result=counts.model_dump() | {"error": error},
                message=error["message"] if error else "",
            )
            if not current.again:
                ended = ended.ended("failed", error) if fails else ended.ended("succeeded")
            return ended

        self._jobs.change(job.id, end, lambda: _note_end(self._table, ended, error))

    def _clear(self, job: SyncJob) -> None:
        """What a crash leaves here, the next compaction finds."""
        self._blobs.delete([blob.key for blob in self._blobs.list(job.target.packs_of(job.id))])

    def _without_token(self, job: SyncJob, failure: Failure) -> Failure:
        """A server can put anything in an address that it redirects to."""
        connector = Connector.load(self._table, Connector.key_in(job.target, job.connector_id))
        token = connector and Token.load(self._table, connector.token_key)
        return {**failure, "message": _hidden(failure["message"], token.secret if token else None)[:1000]}

    def _disconnect(self, job: DisconnectJob, budget: Budget) -> bool:
        self._blobs.delete([job.blob])
        if job.connector and not relabel(self._table, job.target, job.connector, time.time() + budget.remaining()):
            return False
        store = FileStore(self._table, job.target, job.audience)
        own = [file.id for file in store.in_id_order() if file.is_made_by(job.connector_id)] if job.delete_files else []
        for ids in batched(own, 300):
            job = self._jobs.update(job, total=max(job.total, len(own)), done=job.done + len(ids))
            self._intake.delete(store, ids)
            if budget.remaining() <= 0:
                return False
        return True


def _note_end(table: Table, job: SyncJob, error: Failure | None) -> list[Write]:
    """The writes that show on the connector how this sync went."""
    try:
        connector = Connector.get(table, job.target, job.connector_id)
    except NotFound:
        return []
    times = {"started_at": job.started_at or job.created_at, "completed_at": time.time()}
    last = LastSync(**dict(job.state.tally), **times, job_id=job.id, error=error)
    connector = connector.but(last_sync=last, job_id=job.id if job.is_open and job.again else None)
    return (connector if error else connector.but(earlier_prefixes=())).writes()


def _empty(listing: Listing) -> SourceError:
    cause = "The source has no files, or none that `include` and `exclude` leave."
    if listing.declined:
        cause = f"Every file of the source is left out. {next(iter(listing.declined.values()))}"
    return SourceError(f"{cause} {_KEPT}", code="source_empty")


def _held(files: int) -> Failure:
    message = f"The source no longer has {files:,} of its files. That may be a fault, so they were kept."
    return SourceError(f"{message} If it is right, confirm it.", code="deletion_held", retryable=True).failure()


def _hidden(text: str, token: str | None) -> str:
    return text.replace(token, "…") if token else text
