"""Connectors and watches."""

import pytest
from playwright.sync_api import expect

from tests.connectors.sources import Connected, Site, files_of, page
from tests.connectors.test_connectors import publish
from tests.console.browser import PHONE, page_of
from tests.reports import CHECKOUT, REPORTS, WHY
from tests.servers import ok

pytestmark = pytest.mark.slow


def test_a_connector_from_its_form_to_a_citation_that_leads_home(server, open_console):
    collection = server.collection()
    console = open_console(server, page_of(collection, "ask"))
    console.go("Connectors")
    with Site({"/": page("Welcome.", "checkout", "locked"), "/checkout": page(CHECKOUT)}) as site:
        site.scripted["/locked"] = (403, {}, b"")
        console.button("New connector").click()
        console.field("Source").select_option("web")
        expect(console.field("Branch")).to_be_hidden()
        console.field("URL").fill(site.origin.replace("//", "//me:secret@"))
        console.field("Token").fill("s3cret")
        console.confirm("Connect")
        expect(console.get_by_role("dialog").get_by_role("alert")).to_contain_text("password")
        console.field("URL").fill(site.origin)
        console.confirm("Connect")
        row = console.row(site.origin)
        for text in ("2 added", "1 file left out", "in 59 minutes"):
            expect(row).to_contain_text(text)

        console.button(f"Edit: {site.origin}").click()
        console.field("Put the files in").fill("/site")
        console.confirm("Save")
        expect(row).to_contain_text("2 renamed")
        assert site.asked[-1].headers["authorization"] == "Bearer s3cret"
        site.scripted["*"] = (500, {}, b"")
        console.button(f"Sync now: {site.origin}").click()
        expect(row).to_contain_text("500 Internal Server Error")
        expect(row.locator(".badge")).to_have_text("Failed")

    collection.settle()
    home = f"Open at 127.0.0.1:{site.port}: /site/checkout.html"
    console.go("Files")
    expect(console.row("site/checkout.html")).to_contain_text("Copied by a connector")
    expect(console.link(home)).to_have_attribute("href", f"{site.origin}/checkout")
    console.link("Ask").click()
    console.ask(WHY)
    expect(console.locator(".sources").get_by_role("link", name=home).first).to_be_visible()
    console.citation.click()
    expect(console.get_by_role("dialog").get_by_role("link", name=home)).to_be_visible()

    console.go("Connectors")
    console.button(f"Delete: {site.origin}").click()
    console.field("Also delete the files that it made").check()
    with console.expect_response(lambda response: response.request.method == "DELETE") as deleted:
        console.confirm("Delete")
    expect(console.get_by_text("No connectors yet")).to_be_visible()
    server.task(deleted.value.json()["id"])
    assert files_of(collection) == {}


def test_a_watch_is_made_run_edited_and_deleted_by_keyboard_on_a_phone(server, open_console):
    collection, name = server.collection(REPORTS), "<b>Stalls</b> " + "x" * 60
    console = open_console(server, page_of(collection, "ask"), viewport=PHONE)
    console.button("Menu").click()
    console.go("Watches")

    def stored():
        [watch] = ok(collection.get("/watches"))["items"]
        return watch

    console.press("New watch")
    for text in (name, WHY, "", "On a"):
        console.keyboard.type(text)
        console.keyboard.press("Tab")
    expect(console.field("Cron line")).to_be_focused()
    assert console.overflow() == 0
    console.keyboard.type("0 8 * * FRI\n")
    row = console.row(name)
    expect(row).to_contain_text("Active")
    first = stored()
    assert (first["request"], first["when"], console.overflow()) == ({"query": WHY, "mode": "auto"}, "0 8 * * FRI", 0)

    console.press(f"Edit: {name}")
    console.field("Run").select_option("on_change")
    console.field("Quiet seconds").fill("0")
    console.field("Quiet seconds").press("Enter")
    expect(row).to_contain_text("When files change")
    assert stored()["last_run_id"] == first["last_run_id"]
    console.press(f"Run now: {name}")
    expect(row.get_by_role("link")).not_to_have_attribute("href", page_of(collection, f"ask/{first['last_run_id']}"))
    expect(row).to_contain_text("Active")
    expect(console.button(f"Run now: {name}")).to_be_focused()
    console.press(f"Pause: {name}")
    expect(row).to_contain_text("Paused")
    console.press(f"Delete: {name}")
    console.confirm("Delete")
    expect(console.get_by_text("No watches yet")).to_be_visible()

    console.button("Menu").click()
    console.go("Connectors")
    console.press("New connector")
    assert console.overflow() == 0


def test_a_held_deletion_is_confirmed_and_a_deleted_file_is_brought_back(server, open_console):
    collection = server.collection()
    with Site() as site:
        connector = Connected(collection, "web", url := publish(site, *(f"{name}.md" for name in "abcdef")))
        ok(collection.delete(f"/files/{files_of(collection)['/b.md']['id']}"))
        publish(site, "a.md", "b.md")
        connector.sync()
        console = open_console(server, page_of(collection, "connectors"))
        row = console.row(url)
        expect(row.locator(".badge")).to_have_text("Held")
        console.button(f"Confirm deletion: {url}").click()
        console.confirm("Delete")
        expect(row).to_contain_text("4 deleted")
        expect(row.locator(".badge")).to_have_text("Active")
        console.button(f"Deleted files: {url}").click()
        console.field("/b.md").check()
        console.confirm("Copy again")
        expect(row).to_contain_text("1 added")
