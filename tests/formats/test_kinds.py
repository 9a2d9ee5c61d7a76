"""Each kind of thing that is easy to misread, in each format that can hold it. `kinds/` makes the files."""

import io
import zipfile
from functools import cache
from pathlib import Path

import pytest

from citewell.formats.inline import STRUCK_OUT
from citewell.formats.pictures import OBJECTS, PICTURES
from citewell.formats.reader import read_document
from tests.formats.kinds.binary_workbook import binary_workbook
from tests.formats.kinds.sources import FORM, GRIDS, SOURCES
from tests.formats.samples import lines, passage_with, refusal, zipped

TEXTS, SHEETS, DECKS = "docx doc rtf odt html", "xlsx xls ods", "pptx ppt odp"
RICH = f"{TEXTS} {SHEETS} {DECKS}"

# The kind, the words that the text must have, and the formats. Those left out cannot hold it as LibreOffice saves them.
MATRIX = [
    ("struck out", "The fee is 7 euros.", f"{TEXTS} {SHEETS} pptx odp"),
    ("struck out by its style", "The term is 4 years.", f"{TEXTS} {SHEETS}"),
    ("hidden", "Notice is 6 weeks.", f"{TEXTS} {SHEETS}"),
    ("superscript", "It lasts 10⁶ cycles.", RICH),
    ("symbol font", "The dose is 5 µg daily.", RICH),
    ("other scripts", "Zoë pays in 東京.", RICH),
    ("fraction", "The share is 1/12 of pay.", "docx rtf odt"),
    ("link", f"Fill in this form ({FORM})", RICH),
    ("ticks", "☐ Yes ☒ No", "docx doc odt html"),
    ("drop-down", "Region: Quito", "docx doc rtf odt"),
    ("comment or note", ": Ask the bank.", f"docx doc rtf odt {SHEETS} {DECKS}"),
    ("text box", "Sign before Friday.", SHEETS),
    ("footer", "Acme Ltd", TEXTS),
    ("list letters", "(a) Badge\n(b) Laptop", "docx doc rtf odt ppt odp"),
    (
        "units",
        "Rent: R$ 9000 | Fee: 1500.25 CHF | Area: 80 sq m | Share: 15.5% | Code: 00501 | Due: 2025-02-01",
        SHEETS,
    ),
    ("reading order", "East\n\n10 vans\n\nWest\n\n20 vans", DECKS),
    ("chart dates", "2025-02-01 | Renewed: ", "pptx odp"),
    ("form", "Venue | Lake House\nOrganiser | Pia Lund\nStatus | Booked", f"{RICH} csv"),
    ("stacked tables", "\nDriver: Otto | Route: Coast | Vehicle: Van\n", f"{RICH} csv"),
    ("side by side", "\nGuest: Emil | Table: Elm\n\nDish | Price\nDish: Soup | Price: 6\n", f"{RICH} csv"),
    ("numeric header", "\nSteel | 2: 7 | 4: 12 | 8: 21", f"{RICH} csv"),
    ("section rows", "Bergen\n\nItem: Fuel | Plan: 61", f"{RICH} csv"),
    ("merged across", "Crew: Night | Monday: Selim | Tuesday: Selim", RICH),
]
CONVERTED = zipfile.ZipFile(Path(__file__).parent / "kinds" / "converted.zip")


def strict(data):
    """The same package under the names of Strict Office Open XML."""
    package = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: package.read(name) for name in package.namelist()}
    for kind in (b"officeDocument", b"wordprocessingml", b"spreadsheetml", b"presentationml", b"drawingml"):
        names = b"http://schemas.openxmlformats.org/%b/2006/" % kind, b"http://purl.oclc.org/ooxml/%b/" % kind
        parts = {name: content.replace(*names) for name, content in parts.items()}
    return zipped(parts)


@cache
def documents(extension):
    if extension == "csv":
        files = ["\n".join(",".join(map(str, row)) for row in rows).encode() for rows in GRIDS.values()]
        return [read_document(zipped({f"{number}.csv": data for number, data in enumerate(files)}), "a.zip")]
    files = [CONVERTED.read(f"resaved.{extension}")]
    if extension in SOURCES:
        files += [source := SOURCES[extension](), strict(source)]
    return [read_document(data, f"a.{extension}") for data in files]


@pytest.mark.parametrize(
    ("words", "extension"),
    [pytest.param(words, each, id=f"{kind}-{each}") for kind, words, formats in MATRIX for each in formats.split()],
)
def test_it_reads_as_a_person_sees_it(words, extension):
    for document in documents(extension):
        assert words in document.text


@pytest.mark.parametrize("extension", RICH.split())
def test_what_is_left_out_is_not_in_the_text_and_is_warned_of(extension):
    for document in documents(extension):
        assert "96" not in document.text
        assert PICTURES in document.warnings
        assert "hidden" in " ".join(document.warnings).lower()
        assert STRUCK_OUT in document.warnings or extension == "ppt"
        assert (OBJECTS in document.warnings) == (extension in ("doc", "ppt"))


@pytest.mark.parametrize("extension", RICH.split())
def test_passages_know_where_they_stand(extension):
    for document in documents(extension):
        fee, fuel = passage_with(document, "cycles"), passage_with(document, "Plan: 61")
        assert fuel.heading == "Bergen"
        if extension in DECKS.split():
            assert (fee.slide, fee.heading, fuel.parents) == (1, "Fees", ("Sections",))
        elif extension in SHEETS.split():
            assert (fee.sheet, fuel.sheet) == ("Text", "Sections")
        else:
            assert (fee.parents[-1], fee.heading, fuel.parents[-1]) == ("Terms", "Fees", "Sections")


def test_an_rtf_file_that_lost_its_ticks_says_so():
    assert "which of its check boxes are ticked" in " ".join(documents("rtf")[0].warnings)


def test_a_binary_workbook_has_the_same_marks():
    assert lines(binary_workbook(), "a.xlsb")[1:] == [
        "Office: Basel (https://example.org/b) | Rent: 1500 CHF | Fee: 7",
        "Office: Chur | Rent: Free | Fee: Free | Comment by Ana: Ask the bank.",
    ]


@pytest.mark.parametrize("name", ["resaved.doc", "resaved.ppt", "resaved.xls"])
def test_an_old_office_file_is_known_by_its_content(name):
    assert read_document(CONVERTED.read(name), "upload") == documents(name.partition(".")[2])[0]


@pytest.mark.parametrize("name", ["resaved.doc", "resaved.ppt", "resaved.xls", "resaved.ods"])
def test_a_file_that_is_cut_short_is_called_damaged(name):
    data = CONVERTED.read(name)
    assert {refusal(data[: len(data) * tenths // 10], name).code for tenths in (1, 5, 8)} == {"corrupt_file"}
