"""What holds for every kind of source. A site is the quickest to make."""

import gzip
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from citewell.connectors.connector import Connector
from citewell.connectors.fetching import Fetcher, Limits
from citewell.connectors.reconcile import Selection
from citewell.connectors.source import SourceError
from citewell.work import addresses
from citewell.work.addresses import Guard
from citewell.work.budget import Budget
from tests.connectors.sources import Connected, Site, counts, ended, files_of, page, redirect
from tests.servers import ON_LOOPBACK, ok, refused
from tests.waiting import until
from tests.work.test_addresses import resolving_to, tls  # noqa: F401

SMALL = Limits(size=1000, seconds=5)


def publish(site, *names):
    site.pages = {f"/{name}": f"This is {name}." for name in names}
    site.pages["/sitemap.txt"] = "\n".join(f"{site.origin}/{name}" for name in names)
    return f"{site.origin}/sitemap.txt"


def text_of(collection, path):
    return collection.get(f"/files/{files_of(collection)[path]['id']}/content").text


def test_a_connector_never_replaces_or_deletes_a_file_that_it_did_not_make(api, site):
    collection = api.collection({"/docs/a.md": "Mine.", "/docs/same.md": "This is same.md.", "/docs/own.md": "Mine."})
    connector = Connected(collection, "web", publish(site, "a.md", "b.md", "c.md", "same.md"), prefix="/docs")
    assert counts(connector.first) == {"added": 2, "skipped": 2}
    assert [problem["path"] for problem in connector.first["problems"]] == ["/docs/a.md", "/docs/same.md"]
    collection.add({"/docs/b.md": "Mine now."})
    site.pages["/b.md"] = "Changed."
    assert counts(connector.sync()) == {"unchanged": 1, "skipped": 3}
    publish(site, "c.md", "d.md")
    assert counts(connector.sync()) == {"added": 1, "unchanged": 1}

    job = ok(collection.delete(connector.route, params={"delete_files": True}), 202)
    assert ended(collection, job)["status"] == "succeeded"
    assert set(files_of(collection)) == {"/docs/a.md", "/docs/b.md", "/docs/same.md", "/docs/own.md"}
    assert (text_of(collection, "/docs/a.md"), text_of(collection, "/docs/b.md")) == ("Mine.", "Mine now.")


def test_a_file_that_is_uploaded_while_the_sync_is_at_work_is_safe(api, site, monkeypatch):
    collection = api.collection()
    connector = Connected(collection, "web", publish(site, "changed.md", "gone.md", "old.md"))
    old = site.pages["/old.md"]
    publish(site, "changed.md", "new.md", "moved.md", "free.md")
    site.pages |= {"/changed.md": "Changed.", "/moved.md": old}
    mine = dict.fromkeys(("/changed.md", "/gone.md", "/new.md", "/moved.md"), "Mine.")
    accept = api.services.intake.accept

    def overtaken(*arguments):
        monkeypatch.undo()
        collection.add(mine)
        return accept(*arguments)

    monkeypatch.setattr(api.services.intake, "accept", overtaken)
    assert counts(connector.sync()).items() >= {"added": 1, "skipped": 3}.items()
    assert {path: text_of(collection, path) for path in mine} == mine


def test_an_erased_file_stays_out_until_the_source_has_another_version(serve, site):
    collection = serve(ON_LOOPBACK).collection()
    connector = Connected(collection, "web", publish(site, "a.md", "b.md"))
    ok(collection.delete(f"/files/{files_of(collection)['/a.md']['id']}", params={"erase": True}), 202)
    assert (counts(connector.sync()), list(files_of(collection))) == ({"unchanged": 1, "skipped": 1}, ["/b.md"])
    site.pages["/a.md"] = "Corrected."
    assert counts(connector.sync()) == {"added": 1, "unchanged": 1}


def test_a_full_collection_fails_new_files_and_still_loses_those_that_have_gone(serve, site):
    collection = serve(ON_LOOPBACK | {"CITEWELL_MAX_COLLECTION_PASSAGES": 2}).collection()
    connector = Connected(collection, "web", publish(site, "a.md", "b.md"))
    publish(site, "a.md", "c.md")
    assert counts(connector.sync()) == {"unchanged": 1, "failed": 1, "deleted": 1}
    until(lambda: connector.sync()["added"], what="room")


def test_deleting_keeps_the_files_and_stops_a_sync_that_is_under_way(api, site):
    collection, reached, go_on = api.collection(), threading.Event(), threading.Event()
    connector = Connected(collection, "web", publish(site, "a.md"))
    publish(site, "b.md")
    site.scripted["/b.md"] = lambda _: reached.set() or (go_on.wait(30) and None)
    job = ok(collection.post(f"{connector.route}:sync"), 202)
    assert reached.wait(30)
    assert ok(collection.post(f"{connector.route}:sync"), 202)["id"] == job["id"]
    ok(collection.delete(connector.route), 204)
    go_on.set()
    until(lambda: not [one for one in api.services.jobs.open() if one.type == "disconnect"])
    assert (ended(collection, job)["status"], list(files_of(collection))) == ("canceled", ["/a.md"])
    refused(collection.get(connector.route), 404)


def test_a_sync_that_is_asked_for_during_another_sees_what_changed_meanwhile(api, site):
    collection, url = api.collection(), publish(site, "a.md")
    connector = Connected(collection, "web", url)

    def change(_):
        del site.scripted["/a.md"]
        publish(site, "a.md", "b.md")
        ok(collection.post(f"{connector.route}:sync"), 202)

    site.scripted["/a.md"] = change
    assert counts(connector.sync()) == {"added": 1, "unchanged": 1}


def test_another_prefix_moves_the_files_and_other_labels_reach_them_while_the_source_is_down(api, site):
    collection = api.collection(access_control="principals")
    labels = {"principals": ["staff", "temps"], "metadata": {"team": "ops"}}
    connector = Connected(collection, "web", publish(site, "a.md", "b.md"), prefix="/old/", **labels)
    a, b = files_of(collection).values()
    ok(collection.patch(f"/files/{b['id']}", json={"principals": ["board", "temps"], "metadata": {"year": 2026}}))
    assert counts(connector.patch(prefix="/new/")) == {"renamed": 2}
    site.scripted["*"] = (500, {}, b"")
    assert connector.patch(principals=["staff", "guests"], metadata={"unit": "it"})["error"]
    assert [
        (file["id"], file["path"], file["principals"], file["metadata"]) for file in files_of(collection).values()
    ] == [
        (a["id"], "/new/a.md", ["staff", "guests"], {"unit": "it"}),
        (b["id"], "/new/b.md", ["board"], {"year": 2026, "unit": "it"}),
    ]
    staff = collection.with_new_key("admin", allowed_principals=["staff"])
    assert ok(staff.get("/connectors"))["items"] == []
    refused(staff.delete(connector.route), 404)


def test_no_two_connectors_overlap_even_when_they_race(api, site):
    collection, url = api.collection(), publish(site, "a.md")

    def make(prefix):
        return collection.post("/connectors", json={"type": "web", "url": url, "prefix": prefix, "every_seconds": None})

    with ThreadPoolExecutor(4) as pool:
        assert sorted(reply.status_code for reply in pool.map(make, ["/docs"] * 4)) == [201, 409, 409, 409]
    for prefix in ("/", "docs/inner"):
        assert "overlaps /docs/" in refused(make(prefix), 409)["message"]
    beside = ok(make("/docs-two"), 201)
    assert beside["next_sync_at"] is None
    refused(collection.patch(f"/connectors/{beside['id']}", json={"prefix": "/docs/"}), 409)


def test_a_sync_starts_when_it_is_due_and_not_while_paused(api, site):
    connector = Connected(api.collection(), "web", publish(site, "a.md"), every_seconds=60)
    table, collection = api.services.ports.table, api.services.collections.get(connector.collection.full_name)
    stored = Connector.get(table, collection, connector.id)
    assert stored.wake_at == pytest.approx(stored.created_at + 60, abs=5)
    publish(site, "a.md", "b.md")
    # As if its timer had been lost, and an hour had passed.
    table.transact([stored.but(wake_at=time.time(), due_at=time.time()).put()])
    api.services.sweep()
    until(lambda: "/b.md" in files_of(connector.collection))
    connector.patch(status="paused")
    assert (connector.get()["next_sync_at"], Connector.get(table, collection, connector.id).due_at) == (None, None)
    publish(site, "c.md")
    assert connector.patch(status="active")["added"] == 1
    connector.patch(every_seconds=None)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"url": "http://me:hunter2@127.0.0.1/a.git"}, "password"),
        ({"url": "git@example.test:acme/docs.git"}, "HTTPS address"),
        ({"url": "http://127.0.0.1/a.git?token=hunter2"}, "apart"),
        ({"type": "web", "url": "file:///srv/docs"}, "whole URL"),
        ({"type": "web", "branch": "main"}, "only a git"),
        ({"type": "ftp"}, "type"),
        ({"every_seconds": 59}, "every_seconds"),
        ({"prefix": "/a/../b"}, "prefix"),
        ({"token": "hunter2\r\nX: y"}, "token"),
        ({"principals": ["ops"]}, "no access control"),
    ],
)
def test_a_bad_connector_is_refused_with_its_cause(api, body, cause):
    reply = api.at("default/default").post("/connectors", json={"type": "git", "url": "http://127.0.0.1/a.git"} | body)
    assert cause in refused(reply, 400, "invalid_request")["message"]
    assert "hunter2" not in json.dumps(reply.json())


def test_by_default_nothing_on_this_machine_can_be_a_source(serve, site, tmp_path):
    collection = serve().collection()
    for kind, url in [("git", tmp_path.as_uri()), ("git", site.origin), ("web", site.origin.replace("http", "https"))]:
        error = refused(collection.post("/connectors", json={"type": kind, "url": url}), 400)
        assert "CITEWELL_CONNECTOR_ALLOW_LOCAL" in error["message"]
    assert site.asked == []


def test_a_request_goes_to_the_checked_address_and_a_redirect_is_checked_too(tls, monkeypatch):  # noqa: F811
    # The site's own loopback address counts as public here, and the other server's as private.
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")
    guard = Guard(False, lambda host, port: ["127.0.0.2" if host == "inner.test" else "127.0.0.1"])
    with Site({"/": page("Welcome.")}, tls) as site, socket.create_server(("127.0.0.2", 0)) as inner:
        home = f"https://hooks.test:{site.port}"
        fetcher = Fetcher(guard, Budget(), home, None)
        assert b"Welcome" in fetcher.request(home, SMALL).body.read()
        assert site.asked[0].headers["host"] == f"hooks.test:{site.port}"
        for target, cause in [
            (f"https://inner.test:{inner.getsockname()[1]}/", "not at a public address"),
            (f"http://hooks.test:{site.port}/", "HTTPS"),
            (f"https://other.test:{site.port}/", "certificate"),
            ("file:///srv/docs", "whole URL"),
        ]:
            site.scripted["/"] = redirect(target)
            with pytest.raises(SourceError, match=cause):
                fetcher.request(home, SMALL)
        fetcher.close()
        inner.setblocking(False)
        with pytest.raises(BlockingIOError):
            inner.accept()


def test_a_reply_that_is_too_large_or_too_slow_is_refused_quickly(site):
    fetcher = Fetcher(Guard(True, resolving_to("127.0.0.1")), Budget(), site.origin, None)
    for reply, cause in [
        ((200, {"content-length": 10**12}, b""), "1,000 bytes"),
        ((200, {"content-encoding": "gzip"}, gzip.compress(bytes(100_000))), "1,000 bytes"),
        (lambda _: time.sleep(1), "more than 0.3 seconds"),
    ]:
        site.scripted["/"] = reply
        with pytest.raises(SourceError, match=cause):
            fetcher.request(site.origin, SMALL._replace(seconds=0.3 if callable(reply) else 30))
    fetcher.close()


@pytest.mark.parametrize(
    ("selection", "wanted"),
    [
        (Selection(), "a.md docs/b.md docs/old/c.pdf x/docs/d.md"),
        (Selection(include=["*.md"], exclude=["x"]), "a.md docs/b.md"),
        (Selection(include=["/docs/**/*.md"]), "docs/b.md"),
        (Selection(include=["docs/"], exclude=["**/old/**"]), "docs/b.md x/docs/d.md"),
    ],
)
def test_globs_choose_files_and_hidden_ones_are_never_chosen(selection, wanted):
    names = ["a.md", "docs/b.md", "docs/old/c.pdf", "x/docs/d.md", ".git/e.md", "docs/.f.md"]
    assert list(filter(selection.wants, names)) == wanted.split()
