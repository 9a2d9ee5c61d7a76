"""XLSX, XLSB and XLS workbooks. Calamine reads the values, and a reader for each format adds their marks."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from citewell.errors import UnreadableFile
from citewell.formats import refusals
from citewell.formats.catalog import LIMITS, over_limit, require_within
from citewell.formats.draft import Draft
from citewell.formats.package import Part
from citewell.formats.sheets import xls, xlsb, xlsx
from citewell.formats.sheets.marks import Marks, Merge, report_hidden, write_marked
from citewell.formats.tables import require_cells_within, require_text_within


def read(data: bytes, draft: Draft) -> None:
    try:
        _read(data, draft)
    except PasswordError:
        raise refusals.password_protected() from None
    except CalamineError as error:
        if "limit exceeded" in str(error).lower():
            raise over_limit("max_sheet_area") from None
        raise


def _read(data: bytes, draft: Draft) -> None:
    marks_of: Callable[[str], Marks] | None = None
    with _as_far_as_possible(draft):
        marks_of = _marks_reader(data, draft)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        require_within("max_pages", len(workbook.sheet_names))
        listed = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for name in (sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible):
            sheet = workbook.get_sheet_by_name(name)
            if sheet.start is not None and draft.totals.cells + sheet.height * sheet.width > LIMITS["max_cells"]:
                require_cells_within(sheet.iter_rows(), draft.totals.cells)
            if sheet.start is not None and sheet.height * sheet.width > LIMITS["max_text_chars"] / 200:
                require_text_within(sheet.iter_rows())
            marks = Marks()
            with _as_far_as_possible(draft):
                marks = marks_of(name) if marks_of is not None else marks
            marks.merges += (Merge(*first, *last) for first, last in sheet.merged_cell_ranges or ())
            rows = enumerate(sheet.iter_rows() if sheet.start else ())
            write_marked(draft, name, rows, marks, sheet.start[1] if sheet.start else 0)
        report_hidden(draft, [sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible])


@contextmanager
def _as_far_as_possible(draft: Draft) -> Iterator[None]:
    """The values are worth having without their marks. If they are damaged too, Calamine says so."""
    try:
        yield
    except (UnreadableFile, MemoryError):
        raise
    except Exception:
        draft.warn("The cells' formats and comments could not be read, so numbers may lack their units.")


def _marks_reader(data: bytes, draft: Draft) -> Callable[[str], Marks]:
    if not data.startswith(b"PK"):
        return xls.Workbook(data, draft).marks
    main = Part.main(data)
    return (xlsb.Workbook if main.name.endswith(".bin") else xlsx.Workbook)(main, draft).marks
