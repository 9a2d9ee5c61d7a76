"""Writing tables so that each row can be found, quoted and understood alone."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, islice, repeat, takewhile, zip_longest

from citewell.formats import table_bounds
from citewell.formats.catalog import require_within
from citewell.formats.cells import Cell, Row, indent, is_covered, is_wide, kind, own, trimmed
from citewell.formats.draft import ROW_LEVEL, Draft, one_line
from citewell.formats.headers import MAX_NAME_CHARS, SAMPLE_ROWS
from citewell.formats.table_bounds import Table
from citewell.formats.table_cells import KeptTable

_TITLE_LEVEL = ROW_LEVEL - 1
_MAX_SIDE_BY_SIDE = 20
_ROWS_AT_ONCE = 1000
_INTRODUCES = re.compile(r":$|\b(?:table|below|following)\b", re.IGNORECASE)
_GRAND_TOTAL = re.compile(r"grand total|overall|total\W*(all\b|$)", re.IGNORECASE)


def require_cells_within(rows: Iterable[Sequence[object]], before: int = 0) -> None:
    """Counts filled cells far faster than writing them would, for a table that may be past the limit."""
    for row in rows:
        before += len(row) - row.count("")
        require_within("max_cells", before)


def require_text_within(rows: Iterator[Sequence[object]]) -> None:
    """The same for the text of a sheet's first table, in which each cell repeats its column's name."""
    sample = [trimmed(map(str, row)) for row in islice(rows, SAMPLE_ROWS)]
    names = table_bounds.opening(list(_gapped(sample)), Table(), marked=False, is_sheet=True).table.names
    sizes, total = [len(name) + len(": ") for name in names], 0
    for row in takewhile(any, rows):
        total += sum(compress(sizes, row)) + len(" | ") * (len(row) - row.count("") - 1)
        total += sum(map(len, filter(str.__instancecheck__, row)))  # type: ignore[arg-type]
        require_within("max_text_chars", total)


def write_sheet(draft: Draft, cells: Iterable[Iterable[str]]) -> None:
    """A sheet or CSV file, which may hold titles, forms and several tables."""
    _Writer(draft, _clean(draft, cells), is_sheet=True).write()
    draft.end_section(ROW_LEVEL)


def write_table(
    draft: Draft, cells: Iterable[Iterable[str]], *, has_header: bool = False, carried: Sequence[str] = ()
) -> Row:
    """A table in a document. Returns its column names, which a form or a table with no sure header lacks.

    `has_header` says that the document marks one. `carried` has the names of a table that this one continues.
    """
    writer = _Writer(draft, _clean(draft, cells), is_sheet=False)
    names = writer.write(marked=has_header, carried=carried)
    draft.end_section(_TITLE_LEVEL)
    return names


class _Writer:
    """Looks a sample of rows ahead, so that a table of any length takes little memory."""

    def __init__(self, draft: Draft, rows: Iterator[Row], *, is_sheet: bool, beside: int = 0) -> None:
        self._draft = draft
        self._rows = rows
        self._ahead = deque(islice(rows, SAMPLE_ROWS))
        self._is_sheet = is_sheet
        self._beside = beside
        self._table = self._named = Table()
        self._titles = 0
        self._tight = False
        self._notes = "" if is_sheet else draft.last_paragraph
        last_sentence = self._notes.rpartition(". ")[2]
        self._intro = last_sentence if _INTRODUCES.search(last_sentence) else None
        self._kept: dict[int, tuple[Table, KeptTable]] = {}
        self._above: Row = []

    def write(self, *, marked: bool = False, carried: Sequence[str] = ()) -> Row:
        self._table = self._named = Table(list(carried))
        after_gap = True
        while self._ahead:
            row = self._ahead[0]
            if not row:
                self._take()
                after_gap = True
            elif (not row[0] or is_covered(row[-1])) and (banded := self._under_band(row)):
                self._table = self._named = banded
                self._keep().header = self._write_line(self._take(), [])
                after_gap = False
            elif after_gap:
                after_gap = self._open(marked=marked)
                marked = False
            elif len(self._ahead) > 1 and is_wide(row) and self._table.is_interrupted_by(row, self._ahead[1]):
                after_gap = self._open(marked=True)
            elif not self._write_full_rows():
                self._write_row(self._take())
        return self._table.names

    def _write_full_rows(self) -> bool:
        """Most of a long table is rows with a plain cell under every name. They are written many at a time."""
        table, ahead, rows = self._table, self._ahead, list[Row]()
        width = len(table.names) if all(table.names) and not table.first_row else 0
        while width > 1 and ahead and len(rows) < _ROWS_AT_ONCE and len(row := ahead[0]) == width:
            if "" in row or Cell in map(type, row) or row == table.header or row[0].lower().startswith("grand"):
                break
            if len(ahead) > 1 and table.is_interrupted_by(row, ahead[1]):
                break
            ahead.extend(islice(self._rows, 1))
            rows.append(ahead.popleft())
        if rows:
            form = " | ".join(f"{name.replace('%', '%%')}: %s" for name in table.names)
            kept, lines = self._keep(), [form % tuple(row) for row in rows]
            kept.extend(rows, *self._draft.rows(lines, tight=self._tight, columns=self._intro))
            self._tight, self._above = True, rows[-1]
        return bool(rows)

    def _under_band(self, row: Row) -> Table | None:
        return self._named.under_band(row, next(filter(None, islice(self._ahead, 1, None)), []))

    def _keep(self) -> KeptTable:
        """The cells of the table that is being written."""
        table = self._table
        if id(table) not in self._kept:
            self._kept[id(table)] = table, self._draft.table(table.names, self._notes)
        return self._kept[id(table)][1]

    def _take(self) -> Row:
        self._ahead.extend(islice(self._rows, 1))
        return self._ahead.popleft()

    def _open(self, *, marked: bool) -> bool:
        """Writes at least one row. Returns whether it is still open what the next row begins."""
        ahead = list(self._ahead)
        goes_on = self._named.names and self._named.fits(ahead[0])
        if not goes_on and self._beside < _MAX_SIDE_BY_SIDE and (gap := table_bounds.gap_column(ahead)) is not None:
            self._write_side_by_side(gap)
            return True
        preface, header, table = table_bounds.opening(ahead, self._named, marked=marked, is_sheet=self._is_sheet)
        is_new, self._table = table is not self._named, table
        if not is_new:
            self._write_row(self._take(), after_gap=True)
            return not table.names and not any(map(is_wide, ahead)) and len(ahead) == SAMPLE_ROWS and self._skip_lone()
        self._draft.end_section(ROW_LEVEL if self._titles < 2 else _TITLE_LEVEL)
        self._write_preface([self._take() for _ in range(preface)])
        self._tight = False
        if spans := [self._write_line(self._take(), []) for _ in range(header)]:
            self._keep().header = spans[0][0], spans[-1][1]
            self._named = table
        elif not preface or not is_wide(ahead[preface - 1]):
            self._write_row(self._take())
        else:
            return True
        return False

    def _skip_lone(self) -> bool:
        """Writes a long stretch of single cells, after which a table may still come."""
        while self._ahead and not is_wide(self._ahead[0]):
            self._write_line(self._take(), [])
        return True

    def _write_side_by_side(self, gap: int) -> None:
        """All of the left one, then the right one, down to a row that crosses the gap."""
        titles = []
        while not is_wide(self._ahead[0]):
            titles.append(self._take())
        self._write_preface(titles)
        rows = []
        while self._ahead and not "".join(self._ahead[0][gap : gap + 1]):
            rows.append(self._take())
        # Beside a header, a row that starts a table is one too.
        marked = False
        for part in (table_bounds.left_of, table_bounds.right_of):
            own_rows = _gapped(part(row, gap) for row in rows)
            side = _Writer(self._draft, own_rows, is_sheet=self._is_sheet, beside=self._beside + 1)
            side.write(marked=marked)
            marked = side._named.header == part(rows[0], gap) and is_wide(table_bounds.right_of(rows[0], gap))
            self._draft.end_section(_TITLE_LEVEL if side._titles else ROW_LEVEL)
        self._table = self._named = Table()

    def _write_preface(self, rows: list[Row]) -> None:
        """A short cell alone at the top says what the table is about, so it is the heading of all its rows."""
        self._notes = " ".join(row[-1] for row in rows if row and not is_wide(row)) or self._notes * (
            not self._is_sheet
        )
        form: KeptTable | None = None
        for number, row in enumerate(filter(None, rows)):
            is_title = number == 0 and not is_wide(row) and len(row[-1]) <= MAX_NAME_CHARS
            self._tight = False
            if is_title and (self._is_sheet or is_covered(row[-1])):
                self._write_heading(row, _TITLE_LEVEL)
                self._titles += 1
            elif is_wide(row):
                # Such as "Prepared by | Ana".
                form = form or self._draft.table([])
                form.add(own(row), *self._write_line(row, []))
            else:
                self._write_line(row, [])

    def _write_row(self, row: Row, *, after_gap: bool = False) -> None:
        table = self._table
        if is_wide(row):
            if (after_gap and _GRAND_TOTAL.match(row[indent(row)])) or row[0][:11].lower() == "grand total":
                self._draft.end_section(ROW_LEVEL)
                self._keep().section("")
            if row != table.header:
                self._above = table_bounds.carry_down(row, self._above, table.carried) if not row[0] else row
                self._write_cells(self._above)
        elif table.opens_section(row, next(filter(None, self._ahead), []), after_gap=after_gap):
            self._write_heading(row, ROW_LEVEL)
            self._keep().section(row[-1])
            self._above = []
        else:
            is_remark = is_covered(row[-1]) or (after_gap and indent(row) <= table.left)
            if is_remark or not table.names:
                self._write_line(row, [])
            else:
                self._write_cells(row)

    def _write_cells(self, row: Row) -> None:
        kept = self._keep()
        span = self._write_line(row, self._table.names)
        if Cell not in map(type, row):
            return kept.add(row, *span)
        # A label that is merged across is no value of the columns that it covers.
        is_label = kind(row[-1]) == "number" and kind(row[indent(row)]) != "number"
        kept.add(["" if is_label and is_covered(cell) and cell == row[indent(row)] else cell for cell in row], *span)
        for column, cell in enumerate(row):
            if type(cell) is Cell and cell.exact:
                kept.note_exact(column, cell.exact)
        return None

    def _write_heading(self, row: Row, level: int) -> None:
        self._draft.heading(row[-1], level=level)
        self._draft.paragraph(" | ".join(_notes(row)))
        self._tight = False

    def _write_line(self, row: Row, names: Row) -> tuple[int, int]:
        if Cell in map(type, row):
            parts = [*_merged_parts(row, names), *_notes(row)]
        else:
            pairs = zip_longest(row, names[: len(row)], fillvalue="")
            parts = [f"{name}: {cell}" if name else cell for cell, name in pairs if cell]
        columns = " | ".join(own(self._table.first_row)) if self._table.first_row else self._intro
        span = self._draft.row(" | ".join(parts), tight=self._tight, columns=columns)
        self._tight = True
        return span


def _merged_parts(row: Row, names: Row) -> Iterator[str]:
    """A cell that is merged across stands under each of its names, unless it is the label of the figures beside it."""
    groups: list[tuple[str, list[str]]] = []
    for cell, name in zip_longest(row, names[: len(row)], fillvalue=""):
        if is_covered(cell) and cell and groups:
            groups[-1][1].append(name)
        elif cell:
            groups.append((cell, [name]))
    for number, (cell, spanned) in enumerate(groups):
        under = list(dict.fromkeys(filter(None, spanned)))
        if len(under) > 1 and number == 0 and kind(groups[-1][0]) == "number":
            under = []
        elif len(under) > 1 and len(cell) > MAX_NAME_CHARS:
            under = [", ".join(under)]
        yield from [f"{name}: {cell}" for name in under] or [cell]


def _notes(row: Row) -> list[str]:
    return list(dict.fromkeys(cell.note for cell in row if type(cell) is Cell and cell.note))


def _clean(draft: Draft, cells: Iterable[Iterable[str]]) -> Iterator[Row]:
    def cleaned(sources: Iterator[Iterable[str]]) -> Iterator[Row]:
        while rows := [row if row and row[-1] else trimmed(row) for row in map(list, islice(sources, SAMPLE_ROWS))]:
            if not _is_clean("|".join(map("|".join, rows))):
                rows = [row if _is_clean("|".join(row)) else _in_one_line(row) for row in rows]
            draft.totals.cells += sum(map(len, rows)) - sum(map(list.count, rows, repeat("")))
            require_within("max_cells", draft.totals.cells)
            yield from rows

    return _gapped(cleaned(iter(cells)))


def _is_clean(line: str) -> bool:
    return line.isascii() and line.isprintable() and not ("  " in line or " |" in f"{line}|" or "| " in f"|{line}")


def _in_one_line(row: Row) -> Row:
    return trimmed(one_line(cell) if cell and type(cell) is str else cell for cell in row)


def _gapped(rows: Iterable[Row]) -> Iterator[Row]:
    """One empty row for each stretch of them below another row."""
    after_gap = True
    for row in rows:
        if row or not after_gap:
            yield row
        after_gap = not row
