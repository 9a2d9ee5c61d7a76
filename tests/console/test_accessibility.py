"""Every page and form fits the screen and passes axe-core. Tables and a PDF's page are audited in their own tests."""

import pytest
from playwright.sync_api import expect

from tests.connectors.sources import Site, page
from tests.console.browser import DESKTOP, PHONE, page_of
from tests.reports import CHECKOUT, WHY
from tests.servers import ok

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("axe")]

FORMS = {
    "Files": "New collection",
    "Connectors": "New connector",
    "Watches": "New watch",
    "Keys": "New key",
    "Webhooks": "New webhook",
    "Usage": None,
    "Export and import": None,
    "Status": None,
}


@pytest.fixture(scope="module")
def furnished(server):
    """A collection with one of everything, under names that are too long for a line."""
    collection = server.collection({f"/{'long' * 40}.md": CHECKOUT}, name=f"phone/{'wide' * 15}")
    server.new_key(name="name" * 40)
    with Site({"/": page("Welcome.")}) as site:
        connector = ok(collection.post("/connectors", json={"type": "web", "url": site.origin, "prefix": "/site"}))
        server.task(connector["job_id"])
    collection.settle()
    ok(collection.post("/watches", json={"name": "Stalls", "request": {"query": WHY}, "when": "0 0 29 2 *"}))
    return collection


@pytest.mark.parametrize(("viewport", "colours"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"])
def test_every_page_fits_and_has_no_serious_finding(furnished, open_console, viewport, colours):
    console = open_console(furnished, signed_in=False, viewport=viewport)
    console.emulate_media(color_scheme=colours)
    console.goto(f"{furnished.url}/console/")
    expect(console.field("API key")).to_be_visible()
    console.audit()
    console.leave()
    console.sign_in(furnished.key, page_of(furnished, "ask"))
    for question, mode in [("Which files are about an outage?", "Recall"), ("Who runs Zanzibar Ltd?", "Ultra")]:
        console.ask(question, mode)
        expect(console.button("Download CSV")).to_be_visible()
        console.audit()
    console.ask(WHY)
    console.citation.click()
    console.highlight()
    console.audit()
    console.button("Close").click()
    for name, form in FORMS.items():
        if viewport is PHONE:
            console.press("Menu")
        console.go(name)
        console.audit()
        if form:
            console.press(form)
            expect(console.dialog).to_be_visible()
            console.audit()
            console.keyboard.press("Escape")
            expect(console.button(form)).to_be_focused()
