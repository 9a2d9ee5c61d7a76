"""Reads a Cortex archive into a new generation. Its vectors belong to other passages, so its files are read afresh."""

import hashlib
import re
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from anyascii import anyascii

from citewell.clock import new_id
from citewell.formats.catalog import guess_content_type
from citewell.graph import stored
from citewell.graph.foreign import CortexGraph
from citewell.library.files.derived import store_document
from citewell.library.files.file import File, clean_path
from citewell.library.files.stored_text import StoredText
from citewell.store.ports import Ports
from citewell.store.release import require_format
from citewell.transfer.archive import Archive, bad_archive
from citewell.transfer.builder import CollectionBuilder, Original
from citewell.transfer.progress import Progress

DOCUMENTS = "documents.ndjson"
_VERSION = 1
_STATS = {
    "documents": "document_count",
    "collections": "collection_count",
    "chunks": "chunk_count",
    "entities": "entity_count",
    "relationships": "relationship_count",
    "communities": "community_count",
}
_GRAPH = ("entities", "relationships", "communities")
# A chunk's metadata is stored as the text of a Python dictionary.
_OF_AN_IMAGE = re.compile(r"""['"]type['"]: *['"]image_analysis['"]""")
Json = Mapping[str, Any]


def read_cortex(
    archive: Archive,
    ports: Ports,
    new_collection: Callable[..., CollectionBuilder],
    progress: Progress,
    warn: Callable[[str], object],
) -> Iterator[CollectionBuilder]:
    version = re.fullmatch(r"(\d{1,6})(\.\d+)*", _text(archive.manifest(), "version"))
    if version is None or not int(version[1]):
        raise bad_archive("manifest.json has no format version.")
    require_format("The Cortex archive", int(version[1]), _VERSION)

    counts: dict[str, int] = {}

    def members(name: str) -> Iterator[Json]:
        counts[name] = 0
        for row in archive.objects(f"{name}.ndjson"):
            counts[name] += 1
            yield row

    documents = {_text(row, "id"): row for row in members("documents")}
    if "" in documents:
        raise bad_archive("A row of documents.ndjson has no id.")
    if len(documents) < counts["documents"]:
        raise bad_archive("Two rows of documents.ndjson have the same id.")
    originals = _originals(archive, documents)
    collections = _collections(members, documents)
    progress.begin(sum(len(held) for _, held in collections.values()), "Reading the archive")
    with TemporaryFile() as spool:
        chunks = _Chunks(members("chunks"), spool)
        graph = CortexGraph(members, chunks.document_of)
        counts["communities"] = sum(1 for _ in members("communities"))
        _compare(counts, archive.manifest().get("stats"), warn)
        with_text = {*chunks.document_of.values(), *originals}
        if documents and with_text.isdisjoint(documents):
            raise bad_archive("The archive is incomplete: none of its documents has an original or a chunk.")
        if strays := len(set(chunks.document_of.values()) - set(documents)):
            warn(f"chunks.ndjson has text of {strays:,} documents that documents.ndjson lacks. It is left out.")
        for name, (description, held) in collections.items():
            builder = new_collection(namespace="default", name=name, description=description)
            file_ids, paths = {}, set[str]()
            for document_id in held:
                original = builder.original(archive, originals[document_id]) if document_id in originals else None
                file = _file(builder, documents[document_id], paths, original, chunks.text_of(document_id))
                builder.add(file)
                paths.add(file.path)
                file_ids[document_id] = file.id
                progress.advance()
            stored.restore(ports, builder.collection, graph.rows(file_ids))
            if name == "default":
                stored.restore(ports, builder.collection, graph.merge_history())
            yield builder


def _compare(counts: Mapping[str, int], stats: object, warn: Callable[[str], object]) -> None:
    """Cortex counts first and writes afterwards, with its work going on, so not every difference is damage."""
    stated = stats if isinstance(stats, dict) else {}
    for name, field in _STATS.items():
        found, promised = counts[name], stated.get(field, stated.get(name))
        if name == "documents" and not found and promised is None:
            raise bad_archive(f"{DOCUMENTS} is empty, and the manifest does not say that the library was.")
        if not isinstance(promised, int) or found == promised:
            continue
        difference = f"{name}.ndjson has {found:,} of the {promised:,} rows that the manifest states."
        # The graph shrinks by itself, as entities are merged.
        if found < promised and (name not in _GRAPH or not found):
            raise bad_archive(f"The archive is incomplete: {difference}")
        warn(f"{name}.ndjson has {found:,} rows, and the manifest states {promised:,}.")


class _Chunks:
    """Each document's chunks, kept on disk: together they are the whole library's text."""

    def __init__(self, rows: Iterator[Json], spool: IO[bytes]) -> None:
        self.document_of: dict[str, str] = {}
        self._spool = spool
        self._places: defaultdict[str, list[tuple[float, int, int, bool]]] = defaultdict(list)
        for row in rows:
            chunk, document_id = row.get("chunk"), _text(row, "document_id")
            if not isinstance(chunk, dict):
                raise bad_archive("A row of chunks.ndjson has no `chunk` object.")
            self.document_of[_text(chunk, "id")] = document_id
            index = chunk.get("chunk_index")
            place = (index if isinstance(index, int | float) else 0, spool.tell())
            length = spool.write(_text(chunk, "content").encode())
            of_image = _OF_AN_IMAGE.search(_text(chunk, "metadata")) or re.search(r"_image_\d+$", _text(chunk, "id"))
            self._places[document_id].append((*place, length, bool(of_image)))

    def text_of(self, document_id: str) -> StoredText:
        own, descriptions = list[str](), list[str]()
        for _, start, length, of_image in sorted(self._places[document_id]):
            self._spool.seek(start)
            (descriptions if of_image else own).append(self._spool.read(length).decode())
        # Descriptions without a word would give no passage, and fail the file.
        worded = (text.strip().removeprefix("\ufeff") for text in descriptions if re.search(r"\w", text))
        return StoredText("\n\n".join(own) if any(map(str.strip, own)) else "", "\n\n".join(worded))


def _originals(archive: Archive, documents: Container[str]) -> dict[str, str]:
    names = {member: member.removeprefix("files/") for member in archive.names("files/")}
    return {name if name in documents else name.rpartition(".")[0]: member for member, name in names.items()}


def _collections(
    members: Callable[[str], Iterator[Json]], documents: Mapping[str, Json]
) -> dict[str, tuple[str | None, list[str]]]:
    """Each collection's description and documents, by its name here."""
    held = defaultdict(list)
    for row in members("collection_members"):
        held[_text(row, "collection_id")].append(_text(row, "document_id"))
    collections: dict[str, tuple[str | None, list[str]]] = {}
    for row in members("collections"):
        theirs, description = _text(row, "name"), _text(row, "description")
        spelled = theirs if re.search(r"[A-Za-z]", theirs) else anyascii(theirs)
        wanted = re.sub(r"[^a-z0-9_-]", "-", spelled.lower()).lstrip("-_")[:63]
        if not (wanted and theirs.isascii()):
            description = ": ".join(filter(None, (theirs, description)))
        wanted = wanted or "collection"
        name = _unused(wanted, lambda number, wanted=wanted: f"{wanted[:55]}-{number}", collections)  # type: ignore[misc]
        inside = [document_id for document_id in dict.fromkeys(held[_text(row, "id")]) if document_id in documents]
        collections[name] = (description[:4000] or None, inside)
    placed = {document_id for _, inside in collections.values() for document_id in inside}
    collections.setdefault("default", (None, []))[1].extend(one for one in documents if one not in placed)
    return collections


def _file(
    builder: CollectionBuilder, row: Json, paths: Container[str], original: Original | None, chunks: StoredText
) -> File:
    name = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", re.split(r"[/\\]", _text(row, "filename"))[-1])[-200:]
    wanted = PurePosixPath(clean_path(name if name.strip(". ") else "untitled"))
    path = _unused(str(wanted), lambda number: f"/{wanted.stem} ({number}){wanted.suffix}", paths)
    uploaded = time.time()
    with suppress(ValueError):
        stated = datetime.fromisoformat(_text(row, "upload_date"))
        uploaded = max(0, stated.replace(tzinfo=stated.tzinfo or UTC).timestamp())
    # The chunks are the file's text when its original is missing, or is of a kind that we cannot read.
    fallback = chunks.unread()
    text = fallback.text
    return File(
        partition=builder.collection.partition,
        id=new_id("fil"),
        path=path,
        size=original.piece.length if original else len(text.encode()),
        sha256=original.sha256 if original else hashlib.sha256(text.encode()).hexdigest(),
        content_type=guess_content_type(path),
        job_id=builder.job_id,
        original=original.piece if original else None,
        sent_as_text=_text(row, "source") == "custom_input" or row.get("is_custom_input") is True,
        metadata={"cortex_id": _text(row, "id")[:200]},
        derived=store_document(builder.pack, fallback) if text.strip() else None,
        created_at=uploaded,
    )


def _unused(wanted: str, numbered: Callable[[int], str], taken: Container[str]) -> str:
    return (
        wanted if wanted not in taken else next(name for number in count(2) if (name := numbered(number)) not in taken)
    )


def _text(row: Json, field: str) -> str:
    value = row.get(field)
    return "" if value is None else str(value).encode(errors="replace").decode()
