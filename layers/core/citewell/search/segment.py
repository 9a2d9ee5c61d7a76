"""A segment: an immutable tar file that holds everything needed to search some files.

manifest.json   the format version, and each file's attributes, title, subjects and number of passages
passages.jsonl  a line for each passage: its place, text and mentions
offsets.bin     where each line starts, as little-endian 64-bit integers, and where the last ends
vectors.bin     an int8 row for each passage
tables.json     the tables of each file that has any, one file after another
keywords/       the tantivy index
spellings.txt, digests.bin, mentions.bin
                the graph's share, laid out as in `names.py`. Where a segment lacks them, they come from its passages
"""

import hashlib
import mmap
import shutil
import sys
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter
from pydantic_core import from_json

from citewell.compute.frames import Frame
from citewell.search.filters import FileAttributes
from citewell.search.keywords import KeywordIndex, Mask, Rows, keyword_writer
from citewell.search.names import DIGEST, MENTION, Names, NamesWriter
from citewell.search.snapshot import BLANK_DIMENSION, IndexedFile
from citewell.search.subjects import subjects_of
from citewell.search.vectors import Floats, inverse_lengths, products
from citewell.store.release import require_format
from citewell.text.document import Passage
from citewell.text.evidence import in_context
from citewell.text.facts import OPENING_CHARS, facts_of
from citewell.text.language import ENGLISH
from citewell.text.tables import RowLines, Span, unpacked

SEGMENT_FORMAT = 2
_NAMES_MEMBERS = "spellings.txt", "digests.bin", "mentions.bin"
_FILES_KEPT_TYPED = 32
_MAPPED_FROM_BYTES = _BUFFER_BYTES = 1 << 20


class StoredFile(NamedTuple):
    attributes: FileAttributes
    title: str
    subjects: tuple[str, ...]
    passages: int
    tables: tuple[int, int] = (0, 0)
    """Where they are in `tables.json`."""


class StoredPassage(NamedTuple):
    place: Passage
    text: str
    mentions: list[str]


class _Manifest(BaseModel):
    format: int
    files: list[StoredFile]


_LINE = TypeAdapter(StoredPassage)


def write_segment(files: Iterable[IndexedFile], output: IO[bytes]) -> list[StoredFile]:
    stored: list[StoredFile] = []
    offsets, names = [0], NamesWriter()
    with tempfile.TemporaryDirectory(prefix="citewell-") as scratch:
        folder = Path(scratch)
        with (
            keyword_writer(folder / "keywords") as add_keywords,
            (folder / "passages.jsonl").open("wb", _BUFFER_BYTES) as lines,
            (folder / "vectors.bin").open("wb", _BUFFER_BYTES) as vectors,
            (folder / "tables.json").open("wb") as tables,
        ):
            for file in files:
                attributes = _with_facts(file.attributes, file.title, zip(file.passages, file.texts, strict=True))
                place = tables.tell(), tables.tell() + tables.write(file.tables)
                stored.append(StoredFile(attributes, file.title, tuple(subjects_of(file)), len(file.passages), place))
                vectors.write(file.vectors)
                name = file.attributes.path.rpartition(".")[0] or file.attributes.path
                for passage in map(StoredPassage, file.passages, file.texts, file.mentions):
                    text = _once_each(passage.text) if passage.place.is_bulk else passage.text
                    words = in_context(text, name, file.title, *passage.place.labels)
                    add_keywords(len(offsets) - 1, words, attributes.language)
                    if not passage.place.is_bulk:
                        names.add_passage(len(offsets) - 1, file.title, passage.text, passage.mentions)
                    offsets.append(offsets[-1] + lines.write(_LINE.dump_json(passage, exclude_defaults=True) + b"\n"))
        spellings, digests, mentions = names.names()
        for member, data in zip(_NAMES_MEMBERS, (spellings, digests.tobytes(), mentions.tobytes()), strict=True):
            (folder / member).write_bytes(data)
        (folder / "offsets.bin").write_bytes(np.array(offsets, "<i8").tobytes())
        (folder / "manifest.json").write_bytes(
            _Manifest(format=SEGMENT_FORMAT, files=stored).model_dump_json().encode()
        )
        with tarfile.TarFile(fileobj=output, mode="w", format=tarfile.GNU_FORMAT, copybufsize=_BUFFER_BYTES) as archive:
            for path in sorted(folder.rglob("*")):
                if path.is_file() and not path.name.endswith(".lock"):
                    archive.add(path, path.relative_to(folder).as_posix())
    return stored


def _once_each(rows: str) -> str:
    """Rows repeat their columns' names and most of their values. Once is enough to find them by."""
    return " ".join(dict.fromkeys(rows.replace("\n", "|").replace(":", "|").split("|")))


class Segment:
    """It maps a private copy of the data, whose files have no names: they go with it, however the process ends."""

    def __init__(self, source: IO[bytes], scratch: Path) -> None:
        with (
            tarfile.open(fileobj=source) as archive,
            tempfile.TemporaryDirectory(dir=scratch, prefix="scratch-", ignore_cleanup_errors=True) as unpacked,
        ):
            folder = Path(unpacked)
            _unpack(archive, folder)
            self.files = _files_in((folder / "manifest.json").read_bytes())
            self._offsets = np.frombuffer((folder / "offsets.bin").read_bytes(), "<i8")
            self._lines = _contents(folder / "passages.jsonl")
            self._tables = _contents(folder / "tables.json") if (folder / "tables.json").exists() else b""
            vectors = np.frombuffer(_contents(folder / "vectors.bin"), np.int8)
            self.keywords = KeywordIndex(folder)
            self._names = [_contents(folder / member) for member in _NAMES_MEMBERS if (folder / member).exists()]
        self._frames: dict[int, list[Frame]] = {}
        self._row_lines: dict[int, RowLines] = {}
        self.size = len(self._offsets) - 1
        self.dimension, stray = divmod(len(vectors), max(self.size, 1))
        if stray:
            self.dimension, vectors = BLANK_DIMENSION, np.zeros(self.size * BLANK_DIMENSION, np.int8)
        self._vectors = vectors.reshape(self.size, self.dimension)
        counts = np.array([file.passages for file in self.files], np.intp)
        self.file_of_row = np.repeat(np.arange(len(counts)), counts)
        self._first_rows = np.cumsum(counts) - counts
        self.file_numbers = {file.attributes.id: number for number, file in enumerate(self.files)}

    @cached_property
    def _inverse_lengths(self) -> Floats:
        """Not before a search needs them: the graph and merging leave the vectors on disk."""
        return inverse_lengths(self._vectors)

    def cosines(self, vector: Floats, rows: Rows | None) -> Floats:
        """Of these rows, or of all."""
        inverse_lengths = self._inverse_lengths if rows is None else self._inverse_lengths[rows]
        return products(self._vectors, rows, vector) * inverse_lengths

    def unit_vectors(self, rows: Rows) -> Floats:
        unit: Floats = self._vectors[rows] * self._inverse_lengths[rows, None]
        return unit

    def rows_of(self, file_number: int) -> range:
        first = int(self._first_rows[file_number])
        return range(first, first + self.files[file_number].passages)

    def attributes(self, file_number: int) -> FileAttributes:
        file = self.files[file_number]
        if file.attributes.facts is None:
            passages = (self.passage(row)[:2] for row in self.rows_of(file_number))
            file = self.files[file_number] = file._replace(
                attributes=_with_facts(file.attributes, file.title, passages)
            )
        return file.attributes

    def file_at(self, row: int) -> StoredFile:
        return self.files[int(self.file_of_row[row])]

    def passage(self, row: int) -> StoredPassage:
        return _LINE.validate_json(self._lines[self._offsets[row] : self._offsets[row + 1]])

    @cached_property
    def languages(self) -> NDArray[np.str_]:
        """For each file. One whose language was not recorded counts as English."""
        return np.array([file.attributes.language or ENGLISH for file in self.files], np.str_)

    @cached_property
    def has_tables(self) -> Mask:
        """For each file."""
        return np.array([file.tables[0] < file.tables[1] for file in self.files], np.bool_)

    def frames(self, file_number: int) -> list[Frame]:
        """A file's tables. Those asked for last stay typed, so the next question is quick."""
        file = self.files[file_number]
        if file.tables[0] == file.tables[1]:
            return []
        frames = self._frames.pop(file_number, None)
        if frames is None:
            tables = unpacked(self._tables[slice(*file.tables)])
            frames = [Frame.of(table, file.attributes.path, file.attributes.language) for table in tables]
        self._frames[file_number] = frames
        for oldest in list(self._frames)[:-_FILES_KEPT_TYPED]:
            self._frames.pop(oldest, None)
        return frames

    def table_lines(self, row: int, passage: StoredPassage) -> tuple[Span, ...]:
        """The rows and headers of tables that a passage overlaps."""
        number = int(self.file_of_row[row])
        start, end = self.files[number].tables
        if start == end:
            return ()
        if number not in self._row_lines:
            self._row_lines[number] = RowLines(self._tables, start, end)
        return self._row_lines[number].within(passage.text, passage.place.start)

    def digest(self, file_number: int) -> str:
        rows = self.rows_of(file_number)
        lines = self._lines[self._offsets[rows.start] : self._offsets[rows.stop]]
        return hashlib.sha256(self.files[file_number].title.encode() + b"\n" + lines).hexdigest()[:32]

    @cached_property
    def files_by_subject(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, file in enumerate(self.files):
            for subject in file.subjects:
                numbers[subject].append(number)
        return dict(numbers)

    @property
    def names(self) -> Names:
        if not self._names:
            return self._names_in_passages
        spellings, digests, mentions = map(_taken, self._names)
        return Names(spellings, np.frombuffer(digests, DIGEST), np.frombuffer(mentions, MENTION))

    @cached_property
    def _names_in_passages(self) -> Names:
        writer = NamesWriter()
        for row in range(self.size):
            writer.add_passage(row, self.file_at(row).title, *self.passage(row)[1:])
        return writer.names()

    def indexed_files(self) -> Iterator[IndexedFile]:
        for number, file in enumerate(self.files):
            rows = self.rows_of(number)
            passages = [self.passage(row) for row in rows]
            yield IndexedFile(
                file.attributes,
                file.title,
                [passage.place for passage in passages],
                [passage.text for passage in passages],
                self._vectors[rows.start : rows.stop].tobytes(),
                [passage.mentions for passage in passages],
                self._tables[slice(*file.tables)],
            )


def listed_files(source: IO[bytes]) -> list[StoredFile]:
    """Reads little but the manifest."""
    with tarfile.open(fileobj=source, mode="r:") as archive:
        manifest = next((archive.extractfile(one) for one in archive if one.name == "manifest.json"), None)
        return _files_in(manifest.read() if manifest else b"")


def _files_in(manifest: bytes) -> list[StoredFile]:
    # The version comes first, so it can be read whatever follows it.
    require_format("An index segment", from_json(manifest[:64], allow_partial=True)["format"], SEGMENT_FORMAT)
    return _Manifest.model_validate_json(manifest).files


def _with_facts(attributes: FileAttributes, title: str, passages: Iterable[tuple[Passage, str]]) -> FileAttributes:
    if attributes.facts:
        return attributes
    opening = ""
    for place, text in takewhile(lambda passage: passage[0].start < OPENING_CHARS, passages):
        opening = opening.ljust(place.start, "\n") + text
    return attributes.model_copy(update={"facts": facts_of(attributes.path, title, opening)})


def _unpack(archive: tarfile.TarFile, folder: Path) -> None:
    """Into one flat folder, so no name in the archive can lead out of it."""
    for member in archive:
        if content := archive.extractfile(member):
            with (folder / Path(member.name).name).open("wb") as copy:
                shutil.copyfileobj(content, copy)


def _contents(path: Path) -> bytes | mmap.mmap:
    """A mapping holds a file descriptor, so small files are just read."""
    if path.stat().st_size < _MAPPED_FROM_BYTES:
        return path.read_bytes()
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _taken(contents: bytes | mmap.mmap) -> bytes:
    """A copy, for one use. The mapped pages would otherwise stay in memory."""
    copy = bytes(contents)
    if isinstance(contents, mmap.mmap) and sys.platform != "win32":
        contents.madvise(mmap.MADV_DONTNEED)
    return copy
