import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.reports import CHECKOUT, REPORTS, WHY
from tests.servers import cited, ok, refused

UNSET = ("progress", "answer", "sources", "image_description", "usage", "error", "completed_at", "report")


@pytest.fixture(scope="module")
def reports(api):
    return api.collection(REPORTS)


@pytest.fixture(scope="module")
def finished(reports):
    return reports.research(WHY)


def test_a_run_starts_queued_with_every_unset_field_null(reports):
    run = ok(reports.start(WHY, mode="ultra"), 202)
    assert re.fullmatch(r"rsr_[0-9A-Z]{26}", run["id"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", run["created_at"])
    assert (run["status"], run["mode"], f"{run['namespace']}/{run['collection']}") == (
        "queued",
        "ultra",
        reports.full_name,
    )
    assert [run[field] for field in UNSET] == [None] * len(UNSET)
    assert reports.wait(run["id"])["usage"]["credits"] == 4


def test_a_finished_run_has_a_cited_answer(finished):
    assert "connection pool" in finished["answer"]
    assert cited(finished) == ["/incidents/checkout.md"]
    assert finished["progress"] == {
        "stage": "synthesizing",
        "label": "Synthesizing answer",
        "step": 3,
        "total_steps": 3,
    }
    assert finished["usage"] == {"credits": 1, "input_tokens": 0, "output_tokens": 0}
    assert (finished["report"]["writer"], finished["report"]["coverage"], finished["error"]) == (
        "extractive",
        None,
        None,
    )
    assert finished["completed_at"] >= finished["created_at"]


def test_a_question_that_the_files_do_not_answer_cites_nothing(reports):
    run = reports.research("Who composed the opera Turandot?")
    assert run["answer"].startswith("Not found")
    assert cited(run) == []


def test_without_sources_the_answer_has_no_markers(reports):
    run = reports.research(WHY, return_sources=False)
    assert run["sources"] is None
    assert "connection pool" in run["answer"]
    assert "SRC" not in run["answer"]


def test_a_marker_typed_in_a_document_is_only_text(api):
    text = "😀 e\u0301\r\nCheckout stalled because [[SRC:0007]] the pool was exhausted.\r\n"
    run = api.collection({"/a.txt": text}).research(WHY)
    assert "(SRC:0007)" in run["answer"]
    assert cited(run) == ["/a.txt"]


def test_recall_counts_its_matches_and_says_when_a_file_was_unavailable(api):
    collection = api.collection(REPORTS | {"/empty.md": ""})
    run = collection.research("Find every incident in which checkout ran out of database connections.", mode="recall")
    assert cited(run) == ["/incidents/checkout.md"]
    counts = {"files_in_scope": 4, "files_scored": 3, "files_read_by_model": 0, "files_matched": 1}
    assert run["report"]["coverage"].items() >= (counts | {"files_unavailable": 1, "complete": False}).items()
    assert run["usage"]["credits"] == 4


def test_a_replayed_key_returns_the_run_in_its_current_state(reports):
    first = ok(reports.start(WHY, key="replayed", mode="standard"), 202)
    done = reports.wait(first["id"])
    reordered = f'{{ "mode": "standard", "query": "{WHY}" }}'
    assert ok(reports.post("/research", content=reordered, headers={"Idempotency-Key": "replayed"}), 202) == done
    refused(reports.start("Another question?", key="replayed"), 409, "idempotency_conflict")


def test_an_idempotency_key_belongs_to_one_api_key_and_a_refusal_does_not_use_it_up(reports):
    refused(reports.start(" ", key="mine"), 400)
    mine, theirs = (ok(caller.start(WHY, key="mine"), 202) for caller in (reports, reports.with_new_key()))
    assert mine["id"] != theirs["id"]


def test_sixteen_simultaneous_starts_make_one_run(reports):
    caller = reports.with_new_key(max_active_runs=1)
    with ThreadPoolExecutor(16) as pool:
        ids = set(pool.map(lambda _: ok(caller.start(WHY, key="together"), 202)["id"], range(16)))
    assert len(ids) == 1
    assert [run["id"] for run in ok(caller.get("/research"))["items"]] == list(ids)


def test_a_cancel_that_races_completion_leaves_one_status_billed_only_on_success(reports):
    key = reports.new_key()
    caller, runs = reports.using(key["key"]), []
    for polls in range(8):
        run_id = ok(caller.start(WHY))["id"]
        for _ in range(polls * polls):
            if caller.run(run_id)["completed_at"]:
                break
        ok(caller.post(f"/research/{run_id}:cancel"), 202)
        runs.append(caller.wait(run_id))
    assert all((run["status"], run["usage"] is None) in {("succeeded", False), ("canceled", True)} for run in runs)
    assert [ok(caller.post(f"/research/{run['id']}:cancel"), 202) for run in runs] == runs
    billed = ok(reports.root.get(f"/api/admin/api-keys/{key['id']}/stats"))["credits"]
    assert billed == sum(run["status"] == "succeeded" for run in runs)


def test_only_the_starting_key_or_a_cluster_key_reaches_a_run(api, reports):
    owner, other = reports.with_new_key(), reports.with_new_key("manage")
    run_id = ok(owner.start(WHY))["id"]
    for response in (
        other.get(f"/research/{run_id}"),
        other.get(f"/research/{run_id}/export"),
        other.post(f"/research/{run_id}:cancel"),
        api.collection().get(f"/research/{run_id}"),
    ):
        refused(response, 404, "not_found")
    assert ok(other.get("/research"))["items"] == []
    assert reports.wait(run_id)["status"] == "succeeded"


def test_runs_are_listed_newest_first_and_answers_are_not_listed(reports):
    caller = reports.with_new_key()
    ids = [caller.research(f"{WHY} {number}")["id"] for number in range(3)]
    answer = ok(caller.post("/answer", json={"query": WHY}), 200)
    assert set(answer) == {"answer", "sources", "image_description", "usage", "report"}
    reports.check_citations(answer)
    first = ok(caller.get("/research", params={"limit": 2}))
    rest = ok(caller.get("/research", params={"limit": 2, "cursor": first["next_cursor"]}))
    assert [run["id"] for run in first["items"] + rest["items"]] == ids[::-1]
    assert rest["next_cursor"] is None
    assert first["items"][0]["query"] == f"{WHY} 2"
    assert not {"answer", "sources"} & set(first["items"][0])
    assert ok(caller.get("/research", params={"status": "failed"}))["items"] == []


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"query": ""}, "invalid_request", "query"),
        ({"query": "x" * 8001}, "invalid_request", "8000"),
        ({"query": 7}, "invalid_request", "query"),
        ({"mode": "deep"}, "invalid_request", "mode"),
        ({"return_sources": "yes"}, "invalid_request", "return_sources"),
        ({"top_k": 3}, "invalid_request", "top_k"),
        ({"principals": ["ops"]}, "invalid_request", "principals"),
        ({"web_search": "use_if_needed"}, "invalid_request", "CITEWELL_SEARXNG_URL"),
        ({"query_image": {"media_type": "image/png", "data": "iVBORw0KGgo="}}, "invalid_request", "VISION_MODEL"),
        ({"query_image": {"media_type": "image/png", "data": "!"}}, "invalid_request", "base64"),
        ({"filter": {"field": "colour", "op": "eq", "value": 1}}, "invalid_filter", "field"),
        ({"filter": "path = 1"}, "invalid_filter", "filter"),
    ],
)
def test_an_invalid_field_is_named_by_research_and_answer_alike(reports, fields, code, named):
    for route in ("/research", "/answer"):
        response = reports.post(route, json={"query": WHY} | fields, headers={"Idempotency-Key": "invalid"})
        assert named in refused(response, 400, code)["message"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b'{"query": ', "not valid JSON"),
        (b"[1]", "JSON object"),
        (b"", "body"),
        (b'{"query": "\\ud800"}', "surrogate"),
        (b'{"query": "a\\u0000"}', "NUL"),
        (b'{"query": "a", "filter": NaN}', "finite"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        pytest.param(b"[" * 100_000, "nested", id="deep"),
    ],
)
def test_a_malformed_body_is_a_400_that_says_why(reports, body, named):
    headers = {"Idempotency-Key": "malformed", "Content-Type": "application/json"}
    assert named in refused(reports.post("/research", content=body, headers=headers), 400, "invalid_request")["message"]


def test_starting_needs_an_idempotency_key_and_a_body_within_the_limit(reports):
    assert "Idempotency-Key" in refused(reports.post("/research", json={"query": WHY}), 400)["message"]
    limit = ok(reports.root.get("/info"))["limits"]["max_request_bytes"]
    refused(reports.start("x" * limit), 413, "request_too_large")


def test_checks_go_key_then_permission_then_collection_then_fields_then_readiness(api):
    bad = {"mode": "recall", "unknown": 1}
    missing = api.at("test/missing")
    refused(missing.using("wrong").start("", **bad), 401, "unauthorized")
    refused(missing.with_new_key().start("", **bad), 403, "forbidden")
    refused(missing.with_new_key(allow_recall=True).start("", **bad), 404, "not_found")
    refused(missing.post("/research", content=b"{"), 404, "not_found")
    collection = api.collection()
    refused(collection.start("", **bad), 400, "invalid_request")
    refused(collection.start(WHY), 409, "collection_empty")
    collection.add({"/empty.md": " "})
    assert refused(collection.start(WHY), 409, "collection_not_ready")["retryable"] is False


def test_a_run_exports_as_markdown_csv_and_json(reports, finished):
    def export(form):
        return reports.get(f"/research/{finished['id']}/export", params={"format": form})

    markdown = export("md").text
    assert markdown.startswith(f"# {WHY}")
    assert "\n[^1]: /incidents/checkout.md" in markdown
    assert "SRC" not in markdown
    row = next(csv.DictReader(io.StringIO(export("csv").content.decode("utf-8-sig"))))
    assert row["quote"] == CHECKOUT[int(row["char_start"]) : int(row["char_end"])]
    assert export("json").json() == finished | {"query": WHY}
    refused(export("pdf"), 400)
