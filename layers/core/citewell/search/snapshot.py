"""What the library hands to the index: files to store, and the state of a collection to search."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel

from citewell.search.filters import FileAttributes, Matcher, matcher
from citewell.store.collection import Audience
from citewell.text.document import Passage
from citewell.text.facts import Metadata

NO_EMBEDDER = ""
"""The embedder of an early segment, which has keywords and no vectors."""
BLANK_DIMENSION = 1
"""Vectors of several sizes that were stored as one are read as zeros of this size, until they are embedded again."""


class IndexedFile(NamedTuple):
    attributes: FileAttributes
    title: str
    passages: list[Passage]
    texts: list[str]
    vectors: bytes
    """One int8 row for each passage."""
    mentions: list[list[str]]
    """For each passage, the names that it mentions, as written."""
    tables: bytes = b""
    """As `text.tables.packed` gives them."""


class SegmentRef(BaseModel, frozen=True):
    blob: str
    sha256: str
    files: int
    passages: int
    embedder: str
    dimension: int | None = None
    """The size of its vectors. A segment written without it is merged with no other."""
    languages: tuple[str, ...] = ()
    """Those of its files, where they were recorded."""
    has_names: bool = False
    """It has its share of the graph. One that has not is written again when the change log is next folded."""

    @property
    def space(self) -> tuple[str, int | None]:
        """Vectors can be compared, and can share a segment, only within one space."""
        return self.embedder, self.dimension

    def is_embedded_as(self, wanted: Callable[[str | None], str]) -> bool:
        """Whether its embedder is the one that is wanted for each of its languages."""
        return all(wanted(language) == self.embedder for language in self.languages or [None])


class Change(BaseModel, frozen=True):
    """A file's revision is gone, or now has this metadata and these principals."""

    file_id: str
    revision: int
    deleted: bool = False
    metadata: Metadata = {}
    principals: list[str] = []


class Snapshot(BaseModel, frozen=True):
    """A manifest, and the changes to apply to it in order. A change may name a file that no segment has."""

    segments: tuple[SegmentRef, ...] = ()
    changes: tuple[Change, ...] = ()
    position: int = 0
    """The number of the last change-log entry that this snapshot includes."""


class Scope(BaseModel, frozen=True):
    """Which files a query may see."""

    principals: Audience
    filter: dict[str, Any] | None = None

    @cached_property
    def matches(self) -> Matcher:
        """Whether a file passes the filter."""
        return matcher(self.filter)


class DamagedSegment(Exception):
    """A segment's blob is missing or fails its checksum. It can be rebuilt from the stored files."""

    def __init__(self, segment: SegmentRef) -> None:
        super().__init__(segment.blob)
        self.segment = segment
