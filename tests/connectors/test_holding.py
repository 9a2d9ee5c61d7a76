"""One bad moment at the source does not cost the collection."""

import time

import pytest

from citewell.connectors.connector import Connector
from citewell.connectors.holding import is_mass
from tests.connectors.sources import Connected, counts, ended, files_of, page
from tests.connectors.test_connectors import publish
from tests.servers import ok, refused
from tests.waiting import until

NAMES = [f"{name}.md" for name in "abcdef"]


def confirm(connector):
    ended(connector.collection, ok(connector.collection.post(f"{connector.route}:confirm"), 202))
    return connector.wait()


@pytest.mark.parametrize("start", ["/", "/sitemap.txt"])
def test_one_sign_in_page_at_every_address_changes_nothing_until_a_person_confirms(api, site, start):
    publish(site, *NAMES)
    site.pages["/"] = page("Welcome.", *NAMES[:5])
    connector = Connected(api.collection(), "web", site.origin + start)
    before, wall = (
        files_of(connector.collection),
        (200, {"content-type": "text/html"}, page("Sign in.", "/help").encode()),
    )
    site.scripted["*"] = lambda path: None if path.endswith(".txt") else wall
    for _ in range(2):
        last = connector.sync()
        assert (last["held"], last["error"]["code"], files_of(connector.collection)) == (6, "deletion_held", before)
    site.scripted.clear()
    assert (connector.sync()["error"], files_of(connector.collection)) == (None, before)
    refused(connector.collection.post(f"{connector.route}:confirm"), 409)
    site.scripted["*"] = lambda path: None if path.endswith(".txt") else wall
    assert connector.sync()["held"] == 6
    assert confirm(connector)["error"] is None
    assert not {file["id"] for file in before.values()} & {
        file["id"] for file in files_of(connector.collection).values()
    }


@pytest.mark.parametrize("agree", [Connected.sync, confirm])
def test_a_mass_deletion_waits_for_a_later_sync_or_a_person_and_new_files_do_not(api, site, agree):
    connector = Connected(api.collection(), "web", publish(site, *NAMES))
    publish(site, "a.md", "new.md")
    last = connector.sync()
    assert (counts(last), last["held"], last["notices"][0]["path"]) == ({"added": 1, "unchanged": 1}, 5, "/b.md")
    publish(site, *NAMES, "new.md")
    assert counts(connector.sync()) == {"unchanged": 7}
    publish(site, "a.md")
    assert connector.sync()["held"] == 6
    assert counts(agree(connector)) == {"deleted": 6, "unchanged": 1}


def test_a_scheduled_sync_agrees_only_after_some_time(api, site, monkeypatch):
    connector = Connected(api.collection(), "web", publish(site, *NAMES))
    table, collection = api.services.ports.table, api.services.collections.get(connector.collection.full_name)

    def on_schedule():
        stored = Connector.get(table, collection, connector.id)
        table.transact([stored.but(wake_at=time.time()).put()])
        api.services.connectors.attend(stored.key)
        return until(lambda: (last := connector.wait())["job_id"] != stored.last_sync.job_id and last)

    publish(site, "a.md")
    assert [on_schedule()["held"] for _ in range(2)] == [5, 5]
    monkeypatch.setattr("citewell.connectors.holding.SECOND_LOOK_SECONDS", 0)
    assert on_schedule()["deleted"] == 5


def test_what_a_person_excludes_is_deleted_without_asking(api, site):
    connector = Connected(api.collection(), "web", publish(site, *NAMES))
    assert counts(connector.patch(include=["a.md"])) == {"deleted": 5, "unchanged": 1}


def test_what_counts_as_a_mass():
    assert all(is_mass(*case) for case in [(5, 6), (119, 120), (3, 5), (201, 1000)])
    assert not any(is_mass(*case) for case in [(2, 3), (3, 6), (99, 200), (200, 1000)])
