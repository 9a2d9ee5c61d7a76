"""The PDFium functions that are called for every letter or object, declared to take plain addresses.

pypdfium2's own declarations check and wrap each pointer, which takes longer than the calls do.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Callable, Iterable
from ctypes import c_double, c_int, c_void_p
from typing import Any

from pypdfium2 import raw


def address(thing: Any) -> int:
    return ctypes.cast(thing, c_void_p).value or 0


def _declare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


_P = c_void_p
letter_box = _declare(raw.FPDFText_GetLooseCharBox, c_int, _P, c_int, _P)
letter_origin = _declare(raw.FPDFText_GetCharOrigin, c_int, _P, c_int, _P, _P)
letter_matrix = _declare(raw.FPDFText_GetMatrix, c_int, _P, c_int, _P)
letter_size = _declare(raw.FPDFText_GetFontSize, c_double, _P, c_int)
letter_object = _declare(raw.FPDFText_GetTextObject, _P, _P, c_int)
is_generated = _declare(raw.FPDFText_IsGenerated, c_int, _P, c_int)
font_of = _declare(raw.FPDFTextObj_GetFont, _P, _P)
render_mode = _declare(raw.FPDFTextObj_GetTextRenderMode, c_int, _P)
page_object = _declare(raw.FPDFPage_GetObject, _P, _P, c_int)
form_object = _declare(raw.FPDFFormObj_GetObject, _P, _P, ctypes.c_ulong)
object_type = _declare(raw.FPDFPageObj_GetType, c_int, _P)
object_bounds = _declare(raw.FPDFPageObj_GetBounds, c_int, _P, _P, _P, _P, _P)
object_matrix = _declare(raw.FPDFPageObj_GetMatrix, c_int, _P, _P)
fill_colour = _declare(raw.FPDFPageObj_GetFillColor, c_int, _P, _P, _P, _P, _P)
stroke_colour = _declare(raw.FPDFPageObj_GetStrokeColor, c_int, _P, _P, _P, _P, _P)
draw_mode = _declare(raw.FPDFPath_GetDrawMode, c_int, _P, _P, _P)
count_segments = _declare(raw.FPDFPath_CountSegments, c_int, _P)
path_segment = _declare(raw.FPDFPath_GetPathSegment, _P, _P, c_int)
segment_point = _declare(raw.FPDFPathSegment_GetPoint, c_int, _P, _P, _P)
count_marks = _declare(raw.FPDFPageObj_CountMarks, c_int, _P)
clip_of = _declare(raw.FPDFPageObj_GetClipPath, _P, _P)
count_clips = _declare(raw.FPDFClipPath_CountPaths, c_int, _P)
count_clip_segments = _declare(raw.FPDFClipPath_CountPathSegments, c_int, _P, c_int)
clip_segment = _declare(raw.FPDFClipPath_GetPathSegment, _P, _P, c_int, c_int)
set_active = _declare(raw.FPDFPageObj_SetIsActive, c_int, _P, c_int)
segment_type = _declare(raw.FPDFPathSegment_GetType, c_int, _P)
_TAKE_A_STRUCTURE = (letter_box, letter_matrix)


class Results:
    """Room for a function's numbers: pass `*at`, then read `values`."""

    def __init__(self, kind: Any, count: int) -> None:
        self.values = (kind * count)()
        self.at = tuple(ctypes.addressof(self.values) + index * ctypes.sizeof(kind) for index in range(count))


def numbers(function: Callable[..., Any], kind: str, width: int, count: int, *arguments: Iterable[int]) -> list[Any]:
    """Calls it `count` times with room for `width` numbers of an array's `kind`. Returns `width` arrays."""
    results = array(kind, bytes(array(kind).itemsize * width * count))
    first, step = results.buffer_info()[0], results.itemsize * width
    rooms = [range(first + offset, first + step * count, step) for offset in range(0, step, results.itemsize)]
    deque(map(function, *arguments, *(rooms[:1] if function in _TAKE_A_STRUCTURE else rooms)), 0)
    return [results[index::width] for index in range(width)]
