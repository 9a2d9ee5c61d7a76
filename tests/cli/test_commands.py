"""The commands that talk to a server, but for sync and eval."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from citewell.cli import checkup
from citewell.cli.reference import command_reference
from citewell.errors import ModelError
from citewell.work.budget import Budget
from tests.cli.documents import CHECKOUT_ROOT, ESCAPES, PHOTOS, POOL, WHY, has_controls
from tests.client.clients import LOSE_REPLY, Gateway
from tests.model_endpoint import Failure, Held
from tests.servers import cited, ok
from tests.waiting import until
from tests.webhooks.receiver import Receiver


@pytest.fixture(scope="module")
def logs(api):
    return api.collection({"/a.md": ESCAPES, "/b.md": PHOTOS}).full_name


def test_the_command_reference_is_current():
    written = (CHECKOUT_ROOT / "docs" / "commands.md").read_text()
    assert written == command_reference(), "Run: python -m citewell.cli.reference > docs/commands.md"


def test_a_run_is_shown_listed_and_exported(citewell, connected, logs):
    result = citewell("research", logs, WHY)
    assert "[[SRC:0001]]" in result.out
    assert (result.out.count("Checkout stalled"), result.out.endswith("\n[SRC:0001] /a.md\n")) == (1, True)
    assert "Synthesizing answer…" in result.err
    assert not has_controls(result.out)

    run_id = citewell("research", logs, f"{WHY} \x1b[2J", "--no-wait").out.strip()
    assert cited(citewell("runs", "show", logs, run_id, "--wait", "--json").json) == ["/a.md"]
    assert "[SRC:0001] /a.md" in citewell("runs", "show", logs, run_id).out
    listed = citewell("runs", "list", logs, "--limit", 1).out
    assert re.fullmatch(rf"ID +STATUS.*\n{run_id}  succeeded  standard .*stall\? \ufffd\[2J\n", listed)
    assert "[^1]: /a.md" in citewell("runs", "export", logs, run_id).out
    assert citewell("runs", "cancel", logs, run_id).out == "succeeded\n"

    only_b = json.dumps({"field": "path", "op": "eq", "value": "/b.md"})
    assert "/a.md" not in citewell("research", logs, WHY, "--filter", only_b, "--csv").out


def test_ctrl_c_cancels_the_run_and_a_failed_run_gives_its_cause(citewell, serve, endpoint):
    api = serve(endpoint.env() | {"CITEWELL_BUDGET_DEEP_SECONDS": 0.001})
    logs, env = api.collection({"/a.md": POOL}), {"CITEWELL_URL": api.url, "CITEWELL_API_KEY": api.key}
    endpoint.script(Held())
    command = [sys.executable, "-m", "citewell", "research", logs.full_name, WHY, "--mode", "standard"]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Synthesizing" in line)
        busy = citewell("status", "--require-idle", **env)
        process.send_signal(signal.SIGINT)
        assert "The run ended as canceled." in process.stderr.read()
    assert process.returncode == 130
    assert [run["status"] for run in ok(logs.get("/research"))["items"]] == ["canceled"]
    assert (busy.code, "not now" in busy.out) == (5, True)
    assert "ran longer than" in citewell("research", logs.full_name, WHY, "--mode", "ultra", **env).refusal(5)


def test_a_key_is_made_limited_revoked_and_deleted(citewell, connected, logs):
    made = citewell("keys", "create", "bot", "--collection", logs)
    assert citewell("keys", "create", "portal", "--any-principal", "--json").json["any_principal"] is True
    key_id, as_bot = made.err.split()[1].rstrip("."), {"CITEWELL_API_KEY": made.out.strip()}
    assert citewell("collections", "list", **as_bot).out.splitlines()[1:] == [f"{logs}  2      0        0       by key"]
    assert "is healthy" in citewell("status", **as_bot).out
    citewell("files", "delete", logs, "/a.md", **as_bot).refusal(3)
    assert re.search(rf"{key_id} +active +read +{logs} ", citewell("keys", "list").out)
    until(lambda: citewell("keys", "usage", key_id, "--days", 2, "--json").json[-1]["requests"])

    citewell("keys", "revoke", key_id)
    assert "CITEWELL_API_KEY" in citewell("status", **as_bot).refusal(3)
    citewell("keys", "activate", key_id)
    assert "--yes" in citewell("keys", "delete", key_id).refusal(2)
    assert citewell("status", "--json", **as_bot).json["instance"] is None
    assert citewell("keys", "delete", key_id, "--yes").code == 0
    citewell("keys", "revoke", key_id).refusal(4)


def test_files_and_collections_are_deleted_only_as_named(api, citewell, connected):
    name = api.collection({"/a.md": POOL, "/b.md": PHOTOS}).full_name
    assert "has no file /c.md" in citewell("files", "delete", name, "/a.md", "/c.md").refusal(4)
    assert citewell("files", "delete", name, "b.md").code == 0
    assert re.fullmatch(r"ID .*\nfil_\w+  ready +67 +/a.md\n", citewell("files", "list", name).out)
    assert citewell("files", "reprocess", name, "/a.md", "--json").json["status"] == "pending"
    assert "its 1 file." in citewell("collections", "delete", name).refusal(2)
    assert citewell("collections", "delete", name, "-y").code == 0
    citewell("research", name, WHY).refusal(4)


def test_a_webhook_is_made_tested_rotated_and_deleted(citewell, connected):
    with Receiver() as receiver:
        hook = citewell("webhooks", "create", receiver.url, "--scope", "quiet/logs", "--json").json
        assert f"research.updated  quiet/logs  {receiver.url}" in re.sub("  +", "  ", citewell("webhooks", "list").out)
        secret = citewell("webhooks", "rotate", hook["id"]).out.strip()
        assert citewell("webhooks", "test", hook["id"])[:2] == (0, "Delivered: HTTP 204\n")
        assert secret != hook["secret"]
        assert receiver.requests[0].verified(secret)
        receiver.replies.append(500)
        assert citewell("webhooks", "test", hook["id"])[:2] == (1, "Not delivered: HTTP 500\n")
        failed = citewell("webhooks", "deliveries", hook["id"]).out.splitlines()[1]
        assert failed.endswith("HTTP 500")
        assert citewell("webhooks", "retry", hook["id"], failed.split()[0]).code == 0
        until(lambda: len(receiver.requests) == 3)
    assert citewell("webhooks", "disable", hook["id"], "--json").json["status"] == "disabled"
    assert citewell("webhooks", "enable", hook["id"], "--json").json["status"] == "active"
    assert citewell("webhooks", "delete", hook["id"], "--yes").code == 0
    citewell("webhooks", "test", hook["id"]).refusal(4)


def test_an_interrupted_import_goes_on_where_it_stopped(citewell, shell, serve):
    api = serve({"CITEWELL_MAX_CHUNK_BYTES": 500})
    logs = api.collection({"/a.md": POOL})
    with Gateway(api) as gateway:
        shell.update(CITEWELL_URL=gateway.url, CITEWELL_API_KEY=api.key)
        assert "folder that exists" in citewell("export", "no/backup.zip").refusal(2)
        assert citewell("export", "backup.zip").out.startswith("Saved backup.zip")
        archive = Path("backup.zip").read_bytes()
        Path("cut.zip").write_bytes(archive[:-50])
        assert "not a whole ZIP" in citewell("import", "cut.zip").refusal(2)
        assert "--yes" in citewell("import", "backup.zip", "--replace").refusal(2)
        citewell("import", "backup.zip").refusal(1)
        logs.add({"/later.md": PHOTOS})

        gateway.seen.clear()
        gateway.once("/chunk", None, LOSE_REPLY, None, None, (400, {}, b'{"detail": "Cut off."}'))
        citewell("import", "backup.zip", "--replace", "--yes").refusal(2)
        assert citewell("import", "backup.zip", "--replace", "--yes").code == 0
        assert len(gateway.sent("POST", "/upload/start")) == 1
        # Sent twice: the chunk whose reply was lost, the one that was refused, and the first byte.
        assert sum(request.size for request in gateway.sent("PUT", "/chunk")) == len(archive) + 500 + 500 + 1
    assert logs.paths("checkout photos") == ["/a.md"]


def test_doctor_tries_each_model_and_names_the_setting_to_mend(api, citewell, connected, endpoint):
    def findings(result):
        return {found["subject"]: (found["state"], found["detail"]) for found in json.loads(result.out)}

    env = endpoint.env("openai", "vision", "embedding")
    well = citewell("doctor", "--json", **env)
    assert well.code == 0
    assert {findings(well)[name][0] for name in ("Embedder", "OPENAI_MODEL", "VISION_MODEL", "Server")} == {"ok"}

    endpoint.script(Failure(401), Held())
    ill = citewell("doctor", "--json", "--timeout", 1, **env, CITEWELL_API_KEY="wrong", CITEWELL_CLUSTERKEY="x")
    assert ill.code == 1
    for subject, mend in {"OPENAI_MODEL": "OPENAI_API_KEY", "VISION_MODEL": "--timeout", "Server": "API_KEY"}.items():
        assert findings(ill)[subject][0] == "failed"
        assert mend in findings(ill)[subject][1]
    assert "Did you mean CITEWELL_CLUSTER_KEY?" in findings(ill)["Settings"][1]
    assert "CITEWELL_MAX_ACTIVE_RUNS" in citewell("doctor", CITEWELL_MAX_ACTIVE_RUNS="many").out


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("They are kept for 90 days [[SRC:0001]].", "Removed a sentence"),
        ("Logs are kept for 14 days [[SRC:0002]].", "no checked answer of 35 days"),
        ("NOT_FOUND", "do not answer a question that they answer"),
        ("Hello there!", "had no citation"),
    ],
)
def test_doctor_fails_a_model_that_replies_but_does_not_answer(endpoint, reply, fault):
    endpoint.script(reply)
    with pytest.raises(ModelError, match=f"{fault}.*follows instructions"):
        checkup._answer(endpoint.models(), Budget())
