"""Searching segments that other functions hold.

A view scans a segment for three things: how many passages have a term, which have a phrase, and how near each is to a
vector. None depends on the scope or on other segments. So here a scan only notes what it was asked, other functions
work that out, and the search is run again with their answers. The rest of a search is the same code as ever.
"""

import io
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from citewell.search.keywords import Mask, Phrase, Rows
from citewell.search.segment import LoadedSegment, Segment
from citewell.search.vectors import Floats, inverse_lengths

Vector = tuple[float, ...]


class Scans(BaseModel):
    """What one round asks of every segment."""

    terms: list[str] = []
    phrases: list[Phrase] = []
    vectors: list[Vector] = []

    def __bool__(self) -> bool:
        return bool(self.terms or self.phrases or self.vectors)

    def note(self, terms: Sequence[str] = (), phrases: Sequence[Phrase] = (), vectors: Sequence[Vector] = ()) -> None:
        self.terms += (term for term in terms if term not in self.terms)
        self.phrases += (phrase for phrase in phrases if phrase not in self.phrases)
        self.vectors += (vector for vector in vectors if vector not in self.vectors)


def scan(segment: LoadedSegment, scans: Scans) -> bytes:
    """The segment's answers, for `Scanned.add`."""
    everything = np.ones(segment.size, np.bool_)
    found = [segment.keywords.search({phrase: 1}, everything, segment.size) for phrase in scans.phrases]
    cosines = np.zeros((len(scans.vectors), segment.size), np.float32)
    for own, vector in zip(cosines, scans.vectors, strict=True):
        if len(vector) == segment.dimension:
            own[:] = segment.cosines(np.array(vector, np.float32), slice(None))
    packed = io.BytesIO()
    np.savez(
        packed,
        frequencies=np.array([segment.keywords.frequency(term) for term in scans.terms], np.int32),
        ends=np.cumsum([len(rows) for rows, _ in found], dtype=np.int64),
        rows=np.concatenate([np.empty(0, np.int32), *(rows for rows, _ in found)], dtype=np.int32),
        scores=np.concatenate([np.empty(0, np.float32), *(scores for _, scores in found)]),
        cosines=cosines,
    )
    return packed.getvalue()


@dataclass
class Scanned:
    """One segment's answers so far. What is missing goes into `wanted`, and a guess lets the search look further."""

    wanted: Scans
    _frequencies: dict[str, int] = field(default_factory=dict)
    _matches: dict[Phrase, tuple[Rows, Floats]] = field(default_factory=dict)
    _cosines: dict[Vector, Floats] = field(default_factory=dict)

    def add(self, scans: Scans, answers: bytes) -> None:
        arrays = np.load(io.BytesIO(answers))
        rows, scores = (np.split(arrays[name], arrays["ends"]) for name in ("rows", "scores"))
        self._frequencies.update(zip(scans.terms, arrays["frequencies"].tolist(), strict=True))
        self._matches.update(zip(scans.phrases, zip(rows, scores, strict=True), strict=False))
        self._cosines.update(zip(scans.vectors, arrays["cosines"], strict=True))

    def frequency(self, term: str) -> int:
        if term not in self._frequencies:
            self.wanted.note(terms=[term])
        return self._frequencies.get(term, 1)

    def search(self, weights: Mapping[Phrase, float], visible: Mask, limit: int) -> tuple[Rows, Floats]:
        """A BM25 score is a weighted sum over the phrases, so each is fetched once, whatever its weight."""
        self.wanted.note(phrases=[phrase for phrase in weights if phrase and phrase not in self._matches])
        sums, matched = np.zeros(len(visible), np.float32), np.zeros(len(visible), np.bool_)
        for phrase, weight in weights.items():
            if phrase in self._matches:
                rows, scores = self._matches[phrase]
                sums[rows] += weight * scores
                matched[rows] = True
        rows = np.flatnonzero(matched & visible)
        best = rows[np.argsort(-sums[rows], kind="stable")[:limit]]
        return best, sums[best]

    def cosines(self, vector: Floats) -> Floats | None:
        if (key := tuple(vector.tolist())) not in self._cosines:
            self.wanted.note(vectors=[key])
        return self._cosines.get(key)


class Remote(Protocol):
    """Bytes that are fetched as they are read."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> bytes: ...

    def gather(self, starts: NDArray[np.intp], length: int) -> bytes:
        """A piece of this length from each start, joined."""


class DistantSegment(Segment):
    """Its list of files is here. Passages and vectors are fetched by row, and other functions scan it."""

    keywords: Scanned

    def __init__(self, members: Mapping[str, Remote]) -> None:
        self._vectors = members["vectors.bin"]
        manifest, offsets = members["manifest.json"][:], members["offsets.bin"][:]
        super().__init__(
            manifest, offsets, members["passages.jsonl"], len(self._vectors), members.get("tables.json", b"")
        )

    def knowing(self, scanned: Scanned | None) -> Self:
        """A copy for one run. With `None` it can be read, and a scan is an error."""
        own = copy(self)
        if scanned:
            own.keywords = scanned
        return own

    def cosines(self, vector: Floats, rows: Rows | slice) -> Floats:
        known = self.keywords.cosines(vector)
        return (np.zeros(self.size, np.float32) if known is None else known)[rows]

    def unit_vectors(self, rows: Rows) -> Floats:
        stored = np.frombuffer(self._vectors.gather(rows * self.dimension, self.dimension), np.int8)
        vectors = stored.reshape(len(rows), self.dimension)
        unit: Floats = vectors * inverse_lengths(vectors)[:, None]
        return unit
