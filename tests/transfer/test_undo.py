import time
from unittest import mock

import pytest

from citewell.transfer.generations import Spare
from tests.archives import export, fill, kept, library_of, restore, undo, zipped
from tests.model_endpoint import Held
from tests.reports import DISK
from tests.servers import ok
from tests.transfer.test_cortex import MEMBERS
from tests.waiting import until

pytestmark = pytest.mark.slow


def sweep_at(api, seconds_from_now):
    """Has the sweep attend to the generations that will be due by then, and then to the garbage."""
    table = api.services.ports.table
    until(lambda: not api.services.jobs.open())
    for item in table.get_many(table.due(time.time() + seconds_from_now, 500)):
        if item and item["kind"] == Spare.kind:
            table.transact([Spare.of(item).but(due_at=1).put()])
    for _ in range(2):
        api.services.sweep()
        until(lambda: not api.services.jobs.open())


def generations_stored(api):
    return {blob.key.split("/")[1] for blob in api.services.ports.blobs.list("library/")}


def test_an_undo_brings_the_library_back_whole_and_keeps_what_it_replaces(serve):
    api = serve({"CITEWELL_GRACE_SECONDS": 0})
    fill(api)
    first = library_of(api)
    assert (kept(api), api.post("/api/admin/import/undo").status_code) == ([], 404)
    until_when = restore(api, zipped(MEMBERS), "replace")["result"]["undo_until"]
    api.collection({"/since.md": "Added after the import."}, name="acme/since")
    second = library_of(api)
    [replaced] = kept(api)
    assert (replaced["documents"], replaced["by_collection"]["acme/logs"]) == (8, 6)
    assert replaced["kept_until"] == until_when
    api.services.cleanup()
    sweep_at(api, 86_000)

    assert undo(api)["result"]["documents"] == 8
    assert library_of(api) == first
    assert api.post("/api/admin/import/undo", json={"library_id": replaced["id"]}).status_code == 404
    sweep_at(api, 86_000)
    assert undo(api)["status"] == "completed"
    assert library_of(api) == second

    sweep_at(api, 86_500)
    assert (kept(api), len(generations_stored(api)), library_of(api)) == ([], 1, second)


def test_a_second_wrong_import_leaves_both_earlier_libraries_until_a_reset_deletes_files(serve):
    api = serve({"CITEWELL_GRACE_SECONDS": 0})
    empty = export(api)
    api.collection({"/first.md": "The first library."}, name="acme/first")
    restore(api, zipped(MEMBERS), "replace")
    second = library_of(api)
    restore(api, empty, "replace")
    sweep_at(api, 3600)
    assert [library["documents"] for library in kept(api)] == [3, 1]
    flags = dict.fromkeys(("delete_documents", "delete_uploaded_files", "delete_custom_inputs"), False)
    ok(api.post("/api/admin/reset", json=flags))
    undo(api)
    assert library_of(api) == second
    undo(api, library_id=kept(api)[-1]["id"])
    assert api.at("acme/first").paths("library") == ["/first.md"]
    with mock.patch("citewell.transfer.generations.KEEP_SECONDS", 0):
        assert (kept(api), api.post("/api/admin/import/undo").status_code) == ([], 404)

    assert "replaced are deleted too" in ok(api.post("/api/admin/reset", json={}))["message"]
    assert (kept(api), api.post("/api/admin/import/undo").status_code) == ([], 404)
    sweep_at(api, 0)
    assert generations_stored(api) == set()


@pytest.mark.parametrize("count", [1, 60])
def test_files_whose_ingest_the_import_canceled_finish_after_an_undo(serve, endpoint, count):
    api = serve(endpoint.env("embedding"))
    empty, logs = export(api), api.collection()
    endpoint.script(held := Held(), route="embeddings")
    files = [{"path": f"/{number}.md", "text": f"Pump {number} failed."} for number in range(count)]
    job_id = ok(logs.post("/files:batch", json={"files": files}))["files"][0]["job_id"]
    assert held.reached.wait(30)
    restore(api, empty, "replace")
    held.release()
    assert api.task(job_id)["status"] == "failed"
    assert undo(api)["status"] == "completed"
    assert logs.settle() == {"pending": 0, "processing": 0, "ready": count, "failed": 0}
    assert len(logs.search("pump", limit=200)) == count


@pytest.mark.parametrize("how", ["import", "undo", "new collection", "open collection"])
def test_a_withheld_run_stays_so_when_nothing_is_left_of_its_file(serve, how):
    api = serve()
    collection = api.collection(access_control="principals")
    empty = export(api)
    if how == "undo":
        restore(api, empty, "replace")
    file = collection.add({"/disk.md": DISK}, principals=["staff", "board"])["/disk.md"]
    staff = collection.with_new_key("manage", allowed_principals=["staff"])
    run = staff.research("Why did the printer queue stop?", principals=["staff"])
    ok(collection.patch(f"/files/{file['id']}", json={"principals": ["board"]}))
    ok(collection.delete(f"/files/{file['id']}"))
    if how.endswith("collection"):
        ok(collection.delete())
        ok(collection.put(json={"access_control": "none" if how == "open collection" else "principals"}))
    else:
        assert (undo(api) if how == "undo" else restore(api, empty, "replace"))["status"] == "completed"
    assert (staff.run(run["id"])["withheld"], collection.run(run["id"])["answer"]) == (True, run["answer"])
    assert staff.get(f"/research/{run['id']}/export").status_code == 404


def test_an_older_archive_does_not_widen_an_uploaded_file_even_after_a_reset(serve):
    api = serve()
    collection = api.collection(access_control="principals")
    collection.add({"/a.md": DISK, "/b.md": DISK}, principals=["staff", "board"])
    archive, file = export(api), collection.add({"/a.md": "A later version."})["/a.md"]
    ok(collection.patch(f"/files/{file['id']}", json={"principals": ["board"]}))
    ok(api.post("/api/admin/reset", json={}))
    assert restore(api, archive)["result"]["documents_narrowed"] == 1
    assert collection.paths("printer", principals=["staff"]) == ["/b.md"]
