"""Real documents through the whole product."""

import json
import shutil

import pytest

from tests.servers import cited, ok
from tests.shared_data import shared


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.soak
def test_each_ordinary_document_is_found_on_its_page_or_fails_naming_the_cause(api):
    folder, collection = shared("documents"), api.collection()
    expected = rows(folder / "expected.jsonl")
    ids = [
        ok(collection.upload("/" + row["file"], (folder / "files" / row["file"]).read_bytes()))["id"]
        for row in expected
    ]
    collection.settle(200)
    for row, file in zip(expected, map(collection.file, ids), strict=True):
        if row["expect"] == "failed" or (row["needs_ocr"] and not shutil.which("tesseract")):
            assert ("OCR" if row["needs_ocr"] else "password") in file["error"]["message"]
            continue
        found = [result["evidence"] for result in collection.search(row["phrase"]) if result["file_id"] == file["id"]]
        places = [evidence["location"] for evidence in found if row["phrase"] in squeezed(evidence["text"])]
        assert row["page"] in [place.get("page", place.get("slide")) for place in places], row


@pytest.mark.slow
def test_real_incident_reports_get_helpful_cited_answers(api):
    folder, collection = shared("jupyterhub-incidents"), api.collection()
    for file in (folder / "files").glob("*/*"):
        ok(collection.upload(f"/{file.parent.name}/{file.name}", file.read_bytes()))
    assert collection.settle(200)["ready"] == 71
    right_report = right_phrase = 0
    for question in rows(folder / "questions.jsonl"):
        run = collection.research(question["query"])
        right_report += "/" + question["files"][0] in cited(run)[:3]
        quotes = [source["evidence"]["text"] for source in run["sources"].values() if source["is_cited"]]
        right_phrase += any(question["phrase"] in squeezed(quote) for quote in quotes)
    assert right_report >= 7
    assert right_phrase >= 5
    assert cited(collection.research("What is our parental leave policy?")) == []


TABLE = "Site,Manager,Note\nZürich,Renée Müller,The café boiler failed\nOslo,Kari Berg,New roof fitted\n"
SAVED = {
    "/crlf.csv": TABLE.replace("\n", "\r\n").encode(),
    "/bom.csv": TABLE.encode("utf-8-sig"),
    "/utf-16.csv": TABLE.encode("utf-16"),
    "/windows-1252.csv": TABLE.encode("cp1252"),
    "/semicolons.csv": TABLE.replace(",", ";").encode(),
    "/titled.csv": f"Site report,,\n,,\n{TABLE}".encode(),
    "/UPPER.CSV": TABLE.encode(),
    "/no-extension": TABLE.encode(),
    "/état des lieux.csv": TABLE.encode(),
}


@pytest.mark.parametrize("path", SAVED)
def test_the_same_table_saved_another_way_gives_the_same_answer(api, path):
    collection = api.collection()
    ok(collection.upload(path, SAVED[path]))
    collection.settle()
    assert (
        "Site: Zürich | Manager: Renée Müller"
        in collection.research("Who is the manager of the Zurich site?")["answer"]
    )
