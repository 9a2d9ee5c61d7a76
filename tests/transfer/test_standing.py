"""Connectors and watches through archives, resets, deletes and erasing."""

import json

import pytest

from citewell.connectors.connector import Connector
from citewell.watches.watch import Watch
from tests.archives import check, export, members_of, restore, undo, upload, zipped
from tests.connectors.sources import Connected, Site, counts, files_of
from tests.servers import ON_LOOPBACK, ok, serving
from tests.waiting import until
from tests.watches.watching import NEVER, Watching, printer
from tests.webhooks.receiver import Receiver

pytestmark = pytest.mark.slow

TOKEN = "tok-5f4dcc3b5aa7"


def holders(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path, ON_LOOPBACK) as api:
        yield api


@pytest.fixture
def site():
    with Site(printer("alpha")) as site:
        site.pages["/sitemap.txt"] = f"{site.origin}/alpha.md"
        yield site


def standing(api):
    return [one for kind in (Connector, Watch) for one in kind.scan(api.services.ports.table, kind.partition)]


def test_they_travel_in_an_archive_and_arrive_paused_with_no_token_or_owner(server, site, receiver, tmp_path):
    collection = server.collection(name="acme/docs")
    connector = Connected(collection, "web", f"{site.origin}/sitemap.txt", token=TOKEN, exclude=["old"], prefix="/web")
    watch = Watching(collection, receiver, when=NEVER, timezone="Europe/Berlin")
    before, files, archive = (connector.get(), watch.get()), files_of(collection), export(server)
    members = members_of(archive)
    assert TOKEN.encode() not in b"".join(members.values())
    assert holders(tmp_path, TOKEN)
    assert check(server, upload(server, archive))["status"] == "completed"
    del members["collections/acme/docs/watches.jsonl"]
    assert "watches.jsonl" in restore(server, zipped(members), "replace")["error"]

    for step in (lambda: restore(server, archive, "replace"), lambda: undo(server)):
        assert step()["status"] == "completed"
        assert {(one.status, one.due_at) for one in standing(server)} == {("paused", None)}
        assert (connector.get()["has_token"], holders(tmp_path, TOKEN)) == (False, [])
    undo(server)
    kept = ("id", "url", "prefix", "exclude", "max_pages", "name", "request", "when", "timezone", "created_at")
    for then, now in zip(before, (connector.get(), watch.get()), strict=True):
        assert [now.get(field) for field in kept] == [then.get(field) for field in kept]
        assert "archive" in now["paused_reason"]
    assert watch.get()["key_id"] is None
    assert collection.search("printer")[0]["source_url"] == files["/web/alpha.md"]["source_url"]

    assert counts(connector.patch(status="active")) == {"unchanged": 1}
    ok(collection.patch(watch.route, json={"status": "active"}))
    watch.rest()
    collection.add(printer("beta"))
    watch.run()
    assert watch.change() == (["/beta.md"], [])


def test_deleting_a_collection_and_a_reset_leave_nothing_running_and_no_token(server, site, receiver, tmp_path):
    def delete(collection):
        server.task(ok(collection.delete())["id"])

    def reset(_):
        ok(server.post("/api/admin/reset", json={"delete_collections": False}))

    for end in (delete, reset):
        collection = server.collection(name="acme/docs")
        Connected(collection, "web", f"{site.origin}/sitemap.txt", token=TOKEN)
        Watching(collection, receiver, when="* * * * *")
        end(collection)
        until(lambda: not server.services.jobs.open())
        assert [one for one in standing(server) if one.status == "active"] == holders(tmp_path, TOKEN) == []
        collection = server.collection(name="acme/docs")
        assert ok(collection.get("/connectors"))["items"] == ok(collection.get("/watches"))["items"] == []
    server.services.sweep()
    until(lambda: not standing(server), what="the purge")


def test_erasing_takes_a_files_words_out_of_events_outboxes_and_deliveries(server, receiver, tmp_path):
    collection, secret = server.collection(printer("alpha")), "quokkas"
    watch = Watching(collection, receiver, when=NEVER)
    with Receiver() as failing:
        failing.status = 500
        hook = {"url": failing.url, "events": ["watch.changed"]}
        stuck, deleted = (ok(server.post("/webhooks", json=hook | {"format": form})) for form in ("events", "slack"))
        collection.add(printer("beta"))
        watch.run()
        [text] = printer(f"of the {secret}").values()
        file = collection.add({"/gamma.md": text} | printer("delta"))["/gamma.md"]
        watch.run()
        clean, quoting = watch.event(), watch.event()
        assert secret in json.dumps(quoting)
        ok(server.delete(f"/webhooks/{deleted['id']}"))
        ok(collection.delete(watch.route))
        assert any(name.startswith("citewell.sqlite") for name in holders(tmp_path, secret))

        erased = ok(collection.delete(f"/files/{file['id']}", params={"erase": "true"}), 202)
        assert server.task(erased["id"])["status"] == "completed"
        assert holders(tmp_path, secret) == []
        failing.status = 204
        ok(server.patch(f"/webhooks/{stuck['id']}", json={"url": f"{failing.url}/again"}))
        until(lambda: len(failing.events()) == 2)
    first, second = failing.events()
    assert first == clean
    assert [added["path"] for added in second["data"]["added"]] == ["/delta.md"]
    assert "erased" in second["data"]["answer"]


def test_an_import_into_an_empty_library_keeps_its_watches_and_connectors_and_an_undo_says_what_it_paused(
    server, site, receiver, serve, tmp_path
):
    source = serve()
    source.collection(printer("gamma"), name="acme/docs")
    watch = Watching(collection := server.collection(name="acme/docs"), receiver, when=NEVER)
    site.scripted["*"] = (503, {}, b"")
    connector = Connected(server.collection(name="acme/web"), "web", f"{site.origin}/sitemap.txt", token=TOKEN)
    archive = export(source)
    assert restore(server, archive)["result"]["warnings"] == []
    assert ok(collection.get(watch.route))["status"] == connector.get()["status"] == "active"
    site.scripted.clear()
    assert (connector.sync()["added"], site.asked[-1].headers["authorization"]) == (1, f"Bearer {TOKEN}")
    watch.rest()
    watch.run()
    assert "gamma" in watch.event()["data"]["answer"]

    restore(server, archive, "replace")
    task = undo(server)
    assert (task["result"]["watches_paused"], task["result"]["connectors_paused"]) == (1, 1)
    assert "1 watch is paused, in acme/docs" in task["message"]
    assert holders(tmp_path, TOKEN) == []
