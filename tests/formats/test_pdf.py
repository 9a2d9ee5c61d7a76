import textwrap

import pypdfium2
import pytest

from citewell.formats.reader import read_document
from citewell.formats.reflow import Reflow
from tests.formats.samples import PROSE, lines, new_pdf, passage_with, pdf_of, refusal, saved

OTHER = (
    "Nobody had rehearsed a restore before that day, so the team spent most of the morning reading the manual again."
)


def read(pdf):
    return read_document(bytes(pdf.output()), "a.pdf")


def test_passages_keep_to_their_page():
    document = read_document(pdf_of("One.", "", "Three."), "a.pdf")
    assert [passage.page for passage in document.passages] == [1, 3]
    assert document.warnings == []


@pytest.mark.parametrize("line_height", [4.5, 6, 9])
def test_wrapped_lines_become_paragraphs_under_their_headings(line_height):
    pdf = new_pdf()
    for text, style, size in [("Outage report", "B", 20), (PROSE * 2, "", 11), ("Lessons", "B", 11), (OTHER, "", 11)]:
        pdf.set_font("helvetica", style, size)
        pdf.multi_cell(0, line_height, text.strip())
        pdf.ln(4)
    document = read(pdf)
    assert document.text == f"Outage report\n\n{(PROSE * 2).strip()}\n\nLessons\n\n{OTHER}"
    assert document.title == "Outage report"
    assert passage_with(document, "Nobody").heading == "Lessons"


def test_a_page_with_no_larger_type_has_no_title():
    assert read_document(pdf_of(PROSE), "a.pdf").title == ""


@pytest.mark.parametrize(
    "order", [lambda x, y: (x, y), lambda x, y: (y, x), lambda x, y: (-x, y)], ids=["down", "across", "right first"]
)
def test_columns_are_read_in_order_however_they_were_drawn(order):
    columns = {10: PROSE.strip(), 110: f"{OTHER} {OTHER}"}
    placed = [
        (x, 20 + 5 * row, line) for x, text in columns.items() for row, line in enumerate(textwrap.wrap(text, 45))
    ]
    pdf = new_pdf()
    for x, y, line in sorted(placed, key=lambda entry: order(*entry[:2])):
        pdf.text(x, y, line)
    assert read(pdf).text == "\n\n".join(columns.values())


def test_a_narrow_justified_column_is_no_table():
    pdf = new_pdf()
    pdf.multi_cell(36, 5, PROSE.strip(), align="J")
    assert read(pdf).text == PROSE.strip()


@pytest.mark.parametrize("repeat_header", [0, 1])
def test_table_rows_have_their_column_names_on_every_page(repeat_header):
    rows = [(f"Part {number}", OTHER if number % 3 else "Short note", str(number)) for number in range(30)]
    pdf = new_pdf()
    with pdf.table([("Name", "Note", "Count"), *rows], repeat_headings=repeat_header, text_align="LEFT"):
        pass
    pdf.multi_cell(0, 5, PROSE)
    document = read(pdf)
    assert passage_with(document, "Part 29").page > 1
    assert set(document.text.splitlines()) >= {
        PROSE.strip(),
        *(f"Name: {a} | Note: {b} | Count: {c}" for a, b, c in rows),
    }


def test_a_table_that_was_drawn_a_column_at_a_time_is_read_by_row():
    pdf = new_pdf()
    for x, column in ((10, ["Part", "Bolt", "Nut", "Pin"]), (60, ["Count", "1", "2", "3"])):
        for row, text in enumerate(column):
            pdf.text(x, 20 + 6 * row, text)
    assert "Part: Nut | Count: 2" in read(pdf).text.splitlines()


def test_lines_that_were_ended_on_purpose_stay_apart():
    text = "The pump failed\nMaria replaced the valve on Tuesday afternoon\nThe code is 4471"
    assert read_document(pdf_of(text), "a.pdf").text == text


def test_turned_text_reads_as_if_it_were_upright():
    pdf = new_pdf()
    with pdf.rotation(90, 100, 100):
        pdf.multi_cell(100, 5, PROSE.strip())
    assert read(pdf).text == PROSE.strip()


def test_what_was_typed_into_a_form_is_read():
    shown = b"BT /F 11 Tf 2 5 Td (Ana Silva) Tj ET"
    fonts = b"/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>"
    objects = [
        b"<</Type /Catalog /Pages 2 0 R>>",
        b"<</Type /Pages /Kids [3 0 R] /Count 1>>",
        b"<</Type /Page /Parent 2 0 R /MediaBox [0 0 200 200] /Annots [4 0 R]>>",
        b"<</Subtype /Widget /FT /Tx /T (name) /V (Ana Silva) /Rect [10 10 110 30] /AP <</N 5 0 R>> >>",
        b"<</Subtype /Form /BBox [0 0 100 20] %b /Length %d>> stream\n%b\nendstream" % (fonts, len(shown), shown),
    ]
    body = b"".join(b"%d 0 obj %b endobj\n" % entry for entry in enumerate(objects, 1))
    whole = saved(pypdfium2.PdfDocument(b"%PDF-1.4\n" + body + b"trailer <</Root 1 0 R>>"))
    assert lines(whole, "a.pdf") == ["Ana Silva"]


@pytest.mark.parametrize(
    ("printed", "joined"),
    [
        ("an efficient and ef-\nficient plan", "an efficient and efficient plan"),
        ("re-\ntrieval", "retrieval"),
        ("a user saw a user-\nfacing error", "a user saw a user-facing error"),
        ("the Rhine-\nMain area", "the Rhine-Main area"),
        ("ERR_POOL-\n42 again", "ERR_POOL-42 again"),
        ("see https://example.org/a\n/b-\nc/\n12 now", "see https://example.org/a/b-c/12 now"),
        ("see https://example.org/\nfor more", "see https://example.org/ for more"),
        ("東京の\n天気", "東京の天気"),
    ],
)
def test_line_breaks_within_words_are_mended(printed, joined):
    assert Reflow([printed]).join(printed.split("\n")) == joined


def test_only_a_password_that_is_needed_to_open_the_file_stops_it():
    restricted, locked = new_pdf(), new_pdf()
    for pdf, password in ((restricted, ""), (locked, "secret")):
        pdf.cell(text="Hello there.")
        pdf.set_encryption(owner_password="owner", user_password=password)
    assert read(restricted).text == "Hello there."
    assert refusal(bytes(locked.output()), "a.pdf").code == "password_protected"


@pytest.mark.parametrize("footer", ["{}", "Page {} of 9", "Staff handbook - sheet {}"])
def test_sentences_run_on_across_pages_without_the_running_lines(footer):
    pdf = new_pdf()
    pdf.header = lambda: pdf.text(10, 6, "Marlow Freight")
    pdf.footer = lambda: pdf.text(90, 290, footer.format(pdf.page))
    pdf.header()
    sentences = [f"Rule {number} says that {PROSE[10:].strip()}" for number in range(100, 170)]
    pdf.set_top_margin(20)
    pdf.set_y(20)
    pdf.multi_cell(0, 5, " ".join(sentences), align="L")
    document = read(pdf)
    assert " ".join(document.text.split()).endswith(" ".join(sentences))
    assert document.text.count("Marlow Freight") == 1
    pages = [passage_with(document, sentence).page for sentence in sentences]
    assert (pages == sorted(pages), pages[-1]) == (True, pdf.page)
    assert any(passage.page_breaks for passage in document.passages)


def test_a_footnote_does_not_come_between_the_halves_of_a_sentence():
    pdf = new_pdf()
    pdf.multi_cell(0, 5, f"{PROSE * 2}Paid leave lasts for")
    pdf.set_font(size=8)
    pdf.text(10, 270, "See the annex for the rates.")
    pdf.add_page()
    pdf.set_font(size=11)
    pdf.multi_cell(0, 5, "nineteen weeks. Uniforms are free.")
    document = read(pdf)
    assert passage_with(document, "Paid leave lasts for nineteen weeks.").page == 1
    assert (passage_with(document, "See the annex").page, passage_with(document, "Uniforms").page) == (1, 2)


def test_a_line_that_differs_from_page_to_page_is_no_running_header():
    text = read_document(pdf_of(*(f"Invoice {number}\n\n\n{OTHER}" for number in (4101, 4102, 4103))), "a.pdf").text
    assert all(f"Invoice {number}" in text for number in (4101, 4102, 4103))


def test_a_numbered_heading_that_opens_its_paragraph_stands_under_its_section():
    pdf = new_pdf()
    for text in ("**5. Other Terms**", f"5.1 --Notices--. {OTHER}", f"5.2 --Governing Law--. {PROSE.strip()}"):
        pdf.multi_cell(0, 5, text, markdown=True, align="L")
        pdf.ln(4)
    document = read(pdf)
    passage = passage_with(document, "5.2 Governing Law. The night shift")
    assert (passage.parents, passage.heading) == (("5. Other Terms",), "5.2 Governing Law.")
