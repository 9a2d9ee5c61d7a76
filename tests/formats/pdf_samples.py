"""PDF files that the tests draw, in points from the top left."""

import pypdfium2
from fpdf import FPDF

from citewell.formats.reader import read_document
from tests.formats.samples import saved


def blank_pdf(size=10):
    pdf = FPDF(unit="pt")
    pdf.set_font("helvetica", size=size)
    pdf.add_page()
    return pdf


def read(pdf):
    return read_document(bytes(pdf.output()), "a.pdf")


def put(pdf, rows, xs, top=100, step=16, style="", right=()):
    """Each cell starts at its x, or ends there if its column is in `right`."""
    pdf.set_font(style=style)
    for number, row in enumerate(rows):
        for column, (text, x) in enumerate(zip(row, xs, strict=False)):
            if text:
                pdf.text(x - (pdf.get_string_width(text) if column in right else 0), top + step * number, text)
    pdf.set_font(style="")


def long_report(name, *, pages=60, lines=(), tables=()):
    """It has its name on its cover alone. `lines` are on its fifth page, and `tables` on those after it."""
    pdf = blank_pdf()
    pdf.text(60, 60, f"{name} annual report")
    for number in range(1, pages + 1):
        topic = ("pensions", "leases", "patents", "taxes", "reserves", "loans", "fuel")[number % 7]
        own = [f"We review our {topic} each quarter, and the board has account {number * 37} of the result."]
        put(pdf, [[line] for line in [*own, *(lines if number == 5 else ())]], [60], top=200 + 3 * number)
        for table in tables[number - 6 : number - 5] if number > 5 else ():
            put(pdf, table, [60, 330, 460], top=500, right=(1, 2))
        if number < pages:
            pdf.add_page()
    return bytes(pdf.output())


def handmade(content="", annotations=(), catalog="", resources="", objects=()):
    """For what fpdf2 does not draw. `content` has Helvetica as /F, and `objects` are numbered from 5."""
    first = 5 + len(objects)
    listed = " ".join(f"{first + index} 0 R" for index in range(len(annotations)))
    font = "/Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >>"
    parts = [
        f"<</Type /Catalog /Pages 2 0 R {catalog.replace('FIELDS', listed)}>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Annots [{listed}] "
        f"/Resources <<{font} {resources}>> >>",
        f"<</Length {len(content)}>> stream\n{content}\nendstream",
        *objects,
        *(f"<<{annotation}>>" for annotation in annotations),
    ]
    body = "".join(f"{number} 0 obj {part} endobj\n" for number, part in enumerate(parts, 1))
    return read_document(saved(pypdfium2.PdfDocument(f"%PDF-1.5\n{body}trailer <</Root 1 0 R>>".encode())), "a.pdf")


def words(x, y, text, before=""):
    """In PDF's own coordinates, from the bottom left."""
    return f"q BT /F 12 Tf {before} {x} {y} Td ({text}) Tj ET Q "
