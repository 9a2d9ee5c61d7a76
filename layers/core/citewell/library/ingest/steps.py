"""The steps of the ingest workflow, up to the point where the indexer takes over. Each is safe to repeat."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any

from citewell.errors import CitewellError, Failure, Unavailable
from citewell.formats.versions import READER_VERSION
from citewell.library.files.derived import copied, store_document
from citewell.library.files.file import File
from citewell.library.files.intake import Intake
from citewell.library.files.jobs import IngestJob
from citewell.library.files.store import FileStore
from citewell.library.ingest.embedding import embed, with_vectors_if_alike
from citewell.library.ingest.groups import FileGroup, Outcome, group_key
from citewell.library.ingest.parsing import FileParser
from citewell.library.ingest.replies import Paused, Replies
from citewell.models.catalog import Models
from citewell.store.collection import EVERYONE
from citewell.store.packs import PackWriter, read_many
from citewell.store.ports import Ports
from citewell.store.records import delete_all
from citewell.work.budget import Canceled
from citewell.work.jobs import Jobs

_FILES_A_GROUP = 200
_BYTES_A_GROUP = 2**20
_GROUPS_BY_SIZE = 32
_SLOW_TO_EMBED_FROM = 200
_MAX_WARNINGS, _MAX_WARNING_CHARS, _ALL_WARNINGS_CHARS = 10, 300, 1150
_STEP_SECONDS = 60
_MAX_SETBACKS = 6
_PROBE_BYTES = 2**16
SMALLEST = "0"
"""The queue of the smallest uploads."""
_SIZE_CLASSES = (2**14, 2**18, 2**22)
_INTERRUPTED = Unavailable("Processing was interrupted again and again. Reprocess the file, or upload it again.")


class Ingest:
    def __init__(self, ports: Ports, jobs: Jobs, intake: Intake, parser: FileParser, models: Models) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._intake = intake
        self._parser = parser
        self._models = models

    def queue(self, job_id: str) -> str:
        """Jobs of one queue take about as long. Where jobs have to queue, each waits only behind its like."""
        job = self._find(job_id)
        if job is None or not job.is_open:
            return ""
        if job.state.in_place:
            return "outdated"
        files = list(filter(None, FileStore(self._table, job.target, EVERYONE).by_ids(job.state.files)))
        size = bisect_left(_SIZE_CLASSES, sum(file.size for file in files))
        has_scans = any(file.content_type.startswith(("image/", "application/pdf")) for file in files)
        return f"{size} vision" if has_scans and self._models.settings.models.vision_model else str(size)

    def split(self, job_id: str) -> list[dict[str, Any]]:
        job = self._find(job_id)
        if job and job.status == "queued":
            job = self._intake.resume(job)
            files = FileStore(self._table, job.target, EVERYONE).by_ids(job.state.files)
            in_place = job.state.in_place
            work = [file for file in files if file and (file.is_outdated if in_place else file.job_id == job_id)]
            groups = [
                FileGroup(
                    collection=job.target,
                    job_id=job_id,
                    number=number,
                    outcomes=tuple(Outcome(file_id=one.id, revision=one.revision, in_place=in_place) for one in some),
                )
                for number, some in enumerate(_dealt(work))
            ]

            def start(job: IngestJob) -> IngestJob:
                if job.status != "queued":
                    raise Canceled
                job = job.running().but(done=job.total - len(work), state=job.state.but(parts=len(groups)))
                return job if groups else job.ended("succeeded")

            with suppress(Canceled):
                self._jobs.change(job_id, start, lambda: [group.put() for group in groups])
            job = self._find(job_id)
        count = job.state.parts if job and job.is_open else 0
        return [{"job": job_id, "part": number} for number in range(count)]

    def parse(self, job_id: str, number: int) -> bool:
        """Reads the group's files, and says whether some are left for another call."""
        group = self.working(job_id, number)
        if group is None:
            return False
        store = FileStore(self._table, group.collection, EVERYONE)
        outcomes = {outcome.file_id: outcome for outcome in group.outcomes}
        waiting = group.unread[:1] if group.seeks_culprit else group.unread
        if not group.in_place:
            store.update(waiting, lambda one: one.but(status="processing") if outcomes[one.id].is_for(one) else one)
        pack = self._pack(group, is_paid=bool(self._models.settings.models.vision_model))
        budget = self._jobs.budget(job_id, _STEP_SECONDS)
        files = dict(zip(waiting, store.by_ids(waiting), strict=True))
        small = [file.original for file in files.values() if file and file.original and file.size < 2**16]
        read = partial(self._parser.read, self._parser.guards(), read_many(self._blobs, small))
        while waiting and budget.remaining() > 0:
            file_id = waiting.pop(0)
            file, outcome = files[file_id], outcomes[file_id]
            if file is None or not outcome.is_for(file):
                outcomes[file_id] = outcome.model_copy(update={"error": _INTERRUPTED.failure()})
                continue
            if file.is_moving and file.derived and not outcome.in_place:
                kept = {"content_type": file.content_type, "warnings": tuple(file.warnings)}
                outcomes[file_id] = outcome.model_copy(
                    update=kept | {"derived": copied(self._blobs, pack, file.derived)}
                )
                continue
            replies = Replies(self._blobs, f"{group.collection.packs_of(job_id)}replies-{file_id}", _STEP_SECONDS)
            try:
                document = read(file, replies, budget)
            except Paused:
                break
            outcome = outcome.model_copy(update={"reader_version": READER_VERSION})
            if isinstance(document, CitewellError):
                outcomes[file_id] = outcome.model_copy(update={"error": document.failure()})
                continue
            derived = store_document(pack, document)
            if outcome.in_place and file.status == "ready" and file.derived:
                derived = with_vectors_if_alike(self._blobs, pack, derived, document, file.derived)
            made = {
                "derived": derived,
                "content_type": document.content_type,
                "warnings": _fitted(document.warnings),
            }
            outcomes[file_id] = outcome.model_copy(update=made)
        pack.flush()
        group = group.but(outcomes=tuple(outcomes.values()))
        self._table.transact([group.put()])
        return bool(group.unread)

    def is_slow_to_embed(self, job_id: str, number: int) -> bool:
        """Whether the group is parsed, and it is worth making it searchable by keyword meanwhile."""
        job, group = self._find(job_id), self.working(job_id, number)
        if not (job and group) or group.unread or group.in_place:
            return False
        waiting = [one.derived.passages - one.derived.embedded if one.derived else 0 for one in group.outcomes]
        if self._models.settings.models.embedding_model:
            return any(waiting)
        return is_slow_locally(job.total, job.state.parts, waiting)

    def set_aside(self, job_id: str, number: int) -> bool:
        """Parsing used up its retries. Fails the file that is the cause, once known, and says whether any is left."""
        group = self.working(job_id, number)
        if group is None:
            return False
        setbacks = group.setbacks + 1
        failed = group.unread if setbacks >= _MAX_SETBACKS else group.unread[:1] if group.seeks_culprit else []
        outcomes = tuple(
            outcome.model_copy(update={"error": _INTERRUPTED.failure()}) if outcome.file_id in failed else outcome
            for outcome in group.outcomes
        )
        group = group.but(outcomes=outcomes, setbacks=setbacks)
        self._table.transact([group.put()])
        return bool(group.unread)

    def embed(self, job_id: str, number: int) -> bool:
        """Embeds the group's passages, and says whether some are left for another call."""
        group = self.working(job_id, number)
        if group is None:
            return False
        readable = {outcome.file_id: outcome.derived for outcome in group.outcomes if outcome.derived}
        pack = self._pack(group, is_paid=bool(self._models.settings.models.embedding_model))
        if group.in_place and (size := self._models.remote_dimension()):
            # Vectors that were kept are of no use if the endpoint has changed their size since.
            readable = {key: one if one.dimension == size else one.unembedded() for key, one in readable.items()}
        budget = self._jobs.budget(job_id, _STEP_SECONDS)
        progress = embed(self._blobs, pack, readable, self._models, budget, makes_do=True)
        outcomes = tuple(
            done.model_copy(update={"derived": progress.derived.get(done.file_id)}) for done in group.outcomes
        )
        group = group.but(outcomes=outcomes, trouble=progress.error.failure() if progress.error else None)
        # Only a remote model is worth waiting for: a local one that cannot load needs its operator.
        waits = isinstance(progress.error, Unavailable) and bool(self._models.settings.models.embedding_model)
        if progress.is_complete or (progress.error and not waits):
            self._stage(group)
            return False
        self._table.transact([group.put()])
        # Only a call that got nowhere uses up one of the workflow's retries.
        if progress.error and progress.derived == readable:
            raise progress.error
        return True

    def fail(self, job_id: str, number: int) -> None:
        """The workflow's retries ran out. The files that were finished still go on."""
        if group := self.working(job_id, number):
            self._stage(group)

    def abandon(self, job: IngestJob, error: Failure) -> None:
        """Fails the job's unfinished files. Their revision moves on, so what a late worker publishes stays hidden."""

        def give_up(file: File) -> File:
            if file.job_id != job.id or not file.in_progress:
                return file
            return file.but(status="failed", error=error, revision=file.revision + 1)

        FileStore(self._table, job.target, EVERYONE).update(self._intake.resume(job).state.files, give_up)
        delete_all(self._table, job.target.partition, f"part#{job.id}#")

    def _pack(self, group: FileGroup, *, is_paid: bool) -> PackWriter:
        """A step is repeated for as long as the disk is full, so one that pays a model first sees that it can write."""
        folder = group.collection.packs_of(group.job_id)
        if is_paid:
            self._blobs.put(f"{folder}room", bytes(_PROBE_BYTES))
        return PackWriter(self._blobs, folder)

    def _find(self, job_id: str) -> IngestJob | None:
        job = self._jobs.find(job_id)
        return job if isinstance(job, IngestJob) else None

    def working(self, job_id: str, number: int) -> FileGroup | None:
        job = self._find(job_id)
        if job is None or not job.is_open:
            return None
        return FileGroup.load(self._table, group_key(job.target, job_id, number))

    def _stage(self, group: FileGroup) -> None:
        def settled(outcome: Outcome) -> Outcome:
            if outcome.error or (outcome.derived and outcome.derived.embedded == outcome.derived.passages):
                return outcome
            return outcome.model_copy(update={"error": group.trouble or _INTERRUPTED.failure(), "derived": None})

        staged = group.but(
            stage="staged", version=0, outcomes=tuple(map(settled, group.outcomes)), due_at=time.time() + 60
        )
        self._table.transact([group.delete(), staged.put()])


def is_slow_locally(files: int, groups: int, waiting: list[int]) -> bool:
    """For a job of that size, and the passages that each file of one group has yet to have embedded."""
    # Indexing a note of one passage twice adds much to its whole cost.
    are_notes = 2 * files > _FILES_A_GROUP * groups and sum(waiting) < 2 * len(waiting)
    return not are_notes and sum(waiting) >= (1 if groups > 1 else _SLOW_TO_EMBED_FROM)


def _fitted(warnings: list[str]) -> tuple[str, ...]:
    """A group's record holds those of 200 files."""
    cut = [warning[:_MAX_WARNING_CHARS] for warning in warnings[:_MAX_WARNINGS]]
    kept = cut[: bisect_right(list(accumulate(map(len, cut))), _ALL_WARNINGS_CHARS)]
    left = len(warnings) - len(kept)
    return (*kept, f"Warnings not shown: {left:,}.") if left else tuple(kept)


def _dealt(files: list[File]) -> Iterator[list[File]]:
    """Large files get groups of their own, so that they are parsed side by side."""
    room = max(_BYTES_A_GROUP, sum(file.size for file in files) // _GROUPS_BY_SIZE)
    group: list[File] = []
    size = 0
    for file in files:
        if group and (size + file.size > room or len(group) == _FILES_A_GROUP):
            yield group
            group, size = [], 0
        group.append(file)
        size += file.size
    if group:
        yield group
