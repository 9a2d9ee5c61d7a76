"""Files that an earlier release read worse. `misread.zip` is a data folder from the first release."""

import shutil
from pathlib import Path

import pytest

from citewell import Client
from citewell.library.files import outdated
from citewell.library.files.store import FileStore
from citewell.store.collection import EVERYONE
from tests.archives import export, restore
from tests.servers import CLUSTER_KEY, ServerProcess, ok, refused, serving
from tests.waiting import until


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


def aged(api, notes):
    """A collection of notes, as if the first release had read them."""
    collection = api.collection({f"/{number}.md": f"Note {number}." for number in range(notes)})
    store = FileStore(api.services.ports.table, api.services.collections.get(collection.full_name), EVERYONE)
    store.update([file.id for file in store.in_id_order()], lambda file: file.but(reader_version=1))
    return collection


def test_stored_files_keep_their_text_until_one_call_reads_those_again_that_the_key_sees(earlier):
    with serving(earlier) as api:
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
    with serving(earlier) as api:
        reprocess(api.at("acme/old").with_new_key("manage", allowed_principals=["board"]))
        archive = export(api)
    other = serve()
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


@pytest.mark.slow
def test_it_goes_on_after_a_crash(tmp_path):
    with serving(tmp_path) as api:
        name = aged(api, 600).full_name
    with ServerProcess(tmp_path) as server:
        collection = server.api.at(name)
        job = ok(collection.post("/files:reprocess"), 202)
        until(lambda: ok(collection.get())["files"]["ready"] < 600)
        assert ok(collection.get())["files"]["ready"] >= 600 - outdated.FILES_A_BATCH * outdated.BATCHES_AT_ONCE
        server.kill()
        server.start()
        assert server.api.task(job["id"])["progress_current"] == 600
        assert (count(collection), collection.settle()["ready"]) == (0, 600)
