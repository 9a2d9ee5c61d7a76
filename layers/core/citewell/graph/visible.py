"""The graph of the files that one caller may see, in the shapes that the API returns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from citewell.errors import NotFound
from citewell.graph.communities import Community, detect
from citewell.graph.duplicates import Duplicates, likely_duplicates
from citewell.graph.entities import Entities, Entity, Relationship
from citewell.graph.merges import Merge, survivors
from citewell.graph.occurrences import Mentioning, Occurrences, key_of
from citewell.shapes import graph as shapes

if TYPE_CHECKING:
    from citewell.search.view import View

_SHOWN = 50


def passages_of(view: "View") -> Iterator[Mentioning]:
    """In path order, so that the graph is the same however the files are spread over segments."""
    for file in sorted(view.files(), key=lambda file: file.path):
        for row in view.rows_of(file.id):
            yield Mentioning(row, view.evidence(row), view.mentions_at(row))


class VisibleGraph:
    """Built from a view alone, so nothing of a hidden or deleted file is in it to leak."""

    def __init__(self, view: "View", occurrences: Occurrences, merges: Sequence[Merge]) -> None:
        self.view = view
        self.entities = Entities(occurrences, survivors(merges))
        self.merges = merges

    @cached_property
    def communities(self) -> list[Community]:
        return detect(self.entities)

    @cached_property
    def duplicates(self) -> list[Duplicates]:
        return likely_duplicates(self.entities.by_id.values())

    @cached_property
    def _keys(self) -> list[tuple[str, Entity]]:
        entities = self.entities
        return [(key_of(name), entities.by_id[entities.shown_as[each]]) for each, name in entities.name_of.items()]

    def search(self, words: str | None, entity_type: str | None) -> list[Entity]:
        """Entities with a name or alias that contains the words. An exact match comes first."""
        found = list(self.entities.by_id.values())
        if words and words.strip():
            wanted, exact = key_of(words), self.entities.find(words)
            matching = {exact, *(entity for key, entity in self._keys if wanted and wanted in key)}
            found = sorted((entity for entity in found if entity in matching), key=lambda entity: entity is not exact)
        return [entity for entity in found if not entity_type or entity.type.casefold() == entity_type.casefold()]

    def entity(self, id_or_name: str) -> Entity:
        if found := self.entities.find(id_or_name):
            return found
        raise NotFound(f"There is no entity {id_or_name[:100]} in the files that this request may see.")

    def passage(self, row: int) -> shapes.EntityPassage:
        return shapes.EntityPassage.of(self.view.evidence(row).as_source())

    def described(self, entity: Entity, passages: int = 1) -> shapes.Entity:
        return shapes.Entity.of(
            entity,
            description=entity.description or None,
            file_count=entity.files,
            passage_count=len(entity.rows),
            passages=[self.passage(row) for row in entity.rows[:passages]],
        )

    def in_full(self, entity: Entity) -> shapes.EntityInFull:
        relationships = self.entities.relationships(entity)
        keys = dict.fromkeys(map(key_of, [entity.name, *entity.aliases]))
        openings = (self.view.evidence(row) for key in keys for rows in self.view.files_about(key) for row in rows[:1])
        return shapes.EntityInFull.of(
            self.described(entity, _SHOWN),
            names_files=[quote for _, quote in sorted({quote.origin: quote for quote in openings}.items())[:_SHOWN]],
            relationship_count=len(relationships),
            relationships=[self.relationship(relationship) for relationship in relationships[:_SHOWN]],
        )

    def relationship(self, relationship: Relationship) -> shapes.Relationship:
        return shapes.Relationship.of(
            relationship,
            source=self.entities.by_id[relationship.source],
            target=self.entities.by_id[relationship.target],
            description=relationship.description or None,
            passage_count=len(relationship.rows),
            passages=[self.passage(relationship.rows[0])],
        )

    def merge(self, merge: Merge) -> shapes.Merge | None:
        """`None` unless at least two of its entities are visible: one alone would hint at a hidden other."""
        names = self.entities.name_of
        target, *sources = ({"id": i, "name": names[i]} if i in names else None for i in (merge.target, *merge.sources))
        if merge.imported is None and sum(map(bool, [target, *sources])) < 2:
            return None
        return shapes.Merge.of(merge, target=target, sources=list(filter(None, sources)))


def summarized(community: Community) -> shapes.Community:
    summary, members = (community.note and community.note.summary) or None, community.members
    return shapes.Community.of(community, summary=summary, entity_count=len(members), entities=members[:_SHOWN])
