import time

import pytest

from citewell.library.files.departures import being_erased
from tests.archives import export, restore, upload
from tests.reports import DISK, REPORTS, WHY
from tests.servers import cited, ok, refused, serving
from tests.waiting import until

SECRET, ASKED = b"label images", "Why did the printer queue stop?"


def holders(folder):
    return [path for path in folder.rglob("*") if path.is_file() and SECRET in path.read_bytes()]


def test_erasing_takes_a_files_text_out_of_everything_and_spares_the_rest(tmp_path):
    with serving(tmp_path) as api:
        collection = api.collection()
        file = collection.add(REPORTS)["/ops/disk.md"]
        # Each of these leaves another copy: an earlier reading, an unused original, and an older segment.
        ok(collection.post(f"/files/{file['id']}:reprocess"))
        collection.add({"/ops/disk.md": DISK, "/later.md": "The lift was serviced."})
        quoting = [collection.research(ASKED), collection.wait(ok(collection.start(ASKED, return_sources=False))["id"])]
        ok(collection.post("/answer", json={"query": ASKED}))
        other = collection.research(WHY, filter={"field": "path", "op": "prefix", "value": "/incidents/"})
        assert {path.relative_to(tmp_path).parts[0] for path in holders(tmp_path)} == {"blobs"}

        job = ok(collection.delete(f"/files/{file['id']}", params={"erase": "true"}), 202)
        for run in quoting:
            refused(collection.get(f"/research/{run['id']}"), 404)
        assert [run["id"] for run in ok(collection.get("/research"))["items"]] == [other["id"]]
        assert api.task(job["id"])["status"] == "completed"

        assert holders(tmp_path) == []
        refused(collection.get(f"/research/{quoting[0]['id']}"), 404)
        assert collection.run(other["id"]) == other
        assert cited(collection.research(WHY))[0] == "/incidents/checkout.md"
        for kept in ok(collection.get("/files", params={"path_prefix": "/incidents"}))["items"]:
            assert collection.get(f"/files/{kept['id']}/content").text == REPORTS[kept["path"]]


def test_a_deleted_files_text_leaves_the_folder_with_its_segment(tmp_path):
    (tmp_path / "cache" / "segments").mkdir(parents=True)
    (tmp_path / "cache" / "segments" / "of-an-earlier-release.segment").write_bytes(SECRET)
    with serving(tmp_path, {"CITEWELL_GRACE_SECONDS": 0.2}) as api:
        collection = api.collection()
        file = collection.add(REPORTS)["/ops/disk.md"]
        collection.search(ASKED)
        assert holders(tmp_path)
        ok(collection.delete(f"/files/{file['id']}"))
        for task in (api.services.cleanup, api.services.sweep):
            until(lambda: not api.services.jobs.open(), what="the jobs to end")
            time.sleep(0.25)
            task()
        assert holders(tmp_path) == []


def test_a_full_collection_refuses_new_paths_until_files_are_deleted(serve):
    collection = serve({"CITEWELL_MAX_COLLECTION_PASSAGES": 3, "CITEWELL_MAX_GRAPH_PASSAGES": 2}).collection()
    files = collection.add(REPORTS | {"/fourth.md": "One too many."})
    assert collection.file(files["/fourth.md"]["id"])["error"]["code"] == "collection_full"
    assert "3 passages" in refused(collection.upload("/more.md", b"More."), 413, "collection_full")["message"]
    refused(collection.get("/graph/entities"), 413, "graph_too_large")
    ok(collection.upload("/ops/disk.md", DISK.encode()))
    ok(collection.delete(f"/files/{files['/ops/disk.md']['id']}"))
    until(lambda: collection.upload("/more.md", b"More.").is_success, what="room")


def test_erasing_reaches_the_library_that_an_import_replaced(tmp_path):
    with serving(tmp_path) as api:
        collection = api.collection()
        file = collection.add(REPORTS)["/ops/disk.md"]
        assert restore(api, export(api), "replace")["status"] == "completed"
        api.task(ok(collection.delete(f"/files/{file['id']}", params={"erase": "true"}))["id"])
        assert holders(tmp_path / "blobs" / "library") == []
        assert api.task(ok(api.post("/api/admin/import/undo"))["task_id"])["status"] == "completed"
        assert len(ok(collection.get("/files"))["items"]) == len(REPORTS) - 1


def erase(collection, file_id):
    task = collection.task(ok(collection.delete(f"/files/{file_id}", params={"erase": "true"}), 202)["id"])
    assert task["status"] == "completed"
    return task["result"]


@pytest.mark.parametrize(
    "how",
    [
        "deleted",
        *(pytest.param(how, marks=pytest.mark.slow) for how in ("replaced", "imported over", "collection deleted")),
    ],
)
def test_a_file_that_has_gone_can_still_be_erased(tmp_path, how):
    with serving(tmp_path, {"CITEWELL_GRACE_SECONDS": 0} if how == "collection deleted" else None) as api:
        collection = api.collection()
        empty, file = export(api), collection.add(REPORTS)["/ops/disk.md"]
        run = collection.research(ASKED)
        if how == "deleted":
            ok(collection.delete(f"/files/{file['id']}"))
            assert [one["id"] for one in ok(collection.get("/files:deleted?path=ops/disk.md"))["items"]] == [file["id"]]
        elif how == "replaced":
            collection.add({"/ops/disk.md": "Corrected."})
        elif how == "imported over":
            restore(api, empty, "replace")
        else:
            api.task(ok(collection.delete())["id"])
            api.services.sweep()
            ok(collection.put(json={}))
        assert erase(collection, file["id"]) == {"runs_deleted": 1, "exports_deleted": 0}
        refused(collection.get(f"/research/{run['id']}"), 404)
        assert (holders(tmp_path), ok(collection.get("/files:deleted"))["items"]) == ([], [])
        for unknown in ("fil_01J8Z3K4N5P6Q7R8S9T0V1W2X4", "nonsense"):
            refused(collection.delete(f"/files/{unknown}", params={"erase": "true"}), 404)


def test_a_key_cannot_erase_a_deleted_file_that_it_could_not_see(api):
    collection = api.collection(access_control="principals")
    file = collection.add({"/a.md": DISK}, principals=["board"])["/a.md"]
    ok(collection.delete(f"/files/{file['id']}"))
    staff = collection.with_new_key("manage", allowed_principals=["staff"])
    refused(staff.delete(f"/files/{file['id']}", params={"erase": "true"}), 404)
    assert ok(staff.get("/files:deleted"))["items"] == []


def test_erasing_reaches_histories_and_the_archives_that_the_server_holds(tmp_path):
    with serving(tmp_path) as api:
        collection = api.collection()
        clean = api.task(ok(api.post("/api/admin/export"))["task_id"])["task_id"]
        file = collection.add(REPORTS)["/ops/disk.md"]
        elsewhere = {"filter": {"field": "path", "op": "prefix", "value": "/incidents/"}}
        said = {"query": ASKED, "answer": DISK}
        other = collection.research(WHY, **elsewhere)
        staying = collection.research(WHY, history=[{"query": WHY, "answer": other["answer"]}], **elsewhere)
        for turn in (said, said | {"file_ids": [file["id"]]}, said | {"answer": DISK * 100}):
            collection.research(WHY, history=[turn], **elsewhere)
        request = {"query": WHY, "history": [said], **elsewhere}
        watch = ok(collection.post("/watches", json={"name": "w", "request": request, "when": "0 0 1 1 *"}))
        until(lambda: (now := ok(collection.get(f"/watches/{watch['id']}")))["last_run_id"] and not now["is_running"])
        holding = api.task(ok(api.post("/api/admin/export"))["task_id"])["task_id"]
        staged = upload(api, api.get(f"/api/admin/export/{holding}/download").content)

        assert erase(collection, file["id"]) == {"runs_deleted": 4, "exports_deleted": 1}
        assert holders(tmp_path) == []
        assert {run["id"] for run in ok(collection.get("/research"))["items"]} == {other["id"], staying["id"]}
        assert [api.get(f"/api/admin/export/{one}/download").status_code for one in (clean, holding)] == [200, 404]
        assert api.post(f"{staged}/check").status_code == 404
        assert "erased" in ok(collection.get(f"/watches/{watch['id']}"))["paused_reason"]


@pytest.mark.slow
def test_an_older_archive_does_not_bring_an_erased_file_back_and_a_person_can(tmp_path):
    with serving(tmp_path) as api:
        collection = api.collection()
        file = collection.add(REPORTS)["/ops/disk.md"]
        archive = export(api)
        erase(collection, file["id"])
        ok(api.post("/api/admin/reset", json={}))
        result = restore(api, archive)["result"]
        assert (result["documents_imported"], result["documents_left_out"]) == (len(REPORTS) - 1, 1)
        until(lambda: not api.services.jobs.open())
        assert holders(tmp_path / "blobs") == []
        collection.add({"/ops/disk.md": DISK})
        assert restore(api, export(api), "replace")["result"]["documents_imported"] == len(REPORTS)


@pytest.mark.slow
def test_deleting_the_collection_does_not_call_an_erasure_off(tmp_path, monkeypatch):
    with serving(tmp_path) as api:
        collection = api.collection()
        file, run = collection.add(REPORTS)["/ops/disk.md"], collection.research(ASKED)
        with monkeypatch.context() as patch:
            patch.setattr(api.services.remains, "has_runs_from", lambda *_: True)
            ok(collection.delete(f"/files/{file['id']}", params={"erase": "true"}), 202)
            api.task(ok(collection.delete())["id"])
        ok(collection.put(json={}))
        refused(collection.get(f"/research/{run['id']}"), 404)
        table = api.services.ports.table
        [waiting] = being_erased(table, api.services.collections.get(collection.full_name))
        table.transact([waiting.but(due_at=1).put()])
        api.services.sweep()
        until(lambda: not table.get(waiting.key))
        assert holders(tmp_path / "blobs") == []
