"""Only an archive that is recognised, and agrees with its manifest, may replace a library."""

import json

import pytest

from tests.archives import check, export, library_of, members_of, restore, upload, zipped
from tests.reports import REPORTS
from tests.servers import ok, serving
from tests.transfer.test_cortex import MEMBERS


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("target")) as api:
        api.collection(REPORTS, name="acme/logs")
        yield api, library_of(api), members_of(export(api))


def changed(members, without=(), **fields):
    manifest = json.dumps(json.loads(members["manifest.json"]) | fields)
    return {name: data for name, data in members.items() if name not in without} | {"manifest.json": manifest}


EXTENSION = {"manifest.json": '{"manifest_version": 3, "name": "Tabs", "version": "1.4.2"}', "tabs.js": ""}
WRONG = {
    "an extension": (lambda _: EXTENSION, "neither a Citewell nor a Cortex export"),
    "another product's documents": (lambda _: EXTENSION | {"documents.ndjson": '{"id": 1}'}, "neither"),
    "a misspelled format": (lambda ours: changed(ours, format="citewell-librari"), "'citewell-librari'"),
    "no format": (lambda ours: changed(ours, format=None), "neither"),
    "a version of zero": (lambda ours: changed(ours, version=0), "no format version"),
    "collections that are not listed": (
        lambda ours: changed(ours, stats={"collections": 0, "documents": 0}) | {"collections.jsonl": ""},
        "does not list acme/logs",
    ),
    "no documents file": (lambda _: changed(MEMBERS, ["documents.ndjson"]), "documents.ndjson"),
    "an emptied documents file": (lambda _: MEMBERS | {"documents.ndjson": ""}, "documents.ndjson is empty"),
    "fewer documents": (lambda _: changed(MEMBERS, stats={"document_count": 4}), "3 of the 4"),
    "fewer chunks": (lambda _: changed(MEMBERS, stats={"chunk_count": 90}), "chunks.ndjson has"),
    "no graph": (lambda _: changed(MEMBERS, ["entities.ndjson"], stats={"entity_count": 1}), "0 of the 1"),
    "no text": (lambda _: changed(MEMBERS, ["chunks.ndjson", "files/d1.md", "files/d3.mp3"]), "original or a chunk"),
}


@pytest.mark.parametrize("case", WRONG)
def test_the_check_and_the_import_refuse_it_alike_and_the_library_stays(target, case):
    api, library, ours = target
    make, cause = WRONG[case]
    archive = zipped(make(ours))
    task = restore(api, archive, "replace")
    assert (task["status"], library_of(api)) == ("failed", library)
    assert cause in task["error"]
    assert check(api, upload(api, archive))["error"] == task["error"]


def test_a_check_says_what_an_archive_holds_and_what_would_go_and_stores_nothing(target):
    api, library, _ = target
    stats = {"document_count": 3, "collection_count": 1, "entity_count": 2, "skill_count": 7}
    url = upload(api, zipped(changed(MEMBERS, stats=stats, export_date="2026-01-02T03:04:05.678Z")))
    stored = list(api.services.ports.blobs.list("library/"))
    found = check(api, url)["result"]
    assert (found["format"], found["export_date"]) == ("cortex", "2026-01-02T03:04:05Z")
    by_collection = {"default/ops---logs": 2, "default/default": 1}
    assert found["archive"] == {"documents": 3, "collections": 2, "by_collection": by_collection}
    assert (found["library"]["documents"], found["library"]["by_collection"]["acme/logs"]) == (3, 3)
    assert "entities.ndjson has 1" in found["warnings"][0]
    assert (library_of(api), list(api.services.ports.blobs.list("library/"))) == (library, stored)
    assert len(ok(api.get("/api/tasks?task_type=ingest"))["tasks"]) == 1


def test_an_archive_of_an_empty_library_imports_and_says_that_it_held_nothing(serve):
    api = serve()
    theirs = changed({"manifest.json": MEMBERS["manifest.json"], "documents.ndjson": ""}, stats={"document_count": 0})
    for archive in (export(api), zipped(theirs)):
        url = upload(api, archive)
        assert check(api, url)["result"]["archive"]["documents"] == 0
        task = api.task(ok(api.post(f"{url}/finish?mode=replace"))["task_id"])
        assert task["status"] == "completed"
        assert task["message"].startswith("The archive held no files")
        assert "import" not in task["message"].lower()
