"""Text that a page has and a person does not see.

It can be white on white, unpainted, covered, clipped away, in a layer that is off, or too small for any eye. Cheap
signs pick out the words that may be so. Then the page is drawn with and without them, and the two are compared.
"""

import ctypes
from collections.abc import Iterator
from itertools import count, pairwise
from operator import attrgetter

import pypdfium2 as pdfium
from PIL import Image, ImageChops
from pypdfium2 import raw

from citewell.formats.layout.shapes import Box, Sorted
from citewell.formats.pdf import calls
from citewell.formats.pdf.drawing import Drawing
from citewell.formats.pdf.words import SLANTING, Colour, Letters, Word

_SMALLEST_SIZE = 1.6
_FAINTEST = 14
"""The least difference in a colour, of 255, that counts as ink."""
_DRAWN_SIDE = 1200
_MAX_COMPARISONS = 2_000_000


def unseen_words(page: pdfium.PdfPage, letters: Letters, words: list[Word], drawing: Drawing, turn: int) -> set[int]:
    """Each by its `start`."""
    frames = [Box.of(page.get_bbox(), each) for each in range(SLANTING + 1)]
    # A page can be stored at any scale, so small is measured against it.
    smallest = _SMALLEST_SIZE * min(1, max(frames[0].width, frames[0].height) / 600)
    left, top, right, bottom = frames[turn]
    at_edges = (
        word for word in words if not (left < word.left < right and top < word.base < bottom) or word.style.turn != turn
    )
    outside = {word.start for word in at_edges if not _is_within(word, frames[word.style.turn])}
    tiny = {word.start for word in words if word.style.size < smallest}
    within = [word for word in words if word.start not in outside] if outside else words
    # Lines that run off the page were badly printed, not hidden.
    is_overfull = outside and any(
        (before.start in outside) != (word.start in outside) and word.follows_space for before, word in pairwise(words)
    )
    outside, words = tiny if is_overfull else tiny | outside, within
    doubted = {word.start: word for word in _doubted(words, drawing, turn)}
    if not doubted:
        return outside
    # PDFium lists only the first of two copies of a text, and the second may be the one that is seen.
    copies = set(drawing.texts) - letters.objects(0, len(letters.text))
    ink = _ink_of(page, copies.union(*(letters.objects(word.start, word.end) for word in doubted.values())))
    unseen = {start for start, word in doubted.items() if not _has_ink(word, ink, frames[turn], turn)}
    for picture, _, _ in drawing.pictures if unseen else ():
        # OCR lays the words of a scan over it, or under it.
        inside = {word.start for word in words if picture.holds(*word.centre)}
        if len(inside & unseen) > 0.7 * len(inside) and (len(inside) > 5 or picture.width > frames[turn].width / 2):
            unseen -= inside
    return unseen | outside


def _is_within(word: Word, frame: Box) -> bool:
    return word.right > frame.left and word.left < frame.right and frame.top < word.base < frame.bottom + 5


def _doubted(words: list[Word], drawing: Drawing, turn: int) -> Iterator[Word]:
    styles = set({id(word.style): word.style for word in words}.values())
    faint = {style for style in styles if style.colour[3] < 40 or min(style.colour[:3]) > 220}
    yield from (word for word in words if word.style in faint) if faint else ()
    yield from (word for word in words if word.drawn_by in drawing.veiled) if drawing.veiled else ()
    yield from _set_apart(words)
    inks = {style.colour for style in styles}
    covers = [*drawing.pictures, *(shape for shape in drawing.shapes if shape.fill)]
    by_base = Sorted((word for word in (words if covers else ()) if word.style.turn == turn), attrgetter("base"))
    left = _MAX_COMPARISONS
    drawn = dict(zip(drawing.texts[: max((shape.order for shape in covers), default=0)], count(), strict=False))
    for box, order, fill in covers:
        alike = [ink for ink in inks if fill and _is_alike(ink, fill)]
        nearby = by_base.between(box.top, box.bottom + 3) if alike or order else ()
        if (left := left - len(nearby)) < 0:
            break
        for word in nearby:
            if box.left < (word.left + word.right) / 2 < box.right and (
                drawn.get(word.drawn_by, order) < order or word.style.colour in alike
            ):
                yield word


def _is_alike(first: Colour, second: Colour) -> bool:
    return all(abs(one - other) < 3 * _FAINTEST for one, other in zip(first[:3], second[:3], strict=True))


def _set_apart(words: list[Word]) -> Iterator[Word]:
    """Those in an optional layer or behind a small window. One word speaks for the rest of its line."""
    base, end, is_doubted = 0.0, 0.0, False
    for word in words:
        if word.base != base or not -1 < word.left - end < word.style.size:
            is_doubted = _is_optional(word.drawn_by) or _is_clipped(word)
        base, end = word.base, word.right
        if is_doubted:
            yield word


def _is_optional(thing: int) -> bool:
    name, length = (ctypes.c_ushort * 4)(), ctypes.c_ulong()
    for index in range(calls.count_marks(thing)):
        mark = raw.FPDFPageObj_GetMark(ctypes.cast(thing, raw.FPDF_PAGEOBJECT), index)
        if raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length) and name[:3] == [79, 67, 0]:
            return True
    return False


def _is_clipped(word: Word) -> bool:
    clip = calls.clip_of(word.drawn_by)
    last = calls.count_clips(clip) - 1
    if last < 0 or calls.count_clip_segments(clip, last) > 5:
        return False
    corners = calls.Results(ctypes.c_float, 4)
    for corner in (0, 2):
        calls.segment_point(calls.clip_segment(clip, last, corner), *corners.at[corner : corner + 2])
    west, south, east, north = corners.values
    return not Box.of((west, south, east, north), word.style.turn).holds(*word.centre)


def _ink_of(page: pdfium.PdfPage, things: set[int]) -> Image.Image:
    """How much those objects change the page's look. The page is turned so that its text is upright."""

    def draw() -> Image.Image:
        scale = _DRAWN_SIDE / max(page.get_size())
        picture: Image.Image = page.render(scale=scale, draw_annots=False, may_draw_forms=False).to_pil()
        return picture.convert("RGB")

    whole = draw()
    for thing in things:
        calls.set_active(thing, False)
    without = draw()
    for thing in things:
        calls.set_active(thing, True)
    red, green, blue = ImageChops.difference(whole, without).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda value: value >= _FAINTEST)


def _has_ink(word: Word, ink: Image.Image, frame: Box, turn: int) -> bool:
    if word.style.turn == SLANTING:
        return word.style.colour[3] > 0
    box, scale = word.box.turned(turn - word.style.turn), ink.width / frame.width
    left, right = ((x - frame.left) * scale for x in (box.left, box.right))
    top, bottom = ((y - frame.top) * scale for y in (box.top, box.bottom))
    inked = ink.crop((int(max(left, 0)), int(max(top, 0)), int(min(right, ink.width)) + 1, int(bottom) + 1)).getbbox()
    # A sliver is what a window of one pixel lets through.
    return inked is not None and (len(word.text) < 3 or inked[2] - inked[0] > 0.25 * (right - left))
