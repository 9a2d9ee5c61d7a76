"""PowerPoint decks: each slide's title, shapes, tables, charts, diagrams and speaker notes."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from pptx.package import Package
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.shapes.picture import Picture

from citewell.formats import ocr
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.package import Element, attribute, parse_xml
from citewell.formats.passages import Place
from citewell.formats.tables import write_table


def read(data: bytes, draft: Draft) -> None:
    deck: Any = Package.open(io.BytesIO(data)).main_document_part.presentation
    require_within("max_pages", len(deck.slides))
    unread = []
    for number, slide in enumerate(deck.slides, 1):
        draft.turn_to(Place(slide=number))
        written = len(draft)
        title = slide.shapes.title
        if title is not None and title.has_text_frame:
            draft.heading(title.text_frame.text, is_title=number == 1)
        shapes = [shape for shape in _in_reading_order(slide.shapes) if shape != title]
        for shape in shapes:
            _write_shape(shape, draft)
        pictures = [shape for shape in shapes if isinstance(shape, Picture)]
        if len(draft) == written and not ocr.write_pictures(draft, _images(pictures)):
            unread.append(number)
        for picture in pictures:
            # Programs put the file's name where a description is missing.
            description = picture.element.xpath("string(.//p:cNvPr/@descr)")
            draft.paragraph(description if " " in description else "")
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text.strip():
            draft.paragraph(f"Notes: {notes.text}")
    ocr.report_unread(draft, "Slide", unread)


def _in_reading_order(shapes: Iterable[Any]) -> Iterator[Any]:
    """The order of the file, which is also what a screen reader follows."""
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _in_reading_order(shape.shapes)
        else:
            yield shape


def _images(pictures: list[Any]) -> list[bytes]:
    return [picture.image.blob for picture in pictures if picture.element.blip_rId]


def _write_shape(shape: Any, draft: Draft) -> None:
    if shape.has_text_frame:
        if not shape.element.xpath(".//p:ph[@type='sldNum']"):
            draft.paragraph("\n".join(line for line in shape.text_frame.text.split("\n") if line.strip()))
    elif isinstance(shape, GraphicFrame) and shape.has_table:
        write_table(draft, _grid(shape.table), has_header=shape.table.first_row)
    elif isinstance(shape, GraphicFrame) and shape.has_chart:
        _write_chart(parse_xml(shape.chart_part.blob), draft)
    else:
        for diagram in shape.element.iter("{*}relIds"):
            _write_labels(parse_xml(shape.part.related_part(attribute(diagram, "dm")).blob), draft)


def _grid(table: Any) -> Iterator[list[str]]:
    above: list[str] = []
    for row in table.rows:
        cells = row._tr.tc_lst
        above = [above[index] if cell.vMerge and above[index:] else cell.text for index, cell in enumerate(cells)]
        yield above


def _write_labels(root: Element, draft: Draft) -> None:
    lines = ("".join(run.text or "" for run in line.iter("{*}t")) for line in root.iter("{*}p"))
    draft.paragraph("\n".join(filter(None, lines)))


def _write_chart(chart: Element, draft: Draft) -> None:
    """From the values cached in the chart, which every kind of chart stores alike."""

    def points(series: Element, *names: str) -> dict[str | None, str]:
        found = (point for name in names for point in series.findall(f"{{*}}{name}//{{*}}pt"))
        return {point.get("idx"): point.findtext("{*}v") or "" for point in found}

    _write_labels(chart, draft)
    series = list(chart.iter("{*}ser"))
    categories = {index: name for each in series for index, name in points(each, "cat", "xVal").items()}
    values = [points(each, "val", "yVal") for each in series]
    header = ["", *(each.findtext("{*}tx//{*}v") or "" for each in series)]
    rows = ([name, *(column.get(index, "") for column in values)] for index, name in categories.items())
    write_table(draft, [header, *rows], has_header=any(header))
