"""Word that a deleted file's text is to leave storage at once. It stays until the erasure job has seen to that."""

import time
from typing import Self

from citewell.library.files.file import File
from citewell.store.collection import Collection
from citewell.store.ports import Key, Table
from citewell.store.records import Record


class Erased(Record, frozen=True):
    kind = "erased"

    collection: Collection
    file_id: str
    uploaded_at: float
    at: float

    @classmethod
    def of_file(cls, collection: Collection, file: File) -> Self:
        now = time.time()
        return cls(collection=collection, file_id=file.id, uploaded_at=file.created_at, at=now, due_at=now + 60)

    @property
    def key(self) -> Key:
        return Key(self.collection.partition, f"erased#{self.file_id}")


def being_erased(table: Table, collection: Collection) -> list[Erased]:
    return list(Erased.scan(table, collection.partition, "erased#"))
