import json
import time
from datetime import UTC, datetime
from fnmatch import fnmatch
from unittest import mock

import pytest

from citewell.watches import baseline, changes
from citewell.watches.baseline import Mark
from citewell.watches.notice import notice
from citewell.watches.schedule import next_time
from citewell.work.events import Event
from tests.aws.emulator import template
from tests.reports import CHECKOUT
from tests.servers import ok, refused
from tests.waiting import until
from tests.watches.watching import EVERY_FILE, NEVER, Watching, printer, reschedule, stored

OTHER = {"/checkout.md": CHECKOUT}
DIGESTS = ("0" * 8, "1" * 8, ("2" * 8,))


def test_a_watch_tells_what_came_and_went_and_nothing_when_nothing_differs(api, receiver):
    collection = api.collection(OTHER | printer("alpha"))
    watch = Watching(collection, receiver, request=EVERY_FILE | {"return_sources": False})
    assert collection.run(watch.made["last_run_id"])["status"] == "succeeded"
    collection.add({"/lift.md": "The lift was serviced."})
    until(lambda: len(watch.runs()) == 2)
    watch.rest()

    file = collection.add(printer("beta"))["/beta.md"]
    event = watch.event()
    run = collection.run(event["research_id"])
    [quote] = [source["evidence"]["text"] for source in run["sources"].values() if source["file_id"] == file["id"]]
    added = [{"file_id": file["id"], "path": "/beta.md", "quote": quote}]
    said = {"watch_id": watch.made["id"], "name": "Printers", "answer": run["answer"], "added": added}
    said |= {"changed": [], "removed": []}
    assert (event["type"], event["data"]) == ("watch.changed", said)

    # The baseline outlives its run.
    ok(collection.delete(f"/research/{run['id']}"))
    ok(collection.delete(f"/files/{file['id']}"))
    assert watch.change() == ([], ["/beta.md"])
    for file in ok(collection.get("/files"))["items"]:
        ok(collection.delete(f"/files/{file['id']}"))
    assert watch.change() == ([], ["/alpha.md"])


def test_a_burst_of_uploads_starts_one_run_and_an_edit_is_a_change_too(api, receiver):
    collection = api.collection(printer("alpha"))
    shown = {"not": {"field": "metadata.draft", "op": "eq", "value": True}}
    watch = Watching(collection, receiver, settle_seconds=1, request=EVERY_FILE | {"filter": shown})
    for batch in range(5):
        notes = [{"path": f"/{batch}/{number}.md", "text": f"Gauge {number} drifted."} for number in range(10)]
        ok(collection.post("/files:batch", json={"files": notes}))
    file = collection.add(printer("beta"))["/beta.md"]
    assert watch.change() == (["/beta.md"], [])
    watch.rest()
    assert len(watch.runs()) == 2
    ok(collection.patch(f"/files/{file['id']}", json={"metadata": {"draft": True}}))
    assert watch.change() == ([], ["/beta.md"])


@pytest.mark.soak
def test_a_thousand_uploads_start_one_run(api, receiver):
    collection = api.collection(printer("alpha"))
    watch = Watching(collection, receiver, settle_seconds=2)
    for number in range(1000):
        [(path, text)] = printer(f"p{number}").items()
        ok(collection.upload(path, text.encode()))
    collection.settle(600)
    assert len(watch.change()[0]) == 1000
    watch.rest()
    assert len(watch.runs()) == 2


def test_a_cron_watch_runs_at_its_time_and_always_sends(api, receiver):
    collection = api.collection(printer("alpha"))
    watch = Watching(collection, receiver, when=" 0 9 * * mon", timezone="asia/tokyo")
    next_run = datetime.fromisoformat(watch.get()["next_run_at"])
    assert (watch.made["timezone"], next_run.weekday(), next_run.hour) == ("Asia/Tokyo", 0, 0)
    collection.add({"/lift.md": "The lift was serviced."})
    soon = time.time() + 0.5
    reschedule(api, watch, cron_at=soon, wake_at=soon, due_at=0)
    api.services.sweep()
    assert watch.change() == ([], [])
    assert (len(watch.runs()), datetime.fromisoformat(watch.rest()["next_run_at"])) == (2, next_run)
    assert stored(api, watch).last_run_at >= soon
    ok(collection.delete(watch.route), 204)
    assert ok(collection.get("/watches"))["items"] == []


@pytest.mark.parametrize(
    ("after", "cron", "expected"),
    [
        ("2027-03-27T12:00", "30 2 * * *", "2027-03-28T01:00"),
        ("2027-10-31T00:31", "30 2 * * *", "2027-11-01T01:30"),
        ("2027-10-31T01:10", "30 2 * * *", "2027-11-01T01:30"),
    ],
)
def test_a_daily_time_comes_once_on_the_days_when_the_clocks_change(after, cron, expected):
    after, expected = (datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() for text in (after, expected))
    assert next_time(cron, "Europe/Berlin", after) == expected


def test_a_watch_on_an_empty_collection_makes_its_first_run_when_there_are_files(api, receiver):
    watch = Watching(api.collection(), receiver, when=NEVER)
    assert (watch.made["status"], watch.made["last_run_id"]) == ("active", None)
    watch.collection.add(printer("alpha"))
    assert watch.change() == (["/alpha.md"], [])
    watch.rest()
    watch.collection.add(printer("beta"))
    watch.run()
    assert watch.change() == (["/beta.md"], [])


def test_a_watch_is_billed_to_its_key_and_pauses_when_that_may_no_longer_ask(api, receiver):
    collection, key = api.collection(printer("alpha")), api.new_key("admin")
    watch = Watching(collection.using(key["key"]), receiver)
    assert ok(api.get(f"/api/admin/api-keys/{key['id']}/stats"))["credits"] == 4
    watch.collection = collection
    ok(api.patch(f"/api/admin/api-keys/{key['id']}", json={"permissions": ["read"]}))
    collection.add(printer("beta"))
    paused = until(lambda: (now := watch.get())["status"] == "paused" and now)
    assert "allow_recall" in paused["paused_reason"]
    assert "allow_recall" in refused(collection.post(f"{watch.route}:run"), 409, "watch_paused")["message"]
    assert ok(collection.patch(watch.route, json={"status": "active"}))["key_id"] == "cluster"
    assert watch.change() == (["/beta.md"], [])


@pytest.mark.parametrize("paused_by_hand", [False, True])
def test_a_watch_resumes_with_its_key_unless_a_person_paused_it_too(api, receiver, paused_by_hand):
    collection, key = api.collection(printer("alpha")), api.new_key("admin")
    watch, route = Watching(collection.using(key["key"]), receiver), f"/api/admin/api-keys/{key['id']}"
    watch.collection = collection
    ok(api.post(f"{route}/revoke"))
    collection.add(printer("beta"))
    until(lambda: watch.get()["status"] == "paused")
    ok(collection.patch(watch.route, json={"status": "paused"} if paused_by_hand else {"name": "Renamed"}))
    ok(api.patch(route, json={"name": "Still revoked"}))
    assert watch.get()["status"] == "paused"
    ok(api.post(f"{route}/activate"))
    assert (watch.get()["status"], watch.get()["key_id"]) == ("paused" if paused_by_hand else "active", key["id"])
    assert paused_by_hand or watch.change() == (["/beta.md"], [])


def test_a_watch_takes_any_research_body_such_as_a_tables(api, receiver):
    column = {"name": "law", "question": "Which law governs the agreement?", "type": "place"}
    request = {"mode": "table", "columns": [column]}
    text = "# Agreement\n\nThis agreement is governed by the laws of {}."
    watch = Watching(api.collection({"/a.md": text.format("Delaware")}), receiver, request=request)
    watch.collection.add({"/b.md": text.format("Ontario")})
    assert (watch.change(), watch.get()["request"]) == ((["/b.md"], []), request)


def test_the_fan_out_tells_watches_within_the_partitions_that_its_role_allows(api, receiver):
    watch, table = stored(api, Watching(api.collection(), receiver)), mock.Mock(wraps=api.services.ports.table)
    notice(table, [Event.of_edit(watch.collection).model_dump()])
    touched = [call.args[0] for call in table.query.mock_calls] + [call.args[0].pk for call in table.get.mock_calls]
    touched += [write.item["pk"] for call in table.transact.mock_calls for write in call.args[0]]
    statement = template()["Resources"]["WebhookFanOutFunction"]["Properties"]["Policies"][0]["Statement"][1]
    allowed = statement["Condition"]["ForAllValues:StringLike"]["dynamodb:LeadingKeys"]
    assert {call[0] for call in table.mock_calls} == {"query", "get", "transact"}
    assert {next((pattern for pattern in allowed if fnmatch(pk, pattern)), pk) for pk in touched} == set(allowed)


def test_another_request_starts_afresh(api, receiver):
    watch = Watching(api.collection(OTHER | printer("alpha")), receiver, when=NEVER)
    same = ok(watch.collection.patch(watch.route, json={"name": "Other", "request": EVERY_FILE}))
    assert same["last_run_id"] == watch.made["last_run_id"]
    ok(watch.collection.patch(watch.route, json={"request": {"query": "Why did checkout stall?"}}))
    watch.rest()
    watch.run()
    assert (watch.change(), len(watch.runs())) == (([], []), 3)


def test_an_event_shows_nothing_that_its_principals_may_no_longer_see(api, receiver, monkeypatch):
    collection = api.collection(access_control="principals")
    old = collection.add(printer("old-secret") | printer("alpha"), principals=["ops"])["/old-secret.md"]
    watch = Watching(collection, receiver, when=NEVER, request=EVERY_FILE | {"principals": ["ops"]})
    collection.add(printer("hr-secret"), principals=["hr"])
    late = collection.add(printer("late-secret") | printer("beta"), principals=["ops"])["/late-secret.md"]
    quotes = api.services.runs.quotes

    def hidden_after_the_run(*arguments):
        monkeypatch.undo()
        for file in (old, late):
            ok(collection.patch(f"/files/{file['id']}", json={"principals": ["hr"]}))
        return quotes(*arguments)

    monkeypatch.setattr(api.services.runs, "quotes", hidden_after_the_run)
    watch.run()
    assert watch.change() == (["/beta.md"], [])
    assert "secret" not in json.dumps(receiver.events())
    outsider = collection.with_new_key("admin", allowed_principals=["hr"])
    refused(outsider.get(watch.route), 404)
    body = {"name": "Theirs", "when": NEVER, "request": EVERY_FILE | {"principals": ["ops"]}}
    refused(outsider.post("/watches", json=body), 403)


def test_a_run_that_fails_keeps_the_baseline_and_is_tried_again(api, receiver, monkeypatch):
    watch = Watching(api.collection(printer("alpha")), receiver, when=NEVER)
    watch.collection.add(printer("beta"))

    def stopped(state):
        monkeypatch.undo()
        api.services.runs.give_up(state["run"])
        return state | {"done": True}

    monkeypatch.setattr(api.services.stages, "explore", stopped)
    watch.run()
    assert watch.change() == (["/beta.md"], [])
    assert [run["status"] for run in watch.runs()] == ["succeeded", "failed", "succeeded"]
    assert watch.rest()["error"] is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"when": "weekly"}, "five fields"),
        ({"when": "* * * * * *"}, "five fields"),
        ({"when": "0 25 * * *"}, "hour"),
        ({"when": "0 0 31 2 *"}, "when"),
        ({"timezone": "../CET"}, "time zone"),
        ({"name": " "}, "name"),
        ({"request": {"query": "Why?", "mod": "recall"}}, "request.mod"),
        ({"request": {"query": "Why?", "filter": {"field": "size"}}}, "filter"),
        ({"request": {"query": "Why?", "filter": {"field": "path", "op": "eq", "value": "x" * 70_000}}}, "65,536"),
        ({"request": {"query": "Why?", "web_search": "use_if_needed"}}, "CITEWELL_SEARXNG_URL"),
    ],
)
def test_a_bad_watch_is_refused_with_its_cause(api, body, cause):
    reply = api.at("default/default").post("/watches", json={"name": "W", "request": EVERY_FILE, "when": NEVER} | body)
    assert cause in refused(reply, 400)["message"]


def test_thousands_of_cited_files_fit_the_table_and_an_event_says_what_it_leaves_out(api, receiver):
    watch = stored(api, Watching(api.collection(), receiver, when=NEVER))
    cited = {f"/reports/{'ü' * 40}/{number}.md": Mark(f"fil_{number:026}", *DIGESTS) for number in range(5000)}
    table, (watch, writes) = api.services.ports.table, baseline.with_baseline(watch, cited)
    table.transact(writes)
    assert (watch.baseline_parts, baseline.read_baseline(table, watch)) == (3, cited)
    added = [{"file_id": mark.file_id, "path": path, "quote": '"\n' * 700} for path, mark in cited.items()]
    data = changes.event_data(watch, "Word " * 100_000, changes.News(added, added[:9], ["/gone.md"]))
    assert len(json.dumps(json.dumps(data, ensure_ascii=False), ensure_ascii=False).encode()) < 350_000
    assert (len(data["added"]) + data["omitted"]["added"], data["removed"]) == (5000, ["/gone.md"])
