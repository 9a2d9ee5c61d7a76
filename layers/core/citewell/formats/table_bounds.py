"""Where the tables of a grid begin and end: one below another, side by side, or under a form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from citewell.formats import headers
from citewell.formats.cells import (
    Row,
    column_of,
    filled,
    indent,
    is_bold,
    is_covered,
    is_wide,
    kind,
    own,
    trimmed,
    usual_kind,
)
from citewell.formats.field_names import NOUNS, is_field_name, share_of_names
from citewell.formats.headers import MAX_NAME_CHARS, SAMPLE_ROWS, Verdict

_FULL = 0.7


@dataclass
class Table:
    """What is known of the table that is being written. Without names, its rows are written plain."""

    names: Row = field(default_factory=list)
    header: Row = field(default_factory=list)
    sample: list[Row] = field(default_factory=list)
    """Its first rows below the header."""
    ahead: list[Row] = field(default_factory=list)
    """The same, and on past empty rows."""
    first_row: Row = field(default_factory=list)
    """Of a table with no sure header. It goes along with each passage, in case it is one."""
    lines: list[Row] = field(default_factory=list)
    """Every row of the header."""

    @cached_property
    def carried(self) -> int:
        return carried_columns(self.body) if self.names else 0

    def under_band(self, row: Row, following: Row) -> "Table | None":
        """The table that goes on under another band, if `row` is one like that at the top of its header."""
        if (
            len(self.lines) < 2
            or row == self.lines[0]
            or not self.fits(following)
            or not (is_covered(row[-1]) or not row[0])
        ):
            return None
        shapes = [[(bool(cell), is_covered(cell)) for cell in each[1:]] for each in (row, self.lines[0])]
        if shapes[0] != shapes[1] or kind(row[-1]) in ("number", None):
            return None
        lines = [row, *self.lines[1:]]
        return None if following == lines[1] else replace(self, names=headers.column_names(lines), lines=lines)

    @cached_property
    def body(self) -> list[Row]:
        return list(filter(is_wide, self.sample))

    @cached_property
    def typed(self) -> dict[int, str]:
        """The columns that hold one kind of thing other than words."""
        kinds = {column: usual_kind(column_of(self.body, column)) for column in range(len(self.names))}
        return {column: found for column, found in kinds.items() if found and found != "words"}

    @cached_property
    def left(self) -> int:
        return min(map(indent, self.body), default=0)

    @cached_property
    def has_sections(self) -> bool:
        """It opens with a lone label, and more follow. One alone is as likely a row whose values are missing."""
        rows = list(filter(None, self.ahead))
        lone = sum(not is_wide(row) and is_wide(following) for row, following in pairwise(rows))
        is_long = bool(self.typed) and len(rows) > SAMPLE_ROWS / 2
        return bool(self.body) and not is_wide(rows[0]) and (lone > 1 or is_long)

    def fits(self, row: Row) -> bool:
        """Whether it has what this table's rows have: a figure where they have figures, or one of their words."""
        if len(row) > len(self.names) + 1 or indent(row) < self.left:
            return False
        if self.typed:
            return any(kind(row[column]) == usual for column, usual in self.typed.items() if column < len(row))
        return any(cell in column_of(self.body, column) for column, cell in enumerate(row))

    def opens_section(self, row: Row, following: Row, *, after_gap: bool) -> bool:
        """`row` has one cell."""
        label = row[-1]
        if not (self.names and following and len(label) <= MAX_NAME_CHARS and any(map(str.isalnum, label))):
            return False
        is_styled = is_covered(label) or (is_bold(label) and not all(is_bold(own(each)[0]) for each in self.body))
        is_label = is_styled or self.has_sections or label.endswith(":") or (after_gap and is_wide(following))
        return is_label and indent(row) <= self.left

    def is_interrupted_by(self, row: Row, following: Row) -> bool:
        """Whether another table's header follows with no empty row before it. Most rows fail the first test."""
        last = row[-1]
        if not (is_bold(last) or last.lower() in NOUNS or row[0].lower() in NOUNS) or not is_wide(following):
            return False
        cells = own(row)
        if row == self.header or any(kind(cell) == "number" for cell in cells) or self.fits(row):
            return False
        if all(map(is_bold, cells)) and not is_bold(following[-1]):
            return any(map(is_field_name, cells)) or bool(self.typed)
        if not self.names:
            return len(cells) > 2 and share_of_names(cells) == 1
        if any(is_field_name(each[-1]) for each in self.body[:1]):
            return False
        return share_of_names(cells[1:]) == 1 and share_of_names(cells) > 0.6


class Opening(NamedTuple):
    """How the rows ahead begin: titles and other loose rows, then the header's rows, then the body of `table`."""

    preface: int
    header: int
    table: Table


def opening(ahead: list[Row], last: Table, *, marked: bool, is_sheet: bool) -> Opening:
    """At the top of a grid or after an empty row. `last` is the nearest table with names above, which may go on."""
    rows = _band(ahead, last)
    found = headers.locate(rows)
    titles = next((index for index, row in enumerate(rows) if is_wide(row)), 0)
    if not found or (len(rows) == 1 and last.names and last.fits(rows[0])):
        return Opening(0, 0, last)
    header, below = rows[found[-1]], _until_next_header(rows[found.stop :])
    verdict = headers.judge(header, below, marked=marked or len(found) > 1)
    if len(found) == 1 and not marked and _is_outdone(header, below):
        return Opening(found.stop, 0, Table())
    if verdict == Verdict.LIKELY and not is_sheet and max(map(len, header)) > MAX_NAME_CHARS:
        verdict = Verdict.UNSURE
    lines = [rows[index] for index in found]
    table = Table(headers.column_names(lines), header, below, ahead[found.stop :], lines=lines)
    if last.names and not marked:
        if (header == last.header and not titles) or (second := _beside(last, rows[titles:], header, verdict)) is None:
            return Opening(0, 0, last)
        verdict = second
    if verdict >= Verdict.LIKELY:
        return Opening(found.start, len(found), table)
    return Opening(titles, 0, Table(first_row=header if verdict != Verdict.FORM and any(below) else []))


def carried_columns(body: Sequence[Row]) -> int:
    """How many columns, from the left, have a label that is written once for the rows below it too."""
    rows = list(filter(is_wide, body))
    width = max(map(len, rows), default=0)
    for at in range(min(map(len, rows), default=1) - 1):
        labels, beside = column_of(rows, at), column_of(rows, at + 1)
        blanks = [row for row in rows if not row[at] and not row[at + 1].lower().endswith("total")]
        is_sparse = rows[0][at] and len(blanks) >= max(2, len(rows) / 4) and usual_kind(labels) != "number"
        # A label that comes twice running was simply left out elsewhere. So it was where other cells are missing too.
        is_patchy = sum(filled(row[at + 1 :]) for row in blanks) < _FULL * len(blanks) * (width - at - 1)
        if (
            not is_sparse
            or is_patchy
            or any(one == other for one, other in pairwise(labels))
            or usual_kind(beside) in ("number", None)
        ):
            return at
    return max(0, min(map(len, rows), default=0) - 1)


def carry_down(row: Row, above: Row, count: int) -> Row:
    blanks = min(indent(row), count, len(above))
    return row if not blanks or row[indent(row)].lower().startswith("grand") else above[:blanks] + row[blanks:]


def gap_column(ahead: list[Row]) -> int | None:
    """The empty column between two tables that stand side by side. One that only spaces out figures is none."""
    rows = list(filter(is_wide, takewhile(bool, ahead)))
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    for place in range(2, len(used) - 1) if len(rows) > 1 else ():
        gap = used[place] - 1
        if gap == used[place - 1]:
            continue
        left, right = ([side for row in rows if is_wide(side := part(row, gap))] for part in (left_of, right_of))
        if min(len(left), len(right)) < 2:
            continue
        labels = [row[0] for row in right[1:] if row[0]]
        has_labels = usual_kind(labels) not in ("number", "tick", None) and any(map(str.isalnum, "".join(labels)))
        if has_labels or left[0][used[0]] == right[0][0] != "":
            return gap
    return None


def left_of(row: Row, gap: int) -> Row:
    return trimmed(row[:gap])


def right_of(row: Row, gap: int) -> Row:
    return row[gap + 1 :]


def _band(ahead: list[Row], last: Table) -> list[Row]:
    """The rows up to the first gap that has a table above it. A title or a header may have a gap below it too."""
    wide = 0
    for index, row in enumerate(ahead):
        wide += is_wide(row)
        if not row and (wide > 1 or (wide and last.names and last.fits(ahead[index - 1]))):
            return ahead[:index]
    return ahead


def _until_next_header(rows: list[Row]) -> list[Row]:
    for index, (above, row) in enumerate(pairwise(rows), 1):
        is_styled = is_wide(row) and is_bold(row[-1]) and not any(map(is_bold, above[1:])) and kind(row[-1]) != "number"
        if is_wide(above) and (
            is_styled or (len(own(row)) > 1 and share_of_names(own(row)) == 1 and not is_field_name(above[-1]))
        ):
            return rows[:index]
    return rows


def _is_outdone(row: Row, below: Sequence[Row]) -> bool:
    """Such as "Prepared by | Ana", above the real header."""
    rest = list(filter(None, below))
    if not rest or share_of_names(own(row)[1:]) >= 0.5 or share_of_names(own(rest[0])) < 1 or not is_wide(rest[0]):
        return False
    is_typed = any(usual_kind(column_of(rest[1:], column)) not in (None, "words") for column in range(len(rest[0])))
    return (is_typed or not below[0] or len(own(rest[0])) > 2) and headers.judge(rest[0], rest[1:]) == Verdict.SURE


def _beside(last: Table, rows: list[Row], header: Row, verdict: Verdict) -> Verdict | None:
    """The verdict on a header that follows a table. None says that the rows are more of that table."""
    body = list(filter(is_wide, rows))
    fits = any(map(last.fits, body))
    is_as_wide = max(map(len, body)) == max(map(len, [last.header, *last.body])) and indent(header) >= last.left
    news = [cell for at, cell in enumerate(header) if cell and not any(map(is_field_name, column_of(last.body, at)))]
    if not last.sample:
        # Only its names are known, as when it goes on from the page before.
        is_header = verdict == Verdict.SURE and any(
            usual_kind(column_of(body[1:], at)) == "number" for at in range(len(header))
        )
        return verdict if is_header else None
    if verdict == Verdict.SURE:
        is_styled = all(map(is_bold, own(header))) or any(kind(cell) in ("number", "year", "date") for cell in header)
        return verdict if is_styled or not is_as_wide or not fits or share_of_names(news) > 0 else Verdict.UNSURE
    if last.fits(body[0]) and (verdict != Verdict.FORM or all(map(last.fits, body))):
        return None
    if not is_as_wide:
        return None if fits else verdict
    if verdict == Verdict.UNSURE and share_of_names(news) >= 0.5 and not share_of_names(column_of(body[1:], last.left)):
        return Verdict.LIKELY
    if verdict == Verdict.FORM or share_of_names(news) > 0:
        return verdict if share_of_names(news) >= 0.5 else min(verdict, Verdict.UNSURE)
    if last.typed:
        return None if fits or len(body) < 2 else verdict
    # If the last header had few words that are known here, this one may have none.
    return None if fits or len(body) < 2 or share_of_names(own(last.header)) >= 0.5 else Verdict.UNSURE
