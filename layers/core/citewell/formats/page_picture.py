"""A page of a PDF as a picture, with boxes around a quote. It runs in a worker, as all reading of files does."""

import base64
import io
from collections.abc import Iterator
from ctypes import byref, c_int
from functools import cache

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.errors import UnreadableFile
from citewell.formats.isolation import PageOrder
from citewell.formats.marking import Span, find_quote
from citewell.shapes.pages import Box, PagePicture

_LONG_SIDE = 2200
"""In pixels: 200 to the inch, on letter paper."""
_GRID = 10_000
_SIGNS = "$€£¥%()-−–.,;:!?\"'“”‘’"


class _Characters:
    """The page's text, and where each character is as the page is shown."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page, self._text = page, page.get_textpage()
        codes = (raw.FPDFText_GetUnicode(self._text, index) for index in range(self._text.count_chars()))
        self.text = "".join(chr(code) if code <= 0x10FFFF else " " for code in codes)
        self.box = cache(self._box)
        steps = [(self.box(at), self.box(at + 1)) for at in range(0, len(self.text) - 1, len(self.text) // 40 + 1)]
        self._is_sideways = sum(abs(a.top - b.top) > abs(a.left - b.left) for a, b in steps) > len(steps) / 2

    def _box(self, index: int) -> Box:
        left, bottom, right, top = self._text.get_charbox(index, loose=True)
        (x1, y1), (x2, y2) = self._shown(left, top), self._shown(right, bottom)
        return Box(left=min(x1, x2), top=min(y1, y2), right=max(x1, x2), bottom=max(y1, y2))

    def _shown(self, x: float, y: float) -> tuple[float, float]:
        across, down = c_int(), c_int()
        raw.FPDF_PageToDevice(self._page, 0, 0, _GRID, _GRID, 0, x, y, byref(across), byref(down))
        return across.value / _GRID, down.value / _GRID

    def height(self, index: int) -> tuple[float, float]:
        box = self.box(index)
        return (box.left, box.right) if self._is_sideways else (box.top, box.bottom)

    def boxes(self, span: Span) -> Iterator[Box]:
        """One for each line of it, with the signs that cling to its ends."""
        start, end = len(self.text[: span[0]].rstrip(_SIGNS)), len(self.text) - len(self.text[span[1] :].lstrip(_SIGNS))
        lines: list[list[int]] = []
        for index in (index for index in range(start, end) if not self.text[index].isspace()):
            top, bottom = self.height(lines[-1][-1]) if lines else (0, 0)
            if not top <= sum(self.height(index)) / 2 <= bottom or not lines:
                lines.append([])
            lines[-1].append(index)
        for line in lines:
            boxes = [self.box(index) for index in line]
            yield Box(
                left=min(box.left for box in boxes),
                top=min(box.top for box in boxes),
                right=max(box.right for box in boxes),
                bottom=max(box.bottom for box in boxes),
            )


def draw_page(data: bytes, order: PageOrder) -> PagePicture:
    try:
        with pdfium.PdfDocument(data) as pdf:
            if order.number > len(pdf):
                raise UnreadableFile(f"The file has no page {order.number}. Its last is {len(pdf)}.", code="not_found")
            pdf.init_forms()
            return _drawn(pdf[order.number - 1], order, len(pdf))
    except pdfium.PdfiumError:
        raise UnreadableFile("The page is damaged.", code="corrupt_file") from None


def _drawn(page: pdfium.PdfPage, order: PageOrder, pages: int) -> PagePicture:
    image = page.render(scale=_LONG_SIDE / max(page.get_size())).to_pil()
    image.save(encoded := io.BytesIO(), "WEBP", quality=80, method=0)
    characters = _Characters(page)
    marks = find_quote(characters.text, characters.height, order.text, order.quote)
    return PagePicture(
        page=order.number,
        pages=pages,
        media_type="image/webp",
        data=base64.b64encode(encoded.getvalue()).decode(),
        width=image.width,
        height=image.height,
        marks=[box for span in marks.spans for box in characters.boxes(span)],
        share_marked=round(marks.share, 2),
    )
