"""The graph routes' replies."""

from typing import Any, Literal

from citewell import shapes


class EntityPassage(shapes.Shape):
    file_id: str
    path: str
    evidence: shapes.Evidence


class Named(shapes.Shape):
    id: str
    name: str


class EntityReference(Named):
    type: str


class Entity(EntityReference):
    description: str | None
    aliases: list[str]
    file_count: int
    passage_count: int
    passages: list[EntityPassage]


class Relationship(shapes.Shape):
    source: EntityReference
    target: EntityReference
    type: str
    description: str | None
    passage_count: int
    passages: list[EntityPassage]


class FileReference(shapes.Shape):
    file_id: str
    path: str


class EntityInFull(Entity):
    names_files: list[FileReference]
    relationship_count: int
    relationships: list[Relationship]


class Community(Named):
    summary: str | None
    entity_count: int
    entities: list[EntityReference]


class Duplicates(shapes.Shape):
    reason: Literal["spelling", "word_order", "initials"]
    entities: list[EntityReference]


class Merge(shapes.Shape):
    id: str
    target: Named | None
    sources: list[Named]
    created_at: shapes.Time
    undone_at: shapes.Time | None
    imported: dict[str, Any] | None
