"""Works out files' titles, dates and properties from the start of their stored text."""

from collections.abc import Iterable, Iterator

from pydantic_core import from_json

from citewell.library.files.derived import groups_by_size
from citewell.library.files.file import File
from citewell.store.packs import Slice, read_many
from citewell.store.ports import Blobs
from citewell.text.facts import OPENING_CHARS, facts_of
from citewell.text.folding import fold

# An outline opens with the title, of at most 200 characters.
_TITLE_BYTES = 1400


def with_facts(blobs: Blobs, files: Iterable[File]) -> Iterator[File]:
    """A file is stored with its facts when it is ready. One from an archive or an older release has none yet."""
    for group in groups_by_size(files, _openings):
        data = read_many(blobs, [piece for file in group for piece in _openings(file)])
        for file in group:
            if pieces := _openings(file):
                text, outline = (data[piece].decode(errors="ignore") for piece in pieces)
                file = file.but(
                    facts=facts_of(file.path, from_json(outline, allow_partial=True).get("title", ""), text)
                )
            yield file


def named(files: Iterable[File], words: str) -> Iterator[File]:
    """Those whose path or title has each of the words, or has it as part of a word."""
    wanted = fold(words).split()
    for file in files:
        name = fold(f"{file.path} {file.facts.title if file.facts else ''}")
        if all(word in name for word in wanted):
            yield file


def _openings(file: File) -> list[Slice]:
    if file.facts or not file.derived:
        return []
    wanted = ((file.derived.text, 4 * OPENING_CHARS), (file.derived.outline, _TITLE_BYTES))
    return [piece._replace(length=min(piece.length, size)) for piece, size in wanted]
