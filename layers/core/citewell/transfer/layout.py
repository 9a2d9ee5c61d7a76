"""The archive format. docs/backup.md describes it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from citewell.connectors.connector import MOST_EARLIER_LABELS, MOST_EARLIER_PREFIXES, Labels, Options, SourceType, Url
from citewell.errors import Failure
from citewell.library.files.corrections import Corrections
from citewell.library.files.file import CheckedMetadata, FilePath, Narrowing, Origin, Principals
from citewell.research.runs.query import Query
from citewell.store.collection import NAME_PATTERN, AccessControl
from citewell.text.document import MAX_QUOTE_CHARS, Passage
from citewell.text.tables import Table
from citewell.watches import watch

ARCHIVE_NAME = "citewell-library"
ARCHIVE_FORMAT = 2
MANIFEST = "manifest.json"
COLLECTIONS = "collections.jsonl"
CONNECTORS, WATCHES, DECISIONS = "connectors.jsonl", "watches.jsonl", "decisions.jsonl"

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Short = Annotated[str, StringConstraints(max_length=2000)]


class Manifest(BaseModel):
    format: Literal["citewell-library"]
    version: int
    export_date: datetime
    citewell_version: str
    embedding_model: str
    stats: dict[str, int]


class CollectionRow(BaseModel):
    namespace: Name
    name: Name
    description: str | None = Field(max_length=4000)
    access_control: AccessControl
    created_at: float = Field(ge=0, lt=2**37)
    files: int
    connectors: int = Field(0, ge=0, le=1000)
    watches: int = Field(0, ge=0, le=1000)
    decisions: int = Field(0, ge=0)

    def member(self, name: str) -> str:
        return f"collections/{self.namespace}/{self.name}/{name}"


class ConnectorRow(Options, frozen=True):
    id: Annotated[str, StringConstraints(pattern=r"^con_[0-9A-Z]{26}$")]
    type: SourceType
    url: Url
    earlier_prefixes: tuple[Short, ...] = Field((), max_length=MOST_EARLIER_PREFIXES)
    earlier_labels: tuple[Labels, ...] = Field((), max_length=MOST_EARLIER_LABELS)
    created_at: float = Field(ge=0, lt=2**37)


class WatchRow(watch.Timing, frozen=True):
    id: Annotated[str, StringConstraints(pattern=r"^wch_[0-9A-Z]{26}$")]
    name: watch.Name
    request: Annotated[Query, AfterValidator(watch.check_size)]
    when: watch.When
    created_at: float = Field(ge=0, lt=2**37)


class Content(BaseModel):
    """What was derived from a file. With it, an import calls no model."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    title: str
    text: str
    passages: list[Passage]
    tables: list[Table] = []
    embedder: Short | None
    vectors: bytes
    mentions: list[list[str]]

    @property
    def dimension(self) -> int:
        return len(self.vectors) // max(1, len(self.passages))

    @model_validator(mode="after")
    def _is_consistent(self) -> "Content":
        if not all(0 <= p.start < p.end <= min(len(self.text), p.start + MAX_QUOTE_CHARS) for p in self.passages):
            raise ValueError("a passage lies outside the text")
        if not all(table.lies_in(self.text) for table in self.tables):
            raise ValueError("a table is not whole, or lies outside the text")
        count = len(self.passages)
        if self.embedder and not (
            self.vectors and len(self.vectors) == self.dimension * count == self.dimension * len(self.mentions)
        ):
            raise ValueError("vectors and mentions must have one entry for each passage")
        return self


class FileRow(BaseModel):
    id: Annotated[str, StringConstraints(pattern=r"^fil_[0-9A-Z]{26}$")]
    path: FilePath
    size: int = Field(ge=0)
    sha256: Short
    content_type: Annotated[str, StringConstraints(pattern=r"^[ -~]{1,200}$")]
    sent_as_text: bool
    metadata: CheckedMetadata
    principals: Principals
    status: Literal["pending", "ready", "failed"]
    error: Failure | None
    warnings: list[Short] = Field(max_length=20)
    created_at: float = Field(ge=0, lt=2**37)
    updated_at: float = Field(ge=0, lt=2**37)
    origin: Origin | None = None
    granted: Principals | None = None
    narrowing: Narrowing | None = None
    corrections: Corrections = ()
    reader_version: int = Field(1, ge=1, lt=2**31)
    original: str | None
    """The member that holds the bytes as uploaded."""
    content: Content | None

    @model_validator(mode="after")
    def _ready_means_embedded(self) -> "FileRow":
        if self.status == "ready" and not (self.content and self.content.embedder):
            raise ValueError("a ready file needs its content and vectors")
        return self


DESCRIBED = set(FileRow.model_fields) - {"original", "content", "status"}
"""The fields that a file's record and its row share."""
