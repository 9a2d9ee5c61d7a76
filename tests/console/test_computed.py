"""A computed answer shows its working, a chart, and its rows in the file."""

import pytest
from playwright.sync_api import expect

from tests.api.test_computing import with_sheets
from tests.console.browser import page_of

pytestmark = pytest.mark.slow


def test_a_breakdown_has_a_chart_and_its_rows_are_marked(server, open_console):
    collection = with_sheets(server)
    run = collection.research("Total amount by region")
    console = open_console(server, page_of(collection, f"ask/{run['id']}"))
    expect(console.locator(".short")).to_contain_text("$35.30 overall")
    expect(console.get_by_role("list", name="Breakdown").locator("li")).to_have_text(["North30.3", "South5"])
    expect(console.get_by_role("region", name="Working")).to_contain_text("sum of Amount by Region: 3 of 4 rows")
    console.button("Mark them in the file").click()
    expect(console.locator(".document mark")).to_contain_text(["Order: A1", "Order: A2", "Order: A3"])
    expect(console.locator(".document mark")).to_have_count(3)
