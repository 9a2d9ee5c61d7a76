import time
from collections import Counter

import pytest

from citewell.models.prompting import tokens
from tests.graph.library import FILES, ended, entity, extracted, items, model, names, whole_graph
from tests.model_endpoint import Failure, Held
from tests.servers import ok
from tests.waiting import until

pytestmark = pytest.mark.slow

CREWS = {
    f"/{number:02}.md": f"Workers {number}: ask Lead{number}, Mate{number} or Cook{number}." for number in range(20)
}


def passages_sent(endpoint, role):
    asked = (request for request in endpoint.sent(model=role) if "title" not in request.system)
    return Counter(text for request in asked for text in request.fenced("passage").values())


def stored_notes(api):
    blobs = api.services.ports.blobs
    return b"".join(blobs.get(blob.key) for blob in blobs.list("library/") if "/graph/" in blob.key)


def test_models_add_types_relationships_and_summaries_but_no_name_that_a_passage_lacks(enriching):
    api = enriching()
    collection = api.collection(FILES)
    assert extracted(collection)["status"] == "succeeded"
    tom = entity(collection, "Tom Baker")
    stated = tom["relationships"][0]
    assert (tom["type"], stated["type"], stated["target"]["name"]) == ("person", "works_with", "vans")
    assert stated["passages"][0]["path"] == "/fleet.md"
    assert any(c["name"] == "The group" and "Lisbon" in c["summary"] for c in items(collection, "communities"))
    assert "Alex" not in str(whole_graph(collection))
    assert b"Alex" not in stored_notes(api)
    status = ok(api.get("/api/instance/status"))
    assert status["last_relationship_analysis_at"] and status["last_community_detection_at"]


def test_a_file_is_searchable_while_the_model_hangs_and_a_cancel_ends_the_call(enriching, endpoint):
    endpoint.default = held = Held()
    api = enriching()
    collection = api.collection(FILES)
    assert held.reached.wait(30)
    assert collection.paths("vans")[0] == "/fleet.md"
    assert "Tom Baker" in names(collection)
    ok(api.delete(f"/api/tasks/{ok(collection.post('/graph:extract'))['id']}"))
    assert endpoint.requests[0].abandoned.wait(10)


def test_no_passage_is_paid_for_twice(enriching, endpoint):
    endpoint.script(None, *[Failure(429)] * 3)
    collection = enriching(CONCURRENT_RELATIONS=1).collection()
    files = collection.add(CREWS)
    assert extracted(collection)["status"] == "succeeded"
    del endpoint.requests[1:4]
    ok(collection.post(f"/files/{files['/00.md']['id']}:reprocess"))
    collection.add({"/fleet.md": FILES["/fleet.md"]})
    extracted(collection)
    once = Counter([*CREWS.values(), FILES["/fleet.md"]])
    assert passages_sent(endpoint, "extraction") == passages_sent(endpoint, "relationship") == once
    calls = len(endpoint.requests)
    extracted(collection)
    assert len(endpoint.requests) == calls


def test_calls_keep_to_the_context_windows_and_the_limits_on_concurrency(enriching, endpoint):
    summaries = Held(model)
    endpoint.default = lambda request: summaries if "title" in request.system else time.sleep(0.02) or model(request)
    windows = {"extraction": 400, "relationship": 500}
    settings = {f"{role.upper()}_MAX_CONTEXT": window for role, window in windows.items()}
    collection = enriching(CONCURRENT_RELATIONS=2, PARALLEL_RELATIONSHIP_BATCHES=4, **settings).collection(CREWS)
    until(lambda: endpoint.most_at_once >= 4)
    time.sleep(0.1)
    summaries.release()
    extracted(collection)
    assert endpoint.most_at_once == 4
    assert max(request.at_once for request in endpoint.requests if "title" not in request.system) == 2
    assert all(tokens(r.system + r.user) <= windows[r.body["model"]] * 0.75 for r in endpoint.requests)


@pytest.mark.parametrize(("reply", "cause"), [("Here you go!", "not in the form"), (Failure(401), "_API_KEY")])
def test_a_model_that_gives_nothing_fails_the_job_with_the_cause(enriching, endpoint, reply, cause):
    endpoint.default = held = Held(reply)
    collection = enriching().collection({"/plain.md": "nothing is named here."})
    held.reached.wait(30)
    job = ok(collection.get(f"/jobs/{ok(collection.root.get('/api/tasks?task_type=graph'))['tasks'][0]['task_id']}"))
    held.release()
    assert cause in ended(collection, job)["error"]["message"]


def test_a_passage_that_the_model_refuses_keeps_no_other_out_of_the_graph(enriching, endpoint):
    endpoint.default = lambda request: Failure(400) if "ERR_POOL" in request.user else model(request)
    collection = enriching().collection(FILES)
    extracted(collection)
    assert extracted(collection)["status"] == "failed"
    assert names(collection, type="person") == ["Priya Raman", "Tom Baker"]


def test_what_a_model_wrote_from_a_hidden_file_stays_hidden(enriching):
    collection = enriching().collection(access_control="principals")
    collection.add({"/fleet.md": FILES["/fleet.md"]}, principals=["staff", "board"])
    collection.add({"/secret.md": "We will fire Tom Baker in Porto, in secret."}, principals=["board"])
    extracted(collection)
    assert "in secret" in items(collection, "communities", principals="board")[0]["summary"]
    assert "secret" not in str(whole_graph(collection, principals="staff"))


def test_a_deleted_files_words_leave_the_graph_at_once_and_storage_at_cleanup(enriching):
    api = enriching()
    collection = api.collection()
    files = collection.add(FILES)
    extracted(collection)
    assert b"Porto" in stored_notes(api)
    ok(collection.delete(f"/files/{files['/fleet.md']['id']}"))
    assert "Porto" not in str(whole_graph(collection))
    api.services.cleanup()
    until(lambda: not api.services.jobs.open())
    assert b"Porto" not in stored_notes(api)
    assert entity(collection, "Priya Raman")["type"] == "person"
