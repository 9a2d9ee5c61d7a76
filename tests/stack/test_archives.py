import pytest

from tests.archives import check, kept, undo
from tests.servers import ok, serving

pytestmark = pytest.mark.stack

FILES = {
    "/checkout.md": "# Checkout\n\nCheckout stalled because the service exhausted its connection pool.",
    "/search.md": "# Search\n\nSearch served stale results after the indexer lost its lease.",
}


def move(source, target):
    task = source.task(ok(source.post("/api/admin/export"))["task_id"])
    assert task["status"] == "completed", task
    reply = source.get(f"/api/admin/export/{task['task_id']}/download", follow_redirects=False)
    archive = source.http.get(reply.headers["location"]).content if reply.is_redirect else reply.content
    start = {"filename": "library.zip", "total_size": len(archive)}
    upload = f"/api/admin/import/upload/{ok(target.post('/api/admin/import/upload/start', json=start))['upload_id']}"
    for offset in range(0, len(archive), 2000):
        chunk, binary = archive[offset : offset + 2000], {"Content-Type": "application/octet-stream"}
        ok(target.put(f"{upload}/chunk", params={"offset": offset}, content=chunk, headers=binary))
    assert "moved/reports" in check(target, upload)["result"]["archive"]["by_collection"]
    task = target.task(ok(target.post(f"{upload}/finish", params={"mode": "replace"}))["task_id"])
    assert task["status"] == "completed", task


@pytest.fixture
def local_servers(tmp_path):
    with serving(tmp_path / "first") as first, serving(tmp_path / "second") as second:
        yield first, second


def test_a_library_moves_from_local_mode_to_the_stack_and_back(api, local_servers):
    first, back = local_servers
    here = first.collection(FILES, name="moved/reports")
    earlier = api.collection({"/earlier.md": "The pump failed."})
    move(here.root, api)
    there = api.at("moved/reports")
    assert there.search("connection pool") == here.search("connection pool") != []
    there.add({"/disk.md": "# Orders\n\nThe orders database filled its disk."})
    move(api, back)
    assert back.at("moved/reports").search("full disk") == there.search("full disk")
    assert back.at("moved/reports").paths("full disk")[0] == "/disk.md"

    assert kept(api)[0]["by_collection"][earlier.full_name] == 1
    assert undo(api)["status"] == "completed"
    assert earlier.paths("pump") == ["/earlier.md"]
    assert kept(api)[0]["by_collection"]["moved/reports"] == 3
