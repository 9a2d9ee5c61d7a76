import json
import threading

import pytest

from tests.archives import export, fill, library_of, members_of, restore, zipped
from tests.model_endpoint import Held
from tests.reports import CHECKOUT, REPORTS, WHY
from tests.servers import ok, refused, serving
from tests.waiting import until


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("source")) as api:
        fill(api)
        yield api, library_of(api), export(api)


def test_export_reset_and_import_give_the_same_library_with_no_model_called(serve, endpoint):
    api = serve(endpoint.env("embedding"))
    fill(api)
    before, archive = library_of(api), export(api)
    ok(api.post("/api/admin/reset", json={}))
    assert library_of(api) == {}
    calls = len(endpoint.sent("embeddings"))
    task = restore(api, archive)
    assert (task["status"], task["progress_percent"], task["task_type"]) == ("completed", 100, "library_import")
    assert task["result"] == {"collections_imported": 3, "documents_imported": 8, "documents_failed": 1, "warnings": []}
    assert len(endpoint.sent("embeddings")) == calls
    assert library_of(api) == before


def test_an_archive_holds_the_originals_and_no_keys(source):
    api, _, _ = source
    key = api.new_key()
    members = members_of(export(api))
    assert CHECKOUT.encode() in members.values()
    assert not any(key["id"].encode() in data for data in members.values())


def test_clean_refuses_a_library_with_files_and_replace_swaps_it(serve, source):
    _, library, archive = source
    api = serve()
    api.collection({"/old.md": "Old."}, name="acme/old")
    before = library_of(api)
    assert "not empty" in restore(api, archive)["error"]
    assert library_of(api) == before
    rezipped = zipped({f"export/{name}": data for name, data in members_of(archive).items()})
    assert restore(api, rezipped, "replace")["status"] == "completed"
    assert library_of(api) == library


def test_another_embedding_model_means_re_embedding_with_a_warning(serve, endpoint, source):
    api = serve(endpoint.env("embedding"))
    assert "re-embedded" in restore(api, source[2])["result"]["warnings"][0]
    found = ok(api.at("acme/logs").post("/search", json={"query": "connection pool"}))
    assert (found["results"][0]["path"], found["warnings"]) == ("/incidents/checkout.md", [])


def edited(archive, ending, change):
    members = members_of(archive)
    name = next(name for name in members if name.endswith(ending))
    members[name] = change(members[name])
    return zipped({name: data for name, data in members.items() if data is not None})


def flipped(archive):
    at = archive.index(b"logs/files.jsonl") + 200
    return archive[:at] + bytes([archive[at] ^ 0xFF]) + archive[at + 1 :]


DAMAGE = {
    "truncated": lambda archive: archive[: len(archive) // 2],
    "not a readable ZIP": lambda _: b"Plain text.",
    "corrupt|not valid": flipped,
    "leaves the archive": lambda archive: zipped(members_of(archive) | {"../outside": b"x"}),
    "past the limit": lambda archive: zipped(members_of(archive) | {"padding": bytes(300 * 2**20)}),
    "Upgrade Citewell": lambda archive: edited(
        archive, "manifest.json", lambda data: json.dumps(json.loads(data) | {"version": 99})
    ),
    "no manifest.json": lambda archive: edited(archive, "manifest.json", lambda _: None),
    "checksum": lambda archive: edited(archive, "/checkout.md", lambda data: data + b"!"),
    "5 of 6 files": lambda archive: edited(archive, "logs/files.jsonl", lambda data: data.partition(b"\n")[2]),
    "graph.jsonl is missing": lambda archive: edited(archive, "logs/graph.jsonl", lambda _: None),
    "outside the text": lambda archive: edited(
        archive, "logs/files.jsonl", lambda data: data.replace(b'"end":', b'"end":9')
    ),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_archive_is_refused_with_the_cause_and_the_old_library_is_whole(source, cause):
    api, library, archive = source
    task = restore(api, DAMAGE[cause](archive), "replace")
    assert task["status"] == "failed"
    assert any(words in task["error"] for words in cause.split("|")), task["error"]
    assert library_of(api) == library


def test_a_chunked_upload_takes_any_sizes_and_says_where_to_go_on(serve, source):
    _, library, archive = source
    api = serve()
    session = ok(
        api.post("/api/admin/import/upload/start", json={"total_size": len(archive), "filename": "a.zip"}), 200
    )
    assert (session["received"], session["max_chunk_size"] >= 8 * 2**20) == (0, True)
    url = f"/api/admin/import/upload/{session['upload_id']}"

    def send(offset, data):
        return api.put(f"{url}/chunk", params={"offset": offset}, content=data)

    assert ok(send(0, archive[:1]), 200) == {"received": 1}
    assert ok(send(0, archive[:1]), 409)["detail"]["received"] == 1
    assert [reply.status_code for reply in (send(1, archive), send(-1, b""), api.post(f"{url}/finish"))] == [
        400,
        422,
        400,
    ]
    assert ok(send(1, archive[1:]))["received"] == len(archive)
    assert api.post(f"{url}/finish", params={"mode": "merge"}).status_code == 422
    started = ok(api.post(f"{url}/finish"), 200)
    assert (started["status"], started["message"]) == ("pending", "Import started (mode: clean)")
    assert api.task(started["task_id"])["status"] == "completed"
    assert library_of(api) == library
    assert not list(api.services.ports.blobs.list("staging/"))
    assert send(0, b"x").status_code == 404


def test_an_upload_can_be_aborted_twice(source):
    api = source[0]
    url = (
        "/api/admin/import/upload/"
        + ok(api.post("/api/admin/import/upload/start", json={"total_size": 9}))["upload_id"]
    )
    ok(api.put(f"{url}/chunk?offset=0", content=b"abc"))
    assert [ok(api.delete(url), 200) for _ in range(2)] == [{"status": "aborted"}] * 2
    assert api.put(f"{url}/chunk?offset=3", content=b"d").status_code == 404


def test_during_an_import_writes_wait_a_second_transfer_is_refused_and_a_cancel_frees_the_lock(serve, endpoint, source):
    api = serve(endpoint.env("embedding"))
    old = api.collection(REPORTS)
    endpoint.script(held := Held(), route="embeddings")
    task_id = ok(api.post("/api/admin/import?mode=replace", files={"file": ("a.zip", source[2])}))["task_id"]
    assert held.reached.wait(30)
    assert refused(old.upload("/new.md", b"New."), 503)["retryable"]
    assert [api.post(f"/api/admin/{route}").status_code for route in ("export", "reset")] == [409, 409]
    assert ok(api.get(f"/api/tasks/{task_id}/result"), 202)["status"] == "running"
    assert task_id in [task["task_id"] for task in ok(api.get("/api/instance/status"))["running_tasks"]]
    ok(api.delete(f"/api/tasks/{task_id}"), 200)
    assert api.task(task_id)["status"] == "failed"
    assert old.paths(WHY)[0] == "/incidents/checkout.md"
    ok(old.upload("/new.md", b"New."), 202)


def test_a_download_is_404_for_an_unknown_task_and_400_for_one_that_did_not_complete(serve):
    api = serve({"CITEWELL_MAX_ARCHIVE_BYTES": 100})
    api.collection(REPORTS)
    task = api.task(ok(api.post("/api/admin/export"))["task_id"])
    assert "CITEWELL_MAX_ARCHIVE_BYTES" in task["error"]
    assert [api.get(f"/api/admin/export/{task_id}/download").status_code for task_id in (task["task_id"], "job_x")] == [
        400,
        404,
    ]


def test_an_export_during_uploads_is_consistent_and_its_unread_files_are_read_on_import(serve):
    api, stop = serve(), threading.Event()
    busy = api.collection({f"/{number}.md": f"Pump {number}, version 0." for number in range(20)}, name="acme/busy")

    def keep_replacing():
        version = 0
        while not stop.is_set():
            version += 1
            ok(busy.upload(f"/{version % 20}.md", f"Pump {version % 20}, version {version}.".encode()))

    writer = threading.Thread(target=keep_replacing)
    writer.start()
    until(lambda: ok(busy.get())["files"]["ready"] < 20)
    archive = export(api)
    stop.set()
    writer.join()
    assert restore(api, archive, "replace")["status"] == "completed"
    assert ok(busy.get())["files"] == {"pending": 0, "processing": 0, "ready": 20, "failed": 0}
    assert len(busy.search("pump", limit=200)) == 20
