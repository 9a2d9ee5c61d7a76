"""A watch tells what has changed, and nothing that has not."""

import json
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from citewell.library.files.file import File
from citewell.watches.changes import Said, compare
from citewell.webhooks import slack
from tests.servers import cited, ok
from tests.waiting import until
from tests.watches.watching import EVERY_FILE, NEVER, Watching, printer, reschedule, stored

pytestmark = pytest.mark.slow

HOLIDAY = {"query": "How many days of holiday do employees get?", "mode": "standard"}
POLICY = "# Holiday\n\nEmployees get {} days of holiday each year.\n\n## Parking\n\nThe car park opens at {}."
NOTHING = {"added": [], "changed": [], "removed": []}


def lists_of(event):
    return {name: event["data"][name] for name in NOTHING}


@contextmanager
def indexing_held(api, monkeypatch):
    released, split = threading.Event(), api.services.ingest.split
    monkeypatch.setattr(api.services.ingest, "split", lambda job_id: released.wait() and split(job_id))
    try:
        yield
    finally:
        released.set()


def test_the_first_file_of_an_empty_collection_is_news(api, receiver):
    watch = Watching(api.collection(), receiver)
    watch.collection.add(printer("alpha"))
    assert watch.change() == (["/alpha.md"], [])


def test_files_that_were_sent_before_the_watch_are_no_news(api, receiver, monkeypatch):
    collection = api.collection()
    with indexing_held(api, monkeypatch):
        ok(collection.upload("/alpha.md", printer("alpha")["/alpha.md"].encode()))
        watch = Watching(collection, receiver)
    until(lambda: watch.get()["last_run_id"])
    watch.rest()
    collection.add(printer("beta"))
    assert watch.change() == (["/beta.md"], [])


@pytest.mark.parametrize(
    "request_", [HOLIDAY, {"mode": "table", "columns": [{"name": "days", "question": HOLIDAY["query"]}]}]
)
def test_another_answer_in_the_same_file_is_news_and_an_edit_elsewhere_in_it_is_not(api, receiver, request_):
    watch = Watching(api.collection({"/policy.md": POLICY.format(25, "six")}), receiver, request=request_)
    watch.collection.add({"/policy.md": POLICY.format(25, "seven")})
    until(lambda: len(watch.runs()) == 2)
    watch.rest()
    file = watch.collection.add({"/policy.md": POLICY.format(30, "seven")})["/policy.md"]
    event = watch.event()
    [changed] = event["data"]["changed"]
    assert lists_of(event) == NOTHING | {"changed": [changed]}
    assert (changed["file_id"], changed["path"], "30 days" in changed["quote"]) == (file["id"], "/policy.md", True)
    text = json.loads(slack.message([event]))["text"]
    assert all(words in text for words in ("1 changed", "Changed: /policy.md", "30 days"))


def test_erasing_takes_a_changed_files_quote_out_of_its_event(api, receiver):
    watch = Watching(api.collection({"/policy.md": POLICY.format(25, "six")}), receiver, request=HOLIDAY)
    file = watch.collection.add({"/policy.md": POLICY.format(30, "six")})["/policy.md"]
    watch.event()

    def is_stored():
        items, _ = api.services.ports.table.query(f"deliveries#{watch.webhook['id']}", "")
        return "30 days" in json.dumps(items)

    until(is_stored)
    ok(watch.collection.delete(f"/files/{file['id']}", params={"erase": "true"}))
    until(lambda: not is_stored())


@pytest.mark.parametrize("request_", [HOLIDAY, EVERY_FILE])
def test_a_file_that_is_being_indexed_again_is_not_removed(api, receiver, monkeypatch, request_):
    others = printer("beta") | {"/interns.md": "# Interns\n\nInterns get 10 days of holiday."}
    collection = api.collection(others)
    files = collection.add({"/policy.md": POLICY.format(25, "six")} | printer("alpha"))
    watch = Watching(collection, receiver, when=NEVER, request=request_)
    with indexing_held(api, monkeypatch):
        for file in files.values():
            ok(collection.post(f"/files/{file['id']}:reprocess"))
        watch.run()
        assert lists_of(watch.event()) == NOTHING
    collection.settle()
    watch.run()
    assert lists_of(watch.event()) == NOTHING


def test_a_cron_run_waits_for_a_cited_file_that_is_being_indexed(api, receiver, monkeypatch):
    monkeypatch.setattr("citewell.watches.runner._INDEXING_SECONDS", 0.1)
    collection = api.collection(printer("beta"))
    file = collection.add(printer("alpha"))["/alpha.md"]
    watch = Watching(collection, receiver, when=NEVER)
    with indexing_held(api, monkeypatch):
        ok(collection.post(f"/files/{file['id']}:reprocess"))
        reschedule(api, watch, cron_at=time.time())
        api.services.watch_runner.attend(stored(api, watch).key)
        assert len(watch.runs()) == 1
    assert "/alpha.md" in cited(collection.run(watch.event()["research_id"]))


def test_a_file_that_is_only_outranked_is_no_news_until_it_is_deleted(api, receiver):
    collection = api.collection()
    old = collection.add({"/old.md": "# Notes\n\nStaff are given 25 days off."})["/old.md"]
    watch = Watching(collection, receiver, when=NEVER, request=HOLIDAY)
    assert cited(collection.run(watch.made["last_run_id"])) == ["/old.md"]
    collection.add({f"/copy-{number}.md": POLICY.format(25, number) for number in range(8)})
    watch.run()
    event = watch.event()
    assert "/old.md" not in cited(collection.run(event["research_id"]))
    assert event["data"]["removed"] == []
    ok(collection.delete(f"/files/{old['id']}"))
    watch.run()
    assert watch.change() == ([], ["/old.md"])


def test_rows_past_those_that_a_run_holds_are_watched_too(api, receiver, monkeypatch):
    monkeypatch.setattr("citewell.research.modes.table.writing._MAX_CELLS_HELD", 1)
    request = {"mode": "table", "columns": [{"name": "days", "question": HOLIDAY["query"]}]}
    collection = api.collection({f"/{name}.md": POLICY.format(25, name) for name in "bc"})
    watch = Watching(collection, receiver, when=NEVER, request=request)
    collection.add({"/a.md": POLICY.format(20, "a"), "/c.md": POLICY.format(30, "c"), "/d.md": POLICY.format(9, "d")})
    watch.run()
    event = watch.event()
    assert len(collection.run(event["research_id"])["table"]["rows"]) == 1
    added, [changed], removed = lists_of(event).values()
    assert ([file["path"] for file in added], changed["path"], removed) == (["/a.md", "/d.md"], "/c.md", [])
    assert "30 days" in changed["quote"]


def test_when_a_newer_version_goes_the_answer_that_comes_back_is_news(api, receiver):
    old = "# Holiday policy, version 1\n\nEmployees get 25 days of holiday each year."
    watch = Watching(api.collection({"/v1.md": old}), receiver, request=HOLIDAY)
    new = watch.collection.add({"/v2.md": old.replace("1", "2").replace("25", "30")})["/v2.md"]
    assert watch.change()[0] == ["/v2.md"]
    ok(watch.collection.delete(f"/files/{new['id']}"))
    data = watch.event()["data"]
    assert ([file["path"] for file in data["added"] + data["changed"]], data["removed"]) == (["/v1.md"], ["/v2.md"])


@pytest.mark.parametrize(("answer", "removed"), [("25 days", []), (None, []), ("30 days", ["/old.md"])])
def test_an_unchanged_file_that_is_no_longer_cited_is_removed_only_if_the_answer_is_another(answer, removed):
    def said(path, text):
        source = {"file_id": path, "path": path, "is_cited": True, "evidence": {"text": "A quote."}}
        return Said({"sources": {"1": source}, "report": {"short_answer": text and {"text": text, "source": "1"}}}, ())

    stored = {"partition": "", "size": 1, "sha256": "0", "content_type": "", "job_id": "", "original": None}
    files = {path: File(id=path, path=path, status="ready", **stored) for path in ("/old.md", "/new.md")}
    watch, run = SimpleNamespace(request=HOLIDAY), SimpleNamespace(mode="standard", created_at=time.time() + 1)
    _, before = compare(watch, {}, said("/old.md", "25 days"), files, run)
    news, after = compare(watch, before, said("/new.md", answer), files, run)
    assert (news.removed, set(after)) == (removed, files.keys() - removed)


def test_another_sum_is_news_though_its_quotes_are_the_same(api, receiver):
    def orders(last):
        rows = "".join(f"A{number},North,10\n" for number in range(40))
        ok(collection.upload("/orders.csv", f"Order,Region,Amount\n{rows}B,North,{last}\n".encode()))
        collection.settle()

    collection = api.collection()
    orders(5)
    watch = Watching(collection, receiver, request={"query": "What is the total Amount of the orders?"})
    orders(7)
    data = watch.event()["data"]
    assert ([file["path"] for file in data["changed"]], "407" in data["answer"]) == (["/orders.csv"], True)
