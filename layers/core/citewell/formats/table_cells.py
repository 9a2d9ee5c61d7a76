"""Keeping a table's cells while its rows are written."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from citewell.formats.catalog import require_within
from citewell.formats.passages import Place
from citewell.text.document import Passage
from citewell.text.tables import Table

MAX_NOTES_CHARS = 400
_ROWS_AT_ONCE = 4096
_MAX_NAMED_COLUMNS = 100
_BULK_FROM_ROW = 2000
_SENTENCE_WORDS = 4


class KeptTable:
    def __init__(self, names: Sequence[str], title: str, notes: str, place: Place) -> None:
        self._names = list(map(str, names))
        self._about = {"title": title, "notes": notes[-MAX_NOTES_CHARS:], "page": place.page, "sheet": place.sheet}
        self._columns: list[list[str]] = [[] for _ in names]
        self._waiting: list[Sequence[str]] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._sections: dict[int, str] = {}
        self._exact: dict[int, dict[int, str]] = {}
        self._page_breaks: list[int] = []
        self.header: tuple[int, int] | None = None

    def add(self, row: Sequence[str], start: int, end: int) -> None:
        self.extend([row], [start], [end])

    def extend(self, rows: Sequence[Sequence[str]], starts: Sequence[int], ends: Sequence[int]) -> None:
        self._waiting += rows
        self._starts += starts
        self._ends += ends
        if len(self._waiting) >= _ROWS_AT_ONCE:
            self._turn()

    def add_named(self, cells: Mapping[str, str], start: int, end: int) -> None:
        """A row that brings its own names. Past a hundred, new ones are only in the text."""
        self._names += [name for name in cells if name not in self._names]
        del self._names[_MAX_NAMED_COLUMNS:]
        self.add([cells.get(name, "") for name in self._names], start, end)

    def note_exact(self, column: int, value: str) -> None:
        """For a cell of the last row."""
        self._exact.setdefault(column, {})[len(self._starts) - 1] = value

    def turn_page(self) -> None:
        self._page_breaks.append(len(self._starts))

    def section(self, label: str) -> None:
        """It is over the rows from the next one on. One right under another keeps both labels."""
        row = len(self._starts)
        if label or self._sections:
            self._sections[row] = label and f"{self._sections.get(row, '')} {label}".strip()

    def finish(self) -> Table | None:
        self._turn()
        names = self._names + [""] * (len(self._columns) - len(self._names))
        used = [place for place, column in enumerate(self._columns) if names[place] or any(column)]
        if not self._starts or not used or (len(used) < 2 and not any(names)):
            return None
        return Table.model_construct(
            names=[names[place] for place in used],
            cells=[self._columns[place] for place in used],
            starts=self._starts,
            ends=self._ends,
            header=self.header,
            page_breaks=self._page_breaks,
            sections=self._sections,
            exact={used.index(place): cells for place, cells in self._exact.items()},
            **self._about,  # type: ignore[arg-type]
        )

    def _turn(self) -> None:
        """From rows to columns. Equal cells become one string, which is most of the memory of a long table."""
        require_within("max_table_rows", len(self._starts))
        seen: dict[str, str] = {}
        for place, cells in enumerate(zip_longest(*self._waiting, fillvalue="")):
            if place == len(self._columns):
                self._columns.append([""] * (len(self._starts) - len(self._waiting)))
            texts = list(map(str, cells))
            self._columns[place] += map(seen.setdefault, texts, texts)
        for column in self._columns:
            column += [""] * (len(self._starts) - len(column))
        self._waiting.clear()


def with_bulk_marked(passages: list[Passage], tables: Sequence[Table]) -> list[Passage]:
    """Far down a table of names and figures, one passage means what the next does. Not so with sentences."""
    marked = list(passages)
    for table in (table for table in tables if len(table) > _BULK_FROM_ROW):
        samples = ([cell for cell in column[:: len(table) // 200] if cell] for column in table.cells)
        if not any(sum(cell.count(" ") + 1 for cell in cells) > _SENTENCE_WORDS * len(cells) for cells in samples):
            first = bisect_left(passages, table.starts[_BULK_FROM_ROW], key=lambda passage: passage.start)
            last = bisect_right(passages, table.ends[-1], key=lambda passage: passage.end)
            marked[first:last] = [passage.model_copy(update={"is_bulk": True}) for passage in passages[first:last]]
    return marked
