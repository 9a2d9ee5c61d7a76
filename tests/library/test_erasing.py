import time

from tests.archives import export, restore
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
        assert {path.relative_to(tmp_path).parts[0] for path in holders(tmp_path)} == {"blobs", "cache"}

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


def test_a_deleted_files_text_leaves_the_cache_with_its_segment(tmp_path):
    with serving(tmp_path, {"CITEWELL_GRACE_SECONDS": 0.2}) as api:
        collection = api.collection()
        file = collection.add(REPORTS)["/ops/disk.md"]
        collection.search(ASKED)
        assert holders(tmp_path / "cache")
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
