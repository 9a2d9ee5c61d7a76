"""A slow caller, a slow endpoint or a large upload holds up nobody else."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from citewell.errors import ModelError
from citewell.search.snapshot import Scope
from citewell.work.budget import Budget
from tests.model_endpoint import Drip, Failure, Held, ModelEndpoint
from tests.reports import REPORTS, WHY
from tests.servers import cited, ok, serving
from tests.waiting import until

pytestmark = pytest.mark.slow

MORE_THAN_THE_THREADS = 45


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ModelEndpoint() as endpoint, serving(tmp_path_factory.mktemp("server"), endpoint.env("embedding")) as api:
        collection = api.collection(REPORTS)
        collection.services = api.services
        yield endpoint, collection


@pytest.fixture
def model(running):
    running[0].reset()
    return running[0]


@pytest.fixture
def files(running, model):
    return running[1]


def search(files):
    return ok(files.post("/search", json={"query": WHY}, timeout=20))


def begin(api, method, url, content_type="application/json"):
    """A connection to the test's server that has sent a request's head, and none of its body."""
    server, target = urlsplit(api.url), urlsplit(url)
    connection = socket.create_connection((server.hostname, server.port), timeout=20)
    headers = f"Host: test\r\nAuthorization: Bearer {api.key}\r\nContent-Type: {content_type}\r\nContent-Length: 9000"
    connection.sendall(f"{method} {target.path}?{target.query} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection


def upload_url(files):
    return ok(files.post("/uploads", json={"path": "/slow.txt", "size": 9000}))["upload_url"]


def test_uploads_that_never_finish_leave_the_server_answering(files):
    with ExitStack() as stack:
        for url in [upload_url(files) for _ in range(MORE_THAN_THE_THREADS)]:
            stack.enter_context(begin(files, "PUT", url)).sendall(b"x")
        for _ in range(5):
            ok(files.root.get("/health", timeout=10))
            assert search(files)["results"]


def test_a_body_that_stalls_is_refused_on_every_route(files, monkeypatch):
    monkeypatch.setattr("citewell.api.gate._SILENT_SECONDS", 0.2)
    form = "multipart/form-data; boundary=b"
    session = ok(files.root.post("/api/admin/import/upload/start", json={"total_size": 9000}))["upload_id"]
    for connection in [
        begin(files, "PUT", upload_url(files)),
        begin(files, "POST", f"{files.prefix}/search"),
        begin(files, "POST", f"{files.prefix}/files", form),
        begin(files, "POST", "/api/admin/import", form),
        begin(files, "PUT", f"/api/admin/import/upload/{session}/chunk?offset=0"),
    ]:
        with connection, connection.makefile("rb") as reply:
            # It reads to the end, so the server has also closed the connection.
            assert reply.read().startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(("piece", "status"), [(b" ", b"408"), (b" " * 1000, b"200")])
def test_a_body_may_be_slow_but_must_not_drip(files, monkeypatch, piece, status):
    monkeypatch.setattr("citewell.api.gate._SILENT_SECONDS", 0.4)
    with begin(files, "PUT", upload_url(files)) as connection:
        connection.settimeout(0.08)
        reply = b""
        while not reply:
            connection.sendall(piece)
            try:
                reply = connection.recv(100)
            except TimeoutError:
                continue
    assert reply.split()[1] == status


def test_an_embedding_endpoint_that_drips_gives_a_search_by_keyword(model, files, monkeypatch):
    monkeypatch.setattr("citewell.models.remote_embedder._QUERY_SECONDS", 0.3, raising=False)
    model.embeddings = Drip()
    found = search(files)
    assert found["results"][0]["path"] == "/incidents/checkout.md"
    assert "did not reply in time" in found["warnings"][0]
    model.embeddings = None
    assert search(files)["warnings"] == []


def test_searches_that_wait_for_a_model_leave_other_routes_their_threads(model, files, monkeypatch):
    monkeypatch.setattr("citewell.models.remote_embedder._QUERY_SECONDS", 60, raising=False)
    model.embeddings = held = Held()
    with ThreadPoolExecutor(MORE_THAN_THE_THREADS) as pool:
        try:
            searches = [pool.submit(search, files) for _ in range(MORE_THAN_THE_THREADS)]
            assert held.reached.wait(20)
            time.sleep(0.5)
            ok(files.root.get("/health", timeout=10))
            ok(files.get("/files", timeout=10))
        finally:
            held.release()
    assert all(done.result()["results"] for done in searches)


def test_a_long_retry_after_sends_a_search_and_a_run_on_by_keyword(model, files):
    model.embeddings = Failure(429, headers={"retry-after": "55"})
    assert "rate limit" in search(files)["warnings"][0]
    run = files.wait(ok(files.start(WHY))["id"], 20)
    assert cited(run)[0] == "/incidents/checkout.md"
    assert "keyword only" in run["report"]["warnings"][0]


def test_a_run_keeps_the_vectors_that_it_got_before_the_endpoint_failed(model, files):
    view = files.services.index.view(files.services.collections.get(files.full_name), Scope(principals=None))
    [vector] = view.embed([WHY], Budget())
    model.embeddings = Failure(401)
    assert view.embed(["more"], Budget()) is None
    assert max(view.vectors(view.rows) @ vector) > 0


def test_ingest_cannot_take_every_call_to_the_embedding_endpoint(model, files):
    held, others = Held(), files.collection()
    model.embeddings = lambda request: None if request.body["input"] == [WHY] else held
    try:
        for number in range(10):
            ok(others.upload(f"/{number}.md", f"Note {number}.".encode()))
        until(lambda: len(model.requests) >= 6)
        time.sleep(0.3)
        assert search(files)["warnings"] == []
        assert not any(request.abandoned.is_set() for request in model.requests)
    finally:
        held.release()
    assert others.settle()["ready"] == 10


def test_a_small_upload_does_not_wait_behind_large_ones(serve, monkeypatch):
    """More large uploads than there are workflows, and each keeps its turn at the local embedder."""
    api, release, busy = serve(), threading.Event(), threading.Event()
    embedder, collection = api.services.models.embedder, api.collection()
    embed = embedder.embed

    def slowly(texts, budget):
        if "pump" in texts[0]:
            busy.set()
            release.wait(60)
            raise ModelError("The test is over.")
        return embed(texts, budget)

    monkeypatch.setattr(embedder, "embed", slowly)
    try:
        for number in range(33):
            ok(collection.upload(f"/{number}.log", b"The pump ran for an hour.\n" * 1000))
        assert busy.wait(30)
        small = ok(collection.upload("/note.md", b"One sentence."))
        until(lambda: collection.file(small["id"])["status"] == "ready", 20)
    finally:
        release.set()


def test_text_in_a_batch_is_read_by_a_worker_under_its_limits(serve):
    collection = serve({"CITEWELL_PARSE_SECONDS": 0.001}).collection()
    file = collection.add({"/list.md": "- An item\n" * 20_000})["/list.md"]
    assert "CITEWELL_PARSE_SECONDS" in collection.file(file["id"])["error"]["message"]
