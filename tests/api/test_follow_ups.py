"""`history`, as a caller meets it."""

import pytest

from tests.servers import refused

FILES = {
    "/checkout.md": "# Checkout stall\n\nCheckout stalled because its connection pool was exhausted.\n\n"
    "## Resolution\n\nWe raised the pool to 200 connections. Mina led the response.",
    "/photos.md": "# Missing photos\n\nProduct photos were missing because the resizer ran out of file descriptors.\n\n"
    "## How it was fixed\n\nIt was fixed by a restart of the resizer. Karl led the response.",
    "/holidays.md": "# Holidays\n\nStaff get 28 days of paid leave each year.",
}
STALL = "Why did checkout stall?"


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
