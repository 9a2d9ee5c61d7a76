"""The stored form of what is derived from a file. Segments are built from it, and can be built again.

- text: UTF-8.
- outline: a line of JSON with the title and the passages, and another with the tables if there are any.
- vectors: one or more pieces in passage order, each a line of JSON with its passages' mentions, then their int8 rows.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from citewell.library.files.file import Derived, File
from citewell.search.snapshot import BLANK_DIMENSION, IndexedFile
from citewell.store.packs import PackWriter, Slice, read_many
from citewell.store.ports import Blobs
from citewell.store.release import require_format
from citewell.text.document import Document, Passage
from citewell.text.language import language_of
from citewell.text.tables import packed

PACK_FORMAT = 2
_READ_BYTES = 8 * 2**20


class _Outline(BaseModel):
    format: int
    title: str
    passages: list[Passage]


def store_document(pack: PackWriter, document: Document) -> Derived:
    outline = _Outline(format=PACK_FORMAT, title=document.title, passages=document.passages)
    lines = outline.model_dump_json(exclude_defaults=True).encode(), packed(document.tables)
    return Derived(
        text=pack.add(document.text.encode()),
        outline=pack.add(b"\n".join(filter(None, lines))),
        passages=len(document.passages),
        language=language_of(document.text),
    )


def store_vectors(
    pack: PackWriter, derived: Derived, embedder: str, vectors: bytes, mentions: list[list[str]]
) -> Derived:
    piece = pack.add(to_json(mentions) + b"\n" + vectors)
    dimension: int | None = len(vectors) // len(mentions)
    if derived.embedded and derived.dimension != dimension:
        dimension = derived.dimension and BLANK_DIMENSION
    added = {"vectors": (*derived.vectors, piece), "embedded": derived.embedded + len(mentions)}
    return derived.model_copy(update={"embedder": embedder, "dimension": dimension, **added})


def copied(blobs: Blobs, pack: PackWriter, derived: Derived) -> Derived:
    """Only the job that wrote a pack may add a reference to it, so another job needs a copy."""
    data = read_many(blobs, derived.slices)
    text, outline, *vectors = (pack.add(data[piece]) for piece in derived.slices)
    return derived.model_copy(update={"text": text, "outline": outline, "vectors": tuple(vectors)})


def document_in(data: Mapping[Slice, bytes], derived: Derived) -> Document:
    """Without its tables, which few readers need."""
    outline = _Outline.model_validate_json(data[derived.outline].partition(b"\n")[0])
    require_format("A stored file", outline.format, PACK_FORMAT)
    return Document(text=data[derived.text].decode(), title=outline.title, content_type="", passages=outline.passages)


def tables_in(data: Mapping[Slice, bytes], derived: Derived) -> bytes:
    """As `text.tables.unpacked` takes them."""
    return data[derived.outline].partition(b"\n")[2]


def vectors_in(data: Mapping[Slice, bytes], derived: Derived) -> tuple[bytes, list[list[str]]]:
    pieces = [(from_json(line), rows) for line, _, rows in (data[piece].partition(b"\n") for piece in derived.vectors)]
    mentions = [names for some, _ in pieces for names in some]
    if len({len(rows) // len(some) for some, rows in pieces}) > 1:
        # The endpoint's vectors changed size while the file was being embedded.
        return bytes(len(mentions) * BLANK_DIMENSION), mentions
    return b"".join(rows for _, rows in pieces), mentions


def measured(blobs: Blobs, files: Iterable[File]) -> Iterator[File]:
    """The files, each with the size of its vectors."""

    def unmeasured(file: File) -> Sequence[Slice]:
        return file.derived.vectors if file.derived and file.derived.dimension is None else ()

    for group in groups_by_size(files, unmeasured):
        data = read_many(blobs, [piece for file in group for piece in unmeasured(file)])
        for file in group:
            if file.derived and unmeasured(file):
                rows, mentions = vectors_in(data, file.derived)
                file = file.but(derived=file.derived.model_copy(update={"dimension": len(rows) // len(mentions)}))
            yield file


def with_data(blobs: Blobs, files: Iterable[File]) -> Iterator[tuple[File, Mapping[Slice, bytes]]]:
    """Each file with its derived bytes, read a few megabytes at a time."""
    for group in groups_by_size(files, _derived_slices):
        data = read_many(blobs, [piece for file in group for piece in _derived_slices(file)])
        yield from ((file, data) for file in group)


def indexed_files(blobs: Blobs, files: Iterable[File]) -> Iterator[IndexedFile]:
    for file, data in with_data(blobs, files):
        if file.derived:
            document = document_in(data, file.derived)
            texts = [document.text[passage.start : passage.end] for passage in document.passages]
            vectors, mentions = vectors_in(data, file.derived)
            # Names are found along with the vectors, so a file in an early segment has none.
            mentions = mentions or [[] for _ in texts]
            tables = tables_in(data, file.derived)
            yield IndexedFile(file.attributes(), document.title, document.passages, texts, vectors, mentions, tables)


def groups_by_size(files: Iterable[File], slices: Callable[[File], Sequence[Slice]]) -> Iterator[list[File]]:
    group: list[File] = []
    size = 0
    for file in files:
        group.append(file)
        size += sum(piece.length for piece in slices(file))
        if size >= _READ_BYTES or len(group) >= 1000:
            yield group
            group, size = [], 0
    if group:
        yield group


def _derived_slices(file: File) -> Sequence[Slice]:
    return file.derived.slices if file.derived else ()
