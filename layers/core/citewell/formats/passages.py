"""Cutting a document's sections into passages."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

from citewell.formats.catalog import require_within
from citewell.text.document import MAX_QUOTE_CHARS, Passage

TARGET_CHARS = 1000
"""About the 256 tokens that the embedder sees."""
WHOLE_CHARS = 1200
TINY_CHARS = 200
MAX_LABEL_CHARS = 200
MAX_COLUMNS_CHARS = 1000
_SCRAP_CHARS = 40
_WINDOW_CHARS = 20_000

_splitter = TextSplitter(TARGET_CHARS)


class Place(NamedTuple):
    page: int | None = None
    slide: int | None = None
    sheet: str | None = None


@dataclass(slots=True)
class Section:
    """A stretch of text with one place, heading and table header."""

    start: int
    end: int
    heading: str | None = None
    place: Place = Place()  # noqa: RUF009
    columns: str | None = None
    bare: bool = False
    """It has nothing but headings or front matter."""


def label(text: str) -> str:
    """A title or heading, on one line and short enough to repeat with every passage."""
    return " ".join(text[: 4 * MAX_LABEL_CHARS].split())[:MAX_LABEL_CHARS]


def split_passages(text: str, sections: Iterable[Section]) -> list[Passage]:
    """Passages in order, covering every word of the sections. Line ends must be LF."""
    pieces: list[Section] = []
    for section in sections:
        for start, end in _spans(text, section.start, section.end):
            piece = Section(start, end, section.heading, section.place, section.columns, section.bare)
            if pieces and _belong_together(pieces[-1], piece, text):
                _join(pieces[-1], piece)
            else:
                pieces.append(piece)
                require_within("max_passages", len(pieces))
    return [
        Passage(
            start=piece.start,
            end=piece.end,
            heading=piece.heading,
            columns=piece.columns and piece.columns[:MAX_COLUMNS_CHARS],
            **piece.place._asdict(),
        )
        for piece in pieces
    ]


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The splitter gets a window at a time, which keeps time and memory in step with the text."""
    if end - start <= WHOLE_CHARS:
        stretch = text[start:end]
        if stretch.strip():
            yield end - len(stretch.lstrip()), start + len(stretch.rstrip())
        return
    while start < end:
        stop = min(end, start + _WINDOW_CHARS)
        chunks = _splitter.chunk_indices(text[start:stop])
        if stop < end and chunks and chunks[-1][0] > 0:
            stop = start + chunks.pop()[0]
        yield from ((start + offset, start + offset + len(chunk)) for offset, chunk in chunks if chunk.strip())
        start = stop


def _belong_together(first: Section, second: Section, text: str) -> bool:
    size = second.end - first.start
    if first.place != second.place or size > MAX_QUOTE_CHARS:
        return False
    if first.bare:
        return True
    if _is_scrap(first, text) and size <= WHOLE_CHARS and not first.columns:
        return True
    if second.bare or first.heading != second.heading:
        return False
    if first.columns and second.columns and first.columns != second.columns:
        return False
    shorter = min(first.end - first.start, second.end - second.start)
    return size <= TARGET_CHARS or (shorter < TINY_CHARS and size <= WHOLE_CHARS + TINY_CHARS)


def _is_scrap(piece: Section, text: str) -> bool:
    """A few words that are no sentence, such as "Status: draft". A sentence keeps its own heading, however short."""
    return piece.end - piece.start - len(piece.heading or "") < _SCRAP_CHARS and text[piece.end - 1] not in ".!?。"


def _join(first: Section, second: Section) -> None:
    first.end = second.end
    first.heading = second.heading
    first.columns = first.columns or second.columns
    first.bare = second.bare
