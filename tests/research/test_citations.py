import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.research.answers.citations import render
from citewell.research.runs.export import export_run
from citewell.shapes import as_json
from citewell.text.evidence import Evidence
from tests.servers import cited, ok

AWKWARD = [
    "😀",
    "👩‍👩‍👧",
    "e\u0301",
    "\r\n",
    "\r\n\r\n",
    "\n",
    " ",
    "漢字",
    "[[SRC:0001]]",
    "[[",
    "]]",
    "[",
    "]",
    "SRC:0002",
    "ß",
    "İ",
]
noise = st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join)
quotes = st.builds(
    Evidence, text=noise, score=st.floats(0, 1), start=st.integers(0, 9), file_id=st.sampled_from("abcdefghijklm")
)


@given(st.lists(noise | quotes, max_size=12), st.lists(quotes, max_size=20))
def test_every_marker_has_its_source_and_exactly_those_are_cited(parts, found):
    result = render(parts, found, with_sources=True)
    sources = result["sources"]
    assert set(re.findall(r"\[SRC:\d+\]", result["answer"])) == {name for name in sources if sources[name]["is_cited"]}
    wanted = {(part.file_id, part.start, part.text) for part in parts if isinstance(part, Evidence)}
    assert sum(source["is_cited"] for source in sources.values()) == len(wanted)
    scores = [source["score"] for source in sources.values()]
    assert scores == sorted(scores, reverse=True)
    assert not re.search(r"\[SRC:\d+\]", render(parts, found, with_sources=False)["answer"])


@settings(max_examples=12)
@given(before=noise, inside=noise, after=noise, mode=st.sampled_from(["standard", "ultra", "recall"]))
@pytest.mark.slow
def test_the_three_promises_hold_for_any_text(api, before, inside, after, mode):
    inside = inside.replace("\n", " ")
    text = f"Notes {before}\r\n\r\nThe boiler {inside} failed. The boiler failed because its valve froze. {after}"
    collection = api.collection()
    file = ok(collection.upload("/notes.txt", text.encode()))
    collection.settle()
    assert collection.get(f"/files/{file['id']}/text").content.decode() == text
    assert cited(collection.research("Why did the boiler fail?", mode=mode)) == ["/notes.txt"]
    assert cited(collection.research("Who painted the Sistine Chapel?", mode=mode)) == []


def test_a_documents_text_stays_text_in_an_export():
    quote = Evidence(text="=HYPERLINK(1) <img src=x> [link](y)", score=1, file_id="f", path="/a.md", heading="@cmd")
    run = render([quote.text, quote], [], with_sources=True) | {"query": "<b>?", "report": {"warnings": []}}
    more = [as_json(Evidence(text="-2+3", score=0, file_id="g", path="/b.md").as_source())]
    rows = list(csv.DictReader(io.StringIO(export_run(run, more, "csv"))))
    assert [(row["quote"][:3], row["heading"]) for row in rows] == [("'=H", "'@cmd"), ("'-2", "")]
    markdown = export_run(run, more, "md")
    assert not re.search(r"<|(?<!\\)\[link", markdown)
    assert "/b.md" in markdown


def test_a_quote_that_is_both_cited_and_uncertain_is_numbered_once():
    quote = Evidence(text="The rent is due.", score=0.4, file_id="a", path="/a.md")
    assert list(render(["It is due.", quote], [], with_sources=True, also=[quote])["sources"]) == ["[SRC:0001]"]
