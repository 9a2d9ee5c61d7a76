import json

from tests.archives import restore, zipped
from tests.reports import CHECKOUT
from tests.servers import ok


def lines(*rows):
    return "".join(json.dumps(row) + "\r\n" for row in rows)


def chunk(document, index, content):
    return {
        "document_id": document,
        "chunk": {"id": f"{document}-{index}", "content": content, "chunk_index": index, "embedding": [0.5]},
    }


MEMBERS = {
    "manifest.json": json.dumps(
        {"version": "1.0", "embedding_model": "their-model", "embedding_dimension": 1, "stats": {}}
    ),
    "documents.ndjson": lines(
        {"id": "d1", "filename": "report.md", "upload_date": "2025-02-03T04:05:06.789", "unknown": 1},
        {"id": "d2", "filename": "report.md"},
        {"id": "d3", "filename": "../call.mp3"},
    ),
    "chunks.ndjson": lines(
        chunk("d2", 1, "Then Contoso Freight lost it."),
        chunk("d2", 0, "Northwind Traders sent a parcel."),
        chunk("d3", 0, "A transcript."),
    ),
    "collections.ndjson": lines({"id": "c1", "name": "Ops & Logs", "description": "Theirs"}),
    "collection_members.ndjson": lines(
        *({"collection_id": "c1", "document_id": document} for document in ("d1", "d2"))
    ),
    "entities.ndjson": lines({"name": "Northwind Traders", "type": "Organization", "description": "A supplier"}),
    "chunk_mentions.ndjson": lines({"chunk_id": "d2-0", "entity_name": "Northwind Traders"}),
    "files/d1.md": CHECKOUT,
    "files/d3.mp3": b"ID3\x03\x00" + bytes(range(256)) * 4,
    "unknown.txt": "Ignored.",
}


def test_a_cortex_archive_brings_its_files_collections_and_graph(serve):
    api = serve()
    task = restore(api, zipped(MEMBERS))
    assert task["status"] == "completed", task["error"]
    assert "their-model" in task["result"]["warnings"][0]
    logs = api.at("default/ops---logs")
    assert ok(logs.get())["description"] == "Theirs"
    twin, report = ok(logs.get("/files"))["items"]
    assert (report["path"], twin["path"], report["created_at"]) == (
        "/report.md",
        "/report (2).md",
        "2025-02-03T04:05:06Z",
    )
    assert logs.get(f"/files/{report['id']}/content").text == CHECKOUT
    assert (
        logs.get(f"/files/{twin['id']}/text").text
        == "Northwind Traders sent a parcel.\n\nThen Contoso Freight lost it."
    )
    assert logs.paths("connection pool")[0] == "/report.md"
    [entity] = ok(logs.get("/graph/entities", params={"q": "Northwind"}))["items"]
    assert entity["description"] == "A supplier"
    assert api.at("default/default").paths("transcript") == ["/call.mp3"]


def test_a_newer_or_malformed_cortex_archive_is_refused(serve):
    api = serve()
    assert (
        "format version 2"
        in restore(api, zipped(MEMBERS | {"manifest.json": '{"version": "2.0", "stats": {}}'}))["error"]
    )
    assert "Line 1 of documents.ndjson" in restore(api, zipped(MEMBERS | {"documents.ndjson": "{"}))["error"]
    assert ok(api.get("/namespaces/default/collections"))["items"][0]["files"]["ready"] == 0
