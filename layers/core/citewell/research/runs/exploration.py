"""What the exploring stage leaves for the stages after it."""

from itertools import islice
from typing import Any

from pydantic import BaseModel

from citewell.library.files.file import File
from citewell.library.files.store import FileStore
from citewell.research.answers.findings import Findings
from citewell.research.modes.mode import Mode
from citewell.search.snapshot import Scope, Snapshot
from citewell.search.view import View
from citewell.store.collection import EVERYONE

_NEWEST_FILES = 20_000
_UNCOUNTED = "Files that are not ready were left out, and the collection is too large to count them all."


class Exploration(BaseModel):
    findings: Findings
    snapshot: Snapshot
    lanes: int
    """How many lanes of the Map state go on to read."""
    rounds: int = 0
    """How many it took to narrow a spread collection."""
    tokens: tuple[int, int]


class Lane(BaseModel):
    reading: dict[str, Any]
    tokens: tuple[int, int]


def note_unready_files(
    mode: Mode, findings: Findings, store: FileStore, counts: dict[str, int], scope: Scope, view: View
) -> None:
    """Counts only files that the query could have seen, so that a hidden one shows in no number."""
    unready = _unready(mode, counts)
    if unready and mode.covers_every_file:
        indexed = {file.id for file in view.files()}
        unready = sum(file.id not in indexed and scope.matches(file.attributes()) for file in store.in_id_order())
    elif unready and scope != Scope(principals=EVERYONE):
        unready = sum(file.in_progress and scope.matches(file.attributes()) for file in store.in_id_order())
    _note(mode, findings, unready - view.early_files)


def note_unready_among_many(
    mode: Mode, findings: Findings, store: FileStore, counts: dict[str, int], scope: Scope
) -> None:
    """For a spread collection, whose records would take minutes to read. Most unready files are among the newest."""
    unready = _unready(mode, counts)
    if unready and scope != Scope(principals=EVERYONE):
        newest = islice(File.scan(store.table, store.collection.partition, "file#", descending=True), _NEWEST_FILES)
        met = [file for file in newest if file.in_progress or (file.status == "failed" and mode.covers_every_file)]
        findings.warnings += [_UNCOUNTED] if len(met) < unready and sum(counts.values()) > _NEWEST_FILES else []
        unready = sum(file.visible_to(scope.principals) and scope.matches(file.attributes()) for file in met)
    _note(mode, findings, unready)


def with_notes_of(whole: Findings, joined: Findings) -> Findings:
    """The groups' findings, with what exploring noted of the whole collection."""
    assert whole.coverage
    joined.warnings = list(dict.fromkeys([*joined.warnings, *whole.warnings]))
    _note_unavailable(joined, whole.coverage.files_unavailable)
    return joined


def _unready(mode: Mode, counts: dict[str, int]) -> int:
    return counts["pending"] + counts["processing"] + (counts["failed"] if mode.covers_every_file else 0)


def _note(mode: Mode, findings: Findings, unready: int) -> None:
    if mode.covers_every_file:
        _note_unavailable(findings, unready)
    elif unready > 0:
        findings.warnings.append(f"Files still being processed were not searched: {unready}.")


def _note_unavailable(findings: Findings, files: int) -> None:
    coverage = findings.coverage
    assert coverage, "a mode that covers every file reports its coverage"
    coverage.files_unavailable += files
    coverage.files_in_scope += files
    coverage.complete &= not files
