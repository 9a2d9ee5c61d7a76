"""PDF files: paragraphs, headings and tables page by page, with OCR for pages that are scans."""

import math
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats import ocr, refusals
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.passages import Place
from citewell.formats.pdf_runs import Run, page_runs
from citewell.formats.pdf_writer import PageWriter

_STAMP_CHARS = 200
"""A scan may carry this much real text, such as a page number or a scanner's stamp."""
_OUTLINED_LETTERS = 100
_DOTS_PER_POINT = 300 / 72


def read(data: bytes, draft: Draft) -> None:
    pages: list[list[Run]] = []
    scans: dict[int, str] = {}
    unread, damaged = [], []
    with _open(data) as pdf:
        require_within("max_pages", len(pdf))
        for number in range(1, len(pdf) + 1):
            pages.append([])
            try:
                with closing(_page(pdf, number)) as page:
                    pages[-1] = page_runs(page)
                    if not _is_scan(page, pages[-1]):
                        continue
                    if ocr.is_available(draft):
                        scans[number] = _recognize(page, draft)
                    else:
                        unread.append(number)
            except pdfium.PdfiumError:
                damaged.append(number)
    if len(damaged) == len(pages):
        raise refusals.corrupt_file("pdf")
    if len(unread) == len(pages):
        raise refusals.needs_ocr()
    writer = PageWriter(draft, pages)
    for number, runs in enumerate(pages, 1):
        draft.turn_to(Place(page=number))
        if len(scans.get(number, "").strip()) > sum(len(run.text) for run in runs):
            draft.paragraphs(scans[number])
        else:
            writer.write(runs, is_first=number == 1)
    ocr.report_unread(draft, "Page", unread)
    if damaged:
        draft.warnings.append(f"{ocr.listed('Page', damaged)} not read, because of damage to the file.")
    if blank := [number for number, text in scans.items() if not text.strip() and not pages[number - 1]]:
        draft.warnings.append(f"{ocr.listed('Page', blank)} not read: OCR found no text there.")


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise refusals.password_protected() from None
        raise


def _page(pdf: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """Flattening makes what was typed into a form, or onto the page, a part of its text."""
    page = pdf[number - 1]
    if raw.FPDFPage_GetAnnotCount(page) and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        return pdf[number - 1]
    return page


def _is_scan(page: pdfium.PdfPage, runs: list[Run]) -> bool:
    """It shows something, but its text is in an image, in outlines, or in a font that names no letters."""
    if sum(len(run.text) for run in runs) > _STAMP_CHARS:
        return False
    shown = list(page.get_objects())
    images = [each.get_bounds() for each in shown if each.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not runs:
        return bool(images) or len(shown) > _OUTLINED_LETTERS or bool(page.get_textpage().get_text_range().strip())
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return bool(covered > 0.5 * math.prod(page.get_size()))


def _recognize(page: pdfium.PdfPage, draft: Draft) -> str:
    scale = min(_DOTS_PER_POINT, ocr.MAX_SIDE / max(page.get_size()))
    return ocr.recognize(lambda: page.render(scale=scale).to_pil(), draft)
