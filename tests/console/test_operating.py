"""The Webhooks and Usage pages show what is true."""

import pytest
from playwright.sync_api import expect

from tests.servers import ok
from tests.webhooks.receiver import Receiver

pytestmark = pytest.mark.slow


def test_a_failing_webhook_says_so_and_is_mended_by_an_edit(server, open_console, receiver):
    with Receiver() as closed:
        url = closed.url
    hook = ok(server.post("/webhooks", json={"url": url, "events": ["job.updated"], "namespace": "nowhere"}))
    ok(server.post(f"/webhooks/{hook['id']}:test"))
    console = open_console(server, "#/webhooks")
    expect(console.row(url).locator(".badge")).to_have_text("Failing")
    console.link(url).click()
    console.button("Edit").click()
    console.field("URL").fill(receiver.url)
    console.dialog.get_by_label("file.updated").check()
    console.confirm("Save")
    expect(console.get_by_role("heading", name=receiver.url)).to_be_visible()
    console.button("Send a test").click()
    expect(console.locator("section.card .badge").first).to_have_text("Active")
    saved = ok(server.get(f"/webhooks/{hook['id']}"))
    assert (sorted(saved["events"]), saved["namespace"]) == (["file.updated", "job.updated"], "nowhere")
    ok(server.delete(f"/webhooks/{hook['id']}"))


def test_usage_is_never_shown_under_another_key(server, open_console):
    used, idle, gone = (server.new_key(name="bot") for _ in range(3))
    ok(server.using(used["key"]).get("/info"))
    ok(server.delete(f"/api/admin/api-keys/{gone['id']}"))
    console = open_console(server, f"#/usage/{gone['id']}")
    expect(console.field("Key").locator(":checked")).to_have_text("A key that is not listed")
    console.field("Key").select_option(label=f"bot ({used['key_prefix']}…)")
    console.reload()
    expect(console.field("Key")).to_have_value(used["id"])
    expect(console.locator(".figures dd").first).to_have_text("1")
    console.route("**/stats/usage?*", lambda route: route.fulfill(status=500, body=""))
    console.field("Key").select_option(idle["id"])
    expect(console.locator("main").get_by_role("alert")).to_be_visible()
    expect(console.locator(".figures")).to_have_count(0)
