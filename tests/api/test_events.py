"""A run's events as a stream."""

from itertools import dropwhile

from tests.model_endpoint import Held
from tests.reports import CHECKOUT, REPORTS, WHY
from tests.servers import ok, refused
from tests.streams import events_in, events_of, opened


def events_until_the_end(collection, run):
    """As a client reads them: it resumes a reply that stopped early, as one does on AWS."""
    events = []
    while True:
        resumed = {"Last-Event-ID": events[-1]["id"]} if events else {}
        if (reply := collection.get(f"/research/{run['id']}/events", headers=resumed)).status_code == 204:
            return events
        events += events_of(reply)


def test_the_stream_has_the_runs_events_its_sentences_and_its_end_and_resumes_anywhere(api):
    collection = api.collection(REPORTS)
    run = ok(collection.start(WHY), 202)
    events, run = events_until_the_end(collection, run), collection.run(run["id"])
    deltas = [event["data"]["data"] for event in events if event["event"] == "answer.delta"]
    kinds = ["research.updated"] * 2 + ["research.progress"] * 3 + ["answer.delta"] * len(deltas) + ["research.updated"]
    assert [event["event"] for event in events] == kinds
    assert events[-1]["data"]["data"]["status"] == "succeeded"
    assert "".join(delta["text"] for delta in deltas) == run["answer"]
    cited = {name: source for name, source in run["sources"].items() if source["is_cited"]}
    assert {name: source for delta in deltas for name, source in delta["sources"].items()} == cited != {}

    route = f"/research/{run['id']}/events"
    for seen in range(len(events)):
        assert events_of(collection.get(route, headers={"Last-Event-ID": str(seen)})) == events[seen:]
    refused(collection.get(route, headers={"Last-Event-ID": "latest"}), 400)
    refused(collection.with_new_key().get(route), 404)


def test_a_withheld_run_streams_no_sentence(api):
    collection = api.collection(access_control="principals")
    file = collection.add({"/a.md": CHECKOUT}, principals=["staff"])["/a.md"]
    reader = collection.with_new_key(allowed_principals=["staff"])
    run = reader.research(WHY, principals=["staff"])
    ok(collection.patch(f"/files/{file['id']}", json={"principals": ["board"]}))
    assert {event["event"] for event in events_until_the_end(reader, run)} == {"research.updated", "research.progress"}


def test_events_come_while_the_run_works_and_stop_when_the_key_is_revoked(serve, endpoint):
    collection = serve(endpoint.env()).collection(REPORTS)
    key = collection.new_key()
    endpoint.script(held := Held())
    run = ok(collection.using(key["key"]).start(WHY), 202)
    route = f"/research/{run['id']}/events"
    assert held.reached.wait(30)
    assert len(events_of(collection.get(route, params={"wait_seconds": 0}))) == 5

    with opened(collection.using(key["key"]), "GET", route) as reply:
        events = events_in(reply.iter_lines())
        assert next(dropwhile(lambda event: event["id"] != "5", events))["data"]["data"]["stage"] == "synthesizing"
        ok(collection.root.post(f"/api/admin/api-keys/{key['id']}/revoke"))
        held.release()
        [last] = [event for event in events if "data" in event]
    assert (last["event"], last["data"]["error"]["code"]) == ("error", "unauthorized")
    assert collection.wait(run["id"])["status"] == "succeeded", "leaving a stream cancels nothing"
