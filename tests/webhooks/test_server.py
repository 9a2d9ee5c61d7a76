import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import ServerProcess, ok, refused
from tests.waiting import until

PRIVATE = {"CITEWELL_WEBHOOK_ALLOW_PRIVATE": "true"}


@pytest.mark.slow
def test_nothing_is_lost_when_a_receiver_refuses_and_then_the_server_is_killed(tmp_path, receiver):
    receiver.status = 503
    with ServerProcess(tmp_path / "data", PRIVATE) as server:
        webhook = ok(server.api.post("/webhooks", json={"url": receiver.url, "events": ["file.updated"]}))
        files = server.api.collection().add({f"/{number}.txt": f"Report number {number}." for number in range(5)})
        until(lambda: receiver.requests)
        server.kill()
        refused_first, receiver.status = receiver.requests[0], 200
        server.start()
        until(lambda: len(receiver.events()) >= 15, seconds=30)
    accepted = next(request for request in receiver.requests if request.status == 200)
    assert (accepted.headers["webhook-id"], accepted.body) == (refused_first.headers["webhook-id"], refused_first.body)
    assert accepted.verified(webhook["secret"])
    for file in files.values():
        assert [event["data"]["status"] for event in receiver.events(file_id=file["id"])] == [
            "pending",
            "processing",
            "ready",
        ]


def test_by_default_a_loopback_url_is_refused_with_the_setting_that_allows_it(serve, receiver):
    api = serve()
    for url in (receiver.url, receiver.url.replace("http:", "https:")):
        error = refused(api.post("/webhooks", json={"url": url, "events": ["job.updated"]}), 400, "invalid_request")
        assert "CITEWELL_WEBHOOK_ALLOW_PRIVATE" in error["message"]


def test_the_example_receiver_takes_signed_requests_only(api, receiver):
    webhook = ok(api.post("/webhooks", json={"url": receiver.url, "events": ["job.updated"], "namespace": "nothing"}))
    path, example = f"/webhooks/{webhook['id']}", Path(__file__).parents[2] / "examples" / "webhook_receiver.py"
    environment = os.environ | {"WEBHOOK_SECRET": webhook["secret"], "PORT": "0"}
    with subprocess.Popen(
        [sys.executable, "-u", example], env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            ok(api.patch(path, json={"url": url}))
            assert ok(api.post(f"{path}:test"))["status"] == "succeeded"
            assert "webhook.test" in process.stdout.readline()
            for _ in range(2):
                ok(api.post(f"{path}:rotate_secret"))
            assert ok(api.post(f"{path}:test"))["status"] == "succeeded"
            other = ok(api.post("/webhooks", json={"url": url, "events": ["job.updated"], "namespace": "nothing"}))
            assert ok(api.post(f"/webhooks/{other['id']}:test"))["attempts"][0]["status_code"] == 401
            ok(api.delete(f"/webhooks/{other['id']}"))
        finally:
            process.kill()
            api.delete(path)
