"""The pointer to the live generation of the library, and the check that a caller's write still lands in it.

A reset or an import builds another generation, then flips the pointer. If every write checked that pointer and its
collection's record, concurrent DynamoDB transactions would cancel each other. So there are several counters instead. A
write checks that one of them has not moved since it looked, and whatever ends or freezes a collection moves them all.
"""

import random

from citewell.errors import Conflict, NotFound, Unavailable
from citewell.store.collection import Collection
from citewell.store.ports import Add, Check, Key, Put, Table, Write
from citewell.store.records import Record


class Root(Record, frozen=True):
    kind = "root"

    generation: str = "gen_0"
    transfer: str | None = None
    """The job that holds the lock on whole-library work. The write that ends the job also frees the lock."""
    frozen: bool = False
    """That job is a reset or an import."""

    @property
    def key(self) -> Key:
        return Key("system", "root")

    def require_writable(self) -> None:
        if self.frozen:
            raise Unavailable("A reset or an import is running. Try again when it has ended.", retry_after=5)


def read_root(table: Table) -> Root:
    return Root.load(table, Root().key) or Root()


_COUNTERS = [Key(f"guard#{number}", "guard") for number in range(32)]


def guard_write(table: Table, collection: Collection | None = None) -> Check:
    """Raises if a write is not allowed now. Otherwise gives the check that belongs in the write's transaction."""
    key = random.choice(_COUNTERS)
    counter = table.get(key)
    root = read_root(table)
    root.require_writable()
    if collection:
        current = Collection.load(table, Key(f"collections#{root.generation}", collection.full_name))
        if current is None:
            raise NotFound(f"The collection {collection.full_name} was deleted while this request was under way.")
        if (current.home, current.access_control) != (collection.home, collection.access_control):
            message = f"The collection {collection.full_name} was replaced while this request was under way."
            raise Conflict(f"{message} Send it again.", retryable=True)
    return Check(key, {"changes": counter["changes"] if counter else None})


def fail_writes_under_way(own: Check | None = None) -> list[Write]:
    """Belongs in the transaction that deletes a collection, changes its access control, or freezes the library.

    `own` is that transaction's check from `guard_write`, if it has one.
    """
    writes: list[Write] = [Add(key, {"changes": 1}) for key in _COUNTERS if not own or key != own.key]
    if own:
        # A transaction may name an item only once, so this one write both checks and counts.
        writes.append(Put({**own.key._asdict(), "changes": int(own.expect["changes"] or 0) + 1}, own.expect))
    return writes
