"""OpenDocument spreadsheets (ODS), a row at a time."""

import re
from dataclasses import dataclass, field

from lxml import etree

from citewell.formats.blocks import Paragraph, text_of
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.inline import PLAIN
from citewell.formats.number_formats import formatted
from citewell.formats.opendocument.content import CONTENT, Content, repeats
from citewell.formats.package import Element, attribute, integer, local_name, open_package
from citewell.formats.sheets.marks import Marks, Merge, report_hidden, write_marked
from citewell.formats.symbols import is_symbol_font

_OFFICE, _TABLE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table"))
_PARTS = ("{*}automatic-styles", "{*}forms", "{*}shapes", "{*}table-column", "{*}table-row", "{*}table")
_SHOWN_NUMBER = re.compile(r"(\D*?)([.,]?\d(?:[\d.,'’\s]*\d)?)(\D.*)?", re.DOTALL)
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+)")
_MAX_COLUMNS = 16_384


@dataclass
class _Sheet:
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    column_styles: list[str | None] = field(default_factory=list)
    height: int = 0
    area: int = 0
    cells: int = 0


def read(data: bytes, draft: Draft) -> None:
    hidden, count = [], 0
    with open_package(data) as package, package.open(CONTENT) as xml:
        content, sheet = Content(package, draft), _Sheet()
        options = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
        for _, element in etree.iterparse(xml, tag=_PARTS, **options):
            match local_name(element):
                case "automatic-styles":
                    content.styles.add(element)
                case "forms":
                    content.add_controls(element.getparent())
                case "shapes":
                    sheet.marks.asides += _drawn(element, content)
                case "table-column":
                    _add_columns(element, sheet)
                case "table-row":
                    _add_row(element, sheet, content, draft)
                    element.clear()
                case _:
                    require_within("max_pages", count := count + 1)
                    name = attribute(element, "name") or ""
                    if content.styles.option(attribute(element, "style-name"), "display") == "false":
                        hidden.append(name)
                    else:
                        write_marked(draft, name, sheet.rows, sheet.marks, 0)
                    sheet = _Sheet()
                    element.clear()
    report_hidden(draft, hidden)


def _drawn(shapes: Element | list[Element], content: Content) -> list[Paragraph]:
    """A chart's values are in the cells already."""
    return [block for block in content.blocks(shapes) if isinstance(block, Paragraph)]


def _is_hidden(element: Element) -> bool:
    parent = element.getparent()
    return element.get(f"{_TABLE}visibility") == "collapse" and not str(parent is not None and parent.tag).endswith(
        "-group"
    )


def _add_columns(element: Element, sheet: _Sheet) -> None:
    columns = range(len(sheet.column_styles), min(len(sheet.column_styles) + repeats(element, "columns"), _MAX_COLUMNS))
    sheet.column_styles += [attribute(element, "default-cell-style-name")] * len(columns)
    sheet.marks.hidden_columns.update(columns if _is_hidden(element) else ())


def _add_row(element: Element, sheet: _Sheet, content: Content, draft: Draft) -> None:
    numbers = range(sheet.height, sheet.height + repeats(element, "rows"))
    sheet.height = numbers.stop
    row: list[str] = []
    column = 0
    for cell in element:
        columns = range(column, min(column + repeats(cell, "columns"), _MAX_COLUMNS))
        column = columns.stop
        if columns and (len(cell) or cell.get(f"{_TABLE}formula") or cell.get(f"{_OFFICE}value-type")):
            sheet.cells += len(columns) * len(numbers)
            require_within("max_cells", draft.totals.cells + sheet.cells)
            row += [""] * (columns.start - len(row)) + [_cell(cell, numbers, columns, sheet, content, draft)] * len(
                columns
            )
    if row:
        sheet.area += len(row) * len(numbers)
        require_within("max_sheet_area", sheet.area)
        sheet.rows += ((number, row) for number in numbers)
    if _is_hidden(element) and len(numbers) < _MAX_COLUMNS:
        sheet.marks.hidden_rows.update(numbers)


def _cell(cell: Element, rows: range, columns: range, sheet: _Sheet, content: Content, draft: Draft) -> str:
    marks, place = sheet.marks, (rows.start, columns.start)
    default = sheet.column_styles[columns.start] if columns.start < len(sheet.column_styles) else None
    look = content.styles.look(cell.get(f"{_TABLE}style-name", default), PLAIN)
    if (
        len(cell) == 1
        and not len(cell[0])
        and str(cell[0].tag).endswith("}p")
        and not (look.struck or look.shift or is_symbol_font(look.font))
    ):
        text = cell[0].text or ""
    else:
        lines = [child for child in cell if local_name(child) in ("p", "h", "list", "control")]
        text = text_of(content.blocks(lines, look))
        marks.asides += _drawn(
            [child for child in cell if child not in lines and local_name(child) != "annotation"], content
        )
        for note in cell.iterfind("{*}annotation"):
            marks.add_comment(*place, note.findtext("{*}creator"), text_of(content.blocks(note)))
    across, down = (integer(cell.get(f"{_TABLE}number-{side}-spanned"), 1) for side in ("columns", "rows"))
    if across * down > 1:
        marks.merges.append(Merge(*place, rows.start + down - 1, columns.start + across - 1))
    for column in columns if look.bold else ():
        marks.change(rows.start, column, look=PLAIN._replace(bold=True))
    if (formula := cell.get(f"{_TABLE}formula")) and not len(cell) and not cell.get(f"{_OFFICE}value-type"):
        marks.add_unsaved(*place, re.sub(r"^\w*:?=|\[\.|\]|(?<=:)\.", "", formula), draft)
    return text if len(cell) and not text else _typed(cell, text)


def _typed(cell: Element, text: str) -> str:
    """The text that was last shown is rounded, and spelled for one country. It only lends the value its unit."""
    match cell.get(f"{_OFFICE}value-type"):
        case "date":
            return cell.get(f"{_OFFICE}date-value", text)[:19].replace("T", " ").removesuffix(" 00:00:00")
        case "time" if found := _DURATION.match(cell.get(f"{_OFFICE}time-value", "")):
            return f"{found[1]}{int(found[2]):02}:{int(found[3]):02}:{int(found[4]):02}"
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value", text).upper()
        case "percentage":
            return formatted(cell.get(f"{_OFFICE}value", text), "0%")
        case "float" | "currency" if (value := cell.get(f"{_OFFICE}value", text)) != text:
            return _with_unit(value, text, cell.get(f"{_OFFICE}currency", ""))
    return text or cell.get(f"{_OFFICE}string-value", "")


def _with_unit(value: str, text: str, currency: str) -> str:
    shown = _SHOWN_NUMBER.fullmatch(text)
    if not text or re.search(r"\d(E[-+]|/)\d", text) or text.startswith("##"):
        return formatted(value, f'General" {currency}"')
    digits, plain = re.sub(r"\D", "", shown[2]) if shown else "", formatted(value, "General")
    if shown is None or re.match(r"0\d", shown[2]) or re.match(r"[-) ]+\d", shown[3] or ""):
        return plain if text.strip(" -–") == "" else text
    # Figures that are shown in thousands, before a "k", stay as they are shown.
    whole = plain.lstrip("-").partition(".")[0]
    if (
        re.search(r"[^\W\d]", shown[3] or "")
        and len(re.sub(r"[.,]\d{1,2}$|\D", "", shown[2])) < len(whole) - 1
        and digits
    ):
        return text
    return formatted(value, f'"{shown[1].replace("-", "")}"General"{shown[3] or ""}"')
