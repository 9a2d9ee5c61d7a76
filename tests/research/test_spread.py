"""A run on a collection that is larger than one function holds answers as one function would."""

from contextlib import ExitStack
from unittest import mock

import pytest

from citewell.research.modes import joining, leads
from citewell.research.runs import spread
from citewell.search.narrowing import Candidate, best_of_each_file
from citewell.search.view import Census
from tests.research.spreading import ASKED, SPREAD, STAFF, outcome, several_segments
from tests.servers import ok, refused, serving
from tests.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The data folder and the collection's name."""
    folder = tmp_path_factory.mktemp("spread")
    with serving(folder) as api:
        return folder, several_segments(api).full_name


@pytest.fixture(scope="module")
def in_one_function(stored):
    with serving(stored[0]) as api:
        return {name: outcome(api.at(stored[1]), name) for name in ASKED}


@pytest.fixture
def large(stored):
    """Its searches keep few files, so that what a round misses stays missed."""
    folder, name = stored
    with serving(folder, SPREAD) as api, ExitStack() as patches:
        for kept, count in {"_FOR_A_QUESTION": 8, "_FOR_A_SIDE": 2, "_FOR_A_NAME": 1}.items():
            patches.enter_context(mock.patch.object(leads, kept, count))
        yield api, api.at(name)


@pytest.mark.parametrize("name", ASKED)
def test_every_mode_answers_as_in_one_function(in_one_function, large, name):
    assert outcome(large[1], name) == in_one_function[name]


def test_what_is_in_different_groups_comes_together_and_each_run_explores_once(stored, large):
    api, collection = large
    stages, segments = api.services.stages, api.services.segments
    with (
        mock.patch.object(stages, "explore", wraps=stages.explore) as explore,
        mock.patch.object(segments, "view", wraps=segments.view) as view,
    ):
        assert "2,750" in outcome(collection, "rule")[0]
        assert "2,400" not in (table := outcome(collection, "amended")[0])
        assert "2,750" in table
        assert outcome(collection, "auto")[0].startswith("110 files match")
        assert outcome(collection, "missing")[0].startswith("Not found")
    assert explore.call_count == 4
    assert max(len(call.args[0].segments) for call in view.call_args_list) == 1
    until(lambda: not list(stored[0].glob("blobs/runs/*/rounds/*")))


def test_a_further_round_finds_what_the_question_has_no_word_for(large):
    _, collection = large
    with mock.patch.object(leads, "_FOR_A_QUESTION", 1), mock.patch.object(leads, "_FOR_A_SIDE", 1):
        assert "Szeged" in outcome(collection, "chain")[0]
        with mock.patch.object(spread.MODES["ultra"], "further_rounds", 0):
            assert "Szeged" not in outcome(collection, "chain")[0]


def test_a_models_searches_go_to_every_group(stored, endpoint):
    folder, name = stored
    endpoint.script("SEARCH: porter with the key of room 99", "ENOUGH", "ENOUGH", "ENOUGH")
    with serving(folder, SPREAD | endpoint.env()) as api:
        run = api.at(name).research(**ASKED["chain"], **STAFF)
    assert "room 99 is kept by porter 693" in str(endpoint.requests[1:])
    assert run["usage"]["input_tokens"] == 100 * len(endpoint.requests)


def test_a_brief_of_more_files_than_fit_says_that_it_rests_on_a_sample(large):
    with mock.patch.object(spread, "_ROOM_FOR_A_SURVEY", 20):
        run = large[1].research("Summarise the files in the rooms folder.", mode="brief", **STAFF)
    assert "110 files bear on this, and the brief rests on a sample" in run["report"]["warnings"][0]
    assert not run["report"]["coverage"]["complete"]


def test_a_file_that_there_is_no_room_for_is_a_warning(large):
    with mock.patch.object(spread, "_ROOM_FOR_SEARCHES", 1):
        assert any("were not read" in warning for warning in outcome(large[1], "fact")[2])


def test_a_list_past_its_limit_gives_its_count_and_no_files(large):
    with mock.patch.object(joining, "MAX_LISTED", 100):
        answer, cited, *_ = outcome(large[1], "auto")
    assert (answer.startswith("110 files match, and a run lists at most 100."), cited) == (True, [])


def test_a_word_that_is_common_in_one_group_is_weighed_by_the_whole():
    named, other = (Candidate(word, 1, 0, 0.5, {word: 1}, 0) for word in ("acm", "revenu"))
    ranked = best_of_each_file([other, named], Census(1_000_000, {"acm": 5_000, "revenu": 200_000}))
    assert [one for _, one in ranked] == [named, other]


def test_a_search_is_refused_and_points_to_a_run(large):
    api, collection = large
    reply = collection.post("/search", json={"query": "checkout", **STAFF})
    assert "research run" in refused(reply, 413, "collection_too_large")["message"]
    assert ok(api.get("/info"))["limits"]["max_function_passages"] == 100


def test_a_run_past_what_one_map_state_covers_fails_with_the_limit(stored):
    with serving(stored[0], {"CITEWELL_MAX_FUNCTION_PASSAGES": "2"}) as api:
        collection = api.at(stored[1])
        error = collection.wait(ok(collection.start("Who keeps the key?", **STAFF))["id"])["error"]
    assert error["code"] == "collection_too_large"
    assert "up to 80 passages" in error["message"]
