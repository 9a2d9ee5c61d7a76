import pytest

from citewell.errors import ModelError, Unavailable
from citewell.research.answers.web import MAX_REPLY_BYTES, search_web
from citewell.work.budget import Budget, Canceled
from tests.model_endpoint import Drip, Failure, Held, Raw


def search(endpoint, query="How tall is Mount Fuji?", budget=None):
    return search_web(endpoint.root, query, endpoint.models(), budget or Budget())


def test_results_become_web_evidence_best_first(endpoint):
    endpoint.web_results = [
        {"url": "https://example.com/tea", "title": "Tea", "content": "Green tea is steamed."},
        {"url": "https://example.com/fuji", "title": "Fuji", "content": "Mount Fuji is 3,776 m tall."},
        {"url": "javascript:alert(1)", "title": "Fuji", "content": "Mount Fuji is tall."},
        {"url": "https://example.com/empty", "title": None},
    ]
    fuji, tea = search(endpoint)
    assert (fuji.url, fuji.text, fuji.file_id) == ("https://example.com/fuji", "Mount Fuji is 3,776 m tall.", None)
    assert 1 >= fuji.score > 0.5 > tea.score >= 0


def test_only_the_query_is_sent_and_it_stays_text(endpoint):
    assert search(endpoint, "!!g fuji &format=csv :fr") == []
    assert endpoint.requests[0].body == {"q": "g fuji &format=csv fr", "format": "json"}


@pytest.mark.parametrize(
    ("reply", "error", "names"),
    [
        (Failure(403), ModelError, "search.formats"),
        (Failure(502), Unavailable, "HTTP 502"),
        (Raw(b"<html>"), ModelError, "JSON"),
        (Raw(b" " * (MAX_REPLY_BYTES + 1)), ModelError, "more than"),
    ],
)
def test_a_failed_search_names_the_setting_and_the_cause(endpoint, reply, error, names):
    endpoint.script(reply, route="search")
    with pytest.raises(error, match=f"CITEWELL_SEARXNG_URL.*{names}"):
        search(endpoint)


def test_a_cancel_ends_a_hanging_search(endpoint):
    endpoint.script(held := Held(), route="search")
    with pytest.raises(Canceled):
        search(endpoint, budget=Budget(canceled=held.reached.is_set))
    assert endpoint.requests[0].abandoned.wait(5)


def test_a_reply_that_drips_ends_at_the_deadline(endpoint, monkeypatch):
    monkeypatch.setattr("citewell.research.answers.web._SECONDS", 0.3)
    endpoint.script(Drip(), route="search")
    with pytest.raises(Unavailable, match="did not reply"):
        search(endpoint)
