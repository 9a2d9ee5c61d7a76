"""Counts a collection's graph from its stored files, for a reset, which must work even if the index is damaged."""

from itertools import count

from citewell.graph.communities import detect
from citewell.graph.entities import Entities
from citewell.graph.merges import read_merges, survivors
from citewell.graph.notes import Sidecars
from citewell.graph.occurrences import Mentioning, occurrences_in
from citewell.library.files.derived import indexed_files
from citewell.library.files.store import FileStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Ports


def count_graph(ports: Ports, collection: Collection) -> dict[str, int]:
    ready = (file for file in FileStore(ports.table, collection, EVERYONE).in_path_order() if file.status == "ready")
    rows = count()
    passages = (
        Mentioning(next(rows), file.attributes.id, file.title, text, names)
        for file in indexed_files(ports.blobs, ready)
        for text, names in zip(file.texts, file.mentions, strict=True)
    )
    notes, merges = Sidecars(ports, collection).read(), read_merges(ports.table, collection)
    entities = Entities(occurrences_in(passages, notes), survivors(merges))
    return {
        "entities_removed": len(entities.ranked),
        "communities_removed": len(detect(entities)),
        "merge_history_deleted": len(merges),
    }
