"""A table as CSV, XLSX, Markdown or JSON, with each cell's quote and page. Documents' text stays text in each."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, islice
from typing import IO, Any

from citewell.research.modes.table.values import TIME_UNITS, duration_of, marked, seconds_in, worded
from citewell.research.plans.columns import Column
from citewell.store.records import batched
from citewell.text.escaping import in_markdown, inert

MEDIA_TYPES = {
    "md": "text/markdown",
    "csv": "text/csv",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_PLACES = ("page", "slide", "sheet")
_SAMPLE_ROWS = 1000
_FIRST_EXCEL_DAY = "1900-03-01"

Json = Mapping[str, Any]


def export_table(form: str, run: Json, rows: Iterable[Json], output: IO[bytes]) -> None:
    """`run` is the API's run object with its `query`. `rows` have their quotes, and are gone through once or twice."""
    columns = [Column.model_validate(column) for column in run["table"]["columns"]]
    if form == "xlsx":
        _workbook(run, columns, iter(rows), output)
        return
    pieces = _json(run, rows) if form == "json" else {"csv": _csv, "md": _markdown}[form](run, columns, rows)
    for some in batched(pieces, 200):
        output.write("".join(some).encode())


def _lines(columns: Sequence[Column], rows: Iterable[Json], units: Mapping[str, str]) -> Iterator[list[Any]]:
    """The header and then the rows: first the values, and to their right what each rests on."""
    with_unit = {column.name for column in columns if column.type == "number"} | units.keys()
    values = [name for c in columns for name in ([c.name, f"{c.name} unit"] if c.name in with_unit else [c.name])]
    grounds = [f"{column.name} {part}" for column in columns for part in ("quote", "page", "confidence")]
    yield ["path", *values, *grounds, "file_id", *(f"{column.name} status" for column in columns)]
    for row in rows:
        cells, line = row["cells"], [row["path"]]
        for column in columns:
            value, unit = _typed(column, cells[column.name], units.get(column.name))
            line += [value, unit] if column.name in with_unit else [value]
        for cell in (cells[column.name] for column in columns):
            quotes = cell["quotes"] if cell else ()
            line += ["\n".join(map(_with_its_file, quotes)) or None, _pages(quotes), cell and cell["confidence"]]
        yield [*line, row["file_id"], *(_status(row, column.name) for column in columns)]


def _with_its_file(quote: Json) -> str:
    return f"{quote['path']}: {quote['text']}" if "path" in quote else str(quote["text"])


def _status(row: Json, name: str) -> str | None:
    cell = row["cells"][name]
    if name in (row.get("emptied") or ()):
        return "corrected"
    if cell and cell.get("doubtful_inputs"):
        return "computed, doubtful"
    return cell["status"] if cell else None


def _typed(column: Column, cell: Json | None, time_unit: str | None) -> tuple[Any, str | None]:
    if cell is None:
        return None, None
    value = cell["value"]
    if time_unit and (duration := duration_of(value)):
        return float(duration.seconds / seconds_in(time_unit)), f"{TIME_UNITS[time_unit]}s"
    if column.type == "date" and len(value) == len(_FIRST_EXCEL_DAY) and value >= _FIRST_EXCEL_DAY:
        return date.fromisoformat(value), None
    return worded(column.type, cell) if column.form == "list" else value, cell.get("unit")


def _pages(quotes: Iterable[Json]) -> int | str | None:
    """For a format with no pages, the slide or the sheet."""
    places = list(dict.fromkeys(at for quote in quotes for name in _PLACES if (at := quote["location"].get(name))))
    return places[0] if len(places) == 1 else ", ".join(map(str, places)) or None


def _csv(run: Json, columns: Sequence[Column], rows: Iterable[Json]) -> Iterator[str]:
    # The byte-order mark makes Excel read it as UTF-8.
    yield "\ufeff"
    for line in _lines(columns, rows, {}):
        out = io.StringIO()
        csv.writer(out).writerow(str(cell).lower() if isinstance(cell, bool) else inert(cell) for cell in line)
        yield out.getvalue()


def _workbook(run: Json, columns: Sequence[Column], rows: Iterator[Json], output: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.utility import xl_col_to_name

    first = list(islice(rows, _SAMPLE_ROWS))
    units = {column.name: _time_unit(column, first) for column in columns if column.type == "duration"}
    with Workbook(output, {"constant_memory": True}) as book:
        bold, day = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
        # With this, Excel keeps it as text even after someone has edited the cell.
        literal = book.add_format({"quote_prefix": True})

        def write(sheet: Any, lines: Iterable[Sequence[Any]]) -> tuple[int, int]:
            number = at = 0
            for number, line in enumerate(lines):
                for at, cell in enumerate(line):
                    if isinstance(cell, str):
                        # XlsxWriter takes a string of this form for ready XML, which could hold a formula.
                        text = f" {cell}" if cell.startswith("<r>") else cell
                        style = literal if inert(cell) != cell else None if number else bold
                        sheet.write_string(number, at, text, style)
                    elif cell is not None:
                        sheet.write(number, at, cell, day if isinstance(cell, date) else None)
            return number, at

        table = book.add_worksheet("Table")
        table.set_column(0, 0, 40)
        table.set_column(1, 6 * len(columns) + 1, 22)
        table.freeze_panes(1, 1)
        last = write(table, _lines(columns, chain(first, rows), units))
        table.autofilter(0, 0, *last)
        # A value is amber for as long as its status says that it is doubtful.
        amber, at = book.add_format({"bg_color": "#FFE699"}), 1
        for status, column in enumerate(columns, last[1] - len(columns) + 1):
            rule = f'=RIGHT(${xl_col_to_name(status)}2,8)="doubtful"'
            table.conditional_format(1, at, max(last[0], 1), at, {"type": "formula", "criteria": rule, "format": amber})
            at += 1 + (column.type in ("number", "duration"))
        about = book.add_worksheet("About")
        about.set_column(0, 2, 40)
        asked = [(column.name, column.type, column.formula or column.question) for column in columns]
        write(about, [("column", "type", "question"), *asked, (), *([note] for note in _notes(run))])


def _time_unit(column: Column, rows: Sequence[Json]) -> str:
    """A spreadsheet sorts numbers, so a column's durations get one unit: the largest in which most are whole."""
    durations = (duration_of(cell["value"]) for row in rows if (cell := row["cells"][column.name]))
    lengths = [duration.seconds for duration in durations if duration]
    whole = (u for u in TIME_UNITS if 4 * sum(not n % seconds_in(u) for n in lengths) >= 3 * len(lengths))
    return next(whole, "S")


def _notes(run: Json) -> list[str]:
    coverage = run["report"]["coverage"]
    unready = f"Files that were not ready, and so were not read: {coverage['files_unavailable']:,}."
    return [*run["report"]["warnings"], *[unready] * bool(coverage["files_unavailable"])]


def _markdown(run: Json, columns: Sequence[Column], rows: Iterable[Json]) -> Iterator[str]:
    def plain(text: str) -> str:
        return in_markdown(" ".join(text.split()))

    yield f"# {plain(run['query']) or 'Table'}\n\n"
    yield from (f"- **{plain(column.name)}**: {plain(column.formula or column.question)}\n" for column in columns)
    yield f"\n| File | {' | '.join(plain(column.name) for column in columns)} |\n|{'---|' * (len(columns) + 1)}\n"
    number = 0
    for row in rows:
        yield f"| {plain(row['path'])} |"
        for column in columns:
            if cell := row["cells"][column.name]:
                notes = range(number + 1, (number := number + len(cell["quotes"])) + 1)
                yield f" {plain(marked(column.type, cell))}{''.join(f'[^{note}]' for note in notes)}"
            yield " |"
        yield "\n"
    yield from (f"\n> Warning: {plain(note)}\n" for note in _notes(run))
    quotes = ((row, q) for row in rows for c in columns if (cell := row["cells"][c.name]) for q in cell["quotes"])
    for number, (row, quote) in enumerate(quotes, 1):
        places = "".join(f", {name} {at}" for name in _PLACES if (at := quote["location"].get(name)))
        yield f"\n[^{number}]: {plain(quote.get('path', row['path']) + places)}: “{plain(quote['text'])}”\n"


def _json(run: Json, rows: Iterable[Json]) -> Iterator[str]:
    """The run, whose table here has every row."""

    def opened(fields: Json, but: str) -> str:
        others = {name: value for name, value in fields.items() if name != but}
        return f'{json.dumps(others, ensure_ascii=False)[:-1]}, "{but}": '

    yield f"{opened(run, 'table')}{opened(run['table'], 'rows')}["
    for number, row in enumerate(rows):
        yield f"{',' * bool(number)}\n{json.dumps(row, ensure_ascii=False)}"
    yield "\n]}}\n"
