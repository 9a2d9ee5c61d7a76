"""Which names each passage has. This is the one way into the graph, and a name must be in the passage to take it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from citewell.graph.notes import FileNote, NotedEntity, NotedRelationship, Notes, PassageNote
from citewell.text.evidence import Evidence
from citewell.text.folding import plain

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def key_of(name: str) -> str:
    """The same whatever the name's case, accents, punctuation or leading "the"."""
    return plain(name).removeprefix("the ")


def id_of(key: str) -> str:
    """An id depends on the name alone, so it holds through replacing files, export and import."""
    return f"ent_{hashlib.sha256(key.encode()).hexdigest()[:26]}"


class Wording:
    """A text, ready to be asked whether it has a name as whole words."""

    def __init__(self, text: str) -> None:
        self._text = f" {plain(text)} "

    def has(self, key: str) -> bool:
        return bool(key) and (key if _UNSPACED.search(key) else f" {key} ") in self._text

    def openings(self) -> set[str]:
        """`opening` of every key that this text might have."""
        return {*self._text.split(), *_UNSPACED.findall(self._text)}


def opening(key: str) -> str:
    character = _UNSPACED.search(key)
    return character[0] if character else key.partition(" ")[0]


class Mentioning(NamedTuple):
    """A passage, the number by which it can be fetched again, and the names that were found in it with no model."""

    row: int
    passage: Evidence
    names: Sequence[str]


@dataclass(slots=True)
class Tally:
    """What the passages have of one name."""

    spellings: list[str] = field(default_factory=list)
    noted: list[NotedEntity] = field(default_factory=list)
    is_title: bool = False


class Occurrences:
    """Give it the passages of each file together, in an order that does not depend on how they are stored."""

    def __init__(self, passages: Iterable[Mentioning], notes: Notes) -> None:
        self.file_of: dict[int, str] = {}
        self.named_in: dict[int, list[str]] = {}
        self.stated_in: defaultdict[int, list[tuple[str, str, NotedRelationship]]] = defaultdict(list)
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self.community_notes = notes.communities
        for file_id, run in groupby(passages, lambda mentioning: mentioning.passage.origin):
            imported = _Imported(notes.files.get(file_id))
            for mentioning in run:
                self._read(mentioning, notes.on(file_id, mentioning.passage.text), imported)

    def _read(self, mentioning: Mentioning, note: PassageNote, imported: "_Imported") -> None:
        row, passage, names = mentioning
        wording = Wording(passage.text)
        here: dict[str, str] = {}

        def meet(name: str) -> str | None:
            key = key_of(name)
            if key not in here and wording.has(key):
                here[key] = id_of(key)
                self.tallies[here[key]].spellings.append(" ".join(name.split()))
            return here.get(key)

        if title := meet(passage.title):
            self.tallies[title].is_title = True
        for name in names:
            meet(name)
        for noted in (*(note.entities or ()), *imported.entities_near(wording)):
            if entity_id := meet(noted.name):
                self.tallies[entity_id].noted.append(noted)
        for stated in (*(note.relationships or ()), *imported.relationships_from(here)):
            if (source := meet(stated.source)) and (target := meet(stated.target)):
                self.stated_in[row].append((source, target, stated))
        self.file_of[row] = passage.origin
        self.named_in[row] = list(here.values())


class _Imported:
    """One file's imported note, indexed so that a passage costs its own length and not the note's."""

    def __init__(self, note: FileNote | None) -> None:
        self._entities = defaultdict(list)
        self._relationships = defaultdict(list)
        for entity in note.entities if note else ():
            self._entities[opening(key_of(entity.name))].append(entity)
        for relationship in note.relationships if note else ():
            self._relationships[key_of(relationship.source)].append(relationship)

    def entities_near(self, wording: Wording) -> list[NotedEntity]:
        words = sorted(self._entities.keys() & wording.openings()) if self._entities else ()
        return [entity for word in words for entity in self._entities[word]]

    def relationships_from(self, keys: Iterable[str]) -> list[NotedRelationship]:
        return [relationship for key in keys for relationship in self._relationships.get(key, ())]
