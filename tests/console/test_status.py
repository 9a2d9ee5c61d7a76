import pytest
from playwright.sync_api import expect

from tests.model_endpoint import Held
from tests.reports import DISK
from tests.servers import ok

pytestmark = pytest.mark.slow


def test_status_follows_a_named_task_and_a_scoped_key_is_not_told_to_redeploy_meanwhile(serve, endpoint, open_console):
    api = serve(endpoint.env("embedding"))
    mine, other = api.collection(), api.collection()
    scoped = api.with_new_key("manage", collection_scope="restricted", allowed_collections=[mine.full_name])
    endpoint.embeddings = held = Held()
    ok(other.upload("/disk.md", DISK.encode()))

    console = open_console(api, "#/status")
    expect(console.row("Reading new files")).to_contain_text(other.full_name)
    expect(console.row("Reading new files").get_by_role("progressbar")).to_have_accessible_name("0 of 1")
    console = open_console(scoped, "#/status")
    expect(console.locator("main")).to_contain_text("wait before you redeploy")
    expect(console.locator("main")).not_to_contain_text(other.full_name)
    held.release()
    expect(console.locator("main")).to_contain_text("Safe to redeploy.")
