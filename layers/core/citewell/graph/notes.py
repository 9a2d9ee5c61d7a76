"""What a model, or an imported archive, adds to the graph. Every note names the files that it was made from.

Notes are stored in sidecars: blobs that never change. Their union is the notes, so writers need no lock. A sidecar is
JSON Lines: `{"format": 1}`, then one note to a line.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from citewell.clock import new_id
from citewell.library.files.store import FileStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import BlobMissing, Ports
from citewell.store.records import batched
from citewell.store.release import require_format
from citewell.work.leases import lease


class NotedEntity(BaseModel, frozen=True):
    name: str
    type: str = ""
    description: str = ""


class NotedRelationship(BaseModel, frozen=True):
    source: str
    target: str
    type: str
    description: str = ""


class PassageNote(BaseModel, frozen=True):
    """A list is `None` until a model has been asked for it."""

    kind: Literal["passage"] = "passage"
    file_id: str
    digest: str
    """Of the passage's text, so a note outlives reprocessing, re-indexing and import if the passage does."""
    entities: list[NotedEntity] | None = None
    relationships: list[NotedRelationship] | None = None
    failed_in: str = ""
    """The last job whose call for this passage gave nothing usable."""

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file_id,)

    def joined(self, other: "PassageNote") -> "PassageNote":
        lists = {name: value for name in ("entities", "relationships") if (value := getattr(other, name)) is not None}
        return self.model_copy(update=lists | {"failed_in": max(self.failed_in, other.failed_in)})


class FileNote(BaseModel, frozen=True):
    """From an archive whose passages were not ours. It applies wherever in the file its names occur."""

    kind: Literal["file"] = "file"
    file_id: str
    entities: list[NotedEntity]
    relationships: list[NotedRelationship]

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file_id,)


class CommunityNote(BaseModel, frozen=True):
    kind: Literal["community"] = "community"
    name: str
    summary: str
    members: tuple[str, ...]
    """Entity ids, which give away no name."""
    files: tuple[str, ...]
    imported: bool = False
    """An imported community keeps its members. A model's summary goes to the community that is most like them."""


Note = Annotated[PassageNote | FileNote | CommunityNote, Field(discriminator="kind")]


class Notes:
    def __init__(self) -> None:
        self.passages: dict[tuple[str, str], PassageNote] = {}
        self.files: dict[str, FileNote] = {}
        self.communities: set[CommunityNote] = set()

    def add(self, note: Note) -> None:
        """Adding a note twice changes nothing."""
        match note:
            case PassageNote():
                key = note.file_id, note.digest
                self.passages[key] = self.passages[key].joined(note) if key in self.passages else note
            case FileNote():
                self.files[note.file_id] = note
            case CommunityNote():
                self.communities.add(note)

    def on(self, file_id: str, text: str) -> PassageNote:
        digest = hashlib.sha256(text.encode()).hexdigest()[:24]
        return self.passages.get((file_id, digest)) or PassageNote(file_id=file_id, digest=digest)

    def noted_files(self) -> set[str]:
        return {*self.files, *(file_id for file_id, _ in self.passages)}

    def all(self) -> list[Note]:
        return [*self.passages.values(), *self.files.values(), *sorted(self.communities, key=repr)]


GRAPH_FORMAT = 2
NOTE: TypeAdapter[Note] = TypeAdapter(Note)
_NOTES_A_BLOB = 10_000
_SMALL_BYTES = 2**20


class Sidecars:
    def __init__(self, ports: Ports, collection: Collection) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._collection = collection
        self._folder = f"{collection.folder}graph/"

    def keys(self) -> tuple[str, ...]:
        return tuple(blob.key for blob in self._blobs.list(self._folder))

    def read(self) -> Notes:
        notes, seen = Notes(), set[str]()
        # Tidying writes a blob's successor before deleting it, so listing again finds what went missing.
        while unread := [key for key in self.keys() if key not in seen]:
            seen.update(unread)
            found = [self._load(key) for key in unread]
            for note in chain.from_iterable(filter(None, found)):
                notes.add(note)
            if None not in found:
                break
        return notes

    def write(self, notes: Iterable[Note]) -> None:
        for some in batched(notes, _NOTES_A_BLOB):
            lines = [json.dumps({"format": GRAPH_FORMAT}).encode(), *map(NOTE.dump_json, some)]
            self._blobs.put(self._folder + new_id("notes"), b"\n".join(lines))

    def tidy(self, outdated: Callable[[Note], bool] = lambda _: False) -> bool:
        """Removes the notes made from deleted files, and joins small blobs. False when someone else is at it."""
        if not self.keys():
            return True
        with lease(self._table, f"graph#{self._collection.home}") as held:
            if held is None:
                return False
            small, joined = list[str](), Notes()
            for blob in list(self._blobs.list(self._folder)):
                notes = self._load(blob.key) or []
                kept = [note for note in self._of_live_files(notes) if not outdated(note)]
                if len(kept) < len(notes):
                    self.write(kept)
                    self._blobs.delete([blob.key])
                elif blob.size < _SMALL_BYTES:
                    small.append(blob.key)
                    for note in kept:
                        joined.add(note)
            if len(small) > 1:
                self.write(joined.all())
                self._blobs.delete(small)
        return True

    def _of_live_files(self, notes: Sequence[Note]) -> list[Note]:
        named = list({file_id for note in notes for file_id in note.files})
        live = {file.id for file in FileStore(self._table, self._collection, EVERYONE).by_ids(named) if file}
        return [note for note in notes if live.issuperset(note.files)]

    def _load(self, key: str) -> list[Note] | None:
        try:
            header, *lines = self._blobs.get(key).split(b"\n")
        except BlobMissing:
            return None
        require_format("A graph sidecar", json.loads(header)["format"], GRAPH_FORMAT)
        return [NOTE.validate_json(line) for line in lines]
