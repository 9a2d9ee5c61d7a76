"""Finding the one figure that some words and a year mean."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple

from citewell.compute.linking.fiscal import days_in
from citewell.compute.linking.lines import (
    MONTH_STEMS,
    Figure,
    in_fiscal_years,
    label_words,
    prose_figures,
    table_figures,
    years_in,
)
from citewell.compute.linking.readings import Prose, Source
from citewell.compute.linking.words import FILLER, MOVES, SAME, STATEMENT, WEAK, stem
from citewell.compute.programs import Cell

IDLE = frozenset(SAME.get(word, word) for word in STATEMENT | set(map(stem, FILLER)))
"""Words that need not be in any label."""
_WEAK = frozenset(SAME.get(word, word) for word in WEAK | set(map(stem, FILLER)))
_TOTALS = frozenset(["total", "net"])
_CONTRASTS = frozenset(
    label_words("non not other less excluding before after without per gross diluted basic adjusted percent")
)
"""A label with such a word is another figure than the label without it."""
_KINDS = frozenset(label_words("expense revenue income"))
"""Prose may say this of a line whose own label does not."""
_PARTS_OF_A_YEAR = frozenset(label_words("quarter half months weeks"))
_BOUNDS = frozenset(["more", "less", "over", "under"])
_MAX_FROM_PROSE = 1
"""How many of the question's words may be only in the prose around a table."""
_TIE = 0.05


class Place(NamedTuple):
    """The figures of one table or passage, and what the words around them may account for."""

    figures: list[Figure]
    labels: frozenset[str]
    title: frozenset[str]
    nearby: frozenset[str]
    years: list[str]
    rows: frozenset[frozenset[str]]
    has_kinds: bool
    """Its columns are different things, and not only different years."""
    own_year: str | None = None
    """Of its file or title, for figures that have none."""


class Found(NamedTuple):
    figure: Figure
    score: float
    rivals: tuple[Figure, ...] = ()
    """They fit as well."""


class _Asked(NamedTuple):
    said: frozenset[str]
    needed: frozenset[str]
    """Those of them that a label or the words around the table must have."""
    known: frozenset[str]
    """With the question's other words."""
    pairs: frozenset[tuple[str, str]]


def places_of(sources: Sequence[Source], passages: Sequence[Prose], question: str) -> list[Place]:
    places, asked = [], frozenset(label_words(question))
    # A quarter's figure is not its year's. It may be meant where its file has nothing else.
    with_years = {
        one.frame.name for one in sources if any(own.year and not own.is_part_year for own in table_figures(one))
    }
    is_of_years = bool(years_in(question)) and asked.isdisjoint(_PARTS_OF_A_YEAR) and not days_in(question)
    for source in sources:
        table, figures = source.frame.table, in_fiscal_years(source, question) or []
        if is_of_years and source.frame.name in with_years:
            figures = [one for one in figures if not one.is_part_year]
        if table and figures:
            about = f"{table.title} {table.notes} {table.names[0]} {table.sheet or ''}"
            title = frozenset(label_words(about)) | _same(source.subject)
            own = set(years_in(about)) or set(years_in(" ".join(source.subject)))
            places.append(_place(figures, title, _same(source.nearby), own.pop() if len(own) == 1 else None))
    places += [_place(list(prose_figures(prose)), _same(prose.subject), frozenset(), None) for prose in passages]
    return [
        place for place in places if place.figures and not asked.isdisjoint(place.labels | place.title | place.nearby)
    ]


def respelled(question: str, places: Sequence[Place]) -> str:
    """A long word that no table has becomes the word of a label that is a slip of the pen away."""
    labels = frozenset[str]().union(*(place.labels for place in places))
    known = labels.union(IDLE, *(place.title | place.nearby for place in places))

    def mended(word: re.Match[str]) -> str:
        own = label_words(word[0])
        if not own or own[0] in known or own[0] in MOVES:
            return word[0]
        spelled = (one.name for place in places for one in place.figures)
        words = {
            each
            for name in spelled
            for each in re.findall(r"[a-z]{7,}", name.lower())
            if each[:3] == word[0][:3].lower()
        }
        return next(iter(get_close_matches(word[0].lower(), sorted(words), 1, 0.9)), word[0])

    return re.sub(r"[A-Za-z]{8,}", mended, question)


def _same(words: frozenset[str]) -> frozenset[str]:
    return frozenset(SAME.get(word, word) for word in words)


def _place(figures: list[Figure], title: frozenset[str], nearby: frozenset[str], own_year: str | None) -> Place:
    labels = frozenset[str]().union(*(figure.words for figure in figures))
    years, rows = sorted({one.year for one in figures if one.year}), frozenset(one.row.core for one in figures)
    return Place(figures, labels, title, nearby, years, rows, len({one.column.core for one in figures}) > 1, own_year)


def find(place: Place, words: Sequence[str], year: str | None, hints: Sequence[str] = ()) -> Found | None:
    """`hints` are the question's other words. They choose among figures, and a figure may lack them."""
    said, hinted = frozenset(words), frozenset(hints)
    needed = {word for word in said if word not in IDLE or (word in place.labels - _TOTALS and word not in _WEAK)}
    if not needed - _TOTALS - {"percent"} <= place.labels | place.title | place.nearby | _dates(said):
        return None
    if year and not place.years and year != place.own_year and (place.own_year or year not in place.nearby):
        return None
    asked = _Asked(said, frozenset(needed) - _dates(said), said | hinted, frozenset(pairwise(words)))
    scored = [
        (score, figure)
        for figure in place.figures
        if (not place.years or figure.year == year or (year is None))
        and (score := _score(figure, asked, place)) is not None
    ]
    if not scored:
        return None
    best = max(score for score, _ in scored)
    tied = [figure for score, figure in scored if score > best - _TIE]
    if year is None:
        # With no year, the latest is meant.
        latest = max(figure.year or "" for figure in tied)
        tied = [figure for figure in tied if (figure.year or "") == latest]
    return Found(tied[0], best, tuple(tied[1:]))


def _dates(said: frozenset[str]) -> frozenset[str]:
    """A day and its month only say when a year ended."""
    days = {word for word in said if word.isdigit() and int(word) <= 31}
    return (said & MONTH_STEMS) | days if days and said & MONTH_STEMS else frozenset()


def _score(figure: Figure, asked: _Asked, place: Place) -> float | None:
    """About a point for each word that its labels have. None when it cannot be the figure that is meant."""
    matched, row, known = asked.said & figure.words, figure.row, asked.known
    missing = asked.needed - matched - _TOTALS - figure.above
    if not isinstance(figure.program, Cell):
        return len(matched - IDLE) - 0.5 if matched - IDLE and missing <= place.title else None
    if _lacks_what_is_asked(figure, asked, missing, place) or _is_something_else(figure, asked, missing, place):
        return None
    unsaid = row.core - known - {"total"}
    unsaid_section = figure.section.core - known
    gains = (
        sum(0.4 if word in IDLE and word not in row.core else 1 for word in matched),
        0.3 * len((known - asked.said) & figure.words),
        0.15 * len(asked.pairs & set(pairwise(row.words))),
        0.1 * len(asked.said & row.core),
        0.3 * len(missing & place.title),
    )
    losses = (
        0.4 * len(unsaid - place.title) + 0.25 * len(unsaid & place.title),
        0.5 * len((unsaid - place.title) & _CONTRASTS) + 0.3 * len(unsaid_section & _CONTRASTS),
        0.3 * len(missing - place.title) + 0.5 * ("percent" in missing),
        0.4 * len(figure.column.core - known - {"total"}) + 0.15 * min(2, len(unsaid_section)),
        0.06 * ("total" in row.core - known) + 0.2 * (figure.is_percent and "percent" not in known),
    )
    return sum(gains) - sum(losses)


def _lacks_what_is_asked(figure: Figure, asked: _Asked, missing: frozenset[str], place: Place) -> bool:
    """`missing` are the question's words that its labels do not have."""
    matched, row = asked.said & figure.words, figure.row
    is_total = row.core <= _TOTALS or row.words[:1] == ("total",)
    if not (matched - IDLE or (is_total and asked.needed) or (matched and row.core <= asked.known)):
        return True
    # A word that labels other figures here was meant to tell them from this one.
    rivalled = (missing & place.labels) - place.title and not (is_total and "total" in asked.said)
    is_whole_label = len(row.core) > 1 and not is_total and row.core <= asked.said
    if is_whole_label and missing <= _KINDS & place.nearby:
        return False
    names_another = any(len(core) > 1 and core <= missing - place.title and "total" not in core for core in place.rows)
    return bool(
        rivalled
        or names_another
        or len(missing - place.title)
        > _MAX_FROM_PROSE + (row.core | figure.column.core <= asked.known and not is_total)
        or (missing & MOVES) - (place.title & {"percent", "averag"})
        or (missing & _CONTRASTS) - place.title - {"percent"}
        or (missing & MONTH_STEMS and place.labels & MONTH_STEMS)
    )


def _is_something_else(figure: Figure, asked: _Asked, missing: frozenset[str], place: Place) -> bool:
    """Its own labels say much that the question does not."""
    row, column, known = figure.row.core, figure.column.core, asked.known
    is_part = "total" in asked.said - figure.words and row - known - {"net"}
    is_other_range = column & asked.said and any(word.isdigit() or word in _BOUNDS for word in column - known)
    is_any_column = place.has_kinds and not figure.year and column - {"total"} and not column & (known | place.title)
    is_half_said = missing - place.title and row - known - place.title - {"total"} and len(row & known) < 0.6 * len(row)
    is_any_row = row - _TOTALS and not row & known and len(place.rows) > 1
    return bool(is_part or is_other_range or is_any_column or is_half_said or is_any_row)
