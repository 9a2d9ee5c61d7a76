"""What a source is: it lists what is there, with a version for each item, and fetches one."""

import gzip
from typing import Any, NamedTuple, Protocol, Self

from pydantic import BaseModel

from citewell.connectors.connector import Connector
from citewell.errors import CitewellError, Failure
from citewell.store.packs import Slice
from citewell.store.ports import BlobMissing, Blobs
from citewell.store.release import require_format
from citewell.work.addresses import Guard
from citewell.work.budget import Budget

MAX_FILES = 100_000
LISTING_FORMAT = 2


class SourceError(CitewellError):
    """The source failed or refused. `retryable` says that it may not the next time."""

    status = 502
    code = "source_error"


class Item(NamedTuple):
    version: str
    """Equal versions mean equal bytes."""
    locator: str
    """What its source needs to fetch it."""
    url: str | None = None
    size: int = 0
    """0 when it is not known."""
    held: Slice | None = None
    """Its bytes, if listing it took fetching it."""


class Hold(NamedTuple):
    files: list[str]
    """The ids of those that a sync did not dare to delete or replace."""
    since: float


class Listing(BaseModel):
    """It holds names, versions and addresses, and nothing of a file's content."""

    format: int = LISTING_FORMAT
    source: str
    items: dict[str, Item] = {}
    """By their names below the source's root."""
    is_done: bool = False
    gap: Failure | None = None
    """Why the source may have more than this."""
    problems: dict[str, str] = {}
    """Names that could not be listed, with the cause."""
    declined: dict[str, str] = {}
    """Names that the source asks to have left out, with how it does."""
    notes: dict[str, Any] = {}
    """The source's own: where to go on, and what saves it work the next time."""
    refused: dict[str, str] = {}
    """Versions that were fetched and cannot be stored, with the cause."""
    stamp: str | None = None
    """Stands for the items and the collection at a sync that left nothing undone."""
    hold: Hold | None = None

    def add(self, name: str, item: Item) -> None:
        self.items[name] = item
        if len(self.items) > MAX_FILES:
            message = f"The source has more than {MAX_FILES:,} files. Narrow it, or use `include` or `exclude`."
            raise SourceError(message, code="source_too_large")

    @classmethod
    def read(cls, blobs: Blobs, key: str | None, source: str) -> Self:
        """An empty one, unless there is one of this source."""
        try:
            stored = cls.model_validate_json(gzip.decompress(blobs.get(key))) if key else None
        except BlobMissing:
            stored = None
        if stored is None or stored.source != source:
            return cls(source=source)
        require_format("A connector's listing", stored.format, LISTING_FORMAT)
        return stored

    def write(self, blobs: Blobs, key: str) -> None:
        blobs.put(key, gzip.compress(self.model_dump_json().encode(), 1))


class Visit(NamedTuple):
    """What a source has to work with, for one step of a sync."""

    connector: Connector
    token: str | None
    guard: Guard
    earlier: Listing
    budget: Budget
    blobs: Blobs
    scratch: str
    """A folder of blobs that lasts as long as the sync."""


class Source(Protocol):
    at_once: int
    """How many items may be fetched side by side."""

    def list(self, listing: Listing, until: float) -> None:
        """Adds to the listing until it is done, or that time has passed. A later call goes on from there."""

    def fetch(self, item: Item) -> bytes: ...

    def close(self) -> None: ...
