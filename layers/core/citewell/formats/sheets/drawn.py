"""What is drawn over a sheet of an XLSX or XLSB file: text boxes, charts' titles, pictures and check boxes."""

import html
import re

from citewell.formats import drawing
from citewell.formats.draft import Draft
from citewell.formats.package import Part, attribute
from citewell.formats.pictures import OBJECTS, note_picture
from citewell.formats.sheets.marks import Mark, Marks
from citewell.formats.symbols import box

# These parts are often not well-formed XML.
_SHAPE = re.compile(r"<\w+:shape .*?</\w+:shape>", re.DOTALL)
_CONTROL = re.compile(
    r'ObjectType="(?:Checkbox|Radio)".*?Anchor>\s*(\d{1,5}),\s*\d+,\s*(\d+),\s*\d+,\s*\d+,\s*\d+,\s*(\d+)', re.DOTALL
)
_LABEL = re.compile(r"<\w+:textbox\b.*</\w+:textbox>", re.DOTALL)


def add_drawn(sheet: Part, marks: Marks, draft: Draft) -> None:
    for part in sheet.related("drawing"):
        for shape in part.root.iter("{*}sp"):
            is_shown = attribute(shape.find("*/{*}cNvPr"), "hidden") not in ("1", "true")
            if is_shown and (body := shape.find("{*}txBody")) is not None:
                marks.asides += drawing.text_body(body, part, draft)
        # A chart's values are in the cells already.
        for chart in part.related("chart") + part.related("diagramData"):
            marks.asides += drawing.labels(chart, draft)
        for picture in part.related("image"):
            note_picture(draft, picture.data)
    if sheet.related("oleObject") or sheet.related("package"):
        draft.warn(OBJECTS)
    for part in sheet.related("vmlDrawing"):
        for shape in _SHAPE.findall(part.data.decode(errors="replace")):
            if anchor := _CONTROL.search(shape):
                label = html.unescape(re.sub(r"<[^>]*>", "", "".join(_LABEL.findall(shape))))
                row, column = (int(anchor[2]) + int(anchor[3])) // 2, int(anchor[1])
                earlier = marks.cells[row].get(column, Mark()).control
                marks.change(row, column, control=f"{earlier} {box(bool(re.search(r'Checked(>1|/>)', shape)))} {label}")
