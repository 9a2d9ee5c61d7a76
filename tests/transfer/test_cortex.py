import json

from tests.archives import export, restore, zipped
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


def picture(document, number, description):
    """As Cortex stores one: its metadata is the text of a Python dictionary."""
    row = chunk(document, 1000 + number, f"[Image Analysis (Vision Model)]\n{description}")
    row["chunk"]["metadata"] = str({"type": "image_analysis", "image_id": f"image_{number}"})
    return row


def test_descriptions_of_images_stay_with_their_file_through_an_export_and_reprocessing(serve):
    api = serve()
    documents = lines(*({"id": f"d{n}", "filename": name} for n, name in enumerate(("a.md", "b.pdf", "c.heic"), 1)))
    chunks = lines(
        picture("d1", 1, "A zeppelin over the harbour. " * 80),
        picture("d1", 0, "A chart of falling marmalade sales."),
        chunk("d1", 0, "What Cortex made of the text."),
        chunk("d2", 0, "A parcel went missing."),
        picture("d2", 0, "A photograph of a torn walrus."),
        picture("d3", 0, "A sketch of a lighthouse."),
    )
    task = restore(api, zipped(MEMBERS | {"documents.ndjson": documents, "chunks.ndjson": chunks}))
    assert task["result"]["documents_failed"] == 0
    logs, rest = api.at("default/ops---logs"), api.at("default/default")
    assert [logs.paths(words)[0] for words in ("marmalade sales", "zeppelin", "walrus")] == ["/a.md", "/a.md", "/b.pdf"]
    assert rest.paths("lighthouse") == ["/c.heic"]
    assert "marmalade" in logs.research("What does the chart of marmalade sales show?")["answer"]

    files = [(held, file["id"]) for held in (logs, rest) for file in ok(held.get("/files"))["items"]]
    texts = [held.get(f"/files/{file_id}/text").text for held, file_id in files]
    assert texts[0].startswith(CHECKOUT)
    assert (texts[0].count("zeppelin"), texts[1].count("walrus"), "What Cortex made" in texts[0]) == (80, 1, False)
    assert logs.get(f"/files/{files[0][1]}/content").text == CHECKOUT
    restore(api, export(api), "replace")
    for held, file_id in files:
        ok(held.post(f"/files/{file_id}:reprocess"))
    assert (logs.settle()["ready"], rest.settle()["ready"]) == (2, 1)
    assert [held.get(f"/files/{file_id}/text").text for held, file_id in files] == texts


def test_collections_with_names_in_other_scripts_can_be_told_apart_and_keep_their_names(serve):
    api = serve()
    names = ["Отчёты 2024", "Договоры 2024", "事故报告", "Café", "???"]
    collections = lines(*({"id": f"c{number}", "name": name} for number, name in enumerate(names)))
    assert restore(api, zipped(MEMBERS | {"collections.ndjson": collections}))["status"] == "completed"
    found = {one["name"]: one["description"] for one in ok(api.get("/namespaces/default/collections"))["items"]}
    here = ["otchety-2024", "dogovory-2024", "shigubaogao", "caf-", "collection"]
    assert found == dict(zip(here, names, strict=True)) | {"default": None}
    assert api.at("default/dogovory-2024").paths("connection pool")[0] == "/report.md"


def test_a_newer_or_malformed_cortex_archive_is_refused(serve):
    api = serve()
    assert (
        "format version 2"
        in restore(api, zipped(MEMBERS | {"manifest.json": '{"version": "2.0", "stats": {}}'}))["error"]
    )
    assert "Line 1 of documents.ndjson" in restore(api, zipped(MEMBERS | {"documents.ndjson": "{"}))["error"]
    assert ok(api.get("/namespaces/default/collections"))["items"][0]["files"]["ready"] == 0
