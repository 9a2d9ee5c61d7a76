import pytest

from citewell.errors import InvalidRequest
from citewell.settings import load_settings

APP = "https://app.example.com"


def preflight(api, origin):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,last-event-id"}
    return api.using(None).request("OPTIONS", "/v1/chat/completions", headers={"Origin": origin, **asked})


def test_no_origin_may_call_by_default(api):
    for reply in (preflight(api, APP), api.get("/info", headers={"Origin": APP})):
        assert "access-control-allow-origin" not in reply.headers


def test_a_listed_origin_may_call_and_read_refusals_however_it_was_typed(serve):
    api = serve({"CITEWELL_CORS_ORIGINS": "http://localhost:3000, HTTPS://App.example.com:443/"})
    allowed, refusal = preflight(api, APP), api.using(None).get("/info", headers={"Origin": APP})
    assert (allowed.status_code, refusal.status_code) == (200, 401)
    assert allowed.headers["access-control-allow-origin"] == refusal.headers["access-control-allow-origin"] == APP
    assert "access-control-allow-origin" not in preflight(api, "https://other.example.com").headers


def test_what_is_no_origin_is_refused_at_the_start(monkeypatch):
    monkeypatch.setenv("CITEWELL_CORS_ORIGINS", "app.example.com")
    with pytest.raises(InvalidRequest, match=r"CITEWELL_CORS_ORIGINS.*app\.example\.com is not an origin"):
        load_settings()
