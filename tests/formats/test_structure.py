"""What a passage knows of the text around it, and what stays together in one."""

import json

import docx
import pytest

from citewell.formats.draft import Draft
from citewell.formats.passages import Place
from citewell.formats.reader import read_document, read_text
from citewell.models.prompting import with_context
from citewell.text.document import Passage
from citewell.text.evidence import Evidence
from citewell.text.speech import as_speech
from tests.formats.samples import opendocument, passage_with, quotes, saved, workbook

PLANS = [(1, "Plans"), (2, "Starter"), (3, "Limits"), "5 GB", (2, "Business"), (3, "Limits"), "500 GB"]
PLANS += [(2, "Support"), "By mail."]


def written(heading, paragraph="{}\n\n"):
    return "".join(paragraph.format(part) if isinstance(part, str) else heading(*part) for part in PLANS)


def in_word():
    source = docx.Document()
    for part in PLANS:
        source.add_paragraph(part) if isinstance(part, str) else source.add_heading(part[1], part[0])
    return saved(source)


def underlined(level, text):
    return f"{text}\n{' =-~'[level] * len(text)}\n\n"


NESTED = {
    "a.md": written(lambda level, text: f"{'#' * level} {text}\n\n").encode(),
    "a.rst": written(underlined).encode(),
    "a.txt": written(underlined).replace("\n", "\r\n").encode(),
    "a.adoc": written(lambda level, text: f"{'=' * level} {text}\n\n").encode(),
    "a.org": written(lambda level, text: f"{'*' * level} {text}\n").encode(),
    "a.html": written("<h{0}>{1}</h{0}>".format, "<p>{}</p>").encode(),
    "a.odt": opendocument("text", written('<text:h text:outline-level="{}">{}</text:h>'.format, "<text:p>{}</text:p>")),
    "a.docx": in_word(),
}


@pytest.mark.parametrize("name", NESTED)
def test_a_passage_knows_its_parent_headings(name):
    document = read_document(NESTED[name], name)
    found = [passage_with(document, words) for words in (" 5 GB", "500 GB", "By mail")]
    assert [(*each.parents, each.heading) for each in found] == [
        ("Plans", "Starter", "Limits"),
        ("Plans", "Business", "Limits"),
        ("Plans", "Support"),
    ]


def test_parent_headings_are_context_for_models_and_no_part_of_the_location():
    quote = Evidence(text="500 GB", score=1, title="Plans", parents=("Plans", "Business"), heading="Limits")
    assert quote.in_context == "Plans\nBusiness\nLimits\n500 GB"
    assert "Section: Business > Limits\n" in with_context(quote)
    assert quote.as_source().evidence.location.heading == "Limits"


def test_a_passage_that_was_stored_without_parents_still_has_its_labels():
    assert Passage.model_validate_json('{"start":0,"end":1,"heading":"Limits"}').labels == (None, "Limits", None)


@pytest.mark.parametrize(
    "text",
    [
        "Part    Count\n-------------\nBolt    3\n",
        "  120\n  300\n-----\n  420\n",
        "We met on Friday and\nagreed to ship in May.\n----------------------------------------\nMore.\n",
        "Run this\n```\nmake\n```\n",
    ],
)
def test_a_rule_makes_no_heading_of_a_table_or_a_sentence(text):
    assert {passage.heading for passage in read_text(text, "a.txt").passages} == {None}


def test_rows_keep_their_section_label():
    rows = [("Item", "2025"), ["Lisbon"], ("Rent", 110), ["Vienna"], ("Rent", 330)]
    document = read_document(saved(workbook(rows)), "a.xlsx")
    assert [passage_with(document, rent).heading for rent in ("110", "330")] == ["Lisbon", "Vienna"]


def test_a_row_that_lacks_its_values_is_no_section_label():
    document = read_document(b"Name,Room\nAnn,4\nBob,\nCy,7\n", "a.csv")
    assert passage_with(document, "Cy").heading is None


def talk():
    for number in range(40):
        yield from [("Ines", f"That was item {number}.")] * (number % 5)
        yield "Ines", f"When is move {number}?"
        yield from [("Karl", "It was pushed back until"), ("Karl", f"day {number} of October.")]


def timed(cue, comma="."):
    return "".join(cue.format(n, f"00:01:02{comma}000 --> 00:01:03{comma}000", *said) for n, said in enumerate(talk()))


TALKS = {
    "a.vtt": "WEBVTT\n\n" + timed("{}\n{}\n<v {}>{}</v>\n\n"),
    "a.srt": timed("{}\r\n{}\r\n{}: {}\r\n\r\n", ","),
    "unnamed.srt": timed("{0}\n{1}\n{3}\n\n", ","),
    "a.txt": "".join(f"[04/03/2025, 10:00:07] {who}: {words}\n" for who, words in talk()),
    "a.json": json.dumps(
        {"messages": [{"id": n, "author": {"name": who}, "content": w} for n, (who, w) in enumerate(talk())]}
    ),
}


@pytest.mark.parametrize("name", TALKS)
def test_a_question_and_its_whole_reply_are_in_one_passage(name):
    document = read_document(TALKS[name].encode(), name)
    assert len(document.passages) > 3
    assert name == "a.json" or document.text == TALKS[name]
    for number in range(40):
        assert passage_with(document, f"move {number}?") == passage_with(document, f"day {number} of")


@pytest.mark.parametrize("name", ["a.vtt", "a.srt"])
def test_cues_read_as_speech(name):
    opening = as_speech(quotes(read_text(TALKS[name], name))[0])
    assert opening.startswith("Ines: When is move 0?\nKarl: It was pushed back until day 0 of October.\nInes: That")


def test_a_reply_follows_the_message_that_began_its_thread():
    ines = {"type": "message", "user": "U1", "user_profile": {"real_name": "Ines"}}
    messages = [
        ines | {"ts": "1741082400.1", "text": "Where is <https://example.org/f|the form>?"},
        ines | {"ts": "1741082401.1", "text": "Lunch &amp; tea.", "files": [{"id": "F1", "name": "menu.pdf"}]},
        {"type": "message", "user": "U2", "ts": "1741082460.1", "thread_ts": "1741082400.1", "text": "<@U1> Here."},
    ]
    assert read_document(json.dumps(messages).encode(), "day.json").text == (
        "Ines (2025-03-04 10:00 UTC): Where is the form (https://example.org/f)?\n"
        "U2 (2025-03-04 10:01 UTC): @Ines Here.\n\n"
        "Ines (2025-03-04 10:00 UTC): Lunch & tea. [menu.pdf]"
    )


def test_records_that_only_look_like_messages_keep_all_their_fields():
    reviews = [{"author": "Ana", "text": "Good.", "date": "2025-01-01", "stars": 5}]
    assert "stars: 5" in read_document(json.dumps(reviews).encode(), "a.json").text


def test_a_quote_from_a_sentence_that_crosses_pages_names_the_page_that_it_starts_on():
    draft = Draft()
    draft.turn_to(Place(page=4))
    draft.paragraph("Drivers rest at night. Leave lasts")
    draft.run_on(" nineteen weeks.", turns_page=True)
    draft.turn_to(Place(page=5))
    draft.run_on(" Uniforms are free.")
    document = draft.finish("application/pdf")
    assert document.text == "Drivers rest at night. Leave lasts nineteen weeks. Uniforms are free."
    first, second = (Passage.model_validate_json(passage.model_dump_json()) for passage in document.passages)
    whole = Evidence(text=document.text[: first.end], score=0, **first.model_dump(exclude={"end"}))
    pages = [whole.narrow(document.text.index(word), first.end).page for word in ("Leave", "nineteen", "weeks")]
    assert (whole.page, pages, second.page) == (4, [4, 5, 5], 5)
    assert whole.narrow(23, first.end).narrow(12, 20).page == 5
