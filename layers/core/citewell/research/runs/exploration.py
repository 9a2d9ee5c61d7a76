"""What the exploring stage leaves for the stages after it."""

from pydantic import BaseModel

from citewell.library.files.store import FileStore
from citewell.research.answers.findings import Findings
from citewell.research.modes.recall.reading import Reading
from citewell.search.snapshot import EVERYONE, Scope, Snapshot
from citewell.search.view import View


class Exploration(BaseModel):
    question: str
    """The query, joined by the description of its image."""
    findings: Findings
    snapshot: Snapshot
    lanes: int
    """How many lanes of the Map state read files with the model."""
    tokens: tuple[int, int]


class Lane(BaseModel):
    reading: Reading
    tokens: tuple[int, int]


def note_unready_files(findings: Findings, store: FileStore, counts: dict[str, int], scope: Scope, view: View) -> None:
    """Counts only files that the query could have seen, so that a hidden one shows in no number."""
    waiting = counts["pending"] + counts["processing"]
    coverage = findings.coverage
    if coverage is None:
        if waiting and scope != Scope(principals=EVERYONE):
            waiting = sum(file.in_progress and scope.matches(file.attributes()) for file in store.in_id_order())
        if waiting:
            findings.warnings.append(f"Files still being processed were not searched: {waiting}.")
        return
    if not waiting and not counts["failed"]:
        return
    indexed = {file.id for file in view.files()}
    others = (file for file in store.in_id_order() if file.id not in indexed)
    if missing := sum(scope.filter is None or scope.matches(file.attributes()) for file in others):
        coverage.files_unavailable += missing
        coverage.files_in_scope += missing
        coverage.complete = False
