"""A brief as a run: its sections, who may see what it counts, its exports and its watch."""

import io
import json
import zipfile
from unittest import mock

import docx
import pytest
from lxml import etree

from citewell.research.modes.brief import lanes
from citewell.webhooks import quotes, slack
from citewell.work.budget import OutOfTime
from tests.research.briefing import BY_CAUSE, CAUSES, INCIDENTS, report
from tests.servers import ok, refused
from tests.watches.watching import Watching

STAFF = {"principals": ["staff"]}
WORD = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}


@pytest.fixture(scope="module")
def incidents(api):
    return api.collection(INCIDENTS)


@pytest.fixture(scope="module")
def run(incidents):
    return incidents.research(CAUSES, mode="auto")


def themes(run):
    return [section for section in run["report"]["sections"] if section["kind"] == "theme"]


def test_auto_writes_a_brief_whose_answer_is_its_sections(incidents, run):
    assert (run["mode"], run["usage"]["credits"], run["report"]["outcome"]) == ("brief", 6, "answered")
    sections = run["report"]["sections"]
    assert run["answer"] == "\n\n".join(f"## {one['title']}\n\n{one['text']}" for one in sections)
    paths = [{incidents.file(file_id)["path"] for file_id in theme["file_ids"]} for theme in themes(run)]
    assert paths == list(map(set, BY_CAUSE.values()))
    incidents.check_citations(run)


def test_it_needs_what_recall_needs(incidents):
    caller = incidents.with_new_key()
    refused(caller.start(CAUSES, mode="brief"), 403)
    run = caller.research(CAUSES, mode="auto")
    assert run["mode"] == "standard"
    assert any("allow_recall" in warning for warning in run["report"]["warnings"])


def test_markdown_keeps_its_headings_and_a_files_text_stays_text(incidents, run):
    text = incidents.get(f"/research/{run['id']}/export", params={"format": "md"}).text
    assert "\n## Overview\n" in text
    assert r"&lt;b&gt;chewed&lt;/b&gt; through the \*garden\* hose" in text
    assert "[^1]: /incidents/" in text
    assert all(path in text for path in INCIDENTS)


def test_word_has_headings_lists_and_a_footnote_for_each_citation(incidents, run):
    content = incidents.get(f"/research/{run['id']}/export", params={"format": "docx"}).content
    paragraphs = docx.Document(io.BytesIO(content)).paragraphs
    headings = [one.text for one in paragraphs if one.style.name == "Heading 1"]
    assert headings[:-1] == [section["title"] for section in run["report"]["sections"]]
    assert any(
        "<b>chewed</b> through the *garden* hose &" in one.text for one in paragraphs if "List" in one.style.name
    )
    body, notes = (
        etree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read(f"word/{n}.xml")) for n in ("document", "footnotes")
    )
    marked = body.xpath("//w:footnoteReference/@w:id", namespaces=WORD)
    assert len(set(marked)) == run["answer"].count("[[SRC:")
    first = next(one for name, one in run["sources"].items() if name in themes(run)[0]["text"].split("\n- ")[1])
    note = notes.xpath(f"string(w:footnote[@w:id={marked[0]}])", namespaces=WORD)
    assert note == f" {first['path']}: “{first['evidence']['text']}”"


def test_hidden_files_and_those_deleted_meanwhile_are_in_no_count_or_title(serve, monkeypatch):
    api = serve()
    collection, run_task = api.collection(access_control="principals"), api.services.run_task
    files = collection.add(INCIDENTS, **STAFF)
    collection.add(
        {f"/incidents/b{n}.md": report(n, "The merger leaked to the press.") for n in (1, 2)}, principals=["board"]
    )
    gone = [*BY_CAUSE["disk"], BY_CAUSE["certificate"][0]]

    def deleting_first(payload):
        if payload["task"] == "research.synthesize":
            ok(collection.request("PATCH", f"/files/{files[gone[0]]['id']}", json={"principals": ["board"]}))
            for path in gone[1:]:
                ok(collection.delete(f"/files/{files[path]['id']}"))
        return run_task(payload)

    monkeypatch.setattr(api.services, "run_task", deleting_first)
    run = collection.research(CAUSES, mode="brief", **STAFF)
    assert [len(theme["file_ids"]) for theme in themes(run)] == [3]
    assert "3 of 4 files" in run["answer"]
    assert run["report"]["coverage"]["files_in_scope"] == 4
    everything = collection.get(f"/research/{run['id']}/export", params={"format": "json"}).text.lower()
    for words in ("merger", "disk", "midnight", *gone, *(files[path]["id"].lower() for path in gone)):
        assert words not in everything


def test_a_brief_that_runs_out_of_time_gives_its_finished_sections(serve):
    collection = serve().collection(INCIDENTS)
    with mock.patch.object(lanes, "find_themes", side_effect=OutOfTime):
        run = collection.research("Write a review of the incidents.", mode="brief")
    assert [section["kind"] for section in run["report"]["sections"]] == ["summary", "timeline", "gaps"]
    assert run["report"]["warnings"] == ["This brief lacks the themes: time ran out."]
    assert not run["report"]["coverage"]["complete"]


def test_a_watch_on_a_brief_tells_which_themes_grew(api, receiver):
    collection = api.collection(INCIDENTS)
    watch = Watching(collection, receiver, request={"query": CAUSES, "mode": "brief"})
    collection.add({"/incidents/9.md": report(9, "The certificate had expired again.")})
    event = watch.event()
    data = event["data"]
    assert ([file["path"] for file in data["added"]], data["changed"], data["removed"]) == (["/incidents/9.md"], [], [])
    assert [(theme["files"], theme["added"]) for theme in data["themes"]] == [(5, 1), (3, 0)]
    assert f"{data['themes'][0]['title']}: 5 (1 new)" in json.loads(slack.message([event]))["text"]
    assert quotes._without(data, [data["added"][0]["file_id"]])["themes"] == []
