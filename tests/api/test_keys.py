from datetime import UTC, datetime

import pytest

from tests.reports import REPORTS, WHY
from tests.servers import ok, refused

KEYS = "/api/admin/api-keys"


def test_a_key_is_shown_once_then_listed_read_updated_revoked_activated_and_deleted(api):
    created = ok(api.post(KEYS, json={"name": "bot", "permissions": ["read"]}), 200)
    caller, url = api.using(created.pop("key")), f"{KEYS}/{created['id']}"
    assert caller.key.startswith(created["key_prefix"])
    expected = {"name": "bot", "permissions": ["read"], "status": "active", "is_active": True, "last_used_at": None}
    assert created.items() >= (expected | {"collection_scope": "all", "allowed_collections": []}).items()
    assert ok(api.get(url)) == created
    assert created in ok(api.get(KEYS))["api_keys"]
    assert caller.get("/api/instance/status").status_code == 403
    assert ok(api.patch(url, json={"permissions": ["manage"]}), 200)["name"] == "bot"
    ok(caller.get("/api/instance/status"))
    assert ok(api.post(f"{url}/revoke"), 200)["status"] == "revoked"
    refused(caller.get("/info"), 401)
    assert ok(api.post(f"{url}/activate"), 200)["last_used_at"]
    ok(caller.get("/info"))
    ok(api.delete(url), 200)
    refused(caller.get("/info"), 401)
    assert [api.get(url + end).status_code for end in ("", "/stats", "/usage-history")] == [404] * 3


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"name": None}, 422),
        ({"permissions": []}, 422),
        ({"permissions": ["root"]}, 422),
        ({"rate_limit_per_minute": 0}, 422),
        ({"allowed_collections": ["no-namespace"]}, 422),
        ({"permissions": ["admin"], "collection_scope": "restricted", "allowed_collections": ["a/b"]}, 400),
        ({"collection_scope": "restricted"}, 400),
    ],
)
def test_an_invalid_key_is_refused_with_a_detail(api, fields, status):
    response = api.post(KEYS, json={"name": "bot", "permissions": ["read"]} | fields)
    assert (response.status_code, list(response.json())) == (status, ["detail"])


def test_usage_counts_requests_errors_categories_and_credits(api):
    key = api.new_key("manage")
    caller = api.collection(REPORTS).using(key["key"])
    overview_before = ok(api.get("/api/admin/stats/overview"))
    ok(caller.post("/answer", json={"query": WHY}, follow_redirects=False))
    caller.search(WHY)
    ok(caller.upload("/new.md", b"Text."))
    ok(caller.get())
    ok(caller.root.get("/info"))
    refused(caller.get("/files/fil_unknown"), 404)
    stats = ok(api.get(f"{KEYS}/{key['id']}/stats"))
    windows = dict.fromkeys(("total_requests", "requests_today", "requests_this_week", "requests_this_month"), 6)
    assert stats.items() >= (windows | {"error_count": 1, "credits": 1}).items()
    assert stats["endpoint_breakdown"] == dict.fromkeys(
        ("ask", "search", "upload", "collections", "other", "documents"), 1
    )
    assert "fil_unknown" in stats["last_error_message"]
    assert [listed["stats"] for listed in ok(api.get(f"{KEYS}/with-stats")) if listed["id"] == key["id"]] == [stats]
    history = ok(api.get(f"{KEYS}/{key['id']}/usage-history"))
    assert (history["period_days"], len(history["history"]), history["key_name"]) == (30, 30, key["name"])
    assert history["history"][-1] == {"date": datetime.now(UTC).date().isoformat(), "requests": 6, "errors": 1}
    assert api.get(f"{KEYS}/{key['id']}/usage-history", params={"days": 366}).status_code == 422
    overview = ok(api.get("/api/admin/stats/overview"))
    grown = {
        name: overview[name] - overview_before[name]
        for name in ("total_requests_all_time", "total_errors", "total_keys")
    }
    # The cluster key made five requests since the first overview, itself included, and one was refused.
    assert grown == {"total_requests_all_time": 6 + 5, "total_errors": 1 + 1, "total_keys": 0}
    assert overview["active_keys"] <= overview["total_keys"]
    assert overview["most_active_key"]


def test_a_deleted_key_stays_in_the_totals_and_the_history_adds_up_to_them(api):
    key = api.new_key()
    ok(api.collection(REPORTS).using(key["key"]).post("/answer", json={"query": WHY}))
    before = ok(api.get("/api/admin/stats/overview"))
    ok(api.delete(f"{KEYS}/{key['id']}"))
    after = ok(api.get("/api/admin/stats/overview"))
    grown = {name: after[name] - before[name] for name in ("total_requests_all_time", "total_credits", "total_keys")}
    assert grown == {"total_requests_all_time": 2, "total_credits": 0, "total_keys": -1}
    assert after["endpoint_breakdown"]["ask"] == before["endpoint_breakdown"]["ask"]
    usage = ok(api.get("/api/admin/stats/usage", params={"days": 7}))
    assert usage["total_requests"] == after["total_requests_all_time"] + 1
    assert usage["credits"] == after["total_credits"]
    assert sum(day["requests"] for day in usage["history"]) == usage["requests_this_week"]
    assert api.get("/api/admin/stats/usage", params={"key_id": key["id"]}).status_code == 404


def test_past_its_rate_limit_a_key_gets_429_until_the_limit_is_lifted(api):
    key = api.new_key(rate_limit_per_minute=3)
    replies = [api.using(key["key"]).get("/info") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert refused(replies[3], 429, "rate_limited")["retryable"]
    assert 1 <= int(replies[3].headers["Retry-After"]) <= 60
    ok(api.patch(f"{KEYS}/{key['id']}", json={"rate_limit_per_minute": None}))
    ok(api.using(key["key"]).get("/info"))
