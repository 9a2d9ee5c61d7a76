"""An upload to a path that has a file."""

import time

import pytest

from tests.model_endpoint import Held
from tests.reports import CHECKOUT, DISK
from tests.servers import ok, refused
from tests.waiting import until

BROKEN = b"%PDF-1.7\n"
LABELS = {"metadata": {"team": "ops"}, "principals": ["board"]}


def listed(collection):
    return ok(collection.get("/files"))["items"]


def test_it_keeps_the_labels_that_it_does_not_send_unless_told_otherwise(api):
    collection = api.collection(access_control="principals")
    collection.add({"/a.md": "One."}, **LABELS)
    for file in (ok(collection.upload("/a.md", b"Two.")), collection.add({"/a.md": "Three."})["/a.md"]):
        assert file.items() >= LABELS.items()
    assert ok(collection.upload("/a.md", b"Four.", principals='["staff"]', keep_labels="false"))["metadata"] == {}


def test_one_that_cannot_be_read_leaves_the_good_version_and_says_so(api):
    collection = api.collection(access_control="principals")
    good = collection.add({"/disk.md": DISK}, **LABELS)["/disk.md"]
    for data in (BROKEN, BROKEN + b"%"):
        bad = ok(collection.upload("/disk.md", data, principals='["board", "staff"]'), 202)
        failed = until(lambda: (now := collection.file(bad["id"]))["error"] and now)  # noqa: B023
        assert collection.search("printer", principals=["board"])[0]["file_id"] == good["id"]
        assert api.task(bad["job_id"])["result"] == {"files_failed": 1}
        [file] = listed(collection)
        assert file.items() >= {"id": good["id"], "status": "ready", **LABELS}.items()
        assert (file["failed_replacement"]["id"], failed["status"]) == (bad["id"], "failed")
        assert failed["error"]["message"] in file["warnings"][0]
    assert collection.settle() == {"pending": 0, "processing": 0, "ready": 1, "failed": 0}
    ok(collection.delete(f"/files/{bad['id']}"), 204)
    refused(collection.get(f"/files/{bad['id']}"), 404)
    assert (listed(collection)[0]["warnings"], collection.get(f"/files/{good['id']}/content").text) == ([], DISK)


def test_a_whole_batch_of_them_is_put_back(api):
    collection = api.collection({f"/{number}.md": f"Pump {number} failed." for number in range(40)})
    before = [(file["id"], "ready") for file in listed(collection)]
    collection.add({f"/{number}.md": " " for number in range(40)})
    assert [(file["id"], file["status"]) for file in listed(collection)] == before


@pytest.mark.slow
def test_the_good_version_outlasts_a_compaction_and_a_canceled_upload_can_be_tried_again(serve, endpoint):
    api = serve(endpoint.env("embedding") | {"CITEWELL_GRACE_SECONDS": 0})
    collection = api.collection()
    good = collection.add({"/disk.md": DISK, "/other.md": "Another."})["/disk.md"]

    def compact():
        for task in (api.services.cleanup, api.services.sweep):
            task()
            until(lambda: all(job.type == "ingest" for job in api.services.jobs.open()))
            time.sleep(0.05)

    endpoint.script(held := Held(), route="embeddings")
    new = ok(collection.upload("/disk.md", CHECKOUT.encode()))
    assert held.reached.wait(30)
    compact()
    ok(api.delete(f"/api/tasks/{new['job_id']}"))
    held.release()
    collection.settle()
    assert collection.get(f"/files/{good['id']}/content").text == DISK
    compact()
    ok(collection.post(f"/files/{new['id']}:reprocess"), 202)
    collection.settle()
    assert (collection.file(new["id"])["status"], collection.get(f"/files/{new['id']}/content").text) == (
        "ready",
        CHECKOUT,
    )
    refused(collection.get(f"/files/{good['id']}"), 404)
