"""The entities of a set of passages, as arrays. Only those that are asked for become objects."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import NDArray

from citewell.graph.notes import NotedRelationship
from citewell.graph.occurrences import Numbers, Occurrences
from citewell.text.names import id_of, key_of

CO_MENTION = "mentioned_with"


@dataclass(slots=True, eq=False)
class Entity:
    number: int
    id: str
    name: str
    type: str
    description: str
    aliases: list[str]
    rows: Numbers
    files: int


@dataclass(slots=True)
class Relationship:
    source: int
    target: int
    type: str
    description: str = ""
    rows: list[int] = field(default_factory=list)


class Entities:
    """The names that occur, with the merges applied."""

    def __init__(self, occurrences: Occurrences, survivors: Mapping[str, str]) -> None:
        self.occurrences = occurrences
        self._names = occurrences.names
        count = len(self._names)
        self._aliases = self._merged_into(survivors)
        self.shown_as = np.arange(count, dtype=np.int32)
        for number, aliases in self._aliases.items():
            self.shown_as[aliases] = number
        self.places, self.named = self._once_a_passage(occurrences.places, self.shown_as[occurrences.entities])
        """Each mention's passage and entity, in order of passage."""

        by_entity = np.argsort(self.named, kind="stable")
        self._places_by_entity, owners = self.places[by_entity], self.named[by_entity]
        passages = np.bincount(owners, minlength=count)
        self._ends = np.cumsum(passages)
        is_new = (np.diff(owners, prepend=-1) | np.diff(occurrences.file_at[self._places_by_entity], prepend=-1)) != 0
        self._files = np.bincount(owners[is_new], minlength=count)

        by_name = np.array(sorted(np.flatnonzero(passages).tolist(), key=self._names.__getitem__), np.int32)
        self.ranked = Listed(self, by_name[np.lexsort((-passages[by_name], -self._files[by_name]))])
        """Those in the most files first."""

    def __getitem__(self, number: int) -> Entity:
        members = [number, *self._aliases.get(number, ())]
        described = (noted.description for member in members for noted in self.occurrences.noted.get(member, ()))
        return Entity(
            number=number,
            id=self.occurrences.id_of(number),
            name=self._names[number],
            type=self._type(number),
            description=max(described, key=len, default=""),
            aliases=sorted(self._names[alias] for alias in members[1:]),
            rows=self.occurrences.row_at[self._places(number)],
            files=int(self._files[number]),
        )

    def number_of(self, entity_id: str) -> int | None:
        """Of the entity that has this id, or took it in."""
        number = self.occurrences.number_of(entity_id)
        return None if number is None else int(self.shown_as[number])

    def find(self, id_or_name: str) -> Entity | None:
        """A merged entity is found by any of its ids and names."""
        numbers = (self.number_of(id_or_name), self.number_of(id_of(key_of(id_or_name))))
        return next((self[number] for number in numbers if number is not None), None)

    def search(self, words: str | None, entity_type: str | None) -> "Listed":
        """Entities with a name or alias that contains the words. An exact match comes first."""
        found = self.ranked.numbers
        if words and words.strip():
            wanted, exact = key_of(words), self.find(words)
            matching = self.shown_as[[number for number, key in enumerate(self._keys()) if wanted and wanted in key]]
            first = np.array([exact.number] if exact else [], np.int32)
            found = np.concatenate([first, found[np.isin(found, matching) & ~np.isin(found, first)]])
        if entity_type:
            found = found[np.array([self._type(n).casefold() == entity_type.casefold() for n in found.tolist()], bool)]
        return Listed(self, found)

    def stated_at(self, place: int) -> Iterator[tuple[int, int, NotedRelationship]]:
        for source, target, noted in self.occurrences.stated_at.get(place, ()):
            if self.shown_as[source] != self.shown_as[target]:
                yield int(self.shown_as[source]), int(self.shown_as[target]), noted

    def relationships(self, entity: Entity) -> list[Relationship]:
        """Those that a passage states, then co-mentions; within each, those with the most passages first."""
        found: dict[tuple[int, int, str], Relationship] = {}
        own, places = entity.number, self._places(entity.number)
        starts, ends = (np.searchsorted(self.places, places + step).tolist() for step in (0, 1))
        for place, row, start, end in zip(places.tolist(), entity.rows.tolist(), starts, ends, strict=True):
            stated = {(s, t, noted.type): noted.description for s, t, noted in self.stated_at(place) if own in (s, t)}
            explained = {own, *(end for source, target, _ in stated for end in (source, target))}
            beside = {
                (own, other, CO_MENTION): "" for other in self.named[start:end].tolist() if other not in explained
            }
            for (source, target, kind), description in (stated | beside).items():
                new = Relationship(source, target, kind, description)
                found.setdefault((source, target, kind), new).rows.append(row)
        return sorted(found.values(), key=lambda r: (r.type == CO_MENTION, -len(r.rows)))

    def _keys(self) -> list[str]:
        return self._joined_keys.split("\n")

    @cached_property
    def _joined_keys(self) -> str:
        """One string takes a quarter of the memory of a list of them."""
        return "\n".join(map(key_of, self._names))

    def _places(self, number: int) -> Numbers:
        return self._places_by_entity[self._ends[number - 1] if number else 0 : self._ends[number]]

    def _type(self, number: int) -> str:
        members, name = (number, *self._aliases.get(number, ())), self._names[number]
        if types := [noted.type for each in members for noted in self.occurrences.noted.get(each, ()) if noted.type]:
            return Counter(types).most_common(1)[0][0]
        if self.occurrences.is_title[number]:
            return "title"
        is_code = " " not in name and (name[0].islower() or any(c == "_" or c.isdigit() for c in name))
        return "identifier" if is_code else "name"

    def _merged_into(self, survivors: Mapping[str, str]) -> dict[int, list[int]]:
        """When a merge's target is hidden or gone, one of the entities that were merged into it stands in."""
        sources = defaultdict(list)
        for source, target in survivors.items():
            if source != target and (number := self.occurrences.number_of(source)) is not None:
                sources[target].append(number)
        merged = {}
        for target, numbers in sources.items():
            numbers.sort(key=self._names.__getitem__)
            kept = self.occurrences.number_of(target)
            merged[numbers.pop(0) if kept is None else kept] = numbers
        return merged

    def _once_a_passage(self, places: Numbers, named: Numbers) -> tuple[Numbers, Numbers]:
        """A passage may have two names that were merged."""
        merged = np.flatnonzero(np.isin(named, list(self._aliases)))
        firsts = np.unique(pairs_of(places[merged], named[merged]), return_index=True)[1]
        repeats = np.delete(merged, firsts)
        return (np.delete(places, repeats), np.delete(named, repeats)) if len(repeats) else (places, named)


class Listed(Sequence[Entity]):
    def __init__(self, entities: Entities, numbers: Numbers) -> None:
        self._entities = entities
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> Entity: ...
    @overload
    def __getitem__(self, index: slice) -> "Listed": ...
    def __getitem__(self, index: int | slice) -> "Entity | Listed":
        if isinstance(index, slice):
            return Listed(self._entities, self.numbers[index])
        return self._entities[int(self.numbers[index])]

    def names(self) -> Iterator[str]:
        return map(self._entities.occurrences.names.__getitem__, self.numbers.tolist())


def pairs_of(first: Numbers, second: Numbers) -> NDArray[np.int64]:
    """Each pair as one number, which sorts by the first."""
    return first.astype(np.int64) << 32 | second
