"""Keys, connectors, watches and table runs that an earlier release stored go on as they were."""

import json
import shutil
from pathlib import Path

import pytest

from tests.archives import restore
from tests.connectors.sources import page
from tests.fixtures.record_standing import LASTING, handbook
from tests.servers import ok, refused, serving
from tests.waiting import until
from tests.watches.watching import printer

RECORDED = sorted(path.parent for path in (Path(__file__).parents[1] / "fixtures").glob("*/standing.json"))
BONUS = {"query": "What is the directors' bonus?"}


@pytest.fixture(scope="module", params=RECORDED, ids=lambda path: path.name)
def fixture(request):
    return request.param


@pytest.fixture(scope="module")
def then(fixture):
    return json.loads((fixture / "standing.json").read_text())


@pytest.fixture(scope="module")
def upgraded(fixture, tmp_path_factory):
    shutil.unpack_archive(fixture / "standing.zip", folder := tmp_path_factory.mktemp("standing"))
    with serving(folder, LASTING) as api:
        yield api


def within(now, then):
    """Whether a reply has all that it had. It may have gained fields."""
    if isinstance(then, dict):
        return all(within(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(within, now, then))
    return now == then


def finds_the_bonus(collection, principal):
    return "forty thousand" in collection.post("/search", json=BONUS | {"principals": [principal]}).text


def test_each_key_can_do_what_it_could(upgraded, then):
    def naming(name):
        return upgraded.at("acme/handbook").using(then["keys"][name]["key"])

    able = {name for name in then["keys"] if finds_the_bonus(naming(name), "board")}
    # Since 0.2 a key may name any principal only if it was made so.
    could = then["keys"]["plain"].get("any_principal", True)
    assert able - {"revoked"} == ({"plain", "manage"} if could else set())
    assert naming("staff").search("holiday", principals=["staff"])
    refused(naming("nobody").post("/search", json=BONUS | {"principals": ["staff"]}), 403)
    route = f"/api/admin/api-keys/{then['keys']['plain']['id']}"
    assert ok(upgraded.patch(route, json={"name": "Renamed"}))["any_principal"] is could
    ok(upgraded.patch(route, json={"any_principal": False}))
    assert not finds_the_bonus(naming("plain"), "board")


def test_a_connector_goes_on_and_its_narrowed_file_stays_narrowed(upgraded, then):
    collection, route = upgraded.at("acme/handbook"), f"/connectors/{then['connector']['id']}"
    assert within(ok(collection.get(route)), then["connector"])
    with handbook() as site:
        site.pages["/pay.html"] = page("The directors' bonus is forty thousand euros, paid in May.")
        assert upgraded.task(ok(collection.post(f"{route}:sync"), 202)["id"])["status"] == "completed"
    collection.settle()
    last = ok(collection.get(route))["last_sync"]
    assert (last["added"], last["changed"], last["unchanged"], last["deleted"]) == (0, 1, 2, 0)
    assert [finds_the_bonus(collection, name) for name in ("staff", "board")] == [False, True]


def test_watches_go_on_from_their_baselines(upgraded, then, receiver):
    ok(upgraded.post("/webhooks", json={"url": receiver.url, "events": ["watch.changed"]}))
    notes, routes = upgraded.at("acme/notes"), then["watches"]
    notes.add({"/leave.md": "Employees get 30 days of holiday."} | printer("beta"))
    upgraded.at("acme/empty").add(printer("gamma"))
    ok(upgraded.post(f"/api/admin/api-keys/{then['keys']['revoked']['id']}/activate"))
    until(lambda: len(receiver.events()) == 3)
    news = {
        f"/watches/{data['watch_id']}": [[file["path"] for file in data[name]] for name in ("added", "changed")]
        for data in (event["data"] for event in receiver.events())
    }
    assert [news[routes[name]] for name in ("holiday", "empty", "keyless")] == [
        [[], ["/leave.md"]],
        [["/gamma.md"], []],
        [["/beta.md"], []],
    ]


def test_table_runs_are_read_and_finished(upgraded, then):
    deals = upgraded.at("acme/deals")
    assert within(deals.run(then["table"]["id"]), then["table"])
    for run in map(deals.wait, (then["table"]["id"], *then["under_way"])):
        assert run["status"] == "succeeded", run["error"]
        rows = ok(deals.post(f"/research/{run['id']}/rows", json={}))["items"]
        assert [row["cells"]["law"]["value"] for row in rows] == ["Ohio", "Ontario"]


def test_an_archive_brings_its_connectors_watches_and_access(serve, fixture, then):
    api = serve()
    assert restore(api, (fixture / "standing-archive.zip").read_bytes())["status"] == "completed"
    collection = api.at("acme/handbook")
    [connector] = ok(collection.get("/connectors"))["items"]
    assert (connector["id"], connector["status"]) == (then["connector"]["id"], "paused")
    assert len(ok(api.at("acme/notes").get("/watches"))["items"]) == 2
    labels = [
        [(one["id"], one["principals"]) for one in files]
        for files in (ok(collection.get("/files"))["items"], then["files"])
    ]
    assert labels[0] == labels[1]
    assert [finds_the_bonus(collection, name) for name in ("staff", "board")] == [False, True]
