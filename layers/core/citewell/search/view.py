"""A collection as one scope sees it. Passages are numbered across its segments, and the numbers are called rows."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from citewell.compute.frames import Frame
from citewell.errors import ModelError, Unavailable
from citewell.models.bridge import as_if_english
from citewell.models.catalog import Models
from citewell.models.download import LOCAL_DIMENSION, LOCAL_EMBEDDERS
from citewell.search.filters import FileAttributes
from citewell.search.keywords import Mask, Phrase, Rows, rarity
from citewell.search.names import Names
from citewell.search.segment import Segment
from citewell.search.snapshot import NO_EMBEDDER, Change, Scope
from citewell.search.vectors import Floats
from citewell.text.evidence import Evidence
from citewell.text.language import ENGLISH, UNKNOWN, is_english
from citewell.text.mentions import mentions_in
from citewell.text.tables import RowInText
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.reranker import Reranker


class Visibility:
    """Masks over the segment's `files` and `rows`."""

    def __init__(self, segment: Segment, changes: Sequence[Change], scope: Scope) -> None:
        self.segment = segment
        self._changed: dict[int, FileAttributes] = {}
        self.files = np.ones(len(segment.files), np.bool_)
        for change in changes:
            self._apply(change)
        if scope.filter is not None or scope.principals is not None:
            principals = set(scope.principals or ())
            for number in np.flatnonzero(self.files).tolist():
                held = self._changed.get(number, segment.files[number].attributes).principals
                allowed = scope.principals is None or not principals.isdisjoint(held)
                self.files[number] = allowed and (scope.filter is None or scope.matches(self.attributes(number)))
        self.rows = self.files[segment.file_of_row]
        self.size = int(np.count_nonzero(self.rows))
        self.languages: list[str] = np.unique(segment.languages[self.files]).tolist()

    def attributes(self, file_number: int) -> FileAttributes:
        return self._changed.get(file_number) or self.segment.attributes(file_number)

    def only(self, file_ids: set[str]) -> "Visibility":
        narrower = copy(self)
        narrower.files = self.files & np.array([file.attributes.id in file_ids for file in self.segment.files])
        narrower.rows = narrower.files[self.segment.file_of_row]
        narrower.size = int(np.count_nonzero(narrower.rows))
        return narrower

    def _apply(self, change: Change) -> None:
        number = self.segment.file_numbers[change.file_id]
        attributes = self.attributes(number)
        if change.revision != attributes.revision:
            return
        if change.deleted:
            self.files[number] = False
        else:
            update = {"metadata": change.metadata, "principals": change.principals}
            self._changed[number] = attributes.model_copy(update=update)


# A term in no more passages than this is counted among the visible ones alone, so scores tell nothing of hidden files.
_EXACT_COUNT_UP_TO = 500
_EMBEDDED_FOR_A_QUERY = 40
_MET_BY_CHANCE_FROM = 3
LONG_FILE = 40


class Census(NamedTuple):
    """Of a whole collection, as one scope sees it."""

    passages: int
    counts: dict[str, float]
    """For some terms, how many passages have them."""


class View:
    """Every method gives visible passages only. A view serves one query or run, in one thread."""

    def __init__(
        self, segments: Sequence[Visibility], embedders: Sequence[str], models: Models, *, restricted: bool
    ) -> None:
        shown = [(visible, embedder) for visible, embedder in zip(segments, embedders, strict=True) if visible.size]
        self._visible = [visible for visible, _ in shown]
        current = {models.embedder_name, models.embedder_name_for(UNKNOWN)}
        self._embedders = [embedder for _, embedder in shown]
        self._embedded = [embedder in current for embedder in self._embedders]
        self.foreign_languages = sorted({one for visible in self._visible for one in visible.languages} - {ENGLISH})
        """Those of the visible files."""
        self._starts = [0, *accumulate(visible.segment.size for visible in self._visible)]
        self.models = models
        self._restricted = restricted
        self._rarities: dict[str, float] = {}
        self.size = sum(visible.size for visible in self._visible)
        """The number of visible passages."""
        self.census: Census | None = None
        """Set where the view has only the files that a large collection was narrowed to."""
        self.warnings: list[str] = []
        self.on_other_size: Callable[[], object] = lambda: None
        """Called when the model's vectors turn out not to have the size that some files were indexed with."""
        self._embedder_failed = False
        self._early = {visible for visible, embedder in shown if embedder == NO_EMBEDDER}
        self._early_vectors: dict[int, Floats] = {}
        early = {models.embedder_name_for(language) for visible in self._early for language in visible.languages}
        self._spaces = sorted(current.intersection([*self._embedders, *early]))
        self.early_files = sum(int(np.count_nonzero(visible.files)) for visible in self._early)
        """How many visible files have no vectors yet."""
        if self.early_files:
            self.warnings.append(
                f"Files searched by keyword only, because their vectors are not in yet: {self.early_files:,}. "
                "Ask again when they are ready, and the answer may be better."
            )
        if sum(self._embedded) + len(self._early) < len(shown):
            self.warnings.append(
                f"Some files were searched by keyword only: they are not yet indexed with {models.embedder_name}."
            )
        other = models.embedder_name_for(UNKNOWN)
        if any(visible.languages != [ENGLISH] and name in current - {other} for visible, name in shown):
            self.warnings.append(f"Some files that are not in English are not yet indexed with {other}.")

    @property
    def reranker(self) -> "Reranker":
        """For the files' languages."""
        return self.models.mixed_reranker if self.foreign_languages else self.models.reranker

    def foreign_rows(self) -> Mask:
        """For every row, whether it is of a visible file that is not in English."""
        masks = (one.rows & (one.segment.languages != ENGLISH)[one.segment.file_of_row] for one in self._visible)
        return np.concatenate([np.empty(0, np.bool_), *masks])

    def language_at(self, row: int) -> str:
        visible, row = self._locate(row)
        return str(visible.segment.languages[visible.segment.file_of_row[row]])

    def only(self, file_ids: Iterable[str]) -> "View":
        """Just these of its files. Rows keep their numbers."""
        wanted, narrower = set(file_ids), copy(self)
        narrower._visible = [visible.only(wanted) for visible in self._visible]
        narrower._rarities, narrower.size = {}, sum(visible.size for visible in narrower._visible)
        narrower.census = None
        vars(narrower).pop("rows", None)
        return narrower

    @property
    def population(self) -> int:
        """The number of visible passages in the whole collection."""
        return max(self.size, self.census.passages if self.census else 0)

    def files(self) -> Sequence[FileAttributes]:
        return [
            visible.attributes(number) for visible in self._visible for number in np.flatnonzero(visible.files).tolist()
        ]

    def passages(self, file_id: str) -> list[Evidence]:
        """In the file's order. Empty for a file that is hidden or unknown."""
        return [self.evidence(row) for row in self.rows_of(file_id)]

    def rows_by_path(self) -> dict[str, range]:
        """Each file's rows by its id, in order of path."""
        files = (
            (visible.segment.files[number].attributes, _shifted(visible.segment.rows_of(number), start))
            for visible, start in self._placed()
            for number in np.flatnonzero(visible.files).tolist()
        )
        return {file.id: rows for file, rows in sorted(files, key=lambda pair: pair[0].path)}

    def names(self) -> Iterator[Names]:
        """Each segment's, with the visible mentions alone."""
        for visible, start in self._placed():
            names = visible.segment.names
            mentions = names.mentions[visible.rows[names.mentions["row"]]]
            mentions["row"] += start
            yield names._replace(mentions=mentions)

    @cached_property
    def rows(self) -> Rows:
        """Every visible row. A file's rows are consecutive."""
        return _joined(np.flatnonzero(visible.rows) + start for visible, start in self._placed())

    @cached_property
    def file_of_row(self) -> Rows:
        """For any row, a number that stands for its file."""
        firsts = accumulate((len(visible.segment.files) for visible in self._visible), initial=0)
        return _joined(
            visible.segment.file_of_row + first for visible, first in zip(self._visible, firsts, strict=False)
        )

    def rows_of(self, file_id: str) -> range:
        for visible, start in self._placed():
            number = visible.segment.file_numbers.get(file_id)
            if number is not None and visible.files[number]:
                return _shifted(visible.segment.rows_of(number), start)
        return range(0)

    def attributes_of(self, file_id: str) -> FileAttributes:
        visible, number = self._holder(file_id)
        return visible.attributes(number)

    def digest(self, file_id: str) -> str:
        """The same for two files with the same title and passages."""
        visible, number = self._holder(file_id)
        return visible.segment.digest(number)

    def frames(self, file_id: str) -> list[Frame]:
        """The file's tables, in order."""
        visible, number = self._holder(file_id)
        return visible.segment.frames(number)

    def table_rows(self, passage: Evidence) -> list[RowInText]:
        """Those that a passage of this view holds."""
        tables = (frame.stored for frame in self.frames(passage.origin))
        return sorted(
            (row for table in tables for row in table.rows_in(passage.text, passage.start)), key=lambda row: row.line
        )

    def rows_near_tables(self) -> Mask:
        """For every row, whether it is of a visible file that has a table."""
        masks = (visible.rows & visible.segment.has_tables[visible.segment.file_of_row] for visible in self._visible)
        return np.concatenate([np.empty(0, np.bool_), *masks])

    def file_rows_at(self, row: int) -> range:
        visible, own = self._locate(row)
        return _shifted(visible.segment.rows_of(int(visible.segment.file_of_row[own])), row - own)

    def files_about(self, subject: str) -> list[range]:
        """The rows of each file that goes by this name, which must be in plain form."""
        return [
            _shifted(visible.segment.rows_of(number), start)
            for visible, start in self._placed()
            for number in visible.segment.files_by_subject.get(subject, ())
            if visible.files[number]
        ]

    def subjects_at(self, row: int) -> Sequence[str]:
        visible, row = self._locate(row)
        return visible.segment.file_at(row).subjects

    def mentions_at(self, row: int) -> list[str]:
        visible, row = self._locate(row)
        passage = visible.segment.passage(row)
        return mentions_in(passage.text) if visible in self._early else passage.mentions

    def attributes_at(self, row: int) -> FileAttributes:
        visible, row = self._locate(row)
        return visible.attributes(int(visible.segment.file_of_row[row]))

    def file_id_at(self, row: int) -> str:
        visible, row = self._locate(row)
        return visible.segment.file_at(row).attributes.id

    def evidence(self, row: int, score: float = 0) -> Evidence:
        visible, row = self._locate(row)
        file = visible.segment.file_at(row)
        place, text, _ = passage = visible.segment.passage(row)
        return Evidence(
            text=text,
            table_lines=visible.segment.table_lines(row, passage),
            score=score,
            file_id=file.attributes.id,
            path=file.attributes.path,
            source_url=file.attributes.source_url,
            title=file.title,
            **place.model_dump(exclude={"end"}),
        )

    def rarity(self, term: str) -> float:
        """The term's inverse document frequency in the whole collection."""
        if term not in self._rarities:
            self._rarities[term] = rarity(self.count(term), self.population)
        return self._rarities[term]

    def count(self, term: str) -> float:
        """How many passages of the whole collection have it."""
        own = sum(self._frequency(visible, term) for visible in self._visible)
        if not (self.census and self.size):
            return own
        # A term that was not counted: its first few uses may be why their file is here, and the rest are a sample.
        scaled = own + max(own - _MET_BY_CHANCE_FROM, 0) * (self.population / self.size - 1)
        return max(own, self.census.counts.get(term, scaled))

    def has(self, term: str) -> bool:
        return self.rarity(term) < rarity(0, self.population)

    def matching(self, weights: Mapping[Phrase, float], limit: int, among: Mask | None = None) -> tuple[Rows, Floats]:
        """The rows with the highest BM25 scores, best first, and those scores. `among` has an entry for every row."""
        found = []
        for visible, start in self._placed():
            shown = visible.rows if among is None else visible.rows & among[start : start + visible.segment.size]
            found.append(visible.segment.keywords.search(weights, shown, limit))
        rows = _joined(rows + start for (rows, _), start in zip(found, self._starts, strict=False))
        scores = np.concatenate([np.empty(0, np.float32), *(scores for _, scores in found)])
        # Rounding keeps ties in row order, whichever way the segments' arithmetic fell.
        best = np.lexsort((rows, -scores.round(3)))[:limit]
        return rows[best], scores[best]

    def mask_of(self, files: Iterable[range]) -> Mask:
        mask = np.zeros(len(self.file_of_row), np.bool_)
        for rows in files:
            mask[rows.start : rows.stop] = True
        return mask

    def is_in_long_file(self, row: int) -> bool:
        return len(self.file_rows_at(row)) >= LONG_FILE

    def embed_early(self, weights: Mapping[Phrase, float], budget: Budget, among: Mask | None = None) -> None:
        """Gives the best matches their vectors ahead of their turn. Not with an endpoint, which would be paid twice."""
        if self._early and not self.models.settings.models.embedding_model:
            best = self.matching(weights, _EMBEDDED_FOR_A_QUERY, among)[0].tolist()
            rows = [row for row in best if self._locate(row)[0] in self._early and row not in self._early_vectors]
            for name in self._spaces:
                own = [row for row in rows if self.models.embedder_name_for(self.language_at(row)) == name]
                vectors = self._embedded_by(name, [self.evidence(row).in_context for row in own], budget)
                placed = np.zeros((len(own), LOCAL_DIMENSION * len(self._spaces)), np.float32)
                placed[:, self._columns(name)] = vectors
                self._early_vectors.update(zip(own, placed, strict=True))

    def embed(self, texts: Sequence[str], budget: Budget) -> Floats | None:
        """Vectors to compare with the passages', or `None` when there can be no comparison.

        Where files have the vectors of two models, these stand side by side. A passage has zeros in the other's place.
        """
        if self._embedder_failed or not (any(self._embedded) or self._early_vectors):
            return None
        try:
            vectors = np.hstack([self._queries_for(name, texts, budget) for name in self._spaces])
        except (Unavailable, ModelError) as error:
            if not self.models.settings.models.embedding_model:
                raise
            self.warnings.append(f"The files were searched by keyword only. {error.message}")
            self._embedder_failed = True
            return None
        fits = [visible.segment.dimension * len(self._spaces) == vectors.shape[1] for visible in self._visible]
        comparable = [embedded and fit for embedded, fit in zip(self._embedded, fits, strict=True)]
        if comparable != self._embedded:
            self._embedded = comparable
            self.warnings.append(
                f"Some files were searched by keyword only: the embedding model now gives vectors of "
                f"{vectors.shape[1]} numbers, so they are being indexed again."
            )
            self.on_other_size()
        return vectors if any(comparable) or self._early_vectors else None

    def similarities(self, vector: Floats | None) -> Floats:
        """The cosine for every row, or NaN where the row is hidden or has no comparable vector."""
        cosines = np.full(self._starts[-1], np.nan, np.float32)
        if vector is None:
            return cosines
        for visible, start, columns in self._with_vectors():
            rows = None if visible.size == visible.segment.size else np.flatnonzero(visible.rows)
            if vector[columns].any():
                own = cosines[start : start + visible.segment.size]
                own[slice(None) if rows is None else rows] = visible.segment.cosines(vector[columns], rows)
        for row, early in self._early_vectors.items():
            cosines[row] = early @ vector
        return cosines

    def vectors(self, rows: Rows) -> Floats:
        """Rows of unit length, or of zeros where there is no comparable vector."""
        comparable = list(self._with_vectors())
        sizes = [visible.segment.dimension * len(self._spaces) for visible, *_ in comparable]
        sizes += [*map(len, self._early_vectors.values()), 0]
        vectors = np.zeros((len(rows), sizes[0]), np.float32)
        for row, early in self._early_vectors.items():
            vectors[rows == row] = early
        for visible, start, columns in comparable:
            inside = (rows >= start) & (rows < start + visible.segment.size)
            if inside.any():
                vectors[inside, columns] = visible.segment.unit_vectors(rows[inside] - start)
        return vectors

    def _frequency(self, visible: Visibility, term: str) -> float:
        keywords = visible.segment.keywords
        frequency = keywords.frequency(term)
        if self._restricted and visible.size < visible.segment.size and 0 < frequency <= _EXACT_COUNT_UP_TO:
            return len(keywords.search({(term,): 1}, visible.rows, frequency)[0])
        return frequency * visible.size / visible.segment.size

    def _placed(self) -> Iterator[tuple[Visibility, int]]:
        return zip(self._visible, self._starts, strict=False)

    def _with_vectors(self) -> Iterator[tuple[Visibility, int, slice]]:
        for (visible, start), name, embedded in zip(self._placed(), self._embedders, self._embedded, strict=True):
            if embedded:
                yield visible, start, self._columns(name)

    def _columns(self, embedder: str) -> slice:
        """Only local models, whose vectors have one size, ever stand side by side."""
        start = self._spaces.index(embedder) * LOCAL_DIMENSION
        return slice(start, start + LOCAL_DIMENSION if len(self._spaces) > 1 else None)

    def _queries_for(self, name: str, texts: Sequence[str], budget: Budget) -> Floats:
        vectors = self._embedded_by(name, texts, budget)
        # The first text is the question, and the others are its rewordings or its words.
        if name == LOCAL_EMBEDDERS["english"] and texts and not is_english(texts[0]):
            theirs = self._embedded_by(LOCAL_EMBEDDERS["multilingual"], texts, budget)
            return as_if_english(theirs) if theirs.any() else vectors
        return vectors

    def _embedded_by(self, name: str, texts: Sequence[str], budget: Budget) -> Floats:
        """Zeros when the multilingual model is not to be had."""
        try:
            return self.models.embedder_named(name).embed(texts, budget)
        except Unavailable as error:
            if name == self.models.embedder_name:
                raise
            warning = f"What is not in English was searched by keyword only. {error.message}"
            self.warnings += [] if warning in self.warnings else [warning]
            return np.zeros((len(texts), LOCAL_DIMENSION), np.float32)

    def _holder(self, file_id: str) -> tuple[Visibility, int]:
        for visible in self._visible:
            number = visible.segment.file_numbers.get(file_id)
            if number is not None and visible.files[number]:
                return visible, number
        raise KeyError(file_id)

    def _locate(self, row: int) -> tuple[Visibility, int]:
        index = bisect_right(self._starts, row) - 1
        return self._visible[index], row - self._starts[index]


def _joined(pieces: Iterable[Rows]) -> Rows:
    return np.concatenate([np.empty(0, np.intp), *pieces])


def _shifted(rows: range, start: int) -> range:
    return range(rows.start + start, rows.stop + start)
