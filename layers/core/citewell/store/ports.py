"""The five ports. AWS and local mode differ only in the adapters behind them.

Every adapter is safe to call from many threads, and raises `StorageUnavailable` when its store is out of reach,
throttled or full.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple, Protocol

from citewell.errors import Unavailable

MAX_ITEM_BYTES = 400 * 1024
MAX_TRANSACTION_ITEMS = 100
MAX_TRANSACTION_BYTES = 4 * 1024 * 1024
MAX_PAGE_BYTES = 1024 * 1024
MAX_STATE_BYTES = 256 * 1024
MAX_QUEUE_DELAY_SECONDS = 900

Item = dict[str, Any]
"""Flat attributes, each a `str`, `int`, `float` or `bool`. Adapters give meaning to these:

- `pk`, `sk`: the key. Sort keys compare as UTF-8 bytes.
- `due_at`: epoch seconds. While an item has it, `Table.due` finds the item.
- `expires_at`: whole epoch seconds. The store may delete the item some time later, so readers check it too.
- `feed`: when true, each `Put` of the item reaches the change feed: at least once, and in order for one key only.
"""

Expect = Mapping[str, str | int | None]
"""Attribute values that the stored item must have. `None` means that the attribute, or the whole item, is absent."""

ABSENT: Expect = {"pk": None}


class Key(NamedTuple):
    pk: str
    sk: str


@dataclass(frozen=True)
class Put:
    item: Item
    expect: Expect = field(default_factory=dict)


@dataclass(frozen=True)
class Delete:
    key: Key
    expect: Expect = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    key: Key
    expect: Expect


@dataclass(frozen=True)
class Add:
    """Adds to counters and sets attributes, making the item if there is none."""

    key: Key
    counters: Mapping[str, int]
    attributes: Mapping[str, str | int | float] = field(default_factory=dict)


Write = Put | Delete | Check | Add


class Page(NamedTuple):
    items: list[Item]
    after: str | None
    """Where the next page starts, or `None` when there is surely no more. The next page may be empty."""


class ConditionFailed(Exception):
    """An `expect` did not hold, and nothing was written."""


class Table(Protocol):
    def get(self, key: Key) -> Item | None:
        """A consistent read."""

    def get_many(self, keys: Sequence[Key]) -> list[Item | None]:
        """Consistent reads of any number of keys, in the order asked."""

    def query(
        self, pk: str, prefix: str = "", *, after: str | None = None, limit: int | None = None, descending: bool = False
    ) -> Page:
        """A consistent read of the items whose sort key starts with `prefix` and lies past `after`."""

    def transact(self, writes: Sequence[Write]) -> None:
        """Applies all or nothing, durably. A key appears once; breaking that or a size limit is a `ValueError`."""

    def add(self, write: Add) -> Item:
        """One atomic add outside any transaction, so that it conflicts with nothing. Returns the item after it."""

    def due(self, now: float, limit: int) -> list[Key]:
        """Keys of items with `due_at <= now`, earliest first. The index lags: read the item before acting."""

    def shred(self) -> None:
        """Takes the values that have been deleted or replaced out of the store's own files, as far as it can."""


class BlobInfo(NamedTuple):
    key: str
    size: int
    modified: float


class StorageUnavailable(Unavailable):
    """A disk is full or a store is out of reach. Nothing is wrong with the work, so `ingest.asl.json` waits it out."""


class BlobMissing(Exception):
    """No blob has this key."""


class Blobs(Protocol):
    def put(self, key: str, data: bytes) -> None: ...

    def writer(self, key: str) -> AbstractContextManager[IO[bytes]]:
        """A stream that cannot seek. The blob appears whole when the block ends, and not at all if it raises."""

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes: ...

    def reader(self, key: str) -> IO[bytes]:
        """A buffered stream that can seek, and fetches only what is read."""

    def size(self, key: str) -> int | None:
        """`None` when there is no such blob."""

    def list(self, prefix: str) -> Iterator[BlobInfo]:
        """Every blob under a prefix that ends in `/`, in key order."""

    def copy(self, source: str, target: str) -> None: ...

    def delete(self, keys: Iterable[str]) -> None:
        """Ignores keys that are already gone."""

    def shred(self, prefix: str, spared: Sequence[str] = ()) -> None:
        """Removes what the store still keeps of deleted or replaced blobs under a prefix, but for those `spared`."""

    def download_url(self, key: str, *, content_type: str, disposition: str | None, seconds: int) -> str | None:
        """A signed URL for a GET, or `None` when the API has to serve the bytes itself."""

    def upload_url(self, key: str, *, size: int, seconds: int) -> str | None:
        """A signed URL for a PUT, or `None` when the API has to take the bytes itself."""


class Workflows(Protocol):
    def start(self, workflow: str, name: str, state: Mapping[str, Any]) -> None:
        """Runs `workflows/{workflow}.asl.json`. A name that was used before starts nothing."""

    def stop(self, workflow: str, name: str) -> None:
        """Starts no further state. A task in flight goes on. Ignores an execution that is unknown or has ended."""


class Bus(Protocol):
    def publish(self, nudges: Sequence[Mapping[str, Any]]) -> None:
        """Delivers each to the webhook fan-out: at least once, in no order."""


class Queue(Protocol):
    def send(self, message: Mapping[str, Any], delay: float = 0) -> None:
        """Delivers it to the webhook sender: at least once, in no order, after at most 900 s of delay."""


@dataclass(frozen=True)
class Ports:
    table: Table
    blobs: Blobs
    workflows: Workflows
    bus: Bus
    queue: Queue
