"""A table's answer: counts that are computed from its rows, then the first of those in Markdown."""

from collections import Counter
from typing import Any

from citewell.research.answers.citations import without_markers
from citewell.research.answers.findings import MAX_SOURCES, NOT_FOUND, Draft, Findings
from citewell.research.modes.table.planning import Workload
from citewell.research.modes.table.rows import store_rows, without_quotes
from citewell.research.modes.table.sheet import Sheet
from citewell.research.modes.table.values import marked
from citewell.store.ports import Blobs
from citewell.text.escaping import in_markdown
from citewell.text.evidence import Evidence

# Blank cells have no source, so these need a limit of their own.
_MAX_CELLS_HELD = 30_000

Row = dict[str, Any]


def write(findings: Findings) -> Draft:
    load = Workload.model_validate(findings.notes)
    findings = findings.model_copy(update={"rows": corrected_rows(findings, load)})
    held = _held(findings)
    parts: list[str | Evidence] = [" ".join(_counts(findings, load, len(held)))]
    if held:
        names = " | ".join(plain(column.name) for column in load.columns)
        parts.append(f"\n\n| File | {names} |\n|{'---|' * (len(load.columns) + 1)}")
    for file_id, row in held.items():
        parts.append(f"\n| {plain(row['path'])} |")
        for column in load.columns:
            if cell := row["cells"][column.name]:
                parts.append(f" {plain(marked(column.type, cell))}")
                parts += [evidence_of(file_id, row, quote, cell["confidence"]) for quote in cell["quotes"]]
            parts.append(" |")
    return Draft(parts=parts, writer="model" if load.by_model else "extractive", warnings=_mixed_units(findings, load))


def corrected_rows(findings: Findings, load: Workload) -> dict[str, Row]:
    sheet = Sheet(load.columns)
    return findings.rows | {
        file_id: sheet.settled(findings.rows[file_id], own)
        for file_id, own in load.corrections.items()
        if file_id in findings.rows
    }


def keep(findings: Findings, sources: dict[str, Any], blobs: Blobs, folder: str) -> dict[str, Any]:
    """The run's `table`, and where all of its rows are stored."""
    load, held = Workload.model_validate(findings.notes), _held(findings)
    keys = {_identity(source["file_id"], source["evidence"]): key for key, source in sources.items()}

    def numbered(file_id: str, row: Row) -> Row:
        cells = {
            name: cell
            and cell | {"sources": [key for one in cell["quotes"] if (key := keys.get(_identity(file_id, one)))]}
            for name, cell in row["cells"].items()
        }
        return row | {"cells": cells}

    held = {file_id: numbered(file_id, row) for file_id, row in held.items()}
    shown = [without_quotes(row | {"file_id": file_id}) for file_id, row in held.items()]
    columns = [column.model_dump(exclude_none=True) for column in load.columns]
    table = {"columns": columns, "rows": shown, "total_rows": len(findings.rows), "files_left": load.files_left}
    return {"table": table, "all_rows": store_rows(blobs, folder, findings.rows | held)}


def _held(findings: Findings) -> dict[str, Row]:
    """The first rows, as many as a run has room for."""
    held: dict[str, Row] = {}
    sources = 0
    for file_id, row in findings.rows.items():
        sources += len({_identity(file_id, q) for cell in row["cells"].values() if cell for q in cell["quotes"]})
        if sources > MAX_SOURCES or (len(held) + 1) * len(row["cells"]) > _MAX_CELLS_HELD:
            break
        held[file_id] = row
    return held


def _counts(findings: Findings, load: Workload, held: int) -> list[str]:
    rows, coverage = len(findings.rows), findings.coverage
    named = [pair for row in findings.rows.values() for pair in row["cells"].items()]
    blanks = Counter(name for name, cell in named if not cell)
    statuses = Counter(cell["status"] for _, cell in named if cell)
    statuses["corrected"] += sum(len(row.get("emptied", ())) for row in findings.rows.values())
    cells = rows * len(load.columns)
    said = [] if cells > blanks.total() or load.files_left else [NOT_FOUND]
    said.append(f"{counted(rows, 'row')} and {counted(len(load.columns), 'column')}.")
    if rows:
        said.append(f"{cells - blanks.total():,} of {counted(cells, 'cell')} filled.")
    if statuses["doubtful"]:
        said.append(f"Doubtful, and to be checked against the quote: {statuses['doubtful']:,}.")
    if statuses["corrected"]:
        said.append(f"Set by hand: {statuses['corrected']:,}.")
    if blanks:
        each = ", ".join(f"{plain(c.name)} {blanks[c.name]:,}" for c in load.columns if blanks[c.name])
        said.append(f"Blank, where no answer was found in the file: {each}.")
    if findings.declined:
        said.append("Files cannot be chosen by this query. Leave it out, and filter the rows instead.")
    elif coverage and coverage.method != "all":
        said.append("The rows are the files that recall listed for the query.")
    if findings.uncertain:
        said.append(f"It was unsure of {counted(len(findings.uncertain), 'more file')}, among the uncited sources.")
    if load.files_left:
        said.append(f"Time ran short, with {counted(load.files_left, 'file')} left. Run it again to go on from here.")
    if coverage and coverage.files_unavailable:
        said.append(f"Not ready, and so not read: {counted(coverage.files_unavailable, 'file')}.")
    if held < rows:
        said.append(f"The first {held:,} rows are here. The run's rows route and its export have them all.")
    return said


def _mixed_units(findings: Findings, load: Workload) -> list[str]:
    warnings = []
    for name in (column.name for column in load.columns if column.type == "number"):
        units = {cell["unit"] for row in findings.rows.values() if (cell := row["cells"][name]) and cell["unit"]}
        if len(units) > 1:
            warnings.append(f"The column {name} has several units ({', '.join(sorted(units))}). None is converted.")
    return warnings


def evidence_of(file_id: str, row: Row, quote: dict[str, Any], score: float) -> Evidence:
    file = {"file_id": file_id, "path": row["path"], "source_url": row["file"]["source_url"]}
    if "file_id" in quote:
        file = {name: quote[name] for name in file} | {"standing": "current"}
    return Evidence(text=quote["text"], score=score, start=quote["location"]["char_start"], **file, **quote["location"])


def _identity(file_id: str, quote: dict[str, Any]) -> tuple[str, int, int]:
    return quote.get("file_id", file_id), quote["location"]["char_start"], quote["location"]["char_end"]


def plain(text: str) -> str:
    return in_markdown(without_markers(" ".join(text.split())))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
