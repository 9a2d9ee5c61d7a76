"""Replays each sample in events/ through its function's handler, on the AWS adapters."""

import asyncio
import base64
import io
import json
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace
from unittest import mock

import httpx
import pytest

from citewell.aws import gateway, home
from citewell.aws.home import AwsHome
from citewell.errors import Unavailable
from citewell.models.download import LOCAL_EMBEDDERS, RERANKER, publish
from tests.aws.emulator import ROOT, clients_for, make_machine, make_stack, moto_url
from tests.connectors.sources import Site, page
from tests.formats.samples import pdf_of
from tests.servers import ON_LOOPBACK, environment
from tests.streams import events_in
from tests.webhooks.receiver import Receiver

pytestmark = pytest.mark.slow

SAMPLE_ID = "01J8Z3K4N5P6Q7R8S9T0V1W2X3"
CONTEXT = SimpleNamespace(function_name="f", memory_limit_in_mb=1, invoked_function_arn="arn", aws_request_id="1")


def sample(name, *ids):
    """With the ids of things that exist in place of the sample's own."""
    text = (ROOT / "events" / f"{name}.json").read_text()
    for real in ids:
        text = text.replace(real[:4] + SAMPLE_ID, real)
    return json.loads(text)


@cache
def handler(function):
    return runpy.run_path(str(ROOT / "functions" / function / "app.py"))["handler"]


def call(function, event):
    return handler(function)(event, CONTEXT)


def replay(name, *ids):
    return call(name.partition(".")[0], sample(name, *ids))


def request(function, method, path, body=None, **headers):
    event = sample("search")
    event["requestContext"]["path"] = "/v1" + path
    event["headers"] |= headers
    encoded = base64.b64encode(json.dumps(body).encode()).decode() if body else None
    return call(function, event | {"httpMethod": method, "path": path, "body": encoded, "isBase64Encoded": bool(body)})


def body_of(reply, status=200):
    assert reply["statusCode"] == status, reply
    return json.loads(reply["body"])


@pytest.fixture(scope="module")
def client():
    return clients_for(moto_url())


def with_secrets(client, stack, models="{}"):
    names = {"cluster_key_secret": "YOUR_CLUSTER_KEY", "models_secret": models}
    for name, value in names.items():
        client("secretsmanager").create_secret(Name=stack.table + name, SecretString=value)
    return stack.model_copy(update={name: stack.table + name for name in names})


def publish_models(wired):
    """Those that indexing and searching need, as `make deploy` puts them in the bucket."""
    for name in (LOCAL_EMBEDDERS["english"], RERANKER):
        publish(name, wired.services().settings.model_dir, wired.ports.blobs)


@pytest.fixture(scope="module")
def stack(client):
    return with_secrets(client, make_stack(client))


@pytest.fixture(scope="module", autouse=True)
def services(client, stack, tmp_path_factory):
    with mock.patch("tempfile.tempdir", str(tmp_path_factory.mktemp("lambda"))):
        wired = AwsHome(stack, client)
    settings = environment(ON_LOOPBACK | {"CITEWELL_ANSWER_WAIT_SECONDS": 0.2})
    with mock.patch.object(home, "aws_home", lambda: wired), mock.patch.dict(os.environ, settings, clear=True):
        publish_models(wired)
        yield wired.services()
        wired.services().close()


@pytest.fixture(scope="module")
def library():
    job = body_of(replay("library_api"), 202)["job_id"]
    call("parse", {"task": "ingest.split", "state": {"job": job}})
    assert replay("parse", job)["more"] is replay("index", job)["more"] is False
    call("index", sample("index", job) | {"task": "ingest.publish"})


def start_run(key):
    event = sample("research_api")
    event["headers"]["Idempotency-Key"] = key
    return body_of(call("research_api", event), 202)["id"]


def read_run(run):
    return request("research_api", "GET", f"/namespaces/default/collections/default/research/{run}")


def test_every_function_has_a_sample():
    functions = {path.parent.name for path in ROOT.glob("functions/*/app.py")}
    assert {path.name.partition(".")[0] for path in ROOT.glob("events/*.json")} == functions


def test_an_uploaded_file_is_found(library):
    assert body_of(replay("search"))["results"][0]["path"] == "/checkout.txt"


def test_mcp_calls_the_other_functions_and_follows_a_large_reply_to_s3(library, services, monkeypatch):
    def invoke(FunctionName, Payload):
        with mock.patch.object(gateway, "MAX_REPLY_BYTES", 300), ThreadPoolExecutor(1, initializer=own_loop) as sandbox:
            reply = sandbox.submit(call, FunctionName, json.loads(Payload)).result()
        statuses.append(reply["statusCode"])
        return {"Payload": io.StringIO(json.dumps(reply))}

    def own_loop():
        asyncio.set_event_loop(asyncio.new_event_loop())

    def result_of(tool, **arguments):
        event = sample("mcp_api")
        message = json.loads(event["body"]) | {"params": {"name": tool, "arguments": arguments}}
        result = body_of(call("mcp_api", event | {"body": json.dumps(message)}))["result"]
        assert not result["isError"], result
        return result["structuredContent"]

    statuses, name = [], "default/default"
    for group, function in {"RESEARCH": "research_api", "SEARCH": "search", "LIBRARY": "library_api"}.items():
        monkeypatch.setenv(f"CITEWELL_AWS_{group}_FUNCTION", function)
    monkeypatch.setattr(home.aws_home(), "client", lambda _: SimpleNamespace(invoke=invoke))
    before = services.usage.of(["cluster"]).stats().total_requests
    assert body_of(replay("mcp_api"))["result"]["structuredContent"]["results"][0]["path"] == "/checkout.txt"
    assert "pool" in result_of("read_file", collection=name, file="/checkout.txt")["text"]
    assert result_of("research", collection=name, question="Why?", wait_seconds=0)["status"] == "queued"
    assert 303 in statuses
    assert services.usage.of(["cluster"]).stats().total_requests == before + 3
    services.runs.cancel_all()


def test_a_chat_and_a_runs_events_are_answered_whole_below_the_stage(library):
    assert body_of(request("research_api", "GET", "/v1/models"))["data"][0]["id"] == "default/default"
    run = start_run("streamed")
    route = f"/namespaces/default/collections/default/research/{run}"
    request("research_api", "POST", f"{route}:cancel")
    events = events_in(request("research_api", "GET", f"{route}/events")["body"].splitlines())
    assert [event["data"]["data"]["status"] for event in events] == ["queued", "canceled"]

    body = {"model": "default/default", "messages": [{"role": "user", "content": "Why?"}], "stream": True}
    moved = request("research_api", "POST", "/v1/chat/completions", body)
    assert (moved["statusCode"], moved["headers"]["location"][:16]) == (303, "completions/rsr_")
    request("research_api", "POST", f"{route[:-30]}{moved['headers']['location'][12:42]}:cancel")


def test_a_page_of_a_pdf_in_s3_is_drawn(library):
    form = httpx.Request("POST", "http://127.0.0.1", files={"file": ("rota.pdf", pdf_of("Ana is on call."))})
    event = sample("library_api")
    event["headers"]["Content-Type"] = form.headers["content-type"]
    event |= {"path": event["path"].removesuffix(":batch"), "multiValueHeaders": {}, "isBase64Encoded": True}
    file = body_of(call("library_api", event | {"body": base64.b64encode(form.read()).decode()}), 202)
    assert body_of(replay("pages", file["id"]), 409)["error"]["retryable"]
    call("parse", {"task": "ingest.split", "state": {"job": file["job_id"]}})
    assert replay("parse", file["job_id"])["more"] is replay("index", file["job_id"])["more"] is False
    call("index", sample("index", file["job_id"]) | {"task": "ingest.publish"})
    assert base64.b64decode(body_of(replay("pages", file["id"]))["data"])[8:12] == b"WEBP"


def test_an_export_runs_in_steps_and_downloads_from_s3(library):
    job = body_of(replay("admin_api"))["task_id"]
    assert any(replay("transfer", job)["done"] for _ in range(5))
    reply = request("admin_api", "GET", f"/api/admin/export/{job}/download")
    assert httpx.get(reply["headers"]["location"]).content.startswith(b"PK")


def test_an_execution_that_times_out_leaves_its_run_failed_retryable_and_unbilled(library, services, capsys):
    with Receiver() as receiver:
        webhook = services.webhooks.create(receiver.url, ["research.updated"]).id
        run = start_run("times out")
        replay("research_stage", run)
        replay("cleanup.timed_out", run)
        replay("webhook_fan_out", run)
        assert replay("webhook_sender", webhook) == {"batchItemFailures": []}
    ended = body_of(read_run(run))
    assert (ended["status"], ended["error"]["retryable"], ended["usage"]) == ("failed", True, None)
    assert [event["data"]["status"] for event in receiver.events()] == ["queued", "running", "failed"]
    assert '"WorkflowsFailed"' in capsys.readouterr().out


def test_a_connector_syncs_in_steps_and_a_timer_reports_a_watchs_run(library, services):
    route = "/namespaces/default/collections/default"
    with Site({"/": page("The lift was serviced.")}) as site:
        body = {"type": "web", "url": site.origin, "prefix": "/site", "token": "s3cret"}
        connector = body_of(request("admin_api", "POST", f"{route}/connectors", body), 201)
        assert replay("connector", connector["job_id"])["done"]
    assert site.asked[-1].headers["authorization"] == "Bearer s3cret"
    assert body_of(request("admin_api", "GET", f"{route}/connectors/{connector['id']}"))["last_sync"]["added"] == 1

    body = {"name": "Stalls", "request": {"query": "Why did checkout stall?"}, "when": "on_change"}
    watch = body_of(request("research_api", "POST", f"{route}/watches", body), 201)
    replay("cleanup.timed_out", watch["last_run_id"])
    replay("timer", watch["id"], services.collections.get("default/default").id)
    assert body_of(request("research_api", "GET", f"{route}/watches/{watch['id']}"))["error"]["retryable"]
    assert request("research_api", "DELETE", f"{route}/watches/{watch['id']}")["statusCode"] == 204


def test_the_schedules_run_their_tasks(services):
    with mock.patch.object(services, "sweep") as sweep, mock.patch.object(services, "cleanup") as cleanup:
        replay("cleanup.sweep")
        assert (sweep.call_count, cleanup.call_count) == (1, 0)
        replay("cleanup")
        assert (sweep.call_count, cleanup.call_count) == (1, 1)


def test_the_relay_starts_what_it_can_and_names_the_first_record_that_it_cannot(client, stack):
    machine = make_machine(client, stack, "research", {"StartAt": "End", "States": {"End": {"Type": "Succeed"}}})
    event, launch = sample("relay")["Records"]
    event["dynamodb"]["NewImage"]["format"]["N"] = "99"
    failures = call("relay", {"Records": [event, launch]})["batchItemFailures"]
    assert failures == [{"itemIdentifier": event["dynamodb"]["SequenceNumber"]}]
    assert len(client("stepfunctions").list_executions(stateMachineArn=machine)["executions"]) == 1
    assert replay("relay") == {"batchItemFailures": []}
    assert len(client("stepfunctions").list_executions(stateMachineArn=machine)["executions"]) == 1


def test_one_bad_message_fails_alone():
    [good] = sample("webhook_sender")["Records"]
    reply = call("webhook_sender", {"Records": [good | {"messageId": "bad", "body": "{}"}, good]})
    assert reply == {"batchItemFailures": [{"itemIdentifier": "bad"}]}


def test_a_reply_too_large_for_lambda_is_fetched_from_s3(library, monkeypatch):
    whole = replay("search")["body"]
    monkeypatch.setattr(gateway, "MAX_REPLY_BYTES", len(whole))
    reply = replay("search")
    assert reply["statusCode"] == 303
    fetched = httpx.get(reply["headers"]["location"])
    assert (fetched.text, fetched.headers["content-type"]) == (whole, "application/json")


def test_a_changed_secret_takes_effect_and_a_broken_one_does_not(client):
    stack = with_secrets(client, make_stack(client), '{"OPENAI_MODEL": "first", "openai_api_key": "sk-1"}')
    wired = AwsHome(stack, client, secret_seconds=0)
    first = wired.services()
    assert first.settings.models.openai_api_key.get_secret_value() == "sk-1"
    assert "OPENAI_API_KEY" not in os.environ
    assert wired.services() is first
    for broken in ("not json", '{"OPENAI_MODLE": "a"}', '{"OPENAI_MAX_CONTEXT": "many"}'):
        client("secretsmanager").put_secret_value(SecretId=stack.models_secret, SecretString=broken)
        assert wired.services() is first
        with pytest.raises(Unavailable, match="settings cannot be read"):
            AwsHome(stack, client).services()
    client("secretsmanager").put_secret_value(SecretId=stack.models_secret, SecretString='{"OPENAI_MAX_CONTEXT": 9}')
    assert (wired.services().settings.models.openai_model, wired.services().settings.models.openai_max_context) == (
        None,
        9,
    )


def test_a_function_that_cannot_read_its_secrets_answers_503_in_the_apis_shape(client, stack, monkeypatch):
    monkeypatch.setattr(home, "aws_home", lambda: AwsHome(stack.model_copy(update={"models_secret": "none"}), client))
    reply = replay("search")
    assert (body_of(reply, 503)["error"]["retryable"], reply["headers"]["retry-after"]) == (True, "1")


def test_the_api_functions_import_nothing_heavy():
    light = ("research_api", "library_api", "admin_api", "pages")
    code = "; ".join(f"import functions.{name}.app" for name in light)
    code += "; from citewell.api.reference import description; description(); import sys; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "citewell.api.research" in modules
    assert not {
        "numpy",
        "onnxruntime",
        "tantivy",
        "openai",
        "pypdfium2",
        "lxml",
        "PIL",
        "dulwich",
        "mcp",
        "greenlet",
    } & set(modules.split())
