"""Finds where on a page a quote stands.

The extracted text is not the page's: its lines are joined, and each cell of a table has gained its column's name. So
the quote is cut into pieces that the page has, and of the places where each occurs, those that lie together are taken.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from citewell.text.folding import fold

Span = tuple[int, int]
Height = Callable[[int], tuple[float, float]]
"""Gives the top and the bottom of the page's character at that index, as shares of the page."""

# A figure is one word with its separators, so that 765 is not found in 32,765. Chinese and Japanese have no spaces.
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_CELL = re.compile(r"(?:^| \| )(?:(?:(?! \| ).)*: )?(?P<value>(?:(?! \| ).)*)")
_TELLING_LETTERS = 24
"""A shorter part of a sentence could be on the page by chance."""
_MOST_PLACES = 60
_NEAR = 0.04
"""About three lines."""


class Marks(NamedTuple):
    spans: list[Span]
    """In the page's text."""
    share: float
    """How much of the quote they cover."""


class _Word(NamedTuple):
    letters: str
    start: int
    end: int


class _Piece(NamedTuple):
    words: Sequence[_Word]
    line: int
    is_cell: bool
    places: list[int]
    """Where it starts, each time, in the page's letters."""


def _words(text: str, start: int, end: int) -> list[_Word]:
    return [_Word(fold(found[0]), *found.span()) for found in _WORD.finditer(text, start, end)]


def _length(words: Sequence[_Word]) -> int:
    return sum(len(word.letters) for word in words)


class _Page:
    """Its words with nothing between them, so that spacing, hyphens and punctuation cannot differ from the quote's."""

    def __init__(self, text: str, height: Height) -> None:
        self._words, self._height = _words(text, 0, len(text)), height
        self._letters = "".join(word.letters for word in self._words)
        self._starts = [0, *accumulate(len(word.letters) for word in self._words)]
        self._edges = set(self._starts)

    def places_of(self, words: Sequence[_Word]) -> list[int]:
        wanted = "".join(word.letters for word in words)
        found = (match.start() for match in re.finditer(f"(?={re.escape(wanted)})", self._letters))
        return [at for at in found if at in self._edges and at + len(wanted) in self._edges]

    def longest(self, words: Sequence[_Word]) -> int:
        """How many of these words, from the first, stand together somewhere."""
        joined = list(accumulate(word.letters for word in words))
        count = bisect_left(joined, True, key=lambda letters: letters not in self._letters)
        while count and not self.places_of(words[:count]):
            count -= 1
        return count

    def span(self, at: int, length: int) -> Span:
        first, last = bisect_left(self._starts, at + 1) - 1, bisect_left(self._starts, at + length) - 1
        return self._words[first].start, self._words[last].end

    def extent(self, at: int, length: int) -> tuple[float, float]:
        """From the middle of its first line to the middle of its last."""
        start, end = self.span(at, length)
        top, bottom = sorted(sum(self._height(index)) / 2 for index in (start, end - 1))
        return top, bottom


def _gap(one: tuple[float, float], other: tuple[float, float]) -> float:
    return max(one[0] - other[1], other[0] - one[1], 0)


def _stretches(text: str) -> Iterator[tuple[int, bool, list[_Word]]]:
    """Each paragraph, and each value in a table's row: its line's number, whether it is a cell, and its words."""
    for number, line in enumerate(re.finditer(".+", text)):
        is_row = " | " in line[0]
        for start, end in (cell.span("value") for cell in _CELL.finditer(line[0])) if is_row else [(0, len(line[0]))]:
            yield number, is_row, _words(text, line.start() + start, line.start() + end)


def _pieces(page: _Page, line: int, is_cell: bool, words: Sequence[_Word]) -> Iterator[_Piece]:
    at = 0
    while at < len(words):
        run = words[at : at + page.longest(words[at:])]
        if len(run) == len(words) or _length(run) >= _TELLING_LETTERS:
            if len(places := page.places_of(run)) <= _MOST_PLACES:
                yield _Piece(run, line, is_cell, places)
            at += len(run)
        else:
            at += 1


def _together(page: _Page, pieces: Sequence[_Piece]) -> list[int]:
    """A place for each piece: those with the shortest way from each to the next."""
    ways: list[tuple[float, list[int], tuple[float, float]]] = [(0, [], (0, 1))]
    for before, piece in zip([None, *pieces], pieces, strict=False):
        # Above all, the cells of a row lie level with each other.
        weight = 100 if before and piece.is_cell and before.line == piece.line else 1
        onward = []
        for at in piece.places:
            extent = page.extent(at, _length(piece.words))
            costs = [
                cost + weight * min(_gap(last, extent), 0.3) + (0.1 + weight * (at == way[-1])) * (at <= way[-1])
                if way
                else 0
                for cost, way, last in ways
            ]
            cost, way = min(zip(costs, (way for _, way, _ in ways), strict=True))
            onward.append((cost, [*way, at], extent))
        ways = onward
    return min(ways)[1]


def _level(page: _Page, row: list[tuple[_Piece, int]], letters: int) -> list[tuple[_Piece, int]]:
    """The cells that lie level with the most others. None, if those are less than half of the row."""
    extents = [page.extent(at, _length(piece.words)) for piece, at in row]
    bands = [[cell for cell, other in zip(row, extents, strict=True) if _gap(own, other) < _NEAR] for own in extents]
    best = max(bands, key=len)
    return best if 2 * sum(_length(piece.words) for piece, _ in best) >= letters else []


def find_quote(page_text: str, height: Height, text: str, quote: Span) -> Marks:
    """`text` has some of what stands around the quote too. That tells which of several like places is meant."""
    page, stretches = _Page(page_text, height), list(_stretches(text))
    pieces = [piece for stretch in stretches for piece in _pieces(page, *stretch)]

    def quoted(words: Sequence[_Word]) -> list[_Word]:
        return [word for word in words if word.end > quote[0] and word.start < quote[1]]

    spans, marked = [], 0
    for line, members in groupby(zip(pieces, _together(page, pieces), strict=True), lambda placed: placed[0].line):
        placed = list(members)
        if placed[0][0].is_cell:
            placed = _level(page, placed, sum(_length(words) for number, _, words in stretches if number == line))
        for piece, at in placed:
            if inside := quoted(piece.words):
                spans.append(page.span(at + _length(piece.words[: piece.words.index(inside[0])]), _length(inside)))
                marked += _length(inside)
    return Marks(spans, marked / max(sum(_length(quoted(words)) for _, _, words in stretches), 1))
