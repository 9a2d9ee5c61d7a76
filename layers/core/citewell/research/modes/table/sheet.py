"""A row as people see it: the cells that were read, with their corrections on top, and the formulas worked out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from math import prod
from typing import Any

from citewell.clock import iso
from citewell.compute.results import Result, Unable
from citewell.compute.values import Value, as_json
from citewell.library.files.corrections import Correction
from citewell.research.modes.table.cells import is_doubtful, status_at
from citewell.research.modes.table.values import comparable, duration_of, suits, worded
from citewell.research.plans.columns import Column, formulas_of

Cell = dict[str, Any]
"""As `shapes.QuotedCell`."""


class Sheet:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = {column.name: column for column in columns}
        self._formulas = formulas_of(columns)

    def applying(self, corrections: Sequence[Correction]) -> dict[str, Correction]:
        """Those of a file's that are for these columns, by name. A choice may have lost the option since."""
        return {
            name: one
            for name, column in self._columns.items()
            for one in corrections
            if one.is_for(column.question, column.type) and (one.value is None or suits(column, one.value, whole=True))
        }

    def settled(self, row: Mapping[str, Any], corrections: Sequence[Correction] = ()) -> dict[str, Any]:
        cells: dict[str, Cell | None] = {name: row["cells"].get(name) for name in self._columns}
        # Version 0.1 stored no status.
        cells = {name: cell and {"status": status_at(cell["confidence"])} | cell for name, cell in cells.items()}
        applying = self.applying(corrections)
        emptied = [name for name, one in applying.items() if one.value is None]
        for name, correction in applying.items():
            cells[name] = None if name in emptied else _corrected(self._columns[name], cells[name], correction)
        for name in self._formulas:
            cells[name] = self._computed(name, cells)
        return {**row, "cells": cells} | ({"emptied": emptied} if emptied else {})

    def _computed(self, name: str, cells: Mapping[str, Cell | None]) -> Cell | None:
        formula, column, found = self._formulas[name], self._columns[name], None
        filled = {one: cell for one in formula.names if (cell := cells[one])}
        values = {
            one: Result(value, cell.get("unit"), worded(self._columns[one].type, cell))
            for one, cell in filled.items()
            if (value := _to_compute_with(self._columns[one], cell["value"])) is not None
        }
        # Such as a division by zero, or pounds added to dollars.
        with suppress(Unable, ArithmeticError):
            found = formula.evaluate(values)
        if found is None or (isinstance(found[0].value, Decimal) and abs(found[0].value) > 10**100):
            return None
        result, inputs = found[0], {one: filled[one] for one in found[1]}
        quotes = [quote for cell in inputs.values() for quote in cell["quotes"]]
        doubts = [
            root for one, cell in inputs.items() if is_doubtful(cell) for root in cell.get("doubtful_inputs", [one])
        ]
        return {
            "value": as_json(result.value),
            **({"unit": result.unit} if column.type == "number" else {}),
            "status": "computed",
            "text": result.working,
            "sources": list(dict.fromkeys(key for cell in inputs.values() for key in cell["sources"])),
            "confidence": round(prod(cell["confidence"] for cell in inputs.values()), 2),
            "quotes": [quote for at, quote in enumerate(quotes) if quote not in quotes[:at]],
            **({"doubtful_inputs": list(dict.fromkeys(doubts))} if doubts else {}),
        }


def _corrected(column: Column, read: Cell | None, correction: Correction) -> Cell:
    """It keeps the quote only if it confirms what was read there."""
    is_confirmed = (
        read
        and comparable(column.form, read["value"]) == comparable(column.form, correction.value)
        and read.get("unit") == correction.unit
    )
    return {
        **(read if read and is_confirmed else {"text": "", "sources": [], "quotes": []}),
        "value": correction.value,
        **({"unit": correction.unit} if column.type == "number" else {}),
        "status": "corrected",
        "confidence": 1,
        "corrected_by": correction.key_id,
        "corrected_at": iso(correction.at),
    }


def _to_compute_with(column: Column, value: Any) -> Value | None:
    """A month or a year is no day to count from."""
    if column.type == "date":
        return date.fromisoformat(value) if len(value) == len("2026-10-06") else None
    return duration_of(value) if column.type == "duration" else Decimal(str(value))
