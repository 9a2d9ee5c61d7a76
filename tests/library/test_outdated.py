"""Files that an earlier release read worse. `misread.zip` is a data folder from the first release."""

import shutil
from pathlib import Path
from unittest import mock

import pytest

from citewell import Client
from citewell.errors import ModelError, Unavailable, UnreadableFile
from citewell.formats.reader import read_text
from citewell.formats.refusals import HOW_TO_GET_OCR
from citewell.library.files import change_log, outdated
from citewell.library.files.store import FileStore
from citewell.store.collection import EVERYONE
from tests.archives import export, restore
from tests.library import test_vector_sizes
from tests.servers import CLUSTER_KEY, ServerProcess, ok, refused, serving
from tests.waiting import until

pytestmark = pytest.mark.slow

BY_HAND = {"CITEWELL_REREAD_OUTDATED": "false"}


@pytest.fixture
def earlier(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1" / "misread.zip", tmp_path / "earlier")
    return tmp_path / "earlier"


def count(collection):
    return ok(collection.get("/files:outdated"))["count"]


def reprocess(collection):
    started = ok(collection.post("/files:reprocess"), 202)
    return until(lambda: (job := ok(collection.get(f"/jobs/{started['id']}")))["completed_at"] and job)


def text_of(collection, path):
    [file] = ok(collection.get("/files", params={"path_prefix": path}))["items"]
    return collection.get(f"/files/{file['id']}/text").text


def aged(api, notes, **labels):
    """A collection of notes, as if the first release had read them."""
    collection = api.collection(access_control="principals" if labels else "none")
    collection.add({f"/{number}.md": f"Note {number}." for number in range(notes)}, **labels)
    store = FileStore(api.services.ports.table, api.services.collections.get(collection.full_name), EVERYONE)
    store.update([file.id for file in store.in_id_order()], lambda file: file.but(reader_version=1))
    return collection


def test_an_upgrade_reads_files_again_unasked_and_they_keep_their_ids_and_labels(earlier):
    def labels(collection):
        files = ok(collection.get("/files"))["items"]
        return [[file[name] for name in ("id", "path", "metadata", "principals", "created_at")] for file in files]

    with serving(earlier, BY_HAND) as api:
        before = labels(api.at("acme/old"))
    with serving(earlier) as api:
        collection = api.at("acme/old")
        until(lambda: not (count(collection) or api.services.jobs.open()))
        assert labels(collection) == before
        assert "is 8 percent" in text_of(collection, "/struck-text.docx")
        assert "58 percent" not in str(collection.search("percent", principals=["staff", "board"]))
        assert collection.paths("yard gate", principals=["staff"])[0] == "/old-word.doc"
        api.services.cleanup()
        assert ok(api.get("/api/tasks", params={"task_type": "reprocess"}))["total"] == 1


def test_an_import_has_its_files_read_again_too(earlier, serve):
    with serving(earlier, BY_HAND) as api:
        archive = export(api)
    api = serve()
    assert restore(api, archive)["status"] == "completed"
    api.services.sweep()
    until(lambda: not count(api.at("acme/old")))


def test_a_file_answers_while_it_is_read_again_and_what_was_done_to_it_meanwhile_holds(api, monkeypatch):
    collection, staff = aged(api, 3, principals=["staff"]), {"principals": ["staff"]}
    kept, narrowed, deleted = ok(collection.get("/files"))["items"]
    write, meanwhile = api.services.segments.write, []

    def as_the_new_segment_is_written(*arguments):
        monkeypatch.undo()
        meanwhile.extend([ok(collection.get())["files"]["ready"], len(collection.search("note", **staff))])
        ok(collection.patch(f"/files/{narrowed['id']}", json={"principals": ["board"]}))
        ok(collection.delete(f"/files/{deleted['id']}"))
        return write(*arguments)

    monkeypatch.setattr(api.services.segments, "write", as_the_new_segment_is_written)
    assert (reprocess(collection)["status"], meanwhile, count(collection)) == ("succeeded", [3, 3], 0)
    found = {name: [hit["path"] for hit in collection.search("note", principals=[name])] for name in ("staff", "board")}
    assert found == {"staff": [kept["path"]], "board": [narrowed["path"]]}


def test_a_query_that_begins_as_a_file_changes_over_has_one_reading_of_it(api, monkeypatch):
    collection, tail = aged(api, 1), change_log.changes_after

    def read_again_first(*arguments):
        monkeypatch.undo()
        reprocess(collection)
        return tail(*arguments)

    monkeypatch.setattr(change_log, "changes_after", read_again_first)
    assert (len(collection.search("note")), count(collection)) == (1, 0)


@pytest.mark.parametrize(
    ("outcome", "is_tried_again"),
    [
        (Unavailable("The vision model is down."), True),
        (ModelError("The key was refused."), True),
        (UnreadableFile("The parser crashed.", code="parser_crashed"), False),
        (read_text("Less.", "a.md").model_copy(update={"warnings": [f"Page 2 not read. {HOW_TO_GET_OCR}"]}), False),
    ],
    ids=["an outage", "a refused key", "a crash", "no OCR here"],
)
def test_a_reading_that_goes_badly_leaves_the_earlier_one(api, monkeypatch, outcome, is_tried_again):
    collection = aged(api, 1)
    monkeypatch.setattr(api.services.parser, "_parse", mock.Mock(side_effect=[outcome]))
    assert reprocess(collection)["result"] == {"files_failed": 1}
    [file] = ok(collection.get("/files"))["items"]
    assert (file["status"], file["outdated"], bool(file["warnings"])) == ("ready", is_tried_again, not is_tried_again)
    assert (text_of(collection, "/0.md"), collection.paths("note")) == ("Note 0.", ["/0.md"])
    monkeypatch.undo()
    api.services.cleanup()
    until(lambda: not count(collection))


def test_a_hosted_model_does_not_embed_again_what_reads_the_same(serve, endpoint):
    collection = aged(serve(endpoint.env("embedding")), 3)
    endpoint.reset()
    assert (reprocess(collection)["done"], count(collection)) == (3, 0)
    assert "Note" not in str([request.body for request in endpoint.sent("embeddings")])
    assert collection.paths("Note 2.")[0] == "/2.md"


def test_an_upload_that_was_under_way_is_read_again_too_and_vectors_of_another_size_are_not_kept(tmp_path, endpoint):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1" / "mixed-sizes.zip", tmp_path)
    with serving(tmp_path, endpoint.env("embedding")) as api:
        collection = api.at(test_vector_sizes.NAME)
        collection.settle()
        until(lambda: not (api.services.sweep() or count(collection) or api.services.jobs.open()), 30)
        store = FileStore(api.services.ports.table, api.services.collections.get(collection.full_name), EVERYONE)
        assert store.by_paths(["/valve.md"])["/valve.md"].derived.dimension == endpoint.dimension


def test_stored_files_keep_their_text_until_one_call_reads_those_again_that_the_key_sees(earlier):
    with serving(earlier, BY_HAND) as api:
        collection = api.at("acme/old")
        staff = collection.with_new_key("manage", allowed_principals=["staff"])
        listed = [file["path"] for file in ok(collection.get("/files"))["items"] if file["outdated"]]
        assert listed == ["/hidden-text.html", "/old-word.doc", "/strict.docx", "/struck-text.docx"]
        assert (count(collection), count(staff)) == (4, 3)
        assert "58 percent" in text_of(collection, "/struck-text.docx")

        job = reprocess(staff)
        assert (job["status"], job["done"], job["total"], job["result"]) == ("succeeded", 3, 3, {"files_failed": 0})
        assert "is 8 percent" in text_of(collection, "/struck-text.docx")
        assert collection.paths("yard gate", principals=["staff"])[0] == "/old-word.doc"
        assert (count(collection), count(staff)) == (1, 0)
        assert "90 days" in text_of(collection, "/hidden-text.html")

        everyones = reprocess(collection)
        assert (everyones["total"], count(collection), reprocess(collection)["total"]) == (1, 0, 0)
        assert ok(staff.get(f"/jobs/{everyones['id']}"))["total"] == 0


def test_the_readers_version_travels_in_an_archive(earlier, serve):
    with serving(earlier, BY_HAND) as api:
        reprocess(api.at("acme/old").with_new_key("manage", allowed_principals=["board"]))
        archive = export(api)
    other = serve(BY_HAND)
    assert restore(other, archive)["status"] == "completed"
    assert count(other.at("acme/old")) == 3


def test_any_number_of_files_are_counted_and_read_a_few_at_a_time(api, monkeypatch):
    for name, value in {"LOOK_SECONDS": 0, "BATCHES_AT_ONCE": 2, "HAND_OVER_SECONDS": 0}.items():
        monkeypatch.setattr(outdated, name, value)
    collection = aged(api, 7)
    assert ok(collection.get("/files:outdated"))["next_cursor"]
    assert Client(api.url, CLUSTER_KEY).collection(collection.full_name).count_outdated() == 7
    jobs = [reprocess(collection)]
    while following := (jobs[-1]["result"] or {}).get("next_job_id"):
        api.task(following)
        jobs.append(ok(collection.get(f"/jobs/{following}")))
    assert len(jobs) > 1
    assert [file["outdated"] for file in ok(collection.get("/files"))["items"]] == [False] * 7
    assert collection.settle()["ready"] == 7


def test_the_call_is_refused_if_the_collection_goes_meanwhile(api, monkeypatch):
    collection, guard = api.collection(), outdated.guard_write

    def then_deleted(*arguments):
        check = guard(*arguments)
        monkeypatch.undo()
        ok(collection.delete())
        return check

    monkeypatch.setattr(outdated, "guard_write", then_deleted)
    refused(collection.post("/files:reprocess"), 404)


def test_it_goes_on_after_a_crash(tmp_path):
    with serving(tmp_path, BY_HAND) as api:
        name = aged(api, 600).full_name
    with ServerProcess(tmp_path, BY_HAND) as server:
        collection = server.api.at(name)
        job = ok(collection.post("/files:reprocess"), 202)
        until(lambda: count(collection) < 600)
        assert ok(collection.get())["files"]["ready"] == 600
        server.kill()
        server.start()
        assert server.api.task(job["id"])["progress_current"] == 600
        assert (count(collection), collection.settle()["ready"]) == (0, 600)
        assert len(collection.search("note", limit=200, filter={"field": "path", "op": "prefix", "value": "/1"})) == 111
