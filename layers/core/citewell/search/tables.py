"""The tables that a question may be about, and their rows as quotes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from citewell.compute.frames import Frame
from citewell.compute.linking.accounts import preferred_for, statements_for
from citewell.compute.linking.fiscal import Calendar, calendar_of
from citewell.compute.linking.lines import MAX_ROWS
from citewell.compute.linking.readings import Prose, Source
from citewell.compute.linking.words import stem, stems
from citewell.search.ranking import keyword_weights
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.tables import Table
from citewell.text.words import key_terms

_HITS = 60
_FILES = 8
_TABLES = 40
_FEW_TABLES = 12
_SHORT_FILE_PASSAGES = 40
_PASSAGES_AROUND = 3
_PROSE_PASSAGES = 12
_PASSAGES_FOR_A_CALENDAR = 1000

_NEARBY: WeakKeyDictionary[Frame, frozenset[str]] = WeakKeyDictionary()
_CALENDARS: WeakKeyDictionary[Frame, Calendar] = WeakKeyDictionary()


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

    def statements(self, file_id: str, score: float) -> list[Evidence]:
        """In a long report, the passage nearest to the question of each financial statement that it needs."""
        view, found = self._view, []
        frames = view.frames(file_id)
        asked = set(key_terms(self._question))
        for place in statements_for(self._question, frames) if len(frames) > _FEW_TABLES else ():
            first, last = (self._row_at(file_id, frames[place].stored.starts[at]) for at in (0, -1))
            passages = [view.evidence(row, score) for row in range(first, last + 1)]
            found.append(max(passages, key=lambda one: len(asked.intersection(key_terms(one.text)))))
        return found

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
        subject |= _joined_in(self._question, subject)
        places = list(range(len(frames)))
        main = preferred_for(self._question, frames) if len(frames) > 1 else []
        length = view.evidence(rows[-1]).end
        if len(frames) > _FEW_TABLES:
            spans = [(frame.table.starts[0], frame.table.ends[-1]) if frame.table else (0, 0) for frame in frames]
            passages = map(view.evidence, hits)
            near = (
                at
                for one in passages
                for at, (start, end) in enumerate(spans)
                if start - 500 < one.end and one.start < end
            )
            places = list(dict.fromkeys([*main, *near]))[: 2 * _FEW_TABLES]
        calendar = partial(self._calendar, file_id)
        for place in places:
            frame, table = frames[place], frames[place].stored
            is_whole = table.sheet is not None or table.ends[-1] - table.starts[0] > length / 2
            yield Source(
                f"{file_id}#{place}", frame, subject, self._nearby(file_id, frame), is_whole, place in main, calendar
            )

    def _calendar(self, file_id: str) -> Calendar:
        if (first := self._view.frames(file_id)[0]) not in _CALENDARS:
            passages = map(self._view.evidence, self._view.rows_of(file_id)[:_PASSAGES_FOR_A_CALENDAR])
            _CALENDARS[first] = calendar_of(passages)
        return _CALENDARS[first]

    def _nearby(self, file_id: str, frame: Frame) -> frozenset[str]:
        if frame.table is None or frame.size > MAX_ROWS:
            return frozenset()
        if frame not in _NEARBY:
            rows = self._view.rows_of(file_id)
            first, last = (self._row_at(file_id, at) for at in (frame.table.starts[0], frame.table.starts[-1]))
            reach = 1 if len(rows) > _SHORT_FILE_PASSAGES else _PASSAGES_AROUND
            passages = [self._view.evidence(row) for row in range(first - reach, last + reach + 1) if row in rows]
            lines = (
                line[0] for one in passages for line in re.finditer(".+", one.text) if not one.has_row(*line.span())
            )
            _NEARBY[frame] = frozenset(stems(" ".join([*lines, *(one.section for one in passages)])))
        return _NEARBY[frame]

    def _row_at(self, file_id: str, offset: int) -> int:
        rows = self._view.rows_of(file_id)
        return rows[max(0, bisect_right(rows, offset, key=lambda row: self._view.evidence(row).start) - 1)]


def _joined_in(question: str, subject: frozenset[str]) -> frozenset[str]:
    """The words that a file's name runs together, as BESTBUY does."""
    pairs = pairwise(re.findall(r"\w+", question))
    return frozenset(word for pair in pairs if stem("".join(pair)) in subject for word in map(stem, pair))


def _subject(passage: Evidence) -> frozenset[str]:
    path = passage.path or ""
    return frozenset(stems(f"{path.rpartition('.')[0] or path} {passage.title}"))
