"""Writing a slide's shapes in the order that a person reads them, whatever order they were drawn in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from citewell.formats import ocr
from citewell.formats.blocks import Block, Box, Grid, text_of, write_blocks
from citewell.formats.catalog import require_within
from citewell.formats.cells import kind
from citewell.formats.draft import Draft
from citewell.formats.field_names import share_of_names
from citewell.formats.passages import Place
from citewell.formats.pictures import note_picture

_OVERLAP = 0.25
"""Boxes are larger than their text, so this much of the smaller one may reach into its neighbour."""
_MAX_CUTS = 20
_SHORT_CHARS = 40


class Area(NamedTuple):
    left: float = 0
    top: float = 0
    right: float = 0
    bottom: float = 0


def scaled(area: Area, inner: Area, outer: Area) -> Area:
    """From a group's own coordinates, which span `inner`, to those around it, where it spans `outer`."""

    def moved(side: int) -> float:
        axis = side % 2
        size = inner[axis + 2] - inner[axis]
        return outer[axis] + (area[side] - inner[axis]) * ((outer[axis + 2] - outer[axis]) / size if size else 1)

    return Area(*map(moved, range(4)))


class Shape(NamedTuple):
    area: Area
    blocks: Sequence[Block]


@dataclass
class Slide:
    title: str = ""
    shapes: list[Shape] = field(default_factory=list)
    pictures: list[Callable[[], bytes]] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    """Of its pictures."""
    notes: str = ""
    comments: list[Block] = field(default_factory=list)
    hidden: bool = False


def write_slides(draft: Draft, slides: Iterator[Slide]) -> None:
    unread, hidden = [], []
    for number, slide in enumerate(slides, 1):
        require_within("max_pages", number)
        if slide.hidden:
            hidden.append(number)
            continue
        draft.turn_to(Place(slide=number))
        written = len(draft)
        draft.heading(slide.title, is_title=number == 1)
        for shape in _in_reading_order([shape for shape in slide.shapes if text_of(shape.blocks)]):
            write_blocks(draft, shape.blocks, as_lines=True)
        if len(draft) > written:
            for picture in slide.pictures:
                note_picture(draft, picture())
        elif not ocr.write_pictures(draft, [picture() for picture in slide.pictures]):
            unread.append(number)
        for description in slide.descriptions:
            # Programs put the file's name where a description is missing.
            draft.paragraph(description if " " in description else "")
        draft.paragraph(slide.notes and f"Notes: {slide.notes}")
        write_blocks(draft, slide.comments)
    if hidden:
        draft.warnings.append(f"{ocr.listed('Slide', hidden)} left out, being hidden.")
    ocr.report_unread(draft, "Slide", unread)


def _in_reading_order(shapes: list[Shape], cuts: int = 0) -> Iterator[Shape]:
    """Cuts the slide into rows and the rows into columns. Rows whose columns line up may be read down instead."""
    rows = _bands(shapes, 1)
    if cuts > _MAX_CUTS or (len(rows) < 2 and len(_bands(shapes, 0)) < 2):
        yield from sorted(shapes, key=lambda shape: (shape.area.top, shape.area.left))
        return
    if table := _as_table(rows):
        yield from table
        return
    for width, alike in groupby(rows, lambda row: len(_bands(row, 0))):
        parts = list(alike)
        columns = _bands([shape for row in parts for shape in row], 0)
        if width > 1 and len(columns) == width and (len(parts) == 1 or _reads_down(parts, columns)):
            parts = columns
        for part in parts:
            yield from _in_reading_order(part, cuts + 1)


def _as_table(rows: list[list[Shape]]) -> list[Shape] | None:
    """Short boxes in even rows and columns, with labels down the left and figures beside them, are one table."""
    texts = {id(shape): text_of(shape.blocks) for row in rows for shape in row}
    if len(rows) < 3 or any(len(text) > _SHORT_CHARS or "\n" in text for text in texts.values()):
        return None
    columns = _bands([shape for row in rows for shape in row], 0)
    if len(columns) < 3 or any(len(row) != len(columns) for row in rows[1:]) or len(rows[0]) < len(columns) - 1:
        return None
    place = {id(shape): at for at, column in enumerate(columns) for shape in column}
    cells = [{place[id(shape)]: shape.blocks for shape in row} for row in rows]
    figures = [kind(texts[id(shape)]) in ("number", "tick") for row in rows[1:] for shape in row if place[id(shape)]]
    is_labelled = not any(kind(texts[id(shape)]) == "number" for shape in (*columns[0], *rows[0]))
    if list(map(len, cells)) != list(map(len, rows)) or not is_labelled or sum(figures) < len(figures) / 2:
        return None
    boxes = [[Box(row.get(at, ())) for at in range(len(columns))] for row in cells]
    return [Shape(rows[0][0].area, [Grid(boxes, has_header=True)])]


def _bands(shapes: list[Shape], axis: int) -> list[list[Shape]]:
    """Groups with clear space between them: columns along axis 0, and rows along axis 1."""
    bands: list[list[Shape]] = []
    end = size = 0.0
    for shape in sorted(shapes, key=lambda shape: shape.area[axis]):
        start, stop = shape.area[axis], shape.area[axis + 2]
        if not bands or end - start < _OVERLAP * min(size, stop - start):
            bands.append([])
            end, size = stop, stop - start
        bands[-1].append(shape)
        end, size = max(end, stop), min(size, stop - start)
    return bands


def _reads_down(rows: list[list[Shape]], columns: list[list[Shape]]) -> bool:
    """A value follows its label, whether it stands below it or beside it."""
    top, left = ([text_of(shape.blocks) for shape in band] for band in (rows[0], columns[0]))
    has_figures = [any(kind(text) in ("number", "date", "tick") for text in band) for band in (top, left)]
    if has_figures[0] != has_figures[1]:
        return has_figures[1]
    if all(text.endswith(":") for text in top) or (len(rows) == 2 < len(columns)):
        return True
    if share_of_names(left) > max(0.5, share_of_names(top)):
        return False
    if len(columns) == 2 < len(rows) and max(map(len, left)) < _SHORT_CHARS and max(map(len, top)) >= _SHORT_CHARS:
        return False
    has_captions = len(rows) == 2 and max(map(len, top)) < _SHORT_CHARS <= max(map(len, left))
    return has_captions or _gap(rows, 1) <= _gap(columns, 0)


def _gap(bands: list[list[Shape]], axis: int) -> float:
    return max(
        min(shape.area[axis] for shape in after) - max(shape.area[axis + 2] for shape in before)
        for before, after in pairwise(bands)
    )
