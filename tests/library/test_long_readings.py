"""A file that takes a model longer than one step is read across steps, paid for once, and fails alone."""

import base64
import io
import time
from collections import Counter

import pytest
from PIL import Image

from citewell.errors import Unavailable
from tests.formats.samples import pdf_of, picture
from tests.model_endpoint import Failure, ModelEndpoint
from tests.servers import ok, serving

pytestmark = pytest.mark.slow

SHADES = [0, 60, 120, 180]
SCAN = pdf_of(*(picture("", background=(shade,) * 3) for shade in SHADES))


def page_in(request):
    url = request.body["messages"][1]["content"][1]["image_url"]["url"]
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    return round(image.getpixel((50, 50))[0] / 60) + 1


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with ModelEndpoint() as endpoint:
        env = endpoint.env("vision", "openai", "embedding") | {"ENABLE_INGESTION_INJECTION_SCAN": "true"}
        with serving(tmp_path_factory.mktemp("server"), env) as api:
            yield endpoint, api


@pytest.fixture
def model(running):
    running[0].reset()
    running[0].default = lambda request: f"This is page {page_in(request)} of the scan."
    return running[0]


@pytest.fixture
def files(running, monkeypatch):
    monkeypatch.setattr("citewell.library.ingest.steps._STEP_SECONDS", 0.2)
    ok(running[1].patch("/api/admin/config", json={"ingestion_injection_scan": False}))
    return running[1].collection()


@pytest.fixture
def steps(running, model, monkeypatch):
    """How many calls the model had had at the end of each parsing step. Each call outlasts its step."""
    ingest, seen, reply = running[1].services.ingest, [], model.default
    parse = ingest.parse
    model.default = lambda request: time.sleep(0.2) or reply(request)

    def counted(*arguments):
        more = parse(*arguments)
        seen.append(len(model.sent()))
        return more

    monkeypatch.setattr(ingest, "parse", counted)
    return seen


def test_a_scan_is_read_across_steps_and_each_page_is_paid_for_once(model, files, steps):
    file = ok(files.upload("/scan.pdf", SCAN))
    assert files.settle()["ready"] == 1
    assert steps == [1, 2, 3, 4]
    assert list(map(page_in, model.sent())) == [1, 2, 3, 4]
    text = files.get(f"/files/{file['id']}/text").text
    assert text.split("\n\n") == [f"This is page {page} of the scan." for page in (1, 2, 3, 4)]


def test_an_outage_in_the_middle_of_a_scan_loses_no_page(model, files):
    model.script(None, None, *[Failure(503)] * 5)
    ok(files.upload("/scan.pdf", SCAN))
    assert files.settle()["ready"] == 1
    assert Counter(map(page_in, model.sent())) == {1: 1, 2: 1, 3: 6, 4: 1}


def test_the_injection_scan_of_a_long_file_also_goes_on_across_steps(model, files, steps):
    ok(files.root.patch("/api/admin/config", json={"ingestion_injection_scan": True}))
    model.default = lambda request: time.sleep(0.2) or "\n".join(f"{n}: NO" for n in request.fenced("passage"))
    file = files.add({"/long.md": "".join(f"# FileGroup {n}\n\nIt says nothing.\n\n" for n in range(50))})["/long.md"]
    assert (steps, files.file(file["id"])["warnings"]) == ([1, 2, 3], [])


def test_a_file_that_keeps_ending_its_step_fails_alone(running, files, monkeypatch):
    """As when Lambda ends the function each time it comes to this file."""
    reader = running[1].services.parser
    read = reader.read

    def dying(guards, fetched, file, *rest):
        if file.path == "/1.md":
            raise Unavailable("The function was ended.")
        return read(guards, fetched, file, *rest)

    monkeypatch.setattr(reader, "read", dying)
    monkeypatch.setattr("citewell.local.machine.Retrier.pause", lambda *_: 0)
    added = files.add({f"/{number}.md": f"Note {number}." for number in range(4)})
    assert [files.file(file["id"])["status"] for file in added.values()] == ["ready", "failed", "ready", "ready"]
