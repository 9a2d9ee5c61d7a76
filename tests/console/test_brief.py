"""A brief reads as a document, and each bar of its chart opens its files."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import page_of
from tests.research.briefing import CAUSES, INCIDENTS

pytestmark = pytest.mark.slow


def test_a_bar_opens_all_its_files_and_each_its_quote(server, open_console):
    collection = server.collection(INCIDENTS)
    run = collection.research(CAUSES, mode="brief")
    console = open_console(server, page_of(collection, f"ask/{run['id']}"))
    expect(console.locator(".brief h2")).to_have_text([section["title"] for section in run["report"]["sections"]])
    expect(console.locator(".brief")).to_contain_text("<b>chewed</b> through the *garden* hose")
    expect(console.locator(".themes .value")).to_have_text(["4", "3"])
    expect(console.button("Download Word")).to_be_visible()
    console.locator(".themes button").first.click()
    expect(console.locator(".theme-files li")).to_have_count(4)
    console.locator(".theme-files button").last.click()
    expect(console.locator(".document mark")).to_contain_text("certificate")
