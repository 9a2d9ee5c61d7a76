"""A table ready to compute over. A column is typed when it is first used, and each distinct cell is read once."""

import hashlib
import re
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from citewell.compute import values
from citewell.compute.values import Amount, Value
from citewell.text.figures import Duration
from citewell.text.folding import fold
from citewell.text.tables import Table

Kind = Literal["text", "number", "date", "boolean", "duration"]
Mask = NDArray[np.bool_]

SECTION = "Section"
"""The name of a last column, added to a table with sections, that has each row's."""

_SAMPLE = 200
_TYPED_SHARE = 0.7
_TICKS = dict.fromkeys(("yes", "y", "true", "✓", "✔", "☑", "☒", "ja", "oui"), True)
_TICKS |= dict.fromkeys(("no", "n", "false", "✗", "✘", "☐", "nein", "non"), False)
_TOTAL_WORD = r"(?:(?:grand|sub)[ -]?)?totals?|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|totale|totaal"
_ONLY_TOTAL = re.compile(rf"\W*(?:{_TOTAL_WORD}|sum|overall|average|mean)\W*(?:\(.*\))?")
_WITH_TOTAL = re.compile(rf"^\W*(?:{_TOTAL_WORD}|all)\b|\b(?:{_TOTAL_WORD})\W*$")
_UNIT_COLUMN = re.compile(r"(?:currency|ccy|curr|wahrung|devise|moneda|units?|uom)(?: code| of measure)?")
_MAX_CHECKED_TOTALS = 2000


class Column:
    """`texts` are its distinct cells, and `codes` say which of them each row has. The other lists match `texts`."""

    def __init__(self, name: str, cells: Sequence[str], decimal_comma: Callable[[], bool] = bool) -> None:
        self.name = name
        self.cells = cells
        self._decimal_comma = decimal_comma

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
    def codes(self) -> NDArray[np.int32]:
        places = {text: place for place, text in enumerate(self.texts)}
        return np.fromiter(map(places.__getitem__, self.cells), np.int32, len(self.cells))

    @cached_property
    def sample(self) -> list[str]:
        return [text for text in self.texts[:: len(self.texts) // _SAMPLE + 1] if not values.is_blank(text)]

    @cached_property
    def kind(self) -> Kind:
        sample = [text for text in self.sample if not _ONLY_TOTAL.fullmatch(text.lower())]
        if sample and all(text.lower() in _TICKS for text in sample):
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
        return values.has_day_first(self.texts)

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
                return [_TICKS.get(text.lower()) for text in self.texts]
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
    def known(self) -> Mask:
        return self.where([value is not None for value in self.values])

    @cached_property
    def folded(self) -> str:
        """Its distinct cells without case or accents, a line each, to search."""
        return fold("\n".join(self.texts))

    @cached_property
    def line_ends(self) -> NDArray[np.intp]:
        """Where each line of `folded` ends."""
        return np.cumsum([len(line) + 1 for line in self.folded.split("\n")], dtype=np.intp) - np.intp(1)

    def where(self, flags: Sequence[bool]) -> Mask:
        """The rows whose text is flagged."""
        return np.array(flags, np.bool_)[self.codes]

    def value(self, row: int) -> Value | None:
        return self.values[int(self.codes[row])]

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
    def of(cls, table: Table, name: str = "") -> "Frame":
        def decimal_comma() -> bool:
            return bool(values.has_decimal_comma(cell for cells in table.cells for cell in cells[:_SAMPLE]))

        columns = [Column(name, cells, decimal_comma) for name, cells in zip(table.names, table.cells, strict=True)]
        for place, exact in table.exact.items():
            columns[place].cells = [exact.get(row, cell) for row, cell in enumerate(table.cells[place])]
        if any(table.sections.values()):
            columns.append(Column(SECTION, table.section_column()))
        frame = cls(columns, name, table)
        if scale := frame.scale:
            for column in columns:
                is_exempt = re.search(r"%|\bper\b|percent|rate|price|year|date|number|count|qty", column.name.lower())
                column.scale = values.stated_scale(column.name) or (1 if is_exempt else scale)
        return frame

    @cached_property
    def scale(self) -> int | None:
        """What the words above the table say of all its figures."""
        labels = (self.table.names[0], self.table.notes, self.table.title) if self.table else ()
        return next(filter(None, map(values.stated_scale, labels)), None)

    @cached_property
    def digest(self) -> str:
        """The same for a table with the same names and rows in the same places."""
        table = self.table
        places = np.array([table.starts, table.ends], np.int64).tobytes() if table else b""
        return hashlib.sha256(repr(table and table.names).encode() + places).hexdigest()[:16]

    def section_of(self, row: int) -> str:
        return self.columns[-1].cells[row] if self.table and len(self.columns) > len(self.table.names) else ""

    @cached_property
    def unit_column(self) -> Column | None:
        """Such as "Currency". It gives the unit of amounts that have none."""
        named = (column for column in self.columns if _UNIT_COLUMN.fullmatch(fold(column.name)))
        return next((column for column in named if column.kind == "text"), None)

    @cached_property
    def is_total(self) -> Mask:
        """The rows that sum up others. A name such as "Total Energies" makes none."""
        sure, likely = np.zeros(self.size, np.bool_), np.zeros(self.size, np.bool_)
        if self.table is None:
            return sure
        for column in self.columns[:3]:
            if re.search("total|totaal|sum|gesamt|overall|average|mean|^all ", column.folded, re.MULTILINE):
                lines = column.folded.split("\n")
                sure |= column.where([bool(_ONLY_TOTAL.fullmatch(line)) for line in lines])
                likely |= column.where([bool(_WITH_TOTAL.search(line)) for line in lines])
        # A status or a kind of row may be called "Total" or "Average" too, but then its row is as full as any.
        labels = [column for column in self.columns[: len(self.table.names)] if column.kind in ("text", "date")]
        if np.count_nonzero(sure) > self.size / 2 or len(labels) > 2:
            likely, sure = likely | sure, np.zeros_like(sure)
        likely[-1:] |= not any(column.cells[-1] for column in labels) and self.size > 2
        for row in np.flatnonzero(likely & ~sure)[-_MAX_CHECKED_TOTALS:].tolist():
            filled = sum(bool(column.cells[row]) for column in labels)
            sure[row] = (filled == 1 < len(labels)) or self._adds_up(row, sure)
        return sure

    def _adds_up(self, row: int, totals: Mask) -> bool:
        """Whether one of its figures is the sum of those right above it."""
        for column in (column for column in self.columns if column.kind == "number"):
            goal, running = column.value(row), Decimal()
            reach = row if row == self.size - 1 else min(row, _SAMPLE)
            for count, above in enumerate(range(row - 1, row - 1 - reach, -1)) if goal else ():
                value = column.value(above)
                running += value if isinstance(value, Decimal) and not totals[above] else 0
                if count and running == goal:
                    return True
        return False
