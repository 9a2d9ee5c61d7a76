import json

import pytest
from playwright.sync_api import expect

from tests.api.test_page_pictures import A4, QUOTE, accounts
from tests.console.browser import PHONE, page_of
from tests.servers import ok

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("axe")
def test_a_citation_into_a_pdf_shows_its_page_with_the_quote_marked_beside_the_text(server, open_console):
    collection = server.collection(access_control="principals")
    ok(collection.upload("/accounts.pdf", accounts(), principals=json.dumps(["board"])))
    collection.settle()
    console = open_console(server.with_new_key(allowed_principals=["board"]), page_of(collection, "ask"))
    console.ask("When was the depot in York sold?")
    console.citation.click()
    assert QUOTE in console.highlight()[1]
    picture = console.get_by_role("img", name="Page 2 of the file, with the quote marked")
    mark = console.locator(".page-mark").first
    expect(mark).to_be_in_viewport()
    assert picture.evaluate("(image) => image.decode().then(() => image.naturalHeight)") > 2000
    sheet, box = picture.bounding_box(), mark.bounding_box()
    assert (box["y"] + box["height"] / 2 - sheet["y"]) / sheet["height"] == pytest.approx(99 / A4[1], abs=0.01)
    console.audit()

    console.press("Previous page")
    expect(console.get_by_role("img", name="Page 1 of the file", exact=True)).to_be_visible()
    expect(mark).to_have_count(0)
    console.keyboard.press("Escape")
    console.set_viewport_size(PHONE)
    console.citation.click()
    expect(picture).to_be_visible()
    console.press("Zoom in")
    assert picture.bounding_box()["width"] > 2 * PHONE["width"]
    expect(mark).to_be_in_viewport()
    console.highlight()
    console.audit()
