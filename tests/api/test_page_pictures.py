"""A PDF's pages as pictures. These also run against the deployed stack."""

import base64
import io
import json

import pytest
from PIL import Image

from tests.formats.samples import new_pdf
from tests.servers import ok, refused

QUOTE = "The depot in York was sold in March"
A4 = (210, 297)


def accounts():
    """The second page has the quote 100 mm down, and then a table in which two rows have the same figure."""
    pdf = new_pdf()
    pdf.cell(text="Annual accounts")
    pdf.add_page()
    pdf.text(20, 100, f"{QUOTE}, and its staff moved to Leeds.")
    pdf.set_y(150)
    rows = [["Site", "Rent", "Staff"], ["Bakery", "1,200", "14"], ["Kiosk", "300", "2"], ["Garage", "1,200", "9"]]
    with pdf.table(rows, line_height=10):
        pass
    return bytes(pdf.output())


@pytest.fixture(scope="module")
def shelf(api):
    return api.collection(access_control="principals")


@pytest.fixture(scope="module")
def file(shelf):
    uploaded = ok(shelf.upload("/accounts.pdf", accounts(), principals=json.dumps(["board"])))
    shelf.settle()
    return uploaded["id"]


def marked(shelf, file, words, page=2):
    """With the line of the file's text that has these words as the quote."""
    text = shelf.get(f"/files/{file}/text").text
    [line] = [line for line in text.splitlines() if words in line]
    offsets = {"char_start": text.index(line), "char_end": text.index(line) + len(line)}
    return ok(shelf.get(f"/pages/{file}/{page}", params=offsets))


def test_a_page_is_a_picture_with_a_box_where_the_quote_is_printed(shelf, file):
    page = marked(shelf, file, QUOTE)
    assert (page["page"], page["pages"], page["share_marked"]) == (2, 2, 1)
    [box] = page["marks"]
    assert box["top"] < 99 / A4[1] < box["bottom"] < 103 / A4[1]
    assert box["left"] == pytest.approx(20 / A4[0], abs=0.01)
    image = Image.open(io.BytesIO(base64.b64decode(page["data"]))).convert("L")
    assert image.size == (page["width"], page["height"])
    sides = zip((box[side] for side in ("left", "top", "right", "bottom")), image.size * 2, strict=True)
    assert image.crop([share * length for share, length in sides]).getextrema()[0] < 100


def test_a_row_of_a_table_is_marked_in_that_row_and_not_at_the_same_figure_in_another(shelf, file):
    marks = marked(shelf, file, "Garage")["marks"]
    assert len(marks) == 3
    assert all(180 < mark["top"] * A4[1] < 190 for mark in marks)


def test_nothing_is_marked_without_a_quote_or_on_a_page_that_lacks_it(shelf, file):
    for page in (ok(shelf.get(f"/pages/{file}/2")), marked(shelf, file, QUOTE, page=1)):
        assert (page["marks"], page["share_marked"]) == ([], 0)


def test_a_page_is_shown_only_to_the_files_principals(shelf, file):
    route, reader = f"/pages/{file}/1", shelf.with_new_key(allowed_principals=["board", "staff"])
    assert ok(reader.get(route, params={"principals": "board"}))["page"] == 1
    refused(reader.get(route, params={"principals": "staff"}), 404)
    refused(reader.get(route), 400)
    refused(shelf.with_new_key(allowed_principals=["staff"]).get(route, params={"principals": "board"}), 403)
    refused(shelf.with_new_key("manage", allowed_principals=["staff"]).get(route), 404)
    refused(shelf.using(None).get(route), 401)


def test_a_page_that_cannot_be_had_says_why(shelf, file):
    assert "Its last is 2" in refused(shelf.get(f"/pages/{file}/3"), 404)["message"]
    refused(shelf.get(f"/pages/{file}/0"), 400)
    assert "char_end" in refused(shelf.get(f"/pages/{file}/1?char_start=9&char_end=2"), 400)["message"]
    note = shelf.add({"/note.md": "No pages."}, principals=["board"])["/note.md"]
    assert "Only a PDF" in refused(shelf.get(f"/pages/{note['id']}/1"), 404)["message"]
