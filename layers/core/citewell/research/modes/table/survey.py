"""A table over a spread collection: each group fills its own rows, with the amendments of all groups at hand."""

from collections.abc import Sequence

from citewell.research.answers.findings import Findings
from citewell.research.modes.joining import joined
from citewell.research.modes.mode import Inquiry, Survey
from citewell.research.modes.table.amended import Amendments
from citewell.research.modes.table.planning import Workload
from citewell.research.plans.columns import require_room

_COUNTS = ("cells_read", "files_left", "files_of_another_kind")
_TOO_MANY = "The collection has too many amendments to compare with every row, so a cell may have an earlier value."


def survey(inquiry: Inquiry, findings: Findings) -> Survey:
    load = Workload.model_validate(findings.notes)
    amending = Amendments(inquiry.view, inquiry.plan.as_of, inquiry.budget).amending
    rows = sum(len(copies.file_ids) for copies in load.work)
    notes = {"rows": rows, "columns": len(load.columns), "cells_total": load.cells_total}
    return Survey({one.file.id: len(one.rows) for one in amending}, notes)


def joined_survey(surveys: Sequence[Survey], room: int) -> Survey:
    require_room(sum(one.notes["rows"] for one in surveys), surveys[0].notes["columns"])
    amending = Survey(dict(sorted((file for one in surveys for file in one.files.items()), key=lambda file: file[1])))
    kept, total = amending.within(room), sum(one.notes["cells_total"] for one in surveys)
    return Survey(kept, {"cells_total": total}, _TOO_MANY if len(kept) < len(amending.files) else "")


def joined_table(groups: Sequence[Findings]) -> Findings:
    # A group words its columns as an earlier table of its files did, so one that has rows goes first.
    groups = sorted(groups, key=lambda part: not part.rows)
    whole, notes = joined(groups), [part.notes for part in groups]
    whole.notes = whole.notes | {name: sum(one[name] for one in notes) for name in _COUNTS}
    whole.notes["by_model"] = any(one["by_model"] for one in notes)
    whole.notes["corrections"] = {file_id: own for one in notes for file_id, own in one["corrections"].items()}
    return whole
