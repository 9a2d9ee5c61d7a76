"""A run on a collection that is larger than one function holds finds what one function would."""

from collections import Counter
from unittest import mock

import pytest

from tests.research.spreading import ASKED, SPREAD, STAFF, outcome, several_segments
from tests.servers import ok, refused, serving


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The data folder, the collection's name, and one function's outcomes."""
    folder = tmp_path_factory.mktemp("spread")
    with serving(folder) as api:
        collection = several_segments(api)
        return folder, collection.full_name, [outcome(collection, asked) for asked in ASKED]


@pytest.mark.slow
def test_every_mode_ranks_as_in_one_function_and_only_the_scans_load_segments(stored):
    folder, name, expected = stored
    with serving(folder, SPREAD) as api:
        collection, services = api.at(name), api.services
        with (
            mock.patch.object(services.stages, "scan", wraps=services.stages.scan) as scan,
            mock.patch.object(services.segments, "view", side_effect=AssertionError),
        ):
            for asked, (answer, sources, scores) in zip(ASKED, expected, strict=True):
                assert sources, answer
                assert outcome(collection, asked) == (answer, sources, pytest.approx(scores, abs=1e-3))
        groups = Counter(call.args[0]["group"] for call in scan.call_args_list)
        assert groups[0] == groups[1] >= len(ASKED)
        assert not list(folder.glob("blobs/runs/*/rounds/*"))


def test_a_models_reply_is_asked_for_once_however_many_rounds_follow(stored, endpoint):
    folder, name, _ = stored
    endpoint.script("SEARCH: porter with the key of room 17", "SEARCH: expired certificate", "ENOUGH")
    with serving(folder, SPREAD | endpoint.env()) as api:
        run = api.at(name).research(**ASKED[1], **STAFF)
    assert [step["query"] for step in run["report"]["steps"]][-2:] == [
        "porter with the key of room 17",
        "expired certificate",
    ]
    assert len(endpoint.requests) == 4
    assert run["usage"]["input_tokens"] == 400


def test_a_search_is_refused_and_points_to_a_run(stored):
    folder, name, _ = stored
    with serving(folder, SPREAD) as api:
        reply = api.at(name).post("/search", json={"query": "checkout", **STAFF})
        assert "research run" in refused(reply, 413, "collection_too_large")["message"]
        assert ok(api.get("/info"))["limits"]["max_function_passages"] == 100
