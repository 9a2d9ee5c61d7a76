"""The entities of a set of passages. Relationships are worked out for one entity at a time, never for all pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from citewell.graph.notes import NotedRelationship
from citewell.graph.occurrences import Occurrences, id_of, key_of

CO_MENTION = "mentioned_with"


@dataclass(slots=True, eq=False)
class Entity:
    id: str
    name: str
    type: str
    description: str
    aliases: list[str]
    rows: list[int]
    files: int


@dataclass(slots=True)
class Relationship:
    source: str
    target: str
    type: str
    description: str = ""
    rows: list[int] = field(default_factory=list)


class Entities:
    """The names that occur, with the merges applied."""

    def __init__(self, occurrences: Occurrences, survivors: Mapping[str, str]) -> None:
        self.occurrences = occurrences
        self._tallies = occurrences.tallies
        self.name_of = {entity_id: _commonest(tally.spellings) for entity_id, tally in self._tallies.items()}
        """For every id that is met, merged away or not."""
        self.shown_as = self._representatives(survivors)
        self.named_in = {
            row: list(dict.fromkeys(self.shown_as[entity_id] for entity_id in named))
            for row, named in occurrences.named_in.items()
        }
        self.by_id = self._merged()
        """Those in the most files first."""

    def find(self, id_or_name: str) -> Entity | None:
        """A merged entity is found by any of its ids and names."""
        found = self.shown_as.get(id_or_name) or self.shown_as.get(id_of(key_of(id_or_name)))
        return self.by_id[found] if found else None

    def stated_in(self, row: int) -> Iterator[tuple[str, str, NotedRelationship]]:
        for source, target, noted in self.occurrences.stated_in.get(row, ()):
            if self.shown_as[source] != self.shown_as[target]:
                yield self.shown_as[source], self.shown_as[target], noted

    def relationships(self, entity: Entity) -> list[Relationship]:
        """Those that a passage states, then co-mentions; within each, those with the most passages first."""
        found: dict[tuple[str, str, str], Relationship] = {}
        for row in entity.rows:
            stated = {
                (s, t, noted.type): noted.description for s, t, noted in self.stated_in(row) if entity.id in (s, t)
            }
            explained = {entity.id, *(end for source, target, _ in stated for end in (source, target))}
            beside = {(entity.id, other, CO_MENTION): "" for other in self.named_in[row] if other not in explained}
            for key, description in (stated | beside).items():
                found.setdefault(key, Relationship(*key, description)).rows.append(row)
        return sorted(found.values(), key=lambda r: (r.type == CO_MENTION, -len(r.rows)))

    def _representatives(self, survivors: Mapping[str, str]) -> dict[str, str]:
        """When a merge's target is hidden or gone, one of the entities that were merged into it stands in."""
        stand_ins: dict[str, str] = {}
        shown_as = {}
        for entity_id in self._tallies:
            target = survivors.get(entity_id, entity_id)
            shown_as[entity_id] = target if target in self._tallies else stand_ins.setdefault(target, entity_id)
        return shown_as

    def _merged(self) -> dict[str, Entity]:
        rows, members = defaultdict(list), defaultdict(list)
        for row, named in self.named_in.items():
            for entity_id in named:
                rows[entity_id].append(row)
        for entity_id, shown in self.shown_as.items():
            members[shown].append(entity_id)
        entities = [self._entity(entity_id, members[entity_id], rows[entity_id]) for entity_id in rows]
        entities.sort(key=lambda entity: (-entity.files, -len(entity.rows), entity.name))
        return {entity.id: entity for entity in entities}

    def _entity(self, entity_id: str, members: list[str], rows: list[int]) -> Entity:
        name = self.name_of[entity_id]
        noted = [noted for member in members for noted in self._tallies[member].noted]
        return Entity(
            id=entity_id,
            name=name,
            type=_commonest([n.type for n in noted if n.type]) or _plain_type(name, self._tallies[entity_id].is_title),
            description=max((n.description for n in noted), key=len, default=""),
            aliases=sorted(self.name_of[member] for member in members if member != entity_id),
            rows=rows,
            files=len({self.occurrences.file_of[row] for row in rows}),
        )


def _commonest(values: list[str]) -> str:
    if len(values) < 2:
        return "".join(values)
    return Counter(values).most_common(1)[0][0]


def _plain_type(name: str, is_title: bool) -> str:
    if is_title:
        return "title"
    is_code = " " not in name and (name[0].islower() or any(c == "_" or c.isdigit() for c in name))
    return "identifier" if is_code else "name"
