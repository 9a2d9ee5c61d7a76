"""Writing tables so that each row can be found, quoted and understood alone."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile, zip_longest

from citewell.formats import headers
from citewell.formats.catalog import require_within
from citewell.formats.draft import ROW_LEVEL, Draft, one_line
from citewell.formats.headers import SAMPLE_ROWS, Row, filled

_MAX_TITLE_CHARS = 100


def require_cells_within(rows: Iterable[Sequence[object]], before: int = 0) -> None:
    """Counts filled cells far faster than writing them would, for a table that may be past the limit."""
    for row in rows:
        before += len(row) - row.count("")
        require_within("max_cells", before)


def write_sheet(draft: Draft, cells: Iterable[Iterable[str]]) -> None:
    """A sheet or CSV file: titles, then a header and its rows, and perhaps more tables after empty rows."""
    rows = _clean(draft, cells)
    ahead = deque(islice(rows, SAMPLE_ROWS))
    names: Row = []
    header: Row = []
    first = after_gap = True
    has_sections = False
    while ahead:
        if after_gap and (index := _next_header(list(ahead), header, first)) is not None:
            *titles, header = (ahead.popleft() for _ in range(index + 1))
            _write_titles(draft, titles)
            names = headers.column_names(header, titles[-1] if titles else [])
            draft.paragraph(_plain(header))
            after_gap = False
            has_sections = _opens_section(list(islice(filter(None, ahead), 2)), names)
        else:
            row = ahead.popleft()
            if has_sections and _opens_section([row, next(filter(None, ahead), [])], names):
                draft.heading(row[-1], level=ROW_LEVEL)
            elif row and row != header:
                draft.paragraph(_named(row, names), tight=True)
            after_gap = not row
        first = False
        ahead.extend(islice(rows, SAMPLE_ROWS - len(ahead)))


def write_table(
    draft: Draft, cells: Iterable[Iterable[str]], *, has_header: bool = False, carried: Sequence[str] = ()
) -> Row:
    """A table in a document, which may be a form with no header. Returns its column names.

    `has_header` says that the document marks one. `carried` has the names of a table that this one continues.
    """
    rows = [row for row in _clean(draft, cells) if row]
    index = headers.find_header(rows[:SAMPLE_ROWS])
    if has_header and len(rows) > 1:
        index = 1 if index == 1 and filled(rows[0]) < len(rows[1]) else 0
    if index is not None and not has_header and not _is_convincing(rows[index:], bool(carried)):
        index = None
    names = list(carried)
    if index is not None:
        names = headers.column_names(rows[index], rows[index - 1] if index else [])
    # With no sure header the rows stay as they are, and the first goes along with each passage in case it is one.
    columns = _plain(rows[0]) if len(rows) > 1 and not names else None
    has_sections = index is not None and _opens_section(rows[index + 1 : index + 3], names)
    for number, row in enumerate(rows):
        is_body = index is None or number > index
        if is_body and has_sections and _opens_section(rows[number : number + 2], names):
            draft.heading(row[-1], level=ROW_LEVEL)
        else:
            draft.paragraph(_named(row, names) if is_body else _plain(row), tight=number > 0, columns=columns)
    draft.end_section(ROW_LEVEL)
    return names


def _opens_section(rows: list[Row], names: Row) -> bool:
    """A label alone at the left of a table, above a row with values."""
    if len(rows) < 2 or filled(rows[0]) != 1 or filled(rows[1]) < 2 or any(names[: len(rows[0]) - 1]):
        return False
    return len(rows[0][-1]) <= _MAX_TITLE_CHARS and any(map(str.isalpha, rows[0][-1]))


def _write_titles(draft: Draft, rows: list[Row]) -> None:
    """A short cell alone at the top says what the table is about, so it is the heading of all its rows."""
    for number, row in enumerate(rows):
        if number == 0 and filled(row) == 1 and len(row[-1]) <= _MAX_TITLE_CHARS:
            draft.heading(row[-1])
        else:
            draft.paragraph(_plain(row))


def _is_convincing(rows: list[Row], continues: bool) -> bool:
    """Two columns of words are as often labels and values, and so are labels that end in a colon."""
    header, *body = rows
    if any(cell.endswith(":") for cell in header) or max(map(len, header)) > _MAX_TITLE_CHARS:
        return False
    if len(header) > 2 and not continues:
        return True
    below = [row for row in body[:SAMPLE_ROWS] if filled(row) > 1]
    return sum(headers.names_values(header, row) for row in below) > 0.7 * len(below)


def _next_header(ahead: list[Row], current: Row, first: bool) -> int | None:
    """Where the header is, if a table starts here."""
    group = list(takewhile(bool, ahead))
    index = headers.find_header(group)
    if index is not None:
        header, below = group[index], group[index + 1]
        if current:
            if header != current and (headers.names_values(header, below) or filled(header) > len(current)):
                return index
        elif first and _is_convincing(group[index:], False):
            return index
    return headers.find_header(ahead) if first else None


def _clean(draft: Draft, cells: Iterable[Iterable[str]]) -> Iterator[Row]:
    """Rows with their cells on one line, and one empty row for each stretch of them between others."""
    after_gap = True
    for source in cells:
        row = headers.trimmed(cell and one_line(cell) for cell in source)
        draft.cells += filled(row)
        require_within("max_cells", draft.cells)
        if row or not after_gap:
            yield row
        after_gap = not row


def _plain(row: Row) -> str:
    return " | ".join(filter(None, row))


def _named(row: Row, names: Row) -> str:
    pairs = zip_longest(row, names[: len(row)], fillvalue="")
    return " | ".join(f"{name}: {cell}" if name else cell for cell, name in pairs if cell)
