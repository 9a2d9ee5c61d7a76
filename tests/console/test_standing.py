from playwright.sync_api import expect

from tests.api.test_in_force import ASKED, FILES
from tests.console.browser import page_of


def test_a_replaced_quote_is_marked_and_leads_to_its_successor(server, open_console):
    console = open_console(server, page_of(server.collection(FILES), "ask"))
    console.ask(ASKED)
    mark = console.locator(".sources > ul .standing")
    expect(mark).to_contain_text("Replaced")
    mark.get_by_role("button").click()
    assert "rises to $65" in console.highlight()[1]
