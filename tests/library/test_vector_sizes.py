"""An endpoint may give vectors of another size under the same model name."""

import shutil
from pathlib import Path

import pytest

from citewell.library.files.change_log import read_manifest
from tests.archives import export, restore
from tests.model_endpoint import Failure
from tests.reports import REPORTS, WHY
from tests.servers import ok, serving
from tests.waiting import until

NAME = "team/docs"
NEWER = {"/valve.md": "The valve leaked.", "/pump.md": "The pump seized."}


def search(collection, query=WHY):
    return ok(collection.post("/search", json={"query": query}))


def manifest_of(api):
    return read_manifest(api.services.ports.table, api.services.collections.get(NAME))


def check_recovery(api, dimension):
    collection = api.at(NAME)
    meanwhile = search(collection)
    assert meanwhile["results"][0]["path"] == "/incidents/checkout.md"
    assert "keyword only" in meanwhile["warnings"][0]
    until(lambda: not api.services.jobs.open())
    assert search(collection)["warnings"] == []
    assert {ref.dimension for ref in manifest_of(api).segments} == {dimension}
    assert collection.paths("valve")[0] == "/valve.md"


@pytest.mark.parametrize("final", [64, 256])
def test_sizes_never_mix_and_the_files_of_the_other_size_are_embedded_again(tmp_path, endpoint, final):
    with serving(tmp_path, endpoint.env("embedding")) as api:
        api.collection(REPORTS, NAME)
    endpoint.dimension = 64
    with serving(tmp_path, endpoint.env("embedding")) as api:
        for path, text in NEWER.items():
            api.at(NAME).add({path: text})
        assert api.at(NAME).settle()["ready"] == len(REPORTS) + len(NEWER)
        assert sorted((ref.dimension, ref.files) for ref in manifest_of(api).segments) == [(64, 2), (256, 3)]
    endpoint.dimension = final
    endpoint.reset()
    with serving(tmp_path, endpoint.env("embedding")) as api:
        check_recovery(api, final)
    sent = " ".join(text for request in endpoint.requests for text in request.body["input"])
    assert ("seized" in sent, "label images" in sent) == (final == 256, final == 64)


def test_a_file_whose_size_changed_half_way_survives_an_export_and_is_embedded_again(tmp_path, endpoint):
    env = endpoint.env("embedding") | {"EMBEDDING_BATCH_SIZE": 1}
    with serving(tmp_path, env) as api:
        collection = api.collection(REPORTS, NAME)
        endpoint.script(None, *[Failure(503)] * 6, route="embeddings")
        before = len(endpoint.requests)
        ok(collection.upload("/valve.md", b"# Valve\n\nThe valve leaked.\n\n# Cause\n\nIts seal was worn."))
        until(lambda: len(endpoint.requests) == before + 7)
    endpoint.dimension = 64
    with serving(tmp_path, env) as api:
        assert api.at(NAME).settle()["ready"] == 4
        assert restore(api, export(api), "replace")["status"] == "completed"
        check_recovery(api, 64)


def test_a_folder_in_which_the_first_release_mixed_sizes_recovers(tmp_path, endpoint):
    """`mixed-sizes.zip` has the reports at 256 numbers and `NEWER` at 64 in one segment, and a file stuck behind it."""
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / "format-1" / "mixed-sizes.zip", tmp_path)
    with serving(tmp_path, endpoint.env("embedding") | {"CITEWELL_REREAD_OUTDATED": "false"}) as api:
        assert api.at(NAME).settle()["ready"] == len(REPORTS) + len(NEWER) + 1
        check_recovery(api, 256)
