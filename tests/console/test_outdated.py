import pytest
from playwright.sync_api import expect

from tests.console.browser import page_of
from tests.library.test_outdated import aged, count
from tests.waiting import until

pytestmark = pytest.mark.slow


def test_the_file_list_offers_to_read_again_what_would_be_read_better(server, open_console):
    collection = aged(server, 3)
    console = open_console(server, page_of(collection, "files"))
    notice = console.get_by_text("3 files would be read better now.")
    expect(notice).to_be_visible()
    console.button("Read again").click()
    expect(notice).to_be_hidden()
    until(lambda: not count(collection))
    expect(console.get_by_text("3 ready", exact=True)).to_be_visible()
