"""Writing a table so that each row names its columns."""

import re
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from citewell.formats.catalog import require_within
from citewell.formats.cells import trimmed
from citewell.formats.draft import ROW_LEVEL, Draft, one_line
from citewell.formats.headers import SAMPLE_ROWS
from citewell.formats.layout.figures import closed_up, is_amount
from citewell.formats.layout.rows import Row
from citewell.formats.layout.shapes import Run
from citewell.formats.layout.table import Table
from citewell.formats.table_bounds import carried_columns, carry_down
from citewell.formats.table_cells import KeptTable

_MAX_NAME_CHARS = 150
_MAX_SECTION_CHARS = 100
_NOTE = re.compile(r"^\(|[,:]$|\b(?:millions?|thousands|billions|end(?:ed|ing)|as of)\b|^at ", re.IGNORECASE)
"""What stands above a statement's labels says how to read its figures, and is no name for the labels."""


class _Named(NamedTuple):
    table: Table
    names: list[str]
    note: str | None
    """What goes along with each of its passages, such as its units."""


class _Section(NamedTuple):
    end: int
    is_indented: bool


class TableWriter:
    def __init__(self, draft: Draft, join: Callable[[list[Run]], str]) -> None:
        self._draft = draft
        self._join = join
        self._last: _Named | None = None
        self._kept: KeptTable | None = None

    def write(self, table: Table, lead_in: str, *, may_continue: bool) -> None:
        """`may_continue` says that the page before ended with a table, and that this is first on its own."""
        before = self._last
        self._last = (self._last and may_continue and self._carried(table, self._last)) or self._named(table, lead_in)
        table, names, note = self._last
        self._draft.totals.cells += sum(len(row.cells) for row in table.rows)
        require_within("max_cells", self._draft.totals.cells)
        if not (self._kept and before and may_continue and any(names) and before.names == names):
            self._kept = self._draft.table(
                names, f"{self._draft.last_paragraph.removesuffix(lead_in)} {note or ''}".strip()
            )
        else:
            self._kept.turn_page()
        kept = self._kept
        if table.header:
            span = self._draft.row(self._header(table), columns=note)
            kept.header = kept.header or span
        rows = [self._cells(row, len(names)) for row in table.rows]
        sections = _sections(table.rows) if any(names) else {}
        carried = carried_columns(list(map(trimmed, rows[:SAMPLE_ROWS]))) if names[0] else 0
        for index in range(1, len(rows) if carried else 0):
            if len(table.rows[index].cells) > 1 and index - 1 not in sections:
                rows[index] = carry_down(rows[index], rows[index - 1], carried)
        labels = [cells[0] for cells in rows if cells[0]]
        needs_headings = names[0] or len(set(labels)) < 0.8 * len(labels)
        prefix, end, is_tight = "", 0, bool(table.header)
        for index, (row, cells) in enumerate(zip(table.rows, rows, strict=True)):
            if index == end:
                self._draft.end_section(ROW_LEVEL)
                kept.section("")
            if section := sections.get(index):
                kept.section(cells[0])
                end, prefix = section.end, cells[0].rstrip(":") if section.is_indented and not names[0] else ""
                if needs_headings and not prefix:
                    self._draft.heading(cells[0], level=ROW_LEVEL)
                elif not prefix:
                    self._draft.paragraph(cells[0], tight=is_tight, columns=note)
            else:
                own = list(cells)
                # A total that is indented under the last section can be the whole table's.
                if prefix and index < end and cells[0] and not (index == end - 1 and cells[0].startswith("Total")):
                    cells[0] = f"{prefix}: {cells[0]}"
                span = self._draft.row(_row_text(row, cells, names), tight=is_tight, columns=note)
                kept.add([one_line(cell) for cell in own], *span)
            is_tight = True
        self._draft.end_section(ROW_LEVEL)

    def _named(self, table: Table, lead_in: str) -> _Named:
        names = [_shortened(self._join(name)) for name in table.names]
        notes = [lead_in, *_unused(table)]
        has_amounts = any(is_amount(run.text) for line in table.lines for run in line[1:])
        if has_amounts and (_NOTE.search(self._join(table.names[0])) or names[0].count(" ") > 5):
            notes.append(names[0])
            names[0] = ""
        if not table.header and len(table.rows) > 1:
            # The first row goes along with each passage, in case it is a header.
            notes.append(_joined(self._cells(table.rows[0], len(names))))
        return _Named(table, names, " ".join(filter(None, notes)) or None)

    def _header(self, table: Table) -> str:
        """One line with each column's own name, under the lines of the names that several columns share."""
        shared = {id(run) for first, second in pairwise(table.names) for run in first if any(run is r for r in second)}
        own = [[run for run in name if id(run) not in shared] for name in table.names]
        if _unused(table) or not any(own[1:]):
            return "\n".join(" | ".join(run.text for run in line) for line in table.header)
        above = [" | ".join(run.text for run in line if id(run) in shared) for line in table.header]
        return "\n".join([*filter(None, above), " | ".join(filter(None, map(self._join, own)))])

    def _carried(self, table: Table, before: _Named) -> _Named | None:
        """It has the columns of the table before, and no header of its own."""
        texts = [[run.text for run in each.lines[0]] for each in (table, before.table)]
        if not any(before.names) or (table.header and (table.is_sure or texts[0] == texts[1])):
            return None
        table = table.without_header() if table.header else table
        spans = [before.table.columns.under(column.left - 1, column.right + 1) for column in table.columns.all]
        if any(len(span) > 1 for span in spans) or len({span.start for span in spans if span}) < max(2, len(spans) - 1):
            return None
        if len(spans) == len(before.names):
            return _Named(table, before.names, before.note)
        return _Named(table, [before.names[span.start] if span else "" for span in spans], before.note)

    def _cells(self, row: Row, count: int) -> list[str]:
        return [closed_up(self._join(row.cells[column])) if column in row.cells else "" for column in range(count)]


def _shortened(name: str) -> str:
    """A name's last words are its own, and the first are those of the names above it."""
    return (name if len(name) <= _MAX_NAME_CHARS else name[-_MAX_NAME_CHARS:].partition(" ")[2]).rstrip(": ")


def _unused(table: Table) -> list[str]:
    """The header's words that name no column with a value in it."""
    named = {id(run) for name in table.names for run in name}
    return [run.text for line in table.header for run in line if id(run) not in named]


def _sections(rows: list[Row]) -> dict[int, _Section]:
    """The rows that are only a label for those below, up to the end of their indent, an empty row or the next label."""
    sections = {}
    steps = [below.lines[0][0].base - above.lines[-1][0].base for above, below in pairwise(rows)]
    usual = median(steps) if steps else 0
    for index, (row, below) in enumerate(pairwise(rows)):
        label = row.cells.get(0)
        if not label or len(row.cells) > 1 or len(below.cells) < 2:
            continue
        is_indented = _is_indented(below, label[0])
        end = index + 2
        while end < len(rows) and len(rows[end].cells) > 1:
            if not _is_indented(rows[end], label[0]) if is_indented else steps[end - 1] > 1.6 * usual:
                break
            end += 1
        if sum(len(run.text) for run in label) <= _MAX_SECTION_CHARS:
            sections[index] = _Section(end, is_indented)
    return sections


def _is_indented(row: Row, label: Run) -> bool:
    return 0 in row.cells and row.cells[0][0].left > label.left + 2


def _row_text(row: Row, cells: list[str], names: list[str]) -> str:
    """A cell that is merged across columns is under each of their names, or under none if no rules show its ends."""
    names = list(names) if len(row.cells) > 1 or 0 not in row.cells else [""] * len(names)
    for column, span in row.spans.items():
        if column in row.merged and any(names):
            cells[column : span.stop] = [each or cells[column] for each in cells[column : span.stop]]
        else:
            names[column] = ""
    return _joined([f"{name}: {cell}" if name and cell else cell for cell, name in zip(cells, names, strict=True)])


def _joined(cells: list[str]) -> str:
    """A label that ends in a colon is joined to its value."""
    text = ""
    for cell in filter(None, cells):
        is_value = text.endswith(":") and ": " not in f"{cell} "
        text += (" " if is_value else " | ") * bool(text) + cell
    return text
