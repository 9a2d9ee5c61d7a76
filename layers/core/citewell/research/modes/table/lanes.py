"""One lane's share of a table's rows: from stored cells where there are any, and read where there are none."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from citewell.research.answers.findings import Findings
from citewell.research.modes.mode import Inquiry
from citewell.research.modes.table import stored
from citewell.research.modes.table.amended import Amendments
from citewell.research.modes.table.planning import Copies, Workload
from citewell.research.modes.table.reading.readers import Readers
from citewell.research.modes.table.shares import Share
from citewell.research.modes.table.sheet import Sheet
from citewell.work.budget import OutOfTime

# Putting a large table together and storing it takes longer than a run sets aside for writing its answer.
_SECONDS_TO_WRITE_A_CELL = 0.0003


class _Lane:
    def __init__(self, inquiry: Inquiry, load: Workload) -> None:
        self._inquiry = inquiry
        self._columns = load.to_read
        self._sheet = Sheet(load.columns)
        seconds = inquiry.budget.remaining() - load.cells_total * _SECONDS_TO_WRITE_A_CELL
        self._share = Share(inquiry.budget, seconds, strict=True)
        self.readers = Readers(inquiry.view, inquiry.models, self._share)
        self._amendments = Amendments(inquiry.view, inquiry.plan.as_of, inquiry.budget)
        self._keys = {
            name: [stored.cell_key(column, name) for column in self._columns.values()] for name in self.readers.names
        }

    def fill(self, copies: Copies, cells: stored.Cells) -> str | None:
        """Adds what `cells` lacks. Gives the name of the reader whose cells are all there, unless time ran out."""
        for reader in self.readers.names:
            keys = self._keys[reader]
            wanted = {key: column for key, column in zip(keys, self._columns.values(), strict=True) if key not in cells}
            new: stored.Cells = {}
            if wanted:
                with suppress(OutOfTime):
                    for key, found in self.readers.read(reader, copies.file_ids[0], wanted):
                        new[key] = found
            if new:
                stored.save(self._inquiry.files, copies.file_ids[0], copies.content, new, map(wanted.__getitem__, new))
                cells |= new
            if len(new) == len(wanted):
                return reader
            if self._share.remaining() <= 0:
                break
        return None

    def rows(self, copies: Copies, cells: stored.Cells, reader: str) -> dict[str, dict[str, Any]]:
        view = self._inquiry.view
        found = [cells[key] for key in self._keys[reader]]
        own = view.rows_of(copies.file_ids[0])
        needed = {mark.passage for one in found if one for mark in one.marks}
        passages = {number: view.evidence(own[number]) for number in needed}
        shown = {
            name: one and self._amendments.cell_of(one, column, passages)
            for (name, column), one in zip(self._columns.items(), found, strict=True)
        }
        shown = self._sheet.settled({"cells": shown})["cells"]
        files = (view.attributes_of(file_id) for file_id in copies.file_ids)
        return {
            file.id: {"path": file.path, "cells": shown, "file": file.model_dump() | {"principals": []}}
            for file in files
        }


def fill_rows(inquiry: Inquiry, findings: Findings, number: int, lanes: int) -> dict[str, Any]:
    notes = findings.notes | dict(inquiry.survey.notes if inquiry.survey else {})
    load = Workload.model_validate(notes | {"work": findings.notes["work"][number::lanes]})
    lane = _Lane(inquiry, load)
    rows: dict[str, dict[str, Any]] = {}
    read = done = left = by_model = 0
    for copies, cells in zip(load.work, stored.load(inquiry.files, [one[:2] for one in load.work]), strict=True):
        inquiry.budget.check()
        if (reader := lane.fill(copies, cells)) is None:
            left += len(copies.file_ids)
            continue
        rows |= lane.rows(copies, cells, reader)
        by_model += len(copies.file_ids) * (reader != lane.readers.names[-1])
        if copies.unread:
            # Counted from the workload, so that what this lane stored before a crash counts once.
            read += copies.unread
            done += copies.unread * len(copies.file_ids)
            inquiry.tally(done, load.cells_total)
            inquiry.preview(rows)
    return {"rows": rows, "read": read, "left": left, "by_model": by_model, "warnings": lane.readers.warnings}


def combine(findings: Findings, readings: Sequence[dict[str, Any]]) -> Findings:
    # A lane of version 0.1, in a run that an upgrade interrupted, gave its cells no status.
    sheet = Sheet(Workload.model_validate(findings.notes).columns)
    settled = ((file_id, sheet.settled(row)) for reading in readings for file_id, row in reading["rows"].items())
    rows = sorted(settled, key=lambda row: row[1]["path"])
    read, left, by_model = (sum(reading[count] for reading in readings) for count in ("read", "left", "by_model"))
    assert findings.coverage
    coverage = findings.coverage.model_copy(
        update={
            "files_scored": findings.coverage.files_scored - left,
            "files_read_by_model": by_model,
            "files_matched": len(rows),
            "complete": findings.coverage.complete and not left,
        }
    )
    warnings = [*findings.warnings, *dict.fromkeys(warning for one in readings for warning in one["warnings"])]
    if left:
        warnings.append(f"Time ran short, with {left:,} left of the table's files. Run it again to go on from here.")
    notes = findings.notes | {"work": (), "cells_read": read, "files_left": left, "by_model": by_model > 0}
    return findings.model_copy(update={"rows": dict(rows), "coverage": coverage, "warnings": warnings, "notes": notes})
