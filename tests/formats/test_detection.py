import subprocess
import sys

import pytest

from citewell.formats.catalog import guess_content_type
from citewell.formats.reader import read_document
from tests.formats.samples import PROSE, pdf_of, refusal, saved, workbook, zipped

PDF = pdf_of("Hello.")
XLSX = saved(workbook([("Part", "Count"), ("Bolt", 3)]))


@pytest.mark.parametrize(
    ("data", "name", "real_name"),
    [
        (PDF, "a.docx", "a.pdf"),
        (PDF, "a.txt", "a.pdf"),
        (XLSX, "a.xls", "a.xlsx"),
        (XLSX, "a.csv", "a.xlsx"),
        (rb"{\rtf1 Hello}", "a.doc", "a.rtf"),
        (b"<table><tr><td>Bolt<td>3</table>", "a.xls", "a.html"),
        (b"Part\tCount\nBolt\t3\n", "a.xls", "a.csv"),
        (b"# Notes\n\nHello.", "NOTES", "a.md"),
        (b"From: a@example.org\nSubject: Hi\n\nHello.", "message.1", "a.eml"),
        (b"Hello, Ana\nThanks, Bo\n", "note", "a.txt"),
        (b"BMW sales rose. See the %PDF-1.4 header.", "note", "a.txt"),
        (PROSE.encode(), "report.v2", "a.txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_content_decides_when_the_extension_is_missing_or_wrong(data, name, real_name):
    document = read_document(data, name)
    assert document == read_document(data, real_name)
    assert document.content_type == guess_content_type(real_name)


@pytest.mark.parametrize(
    ("data", "name", "code", "words"),
    [
        (PDF[:200], "a.pdf", "corrupt_file", "not valid PDF"),
        (XLSX[:-100], "a.xlsx", "corrupt_file", "not valid XLSX"),
        (b"Access denied", "a.docx", "corrupt_file", "real extension"),
        (b"\x89PNG\r\n", "a.png", "corrupt_file", "not valid PNG"),
        (zipped({"word/document.xml": "<"}), "a.docx", "corrupt_file", "not valid DOCX"),
        (zipped({"Index/Document.iwa": "?"}), "a.pages", "unsupported_format", "Export it as PDF"),
        (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "a.doc", "corrupt_file", "not valid DOC"),
        (bytes(range(256)) * 4, "a.bin", "unsupported_format", "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_fails_with_its_cause(data, name, code, words):
    error = refusal(data, name)
    assert (error.code, error.retryable) == (code, False)
    assert words in error.message


def test_the_catalog_and_the_parser_pool_load_no_parser():
    script = "import sys, citewell.formats.catalog, citewell.formats.isolation; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"chardet", "lxml", "numpy", "PIL", "pypdfium2", "semantic_text_splitter"}.isdisjoint(loaded)
