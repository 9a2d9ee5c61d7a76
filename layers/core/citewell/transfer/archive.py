"""Reads a ZIP archive that anyone may have made, and names what is wrong with a bad one."""

import json
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from typing import IO, Any, TypeVar
from zipfile import BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from citewell.errors import InvalidRequest
from citewell.formats.catalog import LIMITS
from citewell.transfer.layout import MANIFEST

_MAX_MEMBERS = 2_000_000
_MAX_LINE_BYTES = 2 * LIMITS["max_file_bytes"]
_MAX_MANIFEST_BYTES = 2**20
_MAX_RATIO, _RATIO_FREE_BYTES = 300, 2**28
_CHUNK_BYTES = 2**20
_ESCAPES = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")

Row = TypeVar("Row", bound=BaseModel)


def bad_archive(cause: str) -> InvalidRequest:
    return InvalidRequest(f"{cause} The library was not changed.", code="invalid_archive")


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    # zipfile raises the last three for encrypted members, unknown compression and impossible offsets.
    except (BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError, ValueError) as error:
        raise bad_archive(f"{what} is corrupt, truncated or not a readable ZIP ({error}).") from None


class Archive:
    def __init__(self, source: IO[bytes], size: int, max_bytes: int) -> None:
        with _reading("The archive"):
            self._zip = ZipFile(source)
        members = [member for member in self._zip.infolist() if not member.is_dir()]
        if len(members) > _MAX_MEMBERS:
            raise bad_archive(f"The archive has {len(members):,} members, past the limit of {_MAX_MEMBERS:,}.")
        for member in self._zip.infolist():
            if _ESCAPES.search(member.filename):
                raise bad_archive(f"The path of the member {member.filename[:200]!r} leaves the archive.")
            if not 0 <= member.header_offset < size:
                raise bad_archive("The archive is corrupt or truncated: its directory points outside it.")
        limit = min(max_bytes, max(_RATIO_FREE_BYTES, _MAX_RATIO * size))
        if (unpacked := sum(member.file_size for member in members)) > limit:
            which = "CITEWELL_MAX_ARCHIVE_BYTES" if limit == max_bytes else f"{_MAX_RATIO} times its own size"
            raise bad_archive(f"The archive unpacks to {unpacked:,} bytes, past the limit of {limit:,} ({which}).")
        # Unpacking an archive and zipping the folder again puts everything one level down.
        manifests = [
            m.filename for m in members if m.filename.rpartition("/")[2] == MANIFEST and m.filename.count("/") < 2
        ]
        if not manifests:
            raise bad_archive(f"The archive has no {MANIFEST}, so it is not a library export.")
        root = min(manifests, key=len).removesuffix(MANIFEST)
        self._members = {member.filename.removeprefix(root): member for member in members}
        if len(self._members) < len(members):
            raise bad_archive("The archive has two members with one name.")
        self._unread = set(self._members)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def names(self, prefix: str) -> list[str]:
        return [name for name in self._members if name.startswith(prefix)]

    def size(self, name: str) -> int:
        return self._members[name].file_size

    def chunks(self, name: str) -> Iterator[bytes]:
        with self._open(name) as member:
            while chunk := member.read(_CHUNK_BYTES):
                yield chunk

    def manifest(self) -> dict[str, Any]:
        if self.size(MANIFEST) > _MAX_MANIFEST_BYTES:
            raise bad_archive(f"{MANIFEST} is past the limit of {_MAX_MANIFEST_BYTES:,} bytes.")
        return _object(b"".join(self.chunks(MANIFEST)), MANIFEST)

    def objects(self, name: str, *, required: bool = False) -> Iterator[dict[str, Any]]:
        """One for each line. A member that is missing and not required has none."""
        return (_object(line, place) for place, line in self._lines(name)) if required or name in self else iter(())

    def rows(self, name: str, shape: type[Row]) -> Iterator[Row]:
        for place, line in self._lines(name):
            try:
                yield shape.model_validate_json(line)
            except ValidationError as error:
                problem = error.errors()[0]
                raise bad_archive(
                    f"{place} is not valid: {'.'.join(map(str, problem['loc']))} {problem['msg']}."
                ) from None

    def check_the_rest(self) -> None:
        """A member's checksum is checked as it is read."""
        for name in sorted(self._unread):
            for _ in self.chunks(name):
                pass

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self:
            raise bad_archive(f"The archive is incomplete: {name[:200]} is missing.")
        self._unread.discard(name)
        with _reading(f"The member {name[:200]}"), self._zip.open(self._members[name]) as member:
            yield member

    def _lines(self, name: str) -> Iterator[tuple[str, bytes]]:
        with self._open(name) as member:
            lines = BufferedReader(member, _CHUNK_BYTES)  # type: ignore[type-var]
            for number, line in enumerate(iter(lambda: lines.readline(_MAX_LINE_BYTES), b""), 1):
                if len(line) == _MAX_LINE_BYTES:
                    raise bad_archive(f"Line {number} of {name} is past the limit of {_MAX_LINE_BYTES:,} bytes.")
                if not line.isspace():
                    yield f"Line {number} of {name}", line.removeprefix(BOM_UTF8)


def _object(data: bytes, place: str) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise bad_archive(f"{place} is not valid JSON ({error}).") from None
    if not isinstance(value, dict):
        raise bad_archive(f"{place} is not a JSON object.")
    return value
