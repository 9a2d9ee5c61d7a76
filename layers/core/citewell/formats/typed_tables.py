"""The cells of a table that was typed as text, in a file whose text is kept as it is."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from citewell.formats import headers
from citewell.formats.cells import Row, column_of, filled, kind, usual_kind
from citewell.formats.passages import Place
from citewell.formats.table_bounds import carried_columns, carry_down
from citewell.formats.table_cells import KeptTable
from citewell.text.tables import Table


class TypedRow(NamedTuple):
    cells: Row
    start: int
    end: int


def typed_tables(typed: Iterable[TypedRow], title: str, notes: str) -> Iterator[Table]:
    """The first row is the header, or its first line. Another header further down starts another table."""
    rows = (row for row in typed if row.cells)
    sample = list(islice(rows, headers.SAMPLE_ROWS))
    cells = [row.cells for row in sample]
    if len(sample) < 2:
        return
    depth = headers.depth(cells, 1)
    header, body = cells[:depth], cells[depth:]
    figures = headers.figure_columns(body)
    is_statement = (
        sum(usual_kind(column_of(body, at)) != "number" for at in range(max(map(len, cells)))) < 2 or not header[-1][0]
    )
    is_statement &= bool(figures) and usual_kind(column_of(body, 0)) != "code"
    carried, above = carried_columns(body), cells[depth - 1]
    kept = _opened(header, title, notes, sample[0].start, sample[depth - 1].end)
    band: list[TypedRow] = []
    for row, following in pairwise(chain(sample[depth:], rows, [TypedRow([], 0, 0)])):
        if (
            is_statement
            and following.cells
            and headers.names_figures(row.cells, figures, is_needed=bool(band) or _is_like(row.cells, header))
        ):
            band.append(row)
            continue
        if band:
            yield from filter(None, [kept.finish()])
            header = headers.rebanded(header, [each.cells for each in band])
            kept, band = _opened(header, title, notes, band[0].start, band[-1].end), []
        if (
            is_statement
            and following.cells
            and filled(row.cells) == 1
            and (row.cells[0] or kind(row.cells[-1]) == "words")
        ):
            kept.section(row.cells[-1])
            continue
        above = carry_down(row.cells, above, carried) if carried else row.cells
        kept.add(above, row.start, row.end)
        if is_statement and (not above[0] or above[0].lower().startswith("total")) and kind(above[-1]) == "number":
            kept.section("")
    yield from filter(None, [kept.finish()])


def unnamed_table(rows: Iterable[TypedRow], title: str, notes: str) -> Iterator[Table]:
    kept = KeptTable([], title, notes, Place())
    for row in rows:
        kept.add(*row)
    yield from filter(None, [kept.finish()])


def _is_like(row: Row, header: list[Row]) -> bool:
    """It is filled where the band at the top of the header is."""
    return len(header) > 1 and not row[0] and list(map(bool, row[1:])) == list(map(bool, header[0][1:]))


def _opened(header: list[Row], title: str, notes: str, start: int, end: int) -> KeptTable:
    kept = KeptTable(headers.column_names(header), title, notes, Place())
    kept.header = start, end
    return kept
