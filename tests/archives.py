"""Exports, imports and edits archives through the API, and describes a library so that two can be compared."""

import io
import zipfile

from tests.reports import CERTIFICATE, REPORTS
from tests.servers import ok


def export(api):
    task = api.task(ok(api.post("/api/admin/export"), 200)["task_id"])
    assert task["status"] == "completed", task
    download = api.get(f"/api/admin/export/{task['task_id']}/download")
    assert download.headers["content-type"] == "application/zip"
    return download.content


def restore(api, archive, mode=None):
    """The import's task, once it has ended."""
    started = api.post(
        "/api/admin/import", files={"file": ("library.zip", archive)}, params={"mode": mode} if mode else {}
    )
    return api.task(ok(started, 200)["task_id"])


def upload(api, archive):
    """The route of a chunked upload that has all of the archive."""
    started = ok(api.post("/api/admin/import/upload/start", json={"total_size": len(archive)}))
    url = f"/api/admin/import/upload/{started['upload_id']}"
    ok(api.put(f"{url}/chunk?offset=0", content=archive, headers={"Content-Type": "application/octet-stream"}))
    return url


def check(api, upload_url):
    return api.task(ok(api.post(f"{upload_url}/check"), 200)["task_id"])


def kept(api):
    return ok(api.get("/api/admin/import/undo"))["libraries"]


def undo(api, **body):
    return api.task(ok(api.post("/api/admin/import/undo", json=body or None), 200)["task_id"])


def members_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def fill(api):
    """A library with a little of everything that an archive must carry."""
    logs = api.collection(name="acme/logs", description="Incident reports")
    logs.add(REPORTS, metadata={"year": 2026, "tags": ["a", "b"]})
    logs.add({"/vendors.md": "# Vendors\n\nWe buy from Northwind Traders, whose goods Contoso Freight ships."})
    ok(logs.upload("/Café 😀/table.csv", "Name;Ort\r\nJörg;Köln\r\n".encode("utf-16")))
    ok(logs.upload("/broken.pdf", b"%PDF-1.7\n"))
    logs.settle()
    entities = {entity["name"]: entity["id"] for entity in ok(logs.get("/graph/entities"))["items"]}
    ok(
        logs.post(
            "/graph/entities:merge",
            json={"target": entities["Northwind Traders"], "sources": [entities["Contoso Freight"]]},
        )
    )
    private = api.collection(name="acme/private", access_control="principals")
    private.add([{"path": f"/{name}.md", "text": CERTIFICATE + name, "principals": [name]} for name in ("ops", "hr")])


def library_of(api):
    """Everything that a user can observe of the files, searches, access rules and graphs."""
    seen = {}
    for namespace in ok(api.get("/namespaces"))["items"]:
        for info in ok(api.get(f"/namespaces/{namespace['name']}/collections"))["items"]:
            collection = api.at(f"{info['namespace']}/{info['name']}")
            files = [file | {"job_id": None} for file in ok(collection.get("/files"))["items"]]
            if not files:
                continue
            audience = {"principals": ["ops"]} if info["access_control"] == "principals" else {}
            seen[collection.full_name] = {
                "info": info,
                "files": files,
                "bytes": [
                    reply.content if reply.is_success else reply.status_code
                    for reply in (collection.get(f"/files/{file['id']}/content") for file in files)
                ],
                "texts": [collection.get(f"/files/{f['id']}/text").content for f in files if f["status"] == "ready"],
                "searches": [collection.search(query, **audience) for query in ("expired certificate", "Köln")],
                "graph": [ok(collection.get(f"/graph/{route}")) for route in ("entities", "communities", "merges")],
            }
    return seen
