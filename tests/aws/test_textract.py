"""Scans on AWS, against a stand-in that answers as Textract's API reference says."""

import base64
import io
import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest import mock

import httpx
import pytest
from PIL import Image

from citewell.aws import home
from citewell.aws.home import AwsHome, clients
from tests.aws.emulator import Session, clients_for, make_stack, moto_url
from tests.aws.test_functions import body_of, call, publish_models, request, sample, with_secrets
from tests.formats.samples import pdf_of, picture
from tests.servers import ON_LOOPBACK, environment

FILES = "/namespaces/default/collections/default/files"
CELLS = [("Part", "Bin", "Stock"), ("Gasket", "", "14"), ("Bolt", "B7", "305")]


def blocks():
    """Textract makes a line of each cell. Places are shares of the page."""
    for row, cells in enumerate(CELLS):
        for column, text in enumerate(cells):
            box = {"Left": 0.1 + 0.25 * column, "Top": 0.2 + 0.02 * row, "Width": 0.01 * len(text), "Height": 0.008}
            block = {"Text": text, "Geometry": {"BoundingBox": box}}
            if text:
                children = [{"Type": "CHILD", "Ids": [text]}]
                yield block | {"BlockType": "LINE", "Id": f"line {text}", "Relationships": children}
                yield block | {"BlockType": "WORD", "Id": text}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    textract = SimpleNamespace(images=[], errors=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.headers["X-Amz-Target"] == "Textract.DetectDocumentText"
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            textract.images.append(base64.b64decode(sent["Document"]["Bytes"]))
            error = textract.errors.pop(0) if textract.errors else None
            page = {"BlockType": "PAGE", "Id": "page"}
            body = json.dumps({"__type": error} if error else {"Blocks": [page, *blocks()]}).encode()
            self.send_response(400 if error else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        own, others = clients(Session(f"http://127.0.0.1:{server.server_port}")), clients_for(moto_url())
        stack = with_secrets(others, make_stack(others)).model_copy(update={"textract": True})
        with mock.patch("tempfile.tempdir", str(tmp_path_factory.mktemp("lambda"))):
            wired = AwsHome(stack, lambda service: (own if service == "textract" else others)(service))
        settings = environment(ON_LOOPBACK) | {"PATH": ""}
        with mock.patch.object(home, "aws_home", lambda: wired), mock.patch.dict(os.environ, settings, clear=True):
            publish_models(wired)
            yield textract, wired.services()
            wired.services().close()
        server.shutdown()


@pytest.fixture
def textract(running, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time", SimpleNamespace(sleep=lambda _: None, time=time.time))
    running[0].images.clear()
    return running[0]


def read(path, data):
    """The file once it has gone through the functions."""
    form = httpx.Request("POST", "http://127.0.0.1", files={"file": (path, data)}, data={"path": path})
    event = sample("library_api") | {
        "path": FILES,
        "body": base64.b64encode(form.read()).decode(),
        "isBase64Encoded": True,
    }
    event["headers"]["Content-Type"] = form.headers["Content-Type"]
    part = {"job": body_of(call("library_api", event | {"multiValueHeaders": {}}), 202)["job_id"], "part": 0}
    call("parse", {"task": "ingest.split", "state": part})
    call("parse", {"task": "ingest.parse", "state": part})
    call("index", {"task": "ingest.embed", "state": part})
    call("index", {"task": "ingest.publish", "state": part})
    return next(file for file in body_of(request("library_api", "GET", FILES))["items"] if file["path"] == path)


def test_only_scanned_pages_go_to_textract_and_a_throttled_call_is_repeated(textract):
    textract.errors[:] = ["ProvisionedThroughputExceededException", "ThrottlingException"]
    file = read("/stock.pdf", pdf_of("Typed words.", picture("A table")))
    text = request("library_api", "GET", f"{FILES}/{file['id']}/text")["body"]
    assert text.endswith("Part: Gasket | Stock: 14\nPart: Bolt | Bin: B7 | Stock: 305")
    assert (file["status"], len(textract.images), len(set(textract.images))) == ("ready", 3, 1)
    assert Image.open(io.BytesIO(textract.images[0])).format == "JPEG"


@pytest.mark.parametrize(
    ("error", "code"), [("BadDocumentException", "ocr_failed"), ("AccessDeniedException", "temporarily_unavailable")]
)
def test_a_refusal_fails_the_file_and_names_its_cause(textract, error, code):
    textract.errors[:] = [error]
    failure = read(f"/{error}.pdf", pdf_of(picture(error)))["error"]
    assert failure["code"] == code
    assert error in failure["message"]


def test_images_are_among_the_formats_with_textract_alone(textract):
    assert "png" in body_of(request("library_api", "GET", "/info"))["formats"]
