"""What is left of a file that has gone: a trace, and while it is being erased a note of that."""

import time
from typing import Self

from pydantic import Field

from citewell.library.files.file import File, Origin
from citewell.store.collection import Collection
from citewell.store.ports import Key, Table
from citewell.store.records import Record


class Departed(Record, frozen=True):
    """Kept as long as a run may quote the file. It says who may read that run, and lets the file be erased."""

    kind = "departed"

    partition: str
    file_id: str
    principals: list[str]
    at: float = Field(default_factory=time.time)
    path: str = ""
    """Table format 1 has neither this nor what follows."""
    sha256: str = ""
    origin: Origin | None = None
    is_erased: bool = False

    @classmethod
    def of_file(cls, file: File) -> Self:
        known = file.model_dump(include={"partition", "principals", "path", "sha256", "origin"})
        return cls(file_id=file.id, **known)

    @property
    def id(self) -> str:
        return self.file_id

    @property
    def key(self) -> Key:
        return departed_key(self.partition, self.file_id)


def departed_key(partition: str, file_id: str) -> Key:
    return Key(partition, f"departed#{file_id}")


class Erased(Record, frozen=True):
    """Filed under the collection's name, so that deleting or replacing the collection does not call the erasure off."""

    kind = "erased"

    collection: Collection
    file_id: str
    at: float = Field(default_factory=time.time)
    is_copy: bool = False
    """The file was erased in another generation, which sees to the runs and the exports."""
    due_at: float | None = Field(default_factory=lambda: time.time() + 60)

    @property
    def key(self) -> Key:
        return Key(f"erasing#{self.collection.full_name}", f"{self.collection.home}#{self.file_id}")


def being_erased(table: Table, collection: Collection) -> list[Erased]:
    """In every collection that has, or had, this one's name."""
    return list(Erased.scan(table, f"erasing#{collection.full_name}"))
