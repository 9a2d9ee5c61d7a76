"""A file's record, and the rules for what a caller may send as one."""

import json
import math
import time
import unicodedata
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints

from citewell import shapes
from citewell.clock import iso
from citewell.errors import Failure
from citewell.formats.catalog import extension_of
from citewell.formats.versions import may_read_now, reads_differently
from citewell.library.files.corrections import Correction
from citewell.search.filters import FileAttributes
from citewell.store.collection import Audience, may_see
from citewell.store.packs import Slice
from citewell.store.ports import Key
from citewell.store.records import Record
from citewell.text.facts import Facts, Metadata, facts_of

FileStatus = Literal["pending", "processing", "ready", "failed"]
STATUSES: tuple[FileStatus, ...] = get_args(FileStatus)

MAX_PATH_BYTES = 1000
MAX_METADATA_BYTES = 16 * 1024
MAX_PRINCIPALS_BYTES = 32 * 1024
MAX_BATCH_FILES = 1000
_EARLIER_MARKS = 40


def clean_path(path: str) -> str:
    parts = [part for part in unicodedata.normalize("NFC", path).split("/") if part not in ("", ".")]
    if ".." in parts or ".." in path.replace("\\", "/").split("/"):
        raise ValueError("must not contain `..`")
    if not parts or path.endswith("/"):
        raise ValueError("must name a file, such as /reports/outage.md")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
        raise ValueError("must not contain control characters")
    cleaned = "/" + "/".join(parts)
    if len(cleaned.encode()) > MAX_PATH_BYTES:
        raise ValueError(f"must be at most {MAX_PATH_BYTES} bytes long")
    return cleaned


def _require_size(value: Any, limit: int) -> Any:
    if len(json.dumps(value, ensure_ascii=False).encode()) > limit:
        raise ValueError(f"must be at most {limit:,} bytes as JSON")
    return value


def _check_metadata(metadata: Any) -> Any:
    if not isinstance(metadata, dict):
        raise ValueError("must be a JSON object")
    for name, value in metadata.items():
        is_list = isinstance(value, list) and all(isinstance(member, str) for member in value)
        if not (is_list or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))):
            raise ValueError(f"the value of {name!r} must be a string, a number, a boolean or a list of strings")
    return _require_size(metadata, MAX_METADATA_BYTES)


FilePath = Annotated[str, AfterValidator(clean_path)]
CheckedMetadata = Annotated[Metadata, BeforeValidator(_check_metadata)]
Principals = Annotated[
    list[Annotated[str, StringConstraints(min_length=1, max_length=512)]],
    AfterValidator(lambda principals: _require_size(principals, MAX_PRINCIPALS_BYTES)),
]
Mark = Annotated[str, StringConstraints(max_length=100)]
Sketch = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{8})*$", max_length=2048)]


class Derived(BaseModel, frozen=True):
    """Where the results of reading and embedding a file are stored. See `derived.py` for their form."""

    text: Slice
    outline: Slice
    passages: int
    language: str | None = None
    """Table format 1 does not have it."""
    embedder: str | None = None
    dimension: int | None = None
    """The size of the vectors, if it was recorded. `derived.measured` finds it otherwise."""
    vectors: tuple[Slice, ...] = ()
    embedded: int = 0

    @property
    def slices(self) -> tuple[Slice, ...]:
        return (self.text, self.outline, *self.vectors)

    def unembedded(self) -> "Derived":
        return Derived(text=self.text, outline=self.outline, passages=self.passages, language=self.language)


class Origin(BaseModel, frozen=True):
    """The connector that made a file, which alone may replace or delete it, and where the file came from."""

    connector_id: str = Field(max_length=40)
    source: str = Field(max_length=100)
    """Stands for the connector's address at the time."""
    version: str = Field(max_length=200)
    """What the source calls these bytes."""
    url: str | None = Field(None, max_length=8192)
    name: str | None = Field(None, max_length=2000)
    """Its path below the connector's prefix. Table format 1 does not have it."""


class Narrowing(NamedTuple):
    """Says that a file's principals are a person's decision, and how to recognise the file. See `decisions.py`."""

    earlier: Annotated[tuple[Mark, ...], Field(max_length=_EARLIER_MARKS)] = ()
    """The ids and checksums of its earlier versions."""
    sketch: Sketch | None = None
    """See `likeness.py`. A connector's next sync makes it."""


class File(Record, frozen=True):
    kind = "file"

    partition: str
    id: str
    path: str
    size: int
    sha256: str
    content_type: str
    job_id: str
    original: Slice | None
    """`None` after a reset that removed only the originals."""
    sent_as_text: bool = False
    metadata: Metadata = Field(default_factory=dict)
    principals: list[str] = Field(default_factory=list)
    status: FileStatus = "pending"
    revision: int = 1
    error: Failure | None = None
    warnings: list[str] = Field(default_factory=list)
    derived: Derived | None = None
    reader_version: int = 1
    """Of the reader that last read it, or refused it. The first release did not record its own."""
    facts: Facts | None = None
    has_keywords: bool = False
    """While it is being processed: an early segment has it, so that queries find it by keyword."""
    origin: Origin | None = None
    granted: list[str] | None = None
    """The principals that its connector gives to files. Table format 1 does not have them."""
    narrowing: Narrowing | None = None
    corrections: tuple[Correction, ...] = ()
    previous: "File | None" = None
    """The good version that this one replaces. It is put back if this one cannot be read."""
    rejected: "File | None" = None
    """The replacement that could not be read."""
    is_moving: bool = False
    """It was queued for a new path or origin alone, so its text and vectors still hold."""
    events: int = 0
    created_at: float = Field(default_factory=time.time)
    updated_at: float = Field(default_factory=time.time)

    @property
    def key(self) -> Key:
        return Key(self.partition, f"file#{self.id}")

    @property
    def in_progress(self) -> bool:
        return self.status in ("pending", "processing")

    @property
    def searchable(self) -> bool:
        return self.status == "ready" or (self.in_progress and self.has_keywords)

    @property
    def slices(self) -> list[Slice]:
        own = [*([self.original] if self.original else []), *(self.derived.slices if self.derived else [])]
        return [*own, *(piece for other in self.set_aside.values() for piece in other.slices)]

    @property
    def set_aside(self) -> "dict[str, File]":
        """The other versions that it holds, by the field that has each."""
        return {name: file for name in ("previous", "rejected") if (file := getattr(self, name))}

    @property
    def may_be_narrowed(self) -> bool:
        """Table format 1 does not say who set the principals of a connector's file. The connector finds that out."""
        return bool(self.narrowing or (self.origin and self.principals and self.granted is None))

    @property
    def connector_id(self) -> str | None:
        return self.origin.connector_id if self.origin else None

    @property
    def language(self) -> str | None:
        return self.derived.language if self.derived else None

    @property
    def source_url(self) -> str | None:
        return self.origin.url if self.origin else None

    @property
    def is_outdated(self) -> bool:
        """Whether it would be read better now."""
        if self.in_progress or self.original is None:
            return False
        if self.error:
            return may_read_now(self.reader_version, self.error)
        return reads_differently(self.reader_version, self.path, self.content_type)

    def is_made_by(self, connector_id: str) -> bool:
        return self.origin is not None and self.origin.connector_id == connector_id

    def visible_to(self, audience: Audience) -> bool:
        return may_see(audience, self.principals)

    def queued_again(self, job_id: str) -> "File":
        queued = self.but(status="pending", revision=self.revision + 1, job_id=job_id)
        return queued.but(error=None, warnings=[], is_moving=False, has_keywords=False)

    def moved(self, path: str, origin: Origin | None, job_id: str) -> "File":
        """The index holds a file's path and `source_url`, so it has to be published again."""
        queued = self.queued_again(job_id).but(path=path, origin=origin)
        was_read = self.status == "ready" or (self.is_moving and self.in_progress)
        if was_read and extension_of(path) == extension_of(self.path):
            return queued.but(is_moving=True, warnings=self.warnings)
        return queued

    def without(self, file_id: str) -> "File":
        return self.but(**{name: None for name, other in self.set_aside.items() if other.id == file_id})

    def given_to(self, principals: list[str], *, by_edit: bool = False) -> "File":
        """As a person sets them. A connector's file that gets the connector's own principals follows it again.

        An upload may come from a program that labels every file alike, so only an edit singles out an ordinary file.
        """
        before, after = set(self.principals), set(principals)
        if before == after:
            return self.but(principals=principals)
        if self.origin and self.granted is not None and after == set(self.granted):
            return self.but(principals=principals, narrowing=None)
        is_decision = self.narrowing or self.origin or (by_edit and not before <= after)
        return self.narrowed_to(principals) if is_decision else self.but(principals=principals)

    def narrowed_to(self, principals: list[str]) -> "File":
        return self.but(principals=principals, narrowing=self.narrowing or Narrowing())

    def in_place_of(self, file: "File") -> "File":
        """This version, with the other's path and access, and with a good version to fall back on."""
        marks = (file.id, file.sha256, *(file.narrowing.earlier if file.narrowing else ()))
        is_narrowed = file.narrowing or (file.may_be_narrowed and not self.origin)
        was_read = file.status == "ready" or (file.in_progress and file.derived and file.derived.embedder)
        return self.but(
            version=0,
            path=file.path,
            principals=file.principals,
            granted=file.granted,
            narrowing=Narrowing(marks[:_EARLIER_MARKS]) if is_narrowed else None,
            # Its last event says that it was deleted.
            previous=file.previous or (file.bare().but(events=file.events + 1) if was_read else None),
        )

    def put_back(self, job_id: str) -> "File":
        """The good version, in place of this one that has failed. A wider audience was meant for this one alone."""
        assert self.previous
        good = self.previous.in_place_of(self).moved(self.path, self.previous.origin, job_id)
        principals = [name for name in self.principals if name in self.previous.principals] or self.principals
        good = good.but(previous=None, rejected=self.bare())
        return good.given_to(principals)

    def bare(self) -> "File":
        return self.but(previous=None, rejected=None, narrowing=None, granted=None)

    def shown(self) -> shapes.File:
        facts = self.facts or facts_of(self.path, "", "")
        own: dict[str, Any] = {
            "title": facts.title or None,
            "date": facts.date_beside(self.metadata),
            "properties": facts.properties,
        }
        rejected, warnings = self.rejected and shapes.FailedReplacement.of(self.rejected), self.warnings
        if rejected:
            warnings = [f"A new version could not be read, so this one stays. {rejected.error.message}", *warnings]
        own |= {"failed_replacement": rejected, "warnings": warnings, "narrowed": self.narrowing is not None}
        return shapes.File.of(self, **own, outdated=self.is_outdated)

    def attributes(self) -> FileAttributes:
        names = "id", "revision", "path", "content_type", "metadata", "principals", "facts", "source_url", "language"
        return FileAttributes(**{name: getattr(self, name) for name in names}, created_at=iso(self.created_at))
