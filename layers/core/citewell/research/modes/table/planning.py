"""Chooses a table's files, and works out which of their cells are still to be read."""

import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pydantic import BaseModel

from citewell.research.answers.findings import Coverage, Findings
from citewell.research.modes.mode import Inquiry
from citewell.research.modes.recall.mode import Recall
from citewell.research.modes.table import stored
from citewell.research.modes.table.reading.readers import reader_names
from citewell.research.modes.table.shares import Share
from citewell.research.plans.columns import Column, require_room
from citewell.research.plans.plan import Columns

_MAX_LANES = 32
# Each lane has its own limit on calls at once, and an endpoint has one for all.
_MAX_LANES_WITH_A_MODEL = 8
# On AWS a lane first fetches the index and the models, which takes about as long as reading this many cells.
_NEW_CELLS_A_LANE = 24
_STORED_CELLS_A_LANE = 10_000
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


def explore(inquiry: Inquiry) -> Findings:
    assert isinstance(inquiry.plan.ask, Columns)
    columns, files = inquiry.plan.ask.columns, inquiry.view.files()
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
    keys = [stored.cell_key(column, reader_names(inquiry.models)[0]) for column in columns]
    work = []
    for copies, cells in zip(by_content.items(), stored.load(inquiry.files, list(by_content.items())), strict=True):
        inquiry.budget.check()
        work.append(Copies(*copies, unread=sum(key not in cells for key in keys)))
    work.sort(key=lambda copies: not copies.unread)

    total, unread = len(files) * len(columns), sum(copies.unread for copies in work)
    lanes = min(
        math.ceil(max(unread / _NEW_CELLS_A_LANE, total / _STORED_CELLS_A_LANE)),
        _MAX_LANES_WITH_A_MODEL if inquiry.models.chat() else _MAX_LANES,
        len(work),
    )
    inquiry.tally(total - sum(copies.unread * len(copies.file_ids) for copies in work), total)
    findings.notes = Workload(columns=columns, work=work, cells_total=total, lanes=lanes).model_dump()
    return findings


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
