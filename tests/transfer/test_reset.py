import pytest

from tests.archives import fill, library_of
from tests.model_endpoint import Held
from tests.reports import REPORTS, WHY
from tests.servers import ok, refused
from tests.waiting import until

pytestmark = pytest.mark.slow

NOTHING = dict.fromkeys(
    ("delete_documents", "delete_uploaded_files", "delete_custom_inputs", "delete_collections"), False
)


def reset(api, **flags):
    counts = ok(api.post("/api/admin/reset", json=flags), 200)
    assert counts.pop("message")
    assert len(counts) == 10
    return {name: count for name, count in counts.items() if count}


def test_by_default_a_reset_removes_the_library_and_keeps_the_keys(serve):
    api = serve({"CITEWELL_GRACE_SECONDS": 0})
    fill(api)
    caller, graphs = api.with_new_key(), [collection["graph"] for collection in library_of(api).values()]
    entities, communities = (sum(len(graph[route]["items"]) for graph in graphs) for route in (0, 1))
    counts = reset(api)
    assert counts.pop("system_meta_deleted") >= 1
    assert (counts.pop("entities_removed"), counts.pop("communities_removed", 0)) == (entities, communities)
    originals = {"uploaded_files_deleted": 2, "custom_inputs_deleted": 6}
    assert counts == {"documents_deleted": 8, "merge_history_deleted": 1, "collections_deleted": 2} | originals
    assert ok(caller.get("/namespaces"))["items"] == [{"name": "default"}]
    until(
        lambda: api.services.sweep() or not list(api.services.ports.blobs.list("library/")), what="the bytes to leave"
    )
    assert reset(api, delete_api_keys=True) == {"api_keys_deleted": 1}
    own = ok(api.get("/api/admin/api-keys/cluster/stats"))["total_requests"] + 1
    assert ok(api.get("/api/admin/stats/overview"))["total_requests_all_time"] == own + 1
    refused(caller.get("/info"), 401)


def test_each_flag_deletes_only_what_it_names(serve):
    api = serve()
    fill(api)
    api.collection(name="acme/empty")
    before, logs = library_of(api), api.at("acme/logs")
    assert reset(api, **NOTHING) == {}
    assert reset(api, **NOTHING | {"delete_collections": True}) == {"collections_deleted": 1}
    assert library_of(api) == before
    assert reset(api, **NOTHING | {"delete_uploaded_files": True}) == {"uploaded_files_deleted": 2}
    table = logs.search("Köln")[0]["file_id"]
    refused(logs.get(f"/files/{table}/content"), 404)
    ok(logs.post(f"/files/{table}:reprocess"))
    logs.settle()
    assert logs.search("Köln")[0]["file_id"] == table
    assert reset(api, **NOTHING | {"delete_documents": True})["documents_deleted"] == 8
    assert ok(api.at("acme/private").get())["access_control"] == "principals"
    assert reset(api, **NOTHING | {"delete_custom_inputs": True}) == {"custom_inputs_deleted": 6}


def test_a_reset_cancels_work_in_flight_and_nothing_comes_back(serve, endpoint):
    api = serve(endpoint.env("openai", "embedding"))
    collection = api.collection(REPORTS)
    endpoint.script(writing := Held())
    run_id = ok(collection.start(WHY))["id"]
    assert writing.reached.wait(30)
    endpoint.script(embedding := Held(), route="embeddings")
    job_id = ok(collection.upload("/late.md", b"A late file."))["job_id"]
    assert embedding.reached.wait(30)
    assert reset(api, delete_collections=False)["processing_cancelled"] == 2
    writing.release()
    embedding.release()
    assert (collection.run(run_id)["status"], api.task(job_id)["status"]) == ("canceled", "failed")
    collection.add({"/new.md": "A new file."})
    assert collection.paths("late file") == ["/new.md"]
