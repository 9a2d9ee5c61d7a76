"""What a sheet shows beside its values: formats, rich text, links, comments, merged and hidden cells, text boxes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from citewell.formats.blocks import Block, Paragraph, comment, write_blocks
from citewell.formats.cells import MAX_SPAN, Cell, Row
from citewell.formats.draft import Draft
from citewell.formats.inline import PLAIN, Look, Run, linked, shown
from citewell.formats.number_formats import as_displayed, formatted, shown_value
from citewell.formats.passages import Place
from citewell.formats.symbols import is_symbol_font
from citewell.formats.tables import write_sheet

UNSAVED = "Some formulas have no saved result. Open the file in a spreadsheet program, save it and upload it again."
HIDDEN_CELLS = "Hidden rows and columns were left out."


class Mark(NamedTuple):
    """Of one cell. The cells of one style share theirs."""

    code: str = ""
    look: Look = PLAIN
    runs: Sequence[Run] = ()
    """They stand in for the cell's value."""
    link: str = ""
    note: str = ""
    control: str = ""
    """A check box that is drawn over it."""


class Merge(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


def cell_look(*, bold: bool, struck: bool, shift: int, font: str) -> Look:
    """Equal to `PLAIN` unless it matters, so that most cells need no mark."""
    return Look(bold=bold, struck=struck, shift=shift, font=font if is_symbol_font(font) else "")


@dataclass
class Marks:
    """Rows and columns count from 0. Rows that a filter or a folded group hides are a view, and are not hidden."""

    cells: dict[int, dict[int, Mark]] = field(default_factory=lambda: defaultdict(dict))
    merges: list[Merge] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    asides: list[Block] = field(default_factory=list)

    def change(self, row: int, column: int, **changes: Any) -> None:
        self.cells[row][column] = self.cells[row].get(column, Mark())._replace(**changes)

    def add_comment(self, row: int, column: int, author: str | None, text: str) -> None:
        earlier = self.cells[row].get(column, Mark()).note
        self.change(row, column, note=f"{earlier} {comment(author, text).text}".strip())

    def add_unsaved(self, row: int, column: int, formula: str, draft: Draft) -> None:
        draft.warn(UNSAVED)
        self.change(row, column, runs=[(f"[no saved result{formula and f' for ={formula[:100]}'}]", PLAIN)])


def write_marked(
    draft: Draft, name: str, rows: Iterable[tuple[int, Sequence[object]]], marks: Marks, left: int
) -> None:
    """`rows` are numbered and in order, and their first values are in column `left`."""
    draft.turn_to(Place(sheet=name))
    write_sheet(draft, _Sheet(marks, left, draft).rows(rows))
    draft.turn_to(Place(sheet=name))
    write_blocks(draft, marks.asides)


def report_hidden(draft: Draft, names: list[str]) -> None:
    if names:
        draft.warn(f"Hidden sheets were left out: {', '.join(names[:30])}{' and others' * (len(names) > 30)}.")


class _Sheet:
    def __init__(self, marks: Marks, left: int, draft: Draft) -> None:
        self._marks = marks
        self._draft = draft
        self._left = min(chain([left], *marks.cells.values()))
        self._padding: list[object] = [""] * (left - self._left)
        self._merges_from: dict[int, list[Merge]] = defaultdict(list)
        for merge in marks.merges:
            self._merges_from[merge.top].append(merge)
        self._open: list[tuple[Merge, str]] = []

    def rows(self, source: Iterable[tuple[int, Sequence[object]]]) -> Iterator[Row]:
        expected = 0
        for number, values in self._with_marked_rows(source):
            if values.count("") == len(values) and number not in self._marks.cells:
                continue
            if number > expected and not self._marks.hidden_rows.issuperset(range(expected, number)):
                yield []
            expected = number + 1
            row = self._row(number, [*self._padding, *values])
            if number not in self._marks.hidden_rows:
                yield self._visible(row) if self._marks.hidden_columns else row
            elif any(row):
                self._draft.warn(HIDDEN_CELLS)

    def _with_marked_rows(
        self, source: Iterable[tuple[int, Sequence[object]]]
    ) -> Iterator[tuple[int, Sequence[object]]]:
        """A comment or a formula may be where there is no value."""
        marked = sorted(self._marks.cells, reverse=True)
        for number, values in source:
            while marked and marked[-1] <= number:
                if (earlier := marked.pop()) < number:
                    yield earlier, ()
            yield number, values
        yield from ((number, ()) for number in reversed(marked))

    def _row(self, number: int, values: list[object]) -> Row:
        row = [value if isinstance(value, str) else shown_value(value) for value in values]
        for column, mark in self._marks.cells.get(number, {}).items():
            at = column - self._left
            if at < len(row) or mark.runs or mark.note or mark.control:
                row += [""] * (at + 1 - len(row))
                row[at] = self._cell(values[at] if at < len(values) else "", row[at], mark)
        if self._open or number in self._merges_from:
            self._merge(number, row)
        return row

    def _cell(self, value: object, text: str, mark: Mark) -> str:
        exact = ""
        if mark.code and isinstance(value, int | float) and not isinstance(value, bool):
            whole = formatted(value, mark.code)
            text = as_displayed(whole, mark.code)
            exact = whole if text != whole else ""
        if mark.runs or mark.look != PLAIN:
            text = shown(mark.runs or [(text, mark.look)], self._draft.warnings)
        if mark.link or mark.control:
            text = linked(f"{text} {mark.control}".strip(), mark.link)
        if mark.note and not text.strip():
            self._marks.asides.append(Paragraph(mark.note))
        is_plain = not (mark.look.bold or mark.note or exact)
        return text if is_plain else Cell(text, bold=mark.look.bold, note=mark.note, exact=exact)

    def _merge(self, number: int, row: Row) -> None:
        """A merged cell is in each row and column that it covers."""
        self._open = [(merge, cell) for merge, cell in self._open if merge.bottom >= number]
        starting = (merge for merge in self._merges_from.get(number, ()) if 0 <= merge.left - self._left < len(row))
        self._open += ((merge, row[merge.left - self._left]) for merge in starting)
        for merge, cell in self._open if any(row) else ():
            start, count = merge.left - self._left, min(merge.right - merge.left, MAX_SPAN)
            if cell:
                row += [""] * (start + count + 1 - len(row))
                row[start : start + count + 1] = [
                    cell,
                    *[Cell(cell, bold=getattr(cell, "bold", False), covered=True)] * count,
                ]

    def _visible(self, row: Row) -> Row:
        kept = [cell for column, cell in enumerate(row, self._left) if column not in self._marks.hidden_columns]
        if len(kept) - kept.count("") < len(row) - row.count(""):
            self._draft.warn(HIDDEN_CELLS)
        return kept
