"""Sets a cell by hand, or takes that back."""

from typing import Any

from pydantic import BaseModel, Field

from citewell.compute.values import unit_named
from citewell.errors import InvalidRequest, NotFound
from citewell.library.files.corrections import Correction, within_limit
from citewell.library.files.file import File
from citewell.library.files.store import FileEdit, FileStore
from citewell.research.modes.table.cells import MAX_ITEMS
from citewell.research.modes.table.conditions import find_column
from citewell.research.modes.table.querying import Row
from citewell.research.modes.table.rows import Rows
from citewell.research.modes.table.values import as_typed, comparable, suits, wanted_by
from citewell.research.plans.columns import Column
from citewell.store.records import retrying
from citewell.store.root import guard_write


class NewValue(BaseModel):
    value: Any = Field(
        description="Of the column's type, or as a person types it: `2 years`, `£1,200`. Null empties it."
    )
    unit: str | None = Field(None, max_length=40, description="Of a number. Without it, the cell keeps its own.")


def correct(rows: Rows, files: FileStore, file_id: str, name: str, new: NewValue | None, key_id: str) -> Row:
    """The row as it then is. With no `new` value, the cell is again as it was read."""
    try:
        column = rows.columns[find_column(rows.columns, name, "column")]
    except InvalidRequest as error:
        raise NotFound(error.message) from None
    if column.formula:
        raise InvalidRequest(
            f"column: {column.name!r} is worked out as {column.formula}. Correct those columns instead."
        )
    row = rows.as_read(file_id)
    added = [_correction(column, rows.shown(row)["cells"][column.name], new, key_id)] if new else []

    def attempt() -> File:
        file, edit = files.get(file_id), FileEdit(files)
        others = [one for one in file.corrections if not one.is_for(column.question, column.type)]
        try:
            corrected = file.but(corrections=within_limit((*others, *added)))
        except ValueError as error:
            raise InvalidRequest(f"value: {error}. Shorten it, or take others back.") from None
        edit.save(file, corrected)
        edit.commit(guard_write(files.table, files.collection))
        return corrected

    return rows.sheet.settled(row, retrying(attempt).corrections)


def _correction(column: Column, cell: dict[str, Any] | None, new: NewValue, key_id: str) -> Correction:
    value, unit = as_typed(column, new.value.strip()) if isinstance(new.value, str) else (new.value, None)
    if column.form == "list" and isinstance(value, str):
        value = [member.strip() for member in value.split(";") if member.strip()]
    if value is not None and not suits(column, value, whole=True):
        wanted = f"a list of up to {MAX_ITEMS} strings" if column.form == "list" else wanted_by(column)
        raise InvalidRequest(f"value: the column {column.name!r} is a {column.type}, so send {wanted}, or null.")
    if new.unit and column.type != "number":
        raise InvalidRequest(f"unit: only a number has one, and the column {column.name!r} is a {column.type}.")
    if column.options and value is not None:
        value = next(one for one in column.options if comparable("choice", one) == comparable("choice", value))
    if new.unit:
        unit = unit_named(new.unit)
    elif "unit" not in new.model_fields_set and value is not None:
        unit = unit or (cell or {}).get("unit")
    return Correction(question=column.question, type=column.type, value=value, unit=unit, key_id=key_id)
