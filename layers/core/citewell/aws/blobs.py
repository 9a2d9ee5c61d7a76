"""Blobs on S3."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from botocore.exceptions import ClientError

from citewell.aws.clients import code_of, reaching
from citewell.errors import Unavailable
from citewell.store.aws_limits import check_blob_key, forward_only
from citewell.store.ports import BlobInfo, BlobMissing

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

PART_BYTES = 16 * 1024 * 1024
"""An upload has at most 10,000 parts, so a blob holds up to 156 GiB."""
_FIRST_READ_BYTES = 64 * 1024


@contextmanager
def _finding(key: str) -> Iterator[None]:
    with reaching("S3"):
        try:
            yield
        except ClientError as error:
            if code_of(error) in ("NoSuchKey", "404"):
                raise BlobMissing(key) from None
            raise


class S3Blobs:
    def __init__(self, client: "S3Client", bucket: str) -> None:
        self._client = client
        self._bucket = bucket

    def put(self, key: str, data: bytes) -> None:
        with reaching("S3"):
            self._client.put_object(Body=data, **self._at(key))

    @contextmanager
    def writer(self, key: str) -> Iterator[IO[bytes]]:
        upload = _Upload(self._client, self._at(key))
        try:
            yield forward_only(upload.take)
            upload.finish()
        except BaseException:
            upload.abort()
            raise

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        request = self._at(key)
        if start or length is not None:
            request["Range"] = f"bytes={start}-{'' if length is None else start + max(length, 1) - 1}"
        with _finding(key):
            try:
                return self._client.get_object(**request)["Body"].read()[:length]
            except ClientError as error:
                if code_of(error) == "InvalidRange":
                    return b""
                raise

    def reader(self, key: str) -> IO[bytes]:
        size = self.size(key)
        if size is None:
            raise BlobMissing(key)
        return io.BufferedReader(_Download(self, key, size))

    def size(self, key: str) -> int | None:
        with suppress(BlobMissing), _finding(key):
            return self._client.head_object(**self._at(key))["ContentLength"]
        return None

    def list(self, prefix: str) -> Iterator[BlobInfo]:
        with reaching("S3"):
            for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix):
                for entry in page.get("Contents", []):
                    yield BlobInfo(entry["Key"], entry["Size"], entry["LastModified"].timestamp())

    def copy(self, source: str, target: str) -> None:
        origin: Any = self._at(source)
        with _finding(source):
            self._client.copy_object(CopySource=origin, **self._at(target))

    def delete(self, keys: Iterable[str]) -> None:
        self._delete({"Key": check_blob_key(key)} for key in keys)

    def shred(self, prefix: str, spared: Sequence[str] = ()) -> None:
        """Delete markers stay: they hold nothing, and the bucket's lifecycle rule removes them."""
        with reaching("S3"):
            pages = self._client.get_paginator("list_object_versions").paginate(Bucket=self._bucket, Prefix=prefix)
            old = [
                {"Key": version["Key"], "VersionId": version["VersionId"]}
                for page in pages
                for version in page.get("Versions", [])
                if not version["IsLatest"] and not version["Key"].startswith(tuple(spared))
            ]
        self._delete(old)

    def _delete(self, objects: Iterable[Any]) -> None:
        remaining = iter(objects)
        while some := [*islice(remaining, 1000)]:
            with reaching("S3"):
                reply = self._client.delete_objects(Bucket=self._bucket, Delete={"Objects": some, "Quiet": True})
            if refused := reply.get("Errors"):
                raise Unavailable(f"S3 did not delete {len(refused)} objects ({refused[0]['Code']}). Try again.")

    def download_url(self, key: str, *, content_type: str, disposition: str | None, seconds: int) -> str | None:
        headers = {"ResponseContentType": content_type}
        if disposition:
            headers["ResponseContentDisposition"] = disposition
        with reaching("S3"):
            return self._client.generate_presigned_url("get_object", self._at(key) | headers, seconds)

    def upload_url(self, key: str, *, size: int, seconds: int) -> str | None:
        with reaching("S3"):
            return self._client.generate_presigned_url("put_object", self._at(key) | {"ContentLength": size}, seconds)

    def _at(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": check_blob_key(key)}


class _Upload:
    """One PUT for a small blob, and parts for a large one."""

    def __init__(self, client: "S3Client", at: dict[str, Any]) -> None:
        self._client = client
        self._at = at
        self._buffer = bytearray()
        self._parts: list[Any] = []

    def take(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) >= PART_BYTES:
            self._send_part()

    def finish(self) -> None:
        if self._parts and self._buffer:
            self._send_part()
        with reaching("S3"):
            if self._parts:
                self._client.complete_multipart_upload(MultipartUpload={"Parts": self._parts}, **self._at)
            else:
                self._client.put_object(Body=bytes(self._buffer), **self._at)

    def abort(self) -> None:
        if "UploadId" in self._at:
            # The bucket's lifecycle rule removes the parts if this fails.
            with suppress(Unavailable), reaching("S3"):
                self._client.abort_multipart_upload(**self._at)

    def _send_part(self) -> None:
        number = len(self._parts) + 1
        with reaching("S3"):
            if "UploadId" not in self._at:
                self._at["UploadId"] = self._client.create_multipart_upload(**self._at)["UploadId"]
            reply = self._client.upload_part(PartNumber=number, Body=bytes(self._buffer), **self._at)
        self._parts.append({"PartNumber": number, "ETag": reply["ETag"]})
        self._buffer.clear()


class _Download(io.RawIOBase):
    """Ranged reads. They double in size while reading goes straight on, and start small again after a jump."""

    def __init__(self, blobs: S3Blobs, key: str, size: int) -> None:
        self._blobs = blobs
        self._key = key
        self._size = size
        self._position = 0
        self._window = memoryview(b"")
        self._window_start = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("Cannot seek to before the start.")
        self._position = position
        return position

    def readall(self) -> bytes:
        rest = self._blobs.get(self._key, self._position) if self._position < self._size else b""
        self._position += len(rest)
        return rest

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        offset = self._position - self._window_start
        if not 0 <= offset < len(self._window):
            ahead = min(2 * offset, PART_BYTES) if offset == len(self._window) else 0
            length = max(len(buffer), ahead, _FIRST_READ_BYTES)
            self._window = memoryview(self._blobs.get(self._key, self._position, length))
            self._window_start, offset = self._position, 0
        data = self._window[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
