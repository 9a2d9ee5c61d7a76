"""What a key with `allowed_principals` can neither see nor harm, now or through something that it did earlier."""

import json

import httpx
import pytest

from tests.reports import CERTIFICATE, CHECKOUT, DISK, WHY
from tests.servers import ok, refused

STAFF, BOARD = {"principals": ["staff"]}, {"principals": ["board"]}


@pytest.fixture
def library(api):
    """A collection with a file for the staff and one for the board, and a key that manages the staff's."""
    collection = api.collection(access_control="principals")
    files = collection.add(
        [{"path": "/staff.md", "text": CHECKOUT} | STAFF, {"path": "/board.md", "text": DISK} | BOARD]
    )
    key = api.new_key("manage", allowed_principals=["staff"])
    return collection, collection.using(key["key"]), files


def large_upload(caller, path, data, **fields):
    upload = ok(caller.post("/uploads", json={"path": path, "size": len(data), **fields}), 201)
    httpx.put(upload["upload_url"], content=data, trust_env=False).raise_for_status()
    return f"/uploads/{upload['id']}:finish"


def test_no_way_to_upload_replaces_a_hidden_file(library):
    collection, staff, _ = library
    finish = large_upload(staff, "/later.md", b"Mine.", **STAFF)
    collection.add({"/later.md": CERTIFICATE}, **BOARD)
    before = ok(collection.get("/files"))
    batch = [{"path": "/new.md", "text": "New."} | STAFF, {"path": "/board.md", "text": "Mine."} | STAFF]
    for response in (
        staff.upload("/board.md", b"Mine.", principals='["staff"]'),
        staff.upload("/board.md", DISK.encode(), principals='["staff"]'),
        staff.upload("/board.md", b"Mine.", keep_labels="true"),
        staff.post("/files:batch", json={"files": batch}),
        staff.post("/uploads", json={"path": "/board.md", "size": 5} | STAFF),
        staff.post(finish),
    ):
        refused(response, 403, "path_taken")
    refused(staff.delete(), 403)
    assert ok(collection.get("/files")) == before


def test_repeating_finish_does_not_show_a_file_that_was_hidden_since(library):
    collection, staff, _ = library
    finish = large_upload(staff, "/mine.md", b"Mine.", **STAFF)
    file = ok(staff.post(finish))
    assert ok(staff.post(finish))["id"] == file["id"]
    ok(collection.patch(f"/files/{file['id']}", json=BOARD))
    refused(staff.post(finish), 404)


def test_keep_labels_keeps_what_is_not_sent_on_every_way_to_upload(library):
    collection, _, files = library
    ok(collection.patch(f"/files/{files['/board.md']['id']}", json={"metadata": {"year": 2025}}))
    kept = {"path": "/board.md", "keep_labels": True}
    for file in (
        ok(collection.upload("/board.md", b"One.", keep_labels="true")),
        ok(collection.post("/files:batch", json={"files": [kept | {"text": "Two."}]}))["files"][0],
        ok(collection.post(large_upload(collection, data=b"Three.", **kept))),
    ):
        assert (file["principals"], file["metadata"]) == (["board"], {"year": 2025})
    file = ok(collection.upload("/board.md", b"Four.", keep_labels="true", metadata="{}"))
    assert (file["principals"], file["metadata"]) == (["board"], {})
    assert "principals" in refused(collection.upload("/new.md", b"New.", keep_labels="true"), 400)["message"]


def test_jobs_tasks_and_status_count_only_visible_files(api, library):
    collection, _, files = library
    hidden_job = collection.add({"/empty.md": ""}, **BOARD)["/empty.md"]["job_id"]
    staff = collection.with_new_key("manage", allowed_principals=["staff"], allowed_collections=[collection.full_name])
    shared_job = files["/staff.md"]["job_id"]
    api.task(shared_job)
    assert [ok(caller.get(f"/jobs/{shared_job}"))["total"] for caller in (collection, staff)] == [2, 1]
    refused(staff.get(f"/jobs/{hidden_job}"), 404)
    tasks = ok(staff.root.get("/api/tasks", params={"task_type": "ingest"}))["tasks"]
    assert [(task["task_id"], task["progress_current"], task["progress_total"]) for task in tasks] == [
        (shared_job, 1, 1)
    ]
    assert staff.root.get(f"/api/tasks/{hidden_job}/result").status_code == 404
    assert staff.root.delete(f"/api/tasks/{shared_job}").status_code == 403
    assert ok(staff.root.get("/api/instance/status"))["failed_count"] == 0


def test_a_run_is_gone_for_a_key_that_could_no_longer_start_it(api, library):
    collection, *_ = library
    key = api.new_key(allowed_principals=["staff"], allow_recall=True)
    reader = collection.using(key["key"])
    standard, recall = (reader.research(WHY, mode=mode, **STAFF)["id"] for mode in ("standard", "recall"))
    for change, left in (({"allow_recall": False}, [standard]), ({"allowed_principals": ["board"]}, [])):
        ok(api.patch(f"/api/admin/api-keys/{key['id']}", json=change))
        assert [run["id"] for run in ok(reader.get("/research"))["items"]] == left
        for run_id in {standard, recall} - set(left):
            for response in (reader.get(f"/research/{run_id}"), reader.get(f"/research/{run_id}/export")):
                refused(response, 404)
            refused(reader.post(f"/research/{run_id}:cancel"), 404)


@pytest.mark.parametrize("return_sources", [True, False])
def test_a_run_is_withheld_while_its_file_is_hidden_and_after_that_file_is_deleted(library, return_sources):
    collection, staff, files = library
    body, file = STAFF | {"return_sources": return_sources}, f"/files/{files['/staff.md']['id']}"
    run = staff.wait(ok(staff.start(WHY, key="once", **body))["id"])
    assert ("pool" in run["answer"], run["withheld"], run["request"]) == (True, False, {"query": WHY} | body)

    ok(collection.patch(file, json=BOARD))
    replayed, canceled = staff.start(WHY, key="once", **body), staff.post(f"/research/{run['id']}:cancel")
    for shown in (staff.run(run["id"]), ok(replayed), ok(canceled)):
        assert shown["withheld"] is True
        assert [shown[name] for name in ("answer", "sources", "report", "request")] == [None] * 4
    refused(staff.get(f"/research/{run['id']}/export"), 404)
    assert collection.run(run["id"]) == run

    ok(collection.patch(file, json=STAFF))
    assert staff.run(run["id"]) == run
    ok(collection.patch(file, json=BOARD))
    ok(collection.delete(file))
    assert staff.run(run["id"])["withheld"] is True


def test_a_run_keeps_its_quotes_when_a_visible_file_is_deleted_and_can_itself_be_deleted(library):
    collection, staff, files = library
    run = staff.research(WHY, **STAFF)
    ok(collection.delete(f"/files/{files['/staff.md']['id']}"))
    assert staff.run(run["id"]) == run
    refused(collection.with_new_key().delete(f"/research/{run['id']}"), 404)
    ok(staff.delete(f"/research/{run['id']}"), 204)
    refused(collection.get(f"/research/{run['id']}"), 404)
    assert run["id"] not in json.dumps(ok(collection.get("/research")))
