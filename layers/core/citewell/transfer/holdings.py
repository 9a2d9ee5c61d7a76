"""What a library or an archive holds, for someone who is about to replace one with the other."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from citewell.library.files.store import count_files
from citewell.store.collection import Collection
from citewell.store.ports import Table

_MOST_NAMED = 100


def collections_in(table: Table, generation: str) -> list[Collection]:
    return list(Collection.scan(table, f"collections#{generation}"))


def holdings(files: Mapping[str, int]) -> dict[str, Any]:
    """`files` is each collection's number of files."""
    largest = dict(Counter(files).most_common(_MOST_NAMED))
    return {"documents": sum(files.values()), "collections": len(files), "by_collection": largest}


def holdings_of(table: Table, generation: str) -> dict[str, Any]:
    return holdings({c.full_name: sum(count_files(table, c).values()) for c in collections_in(table, generation)})
