"""The names in some passages: those that the segments store, and those that notes add.

This is the one way into the graph, and a name must be in the passage to take it. Entities are known here by number.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.graph.notes import FileNote, NotedEntity, NotedRelationship, Notes
from citewell.search.names import Names, NamesWriter, digest_of
from citewell.text.names import Wording, id_of, key_of, opening

Numbers = NDArray[np.int32]


class Mentioning(NamedTuple):
    """A passage, the number by which it can be fetched again, and the names that were found in it with no model."""

    row: int
    file_id: str
    title: str
    text: str
    names: Sequence[str]


class Occurrences:
    """Mentions are kept in the order of `files`, so the graph does not depend on how those are spread over segments."""

    def __init__(
        self, files: Mapping[str, range], stored: Iterable[Names], noted: Iterable[Mentioning], notes: Notes
    ) -> None:
        """`noted` has the passages of the files that there are notes on."""
        self.files = files.keys()
        self.community_notes = notes.communities
        added = _Added(notes)
        for passage in noted:
            added.read(passage)
        parts = [*stored, added.writer.names()]

        sizes = [len(rows) for rows in files.values()]
        self.row_at = np.fromiter((row for rows in files.values() for row in rows), np.int32)
        """A passage's *place* is its number in the order of `files`."""
        self.file_at = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        self.place_of = np.zeros(self.row_at.max(initial=0) + 1, np.int32)
        self.place_of[self.row_at] = np.arange(len(self.row_at))

        firsts = np.cumsum([0, *(len(part.digests) for part in parts)], dtype=np.int32)
        places = self.place_of[np.concatenate([part.mentions["row"] for part in parts])]
        order = np.argsort(places, kind="stable")
        spelled = np.concatenate(
            [part.mentions["spelling"] + first for part, first in zip(parts, firsts, strict=False)]
        )
        titles = spelled[np.concatenate([part.mentions["is_title"] for part in parts])]
        self.places, spelled = places[order], spelled[order]

        counts = np.bincount(spelled, minlength=firsts[-1])
        used = np.flatnonzero(counts)
        entity_of = np.zeros(len(counts), np.int32)
        digests = np.concatenate([part.digests for part in parts])
        self._digests, entity_of[used] = np.unique(digests[used], return_inverse=True)
        self.entities = entity_of[spelled]
        """With `places`, each mention."""
        self.is_title = np.zeros(len(self._digests), np.bool_)
        self.is_title[entity_of[titles]] = True
        self.names = _commonest_spellings(parts, spelled, counts, entity_of)

        number = {key: self._number(id_of(key)) for key in added.keys}
        self.noted = {number[key]: noted for key, noted in added.entities.items()}
        self.stated_at = {
            int(self.place_of[row]): [(number[source], number[target], noted) for source, target, noted in stated]
            for row, stated in added.stated.items()
        }

    def id_of(self, number: int) -> str:
        return id_of(key_of(self.names[number]))

    def number_of(self, entity_id: str) -> int | None:
        try:
            number = self._number(entity_id)
        except (ValueError, OverflowError):
            return None
        return number if number < len(self.names) and self.id_of(number) == entity_id else None

    def _number(self, entity_id: str) -> int:
        return int(np.searchsorted(self._digests, np.uint64(digest_of(entity_id))))


def occurrences_in(passages: Iterable[Mentioning], notes: Notes) -> Occurrences:
    """For passages that come from no segment. Their rows count from 0, and those of a file come together."""
    files: dict[str, range] = {}
    writer, noted, has_notes = NamesWriter(), [], notes.noted_files()
    for passage in passages:
        row, file_id, title, text, names = passage
        files[file_id] = range(files[file_id].start if file_id in files else row, row + 1)
        writer.add_passage(row, title, text, names)
        if file_id in has_notes:
            noted.append(passage)
    return Occurrences(files, [writer.names()], noted, notes)


def best_of_each(groups: NDArray[np.integer], *keys: NDArray[np.number]) -> NDArray[np.intp]:
    """For each group, in order, the index of the member that sorts first by the keys."""
    order = np.lexsort((*reversed(keys), groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def _commonest_spellings(
    parts: Sequence[Names], spelled: Numbers, counts: NDArray[np.intp], entity_of: Numbers
) -> list[str]:
    """For each entity, in order of number. Of two that are as common, the one that is met first."""
    used = np.flatnonzero(counts)
    # Each segment numbers its spellings for itself.
    hashes = np.fromiter((hash(spelling) for part in parts for spelling in part.spelled()), np.int64)
    same = np.unique(hashes[used], return_inverse=True)[1]
    first_met = np.full(len(counts), len(spelled), np.int32)
    np.minimum.at(first_met, spelled, np.arange(len(spelled), dtype=np.int32))
    chosen = used[best_of_each(entity_of[used], -np.bincount(same, counts[used])[same], first_met[used])]

    names, first = np.empty(len(chosen), object), 0
    for part in parts:
        own = np.flatnonzero((chosen >= first) & (chosen < first + len(part.digests)))
        names[own] = np.array(part.spelled(), object)[chosen[own] - first]
        first += len(part.digests)
    return list(names)


class _Added:
    """What the notes add to passages, by the keys of the names."""

    def __init__(self, notes: Notes) -> None:
        self.writer = NamesWriter()
        self.keys: set[str] = set()
        self.entities: defaultdict[str, list[NotedEntity]] = defaultdict(list)
        self.stated: defaultdict[int, list[tuple[str, str, NotedRelationship]]] = defaultdict(list)
        self._notes = notes
        self._file_id, self._imported = "", _Imported(None)

    def read(self, passage: Mentioning) -> None:
        if passage.file_id != self._file_id:
            self._file_id, self._imported = passage.file_id, _Imported(self._notes.files.get(passage.file_id))
        note, wording = self._notes.on(passage.file_id, passage.text), Wording(passage.text)
        here = wording.among([passage.title, *passage.names])

        def meet(name: str) -> str | None:
            if (key := key_of(name)) not in here:
                if not wording.has(key):
                    return None
                here[key] = " ".join(name.split())
                self.writer.add(passage.row, {key: here[key]})
            self.keys.add(key)
            return key

        for noted in (*(note.entities or ()), *self._imported.entities_near(wording)):
            if key := meet(noted.name):
                self.entities[key].append(noted)
        for stated in (*(note.relationships or ()), *self._imported.relationships_from(here)):
            if (source := meet(stated.source)) and (target := meet(stated.target)):
                self.stated[passage.row].append((source, target, stated))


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
