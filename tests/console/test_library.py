"""Files, keys' reach, and the operator's pages."""

import zipfile
from io import BytesIO

import pytest
from playwright.sync_api import expect

from tests.console.browser import page_of
from tests.reports import CHECKOUT, DISK, REPORTS, WHY
from tests.servers import ok
from tests.waiting import until
from tests.webhooks.receiver import Receiver

pytestmark = pytest.mark.slow


def drop(console, path):
    """As the operating system does it, so that the page gets real folder entries."""
    devtools = console.context.new_cdp_session(console.page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for event in ["dragEnter", "dragOver", "drop"]:
        devtools.send("Input.dispatchDragEvent", {"type": event, "x": 600, "y": 200, "data": data})


def test_a_dropped_folder_keeps_its_paths_and_a_long_list_pages(server, open_console, tmp_path):
    for name in ["docs/a/one.md", "docs/.git/config", "docs/a/~$one.docx", "docs/Thumbs.db"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(DISK)
    collection = server.collection({f"/{number:02}.txt": f"Note {number}." for number in range(50)})
    console = open_console(server, page_of(collection, "files"))
    drop(console, tmp_path / "docs")
    expect(console.get_by_role("status")).to_have_text("Files: 51 ready")
    expect(console.get_by_text("3 hidden or lock files were left out")).to_be_visible()
    expect(console.locator("tbody tr")).to_have_count(50)
    console.button("Next").click()
    expect(console.locator("tbody tr")).to_contain_text(["docs/a/one.md"])
    assert console.downloaded("Download /docs/a/one.md") == DISK.encode()

    console.button("Delete /docs/a/one.md").click()
    console.confirm("Delete")
    expect(console.locator("tbody tr")).to_have_count(50)
    assert ok(collection.get())["files"]["ready"] == 50


def test_a_reader_is_offered_only_what_its_key_and_principals_allow(server, open_console):
    collection = server.collection(access_control="principals")
    collection.add({"/secret.md": DISK}, principals=["board"])
    owner = open_console(server, page_of(collection, "files"))
    owner.field("Who may see new files").fill('staff, "cn=ana,ou=ops"')
    owner.add({"checkout.md": CHECKOUT.encode()})
    expect(owner.row("checkout.md")).to_contain_text("Ready")
    assert set(ok(collection.get("/files"))["items"][0]["principals"]) == {"staff", "cn=ana,ou=ops"}

    key = server.new_key(allowed_principals=["staff"])
    console = open_console(server.using(key["key"]), page_of(collection, "files"))
    expect(console.locator("tbody tr")).to_contain_text(["checkout.md"])
    expect(console.locator("tbody tr")).to_have_count(1)
    expect(console.locator("nav a")).to_have_text(["Ask", "Files"])
    for name in ["Choose files", "New collection", "Delete /checkout.md", "Delete collection"]:
        expect(console.button(name)).to_have_count(0)
    console.go("Ask")
    expect(console.get_by_role("radiogroup").locator("label")).to_have_text(["Auto", "Standard", "Ultra"])
    console.ask(WHY)
    console.citation.click()
    before, quote = console.highlight()
    assert CHECKOUT.startswith(before + quote)
    assert ok(server.get(f"/api/admin/api-keys/{key['id']}/stats"))["error_count"] == 0

    ok(server.post(f"/api/admin/api-keys/{key['id']}/revoke"))
    console.link("Files").click()
    expect(console.get_by_text("That key no longer works")).to_be_visible()
    assert key["key"] not in console.evaluate("JSON.stringify([sessionStorage, localStorage])")
    console.field("API key").fill(key["key"])
    console.button("Sign in").click()
    expect(console.get_by_text("unknown, revoked or deleted")).to_be_visible()


def test_a_key_may_name_anyone_and_reach_a_collection_that_is_made_later(server, open_console):
    console = open_console(server, "#/keys")
    console.button("New key").click()
    console.field("Name").fill("portal")
    console.field("Principals it may name").select_option("any")
    console.field("Collections").fill("next-year/*")
    console.confirm("Create")
    expect(console.get_by_role("dialog").get_by_role("alert")).to_contain_text("there is no next-year/*")
    console.confirm("Create")
    assert ok(server.using(console.field("API key").input_value()).get("/info"))["key"]["any_principal"] is True
    console.button("Done").click()
    expect(console.row("portal")).to_contain_text("next-year/* · as any principal")


def test_a_key_is_shown_once_counted_revoked_and_deleted(server, open_console):
    console = open_console(server, "#/keys")
    console.button("New key").click()
    console.field("Name").fill("support-bot")
    console.field("Principals it may name").select_option("any")
    expect(console.get_by_text("can read every file")).to_be_visible()
    console.field("Principals it may name").select_option("none")
    console.field("Collections").fill("Not a name")
    console.confirm("Create")
    expect(console.get_by_role("dialog").get_by_role("alert")).to_contain_text("Collections: is not in the form")
    expect(console.field("Collections")).to_be_focused()
    server.collection(name="acme/logs")
    for typed, cause in ((",", "has no name in it"), ("acme/logs, acme/lgos", "there is no acme/lgos.")):
        console.field("Collections").fill(typed)
        console.confirm("Create")
        expect(console.get_by_role("dialog").get_by_role("alert")).to_contain_text(f"Collections: {cause}")
    console.field("Collections").fill("acme/*")
    console.confirm("Create")
    bot = server.using(console.field("API key").input_value())
    console.button("Done").click()
    expect(console.row("support-bot")).to_contain_text("acme/*")
    expect(console.row("support-bot")).to_contain_text("as no principal")
    assert bot.key not in console.content()
    assert [bot.get(path).status_code for path in ["/info", "/info", "/webhooks"]] == [200, 200, 403]

    console.link("Usage of support-bot").click()
    days = console.get_by_role("list", name="Requests by day").get_by_role("listitem")
    expect(days).to_have_count(30)
    expect(days.last).to_contain_text("3 requests, 1 error")
    console.field("Key").select_option(label="All keys")
    expect(days.last).not_to_contain_text(": 3 requests")
    today = console.locator(".figures div", has_text="Requests today").locator("dd").inner_text()
    expect(days.last).to_contain_text(f": {today} requests")

    console.go("Keys")
    console.button("Revoke support-bot").click()
    console.confirm("Revoke")
    expect(console.row("support-bot")).to_contain_text("Revoked")
    assert bot.get("/info").status_code == 401
    console.button("Delete support-bot").click()
    console.confirm("Delete")
    expect(console.row("support-bot")).to_have_count(0)


def test_a_webhook_is_made_tested_retried_and_shown_as_disabled_after_a_410(server, open_console):
    console = open_console(server, "#/webhooks")
    with Receiver() as receiver:
        receiver.replies.append(500)
        console.button("New webhook").click()
        console.field("URL").fill(receiver.url)
        console.confirm("Create")
        secret = console.field("Signing secret").input_value()
        console.button("Done").click()
        console.button("Send a test").click()
        expect(console.row("HTTP 500")).to_contain_text("Failed")
        console.get_by_role("button", name="Retry").click()
        expect(console.row("HTTP 204")).to_contain_text("Succeeded")
        assert receiver.requests[-1].verified(secret)[0]["type"] == "webhook.test"
        receiver.status = 410
        server.collection(REPORTS).research(WHY)
        until(lambda: ok(server.get(f"/webhooks/{console.page.url.rpartition('/')[2]}"))["status"] == "disabled")
        console.come_back()
        expect(console.locator(".badge").first).to_have_text("Disabled")
        expect(console.locator(".notice.warn")).to_contain_text("410")
    console.button("Delete").click()
    console.confirm("Delete")
    expect(console.get_by_text("No webhooks yet")).to_be_visible()


def test_an_export_is_downloaded_and_imported_in_chunks(serve, open_console):
    api = serve({"CITEWELL_MAX_CHUNK_BYTES": 2000})
    collection = api.collection(REPORTS)
    console = open_console(api, "#/transfer")
    console.button("Start export").click()
    archive = console.downloaded("Download archive")
    assert zipfile.ZipFile(BytesIO(archive)).testzip() is None

    console.field("Archive").set_input_files({"name": "library.zip", "mimeType": "application/zip", "buffer": archive})
    console.button("Start import").click()
    expect(console.locator("main").get_by_role("alert")).to_be_visible()
    assert sum("/chunk" in request.url for request in console.requests) == -(-len(archive) // 2000) > 1

    ok(collection.delete())
    console.get_by_role("radio", name="Replace the library").check()
    console.button("Start import").click()
    console.confirm("Replace")
    expect(console.locator("main")).to_contain_text("Imported just now: 3 files")
    assert collection.paths(WHY)[0] == "/incidents/checkout.md"

    until(lambda: ok(api.get("/api/instance/status"))["safe_to_redeploy"])
    console.go("Status")
    expect(console.locator("main")).to_contain_text("Safe to redeploy.")
