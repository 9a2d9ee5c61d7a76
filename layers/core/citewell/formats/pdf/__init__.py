"""PDF files, read as a person sees them.

`page` looks at each page and keeps its lines of text and its rules. The `layout` package does the rest.
"""

from collections import Counter, defaultdict
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats import ocr, refusals
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.layout.shapes import Box, Page
from citewell.formats.layout.writer import Writer
from citewell.formats.pdf.page import look_at

_DOTS_PER_POINT = 300 / 72
_SMALLEST_PICTURE = 4000
"""In square points: a line of text that is a third of a page wide."""


def read(data: bytes, draft: Draft) -> None:
    pages: list[Page] = []
    unread, damaged, blank = [], [], []
    with _open(data) as pdf:
        require_within("max_pages", len(pdf))
        for number in range(1, len(pdf) + 1):
            pages.append(Page())
            try:
                pages[-1], is_scan = look_at(pdf, number - 1)
                if is_scan and not ocr.is_available(draft):
                    unread.append(number)
                    pages[-1].pictures = []
                elif is_scan:
                    pages[-1] = _recognized(pdf, number - 1, pages[-1], draft)
                    if not (pages[-1].lines or pages[-1].asides):
                        blank.append(number)
            except pdfium.PdfiumError:
                damaged.append(number)
        has_attachments = pdf.count_attachments() > 0
    if len(damaged) == len(pages):
        raise refusals.corrupt_file("pdf")
    if len(unread) == len(pages):
        raise refusals.needs_ocr()
    Writer(draft, pages).write()
    ocr.report_unread(draft, "Page", unread)
    if damaged:
        draft.warnings.append(f"{ocr.listed('Page', damaged)} not read, because of damage to the file.")
    if blank:
        draft.warnings.append(f"{ocr.listed('Page', blank)} not read: OCR found no text there.")
    if has_attachments:
        draft.warnings.append("The files that are attached to the PDF were not read. Upload them on their own.")
    _report_left_out(pages, draft)


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise refusals.password_protected() from None
        raise
    pdf.init_forms()
    return pdf


def _recognized(pdf: pdfium.PdfDocument, index: int, page: Page, draft: Draft) -> Page:
    """What OCR finds, unless that is no more than the page's own text."""
    with closing(pdf[index]) as source:
        scale = min(_DOTS_PER_POINT, ocr.MAX_SIDE / max(source.get_size()))
        found = ocr.recognize(lambda: source.render(scale=scale).to_pil(), draft)
    page.pictures = []
    if found.length + sum(map(len, found.asides)) <= page.length:
        return page
    found.asides += page.asides
    return found


def _report_left_out(pages: list[Page], draft: Draft) -> None:
    """A picture in the same place on several pages is a logo or a background."""

    def place(box: Box) -> tuple[int, ...]:
        return tuple(map(round, box))

    counts = Counter(place(box) for page in pages for box in set(page.pictures))
    numbers = defaultdict(list)
    for number, page in enumerate(pages, 1):
        own = [box for box in page.pictures if counts[place(box)] < max(3, len(pages) / 2)]
        if any(box.width * box.height > _SMALLEST_PICTURE and min(box.width, box.height) > 8 for box in own):
            page.left_out.add("Any text inside a picture")
        for kind in sorted(page.left_out):
            numbers[kind].append(number)
    draft.warnings += [f"{kind} was left out, on {ocr.numbered('page', each)}." for kind, each in numbers.items()]
