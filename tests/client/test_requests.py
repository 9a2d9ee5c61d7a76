"""Keys, retries, redirects and errors."""

import json
import re
import socket

import pytest

import citewell
from citewell import Client
from tests.aws.emulator import resources
from tests.client.clients import LOSE_REPLY, Gateway, client_of, new_name
from tests.model_endpoint import Held
from tests.waiting import until

QUESTION = "Why did checkout stall?"


def refusal(status, code, retryable, **headers):
    error = {"code": code, "message": "Not now.", "retryable": retryable, "request_id": "req_1"}
    return status, headers, json.dumps({"error": error}).encode()


def test_url_and_key_come_from_the_environment_and_a_stage_is_kept(api, gateway, logs, monkeypatch):
    monkeypatch.setenv("CITEWELL_URL", gateway.url + "/")
    monkeypatch.setenv("CITEWELL_API_KEY", api.key + "\n")
    assert "connection pool" in Client().collection(logs.name).research(QUESTION).wait().answer


def test_a_start_whose_reply_is_lost_is_repeated_and_makes_one_run(gateway, staged, logs):
    gateway.once("/research", LOSE_REPLY, refusal(503, "temporarily_unavailable", True))
    started = staged.collection(logs.name).research("What exhausted the pool?")
    assert len(gateway.sent("POST", "/research")) == 3
    assert [run.id for run in logs.runs() if run.query == "What exhausted the pool?"] == [started.id]


def test_a_request_that_would_make_a_second_key_is_not_repeated(gateway, staged):
    gateway.once("/api-keys", LOSE_REPLY)
    name = new_name()
    with pytest.raises(citewell.Unavailable, match="No whole reply"):
        staged.keys.create(name)
    assert [key.name for key in staged.keys.list()].count(name) == 1


def from_the_gateway(kind, usual_status):
    """What API Gateway makes of the template's response of this kind."""
    response = resources("AWS::Serverless::Api")["Api"]["GatewayResponses"][kind]
    return response.get("StatusCode", usual_status), {}, response["ResponseTemplates"]["application/json"].encode()


UNCERTAIN = {
    "a timeout at the gateway": from_the_gateway("DEFAULT_5XX", 504),
    "a function that crashed": from_the_gateway("DEFAULT_5XX", 502),
    "a store that did not confirm": refusal(503, "temporarily_unavailable", True),
    "the same, from the Admin API": (503, {}, b'{"detail": "Not now."}'),
    "another proxy": (504, {}, b"<html>"),
}


@pytest.mark.parametrize("reply", UNCERTAIN.values(), ids=UNCERTAIN)
def test_what_may_have_taken_effect_is_sent_again_only_if_it_is_idempotent(gateway, staged, logs, tmp_path, reply):
    collection = staged.collection(logs.name)
    calls = [
        lambda: staged.webhooks.rotate_secret("whk_1"),
        lambda: staged.webhooks.create("https://example.com", ["job.updated"]),
        lambda: staged.webhooks.test("whk_1"),
        lambda: staged.webhooks.retry("whk_1", "dlv_1"),
        lambda: staged.keys.create("bot"),
        lambda: staged.export_library(tmp_path / "a.zip"),
        staged.undo_import,
        lambda: collection.answer(QUESTION),
        lambda: collection.reprocess_file("/images.md"),
    ]
    gateway.interfere = lambda request: reply if request.method == "POST" else None
    for number, call in enumerate(calls, 1):
        with pytest.raises(citewell.Unavailable):
            call()
        assert len(gateway.sent("POST", "")) == number
    gateway.once("/search", reply)
    assert collection.search("pool").results


def test_the_gateway_invites_a_retry_only_of_what_it_did_not_pass_on(gateway, staged):
    responses = resources("AWS::Serverless::Api")["Api"]["GatewayResponses"]
    assert [kind for kind in responses if '"retryable":true' in str(responses[kind])] == ["THROTTLED"]
    gateway.once("/api-keys", from_the_gateway("THROTTLED", 429), from_the_gateway("DEFAULT_5XX", 504))
    with pytest.raises(citewell.Unavailable, match="may have taken effect") as raised:
        staged.keys.create("bot")
    assert (len(gateway.seen), raised.value.status, raised.value.retryable) == (2, 504, False)


def test_the_gateway_repeats_nothing_of_a_request():
    responses = resources("AWS::Serverless::Api")["Api"]["GatewayResponses"]
    assert {"DEFAULT_4XX", "DEFAULT_5XX"} <= responses.keys()
    assert set(re.findall(r"\$[\w.]+", str(responses))) == {"$context.requestId"}


def test_a_delete_whose_reply_was_lost_succeeds_and_only_that_one(gateway, staged):
    key = staged.keys.create(new_name())
    gateway.once(key.id, LOSE_REPLY)
    staged.keys.delete(key.id)
    with pytest.raises(citewell.NotFound):
        staged.keys.delete(key.id)


def test_the_hint_for_a_wrong_url_names_the_stage_that_is_deployed(gateway, staged):
    gateway.once("/info", (403, {}, b'{"message": "Forbidden"}'))
    with pytest.raises(citewell.CitewellError, match=f"/{resources('AWS::Serverless::Api')['Api']['StageName']}"):
        staged.info()


def test_retry_after_is_honoured(gateway, staged, monkeypatch):
    pauses = []
    monkeypatch.setattr("citewell.client.bridge.time", type("Clock", (), {"sleep": pauses.append}))
    gateway.once("/info", refusal(429, "rate_limited", True, **{"Retry-After": "7"}), (502, {}, b"<html>"))
    assert staged.info().version == citewell.__version__
    assert pauses[0] == 7
    assert len(pauses) == 2


def test_retries_end_and_what_is_not_retryable_is_sent_once(api, gateway):
    client = Client(gateway.url, api.key, retries=1)
    gateway.once("/info", *[refusal(503, "temporarily_unavailable", True)] * 2, refusal(409, "other", False))
    with pytest.raises(citewell.Unavailable):
        client.info()
    assert len(gateway.seen) == 2
    with pytest.raises(citewell.Conflict) as raised:
        client.info()
    assert (len(gateway.seen), raised.value.code, raised.value.request_id) == (3, "other", "req_1")


def test_errors_of_both_apis_are_typed(api, client, logs):
    with pytest.raises(citewell.InvalidFilter):
        logs.search("pool", filter={"field": "colour", "op": "eq", "value": 1})
    with pytest.raises(citewell.NotFound):
        client.collection("test/missing").info()
    with pytest.raises(citewell.Conflict) as raised:
        client.collection(new_name()).create().research(QUESTION)
    assert raised.value.code == "collection_empty"
    with pytest.raises(citewell.InvalidRequest, match=r"^permissions\.0: "):
        client.keys.create("bot", ["root"])
    with pytest.raises(citewell.Forbidden):
        client_of(api.with_new_key("read")).keys.list()
    with pytest.raises(citewell.Unauthorized, match="CITEWELL_API_KEY"):
        client_of(api.using("")).info()
    with pytest.raises(citewell.InvalidRequest, match="Unicode"):
        logs.search("caf\udce9")


def test_a_server_that_is_not_there_is_named_with_the_mend():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        where = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(citewell.Unavailable, match=f"Cannot reach {where}.*citewell serve"):
            Client(f"http://{where}", "key", retries=0).info()


@pytest.mark.parametrize("reply", [(200, {}, b"<html>"), (404, {}, b"<html>"), (301, {"Location": "/new"}, b"")])
def test_a_url_that_is_not_citewell_says_so(gateway, staged, reply):
    gateway.once("/info", reply)
    with pytest.raises(citewell.CitewellError, match="CITEWELL_URL"):
        staged.info()


@pytest.mark.parametrize("url", ["localhost:8000", "ftp://host", "http://", "http://user:secret@host", "http://[::"])
def test_a_malformed_url_is_refused_at_once(url):
    with pytest.raises(citewell.InvalidRequest, match="CITEWELL_URL"):
        Client(url, "key")


def test_names_and_ids_cannot_reach_another_route(client, logs):
    for name in ("logs", "Acme/Logs", "a/b/c", "a/..", "a/b\n"):
        with pytest.raises(citewell.InvalidRequest, match="NAMESPACE/COLLECTION"):
            client.collection(name)
    for run_id in ("..", "../files", "x?y"):
        with pytest.raises((citewell.NotFound, citewell.InvalidRequest)):
            logs.run(run_id).get()


def test_a_download_follows_its_redirect_without_the_key(api, gateway, logs, tmp_path):
    client = Client(gateway.url, api.key, headers={"X-Tenant": "acme"})
    with Gateway(interfere=lambda _: (200, {}, b"from storage")) as storage:
        gateway.once("/content", (307, {"Location": f"{storage.url}/blob?signature=s"}, b""))
        client.collection(logs.name).download("/images.md", tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == b"from storage"
    assert storage.seen[0].path == "/v1/blob?signature=s"
    assert not {"authorization", "x-tenant"} & storage.seen[0].headers.keys()
    assert gateway.seen[-1].headers["x-tenant"] == "acme"


def test_a_download_that_is_cut_short_starts_again_and_leaves_no_part(api, gateway, logs, tmp_path):
    cut = (200, {"content-length": 100}, b"half")
    gateway.once("/content", cut, cut)
    with pytest.raises(citewell.Unavailable):
        Client(gateway.url, api.key, retries=0).collection(logs.name).download("/images.md", tmp_path / "saved")
    assert not list(tmp_path.iterdir())
    Client(gateway.url, api.key).collection(logs.name).download("/images.md", tmp_path / "saved")
    assert (tmp_path / "saved").read_text() == logs.text("/images.md")


def test_a_long_answer_outlasts_the_usual_limit_of_twenty_redirects(gateway, staged, logs):
    done = dict.fromkeys(["sources", "image_description", "usage", "report"]) | {"answer": "At last."}
    wait = 303, {"Location": f"{gateway.url}/answer/rsr_1"}, b""
    gateway.once("/answer", *[wait] * 25, (200, {}, json.dumps(done).encode()))
    assert staged.collection(logs.name).answer(QUESTION).answer == "At last."
    assert [request.method for request in gateway.seen] == ["POST"] + ["GET"] * 25


def test_waiting_follows_redirects_and_ends_in_the_answer_or_a_typed_error(serve, endpoint):
    api = serve(endpoint.env() | {"CITEWELL_ANSWER_WAIT_SECONDS": 0.001})
    name = api.collection({"/a.md": "Checkout stalled because it exhausted its connection pool."}).full_name
    with Gateway(api) as gateway:
        logs = Client(gateway.url, api.key).collection(name)
        endpoint.script(lambda request: _after(gateway, 3) or endpoint.default(request))
        assert "connection pool" in logs.answer(QUESTION).answer

        endpoint.script(Held())
        run = logs.research(QUESTION)
        with pytest.raises(citewell.Unavailable, match="did not end within"):
            run.wait(0.05)
        assert run.cancel().status == "canceled"
        with pytest.raises(citewell.CitewellError) as raised:
            run.wait()
        assert raised.value.code == "canceled"


def _after(gateway, redirects):
    until(lambda: len(gateway.sent("GET", "/answer/")) >= redirects)
