"""Runs against a model endpoint that hangs, so that each can be caught in the middle."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from citewell.work.events import events_after
from tests.model_endpoint import Held
from tests.quality import office
from tests.reports import CHECKOUT, REPORTS, WHY
from tests.servers import cited, ok, refused
from tests.waiting import until


@pytest.fixture
def hanging(serve, endpoint):
    def start(**env):
        endpoint.default = Held()
        return serve(endpoint.env() | env).collection(REPORTS)

    return start


def held_run(collection, endpoint, **fields):
    calls = len(endpoint.sent())
    run = ok(collection.start(WHY, **fields), 202)
    until(lambda: len(endpoint.sent()) > calls)
    return run["id"]


def test_a_cancel_ends_a_hanging_model_call_within_two_seconds(hanging, endpoint):
    collection = hanging()
    run_id = held_run(collection, endpoint)
    assert ok(collection.post(f"/research/{run_id}:cancel"), 202)["status"] == "running"
    run = collection.wait(run_id, seconds=2)
    assert (run["status"], run["usage"], run["error"]) == ("canceled", None, None)
    assert endpoint.sent()[0].abandoned.wait(5)


def test_the_time_limit_fails_a_run_and_an_answer_unbilled(hanging):
    collection = hanging(CITEWELL_BUDGET_STANDARD_SECONDS=1)
    run = collection.wait(ok(collection.start(WHY))["id"])
    message = "The research ran longer than 1 seconds. It is not billed. Start it again."
    assert run["error"] == {"code": "temporarily_unavailable", "message": message, "retryable": True}
    response = collection.post("/answer", json={"query": WHY})
    assert refused(response, 503, "temporarily_unavailable")["message"] == message
    assert response.headers["Retry-After"]
    assert ok(collection.root.get("/api/admin/api-keys/cluster/stats"))["credits"] == 0


def test_an_answer_is_canceled_when_its_caller_goes_away(hanging, endpoint):
    collection = hanging()
    collection.search(WHY, rerank=True)
    with pytest.raises(httpx.ReadTimeout):
        collection.post("/answer", json={"query": WHY}, timeout=2)
    until(lambda: ok(collection.root.get("/api/instance/status"))["active_query_count"] == 0, 10)
    assert all(request.abandoned.wait(5) for request in endpoint.sent())


def test_an_answer_redirects_to_a_wait_url_before_a_gateway_would_time_out(serve, endpoint):
    collection = serve(endpoint.env() | {"CITEWELL_ANSWER_WAIT_SECONDS": 0.2}).collection(REPORTS)
    endpoint.script(held := Held())
    first = collection.post("/answer", json={"query": WHY}, follow_redirects=False)
    assert first.status_code == 303
    wait_path = "/" + first.headers["Location"]
    refused(collection.with_new_key().get(wait_path), 404)
    second = collection.get(wait_path, follow_redirects=False)
    assert second.next_request.url.path == collection.prefix + wait_path.partition("?")[0]
    held.release()
    collection.http.max_redirects = 500
    assert cited(ok(collection.get(wait_path))) == ["/incidents/checkout.md"]


@pytest.mark.parametrize(("method", "body"), [("DELETE", None), ("PATCH", {"principals": ["board"]})])
def test_a_file_deleted_or_hidden_while_the_model_writes_leaves_with_its_sentence(serve, endpoint, method, body):
    collection, staff = serve(endpoint.env()).collection(access_control="principals"), {"principals": ["staff"]}
    files = collection.add(
        {"/one.md": CHECKOUT, "/two.md": "Checkout stalled because a deploy leaked sessions."}, **staff
    )

    def both(request):
        pool, leak = request.marker_of("connection pool"), request.marker_of("leaked sessions")
        return f"The service exhausted its database connection pool {pool}. A deploy leaked sessions {leak}."

    endpoint.script(held := Held(both))
    run_id = ok(collection.start(WHY, **staff))["id"]
    until(endpoint.sent, what="the model's call")
    ok(collection.request(method, f"/files/{files['/one.md']['id']}", json=body))
    held.release()
    run = collection.wait(run_id)
    collection.check_citations(run)
    assert {source["path"] for source in run["sources"].values()} == {"/two.md"}
    assert "leaked sessions" in run["answer"]
    assert "/one.md" not in str(run)
    assert "pool" not in str(run)


def test_a_file_deleted_during_a_run_leaves_the_trail_of_steps(serve, monkeypatch):
    api = serve()
    collection, run_task = api.collection(), api.services.run_task
    files = collection.add(office.FILES)
    question = "In which city is the office of the group where the leader of Project Kestrel works?"
    assert "named in /people/solberg.md" in str(collection.research(question, mode="ultra")["report"]["steps"])

    def deleting_first(payload):
        if payload["task"] == "research.synthesize":
            ok(collection.delete(f"/files/{files['/people/solberg.md']['id']}"))
        return run_task(payload)

    monkeypatch.setattr(api.services, "run_task", deleting_first)
    run = collection.research(question, mode="ultra")
    assert run["status"] == "succeeded"
    assert "/people/solberg.md" not in str(run)
    assert {name for step in run["report"]["steps"] for name in step} == {"query", "found"}


def test_simultaneous_starts_cannot_pass_a_keys_cap_on_active_runs(hanging):
    caller = hanging().with_new_key(max_active_runs=2)
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda _: caller.start(WHY), range(10)))
    assert sorted(reply.status_code for reply in replies) == [202] * 2 + [429] * 8
    run_id = next(reply.json()["id"] for reply in replies if reply.is_success)
    caller.post(f"/research/{run_id}:cancel")
    caller.wait(run_id)
    ok(caller.start(WHY), 202)


def test_each_change_is_recorded_as_an_event_and_an_expired_run_is_gone(serve):
    api = serve({"CITEWELL_RETENTION_SECONDS": 1})
    collection, ports = api.collection(REPORTS), api.services.ports
    run_id = collection.wait(ok(collection.start(WHY, key="short"))["id"])["id"]
    events = [event.data.get("status") or event.data["stage"] for event in events_after(ports.table, run_id, 0)]
    assert events == ["queued", "running", "planning", "exploring", "synthesizing", "succeeded"]
    time.sleep(1)
    refused(collection.get(f"/research/{run_id}"), 404)
    assert ok(collection.get("/research"))["items"] == []
    assert list(ports.blobs.list("runs/"))
    api.services.cleanup()
    assert not list(ports.blobs.list("runs/"))
    assert ok(api.get("/api/admin/api-keys/cluster/stats"))["credits"] == 1
    assert ok(collection.start(WHY, key="short"))["id"] != run_id
