import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.routing import Mount, Route

from citewell.api.app import create_app
from citewell.cli.server import http_server, listen
from citewell.store.packs import ALONE_BYTES
from tests.console.browser import page_of
from tests.reports import CHECKOUT
from tests.servers import Api, ok, refused


@contextmanager
def hosting(app):
    with listen("127.0.0.1", 0) as listener:
        server = http_server(app)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(10)


def test_the_console_is_open_strict_and_revalidated(server):
    visitor = server.using(None)
    assert visitor.get("/console", follow_redirects=False).headers["location"] == "console/"
    policy = visitor.get("/console/").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "connect-src 'self';" in policy
    assert "unsafe" not in policy
    script = visitor.get("/console/main.js")
    assert script.headers["content-type"].startswith("text/javascript")
    assert visitor.get("/console/main.js", headers={"If-None-Match": script.headers["etag"]}).status_code == 304
    for path in ["missing.js", "ui", "%2e%2e/settings.py"]:
        refused(visitor.get(f"/console/{path}"), 404)
    assert not [path for path in ok(visitor.get("/openapi.json"))["paths"] if "console" in path]


@pytest.mark.slow
def test_under_a_stage_large_files_go_to_and_from_the_bucket_without_the_key(serve, open_console, monkeypatch):
    services = serve({"CITEWELL_MAX_REQUEST_BYTES": 100_000}).services
    blobs, seen = services.ports.blobs, []

    async def stored(request):
        seen.append((request.method, request.headers.get("authorization"), request.headers.get("x-api-key")))
        if request.method == "PUT":
            blobs.put(request.path_params["key"], await request.body())
            return Response()
        return Response(blobs.get(request.path_params["key"]), headers={"Content-Disposition": "attachment"})

    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "PUT"], allow_headers=["*"])
    s3 = Starlette(routes=[Route("/{key:path}", stored, methods=["GET", "PUT"])], middleware=[cors])
    with hosting(s3) as bucket, hosting(Starlette(routes=[Mount("/prod", create_app(services))])) as gateway:
        for method in ["download_url", "upload_url"]:
            monkeypatch.setattr(blobs, method, lambda key, **_: f"{bucket}/{key}")
        collection = Api(f"{gateway}/prod").collection()
        console = open_console(collection, page_of(collection, "files"), bucket=bucket)
        content = (CHECKOUT + "\n" * ALONE_BYTES + "The end.").encode()
        console.add({"large.txt": content})
        console.button("large.txt").click()
        expect(console.locator(".document")).to_contain_text("forty minutes")
        assert console.downloaded("Download the original") == content
        console.leave()
    assert set(seen) == {("PUT", None, None), ("GET", None, None)}


@pytest.mark.slow
def test_a_file_over_the_request_limit_is_uploaded_in_local_mode(serve, open_console):
    collection = serve({"CITEWELL_MAX_REQUEST_BYTES": 100_000}).collection()
    console = open_console(collection, page_of(collection, "files"))
    console.add({"large.txt": CHECKOUT.encode() + b"\n" * 100_000})
    expect(console.row("large.txt")).to_contain_text("Ready")
