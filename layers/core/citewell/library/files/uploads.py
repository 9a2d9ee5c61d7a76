"""Files too large for one request: the caller puts the bytes in staging, then finishes the upload."""

import hashlib
import hmac
import secrets
import time
from contextlib import suppress

from citewell.clock import new_id
from citewell.errors import Forbidden, InvalidRequest, NotFound, Unauthorized
from citewell.library.files.file import File
from citewell.library.files.intake import Arrival, Incoming, Intake, check_size, labels_of
from citewell.library.files.jobs import IngestJob
from citewell.library.files.store import FileStore
from citewell.store import packs
from citewell.store.collection import Audience, Collection
from citewell.store.packs import PackWriter, Slice
from citewell.store.ports import BlobMissing, ConditionFailed, Key, Ports
from citewell.store.records import Record
from citewell.text.facts import Metadata

UPLOAD_SECONDS = 3600


class Upload(Record, frozen=True):
    kind = "upload"

    id: str
    home: str
    path: str
    size: int
    metadata: Metadata | None
    principals: list[str] | None
    token_hash: str
    file_id: str | None = None

    @property
    def key(self) -> Key:
        return Key(f"upload#{self.id}", "upload")

    @property
    def blob(self) -> str:
        return f"staging/uploads/{self.id}"


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Uploads:
    def __init__(self, ports: Ports, intake: Intake) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._intake = intake

    def start(self, collection: Collection, audience: Audience, file: Incoming, size: int) -> tuple[Upload, str]:
        """The upload, and the token that lets its holder send the bytes through the API without a key."""
        self._intake.check(collection, audience, [file])
        check_size(file.path, size)
        token = secrets.token_urlsafe(32)
        upload = Upload(
            id=new_id("upl"),
            home=collection.home,
            path=file.path,
            size=size,
            **labels_of(file),
            token_hash=_hash(token),
            expires_at=time.time() + UPLOAD_SECONDS,
        )
        self._table.transact([upload.put()])
        return upload, token

    def authorize(self, upload_id: str, token: str) -> Upload:
        upload = self._find(upload_id)
        if upload is None or not hmac.compare_digest(upload.token_hash, _hash(token)):
            raise Unauthorized("This upload URL is wrong or has expired. Start the upload again.")
        return upload

    def finish(self, collection: Collection, audience: Audience, upload_id: str) -> File:
        upload = self._find(upload_id)
        if upload is None or upload.home != collection.home:
            raise NotFound(f"There is no upload {upload_id} in this collection. An upload expires after an hour.")
        if upload.file_id:
            return FileStore(self._table, collection, audience).get(upload.file_id)
        if audience is not None and not set(upload.principals or ()) <= set(audience):
            raise Forbidden("principals: this key may name only its allowed_principals.")
        keeps = upload.principals is None
        self._intake.check(
            collection, audience, [Incoming(upload.path, b"", None, upload.principals or None, keep_labels=keeps)]
        )
        job = IngestJob(collection=collection)
        pack = PackWriter(self._blobs, collection.packs_of(job.id))
        # A signed URL can be used again, so only a copy is safe to check and keep.
        original = Slice(pack.new_key(), 0, upload.size)
        try:
            self._blobs.copy(upload.blob, original.blob)
        except BlobMissing:
            raise InvalidRequest("No bytes have arrived. PUT the file to upload_url first.") from None
        if (received := self._blobs.size(original.blob)) != upload.size:
            self._blobs.delete([original.blob])
            raise InvalidRequest(
                f"size: {upload.size} bytes were announced and {received} arrived. PUT the file again."
            )
        digest = hashlib.sha256()
        for chunk in packs.stream(self._blobs, original):
            digest.update(chunk)
        described = upload.model_dump(include={"path", "metadata", "principals"})
        arrival = Arrival(id=new_id("fil"), sha256=digest.hexdigest(), original=original, **described)
        _, [file] = self._intake.admit(job, audience, pack, [arrival])
        with suppress(ConditionFailed):
            self._table.transact([upload.but(file_id=file.id).put()])
        self._blobs.delete([upload.blob])
        return file

    def _find(self, upload_id: str) -> Upload | None:
        return Upload.load(self._table, Key(f"upload#{upload_id}", "upload"))
