"""Files past a limit are read by a worker that has little time and memory, so the refusal must be quick."""

import io
import struct
import zipfile
import zlib
from email.message import EmailMessage

import pypdfium2
import pytest

from citewell.formats.catalog import LIMITS
from citewell.formats.draft import Draft
from citewell.formats.isolation import Parser
from citewell.formats.reader import read_document, read_into
from citewell.settings import Settings
from tests.formats.samples import PROSE, opendocument, refusal, saved, workbook, zipped

LINK = '<Relationships><Relationship Id="a" Type="x/{}" Target="{}"/></Relationships>'
WORD_PARTS = {
    "_rels/.rels": LINK.format("officeDocument", "word/document.xml"),
    "word/_rels/document.xml.rels": LINK.format("styles", "styles.xml"),
    "word/styles.xml": '<styles><style styleId="H"><name val="heading 1"/></style></styles>',
}


def many_bytes():
    return bytes(LIMITS["max_file_bytes"] + 1)


def large_when_unpacked():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as package:
        package.writestr("word/document.xml", "<document/>")
        # The declared size is what counts, since reading stops there.
        package.infolist()[0].file_size = LIMITS["max_unpacked_bytes"] + 1
    return buffer.getvalue()


def many_parts():
    return zipped(dict.fromkeys(map(str, range(LIMITS["max_archive_entries"] + 1)), ""))


def many_pages():
    pdf = pypdfium2.PdfDocument.new()
    for _ in range(LIMITS["max_pages"] + 1):
        pdf.new_page(100, 100).close()
    return saved(pdf)


def far_cell():
    book = workbook([["First"]])
    book.active["XFD1048576"] = "Last"
    return saved(book)


def many_cells():
    buffer, row = io.BytesIO(saved(workbook([[1]]))), b"<row>%b</row>" % (b"<c><v>1</v></c>" * 10_000)
    with (
        zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as package,
        package.open("xl/worksheets/sheet2.xml", "w") as sheet,
    ):
        for _ in range(LIMITS["max_cells"] // 10_000 + 1):
            sheet.write(row)
    return buffer.getvalue()


def long_part(name, piece, times):
    """A package whose main part is the piece again and again. It is not even well-formed."""
    parts = {"mimetype": "application/vnd.oasis.opendocument.text"} if name == "content.xml" else WORD_PARTS
    buffer = io.BytesIO(zipped(parts))
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as package, package.open(name, "w") as xml:
        for _ in range(times // 10_000 + 1):
            xml.write(piece * 10_000)
    return buffer.getvalue()


def many_pixels():
    header = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


def deep_mail():
    return b"From: a@example.org\nContent-Type: message/rfc822\n\n" * 12 + b"Subject: Hi\n\nHello."


@pytest.fixture(scope="module")
def parser():
    parser = Parser(Settings(parse_seconds=20, parse_memory_mb=300))
    yield parser
    parser.close()


@pytest.mark.parametrize(
    ("limit", "name", "build"),
    [
        ("max_file_bytes", "a.txt", many_bytes),
        ("max_unpacked_bytes", "a.docx", large_when_unpacked),
        ("max_archive_entries", "a.docx", many_parts),
        ("max_pages", "a.pdf", many_pages),
        ("max_sheet_area", "a.xlsx", far_cell),
        ("max_pixels", "a.png", many_pixels),
        ("max_nesting", "a.json", lambda: b"[" * 300 + b"]" * 300),
        ("max_nesting", "b.json", lambda: b"[" * 1_000_000),
        ("max_nesting", "a.odt", lambda: opendocument("text", "<text:span>" * 5000 + "</text:span>" * 5000)),
        ("max_html_nesting", "a.html", lambda: b"<div>" * 1_000_000),
        ("max_attachment_depth", "a.eml", deep_mail),
        ("max_cells", "a.csv", lambda: b"a,b,c,d,e,f,g,h,i,j\n" * 2_000_001),
        ("max_cells", "a.xlsx", many_cells),
        ("max_passages", "a.md", lambda: b"# Part\nText.\n" * 150_001 + b"\nPart\n----\nText.\n" * 150_000),
        ("max_passages", "a.html", lambda: b"<h2>Part</h2><p>Text.</p>" * 300_001),
        ("max_passages", "a.docx", lambda: long_part("word/document.xml", b'<w:pStyle w:val="H"/>', 300_000)),
        ("max_passages", "a.odt", lambda: long_part("content.xml", b"<text:h>Part</text:h>", 300_000)),
    ],
)
def test_past_a_limit_comes_a_refusal_that_names_it(parser, limit, name, build):
    error = refusal(build(), name, parser.parse)
    assert error.code == "limit_exceeded"
    assert f"{LIMITS[limit]:,}" in error.message
    assert limit in error.message


COUNTED = [
    ("max_cells", "a.csv", lambda count: b"a,b,c,d,e,f,g,h,i,j\n" * (count // 10)),
    ("max_passages", "a.md", lambda count: b"# Part\nText.\n" * count),
    ("max_text_chars", "a.csv", lambda count: b"%b,b\n" % (b"a" * 100) + b"1,2\n" * (count // 111)),
]


@pytest.mark.parametrize(
    ("limit", "name", "data"),
    [
        ("max_cells", "a.docx", lambda: long_part("word/document.xml", b"1</w:t></w:r></w:p></w:tc>", 2000)),
        ("max_cells", "a.odt", lambda: long_part("content.xml", b"1</text:p></table:table-cell>", 2000)),
        ("max_text_chars", "a.docx", lambda: long_part("word/document.xml", b"<t>%b</t>" % (b"a" * 20), 100)),
        ("max_cells", "a.html", lambda: b"<table>" + b"<tr><td>1<td>2" * 1001),
        ("max_text_chars", "a.csv", lambda: b"%b,b\n" % (b"a" * 100) + b"1,2\n" * 100),
        ("max_text_chars", "a.xlsx", lambda: saved(workbook([("a" * 100, "b"), *[(1, 2)] * 100]))),
        ("max_text_chars", "a.json", lambda: b'{"%b": [%b{}]}' % (b"a" * 100, b'{"b": 1},' * 30)),
        ("max_passages", "a.jsonl", lambda: b'{"a": "%b"}\n' % (b"a " * 3000) * 2001),
    ],
)
def test_a_file_far_past_a_counted_limit_is_refused_before_any_of_it_is_written(monkeypatch, limit, name, data):
    monkeypatch.setitem(LIMITS, limit, 2000)
    draft = Draft()
    assert limit in refusal(data(), name, lambda *file: read_into(draft, *file)).message
    assert len(draft) == 0


@pytest.mark.parametrize(("limit", "name", "build"), COUNTED)
def test_a_counted_limit_admits_files_up_to_it(monkeypatch, limit, name, build):
    monkeypatch.setitem(LIMITS, limit, 2000)
    assert read_document(build(1800), name).passages
    assert limit in refusal(build(2200), name).message


@pytest.mark.parametrize(
    ("limit", "name", "build"),
    [
        ("max_cells", "empty.csv", lambda: b"a,b,c,d,e,f\n" + b"1, ,,,,2\r\n" * 90),
        ("max_cells", "quoted.csv", lambda: b"a,b\n" + b'"1,2,3\n4,5",6\n' * 90),
        ("max_cells", "sparse.xlsx", lambda: saved(workbook([["a", *[None] * 20, "b"]] * 90))),
        ("max_passages", "code.md", lambda: b"```sh\n" + b"# A comment\n" * 300 + b"```\n"),
    ],
)
def test_the_quick_count_takes_nothing_else_for_a_cell_or_a_heading(monkeypatch, limit, name, build):
    monkeypatch.setitem(LIMITS, limit, 200)
    assert read_document(build(), name).passages


@pytest.mark.soak
@pytest.mark.parametrize(("limit", "name", "build"), COUNTED)
def test_counted_limits_are_reached_within_the_default_memory(limit, name, build):
    parser = Parser(Settings(parse_seconds=120))
    try:
        assert limit in refusal(build(LIMITS[limit] * 11 // 10), name, parser.parse).message
    finally:
        parser.close()


def test_an_attachment_past_a_limit_is_left_out_with_a_warning():
    mail = EmailMessage()
    mail.set_content(PROSE)
    mail.add_attachment(many_pixels(), "image", "png", filename="map.png")
    assert "max_pixels" in read_document(bytes(mail), "a.eml").warnings[0]
