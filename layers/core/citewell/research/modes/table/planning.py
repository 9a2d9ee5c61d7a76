"""Chooses a table's files, and works out which of their cells are still to be read."""

import math
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

from pydantic import BaseModel

from citewell.library.files.corrections import Correction
from citewell.research.answers.findings import Coverage, Findings
from citewell.research.modes.mode import Inquiry
from citewell.research.modes.recall.mode import Recall
from citewell.research.modes.table import stored
from citewell.research.modes.table.reading.readers import reader_names
from citewell.research.modes.table.shares import Share
from citewell.research.modes.table.sheet import Sheet
from citewell.research.plans.columns import TYPES, Column, require_room
from citewell.research.plans.plan import Columns
from citewell.research.plans.senses import sense_of
from citewell.research.plans.things import of_the_kind

_MAX_LANES = 32
# Each lane has its own limit on calls at once, and an endpoint has one for all.
_MAX_LANES_WITH_A_MODEL = 8
# On AWS a lane first fetches the index and the models, which takes about as long as reading this many cells.
_NEW_CELLS_A_LANE = 24
_STORED_CELLS_A_LANE = 10_000
_FILES_SAMPLED = 50
_TIME_TO_CHOOSE = 1 / 3


class Copies(NamedTuple):
    """The files in scope that have one content. It is read once for all of them."""

    content: str
    file_ids: list[str]
    unread: int
    """How many of its cells were not stored when the run began."""


class Workload(BaseModel):
    columns: list[Column]
    work: list[Copies]
    """Those with cells to read come first, so that dealing them out in turn is fair."""
    cells_total: int
    lanes: int
    cells_read: int = 0
    files_left: int = 0
    by_model: bool = False
    corrections: dict[str, list[Correction]] = {}
    """Those for these columns, by the file's id."""
    stored_as: dict[str, str] = {}
    """By a column's name, the one that an earlier table gave it."""
    files_of_another_kind: int = 0

    @property
    def to_read(self) -> dict[str, Column]:
        """By name. A formula is not read."""
        return {
            column.name: column.model_copy(update={"name": self.stored_as.get(column.name, column.name)})
            for column in self.columns
            if not column.formula
        }


def explore(inquiry: Inquiry) -> Findings:
    assert isinstance(inquiry.plan.ask, Columns)
    columns, files = inquiry.plan.ask.columns, inquiry.view.files()
    across, in_scope = inquiry.plan.ask.across, len(files)
    files = list(of_the_kind(across.things, files, inquiry.view)) if across else files
    coverage = Coverage(files_in_scope=len(files), files_scored=len(files), files_matched=0, method="all")
    findings = Findings(evidence=[], coverage=coverage)
    if inquiry.plan.files:
        findings = _recall(inquiry)
        listed = {quote.file_id for quote in findings.evidence}
        files = [file for file in files if file.id in listed]
        findings = findings.model_copy(update={"evidence": [], "ranked_files": []})
    require_room(len(files), len(columns))

    by_content = defaultdict(list)
    for file in sorted(files, key=lambda file: file.path):
        by_content[inquiry.view.digest(file.id)].append(file.id)
    ids = {file.id for file in files}
    corrected = {file.id: file.corrections for file in inquiry.files.corrected() if file.id in ids}
    load = Workload(columns=list(columns), work=[], cells_total=0, lanes=0)
    if across:
        load.files_of_another_kind = in_scope - len(files)
        sample = [file.id for file in files[:: len(files) // _FILES_SAMPLED + 1]]
        _as_asked_before(load, Counter(stored.columns_read(inquiry.files, sample)), [*chain(*corrected.values())])
    sheet = Sheet(load.columns)
    load.corrections = {file_id: list(sheet.applying(own).values()) for file_id, own in corrected.items()}
    keys = [stored.cell_key(column, reader_names(inquiry.models)[0]) for column in load.to_read.values()]
    work = []
    for copies, cells in zip(by_content.items(), stored.load(inquiry.files, list(by_content.items())), strict=True):
        inquiry.budget.check()
        work.append(Copies(*copies, unread=sum(key not in cells for key in keys)))
    work.sort(key=lambda copies: not copies.unread)

    total, unread = len(files) * len(keys), sum(copies.unread for copies in work)
    lanes = min(
        math.ceil(max(unread / _NEW_CELLS_A_LANE, total / _STORED_CELLS_A_LANE)),
        _MAX_LANES_WITH_A_MODEL if inquiry.models.chat() else _MAX_LANES,
        len(work),
    )
    inquiry.tally(total - sum(copies.unread * len(copies.file_ids) for copies in work), total)
    findings.notes = load.model_copy(update={"work": work, "cells_total": total, "lanes": lanes}).model_dump()
    return findings


def _as_asked_before(load: Workload, read: Counter[Column], corrections: list[Correction]) -> None:
    """Words each column as an earlier table did, if that asks the same, so that its cells and corrections count."""
    kinds = {(one.question, one.type) for one in corrections if one.type in TYPES and one.type != "choice"}
    for at, own in enumerate(load.columns):
        corrected = (
            Column.model_validate({"name": own.name, "question": asked, "type": kind}) for asked, kind in sorted(kinds)
        )
        same = [one for one in (*read, *corrected) if not own.formula and sense_of(one) == sense_of(own)]
        if same:
            best = max(same, key=lambda one: (sum(c.is_for(one.question, one.type) for c in corrections), read[one]))
            load.columns[at], load.stored_as[own.name] = best.model_copy(update={"name": own.name}), best.name


def _recall(inquiry: Inquiry) -> Findings:
    """A whole recall run but for its answer. The Map state is needed for the cells, so its lanes are threads here."""
    recall = Recall()
    inquiry = inquiry._replace(budget=Share(inquiry.budget, inquiry.budget.remaining() * _TIME_TO_CHOOSE, strict=False))
    findings = recall.explore(inquiry)
    if not (lanes := recall.lanes(findings, inquiry.models)):
        return findings
    with ThreadPoolExecutor(lanes) as pool:
        readings = pool.map(lambda lane: recall.read(inquiry, findings, lane, lanes), range(lanes))
        return recall.combine(findings, list(readings))
