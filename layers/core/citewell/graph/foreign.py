"""Turns the graph of a Cortex archive into rows that `stored.restore` takes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from citewell.graph.notes import GRAPH_FORMAT, CommunityNote, FileNote, NotedEntity, NotedRelationship
from citewell.graph.stored import Row
from citewell.text.names import id_of, key_of

_MAX_MERGE_BYTES = 100_000

Members = Callable[[str], Iterable[Mapping[str, Any]]]
"""The objects in one of the archive's `.ndjson` members, by its name without that ending."""


class CortexGraph:
    def __init__(self, members: Members, document_of_chunk: Mapping[str, str]) -> None:
        self._members = members
        self._entities: defaultdict[str, dict[str, NotedEntity]] = defaultdict(dict)
        self._relationships: defaultdict[str, list[NotedRelationship]] = defaultdict(list)
        self._documents: defaultdict[str, set[str]] = defaultdict(set)
        self._described = {
            name: NotedEntity(name=name, type=_text(row, "type"), description=_text(row, "description"))
            for row in members("entities")
            if (name := _text(row, "name"))
        }
        for row in members("chunk_mentions"):
            self._mention(document_of_chunk.get(_text(row, "chunk_id"), ""), _text(row, "entity_name"))
        for row in members("relationships"):
            self._relate(row)

    def rows(self, file_of_document: Mapping[str, str]) -> Iterator[Row]:
        """For the collection that has these documents, now under these file ids."""
        for document, file_id in file_of_document.items():
            if entities := list(self._entities.get(document, {}).values()):
                yield _row(FileNote(file_id=file_id, entities=entities, relationships=self._relationships[document]))
        names = defaultdict(list)
        for row in self._members("community_members"):
            names[_text(row, "community_id")].append(_text(row, "entity_name"))
        for row in self._members("communities"):
            members = names[_text(row, "id")]
            documents = {document for name in members for document in self._documents.get(name, ())}
            files = sorted(file_of_document[document] for document in documents if document in file_of_document)
            # A summary of several collections' documents would show one collection's readers the others' content.
            if files and len(files) == len(documents):
                ids = sorted({id_of(key_of(name)) for name in members})
                name, summary = _text(row, "name"), _text(row, "summary")
                yield _row(CommunityNote(name=name, summary=summary, members=ids, files=files, imported=True))

    def merge_history(self) -> Iterator[Row]:
        """Its records name no collection, so they belong in just one: the default."""
        for number, record in enumerate(self._members("merge_history")):
            # A record may carry a copy of all that was merged, which no table item could hold.
            kept = {
                name: value for name, value in record.items() if len(json.dumps(value)) < _MAX_MERGE_BYTES / len(record)
            }
            yield {"format": GRAPH_FORMAT, "kind": "merge", "id": f"mrg_{number:026}", "imported": kept}

    def _mention(self, document: str, name: str) -> None:
        if document and name:
            self._entities[document][name] = self._described.get(name) or NotedEntity(name=name)
            self._documents[name].add(document)

    def _relate(self, row: Mapping[str, Any]) -> None:
        source, target = _text(row, "source"), _text(row, "target")
        kind, description = _text(row, "rel_type") or "related_to", _text(row, "description")
        stated_in = _text(row, "source_document_id")
        for document in [stated_in] if stated_in else sorted(self._documents[source] & self._documents[target]):
            self._mention(document, source)
            self._mention(document, target)
            relationship = NotedRelationship(source=source, target=target, type=kind, description=description)
            self._relationships[document].append(relationship)


def _text(row: Mapping[str, Any], field: str) -> str:
    value = row.get(field)
    return "" if value is None else str(value).encode(errors="replace").decode()


def _row(note: FileNote | CommunityNote) -> Row:
    return {"format": GRAPH_FORMAT, **note.model_dump(mode="json")}
