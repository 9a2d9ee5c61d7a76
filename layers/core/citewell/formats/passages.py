"""Cutting a document's sections into passages."""

import re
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

ENCODED_FILE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/]{100,}+=*")
"""The bytes of a picture or another file, within an address. They are no text."""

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
    headings: tuple[str, ...] = ()
    """Outermost first."""
    place: Place = Place()  # noqa: RUF009
    columns: str | None = None
    bare: bool = False
    """It has nothing but headings or front matter."""
    whole: bool = False
    """It is cut only if it is longer than a quote, as a question with its reply is."""
    page_breaks: tuple[int, ...] = ()
    """Where the next pages start, when a sentence runs on to them."""


class Headings:
    """The headings that the text is under, as it is read from the top."""

    def __init__(self) -> None:
        self._levels: list[int] = []
        self.path: tuple[str, ...] = ()

    def enter(self, text: str, level: int) -> None:
        self.leave(level)
        self._levels.append(level)
        self.path += (label(text),)

    def leave(self, level: int) -> None:
        """Ends the sections of that level and deeper ones."""
        self._levels = [above for above in self._levels if above < level]
        self.path = self.path[: len(self._levels)]


def label(text: str) -> str:
    """A title or heading, on one line and short enough to repeat with every passage."""
    return " ".join(text[: 4 * MAX_LABEL_CHARS].split())[:MAX_LABEL_CHARS]


def split_passages(text: str, sections: Iterable[Section]) -> list[Passage]:
    """Passages in order, covering every word of the sections. Line ends must be LF."""
    pieces: list[Section] = []
    for section in sections:
        for start, end in _spans(text, section):
            piece = Section(start, end, section.headings, section.place, section.columns, section.bare)
            if section.page_breaks and section.place.page:
                turned = sum(offset <= start for offset in section.page_breaks)
                piece.place = section.place._replace(page=section.place.page + turned)
                piece.page_breaks = tuple(offset for offset in section.page_breaks if start < offset < end)
            if pieces and _belong_together(pieces[-1], piece, text):
                _join(pieces[-1], piece)
            else:
                pieces.append(piece)
                require_within("max_passages", len(pieces))
    return [
        Passage(
            start=piece.start,
            end=piece.end,
            heading=piece.headings[-1] if piece.headings else None,
            parents=piece.headings[:-1],
            columns=piece.columns and piece.columns[:MAX_COLUMNS_CHARS],
            page_breaks=piece.page_breaks,
            **piece.place._asdict(),
        )
        for piece in pieces
    ]


def _spans(text: str, section: Section) -> Iterator[tuple[int, int]]:
    """The splitter gets a window at a time, which keeps time and memory in step with the text."""
    start, end = section.start, section.end
    if end - start <= (MAX_QUOTE_CHARS if section.whole else WHOLE_CHARS):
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
    # A scrap must not land under its neighbour's heading. On a printed page, headings are only guesses.
    leads_in = second.headings[: len(first.headings)] == first.headings or first.place.page is not None
    if leads_in and _is_scrap(first, text) and size <= WHOLE_CHARS and not first.columns:
        return True
    if second.bare or first.headings != second.headings:
        return False
    if first.columns and second.columns and first.columns != second.columns:
        return False
    shorter = min(first.end - first.start, second.end - second.start)
    return size <= TARGET_CHARS or (shorter < TINY_CHARS and size <= WHOLE_CHARS + TINY_CHARS)


def _is_scrap(piece: Section, text: str) -> bool:
    """A few words that are no sentence, such as "Status: draft". A sentence keeps its own heading, however short."""
    heading = piece.headings[-1] if piece.headings else ""
    return piece.end - piece.start - len(heading) < _SCRAP_CHARS and text[piece.end - 1] not in ".!?。"


def _join(first: Section, second: Section) -> None:
    first.end = second.end
    first.headings = second.headings
    first.columns = first.columns or second.columns
    first.bare = second.bare
    first.page_breaks += second.page_breaks
