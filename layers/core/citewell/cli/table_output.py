"""Shows a table: as rows, as two files side by side, as counts, or in an export's format."""

import io
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from citewell.cli.table_options import Selection
from citewell.cli.table_runs import Result
from citewell.cli.terminal import counted, note, one_line, print_data, print_json, print_table
from citewell.compute import values
from citewell.research.modes.table.export import export_table
from citewell.research.modes.table.values import differ, marked, worded
from citewell.research.plans.columns import Column
from citewell.research.runs.export import place_of

_DIFFERS, _ONE_IS_BLANK = "≠", "?"
# Wrapping takes about a millisecond for each cell.
_WRAPPED_ROWS = 200

Json = Mapping[str, Any]


def export(result: Result, form: str, file: Path | None) -> None:
    if form == "json":
        print_json(result.run | result.counts | {"table": result.run["table"] | {"rows": result.rows}})
        return
    export_table(form, result.run, result.rows, output := io.BytesIO())
    if file:
        file.write_bytes(output.getvalue())
        note(f"Saved {counted(len(result.rows), 'row')} in {file}.")
    else:
        print_data(output.getvalue().decode())


def show(result: Result, columns: Sequence[Column], selection: Selection, *, with_quotes: bool) -> None:
    rows = result.rows
    is_counted = show_counts(result.counts, columns, selection, "files")
    if not is_counted and result.run["table"]["total_rows"] == len(rows) == 2:
        _compare(columns, *rows)
        with_quotes = True
    elif rows and not is_counted:
        lines = ([row["path"][1:], *(_value(column, row) for column in columns)] for row in rows)
        _print([["file", *(column.name for column in columns)], *lines])
    for row in rows:
        for column in columns:
            cell = row["cells"][column.name]
            if cell and cell["quotes"] and (with_quotes or (selection.doubtful_only and cell["status"] == "doubtful")):
                _print_quotes(column, row)


def show_counts(counts: Json, columns: Sequence[Column], selection: Selection, noun: str) -> bool:
    """The groups or the aggregate. Returns whether either was asked for."""
    asked = selection.aggregate
    heading = [" of ".join(filter(None, (asked["op"], asked["column"])))] if asked else []

    def result(of: Json) -> list[str]:
        value = of.get("result")
        is_number = isinstance(value, int | float)
        return [values.worded(Decimal(str(value)), of.get("result_unit")) if is_number else value or "-"] * bool(asked)

    if grouped := next((column for column in columns if column.name == selection.group_by), None):
        kind = "text" if grouped.form == "list" else grouped.type
        groups = [[worded(kind, one), one["count"], *result(one)] for one in counts["groups"][: selection.limit]]
        _print([[grouped.name, noun, *heading], *groups])
    elif asked:
        print(one_line(result(counts)[0]))
    return bool(grouped or asked)


def explain(result: Result, selection: Selection) -> None:
    """What the rows do not show: how many there are, and how many could not be judged."""
    sys.stdout.flush()
    note(result.run["answer"].partition("\n")[0].partition(" The first ")[0].replace("\\", ""))
    total, unknown = result.counts["total"], result.counts["unknown"]
    if selection.filter:
        note(
            f"{total:,} of {counted(result.run['table']['total_rows'], 'row')} {'matches' if total == 1 else 'match'}."
        )
    if unknown:
        fate = "listed last" if selection.keeps_unknown and not selection.group_by else "not counted"
        note(f"Unknown, because a cell that was needed is blank: {counted(unknown, 'row')}, {fate}.")
    if doubtful := result.counts.get("doubtful"):
        note(
            f"This rests on {counted(doubtful, 'doubtful cell')}. Check them with --doubtful, and mend them with --set."
        )
    for warning in result.run["report"]["warnings"]:
        note(f"Warning: {warning}")


def _compare(columns: Sequence[Column], one: Json, other: Json) -> None:
    def mark(column: Column) -> str:
        cells = [row["cells"][column.name] for row in (one, other)]
        if not all(cells):
            return _ONE_IS_BLANK if any(cells) else ""
        return _DIFFERS if differ(column, one, other) else ""

    lines = [[mark(column), column.name, _value(column, one), _value(column, other)] for column in columns]
    _print([["", "", one["path"][1:], other["path"][1:]], *lines])
    print(f"\n{_DIFFERS} they differ   {_ONE_IS_BLANK} found in only one")


def _value(column: Column, row: Json) -> str:
    return marked(column.type, cell) if (cell := row["cells"][column.name]) else "-"


def _print_quotes(column: Column, row: Json) -> None:
    cell = row["cells"][column.name]
    place = place_of({"path": (cell["quotes"][0].get("path") or row["path"])[1:], "evidence": cell["quotes"][0]})
    print("\n" + one_line(f"{place}: {column.name}, with confidence {cell['confidence']:.2f}"))
    for quote in cell["quotes"]:
        print(f"    {one_line(' '.join(quote['text'].split()))}")


def _print(lines: Sequence[Sequence[object]]) -> None:
    """On a terminal, long cells wrap. In a pipe each row is one line."""
    if not sys.stdout.isatty() or len(lines) > _WRAPPED_ROWS:
        print_table(lines)
        return
    from rich import box, console, table, text

    header, *body = ([text.Text(one_line(str(cell))) for cell in line] for line in lines)
    shown = table.Table(*(table.Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, show_edge=False)
    for line in body:
        shown.add_row(*line)
    console.Console().print(shown)
