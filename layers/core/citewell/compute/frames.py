"""A table ready to compute over. A column is typed when it is first used, and each distinct cell is read once.

The API's functions type cells and have no numpy, so only what selects rows imports it.
"""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from itertools import repeat
from typing import TYPE_CHECKING, Literal

from citewell.compute import values
from citewell.compute.values import Amount, Value
from citewell.text.figures import Duration
from citewell.text.folding import fold
from citewell.text.language import writes_day_first, writes_decimal_comma
from citewell.text.tables import Table, packed

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Mask = NDArray[np.bool_]

Kind = Literal["text", "number", "date", "boolean", "duration"]

SECTION = "Section"
"""The name of a last column, added to a table with sections, that has each row's."""

_SAMPLE = 200
_TYPED_SHARE = 0.7
_TOTAL_WORD = r"(?:(?:grand|sub)[ -]?)?totals?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|totale|totaal"
_ONLY_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORD}|sum|overall|average|mean)\W*(?:\(.*\))?")
_WITH_TOTAL = re.compile(rf"^\W*(?:{_TOTAL_WORD}|all)\b|\b(?:{_TOTAL_WORD})\W*$")
_ANY_TOTAL = re.compile("total|totaal|sum|gesamt|overall|average|mean|^all ", re.MULTILINE)
_QUANTITY = re.compile("qty|quantity|count|stock|units|hours|days")
_UNIT_COLUMN = re.compile(r"(?:currency|ccy|curr|wahrung|devise|moneda|units?|uom)(?: code| of measure)?")
_MAX_CHECKED_TOTALS = 2000


class Column:
    """`texts` are its distinct cells, and `codes` say which of them each row has. The other lists match `texts`."""

    def __init__(
        self, name: str, cells: Sequence[str], decimal_comma: Callable[[], bool] = bool, language: str | None = None
    ) -> None:
        self.name = name
        self.cells = cells
        self._decimal_comma = decimal_comma
        self._language = language

    @classmethod
    def of_values(cls, name: str, cells: Sequence[Value | None], units: Sequence[str | None] | None = None) -> "Column":
        """For cells that are typed already, such as those of a table run. `units` has one for each row."""
        units = units or [None] * len(cells)
        column = cls(
            name,
            [
                str(cell) + (f" {unit}" if unit else "") if cell is not None else ""
                for cell, unit in zip(cells, units, strict=True)
            ],
        )
        known = dict(zip(column.cells, zip(cells, units, strict=True), strict=True))
        column.values = [known[text][0] for text in column.texts]
        column.units = [known[text][1] for text in column.texts]
        kinds: dict[type, Kind] = {Decimal: "number", date: "date", bool: "boolean", Duration: "duration"}
        column.kind = next((kinds.get(type(cell), "text") for cell in cells if cell is not None), "text")
        column.scale = 1
        return column

    @cached_property
    def texts(self) -> list[str]:
        return list(dict.fromkeys(self.cells))

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {text: place for place, text in enumerate(self.texts)}

    @cached_property
    def codes(self) -> "NDArray[np.int32]":
        import numpy as np

        return np.fromiter(map(self.code_of.__getitem__, self.cells), np.int32, len(self.cells))

    @cached_property
    def sample(self) -> list[str]:
        return [text for text in self.texts[:: len(self.texts) // _SAMPLE + 1] if not values.is_blank(text)]

    @cached_property
    def kind(self) -> Kind:
        sample = [text for text in self.sample if not _ONLY_TOTAL.fullmatch(text.lower())]
        if sample and all(text.lower() in values.BOOLEANS for text in sample):
            return "boolean"
        tests: dict[Kind, Callable[[str], object]] = {
            "date": lambda text: values.day_in(text) or values.day_in(text, day_first=False),
            "number": self._amount,
        }
        enough = max(1, _TYPED_SHARE * len(sample)) if len(sample) > 3 else max(1, len(sample) - 1, len(sample) * 0.6)
        return next(
            (kind for kind, test in tests.items() if sum(bool(test(text)) for text in sample) >= enough), "text"
        )

    @cached_property
    def has_decimal_comma(self) -> bool:
        own = values.has_decimal_comma(self.sample)
        return self._decimal_comma() if own is None else own

    @cached_property
    def day_first(self) -> bool | None:
        """None when its days and months could be either way round."""
        shown = values.has_day_first(self.texts)
        return True if shown is None and writes_day_first(self._language) else shown

    @cached_property
    def scale(self) -> int:
        return values.stated_scale(self.name) or 1

    @cached_property
    def amounts(self) -> list[Amount | None]:
        """Each text as a number with no scale applied, whatever the column's kind."""
        return list(map(self._amount, self.texts))

    @cached_property
    def values(self) -> list[Value | None]:
        """None for a cell that is empty, or is not of the column's kind."""
        match self.kind:
            case "number":
                return [one and (one.number if one.is_scaled else one.number * self.scale) for one in self.amounts]
            case "date":
                return [values.day_in(text, day_first=self.day_first is not False) for text in self.texts]
            case "boolean":
                return [values.BOOLEANS.get(text.lower()) for text in self.texts]
        return [text if text.strip("-–— ") else None for text in self.texts]

    @cached_property
    def units(self) -> list[str | None]:
        if self.kind != "number":
            return [None] * len(self.texts)
        stated = values.stated_unit(self.name)
        return [amount and (amount.unit or stated) for amount in self.amounts]

    @cached_property
    def unit(self) -> str | None:
        """The one that all its cells have."""
        found = set(filter(None, self.units))
        return found.pop() if len(found) == 1 else None

    @cached_property
    def is_years(self) -> bool:
        years = sum(bool(re.fullmatch(r"(?:1[6-9]|20)\d\d", text)) for text in self.sample)
        is_named = re.search(r"year|season|date|jahr|\bfy\b|^$", self.name.lower())
        return (
            self.kind == "number"
            and years >= (0.7 if is_named else 1) * len(self.sample)
            and bool(is_named or years > 4)
        )

    @cached_property
    def known(self) -> "Mask":
        return self.where([value is not None for value in self.values])

    @cached_property
    def folded(self) -> str:
        """Its distinct cells without case or accents, a line each, to search."""
        return fold("\n".join(self.texts))

    @cached_property
    def line_ends(self) -> "NDArray[np.intp]":
        """Where each line of `folded` ends."""
        import numpy as np

        return np.cumsum([len(line) + 1 for line in self.folded.split("\n")], dtype=np.intp) - np.intp(1)

    def where(self, flags: Sequence[bool]) -> "Mask":
        """The rows whose text is flagged."""
        import numpy as np

        return np.array(flags, np.bool_)[self.codes]

    def value(self, row: int) -> Value | None:
        return self.values[self.code_of[self.cells[row]]]

    def _amount(self, text: str) -> Amount | None:
        return values.amount_in(text, decimal_comma=self.has_decimal_comma)


class Frame:
    def __init__(self, columns: Sequence[Column], name: str = "", table: Table | None = None) -> None:
        self.columns = list(columns)
        self.name = name
        """What the working calls it: a file's path."""
        self.table = table
        self.size = len(columns[0].cells) if columns else 0

    @classmethod
    def of(cls, table: Table, name: str = "", language: str | None = None) -> "Frame":
        """The file's separator and `language` settle how numbers and dates are written, where cells leave that open."""

        def decimal_comma() -> bool:
            sample = [cell for cells in table.cells for cell in cells[:_SAMPLE]]
            shown = values.has_decimal_comma(sample)
            is_usual = table.has_semicolons or writes_decimal_comma(language, " ".join(sample))
            return is_usual if shown is None else shown

        named = zip(table.names, table.cells, strict=True)
        columns = [Column(name, cells, decimal_comma, language) for name, cells in named]
        for place, exact in table.exact.items():
            columns[place].cells = [exact.get(row, cell) for row, cell in enumerate(table.cells[place])]
        if any(table.sections.values()):
            columns.append(Column(SECTION, table.section_column()))
        frame = cls(columns, name, table)
        # Of columns that are years, often just one says "in millions".
        dated = [column for column in columns if re.search(r"\b(?:19|20)\d\d\b", column.name)]
        shared = next(filter(None, (values.stated_scale(column.name) for column in dated)), None)
        for column in columns if frame.scale else dated if shared else ():
            is_exempt = re.search(r"%|\bper\b|percent|rate|price|date|number|count|qty|^year", column.name.lower())
            column.scale = values.stated_scale(column.name) or (1 if is_exempt else frame.scale or shared or 1)
        return frame

    @cached_property
    def scale(self) -> int | None:
        """What the words above the table say of all its figures."""
        labels = (self.table.names[0], self.table.notes, self.table.title) if self.table else ()
        return next(filter(None, map(values.stated_scale, labels)), None)

    @property
    def stored(self) -> Table:
        assert self.table is not None
        return self.table

    @cached_property
    def digest(self) -> str:
        """The same for a table with the same cells in the same places."""
        return f"{zlib.crc32(packed([self.stored])):x}"

    @cached_property
    def names(self) -> list[str]:
        """One for each column, and no two alike."""
        names: dict[str, None] = {}
        for place, column in enumerate(self.columns, 1):
            name = column.name or f"column {place}"
            names[f"{name} ({place})" if name in names else name] = None
        return list(names)

    def unit_at(self, column: Column, row: int) -> str | None:
        own = column.units[column.code_of[column.cells[row]]]
        beside = self.unit_beside(column)
        return own or (values.unit_named(beside.cells[row]) if beside and beside.cells[row] else None)

    def units_of(self, column: Column) -> Iterator[str | None]:
        """In each row."""
        return (
            map(partial(self.unit_at, column), range(self.size)) if column.kind == "number" else repeat(None, self.size)
        )

    def unit_beside(self, column: Column) -> Column | None:
        """A column of currencies gives the unit of the money, and one of measures that of the quantity."""
        beside = self._unit_column
        if beside is None or column.kind != "number":
            return None
        is_quantity = _QUANTITY.search(column.name.lower()) is not None
        if beside.name.lower().startswith("u"):
            return beside if is_quantity or column.name.lower() in ("amount", "value") else None
        return None if is_quantity or column.is_years else beside

    def section_of(self, row: int) -> str:
        return self.columns[-1].cells[row] if self.table and len(self.columns) > len(self.table.names) else ""

    @cached_property
    def _unit_column(self) -> Column | None:
        named = (column for column in self.columns if _UNIT_COLUMN.fullmatch(fold(column.name)))
        return next((column for column in named if column.kind == "text"), None)

    @cached_property
    def is_total(self) -> "Mask":
        import numpy as np

        return np.isin(np.arange(self.size), list(self.totals))

    @cached_property
    def totals(self) -> frozenset[int]:
        """The rows that sum up others. A name such as "Total Energies" makes none."""
        if self.table is None:
            return frozenset()
        sure: set[int] = set()
        likely: set[int] = set()
        for column in self.columns[: min(3, len(self.table.names))]:
            if _ANY_TOTAL.search(column.folded):
                lines = dict(zip(column.texts, column.folded.split("\n"), strict=True))
                for rows, form in ((sure, _ONLY_TOTAL.fullmatch), (likely, _WITH_TOTAL.search)):
                    texts = {text for text, line in lines.items() if form(line)}
                    rows.update(row for row, cell in enumerate(column.cells) if cell in texts)
        # A label may stand right beside its sum, with nothing before it.
        own = self.columns[: len(self.table.names)]
        if len(own) > 3 and "" in own[0].code_of:
            unlabelled = [row for row, cell in enumerate(own[0].cells) if not cell][-_MAX_CHECKED_TOTALS:]
            forms = (_ONLY_TOTAL.fullmatch, _WITH_TOTAL.search)
            likely.update(
                row for row in unlabelled if any(form(fold(one.cells[row])) for one in own[3:] for form in forms)
            )
        # A status or a kind of row may be called "Total" or "Average" too, but then its row is as full as any.
        labels = [column for column in own if column.kind in ("text", "date")]
        if len(sure) > self.size / 2 or len(labels) > 2:
            likely, sure = likely | sure, set()
        if self.size > 2 and not any(column.cells[-1] for column in labels):
            likely.add(self.size - 1)
        for row in sorted(likely - sure)[-_MAX_CHECKED_TOTALS:]:
            filled = [column.cells[row] for column in labels if column.cells[row]]
            is_named = len(filled) < len(labels) and any(_ONLY_TOTAL.fullmatch(fold(cell)) for cell in filled)
            if is_named or len(filled) == 1 < len(labels) or self._adds_up(row, sure):
                sure.add(row)
        # The last may go by any name, such as "Whole school".
        is_bare = not all(column.cells[-1] for column in labels)
        if self.size > 3 and (is_bare or self.size <= _SAMPLE) and self._sums_in_last(sure) > (not is_bare):
            sure.add(self.size - 1)
        return frozenset(sure)

    def _sums_in_last(self, totals: set[int]) -> int:
        """How many figures of the last row are the sum of all those above."""
        count = 0
        for column in (column for column in self.columns if column.kind == "number" and column.cells[-1]):
            *above, last = (column.value(row) for row in range(self.size) if row not in totals or row == self.size - 1)
            parts = [value for value in above if isinstance(value, Decimal) and value]
            count += len(parts) > 2 and sum(parts) == last
        return count

    def _adds_up(self, row: int, totals: set[int]) -> bool:
        """Whether one of its figures is the sum of those right above it."""
        for column in (column for column in self.columns if column.kind == "number"):
            goal, running = column.value(row), Decimal()
            reach = row if row == self.size - 1 else min(row, _SAMPLE)
            for count, above in enumerate(range(row - 1, row - 1 - reach, -1)) if goal else ():
                value = column.value(above)
                running += value if isinstance(value, Decimal) and above not in totals else 0
                if count and running == goal:
                    return True
        return False
