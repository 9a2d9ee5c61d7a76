"""`history`, as a caller meets it."""

import json

import pytest

from tests.servers import cited, ok, refused

FILES = {
    "/checkout.md": "# Checkout stall\n\nCheckout stalled because its connection pool was exhausted.\n\n"
    "## Resolution\n\nWe raised the pool to 200 connections. Mina led the response.",
    "/photos.md": "# Missing photos\n\nProduct photos were missing because the resizer ran out of file descriptors.\n\n"
    "## How it was fixed\n\nIt was fixed by a restart of the resizer. Karl led the response.",
    "/holidays.md": "# Holidays\n\nStaff get 28 days of paid leave each year.",
}
STALL, FIXED = "Why did checkout stall?", "And how was it fixed?"


@pytest.fixture(scope="module")
def files(api):
    return api.collection(FILES)


@pytest.mark.parametrize(
    ("history", "place"),
    [
        ([{"query": STALL}] * 21, "history"),
        ([{"answer": "A pool."}], "query"),
        ([{"query": " "}], "query"),
        ([{"query": STALL, "files": []}], "files"),
        ([{"query": STALL, "file_ids": "fil_1"}], "file_ids"),
        (STALL, "history"),
    ],
)
def test_a_wrong_history_is_refused_by_name(files, history, place):
    response = files.post("/answer", json={"query": "Who led?", "history": history})
    refused(response, 400)
    assert place in response.json()["error"]["message"]


def test_a_run_shows_the_history_that_it_was_sent(files):
    history = [{"query": STALL, "answer": "A pool. " * 2000, "file_ids": ["fil_unknown"]}, {"query": "When?"}]
    assert files.research("Who led?", history=history)["request"]["history"] == history


def turn(query, run):
    file_ids = [source["file_id"] for source in run["sources"].values() if source["is_cited"]]
    return {"query": query, "answer": run["answer"], "file_ids": file_ids}


def test_history_reaches_no_file_that_principals_or_a_filter_leave_out(api):
    secret = api.collection(access_control="principals")
    secret.add([{"path": path, "text": FILES[path], "principals": ["all", path]} for path in FILES])
    history = [turn(STALL, secret.research(STALL, principals=["all"]))]
    assert cited(secret.research(FIXED, history=history, principals=["all"])) == ["/checkout.md"]
    others = {"field": "path", "op": "ne", "value": "/checkout.md"}
    for scope in ({"principals": ["/photos.md"]}, {"principals": ["all"], "filter": others}):
        for query, mode in ((FIXED, "standard"), ("Which of those mention a pool?", "recall")):
            run = secret.research(query, history=history, mode=mode, **scope)
            assert cited(run) == []
            assert "/checkout.md" not in json.dumps([run["sources"], run["report"]])


def test_which_of_those_lists_among_the_last_answers_files(files):
    first = "Which files mention response?"
    history = [turn(first, files.research(first, mode="recall"))]
    run = files.research("Which of those do not mention resizer?", mode="recall", history=history)
    assert (cited(run), run["report"]["coverage"]["files_in_scope"]) == (["/checkout.md"], 2)
    assert run["report"]["understood"]["filter"] == {"field": "file_id", "op": "in", "value": history[0]["file_ids"]}
    unknown = files.research("Which of those mention leave?", mode="recall", history=[{"query": first}])
    assert "was taken as it stands" in unknown["report"]["warnings"][0]


def test_erasing_a_file_removes_the_runs_whose_history_quotes_it(api):
    own = api.collection(FILES)
    history = [turn(STALL, own.research(STALL))]
    others = {"field": "path", "op": "eq", "value": "/holidays.md"}
    run = own.research("How many days of paid leave do staff get?", history=history, filter=others)
    ok(own.delete(f"/files/{history[0]['file_ids'][0]}", params={"erase": True}))
    refused(own.get(f"/research/{run['id']}"), 404)
