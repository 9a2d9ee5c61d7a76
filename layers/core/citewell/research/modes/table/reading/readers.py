"""Who reads a table's cells."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.research.modes.table.cells import Found
from citewell.research.modes.table.reading.asking import ask
from citewell.research.modes.table.reading.checking import Unsupported, checked
from citewell.research.modes.table.reading.local import read_cell
from citewell.research.modes.table.reading.paper import Desk
from citewell.research.plans.columns import Column
from citewell.search.view import View
from citewell.work.budget import Budget

METHOD = 4
"""Raise it with any change to how cells are read, so that stored ones are read again."""

_FAILURES_IN_A_ROW = 2
_UNSUPPORTED = (
    "The language model skipped some cells, or gave values that its quotes did not bear out. "
    "Those cells were read without it."
)
# In local mode all lanes share one machine. More files at once would only leave more of them half read.
_TURNS = threading.Semaphore(max(2, (os.cpu_count() or 1) // 4))

_Cells = Iterator[tuple[str, Found | None]]


def reader_names(models: Models) -> list[str]:
    """What stored cells are filed under. The last needs no language model, and stands in when the first fails."""
    local = f"{METHOD} {models.settings.reader_model} {models.settings.entailment_model}"
    endpoint = models.settings.models.endpoint("openai")
    return [f"{local} {endpoint.model}", local] if endpoint else [local]


class Readers:
    def __init__(self, view: View, models: Models, budget: Budget) -> None:
        self.names = reader_names(models)
        self.warnings: list[str] = []
        self._desk = Desk(view, models, budget)
        self._failures = 0

    def read(self, name: str, file_id: str, columns: Mapping[str, Column]) -> _Cells:
        """Each column's key with its cell, as soon as it is read. None at all if the language model fails."""
        return (self._locally if name == self.names[-1] else self._with_the_model)(file_id, columns)

    def _locally(self, file_id: str, columns: Mapping[str, Column]) -> _Cells:
        with _turn(self._desk.budget):
            paper = self._desk.open(file_id)
            for key, column in columns.items():
                yield key, read_cell(paper, column)

    def _with_the_model(self, file_id: str, columns: Mapping[str, Column]) -> _Cells:
        chat = self._desk.models.chat()
        if chat is None or self._failures >= _FAILURES_IN_A_ROW:
            return
        paper = self._desk.open(file_id)
        try:
            reply = ask(chat, paper, list(columns.values()))
        except (ModelError, Unavailable) as error:
            self._failures += 1
            self._warn(f"Some files were read without the language model. {error.message}")
            return
        self._failures = 0
        for (key, column), claims in zip(columns.items(), reply.claims, strict=True):
            try:
                found = checked(paper, column, claims, reply.shown)
            except Unsupported:
                if paper.passages:
                    self._warn(_UNSUPPORTED)
                found = read_cell(paper, column)
            yield key, found

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


@contextmanager
def _turn(budget: Budget) -> Iterator[None]:
    budget.check()
    while not _TURNS.acquire(timeout=0.5):
        budget.check()
    try:
        yield
    finally:
        _TURNS.release()
