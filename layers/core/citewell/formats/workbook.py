"""XLSX, XLSB, XLS and ODS workbooks."""

import io
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from citewell.formats import refusals
from citewell.formats.catalog import LIMITS, over_limit, require_within
from citewell.formats.draft import Draft
from citewell.formats.number_formats import CellFormats, NumberFormats, formatted
from citewell.formats.package import open_package
from citewell.formats.passages import Place
from citewell.formats.tables import require_cells_within, write_sheet


def read(data: bytes, draft: Draft) -> None:
    package = open_package(data) if data.startswith(b"PK") else None
    if package:
        _require_few_values(package)
    formats = NumberFormats(package) if package else None
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            require_within("max_pages", len(workbook.sheet_names))
            for sheet in workbook.sheets_metadata:
                if sheet.typ == SheetTypeEnum.WorkSheet:
                    draft.turn_to(Place(sheet=sheet.name))
                    codes = formats.of_sheet(sheet.name) if formats else {}
                    _write(workbook.get_sheet_by_name(sheet.name), codes, draft)
    except PasswordError:
        raise refusals.password_protected() from None
    except CalamineError as error:
        if "limit exceeded" in str(error).lower():
            raise over_limit("max_sheet_area") from None
        raise


def _require_few_values(package: ZipFile) -> None:
    """Counting the values in an XLSX file's XML takes a fraction of the time and memory of loading them."""
    sheets = [entry for entry in package.infolist() if entry.filename.startswith("xl/worksheets/")]
    if sum(entry.file_size for entry in sheets) <= LIMITS["max_cells"] * len("<c><v>1</v></c>"):
        return
    values = 0
    for entry in sheets:
        with package.open(entry) as xml:
            while block := xml.read(2**22):
                values += block.count(b"</v>") + block.count(b"</is>") - block.count(b"<v></v>")
                require_within("max_cells", values)


def _write(sheet: CalamineSheet, codes: CellFormats, draft: Draft) -> None:
    if sheet.start is not None and draft.cells + sheet.height * sheet.width > LIMITS["max_cells"]:
        require_cells_within(sheet.iter_rows(), draft.cells)
    write_sheet(draft, _rows(sheet, codes))


def _rows(sheet: CalamineSheet, codes: CellFormats) -> Iterator[list[str]]:
    """A cell that is merged down over several rows belongs to each of them."""
    if sheet.start is None:
        return
    left = sheet.start[1]
    merged_down: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or []:
        if bottom > top and 0 <= column - left < sheet.width:
            merged_down.setdefault(top, []).append((column - left, bottom))
    carried: dict[int, tuple[str, int]] = {}
    for number, values in enumerate(sheet.iter_rows()):
        if values.count("") == len(values):
            yield []
            continue
        row = [
            value if isinstance(value, str) else _shown(value, codes.get((number, column)))
            for column, value in enumerate(values, left)
        ]
        carried = {column: entry for column, entry in carried.items() if entry[1] >= number}
        for column, (cell, _) in carried.items():
            row[column] = row[column] or cell
        carried.update((column, (row[column], bottom)) for column, bottom in merged_down.get(number, ()))
        yield row


def _shown(value: object, code: str | None) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float() | int() if code and (text := formatted(value, code)):
            return text
        case float():
            # Spreadsheets keep 15 digits. The rest is binary noise.
            return f"{value:.0f}" if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
        case datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case time():
            return value.isoformat("seconds")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)
