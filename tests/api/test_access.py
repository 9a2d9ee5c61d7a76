import json
import re

import pytest

from citewell.api.reference import description
from tests.reports import CERTIFICATE, CHECKOUT, DISK, WHY
from tests.servers import cited, ok, refused

C = "/namespaces/{namespace}/collections/{collection}"
# The least permission that each route needs. A route that is not listed fails the first test.
NEEDS = {
    "nothing": "GET /health",
    "a token": "PUT /uploads/{upload_id}",
    "read": """GET /info, GET /namespaces, GET /namespaces/{namespace}/collections, GET C, GET C/jobs/{job_id},
        GET C/files, GET C/files/{file_id}, GET C/files/{file_id}/content, GET C/files/{file_id}/text,
        GET C/files:outdated, POST C/search, POST C/answer, GET C/answer/{research_id}, POST C/research, GET C/research,
        GET C/research/{research_id}, POST C/research/{research_id}:cancel, GET C/research/{research_id}/export,
        GET C/pages/{file_id}/{page}, GET C/research/{research_id}/preview,
        POST C/research/{research_id}/rows, DELETE C/research/{research_id}, GET C/graph/*,
        GET C/research/{research_id}/events, * C/files/{file_id}/tables*, * /v1/*""",
    "manage": """PUT C, DELETE C, POST C/files, POST C/files:batch, POST C/files:reprocess,
        PATCH C/files/{file_id}, DELETE C/files/{file_id}, GET C/files:deleted, GET C/decisions,
        POST C/files/{file_id}:reprocess, POST C/uploads, POST C/uploads/{upload_id}:finish, POST C/graph*,
        GET /api/instance/status, * /api/tasks*, * C/research/*/cells/{column}""",
    "admin": "* /api/admin/*, * /webhooks*, * C/connectors*, * C/watches*, DELETE C/decisions/*",
}
RANKS = ["read", "manage", "admin"]
ROUTES = [(method.upper(), path) for path, operations in description()["paths"].items() for method in operations]


def needed(method, path):
    route = f"{method} {path.replace(C, 'C')}"
    patterns = [(need, pattern.strip()) for need, patterns in NEEDS.items() for pattern in patterns.split(",")]
    [need] = [need for need, pattern in patterns if re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), route)]
    return need


@pytest.fixture(scope="module")
def keys(api):
    revoked, deleted = api.new_key("admin"), api.new_key("admin")
    ok(api.post(f"/api/admin/api-keys/{revoked['id']}/revoke"))
    ok(api.delete(f"/api/admin/api-keys/{deleted['id']}"))
    elsewhere = api.new_key("manage", collection_scope="restricted", allowed_collections=["elsewhere/*"])
    named = {"none": None, "wrong": "cw_wrong", "revoked": revoked["key"], "deleted": deleted["key"]}
    return named | {rank: api.new_key(rank)["key"] for rank in RANKS} | {"elsewhere": elsewhere["key"]}


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_checks_every_kind_of_key(api, keys, method, path):
    need = needed(method, path)
    namespace, name = (api.collection().full_name if C in path else "test/none").split("/")
    url = re.sub(r"\{\w+\}", "unknown", path.replace("{namespace}", namespace).replace("{collection}", name))

    def status(kind):
        # The broken body keeps an allowed reset from running.
        response = api.using(keys[kind]).request(method, url, content=None if method == "GET" else b"{")
        assert response.status_code < 400 or ("detail" if path.startswith("/api/") else "error") in response.json()
        if path == "/api/admin/export" and response.is_success:
            api.task(response.json()["task_id"])
        return response.status_code

    if need not in RANKS:
        assert {status(kind) for kind in keys} == {200 if need == "nothing" else 401}
        return
    assert {status(kind) for kind in ("none", "wrong", "revoked", "deleted")} == {401}
    if C in path:
        assert status("elsewhere") == (403 if need == "admin" else 404)
    for rank in RANKS:
        seen = status(rank)
        assert seen < 500
        assert seen not in (401, 403) if RANKS.index(rank) >= RANKS.index(need) else seen == 403


def test_a_restricted_key_sees_only_its_collections_and_their_tasks(api):
    mine, other = api.collection(), api.collection()
    jobs = [collection.add({"/a.md": DISK})["/a.md"]["job_id"] for collection in (mine, other)]
    key = api.new_key("manage", allowed_collections=[mine.full_name])
    caller = api.using(key["key"])
    assert ok(caller.get("/namespaces"))["items"] == [{"name": "test"}]
    assert [found["name"] for found in ok(caller.get("/namespaces/test/collections"))["items"]] == [mine.full_name[5:]]
    assert [task["task_id"] for task in ok(caller.get("/api/tasks"))["tasks"]] == jobs[:1]
    assert caller.get(f"/api/tasks/{jobs[1]}").status_code == 404
    ok(api.patch(f"/api/admin/api-keys/{key['id']}", json={"allowed_collections": [other.full_name]}))
    refused(mine.using(key["key"]).get(), 404)
    assert ok(api.using(None).get("/info", headers={"X-API-Key": key["key"]}))["query"]["modes"] == [
        "standard",
        "ultra",
        "recall",
        "table",
        "brief",
        "auto",
    ]


@pytest.fixture(scope="module")
def guarded(api):
    collection = api.collection(access_control="principals")
    files = [
        {"path": "/secret-checkout.md", "text": CHECKOUT, "principals": ["finance"]},
        {"path": "/secret-empty.md", "text": "", "principals": ["finance"]},
        {"path": "/certificate.md", "text": CERTIFICATE, "principals": ["ops", "finance"]},
    ]
    return collection, collection.add(files)["/secret-checkout.md"]


def test_nothing_hidden_shows_in_any_field_of_any_reply(guarded):
    collection, secret = guarded
    reader, ops = collection.with_new_key(allow_recall=True, any_principal=True), {"principals": ["ops"]}
    widening = {
        "or": [{"field": "path", "op": "prefix", "value": "/"}, {"field": "file_id", "op": "eq", "value": secret["id"]}]
    }
    runs = [reader.research(WHY, mode=mode, filter=widening, **ops) for mode in ("standard", "ultra", "recall")]
    routes = ("", "/files", "/graph/entities", "/graph/communities")
    runs = [run | {"request": None} for run in runs]
    replies = [*runs, reader.search(WHY, **ops), *(ok(reader.get(route, params=ops)) for route in routes)]
    assert not re.search(f"secret|pool|forty|{secret['id']}", json.dumps(replies))
    coverage = runs[2]["report"]["coverage"]
    assert (coverage["files_in_scope"], coverage["files_unavailable"], coverage["complete"]) == (1, 0, True)
    assert ok(reader.get(params=ops))["files"] == {"pending": 0, "processing": 0, "ready": 1, "failed": 0}
    for route in ("", "/content", "/text"):
        refused(reader.get(f"/files/{secret['id']}{route}", params=ops), 404)
    assert cited(reader.research(WHY, principals=["finance"])) == [secret["path"]]


def test_principals_are_required_and_a_key_may_name_only_its_own(guarded):
    collection, secret = guarded
    reader = collection.with_new_key(allowed_principals=["ops"])
    for response in (
        collection.start(WHY),
        reader.get("/files"),
        collection.upload("/a.md", b"Text."),
        reader.start(WHY, principals=[]),
    ):
        assert "principals" in refused(response, 400, "invalid_request")["message"]
    refused(reader.start(WHY, principals=["ops", "finance"]), 403)
    refused(reader.get("/files", params={"principals": "finance"}), 403)
    assert len(ok(collection.get("/files"))["items"]) == 3
    writer = collection.with_new_key("manage", allowed_principals=["ops"])
    refused(writer.patch(f"/files/{secret['id']}", json={"principals": ["ops"]}), 404)


@pytest.mark.parametrize("permission", ["read", "manage"])
def test_a_key_names_no_principal_until_it_is_told_whom(guarded, permission):
    collection, secret = guarded
    key, finance = collection.new_key(permission), {"principals": ["finance"]}
    caller, route = collection.using(key["key"]), f"/api/admin/api-keys/{key['id']}"
    assert (key["any_principal"], ok(caller.root.get("/info"))["key"]["any_principal"]) == (False, False)
    for response in (
        caller.start(WHY, **finance),
        caller.post("/answer", json={"query": WHY, **finance}),
        caller.post("/search", json={"query": WHY, **finance}),
        *(
            caller.get(path, params=finance)
            for path in ("", "/files", f"/files/{secret['id']}/text", "/graph/entities")
        ),
    ):
        assert re.search(f"{route}.*allowed_principals.*any_principal", refused(response, 403)["message"])

    def finds_it_after(**changes):
        changed = ok(collection.root.patch(route, json=changes))
        assert not (changed["any_principal"] and changed["allowed_principals"])
        return secret["path"] in caller.post("/search", json={"query": WHY, **finance}).text

    assert finds_it_after(any_principal=True)
    assert not finds_it_after(allowed_principals=["ops"])
    assert not finds_it_after(allowed_principals=None)
    assert finds_it_after(allowed_principals=["finance"])
    assert finds_it_after(any_principal=True)
    assert not finds_it_after(any_principal=False)
    assert finds_it_after(permissions=["admin"])
    assert not finds_it_after(permissions=[permission])
    assert collection.root.patch(route, json={"any_principal": True, "allowed_principals": ["ops"]}).status_code == 400


def test_changed_principals_hold_for_the_next_query(api):
    collection = api.collection(access_control="principals")
    file = collection.add({"/a.md": CHECKOUT}, principals=["ops"])["/a.md"]
    assert collection.paths("pool", principals=["ops"]) == ["/a.md"]
    ok(collection.patch(f"/files/{file['id']}", json={"principals": ["finance"]}))
    assert [collection.paths("pool", principals=[name]) for name in ("ops", "finance")] == [[], ["/a.md"]]
