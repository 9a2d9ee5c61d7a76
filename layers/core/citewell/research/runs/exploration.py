"""What the exploring stage leaves for the stages after it."""

from typing import Any

from pydantic import BaseModel

from citewell.library.files.store import FileStore
from citewell.research.answers.findings import Findings
from citewell.research.modes.mode import Mode
from citewell.search.snapshot import Scope, Snapshot
from citewell.search.view import View
from citewell.store.collection import EVERYONE


class Exploration(BaseModel):
    findings: Findings
    snapshot: Snapshot
    lanes: int
    """How many lanes of the Map state go on to read."""
    rounds: int = 0
    """How many rounds of scans it took, on a collection that is larger than one function holds."""
    tokens: tuple[int, int]


class Lane(BaseModel):
    reading: dict[str, Any]
    tokens: tuple[int, int]


def note_unready_files(
    mode: Mode, findings: Findings, store: FileStore, counts: dict[str, int], scope: Scope, view: View
) -> None:
    """Counts only files that the query could have seen, so that a hidden one shows in no number."""
    waiting = counts["pending"] + counts["processing"]
    if not mode.covers_every_file:
        if waiting and scope != Scope(principals=EVERYONE):
            waiting = sum(file.in_progress and scope.matches(file.attributes()) for file in store.in_id_order())
        if (unsearched := waiting - view.early_files) > 0:
            findings.warnings.append(f"Files still being processed were not searched: {unsearched}.")
        return
    coverage = findings.coverage
    assert coverage, "a mode that covers every file reports its coverage"
    if not waiting and not counts["failed"]:
        return
    indexed = {file.id for file in view.files()}
    others = (file for file in store.in_id_order() if file.id not in indexed)
    if missing := sum(scope.filter is None or scope.matches(file.attributes()) for file in others):
        coverage.files_unavailable += missing
        coverage.files_in_scope += missing
        coverage.complete = False
