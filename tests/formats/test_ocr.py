import cmath
import io
import math

import pytest
from PIL import Image

from citewell.errors import Unavailable
from citewell.formats.catalog import formats, tesseract_available
from citewell.formats.layout.scans import Scan, ScannedWord, as_reply
from citewell.formats.reader import read_document
from tests.formats.samples import passage_with, pdf_of, picture, refusal, saved

SCAN = picture("Invoice number 4821 is overdue")


@pytest.mark.skipif(not tesseract_available(), reason="needs Tesseract")
def test_tesseract_reads_dark_text_on_a_transparent_background():
    image = picture("Invoice number 4821 is overdue", "RGBA", (0, 0, 0, 0))
    assert read_document(saved(image, "PNG"), "a.png").text == "Invoice number 4821 is overdue"


def test_the_vision_model_gets_only_the_scanned_pages():
    seen = []

    def vision(_, image):
        seen.append(Image.open(io.BytesIO(image)).format)
        return "Scanned words."

    document = read_document(pdf_of("Typed words.", SCAN, ""), "a.pdf", vision)
    assert (seen, document.warnings) == (["JPEG"], [])
    assert passage_with(document, "Scanned words.").page == 2


def test_each_page_of_a_tiff_is_read():
    replies = iter(["First.", "Second."])
    document = read_document(saved(SCAN, "TIFF", save_all=True, append_images=[SCAN]), "fax", lambda *_: next(replies))
    assert passage_with(document, "Second.").page == 2


@pytest.mark.parametrize("error", [Unavailable("The model is busy."), KeyError("any")])
def test_a_failure_of_the_vision_model_is_not_blamed_on_the_file(error):
    def vision(*_):
        raise error

    with pytest.raises(type(error)) as caught:
        read_document(saved(SCAN, "PNG"), "a.png", vision)
    assert caught.value is error


def test_without_ocr_a_scan_fails_and_says_how_to_get_it(without_tesseract):
    for data in (saved(SCAN, "JPEG"), pdf_of(SCAN)):
        error = refusal(data, "scan")
        assert error.code == "needs_ocr"
        assert "VISION_MODEL" in error.message
        assert "Tesseract" in error.message


def test_a_pdf_with_some_unread_pages_warns_which(without_tesseract):
    document = read_document(pdf_of("Typed.", SCAN, "Typed.", SCAN, SCAN, SCAN), "a.pdf")
    assert document.warnings[0].startswith("Pages 2, 4-6 were not read: scanned text needs OCR.")


def test_images_are_listed_only_with_ocr():
    assert set(formats(ocr=True)) - set(formats(ocr=False)) == {
        "bmp",
        "gif",
        "jpeg",
        "jpg",
        "png",
        "tif",
        "tiff",
        "webp",
    }


@pytest.mark.parametrize("degrees", [0, 2, 90, 181])
def test_a_scanned_table_has_named_cells_however_it_lay_on_the_glass(degrees):
    turn = cmath.rect(1, math.radians(degrees))

    def word(text, x, y):
        centre, size = complex(x + 6 * len(text), y) * turn, complex(12 * len(text), 16)
        width = abs(size.real * turn.real) + abs(size.imag * turn.imag)
        height = abs(size.real * turn.imag) + abs(size.imag * turn.real)
        return ScannedWord(text, centre.real - width / 2, centre.imag - height / 2, width, height)

    rows = [("Part", "Bin", "Stock"), ("Gasket", "", "14"), ("Bolt", "B7", "305")]
    lines = [[word(text, 300 * x, 200 + 36 * y) for x, text in enumerate(row) if text] for y, row in enumerate(rows)]
    document = read_document(saved(SCAN, "PNG"), "a.png", lambda *_: as_reply(Scan(1000, 1000, lines)))
    assert document.text.splitlines()[1:] == ["Part: Gasket | Stock: 14", "Part: Bolt | Bin: B7 | Stock: 305"]
