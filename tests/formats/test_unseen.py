"""Text that its colour hides, and files that a fault of ours must not be blamed on."""

import io
import struct
import zipfile
from pathlib import Path

import docx
import olefile
import pytest
import xlsxwriter
from docx.shared import RGBColor

from citewell.formats import delimited
from citewell.formats.inline import HIDDEN
from citewell.formats.reader import read_document
from tests.formats.samples import refusal, saved

CONVERTED = zipfile.ZipFile(Path(__file__).parent / "kinds" / "converted.zip")


@pytest.mark.parametrize(
    ("page", "is_shown"),
    [
        ('<p style="color:#fff">Word</p>', False),
        ('<font color="white">Word</font>', False),
        ("<style>.a{color:rgb(0,0,1)} div{background:black}</style><div><p class=a>Word</p></div>", False),
        ('<p style="color:transparent">Word</p>', False),
        ('<table><tr bgcolor="#003366"><td style="color:white">Word<td>1<tr><td>a<td>2</table>', True),
        ('<table><thead style="background:navy;color:#fff"><tr><td>Word<td>1</thead><tr><td>a<td>2</table>', True),
        ('<div style="background:url(a.png)"><p style="color:#fff">Word</p></div>', True),
        ('<link rel="stylesheet" href="a.css"><p style="color:#fff">Word</p>', True),
        ("<style>body{background:#111} p{color:#fff}</style><p>Word</p>", True),
        ('<style>p::after{content:"}"} .a{display:none}</style><p class=a>Word</p>', False),
    ],
)
def test_a_page_leaves_out_text_in_the_colour_of_what_is_behind_it(page, is_shown):
    document = read_document(f"<html><body>{page}<div style='color:gray'>The rest.</div>".encode(), "a.html")
    assert ("Word" in document.text, HIDDEN in document.warnings) == (is_shown, not is_shown)


@pytest.mark.parametrize(("style", "in_the_table"), [("Table Grid", []), ("Medium Shading 1", ["Header"])])
def test_white_words_on_white_paper_are_left_out_and_those_in_a_shaded_table_stay(style, in_the_table):
    document = docx.Document()
    table = document.add_table(1, 2, style)
    for paragraph, words in ((document.add_paragraph("Seen. "), "Unseen."), (table.cell(0, 0).paragraphs[0], "Header")):
        paragraph.add_run(words).font.color.rgb = RGBColor(255, 255, 255)
    read = read_document(saved(document), "a.docx")
    assert (read.text.split(), read.warnings) == ([*in_the_table, "Seen."], [HIDDEN])


@pytest.mark.parametrize("behind", ["nothing", "fill", "rule"])
def test_a_white_cell_is_left_out_unless_something_may_be_behind_it(behind):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet, navy = book.add_worksheet(), {"bg_color": "navy"}
        sheet.write(0, 0, "Seen.")
        sheet.write(1, 0, "White.", book.add_format({"font_color": "white"} | (navy if behind == "fill" else {})))
        if behind == "rule":
            sheet.conditional_format("A2", {"type": "no_blanks", "format": book.add_format(navy)})
    read = read_document(out.getvalue(), "a.xlsx")
    assert ("White." in read.text, read.warnings) == ((False, [HIDDEN]) if behind == "nothing" else (True, []))


def test_a_deck_whose_list_names_a_page_that_was_dropped_is_read():
    name = next(name for name in CONVERTED.namelist() if name.endswith(".ppt"))
    buffer = io.BytesIO(CONVERTED.read(name))
    with olefile.OleFileIO(buffer, write_mode=True) as file:
        stream = file.openstream("PowerPoint Document").read()
        entry = stream.index(struct.pack("<HHI", 0, 0x03F3, 20)) + 8
        file.write_stream("PowerPoint Document", stream[:entry] + struct.pack("<I", 9999) + stream[entry + 4 :])
        changed = buffer.getvalue()
    assert read_document(changed, "a.ppt").text == read_document(CONVERTED.read(name), "a.ppt").text


def test_a_slip_in_a_reader_is_not_called_a_damaged_file(monkeypatch):
    monkeypatch.setattr(delimited, "LIMITS", {})
    error = refusal(b"a,b\n1,2\n", "a.csv")
    assert (error.code, "damaged" in error.message) == ("reader_failed", False)
