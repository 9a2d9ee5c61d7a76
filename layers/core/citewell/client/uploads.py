"""The three ways to send a file, chosen from the server's limits."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from citewell.client.connection import Connection, segment
from citewell.errors import InvalidRequest, TooLarge
from citewell.shapes import Batch, File, Upload

Fields = dict[str, Any]
"""`path`, and `metadata` and `principals` if there are any. An item of a batch also has `text`."""

_ENVELOPE_BYTES = 2048


class _Content:
    """A file's bytes, read again from the start for each attempt."""

    def __init__(self, file: Path, size: int) -> None:
        self._file, self._size = file, size

    def __iter__(self) -> Iterator[bytes]:
        with self._file.open("rb") as content:
            # A log may grow meanwhile, but the size has been announced.
            while left := self._size - content.tell():
                if not (chunk := content.read(min(left, 2**20))):
                    raise InvalidRequest(
                        f"{self._file} became shorter while it was sent. Send it again.", code="file_changed"
                    )
                yield chunk


def _size_as_json(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


class Uploads:
    """Every request here is repeatable, because the same bytes at the same path keep their file."""

    def __init__(self, connection: Connection, collection_path: str) -> None:
        self._connection, self._path = connection, collection_path

    def _room(self) -> int:
        return self._connection.limits["max_request_bytes"] - _ENVELOPE_BYTES

    def send(self, content: Path | bytes, fields: Fields) -> File:
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        if size > (most := self._connection.limits["max_file_bytes"]):
            raise TooLarge(f"{fields['path']} has {size:,} bytes, and a file may have {most:,}. Split it.")
        if size + _size_as_json(fields) > self._room():
            return self._send_large(content if isinstance(content, bytes) else _Content(content, size), size, fields)
        form = {
            name: value if name == "path" else json.dumps(value, ensure_ascii=False) for name, value in fields.items()
        }
        files = {"file": ("file", content if isinstance(content, bytes) else content.read_bytes())}
        return self._connection.call(File, "POST", f"{self._path}/files", data=form, files=files, repeatable=True)

    def _send_large(self, content: Iterable[bytes] | bytes, size: int, fields: Fields) -> File:
        route = f"{self._path}/uploads"
        upload = self._connection.call(Upload, "POST", route, json=fields | {"size": size}, repeatable=True)
        self._connection.send("PUT", upload.upload_url, content=content, headers={"Content-Length": str(size)})
        return self._connection.call(File, "POST", f"{route}/{segment(upload.id)}:finish", repeatable=True)

    def send_texts(self, items: Iterable[Fields]) -> Iterator[File]:
        """In as few batches as the limits allow. The files come back in the order given."""
        batch: list[Fields] = []
        used = 0
        for item in items:
            # On AWS the body travels inside a JSON event, where its escapes are escaped again.
            size = _size_as_json(json.dumps(item, ensure_ascii=False)) + 2
            if used + size > self._room() or len(batch) == self._connection.limits["max_batch_files"]:
                yield from self._send_batch(batch)
                batch, used = [], 0
            if size > self._room():
                yield self.send(item["text"].encode(), {name: item[name] for name in item if name != "text"})
            else:
                batch.append(item)
                used += size
        yield from self._send_batch(batch)

    def _send_batch(self, batch: list[Fields]) -> list[File]:
        if not batch:
            return []
        route = f"{self._path}/files:batch"
        return self._connection.call(Batch, "POST", route, json={"files": batch}, repeatable=True).files
