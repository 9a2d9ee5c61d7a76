import pytest
from playwright.sync_api import expect

from tests.reports import WHY
from tests.servers import ok

pytestmark = pytest.mark.slow


def test_the_reference_shows_every_route_and_sends_requests_with_no_other_host(server, open_console):
    collection, page = server.collection(), open_console(server, signed_in=False)
    assert "default-src 'none'" in page.goto(f"{server.url}/docs").headers["content-security-policy"]
    operations = sum(map(len, ok(server.get("/openapi.json"))["paths"].values()))
    expect(page.locator(".route")).to_have_count(operations)
    page.evaluate("document.querySelectorAll('.route').forEach((route) => (route.open = true))")
    expect(page.locator(".route form")).to_have_count(operations)
    page.field("API key").fill(server.key)

    def route(summary):
        found = page.locator(".route", has=page.locator("summary", has_text=summary))
        for label, value in zip(["namespace", "collection"], collection.full_name.split("/"), strict=True):
            found.get_by_label(label, exact=True).fill(value)
        return found

    upload = route("Upload File")
    upload.locator("[type=file]").set_input_files({"name": "a.md", "mimeType": "text/plain", "buffer": b"Checkout."})
    upload.locator("button").click()
    expect(upload.locator("pre")).to_contain_text("HTTP 202")
    collection.settle()
    search = route("/search")
    expect(search.locator("tr", has_text="limit")).to_contain_text("integer, default 10, minimum 1, maximum 200")
    search.locator("textarea").fill(f'{{"query": "{WHY}"}}')
    search.locator("button").click()
    expect(search.locator("pre")).to_contain_text('"path": "/a.md"')
