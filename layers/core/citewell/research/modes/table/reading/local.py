"""Reads a cell with the small local models. Each type of column has its own ways to guess, and the best guess wins."""

import math
from collections.abc import Callable, Iterable

from citewell.research.modes.table.cells import Found
from citewell.research.modes.table.reading import booleans, choices, lists, spans
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.plans.columns import Column, ColumnType

_WAYS: dict[ColumnType, Callable[[Paper, Column], Iterable[Guess]]] = {
    "boolean": booleans.guesses,
    "choice": choices.guesses,
    "list": lists.guesses,
}
# No method here is right more often than this.
_SUREST = 0.97


def read_cell(paper: Paper, column: Column) -> Found | None:
    guesses = _WAYS.get(column.type, spans.guesses)(paper, column) if paper.passages else ()
    best = max(guesses, key=lambda guess: guess.score, default=None)
    if best is None or best.score <= 0 or not best.marks:
        return None
    confidence = min(1 / (1 + math.exp(-best.score)), _SUREST)
    return Found(marks=best.marks, confidence=confidence, value=best.value, unit=best.unit)
