"""Finds the files that today's reader would read better, and has them read again, unasked and in place."""

import time
from contextlib import suppress
from functools import partial

from citewell.errors import Conflict, NotFound
from citewell.formats.versions import READER_VERSION
from citewell.library.files.collections import Collections
from citewell.library.files.file import File
from citewell.library.files.jobs import IngestJob, ReprocessJob
from citewell.library.files.store import FileStore, count_files
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Key, Put, Table, Write
from citewell.store.records import retrying
from citewell.store.root import guard_write, read_root
from citewell.work.budget import Budget, Canceled
from citewell.work.jobs import Job, Jobs

FILES_A_BATCH = 25
BATCHES_AT_ONCE = 8
LOOK_SECONDS = 10
HAND_OVER_SECONDS = 12 * 3600
"""Half of the time that a workflow may run."""
_LOOKED = Key("system", "reader")


def find_outdated(store: FileStore, after: str | None, most: int | None = None) -> tuple[list[str], str | None]:
    """Their ids, and the id to go on after if there are `most` or the time is up."""
    found: list[str] = []
    deadline = time.monotonic() + LOOK_SECONDS
    # Hidden files take time too, but the place to go on from is always a file that the audience sees.
    for file in store.in_id_order(after):
        found += [file.id] * file.is_outdated
        if len(found) == most or time.monotonic() > deadline:
            return found, file.id
    return found, None


def start_reprocessing(store: FileStore) -> ReprocessJob:
    """Or gives the job that is at work on the whole collection, so that no model is paid twice."""

    def attempt() -> ReprocessJob:
        guard, last = guard_write(store.table, store.collection), _last_id(store.table, store.collection)
        running = ReprocessJob.load(store.table, Key("jobs", last)) if last else None
        if running and running.is_open and store.audience is EVERYONE:
            return running
        job = ReprocessJob(collection=store.collection, state=ReprocessJob.State(audience=store.audience))
        store.table.transact([guard, *_starting(job, last)])
        return job

    return retrying(attempt)


def reread_outdated(table: Table, jobs: Jobs, *, only_if_new: bool) -> None:
    """Starts a job in each collection that needs one.

    With `only_if_new` it looks when the reader or the library's generation is new. It looks once more when the uploads
    that were under way then have ended, since the release before may have read them.
    """
    root, last = read_root(table), table.get(_LOOKED) or {}
    looked = {**_LOOKED._asdict(), "reader_version": READER_VERSION, "generation": root.generation}
    is_new = not looked.items() <= last.items()
    since = time.time() if is_new else last.get("since")
    is_early = since and any(
        (isinstance(job, IngestJob) and job.created_at < since) or isinstance(job, ReprocessJob) for job in jobs.open()
    )
    if root.frozen or (only_if_new and not is_new and (is_early or not since)):
        return
    for collection in Collections(table).scan():
        if (table.get(_up_to_date(collection)) or {}).get("reader_version") == READER_VERSION:
            continue
        store = FileStore(table, collection, EVERYONE)
        if any(find_outdated(store, None, 1)):
            with suppress(NotFound, Conflict):  # It has been deleted meanwhile.
                start_reprocessing(store)
        else:
            _note_up_to_date(table, collection)
    table.transact([Put(looked | {"since": since} if is_early else looked)])


def _last_job(collection: Collection) -> Key:
    return Key(collection.partition, "job#reprocess")


def _last_id(table: Table, collection: Collection) -> str | None:
    return (table.get(_last_job(collection)) or {}).get("job_id")


def _starting(job: ReprocessJob, after_job: str | None) -> list[Write]:
    pointer = Put({**_last_job(job.target)._asdict(), "job_id": job.id}, {"job_id": after_job})
    return [*job.started(), *([pointer] if job.state.audience is EVERYONE else [])]


def _up_to_date(collection: Collection) -> Key:
    return Key(collection.partition, "reader")


def _note_up_to_date(table: Table, collection: Collection) -> None:
    """Unless a file is on its way, which the release before may have read."""
    counts = count_files(table, collection)
    if not (counts["pending"] or counts["processing"]):
        table.transact([Put({**_up_to_date(collection)._asdict(), "reader_version": READER_VERSION})])


class Reprocessing:
    """Deals the files out to ordinary ingest jobs. Each starts in the transaction that notes it here."""

    def __init__(self, table: Table, jobs: Jobs) -> None:
        self._table = table
        self._jobs = jobs

    def step(self, job: ReprocessJob, budget: Budget) -> bool:
        store = FileStore(self._table, job.target, job.state.audience)
        while budget.remaining() > 0:
            budget.check()
            job = self._without_ended(job)
            state = job.state
            if state.stage == "counting":
                found, after = find_outdated(store, state.after)
                state = state.but(after=after, stage="counting" if after else "queueing")
                job = self._jobs.update(job, state=state, total=job.total + len(found))
            elif state.stage == "queueing" and time.time() > job.created_at + HAND_OVER_SECONDS and job.done:
                job = self._hand_over(job)
            elif state.stage == "queueing" and len(state.batches) < BATCHES_AT_ONCE:
                job = retrying(partial(self._queue, job, store, *find_outdated(store, state.after, FILES_A_BATCH)))
            elif state.batches:
                time.sleep(0.2)
            else:
                # Some may have gone meanwhile, or be left to the next job.
                self._jobs.update(job, total=job.done)
                if not job.total and state.audience is EVERYONE:
                    _note_up_to_date(self._table, job.target)
                return True
        return False

    def _queue(self, job: ReprocessJob, store: FileStore, file_ids: list[str], after: str | None) -> ReprocessJob:
        guard, before = guard_write(self._table, job.target), ReprocessJob.load(self._table, job.key)
        if before is None or not before.is_open:
            raise Canceled
        if before.state != job.state:
            return before
        files: list[File] = [file for file in store.by_ids(file_ids) if file and file.is_outdated]
        state = IngestJob.State(files=tuple(file.id for file in files), in_place=True)
        batch = IngestJob(collection=job.target, total=len(files), state=state)
        batches = (*job.state.batches, batch.id) if files else job.state.batches
        job = before.but(state=job.state.but(after=after, batches=batches, stage="queueing" if after else "waiting"))
        self._table.transact([guard, *job.writes(before), *(batch.started() if files else ())])
        return job

    def _without_ended(self, job: ReprocessJob) -> ReprocessJob:
        found = {batch_id: self._jobs.find(batch_id) for batch_id in job.state.batches}
        if all(batch and batch.is_open for batch in found.values()):
            return job

        def counted(job: ReprocessJob) -> ReprocessJob:
            ended = {each: found[each] for each in job.state.batches if each in found and not _is_open(found[each])}
            batches = list(filter(None, ended.values()))
            failed = sum((batch.result or {}).get("files_failed", batch.total - batch.done) for batch in batches)
            return job.but(
                state=job.state.but(batches=tuple(each for each in job.state.batches if each not in ended)),
                done=job.done + sum(batch.total for batch in batches),
                result=(job.result or {}) | {"files_failed": (job.result or {}).get("files_failed", 0) + failed},
            )

        return self._jobs.change(job.id, counted)

    def _hand_over(self, job: ReprocessJob) -> ReprocessJob:
        """The files that are left are still outdated, so a new job finds them."""
        following = ReprocessJob(collection=job.target, state=ReprocessJob.State(audience=job.state.audience))
        state, result = job.state.but(stage="waiting"), (job.result or {}) | {"next_job_id": following.id}
        return self._jobs.update(
            job, lambda: _starting(following, _last_id(self._table, job.target)), state=state, result=result
        )


def _is_open(job: Job | None) -> bool:
    return job is not None and job.is_open
