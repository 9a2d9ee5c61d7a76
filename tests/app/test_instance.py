from concurrent.futures import ThreadPoolExecutor

from tests.model_endpoint import Held
from tests.reports import REPORTS, WHY
from tests.servers import ok, refused, serving
from tests.waiting import until

CONFIG = "/api/admin/config"


def test_the_configuration_has_every_field_and_no_secret(serve):
    env = {
        "OPENAI_MODEL": "writer",
        "OPENAI_API_KEY": "s3cret",
        "OPENAI_BASE_URL": "http://me:s3cret@127.0.0.1:9/v1?k=s3cret",
    }
    reply = serve(env | {"CONCURRENT_RELATIONS": 7}).get(CONFIG)
    config = ok(reply)
    assert "s3cret" not in reply.text
    assert (config["openai_model"], config["openai_api_base"], config["concurrent_relations"]) == (
        "writer",
        "http://127.0.0.1:9/v1",
        7,
    )
    roles = ("openai", "extraction", "relationship", "vision", "embedding")
    types = {
        str: [f"{role}_{field}" for role in roles for field in ("model", "api_base")],
        int: [
            "extraction_max_context",
            "relationship_max_context",
            "parallel_relationship_batches",
            "vision_max_concurrent",
            "embedding_dimension",
        ],
        bool: ["vision_model_available", "embedding_send_dimensions", "prompt_guard", "ingestion_injection_scan"],
    }
    assert all(type(config[field]) is kind for kind, fields in types.items() for field in fields)


def test_an_override_needs_its_setting_and_survives_a_restart(tmp_path, endpoint):
    with serving(tmp_path) as api:
        assert "OPENAI_MODEL" in ok(api.patch(CONFIG, json={"prompt_guard": True}), 400)["detail"]
        assert "ENABLE_INGESTION" in ok(api.patch(CONFIG, json={"ingestion_injection_scan": True}), 400)["detail"]
        ok(api.patch(CONFIG, json={"prompt_guard": "yes"}), 422)
    env = endpoint.env() | {"ENABLE_INGESTION_INJECTION_SCAN": "true"}
    with serving(tmp_path, env) as api:
        ok(api.patch(CONFIG, json={"prompt_guard": True}))
        changed = ok(api.patch(CONFIG, json={"ingestion_injection_scan": True, "prompt_guard": None}))
    with serving(tmp_path, env) as api:
        assert ok(api.get(CONFIG)) == changed
        assert changed["prompt_guard"] is changed["ingestion_injection_scan"] is True


def test_status_says_what_blocks_a_redeploy_and_a_canceled_task_fails_its_files(serve, endpoint):
    api = serve(endpoint.env("openai", "embedding"))
    collection = api.collection(REPORTS | {"/empty.md": ""})
    idle = until(lambda: (status := ok(api.get("/api/instance/status")))["safe_to_redeploy"] and status)
    assert (idle["reasons"], idle["failed_count"], idle["last_query_at"], idle["neo4j_connected"]) == (
        [],
        1,
        None,
        True,
    )
    endpoint.script(writing := Held())
    ok(collection.start(WHY))
    assert writing.reached.wait(30)
    endpoint.script(embedding := Held(), route="embeddings")
    file = ok(collection.upload("/slow.md", b"A slow file."))
    assert embedding.reached.wait(30)
    busy = ok(api.get("/api/instance/status"))
    assert [busy[name] for name in ("processing_count", "running_task_count", "active_query_count")] == [1, 1, 1]
    assert (busy["safe_to_redeploy"], len(busy["reasons"]), bool(busy["last_query_at"])) == (False, 3, True)
    assert [task["task_id"] for task in ok(api.get("/api/tasks?status=running"))["tasks"]] == [file["job_id"]]
    ok(api.delete(f"/api/tasks/{file['job_id']}"))
    assert collection.file(file["id"])["error"]["code"] == "canceled"
    assert ok(collection.get(f"/jobs/{file['job_id']}"))["status"] == "canceled"
    assert ok(collection.upload("/slow.md", b"A slow file."))["id"] == file["id"]
    assert collection.settle()["ready"] == 4


def test_ended_tasks_have_a_result_until_they_are_cleaned_up(serve):
    api = serve()
    job_id = api.collection().add(REPORTS)["/ops/disk.md"]["job_id"]
    assert (
        api.task(job_id).items()
        >= {"status": "completed", "progress_current": 3, "progress_total": 3, "error": None}.items()
    )
    assert ok(api.get(f"/api/tasks/{job_id}/result"), 200) == {"files_failed": 0}
    assert [ok(api.get("/api/tasks", params={"task_type": kind}))["total"] for kind in ("ingest", "reset")] == [1, 0]
    assert ok(api.post("/api/tasks/cleanup"))["removed_count"] == 0
    assert ok(api.post("/api/tasks/cleanup?max_age_hours=0"))["removed_count"] == 1
    assert api.get(f"/api/tasks/{job_id}").status_code == 404


def test_a_thousand_concurrent_requests_count_as_a_thousand(api):
    key = api.new_key()
    caller = api.using(key["key"])
    with ThreadPoolExecutor(32) as pool:
        assert set(pool.map(lambda _: caller.get("/info").status_code, range(1000))) == {200}
    assert ok(api.get(f"/api/admin/api-keys/{key['id']}/stats"))["total_requests"] == 1000


def test_unknown_routes_and_methods_have_the_error_shape(api):
    refused(api.get("/nothing"), 404, "not_found")
    refused(api.put("/info"), 405)
    refused(api.get("/namespaces/a%00/collections"), 400)
    refused(api.at("a/b").get("/files/" + "x" * 3000), 404)
    assert api.get("/api/nothing").json() == {"detail": "There is no such route."}
    assert [api.using(None).get(path).status_code for path in ("/health", "/docs", "/openapi.json")] == [200] * 3
