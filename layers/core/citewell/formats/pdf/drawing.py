"""What a page draws besides text: rules, shading and pictures."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise, repeat
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats.layout.shapes import Box, Rule, Rules, Ruling
from citewell.formats.pdf import calls
from citewell.formats.pdf.words import Colour

_TEXT = raw.FPDF_PAGEOBJ_TEXT
_THIN = 2.6
_MAX_SEGMENTS = 5_000
_MAX_DEPTH = 15
_WHITE = 250

Point = tuple[float, float]


class Shape(NamedTuple):
    box: Box
    order: int
    """How many text objects were drawn before it."""
    fill: Colour | None
    """None for an outline or a picture."""


class Drawing:
    def __init__(self, page: pdfium.PdfPage, turn: int) -> None:
        self.shapes: list[Shape] = []
        self.pictures: list[Shape] = []
        self.texts: list[int] = []
        """The address of each text object, in the order of drawing."""
        self.veiled: set[int] = set()
        """Those in a group that is translucent, or may be in an optional layer."""
        self._turn = turn
        self._level: list[tuple[Rule, Colour]] = []
        self._upright: list[tuple[Rule, Colour]] = []
        self._numbers = calls.Results(ctypes.c_float, 6)
        self._flags = calls.Results(ctypes.c_int, 2)
        self._colour = calls.Results(ctypes.c_uint, 4)
        count = raw.FPDFPage_CountObjects(page)
        self._walk(list(map(calls.page_object, repeat(calls.address(page.raw)), range(count))), None, 0)

    def ruling(self) -> Ruling:
        shaded = [shape for shape in self.shapes if shape.fill and min(shape.fill[:3]) < _WHITE]
        # A table's narrow spacer cells are shaded like the rest of their row.
        shades = {shape.fill for shape in shaded if shape.fill and sum(shape.fill[:3]) > 3 * 170}
        level, upright = (
            Rules(rule for rule, colour in rules if colour not in shades and min(colour[:3]) < _WHITE and colour[3])
            for rules in (self._level, self._upright)
        )
        # The ends of a thick level line are no walls.
        upright = Rules(rule for rule in upright.all if rule.end - rule.start > _THIN + 1)
        tops = {(round(box.top), round(box.left), fill) for box, _, fill in shaded}
        bottoms = {(round(box.bottom), round(box.left), fill) for box, _, fill in shaded}
        bands = Rules(
            Rule(y, box.left - 2, box.right + 2)
            for box, _, fill in shaded
            for y, others in ((box.top, bottoms), (box.bottom, tops))
            if (round(y), round(box.left), fill) not in others
        )
        return Ruling(level, upright, bands)

    def _walk(self, objects: list[int], outer: pdfium.PdfMatrix | None, depth: int) -> None:
        kinds = list(map(calls.object_type, objects))
        done = 0
        for index in [index for index, kind in enumerate(kinds) if kind != _TEXT]:
            thing, kind = objects[index], kinds[index]
            self.texts += objects[done:index]
            done = index + 1
            if kind == raw.FPDF_PAGEOBJ_PATH:
                self._path(thing, outer)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(Shape(self._bounds(thing, outer), len(self.texts), None))
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                count = raw.FPDFFormObj_CountObjects(ctypes.cast(thing, raw.FPDF_PAGEOBJECT))
                inner = list(map(calls.form_object, repeat(thing), range(count)))
                first = len(self.texts)
                self._walk(inner, self._matrix(thing, outer), depth + 1)
                calls.fill_colour(thing, *self._colour.at)
                if self._colour.values[3] < 255 or calls.count_marks(thing):
                    self.veiled.update(self.texts[first:])
        self.texts += objects[done:]

    def _path(self, path: int, outer: pdfium.PdfMatrix | None) -> None:
        calls.draw_mode(path, *self._flags.at)
        is_filled, is_stroked = self._flags.values
        count = calls.count_segments(path)
        if is_filled:
            calls.fill_colour(path, *self._colour.at)
            fill = tuple(self._colour.values)
            outlines = self._outlines(path, outer) if 5 < count < _MAX_SEGMENTS else ()
            boxes = [self._around(outline) for outline in outlines] or [self._bounds(path, outer)]
            for box in self._sides(boxes, len(self.texts)) or boxes:
                if not self._add_rule(box, fill, _THIN):
                    self.shapes.append(Shape(box, len(self.texts), fill))
        if is_stroked and count < _MAX_SEGMENTS:
            calls.stroke_colour(path, *self._colour.at)
            stroke = tuple(self._colour.values)
            for outline in self._outlines(path, outer):
                for (start, _), (end, is_straight) in pairwise(outline):
                    if is_straight:
                        self._add_rule(self._around([(start, True), (end, True)]), stroke, 0.7)
                box = self._around(outline)
                if min(box.width, box.height) > _THIN:
                    self.shapes.append(Shape(box, len(self.texts), None))

    def _sides(self, boxes: list[Box], order: int) -> list[Box]:
        """A border can be drawn as the fill between two rectangles."""
        if len(boxes) != 2 or max(abs(one - other) for one, other in zip(*boxes, strict=True)) > _THIN:
            return []
        inner, outer = sorted(boxes, key=lambda box: box.width + box.height)
        self.shapes.append(Shape(outer, order, None))
        sides = {"left": inner.right, "top": inner.bottom, "right": inner.left, "bottom": inner.top}
        return [
            box for side, at in sides.items() if min((box := outer._replace(**{side: at})).width, box.height) > 0.05
        ]

    def _add_rule(self, box: Box, colour: Colour, thickness: float) -> bool:
        left, top, right, bottom = box
        if bottom - top <= min(thickness, right - left):
            self._level.append((Rule((top + bottom) / 2, left, right), colour))
        elif right - left <= thickness:
            self._upright.append((Rule((left + right) / 2, top, bottom), colour))
        else:
            return False
        return True

    def _outlines(self, path: int, outer: pdfium.PdfMatrix | None) -> Iterator[list[tuple[Point, bool]]]:
        """The points of each connected part, and whether a straight line leads to each."""
        matrix = self._matrix(path, outer)
        outline: list[tuple[Point, bool]] = []
        for segment in map(calls.path_segment, repeat(path), range(calls.count_segments(path))):
            kind = calls.segment_type(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO and outline:
                yield outline
                outline = []
            calls.segment_point(segment, *self._numbers.at[:2])
            outline.append((matrix.on_point(*self._numbers.values[:2]), kind == raw.FPDF_SEGMENT_LINETO))
        if outline:
            yield outline

    def _around(self, outline: list[tuple[Point, bool]]) -> Box:
        xs, ys = zip(*(point for point, _ in outline), strict=True)
        return Box.of((min(xs), min(ys), max(xs), max(ys)), self._turn)

    def _bounds(self, thing: int, outer: pdfium.PdfMatrix | None) -> Box:
        calls.object_bounds(thing, *self._numbers.at[:4])
        bounds = self._numbers.values[:4]
        west, south, east, north = outer.on_rect(*bounds) if outer else bounds
        return Box.of((west, south, east, north), self._turn)

    def _matrix(self, thing: int, outer: pdfium.PdfMatrix | None) -> pdfium.PdfMatrix:
        calls.object_matrix(thing, self._numbers.at[0])
        matrix = pdfium.PdfMatrix(*self._numbers.values)
        return matrix.multiply(outer) if outer else matrix
