"""Fills one collection of a generation that is not live yet."""

import hashlib
from typing import NamedTuple

from citewell.formats.catalog import LIMITS
from citewell.library.files.file import MAX_BATCH_FILES, File
from citewell.library.files.jobs import IngestJob
from citewell.library.files.store import FileEdit, FileStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.packs import ALONE_BYTES, PackWriter, Slice
from citewell.store.ports import Ports
from citewell.store.records import batched
from citewell.transfer.archive import Archive, bad_archive


class Original(NamedTuple):
    piece: Slice
    sha256: str


class CollectionBuilder:
    def __init__(self, ports: Ports, collection: Collection, job_id: str) -> None:
        self.collection = collection
        self.pack = PackWriter(ports.blobs, collection.packs_of(job_id))
        self.job_id = job_id
        self.count = 0
        self._blobs = ports.blobs
        self._store = FileStore(ports.table, collection, EVERYONE)
        self._waiting: list[File] = []
        self._seen: set[str] = set()
        ports.table.transact([collection.put()])

    def original(self, archive: Archive, member: str) -> Original:
        size = archive.size(member)
        if size > LIMITS["max_file_bytes"]:
            raise bad_archive(
                f"{member[:200]} has {size:,} bytes, past the limit of {LIMITS['max_file_bytes']:,} a file."
            )
        if size <= ALONE_BYTES:
            data = b"".join(archive.chunks(member))
            return Original(self.pack.add(data), hashlib.sha256(data).hexdigest())
        key, digest = self.pack.new_key(), hashlib.sha256()
        with self._blobs.writer(key) as blob:
            for chunk in archive.chunks(member):
                digest.update(chunk)
                blob.write(chunk)
        return Original(Slice(key, 0, size), digest.hexdigest())

    def add(self, file: File) -> None:
        if file.id in self._seen or file.path in self._seen:
            raise bad_archive(f"{self.collection.full_name} has two files with the id or the path of {file.path}.")
        self._seen |= {file.id, file.path}
        self._waiting.append(file)
        self.count += 1
        if len(self._waiting) == MAX_BATCH_FILES:
            self.flush()

    def flush(self) -> None:
        """Stores the records, and starts ordinary ingest for the files that still have to be read."""
        self.pack.flush()
        pending = [file.id for file in self._waiting if file.status == "pending"]
        job = IngestJob(collection=self.collection, total=len(pending), state=IngestJob.State(files=tuple(pending)))
        for files in batched(self._waiting, 30):
            edit = FileEdit(self._store, is_live=False)
            for file in files:
                edit.save(None, file.but(job_id=job.id) if file.status == "pending" else file)
            edit.commit()
        if pending:
            self._store.table.transact(job.started())
        self._waiting = []
