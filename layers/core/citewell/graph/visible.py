"""The graph of the files that one caller may see, in the shapes that the API returns."""

from collections.abc import Sequence
from functools import cached_property

from citewell.errors import NotFound
from citewell.graph.communities import Community, detect
from citewell.graph.duplicates import Duplicates, likely_duplicates
from citewell.graph.entities import Entities, Entity, Relationship
from citewell.graph.merges import Merge, survivors
from citewell.graph.notes import Notes
from citewell.graph.occurrences import Mentioning, Occurrences
from citewell.search.view import View
from citewell.shapes import graph as shapes
from citewell.text.names import key_of

_SHOWN = 50


def occurrences_seen(view: View, notes: Notes) -> Occurrences:
    files, has_notes = view.rows_by_path(), notes.noted_files()
    noted = (
        Mentioning(row, file_id, (passage := view.evidence(row)).title, passage.text, view.mentions_at(row))
        for file_id, rows in files.items()
        if file_id in has_notes
        for row in rows
    )
    return Occurrences(files, view.names(), noted, notes)


class VisibleGraph:
    """Built from a view alone, so nothing of a hidden or deleted file is in it to leak."""

    def __init__(self, view: View, occurrences: Occurrences, merges: Sequence[Merge]) -> None:
        self.view = view
        self.entities = Entities(occurrences, survivors(merges))
        self.merges = merges

    @cached_property
    def communities(self) -> list[Community]:
        return detect(self.entities)

    @cached_property
    def duplicates(self) -> list[Duplicates]:
        return likely_duplicates(self.entities.ranked)

    def entity(self, id_or_name: str) -> Entity:
        if found := self.entities.find(id_or_name):
            return found
        raise NotFound(f"There is no entity {id_or_name[:100]} in the files that this request may see.")

    def passage(self, row: int) -> shapes.EntityPassage:
        return shapes.EntityPassage.of(self.view.evidence(int(row)).as_source())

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
            source=self.entities[relationship.source],
            target=self.entities[relationship.target],
            description=relationship.description or None,
            passage_count=len(relationship.rows),
            passages=[self.passage(relationship.rows[0])],
        )

    def merge(self, merge: Merge) -> shapes.Merge | None:
        """`None` unless at least two of its entities are visible: one alone would hint at a hidden other."""
        occurrences = self.entities.occurrences
        target, *sources = (
            None if (number := occurrences.number_of(each)) is None else {"id": each, "name": occurrences.names[number]}
            for each in (merge.target, *merge.sources)
        )
        if merge.imported is None and sum(map(bool, [target, *sources])) < 2:
            return None
        return shapes.Merge.of(merge, target=target, sources=list(filter(None, sources)))

    def summarized(self, community: Community) -> shapes.Community:
        summary, members = (community.note and community.note.summary) or None, community.members
        return shapes.Community.of(
            community, summary=summary, entity_count=len(members), entities=list(members[:_SHOWN])
        )
