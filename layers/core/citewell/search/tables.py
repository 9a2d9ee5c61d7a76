"""The tables that a question may be about, and their rows as quotes."""

from bisect import bisect_right
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from citewell.compute.frames import Frame
from citewell.compute.linking.lines import MAX_ROWS
from citewell.compute.linking.readings import Prose, Source
from citewell.compute.linking.words import stems
from citewell.search.ranking import keyword_weights
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.tables import Table

_HITS = 60
_FILES = 8
_TABLES = 40
_FEW_TABLES = 12
_SHORT_FILE_PASSAGES = 40
_PASSAGES_AROUND = 3
_PROSE_PASSAGES = 12

_NEARBY: WeakKeyDictionary[Frame, frozenset[str]] = WeakKeyDictionary()


def key_parts(key: str) -> tuple[str, int]:
    """The file's id, and the table's place among its tables."""
    file_id, _, place = key.rpartition("#")
    return file_id, int(place)


class Tables:
    """It goes by keywords alone, so a question that no table fits costs no model call."""

    def __init__(self, view: View, question: str) -> None:
        self._view = view
        self._question = question

    def sources(self) -> list[Source]:
        view = self._view
        among = view.rows_near_tables()
        if not among.any():
            return []
        hits: dict[str, list[int]] = {}
        for row in view.matching(keyword_weights(view, self._question), _HITS, among)[0].tolist():
            hits.setdefault(view.file_id_at(row), []).append(row)
        # A long sheet can fill the hits, and "who earns the least?" has no word of the sheet that it is about.
        rows = np.flatnonzero(among)
        firsts = rows[np.flatnonzero(np.diff(view.file_of_row[rows], prepend=-1))]
        if len(firsts) > _FILES:
            rest = among & ~np.isin(view.file_of_row, [view.file_of_row[own[0]] for own in hits.values()])
            is_filled = len(hits) < _FILES and sum(map(len, hits.values())) == _HITS
            firsts = view.matching(keyword_weights(view, self._question), _HITS, rest)[0] if is_filled else firsts[:0]
        for row in firsts.tolist():
            hits.setdefault(view.file_id_at(row), [])
        found = [source for file_id, own in list(hits.items())[:_FILES] for source in self._of_file(file_id, own)]
        return found[:_TABLES]

    def prose(self) -> list[Prose]:
        rows = self._view.matching(keyword_weights(self._view, self._question), _PROSE_PASSAGES)[0].tolist()
        passages = map(self._view.evidence, rows)
        return [Prose(one.origin, one.start, one.text, _subject(one)) for one in passages]

    def quote(self, file_id: str, start: int, end: int, score: float, *, whole: bool = False) -> Evidence:
        """That stretch, as far as the passage in which it starts goes; or the whole of that passage."""
        passage = self._view.evidence(self._row_at(file_id, start), score)
        return (
            passage if whole else passage.narrow(max(0, start - passage.start), min(end, passage.end) - passage.start)
        )

    def has_any(self, file_id: str) -> bool:
        return bool(self._view.frames(file_id))

    def table_at(self, quote: Evidence) -> Table | None:
        """The one whose rows a quote overlaps."""
        for frame in self._view.frames(quote.origin):
            if (table := frame.table) and table.starts[0] < quote.end and quote.start < table.ends[-1]:
                return table
        return None

    def _of_file(self, file_id: str, hits: list[int]) -> Iterator[Source]:
        view = self._view
        rows = view.rows_of(file_id)
        subject, frames = _subject(view.evidence(rows.start)), view.frames(file_id)
        places = list(range(len(frames)))
        if len(frames) > _FEW_TABLES:
            spans = [(frame.table.starts[0], frame.table.ends[-1]) if frame.table else (0, 0) for frame in frames]
            passages = map(view.evidence, hits)
            near = (
                at
                for one in passages
                for at, (start, end) in enumerate(spans)
                if start - 500 < one.end and one.start < end
            )
            places = list(dict.fromkeys(near))[: 2 * _FEW_TABLES]
        for place in places:
            yield Source(f"{file_id}#{place}", frames[place], subject, self._nearby(file_id, frames[place]))

    def _nearby(self, file_id: str, frame: Frame) -> frozenset[str]:
        if frame.table is None or frame.size > MAX_ROWS:
            return frozenset()
        if frame not in _NEARBY:
            rows = self._view.rows_of(file_id)
            first, last = (self._row_at(file_id, at) for at in (frame.table.starts[0], frame.table.starts[-1]))
            reach = 1 if len(rows) > _SHORT_FILE_PASSAGES else _PASSAGES_AROUND
            passages = [self._view.evidence(row) for row in range(first - reach, last + reach + 1) if row in rows]
            lines = (line for one in passages for line in (*one.text.split("\n"), one.section) if "|" not in line)
            _NEARBY[frame] = frozenset(stems(" ".join(lines)))
        return _NEARBY[frame]

    def _row_at(self, file_id: str, offset: int) -> int:
        rows = self._view.rows_of(file_id)
        return rows[max(0, bisect_right(rows, offset, key=lambda row: self._view.evidence(row).start) - 1)]


def _subject(passage: Evidence) -> frozenset[str]:
    path = passage.path or ""
    return frozenset(stems(f"{path.rpartition('.')[0] or path} {passage.title}"))
