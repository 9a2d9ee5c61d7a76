"""What a person narrowed, deleted or erased stays that way, whatever the source and the connector do."""

import threading
import zipfile
from pathlib import Path

import pytest

from citewell.connectors.web import WebSource
from tests.archives import export, restore, undo
from tests.connectors.sources import Connected, counts, files_of, page
from tests.reports import CERTIFICATE, CHECKOUT, DISK
from tests.servers import ON_LOOPBACK, ok, refused, serving
from tests.waiting import until

pytestmark = pytest.mark.slow

BOTH, BOARD = ["staff", "board"], ["board"]
PAY = "The board set the salary of the director at 180,000 a year, with a bonus that depends on the sale of the works."
EDITED = PAY.replace("180,000", "195,000") + " It is reviewed in May."
OPEN = {"checkout.md": CHECKOUT, "disk.md": DISK}


def publish(site, files):
    site.pages = {f"/{name}": text for name, text in files.items()}
    site.pages["/sitemap.txt"] = "\n".join(f"{site.origin}/{name}" for name in files)
    return f"{site.origin}/sitemap.txt"


def access(collection):
    return {path: file["principals"] for path, file in files_of(collection).items()}


def route_of(collection, path):
    return f"/files/{files_of(collection)[path]['id']}"


def narrowed(api, site, files=None, **options):
    url = publish(site, files or OPEN | {"pay.md": PAY})
    connector = Connected(api.collection(access_control="principals", **options), "web", url, principals=BOTH)
    [path] = (path for path in files_of(connector.collection) if path.startswith("/pay"))
    ok(connector.collection.patch(route_of(connector.collection, path), json={"principals": BOARD}))
    return connector


def readers_of_pay(collection):
    found = {name: collection.search("salary of the director", principals=[name], limit=50) for name in BOTH}
    return [name for name, results in found.items() if any("salary" in one["evidence"]["text"] for one in results)]


def test_no_change_of_the_connectors_principals_widens_a_narrowed_file(api, site):
    connector = narrowed(api, site)
    for principals in (["staff"], BOTH, BOARD, BOTH, [*BOTH, "guests"]):
        connector.patch(principals=principals)
        assert access(connector.collection) == {"/checkout.md": principals, "/disk.md": principals, "/pay.md": BOARD}
    route = route_of(connector.collection, "/pay.md")
    assert not ok(connector.collection.patch(route, json={"principals": [*BOTH, "guests"]}))["narrowed"]
    connector.patch(principals=["staff"])
    assert access(connector.collection)["/pay.md"] == ["staff"]
    assert ok(connector.collection.get("/decisions"))["items"] == []


@pytest.mark.parametrize(
    "states",
    [
        pytest.param([{}, {"pay.md": PAY}], id="absent for a sync"),
        pytest.param([{}, {"pay.md": "Another salary."}], id="absent, then rewritten"),
        pytest.param([{}, {"later.md": EDITED}], id="absent, then renamed and edited"),
        pytest.param([{"pay.md": PAY, "copy.md": PAY}, {"copy.md": PAY}, {"copy.md": EDITED}], id="copied"),
        pytest.param([{"pay.md": PAY, "copy.md": EDITED}], id="copied and edited"),
        pytest.param([{"pay.md": EDITED}, {"pay.md": EDITED, "old.md": PAY}], id="an earlier version copied"),
        pytest.param([{"wages.md": EDITED}], id="renamed and edited"),
        pytest.param([{"wages.md": "No word is the same but salary."}], id="renamed and rewritten"),
        pytest.param([{"a.md": PAY}, {"b.md": EDITED}, {}, {"b.md": EDITED}], id="one thing after another"),
        pytest.param([{"disk.md": EDITED}], id="moved over an open file"),
    ],
)
def test_a_successor_or_a_copy_of_a_narrowed_file_stays_narrowed_and_the_sync_says_so(api, site, states):
    connector, before = narrowed(api, site), {"pay.md": PAY}
    for state in states:
        publish(site, OPEN | state)
        last = connector.sync()
        assert access(connector.collection) == {f"/{n}": BOARD if n in state else BOTH for n in OPEN | state}
        arrived = {f"/{name}" for name, text in state.items() if before.get(name) != text}
        assert ({one["path"] for one in last["notices"]}, last["narrowed"]) == (arrived, len(arrived))
        before = state
    assert readers_of_pay(connector.collection) == BOARD


def test_other_new_files_are_not_narrowed_with_a_successor_though_they_share_the_sites_menu(api, site):
    menu = " ".join(f"Section {word} of the handbook" for word in CERTIFICATE.split())
    files = {"a.html": page(f"{menu} {CHECKOUT}"), "pay.html": page(f"{menu} {PAY}")}
    connector = narrowed(api, site, files)
    publish(site, {"a.html": files["a.html"], "b.html": page(f"{menu} {DISK}"), "c.html": page(f"{menu} {EDITED}")})
    assert connector.sync()["narrowed"] == 1
    assert access(connector.collection) == {"/a.html": BOTH, "/b.html": BOTH, "/c.html": BOARD}


def test_a_file_that_may_be_one_narrowed_to_outsiders_is_shown_to_neither_and_survives_an_archive(serve, site):
    api = serve(ON_LOOPBACK)
    collection = (connector := narrowed(api, site)).collection
    ok(collection.patch(route_of(collection, "/pay.md"), json={"principals": ["auditor"]}))
    publish(site, OPEN | {"new.md": "A salary for the director."})
    assert "It may be /pay.md" in connector.sync()["notices"][0]["message"]
    assert restore(api, export(api), "replace")["status"] == "completed"
    assert (access(collection)["/new.md"], readers_of_pay(collection)) == ([], [])
    ok(collection.patch(route_of(collection, "/new.md"), json={"principals": BOTH}))
    assert readers_of_pay(collection) == BOTH


def test_a_narrowed_file_stays_so_when_it_is_edited_or_away_while_the_prefix_changes(api, site):
    connector = narrowed(api, site)
    publish(site, OPEN | {"pay.md": "A new salary.", "new.md": CERTIFICATE})
    assert connector.patch(prefix="/one")["narrowed"] == 1
    assert [path for path, names in access(connector.collection).items() if names != BOTH] == ["/one/pay.md"]
    publish(site, OPEN)
    connector.patch(prefix="/two")
    publish(site, OPEN | {"pay.md": "Still another salary."})
    connector.sync()
    assert access(connector.collection)["/two/pay.md"] == BOARD


def test_a_narrowing_outlasts_an_upload_in_its_place_and_the_connector_itself(api, site):
    collection = (connector := narrowed(api, site)).collection
    mine = collection.add({"/pay.md": "My own note of the salary."})["/pay.md"]
    ok(collection.delete(f"/files/{mine['id']}"))
    connector.sync()
    assert (mine["principals"], access(collection)["/pay.md"]) == (BOARD, BOARD)
    api.task(ok(collection.delete(connector.route, params={"delete_files": True}))["id"])
    Connected(collection, "web", publish(site, OPEN | {"pay.md": EDITED}), principals=BOTH, prefix="/again")
    assert access(collection) == {"/again/checkout.md": BOTH, "/again/disk.md": BOTH, "/again/pay.md": BOARD}


@pytest.mark.parametrize("status", ["paused", "active"])
def test_narrowing_a_connector_holds_when_the_request_returns(api, site, status, monkeypatch):
    connector = Connected(
        api.collection(access_control="principals"), "web", publish(site, {"pay.md": PAY}), principals=BOTH
    )
    connector.patch(status=status)
    go_on, step = threading.Event(), api.services.jobs.step
    monkeypatch.setattr(api.services.jobs, "step", lambda job_id: go_on.wait(30) and step(job_id))
    try:
        assert ok(connector.collection.patch(connector.route, json={"principals": BOARD}))["status"] == status
        assert readers_of_pay(connector.collection) == BOARD
    finally:
        go_on.set()


def test_a_sync_that_is_under_way_stores_nothing_under_principals_that_were_revoked(api, site, monkeypatch):
    connector, stored, accept = narrowed(api, site), [], api.services.intake.accept
    publish(site, OPEN | {"pay.md": PAY, "tls.md": CERTIFICATE})
    fetch = WebSource.fetch

    def overtaken(source, item):
        ok(connector.collection.patch(connector.route, json={"principals": BOARD, "status": "paused"}))
        return fetch(source, item)

    monkeypatch.setattr(WebSource, "fetch", overtaken)
    monkeypatch.setattr(api.services.intake, "accept", lambda *sent: stored.append(sent) or accept(*sent))
    connector.sync()
    until(lambda: not [job for job in api.services.jobs.open() if job.type == "relabel"])
    assert (connector.job["status"], stored) == ("canceled", [])


def test_a_file_that_was_deleted_by_hand_stays_out_until_the_decision_is_withdrawn(api, site):
    collection = (connector := narrowed(api, site)).collection
    ok(collection.delete(route_of(collection, "/pay.md")), 204)
    for state in ({"pay.md": PAY}, {"pay.md": "Changed."}, {}, {"b.md": PAY}, {"b.md": "Other."}, {"c.md": EDITED}):
        publish(site, OPEN | state)
        assert counts(connector.sync()) == {"unchanged": 2} | ({"skipped": 1} if state else {})
    last = connector.patch(prefix="/new")
    assert set(files_of(collection)) == {"/new/checkout.md", "/new/disk.md"}
    decisions = ok(collection.get("/decisions"))["items"]
    [deletion] = (one for one in decisions if one["id"] in last["problems"][0]["message"])
    staff = collection.with_new_key("admin", allowed_principals=["staff"])
    assert ok(staff.get("/decisions"))["items"] == []
    refused(staff.delete(f"/decisions/{deletion['id']}"), 404)
    refused(collection.with_new_key("manage").delete(f"/decisions/{deletion['id']}"), 403)
    ok(collection.delete(f"/decisions/{deletion['id']}"), 204)
    assert (connector.sync()["added"], access(collection)["/new/c.md"]) == (1, BOARD)


def test_a_file_that_is_deleted_while_its_new_version_is_fetched_stays_out(api, site, monkeypatch):
    collection = (connector := narrowed(api, site)).collection
    publish(site, OPEN | {"pay.md": EDITED})
    accept = api.services.intake.accept

    def overtaken(*arguments):
        ok(collection.delete(route_of(collection, "/pay.md")))
        return accept(*arguments)

    monkeypatch.setattr(api.services.intake, "accept", overtaken)
    assert counts(connector.sync()) == {"unchanged": 2, "skipped": 1}


def test_decisions_hold_through_an_older_archive_an_undo_and_a_move_to_another_cluster(serve, site):
    api, other = serve(ON_LOOPBACK), serve(ON_LOOPBACK)
    url = publish(site, OPEN | {"pay.md": PAY, "tls.md": CERTIFICATE, "away.md": "A salary."})
    collection = api.collection(name="acme/docs", access_control="principals")
    connector = Connected(collection, "web", url, principals=[*BOTH, "temps"])
    older = export(api)
    restore(api, older, "replace")
    for path in ("/pay.md", "/away.md"):
        ok(collection.patch(route_of(collection, path), json={"principals": BOARD}))
    ok(collection.delete(route_of(collection, "/tls.md")))
    api.task(ok(collection.delete(route_of(collection, "/disk.md"), params={"erase": True}))["id"])
    connector.patch(principals=BOTH)
    expected = {"/checkout.md": BOTH, "/pay.md": BOARD, "/away.md": BOARD}
    for go_back in (lambda: undo(api), lambda: restore(api, older, "replace")):
        result = go_back()["result"]
        assert (access(collection), readers_of_pay(collection)) == (expected, BOARD)
        assert (result["documents_narrowed"], result["connectors_paused"], len(result["warnings"])) == (3, 1, 3)
        assert counts(connector.patch(status="active")) == {"unchanged": 3, "skipped": 2}

    pages = dict(site.pages)
    del site.pages["/away.md"]
    assert connector.sync()["deleted"] == 1
    site.pages = pages
    restore(other, export(api))
    connector.collection = other.at("acme/docs")
    assert counts(connector.patch(status="active")) == {"added": 1, "unchanged": 2, "skipped": 2}
    assert access(connector.collection) == expected


@pytest.mark.parametrize(
    "first",
    [
        "principals",
        "absence",
        "older archive",
        "erasure",
        "its own archive",
    ],
)
def test_what_release_0_1_0_narrowed_or_erased_stays_so(tmp_path, site, first):
    zipfile.ZipFile(Path(__file__).with_name("narrowed-0.1.0.zip")).extractall(tmp_path)
    files = {name: f"This is {name}." for name in ("open.md", "pay.md", "gone.md", "erased.md")}
    with serving(tmp_path / "data", ON_LOOPBACK) as api:
        collection = api.at("acme/docs")
        connector = Connected.existing(collection)
        ok(collection.patch(connector.route, json={"status": "paused", "url": publish(site, files)}))
        if first == "principals":
            connector.patch(principals=BOARD)
            connector.patch(principals=BOTH)
        elif first == "absence":
            del site.pages["/gone.md"]
            assert connector.sync()["deleted"] == 1
        elif first == "erasure":
            ok(collection.delete(route_of(collection, "/gone.md"), params={"erase": True}))
        else:
            restore(
                api, (tmp_path / ("before.zip" if first == "older archive" else "after.zip")).read_bytes(), "replace"
            )
        connector.patch(status="active", url=publish(site, files | {"gone.md": "Changed."}))
        assert access(collection) == {"/open.md": BOTH, "/pay.md": BOARD, "/gone.md": BOARD}


def test_a_new_version_that_cannot_be_read_leaves_the_good_one_and_is_not_fetched_again(api, site):
    connector = Connected(api.collection(), "web", publish(site, {"disk.md": DISK}))
    good = files_of(connector.collection)["/disk.md"]
    publish(site, {"disk.md": b"%PDF-1.7\n"})
    connector.sync()
    assert counts(last := connector.sync()) == {"failed": 1}
    assert "The earlier version stays" in last["problems"][0]["message"]
    assert connector.collection.search("printer")[0]["file_id"] == good["id"]
    publish(site, {"disk.md": DISK})
    assert counts(connector.sync()) == {"unchanged": 1}
    assert connector.collection.file(good["id"])["failed_replacement"] is None
