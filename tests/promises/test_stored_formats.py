"""What earlier releases stored must open, whole."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from citewell.store.ports import Put
from citewell.store.records import TABLE_FORMAT
from tests.archives import restore
from tests.reports import REPORTS, WHY
from tests.servers import cited, ok, refused, serving
from tests.waiting import until

RECORDED = sorted(path.parent for path in (Path(__file__).parents[1] / "fixtures").glob("*/expected.json"))


def check_library(api, expected):
    logs = api.at("acme/logs")
    api.services.sweep()
    until(lambda: not ok(logs.get("/files:outdated"))["count"], what="the files to be read again")
    files = ok(logs.get("/files"))["items"]
    assert len(files) == len(expected["files"])
    for file, then in zip(files, expected["files"], strict=True):
        assert (file | {"job_id": then["job_id"]}).items() >= then.items()
        assert hashlib.sha256(logs.get(f"/files/{file['id']}/content").content).hexdigest() == then["sha256"]
    logs.check_citations(expected["run"])
    assert cited(logs.research(WHY))[0] == "/incidents/checkout.md"
    assert [file["title"] for file in ok(logs.get("/files", params={"q": "outage"}))["items"]] == ["Checkout outage"]
    assert logs.paths("stall", filter={"field": "title", "op": "eq", "value": "Full disk"}) == ["/ops/disk.md"]
    assert "/deleted.md" not in logs.paths("zeppelins")
    assert api.at("acme/private").paths("certificate", principals=["hr"]) == ["/hr.md"]
    assert len(ok(logs.get("/graph/merges"))["items"]) == 1


@pytest.mark.parametrize("fixture", RECORDED, ids=lambda path: path.name)
def test_an_earlier_data_folder_opens(tmp_path, fixture):
    expected = json.loads((fixture / "expected.json").read_text())
    shutil.unpack_archive(fixture / "data-folder.zip", tmp_path)
    with serving(tmp_path, {"CITEWELL_RETENTION_SECONDS": 10**10}) as api:
        check_library(api, expected)
        assert api.at("acme/logs").using(expected["key"]).run(expected["run"]["id"]).items() >= expected["run"].items()
        assert ok(api.get(f"/webhooks/{expected['webhook']}"))["events"] == ["file.updated"]


@pytest.mark.parametrize("fixture", RECORDED, ids=lambda path: path.name)
def test_an_earlier_archive_imports(serve, fixture):
    api = serve()
    assert restore(api, (fixture / "archive.zip").read_bytes())["status"] == "completed"
    check_library(api, json.loads((fixture / "expected.json").read_text()))


def test_a_record_from_a_newer_release_is_refused_clearly(serve):
    assert RECORDED
    api = serve()
    collection = api.collection()
    newer = api.services.collections.get(collection.full_name).item() | {"format": TABLE_FORMAT + 1}
    api.services.ports.table.transact([Put(newer)])
    assert "Upgrade Citewell" in refused(collection.get(), 500, "newer_format")["message"]


@pytest.mark.parametrize("fixture", RECORDED, ids=lambda path: path.name)
def test_runs_and_jobs_that_were_under_way_in_an_earlier_folder_finish(tmp_path, fixture):
    expected = json.loads((fixture / "under-way.json").read_text())
    shutil.unpack_archive(fixture / "under-way.zip", tmp_path)
    with serving(tmp_path) as api:
        logs = api.at("acme/logs")
        for run in map(logs.wait, expected["runs"]):
            assert run["status"] == "succeeded", run
            logs.check_citations(run)
        assert cited(logs.run(expected["runs"][2]))[0] == "/incidents/checkout.md"
        assert {api.task(task)["status"] for task in expected["tasks"]} == {"completed"}
        for file in map(logs.file, expected["files"]):
            assert file["path"] in logs.paths("held before")


@pytest.mark.parametrize("fixture", RECORDED, ids=lambda path: path.name)
def test_an_import_that_was_under_way_in_an_earlier_folder_finishes(tmp_path, fixture):
    shutil.unpack_archive(fixture / "under-import.zip", tmp_path)
    with serving(tmp_path) as api:
        assert api.task(json.loads((fixture / "under-way.json").read_text())["import"])["status"] == "completed"
        assert set(api.at("acme/logs").paths("export checkout")) == set(REPORTS)
