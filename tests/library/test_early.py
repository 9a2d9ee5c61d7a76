"""Files that are parsed and still wait for their vectors. The embedding endpoint is held to keep them there."""

import pytest

from citewell.library.files.change_log import read_manifest
from citewell.library.ingest.steps import is_slow_locally
from tests.library.test_erasing import ASKED, holders
from tests.model_endpoint import Failure, Held
from tests.reports import DISK, REPORTS, WHY
from tests.servers import cited, ok, refused, serving
from tests.waiting import until


class Waiting:
    def __init__(self, api, endpoint, **settings):
        self.api, self.collection = api, api.collection(**settings)
        self.held = endpoint.embeddings = Held()

    def send(self, files, **fields):
        items = [{"path": path, "text": text, **fields} for path, text in files.items()]
        ok(self.collection.post("/files:batch", json={"files": items}))
        return self.searchable()

    def searchable(self):
        def listed():
            files = ok(self.collection.get("/files"))["items"]
            return all(file["searchable"] for file in files) and {file["path"]: file for file in files}

        return until(listed, what="the files to be searchable")

    def end(self):
        self.held.release()
        self.collection.settle()
        until(lambda: not self.api.services.jobs.open(), what="the jobs to end")
        services = self.api.services
        assert not read_manifest(services.ports.table, services.collections.get(self.collection.full_name)).early


@pytest.fixture
def waiting(serve, endpoint):
    return Waiting(serve(endpoint.env("embedding")), endpoint)


def test_an_early_answer_says_so_and_a_program_that_waits_for_ready_sees_no_change(waiting):
    collection, files = waiting.collection, waiting.send(REPORTS)
    assert {file["status"] for file in files.values()} == {"processing"}
    refused(collection.start(WHY), 409)
    refused(collection.start(WHY, early=True, mode="recall"), 409)

    run = collection.research(WHY, early=True)
    assert cited(run)[0] == "/incidents/checkout.md"
    (warning,) = run["report"]["warnings"]
    assert f"by keyword only, because their vectors are not in yet: {len(REPORTS)}." in warning
    assert ok(collection.post("/search", json={"query": WHY}))["warnings"] == [warning]

    waiting.end()
    assert not collection.research(WHY, early=True)["report"]["warnings"]
    assert collection.paths(ASKED).count("/ops/disk.md") == 1


def test_a_file_that_is_replaced_reprocessed_or_deleted_meanwhile_is_found_once_or_not_at_all(waiting):
    collection, files = waiting.collection, waiting.send(REPORTS | {"/lift.md": "The lift was serviced in May."})
    ok(collection.delete(f"/files/{files['/incidents/checkout.md']['id']}"))
    ok(collection.post(f"/files/{files['/ops/disk.md']['id']}:reprocess"))
    waiting.send({"/lift.md": "The lift was serviced in June."})
    for step in (lambda: None, waiting.end):
        step()
        assert "/incidents/checkout.md" not in collection.paths(WHY)
        assert collection.paths(ASKED).count("/ops/disk.md") == 1
        lift = [
            found["evidence"]["text"] for found in collection.search("lift serviced") if found["path"] == "/lift.md"
        ]
        assert lift == ["The lift was serviced in June."]


def test_an_early_file_is_hidden_from_other_principals(serve, endpoint):
    waiting = Waiting(serve(endpoint.env("embedding")), endpoint, access_control="principals")
    item = {"path": "/disk.md", "text": DISK, "principals": ["ops"]}
    ok(waiting.collection.post("/files:batch", json={"files": [item]}))
    until(lambda: waiting.collection.paths(ASKED, principals=["ops"]), what="the file to be searchable")
    hidden = ok(waiting.collection.post("/search", json={"query": ASKED, "principals": ["sales"]}))
    assert (hidden["results"], hidden["warnings"]) == ([], [])
    waiting.end()


def test_a_file_whose_vectors_fail_is_no_longer_found(waiting):
    waiting.held.then = Failure(400, "No such model.")
    file = waiting.send({"/disk.md": DISK})["/disk.md"]
    waiting.end()
    file = waiting.collection.file(file["id"])
    assert (file["status"], file["searchable"]) == ("failed", False)
    waiting.held.then = None
    waiting.collection.add({"/lift.md": "The lift was serviced."})
    assert waiting.collection.paths(ASKED) == ["/lift.md"]


def test_canceling_the_job_takes_its_files_out_of_the_index(waiting):
    file = waiting.send({"/disk.md": DISK})["/disk.md"]
    ok(waiting.api.root.delete(f"/api/tasks/{file['job_id']}"))
    until(lambda: not waiting.collection.file(file["id"])["searchable"])
    assert waiting.collection.paths(ASKED) == []
    waiting.api.services.cleanup()
    waiting.end()


def test_erasing_reaches_a_file_that_has_no_vectors_yet(tmp_path, endpoint):
    with serving(tmp_path, endpoint.env("embedding")) as api:
        waiting = Waiting(api, endpoint)
        file = waiting.send(REPORTS)["/ops/disk.md"]
        assert waiting.collection.paths(ASKED)[0] == "/ops/disk.md"
        ok(waiting.collection.delete(f"/files/{file['id']}", params={"erase": "true"}), 202)
        assert "/ops/disk.md" not in waiting.collection.paths(ASKED)
        waiting.end()
        assert holders(tmp_path) == []


@pytest.mark.parametrize(
    ("files", "parts", "passages", "is_early"),
    [(1, 1, 199, False), (1, 1, 200, True), (2, 2, 5, True), (400, 2, 1, False), (400, 2, 3, True)],
    ids=["a short file", "a long file", "large files", "many notes", "many reports"],
)
def test_keywords_go_first_only_where_the_vectors_take_much_longer(files, parts, passages, is_early):
    assert is_slow_locally(files, parts, [passages] * (files // parts)) == is_early
