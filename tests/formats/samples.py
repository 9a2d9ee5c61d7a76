"""Files that the tests build, and ways to look at what was read from them."""

import io
import zipfile

import openpyxl
import pytest
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from citewell.errors import UnreadableFile
from citewell.formats.reader import read_document

PROSE = (
    "The night shift noticed that the queue had stopped draining shortly after the certificate was replaced, and "
    "they paged the owner of the billing service, who found that the workers were still holding the old one. "
)


def quotes(document):
    return [document.text[passage.start : passage.end] for passage in document.passages]


def passage_with(document, phrase):
    found = [
        p for p, quote in zip(document.passages, quotes(document), strict=True) if phrase in " ".join(quote.split())
    ]
    assert found, f"no passage has {phrase!r} in {document.text[:2000]!r}"
    return found[0]


def lines(data, name):
    return read_document(data, name).text.splitlines()


def refusal(data, name, read=read_document):
    with pytest.raises(UnreadableFile) as caught:
        read(data, name)
    return caught.value


def saved(thing, *options, **named):
    buffer = io.BytesIO()
    thing.save(buffer, *options, **named)
    return buffer.getvalue()


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return buffer.getvalue()


def with_part(data, name, change):
    package = zipfile.ZipFile(io.BytesIO(data))
    parts = {part: package.read(part) for part in package.namelist()}
    return zipped(parts | {name: change(parts.get(name, b"").decode())})


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def opendocument(kind, body):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table", "draw", "presentation")
    )
    content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {names}>{content}</office:document-content>",
        }
    )


def new_pdf():
    pdf = FPDF()
    pdf.set_font("helvetica", size=11)
    pdf.add_page()
    return pdf


def pdf_of(*pages):
    """A page for each text or picture."""
    pdf = new_pdf()
    for number, content in enumerate(pages):
        if number:
            pdf.add_page()
        if isinstance(content, str):
            pdf.multi_cell(0, 5, content)
        else:
            pdf.image(content, x=0, y=0, w=pdf.w, h=pdf.h)
    return bytes(pdf.output())


def picture(text, mode="RGB", background="white"):
    image = Image.new(mode, (1000, 150), background)
    ImageDraw.Draw(image).text((20, 50), text, fill="black", font=ImageFont.load_default(40))
    return image
