"""Reads one of our own archives into a new generation."""

from collections.abc import Callable, Iterator
from typing import Any

from citewell.graph import stored
from citewell.library.files.derived import store_document, store_vectors
from citewell.library.files.file import Derived, File
from citewell.models.download import LOCAL_DIMENSION, LOCAL_EMBEDDERS
from citewell.store.ports import Ports
from citewell.store.release import require_format
from citewell.text.document import Document
from citewell.transfer import carrying, layout, standing
from citewell.transfer.archive import Archive, bad_archive
from citewell.transfer.builder import CollectionBuilder
from citewell.transfer.layout import CollectionRow, Content, FileRow
from citewell.transfer.progress import Progress


def read_native(
    archive: Archive, ports: Ports, new_collection: Callable[..., CollectionBuilder], progress: Progress
) -> Iterator[CollectionBuilder]:
    manifest: dict[str, Any] = archive.manifest()
    if type(manifest.get("version")) is not int or manifest["version"] < 1:
        raise bad_archive(f"{layout.MANIFEST} has no format version.")
    require_format("The archive", manifest["version"], layout.ARCHIVE_FORMAT)
    rows = list(archive.rows(layout.COLLECTIONS, CollectionRow))
    counted = {
        "collections": len({(row.namespace, row.name) for row in rows}),
        "documents": sum(row.files for row in rows),
    }
    if counted != manifest.get("stats") or counted["collections"] != len(rows):
        raise bad_archive(f"The archive is incomplete: {layout.COLLECTIONS} does not add up to the manifest's stats.")
    listed = {row.member("files.jsonl") for row in rows}
    for member in archive.names("collections/"):
        if member.count("/") == 3 and member.endswith("/files.jsonl") and member not in listed:
            name = "/".join(member.split("/")[1:3])[:200]
            raise bad_archive(f"The archive is incomplete: {layout.COLLECTIONS} does not list {name}.")
    progress.begin(2 * counted["documents"], "Reading the archive")
    for row in rows:
        builder = new_collection(**row.model_dump(exclude={"files", "connectors", "watches", "decisions"}))
        originals = {}
        for member in archive.names(row.member("originals/")):
            originals[member] = builder.original(archive, member)
            progress.advance()
        for file in archive.rows(row.member("files.jsonl"), FileRow):
            original = originals.pop(file.original or "", None)
            if file.original and (original is None or original.sha256 != file.sha256):
                raise bad_archive(f"The original of {file.path} is missing or corrupt: its checksum does not match.")
            if bool(file.principals or file.narrowing) != (row.access_control == "principals"):
                raise bad_archive(f"The principals of {file.path} do not fit its collection's access control.")
            content = file.content
            # An endpoint can give several sizes under one name. The index keeps them apart.
            if content and content.embedder in LOCAL_EMBEDDERS.values() and content.dimension != LOCAL_DIMENSION:
                raise bad_archive(f"The vectors of {file.path} do not have the dimension of {content.embedder}.")
            builder.add(
                File(
                    **{name: getattr(file, name) for name in layout.DESCRIBED},
                    partition=builder.collection.partition,
                    job_id=builder.job_id,
                    status=file.status,
                    original=original.piece if original else None,
                    derived=_stored(builder, content) if content else None,
                )
            )
            progress.advance()
        if builder.count != row.files:
            raise bad_archive(
                f"The archive is incomplete: {row.member('files.jsonl')} has {builder.count} of {row.files} files."
            )
        stored.restore(ports, builder.collection, archive.objects(row.member("graph.jsonl"), required=True))
        standing.restore(ports.table, archive, row, builder.collection)
        carrying.restore(ports.table, archive, row, builder.collection)
        yield builder


def _stored(builder: CollectionBuilder, content: Content) -> Derived:
    document = Document(
        text=content.text, title=content.title, content_type="", passages=content.passages, tables=content.tables
    )
    derived = store_document(builder.pack, document)
    if content.embedder is None:
        return derived
    return store_vectors(builder.pack, derived, content.embedder, content.vectors, content.mentions)
