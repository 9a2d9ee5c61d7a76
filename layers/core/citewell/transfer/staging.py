"""Archives in the blob store: where an export lands, and how one arrives for import, whole or in chunks."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from citewell.clock import new_id
from citewell.errors import Conflict, InvalidRequest, NotFound, TooLarge
from citewell.settings import Settings
from citewell.store.ports import ConditionFailed, Key, Ports, Put
from citewell.store.records import Record, delete_all, retrying, scan
from citewell.transfer.archive import Archive
from citewell.transfer.generations import Generations
from citewell.transfer.jobs import CheckJob, ImportJob, ImportMode
from citewell.transfer.progress import Progress
from citewell.work.jobs import Job

_SESSION_SECONDS = 86_400
KEPT_ORIGINALS = "library/kept/"
"""Where a reset puts the originals that are to outlive their documents."""


class WrongOffset(Conflict):
    def __init__(self, received: int) -> None:
        super().__init__(f"The offset is wrong: {received} bytes have arrived. Send the chunk that starts there.")
        self.received = received


class Session(Record, frozen=True):
    kind = "import_upload"

    id: str
    total_size: int
    received: int = 0
    finished: bool = False

    @property
    def key(self) -> Key:
        return Key(f"import#{self.id}", "session")


def archive_blob(job: Job) -> str:
    return f"exports/{job.id}.zip"


def _folder(upload_id: str) -> str:
    return f"staging/imports/{upload_id}/"


class ImportUploads:
    def __init__(self, settings: Settings, ports: Ports, generations: Generations) -> None:
        self._limit = settings.max_archive_bytes
        self._table = ports.table
        self._blobs = ports.blobs
        self._generations = generations

    def import_whole(self, archive: IO[bytes], mode: ImportMode) -> Job:
        upload_id = new_id("imp")
        with self._blobs.writer(_folder(upload_id) + "archive") as blob:
            shutil.copyfileobj(archive, blob, 2**20)
        return self._generations.start(ImportJob(state=ImportJob.State(upload=upload_id, mode=mode)))

    def start(self, total_size: int) -> Session:
        if total_size > self._limit:
            raise TooLarge(f"total_size is past the limit of {self._limit:,} bytes (CITEWELL_MAX_ARCHIVE_BYTES).")
        session = Session(id=new_id("imp"), total_size=total_size, expires_at=time.time() + _SESSION_SECONDS)
        self._table.transact([session.put()])
        return session

    def append(self, upload_id: str, offset: int, data: bytes) -> int:
        """An S3 part needs more bytes than a Lambda event may have, so each chunk is a blob of its own."""
        blob = _folder(upload_id) + new_id("chunk")

        def attempt() -> int:
            session = self._open(upload_id)
            if offset != session.received:
                raise WrongOffset(session.received)
            if offset + len(data) > session.total_size:
                raise InvalidRequest(f"This chunk ends past total_size, which is {session.total_size} bytes.")
            if data:
                self._blobs.put(blob, data)
                chunk = {"pk": session.key.pk, "sk": f"chunk#{offset:016}", "blob": blob}
                expiry = {"expires_at": int(time.time()) + 2 * _SESSION_SECONDS}
                self._table.transact([session.but(received=offset + len(data)).put(), Put(chunk | expiry)])
            return offset + len(data)

        return retrying(attempt)

    def check(self, upload_id: str) -> Job:
        """It changes nothing, so it takes no lock, and the upload stays open."""
        job = CheckJob(state=CheckJob.State(upload=self._whole(upload_id).id))
        self._table.transact(job.started())
        return job

    def finish(self, upload_id: str, mode: ImportMode) -> Job:
        session = self._whole(upload_id)
        job = self._generations.start(ImportJob(state=ImportJob.State(upload=upload_id, mode=mode)))
        with suppress(ConditionFailed):
            self._table.transact([session.but(finished=True).put()])
        return job

    def abort(self, upload_id: str) -> None:
        with suppress(NotFound):
            self.discard(self._open(upload_id).id)

    @contextmanager
    def archive(self, upload_id: str, progress: Progress) -> Iterator[Archive]:
        whole = _folder(upload_id) + "archive"
        if self._blobs.size(whole) is None:
            with self._blobs.writer(whole) as blob:
                for chunk in scan(self._table, f"import#{upload_id}", "chunk#"):
                    blob.write(self._blobs.get(chunk["blob"]))
                    progress.advance(0)
        with self._blobs.reader(whole) as source:
            yield Archive(source, self._blobs.size(whole) or 0, self._limit)

    def discard_all(self, before: float) -> None:
        """Whatever archives were uploaded by then, whole or in part."""
        for upload_id in {
            blob.key.split("/")[2] for blob in self._blobs.list("staging/imports/") if blob.modified < before
        }:
            self.discard(upload_id)

    def discard(self, upload_id: str) -> None:
        delete_all(self._table, f"import#{upload_id}")
        self._blobs.delete([blob.key for blob in self._blobs.list(_folder(upload_id))])

    def _whole(self, upload_id: str) -> Session:
        session = self._open(upload_id)
        if session.received < session.total_size:
            raise InvalidRequest(
                f"The upload is incomplete: {session.received} of {session.total_size} bytes have arrived."
            )
        return session

    def _open(self, upload_id: str) -> Session:
        session = Session.load(self._table, Key(f"import#{upload_id}", "session"))
        if session is None or session.finished:
            raise NotFound(f"There is no open upload {upload_id}. An upload expires after a day.")
        return session
