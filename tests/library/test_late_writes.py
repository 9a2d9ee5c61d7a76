"""A write that was checked against a collection which has gone by the time that its body arrives."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.reports import CHECKOUT
from tests.servers import ok, refused

FORM = b'--x\r\nContent-Disposition: form-data; name="file"; filename="late.md"\r\n\r\nLate text.\r\n--x--\r\n'


def recreate(collection):
    ok(collection.delete())
    ok(collection.put())


def reset(collection):
    ok(collection.root.post("/api/admin/reset", json={"delete_collections": False}))


def restrict(collection):
    ok(collection.put(json={"access_control": "principals"}))


@pytest.mark.parametrize("meanwhile", [recreate, reset, restrict])
def test_an_upload_is_refused_when_its_collection_is_replaced_while_its_body_arrives(serve, monkeypatch, meanwhile):
    api = serve()
    collection, checked, replaced = api.collection(), threading.Event(), threading.Event()
    find = api.services.collections.get
    monkeypatch.setattr(api.services.collections, "get", lambda *a, **k: (find(*a, **k), checked.set())[0])

    def halves():
        yield FORM[:40]
        replaced.wait(30)
        yield FORM[40:]

    with ThreadPoolExecutor() as pool:
        reply = pool.submit(
            collection.post, "/files", content=halves(), headers={"Content-Type": "multipart/form-data; boundary=x"}
        )
        assert checked.wait(30)
        meanwhile(collection)
        replaced.set()
    assert refused(reply.result(), 409)["retryable"]
    assert ok(collection.get("/files"))["items"] == []


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("POST", "/files:batch", {"files": [{"path": "/late.md", "text": "Late."}]}),
        ("PATCH", "/files/{id}", {"metadata": {"late": True}}),
        ("POST", "/files/{id}:reprocess", None),
        ("DELETE", "/files/{id}", None),
        ("DELETE", "/files/{id}?erase=true", None),
    ],
)
def test_the_transaction_itself_checks_that_the_collection_is_live(serve, monkeypatch, method, route, body):
    api = serve()
    collection, table = api.collection(), api.services.ports.table
    file = collection.add({"/a.md": CHECKOUT})["/a.md"]
    api.task(file["job_id"])
    transact = table.transact

    def after_a_reset(writes):
        if '"file#' in json.dumps([getattr(write, "item", None) or write.key for write in writes]):
            monkeypatch.undo()
            reset(collection)
        transact(writes)

    monkeypatch.setattr(table, "transact", after_a_reset)
    refused(collection.request(method, route.format(id=file["id"]), json=body), 409)
