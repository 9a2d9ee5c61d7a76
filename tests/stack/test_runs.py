import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.model_endpoint import Held
from tests.servers import cited, ok, refused
from tests.waiting import until
from tests.webhooks.receiver import Receiver

pytestmark = pytest.mark.stack

REPORTS = Path(__file__).parents[2] / "examples" / "incidents"
QUESTION = "Why did checkout run out of database connections?"


@pytest.fixture(scope="module")
def reports(api, model):
    collection = api.collection()
    for path in [*sorted(REPORTS.glob("*.md"))[:2], *REPORTS.glob("*.pdf")]:
        ok(collection.upload(f"/{path.name}", path.read_bytes()), 202)
        assert collection.settle()["failed"] == 0
    return collection


@pytest.fixture
def updates(api, reports):
    """The data of each `research.updated` event that a webhook has received for a run."""
    with Receiver() as receiver:
        webhook = ok(api.post("/webhooks", json={"url": receiver.url, "events": ["research.updated"]}))
        yield lambda run: [event["data"] for event in receiver.events(research_id=run["id"])]
        api.delete(f"/webhooks/{webhook['id']}")


@pytest.fixture
def held(model):
    model.script(held := Held())
    yield held
    held.release()


def credits_of(api, key):
    return ok(api.get(f"/api/admin/api-keys/{key['id']}/stats"))["credits"]


def test_a_model_named_in_the_secret_writes_a_cited_answer_that_the_logs_tie_together(log_lines, reports):
    run = reports.research(QUESTION)
    assert run["report"]["writer"] == "model"
    assert cited(run)
    records = [json.loads(line) for line in log_lines(run["id"]) if line.startswith("{")]
    ours = [record for record in records if record.get("run_id") == run["id"]]
    assert {record.get("task") for record in ours} >= {"research.plan", "research.explore"}
    assert [record["request_id"] for record in ours if record.get("method") == "POST"]
    assert log_lines(QUESTION) == log_lines(reports.key) == []


def test_a_run_is_canceled_during_a_model_call(reports, updates, held):
    run = ok(reports.start(QUESTION), 202)
    assert held.reached.wait(60)
    ok(reports.post(f"/research/{run['id']}:cancel"), 202)
    until(lambda: len(updates(run)) == 3)
    assert [update["status"] for update in updates(run)] == ["queued", "running", "canceled"]
    assert reports.run(run["id"])["usage"] is None


def test_an_aborted_execution_leaves_its_run_failed_retryable_and_unbilled(stack, api, reports, updates, held):
    key = api.new_key("read")
    run = ok(reports.using(key["key"]).start(QUESTION), 202)
    assert held.reached.wait(60)
    execution = stack.resources["ResearchWorkflow"].replace(":stateMachine:", ":execution:") + f":{run['id']}"
    stack.client("stepfunctions").stop_execution(executionArn=execution)
    ended = reports.wait(run["id"])
    assert (ended["status"], ended["error"]["retryable"], ended["usage"]) == ("failed", True, None)
    held.release()
    until(lambda: len(updates(run)) == 3)
    assert updates(run)[-1]["error_code"] == "temporarily_unavailable"
    assert (reports.run(run["id"]), credits_of(api, key)) == (ended, 0)


def test_an_answer_that_outlasts_the_gateway_redirects_until_it_is_there(reports, reconfigured, held):
    with reconfigured("ResearchApiFunction", CITEWELL_ANSWER_WAIT_SECONDS="1"):
        reply = reports.post("/answer", json={"query": QUESTION}, follow_redirects=False)
        assert reply.status_code == 303
        held.release()
        answer = ok(reports.http.send(reply.next_request, follow_redirects=True))
    reports.check_citations(answer)
    assert cited(answer)


def test_racing_starts_with_one_idempotency_key_make_one_run_and_one_charge(api, reports):
    key = api.new_key("read")
    mine = reports.using(key["key"])
    with ThreadPoolExecutor(4) as pool:
        [run_id] = set(pool.map(lambda _: ok(mine.start(QUESTION, key="once"), 202)["id"], range(8)))
    assert mine.wait(run_id)["status"] == "succeeded"
    assert (len(ok(mine.get("/research"))["items"]), credits_of(api, key)) == (1, 1)


@pytest.fixture
def no_sweep(stack):
    """The emulator loses a function's code when it is reconfigured while a scheduled call starts it."""
    events, rule = stack.client("events"), stack.resources["CleanupFunctionSweep"].rpartition("/")[2]
    events.disable_rule(Name=rule)
    yield
    events.enable_rule(Name=rule)


def test_the_cleanup_deletes_expired_runs_and_their_answers(stack, reports, reconfigured, no_sweep):
    def blobs():
        listed = stack.client("s3").list_objects_v2(Bucket=stack.outputs["Bucket"], Prefix=f"runs/{run['id']}")
        return listed["KeyCount"]

    run = reports.research(QUESTION)
    stack.invoke("CleanupFunction", {"schedule": "cleanup"})
    assert blobs() and reports.run(run["id"]) == run
    with reconfigured("CleanupFunction", CITEWELL_RETENTION_SECONDS="0.01"):
        stack.invoke("CleanupFunction", {"schedule": "cleanup"})
    refused(reports.get(f"/research/{run['id']}"), 404, "not_found")
    assert not blobs()
    assert reports.search(QUESTION)
