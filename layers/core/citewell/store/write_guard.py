"""Makes sure that a caller's write lands in a collection that is still there, and in a library that takes writes.

A check of the collection's own record in every write would make concurrent DynamoDB transactions cancel each other. So
there are several counters instead. A write checks that one of them has not moved since it looked at the collection, and
whatever ends or freezes a collection moves them all.
"""

import random

from citewell.errors import Conflict, NotFound
from citewell.store.collection import Collection
from citewell.store.ports import Add, Check, Key, Put, Table, Write
from citewell.store.root import read_root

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
