"""A look at a few pages of a PDF, in about a fiftieth of the time that reading it takes."""

from contextlib import closing

import pypdfium2 as pdfium

from citewell.formats import refusals
from citewell.formats.isolation import Skim

_OPENING_PAGES, _SAMPLED_PAGES = 3, 6
_MAX_PAGE_CHARS = 20_000


def skim(data: bytes) -> Skim:
    try:
        with pdfium.PdfDocument(data) as pdf:
            opening, rest = range(len(pdf))[:_OPENING_PAGES], range(len(pdf))[_OPENING_PAGES:]
            step = len(rest) // _SAMPLED_PAGES + 1
            return Skim(pages=len(pdf), opening=_text(pdf, opening), sample=_text(pdf, rest[step // 2 :: step]))
    except pdfium.PdfiumError:
        raise refusals.corrupt_file("pdf") from None


def _text(pdf: pdfium.PdfDocument, indexes: range) -> str:
    texts = []
    for index in indexes:
        with closing(pdf[index]) as page:
            texts.append(page.get_textpage().get_text_range()[:_MAX_PAGE_CHARS])
    return "\n".join(texts)
