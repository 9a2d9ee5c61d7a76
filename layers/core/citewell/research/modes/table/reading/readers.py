"""Who reads a table's cells."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from citewell.models.catalog import Models
from citewell.research.modes.columns import Column
from citewell.research.modes.table.cells import Found
from citewell.research.modes.table.reading.local import read_cell
from citewell.research.modes.table.reading.paper import Desk
from citewell.search.view import View
from citewell.work.budget import Budget

METHOD = 1
"""Raise it with any change to how cells are read, so that stored ones are read again."""

# In local mode all lanes share one machine. More files at once would only leave more of them half read.
_TURNS = threading.Semaphore(max(2, (os.cpu_count() or 1) // 4))


def reader_names(models: Models) -> list[str]:
    """What stored cells are filed under. The last needs no language model, and stands in when the first fails."""
    return [f"{METHOD} {models.settings.reader_model} {models.settings.entailment_model}"]


class Readers:
    def __init__(self, view: View, models: Models, budget: Budget) -> None:
        self.names = reader_names(models)
        self.warnings: list[str] = []
        self._desk = Desk(view, models, budget)

    def read(self, name: str, file_id: str, columns: Mapping[str, Column]) -> Iterator[tuple[str, Found | None]]:
        """Each column's key with its cell, as soon as it is read."""
        with _turn(self._desk.budget):
            paper = self._desk.open(file_id)
            for key, column in columns.items():
                yield key, read_cell(paper, column)


@contextmanager
def _turn(budget: Budget) -> Iterator[None]:
    budget.check()
    while not _TURNS.acquire(timeout=0.5):
        budget.check()
    try:
        yield
    finally:
        _TURNS.release()
