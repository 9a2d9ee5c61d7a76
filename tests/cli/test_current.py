"""`connect`, `watch` and `sync --watch`."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.documents import CHECKOUT_ROOT, DISK, EXAMPLES, POOL, WHY
from tests.client.clients import client_of, new_name
from tests.connectors.sources import Repository, Site, files_of, needs_git
from tests.connectors.test_connectors import publish
from tests.waiting import until


@needs_git
def test_from_a_repository_to_a_digest(citewell, connected, receiver, tmp_path):
    name = new_name()
    with Repository(tmp_path, {"lift.md": "The lift was serviced.", "empty.md": ""}, "s3cret") as repository:
        assert "without the $" in citewell("connect", repository.url, name, "--token-from", "s3cret").refusal(2)
        assert "--every" in citewell("connect", repository.url, name, "--every", "hourly").refusal(2)
        refused = citewell("connect", repository.url, name, "--every", "never")
        assert (refused.code, "Check the token" in refused.err) == (1, True)
        [connector] = citewell("connectors", "list", name, "--json").json
        assert "Check the token" in citewell("connectors", "list", name).out
        assert citewell("connectors", "resume", name, connector["id"], "--token-from", "T", T="s3cret").code == 0
        synced = citewell("connectors", "sync", name, connector["id"])
        assert (synced.code, "Could not read /empty.md" in synced.err) == (6, True)

        assert "url" in citewell("watch", name, WHY, "--slack", "nowhere").refusal(2)
        made = citewell(
            "watch", name, WHY, "--name", "Stalls", "--settle", "0.1", "--slack", receiver.url, "--json"
        ).json
        until(lambda: not citewell("watches", "list", name, "--json").json[0]["is_running"])
        repository.commit({"pool.md": POOL, "empty.md": None})
        totals = "1 added, 0 changed, 0 renamed, 1 unchanged, 1 deleted, 0 skipped, 0 failed"
        assert citewell("connectors", "sync", name, connector["id"]).out == f"{name}: {totals}.\n"
    assert all(words in until(lambda: receiver.requests)[0].body for words in (b"Stalls", b"/pool.md", POOL.encode()))
    assert citewell("watches", "run", name, made["id"]).out.startswith("rsr_")
    for group, one in (("watches", made), ("connectors", connector)):
        assert citewell(group, "pause", name, one["id"], "--json").json["status"] == "paused"
        assert citewell(group, "list", name).out.count("paused") == 1
        assert "--yes" in citewell(group, "delete", name, one["id"]).refusal(2)
    assert citewell("watches", "resume", name, made["id"], "--json").json["status"] == "active"
    assert citewell("watches", "delete", name, made["id"], "--yes").code == 0
    assert citewell("connectors", "delete", name, connector["id"], "--delete-files", "--yes").code == 0
    assert citewell("files", "list", name, "--json").json == []


@needs_git
@pytest.mark.slow
def test_the_commands_in_the_manual_give_a_digest(api, connected, shell, receiver, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (CHECKOUT_ROOT / "docs/current.md").read_text(), re.DOTALL)[1]
    reports = {f"reports/{path.name}": path.read_bytes() for path in sorted(EXAMPLES.glob("*.md"))}
    late = {name: reports.pop(name) for name in list(reports) if "flash-sale" in name}
    name = new_name()
    with Repository(tmp_path, reports) as repository:
        env = {
            "REPOSITORY": repository.url,
            "SLACK_URL": receiver.url,
            "PATH": f"{Path(sys.executable).parent}:{shell['PATH']}",
        }
        subprocess.run(["bash", "-ec", script.replace("acme/incidents", name)], env=shell | env, check=True)
        with client_of(api) as client:
            collection = client.collection(name)
            [connector], [watch] = collection.connectors.list(), collection.watches.list()
            until(lambda: not collection.watches.get(watch.id).is_running)
            repository.commit(late)
            collection.connectors.sync(connector.id)
            collection.connectors.wait(connector.id)
            collection.wait()
            collection.watches.run(watch.id)
    text = json.loads(until(lambda: receiver.requests)[0].body)["text"]
    assert text.startswith("*Database incidents*")
    assert "• /2025-05-23-flash-sale.md\n> " in text


def test_sync_watch_follows_a_folder_through_an_empty_moment_until_it_is_interrupted(api, connected, shell, write):
    collection = api.collection()
    write({"d/a.md": POOL})
    command = [sys.executable, "-m", "citewell", "sync", "d", collection.full_name, "--watch", "--delete"]
    with subprocess.Popen(
        command, env=dict(shell), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "1 added" in process.stdout.readline()
            Path("d/a.md").unlink()
            while "nothing was deleted" not in (line := process.stderr.readline()):
                assert line
            assert list(files_of(collection)) == ["/a.md"]
            write({"d/new/b.md": DISK})
            assert "1 added, 0 changed, 0 unchanged, 1 deleted" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert list(files_of(collection)) == ["/new/b.md"]


def test_confirming_a_held_deletion_and_erasing_a_file_that_it_deleted(citewell, connected):
    name = new_name()
    with Site() as site:
        connector = citewell("connect", publish(site, "a.md", "b.md", "c.md", "d.md"), name, "--json").json["id"]
        publish(site, "a.md")
        held = citewell("connectors", "sync", name, connector)
        assert (held.code, "3 held" in held.out, f"connectors confirm {name} {connector}" in held.err) == (
            6,
            True,
            True,
        )
        assert " held " in citewell("connectors", "list", name).out
        assert "--yes" in citewell("connectors", "confirm", name, connector).refusal(2)
        assert "3 deleted" in citewell("connectors", "confirm", name, connector, "--yes").out
    assert citewell("files", "delete", name, "/b.md", "--erase").code == 0
    assert {file["path"] for file in citewell("files", "deleted", name, "--json").json} == {"/c.md", "/d.md"}
    [decision] = citewell("files", "decisions", name, "--json").json
    assert (decision["action"], decision["path"]) == ("erased", "/b.md")
    assert citewell("files", "decisions", name, "--withdraw", decision["id"]).code == 0
    assert citewell("files", "decisions", name, "--json").json == []


def test_a_folders_sync_keeps_to_what_was_narrowed_or_erased_and_reports_a_bad_version(api, tmp_path):
    for name in ("pay", "secret", "disk"):
        (tmp_path / f"{name}.md").write_text(f"The {name} file.")
    collection, both = client_of(api).collection(new_name()), ["staff", "board"]
    collection.sync(tmp_path, principals=both)
    collection.update_file("/pay.md", principals=["board"])
    collection.delete_file("/secret.md", erase=True)
    (tmp_path / "pay.md").write_text("More pay.")
    (tmp_path / "disk.md").write_bytes(b"%PDF-1.7\n")
    result = collection.sync(tmp_path, principals=both)
    assert (result.erased, "The earlier version stays" in result.failed["/disk.md"]) == (["/secret.md"], True)
    assert {file.path: file.principals for file in collection.files()} == {"/disk.md": both, "/pay.md": ["board"]}
