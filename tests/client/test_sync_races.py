"""A folder and a collection both change while a sync is at work."""

import pytest

from citewell import InvalidRequest
from tests.client.clients import client_of, new_name


def when_comparing(act):
    """Acts once the sync has listed the collection, and before it sends anything."""
    waiting = [act]
    return lambda progress: progress.stage == "comparing" and waiting and waiting.pop()()


@pytest.mark.parametrize("name", ["plan.md", "plan.csv"])
def test_a_principal_revoked_during_a_sync_stays_revoked(client, tmp_path, name):
    collection = client.collection(new_name())
    (tmp_path / name).write_text("First,plan")
    collection.sync(tmp_path, principals=["staff", "board"], metadata={"year": 2025}, wait=False)
    (tmp_path / name).write_text("Second,plan")
    revoke = when_comparing(lambda: collection.update_file(name, principals=["board"], metadata={"year": 2026}))
    assert collection.sync(tmp_path, on_progress=revoke, wait=False).changed == [f"/{name}"]
    assert (collection.file(name).principals, collection.file(name).metadata) == (["board"], {"year": 2026})


def test_a_file_that_shrinks_while_it_is_sent_fails_alone(serve, tmp_path, monkeypatch):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "a.log").write_text("line\n" * 5000)
    for number in range(8):
        (folder / f"b{number}.log").write_text(f"Entry {number}.")
    api = serve({"CITEWELL_MAX_REQUEST_BYTES": 10_000})
    start = api.services.uploads.start
    monkeypatch.setattr(api.services.uploads, "start", lambda *a: ((folder / "a.log").write_text("cut"), start(*a))[1])
    with client_of(api) as client:
        result = client.collection(new_name()).sync(folder, wait=False)
    assert (len(result.added), list(result.failed)) == (8, ["/a.log"])
    assert "became shorter" in result.failed["/a.log"]


def test_a_path_that_a_hidden_file_holds_fails_alone(api, client, tmp_path):
    name = new_name()
    owned = client.collection(name).create(access_control="principals")
    owned.upload(b"Minutes.", "/b.md", principals=["board"])
    for file in ("a.md", "b.md", "c.md"):
        (tmp_path / file).write_text(f"This is {file}.")
    with client_of(api.with_new_key("manage", allowed_principals=["staff"])) as staff:
        with pytest.raises(InvalidRequest, match="principals"):
            staff.collection(name).sync(tmp_path, wait=False)
        result = staff.collection(name).sync(tmp_path, principals=["staff"], wait=False)
    assert (result.added, list(result.failed)) == (["/a.md", "/c.md"], ["/b.md"])
    assert owned.file("/b.md").principals == ["board"]
