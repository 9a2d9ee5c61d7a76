"""Reads a cell with the small local models. Each type of column has its own ways to guess, and the best guess wins."""

import math
from collections.abc import Callable, Iterable

from citewell.research.modes.table.cells import Found
from citewell.research.modes.table.reading import booleans, choices, clauses, lists, parties, places, spans
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.plans.columns import Column, ColumnType
from citewell.research.plans.senses import clause_of

_WAYS: dict[ColumnType, Callable[[Paper, Column], Iterable[Guess]]] = {
    "boolean": booleans.guesses,
    "choice": choices.guesses,
    "list": lists.guesses,
}
# No method here is right more often than this.
_SUREST = 0.97


def read_cell(paper: Paper, column: Column) -> Found | None:
    best = max(_guesses(paper, column) if paper.passages else (), key=lambda guess: guess.score, default=None)
    if best is None or (best.score <= 0 and not best.is_partial) or not best.marks:
        return None
    confidence = min(1 / (1 + math.exp(-best.score)), _SUREST)
    return Found(marks=best.marks, confidence=confidence, value=best.value, unit=best.unit)


def _guesses(paper: Paper, column: Column) -> Iterable[Guess]:
    clause = clause_of(column)
    if clause == "parties":
        return list(parties.guesses(paper)) or lists.laid_out(paper, column)
    if clause == "law" and (stated := list(places.governing(paper))):
        return stated
    if clause == "law" or column.type == "place":
        return places.among(paper, column, spans.guesses(paper, column), is_law=clause == "law")
    if clause and paper.is_agreement:
        return clauses.labelled(paper, column) or clauses.guesses(paper, column, clause)
    return _WAYS.get(column.type, spans.guesses)(paper, column)
