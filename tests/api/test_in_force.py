"""`as_of` and a source's standing, as a caller meets them."""

import pytest

from tests.servers import refused

FILES = {
    "/handbook.md": "# Handbook\n\nEffective 1 January 2022\n\nThe meal allowance is $50 a day.",
    "/secret-memo.md": "# Memo\n\nDate: 2 June 2024\n\nFrom 1 July 2024 the meal allowance rises to $65.",
}
ASKED = "What is the meal allowance?"


@pytest.fixture(scope="module")
def files(api):
    collection = api.collection(access_control="principals")
    collection.add([{"path": path, "text": FILES[path], "principals": ["all", path]} for path in FILES])
    return collection


def standings(run):
    return {one["path"]: (one["standing"], one["replaced_by"]) for one in run["sources"].values() if one["is_cited"]}


def test_sources_have_their_standing_on_the_day_asked_for(files):
    now, then = (files.research(ASKED, principals=["all"], **day) for day in ({}, {"as_of": "2023-05-01"}))
    assert [run["report"]["short_answer"]["text"][:3] for run in (now, then)] == ["$65", "$50"]
    assert standings(now) == {"/secret-memo.md": ("current", None), "/handbook.md": ("replaced", "/secret-memo.md")}
    assert standings(then) == {"/secret-memo.md": ("future", None), "/handbook.md": ("current", None)}
    assert then["request"]["as_of"] == "2023-05-01"


def test_a_hidden_file_replaces_nothing_and_is_never_named(files):
    run = files.research(ASKED, principals=["/handbook.md"])
    assert standings(run) == {"/handbook.md": ("current", None)}
    assert "secret" not in str(run)


def test_a_day_that_is_none_is_refused_by_name(files):
    response = files.post("/answer", json={"query": ASKED, "principals": ["all"], "as_of": "last spring"})
    refused(response, 400)
    assert "as_of" in response.json()["error"]["message"]
