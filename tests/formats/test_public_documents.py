import json

import pytest

from citewell.formats.catalog import guess_content_type, tesseract_available
from citewell.formats.pictures import PICTURES
from citewell.formats.reader import read_document
from tests.formats.samples import passage_with, refusal
from tests.shared_data import shared


def cases(expect, needs_ocr=False):
    folder = shared("documents")
    expected = map(json.loads, (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines())
    chosen = [case for case in expected if (case["expect"], case["needs_ocr"]) == (expect, needs_ocr)]
    assert chosen
    return [(case, (folder / "files" / case["file"]).read_bytes()) for case in chosen]


def assert_phrase_is_on_its_page(case, data):
    document = read_document(data, case["file"])
    passage = passage_with(document, case["phrase"])
    assert (passage.page or passage.slide) == case["page"], case["file"]
    assert document.content_type == guess_content_type(case["file"])
    assert all("was left out" in warning or warning == PICTURES for warning in document.warnings), case["file"]


def test_each_phrase_is_inside_one_passage_on_its_page():
    for case, data in cases("ready"):
        assert_phrase_is_on_its_page(case, data)


@pytest.mark.slow
@pytest.mark.skipif(not tesseract_available(), reason="needs Tesseract")
def test_tesseract_finds_the_phrase_in_each_scan():
    for case, data in cases("ready", needs_ocr=True):
        assert_phrase_is_on_its_page(case, data)


def test_scans_fail_naming_ocr_when_there_is_none(without_tesseract):
    for case, data in cases("ready", needs_ocr=True):
        assert refusal(data, case["file"]).code == "needs_ocr"


def test_protected_files_fail_naming_the_password():
    for case, data in cases("failed"):
        error = refusal(data, case["file"])
        assert error.code == "password_protected"
        assert "password" in error.message


def test_text_is_the_same_with_an_upper_case_or_missing_extension():
    for case, data in cases("ready"):
        text = read_document(data, case["file"]).text
        assert read_document(data, f"Été à {case['file']}".upper()).text == text, case["file"]
        assert read_document(data, "upload").text == text, case["file"]


def test_a_paper_has_its_title_headings_and_whole_sentences():
    document = read_document((shared("documents") / "files/multi-column-2p.pdf").read_bytes(), "paper.pdf")
    assert document.title == "Dense Passage Retrieval for Open-Domain Question Answering"
    assert passage_with(document, "relies on efficient passage retrieval").heading == "Abstract"
    assert "by a simple dual-encoder framework" in document.text


def test_a_tight_table_in_a_paper_has_named_cells():
    document = read_document((shared("documents") / "files/layout-parser-paper-with-table.pdf").read_bytes(), "a.pdf")
    assert "Large Model: M | Notes: Layouts of modern scientific documents\n" in document.text


def test_a_filings_store_counts_stand_under_their_own_fiscal_year():
    text = read_document((shared("filings") / "files/BESTBUY_2024Q2_10Q.pdf").read_bytes(), "a.pdf").text
    row = next(line for line in text.splitlines() if line.startswith("Best Buy | Fiscal 2024 Total Stores"))
    assert "Fiscal 2024 Total Stores at Beginning of Second Quarter: 908 |" in row
    assert "Fiscal 2023 Total Stores at Beginning of Second Quarter: 931 |" in row


def test_reports_printed_from_a_browser_have_a_title_and_clean_text():
    paths = sorted(shared("jupyterhub-incidents").glob("files/2i2c/*.pdf"))
    assert paths
    for path in paths:
        document = read_document(path.read_bytes(), path.name)
        assert document.title
        assert document.title in document.text[:400], path.name
        assert document.text.replace("\n", "").isprintable(), path.name
