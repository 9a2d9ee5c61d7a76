import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from citewell.formats.reader import read_document, read_text
from citewell.text.document import MAX_QUOTE_CHARS
from tests.formats.samples import PROSE, passage_with, quotes, refusal

NOTE = "# Café notes\n\nZoë said “the crème brûlée costs €5” – twice.\n\n## Next\n\nThe façade is repainted in Köln.\n"

pieces = st.sampled_from(
    [*'\n\r\t ,;|"#', "\r\n", "\n\n", "\n# Part\n", "\n```\n", "\n---\n", "a|b\n-|-\n", "😀", "e\u0301", "東京", PROSE]
)
texts = st.lists(st.tuples(pieces | st.text(max_size=8), st.sampled_from([1, 1, 1, 2, 30, 400])), max_size=12).map(
    lambda parts: "Start " + "".join(piece * times for piece, times in parts)[:30_000]
)


def assert_passages_cover_the_words(document):
    position = 0
    for passage in document.passages:
        assert position <= passage.start < passage.end <= len(document.text)
        assert passage.end - passage.start <= MAX_QUOTE_CHARS
        assert not document.text[position : passage.start].strip()
        position = passage.end
    assert not document.text[position:].strip()


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(texts, st.sampled_from(["a.txt", "a.md", "a.csv", "a.py"]))
@example("a\r\n" * 3000, "a.txt")
@example("e" + "\u0301" * 45_000, "a.txt")
@example("# Heading\n" * 500, "a.md")
def test_passages_lie_within_the_text_and_cover_all_of_its_words(text, name):
    document = read_text(text, name)
    assert document.text == text
    assert_passages_cover_the_words(document)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(texts, st.sampled_from(["a.csv", "a.html", "a.json"]))
def test_passages_cover_extracted_text_too(text, name):
    printable = re.sub(r"[\x00-\x08\x0b-\x1f<]", "", text)
    assert_passages_cover_the_words(read_document(printable.encode("utf-8-sig"), name))


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.log", "a.py", "README"])
@pytest.mark.parametrize(
    "text", ["One 😀\r\ne\u0301\rtwo\n\n  ", "\x1b[31mERROR\x1b[0m é\n", "a +AGE- b ~{ab~}", "# coding: latin-1\né"]
)
def test_the_text_of_a_utf8_file_is_the_file_less_a_bom(text, name):
    assert read_document(text.encode(), name).text == text
    assert read_document(text.encode("utf-8-sig"), name).text == text


def test_a_log_with_a_stretch_of_nuls_is_still_text():
    log = "worker started\n" * 5 + "\0" * 50 + "worker restarted\n"
    assert read_document(log.encode(), "a.log").text == log
    assert refusal(bytes(100), "a.log").code == "corrupt_file"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_the_usual_encodings_give_the_same_document(encoding):
    assert read_document(NOTE.encode(encoding), "a.md") == read_document(NOTE.encode(), "a.md")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends_do_not_move_passages(line_end):
    text = NOTE + "\n".join([PROSE] * 30)
    other = read_text(text.replace("\n", line_end), "a.md")
    assert [quote.replace(line_end, "\n") for quote in quotes(other)] == quotes(read_text(text, "a.md"))


@pytest.mark.parametrize("name", ["a.pdf", "a.html", "a.json", "a.csv"])
def test_text_that_was_sent_as_text_is_kept_whatever_its_name(name):
    assert read_text("\ufeff<b>a</b>,b\r\n1,2", name).text == "<b>a</b>,b\r\n1,2"


def test_a_short_titled_note_is_one_passage():
    document = read_text("# Night shift\n\n" + PROSE * 5, "a.md")
    assert (document.title, len(document.passages)) == ("Night shift", 1)


def test_passages_have_the_nearest_heading_and_none_is_only_a_heading():
    text = f"# Guide\n\n## **Backups**\n\n{PROSE * 12}\n\n```\n# a comment\n```\n\nRestores\n---\n\nThey take a day.\n"
    document = read_text(text, "a.md")
    assert [passage.heading for passage in document.passages] == ["Backups"] * 3 + ["Restores"]
    assert quotes(document)[0].startswith("# Guide\n\n## **Backups**\n\nThe night")


def test_a_scrap_joins_the_next_section():
    assert len(read_text(f"# Outage\n\nStatus: draft\n\n## Cause\n\n{PROSE}", "a.md").passages) == 1


@pytest.mark.parametrize(
    ("text", "name", "title"),
    [
        ('---\ndate: 2024-01-01\ntitle: "On: call"\n---\n# Other\nText.', "a.md", "On: call"),
        ("Intro.\n\n## Details\n\nText.", "a.md", ""),
        ("Release plan\n\nWe ship in May.", "a.txt", "Release plan"),
        ("Dear Ana,\n\nWe ship in May.", "a.txt", ""),
        ("import os\n\nprint(os)", "a.py", ""),
    ],
)
def test_the_title_is_the_one_that_the_document_gives_itself(text, name, title):
    assert read_text(text, name).title == title


@pytest.mark.parametrize(
    ("head", "row", "name"),
    [
        ("# Stock\n\n| Part | Count |\n|---|---|\n", "| P{0} | {0} |\n", "a.md"),
        ("Stock\nPart;Count\n", "P{0};{0}\n", "a.csv"),
        ("Part\tCount\n", "P{0}\t{0}\n", "a.txt"),
    ],
)
def test_a_table_that_is_kept_as_it_is_keeps_its_header_when_split(head, row, name):
    document = read_text(head + "".join(map(row.format, range(500))), name)
    assert passage_with(document, "P499").columns == "Part | Count"


def test_a_file_with_no_text_fails_with_the_cause():
    assert refusal(b"", "a.txt").code == "empty_file"
    assert refusal(b" \r\n\t", "a.md").code == "no_text"
    assert refusal(b"<html><script>x()</script></html>", "a.html").code == "no_text"
    assert refusal(" \n", "a.md", read_text).code == "no_text"
