"""The Files page asks before it replaces, and stays true while files, the key and the network change."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import page_of
from tests.reports import CHECKOUT, DISK, REPORTS
from tests.servers import ok
from tests.waiting import until

pytestmark = pytest.mark.slow

NOTES = {f"note-{number}.txt": b"A note." for number in range(7)}
AT_ONCE = 4


def files_of(collection):
    return {file["path"]: file for file in ok(collection.get("/files"))["items"]}


def held_uploads(console):
    """Starts to upload the notes. Gives the requests that are on their way, which wait to be let through."""
    held = []
    console.route("**/files", lambda route: held.append(route))
    console.add(NOTES)
    until(lambda: console.title() and len(held) == AT_ONCE, what="the uploads to start")
    return held


def test_a_file_in_a_folder_is_found_edited_and_replaced_but_never_without_a_word(server, open_console):
    collection, path = server.collection(access_control="principals"), "/ops/disk.md"
    collection.add(REPORTS, principals=["staff"])
    console = open_console(server, page_of(collection, "files"))
    console.field("Find a file").fill("ISK.m")
    expect(console.locator("tbody .link")).to_have_text([path[1:]])

    console.press(f"Edit {path}")
    console.dialog.get_by_label("Principals").fill("ops, board")
    console.field("Metadata").fill("team: ops")
    console.confirm("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("Metadata must be a JSON object")
    console.field("Metadata").fill('{"team": "ops"}')
    console.confirm("Save")
    expect(console.row(path[1:])).to_contain_text("team: ops")

    def replaced_by(text):
        file = until(lambda: (file := files_of(collection)[path])["size"] == len(text) and file)
        assert (sorted(file["principals"]), file["metadata"]) == (["board", "ops"], {"team": "ops"})
        assert files_of(collection).keys() == REPORTS.keys()

    console.add({"disk.md": b"Second."})
    console.field(f"Replace {path[1:]}").check()
    console.confirm("Upload")
    replaced_by("Second.")

    console.field("Into the folder").fill("ops")
    console.add({"disk.md": b"Not wanted."})
    expect(console.dialog).to_contain_text("Replace this file?")
    console.confirm("Cancel")
    replaced_by("Second.")

    console.add({"other name.md": b"The third one."}, button=f"Replace {path}")
    console.confirm("Replace")
    replaced_by("The third one.")


def test_the_viewer_the_counts_and_the_picker_follow_deletes_even_after_a_failed_poll(server, open_console):
    collection = server.collection(REPORTS)
    console = open_console(server, page_of(collection, "files"))
    console.button("ops/disk.md").click()
    expect(console.locator(".document")).to_contain_text(DISK)
    console.button("Delete /ops/disk.md").click()
    console.confirm("Delete")
    expect(console.locator(".viewer")).to_be_hidden()
    expect(console.get_by_text("2 ready", exact=True)).to_be_visible()

    console.route("**/files?*", lambda route: route.fulfill(status=500, body=""))
    console.come_back()
    expect(console.locator("#toasts")).to_contain_text("may be out of date")
    collection.add({"/new.md": CHECKOUT})
    console.unroute("**/files?*")
    expect(console.row("new.md")).to_contain_text("Ready")
    expect(console.locator("#toasts")).to_be_empty()

    console.button("Delete collection").click()
    console.confirm("Delete")
    expect(console.field("Collection")).not_to_contain_text(collection.full_name)


def test_stop_says_what_was_and_was_not_sent_and_offers_the_rest(server, open_console):
    collection = server.collection()
    console = open_console(server, page_of(collection, "files"))
    held = held_uploads(console)
    console.button("Stop").click()
    for route in held:
        route.continue_()
    expect(console.get_by_text("Stopped. 4 of 7 files uploaded, and 3 files were not sent")).to_be_visible()
    expect(console.locator(".notice.warn li")).to_have_text(list(NOTES)[AT_ONCE:])
    assert len(files_of(collection)) == AT_ONCE
    console.unroute("**/files")
    console.button("Send the rest").click()
    expect(console.get_by_text("7 ready", exact=True)).to_be_visible()


def test_a_key_revoked_during_an_upload_clears_the_screen_and_says_why(server, open_console):
    collection, key, prompts = server.collection({"/secret.md": DISK}), server.new_key("manage"), []
    console = open_console(server.using(key["key"]), page_of(collection, "files"))

    def on_prompt(prompt):
        prompts.append(prompt.type)
        prompt.accept()

    console.on("dialog", on_prompt)
    held = held_uploads(console)
    ok(server.post(f"/api/admin/api-keys/{key['id']}/revoke"))
    expect(console.get_by_text("That key no longer works")).to_contain_text("got as far as 0 of 7 files")
    console.remove_listener("dialog", on_prompt)
    assert (prompts, len(held)) == ([], AT_ONCE)
    assert "secret.md" not in console.content()


def test_an_edit_sends_only_what_was_changed_and_never_overwrites_a_newer_change(server, open_console):
    collection = server.collection(access_control="principals")
    file = collection.add({"/pay.md": DISK}, principals=["staff", "board"], metadata={"year": 2024})["/pay.md"]
    console = open_console(server, page_of(collection, "files"))

    def edited_during(change, field, text):
        console.press("Edit /pay.md")
        ok(collection.patch(f"/files/{file['id']}", json=change))
        console.dialog.get_by_label(field).fill(text)
        console.confirm("Save")

    def labels():
        return [collection.file(file["id"])[name] for name in ("principals", "metadata")]

    edited_during({"principals": ["board"]}, "Metadata", '{"year": 2025}')
    expect(console.row("pay.md")).to_contain_text("year: 2025")
    assert labels() == [["board"], {"year": 2025}]
    edited_during({"metadata": {"year": 2026}}, "Principals", "chair")
    expect(console.row("pay.md")).to_contain_text("Seen by chair")
    expect(console.row("pay.md")).to_contain_text("Narrowed by hand")
    assert labels() == [["chair"], {"year": 2026}]
    edited_during({"principals": ["auditor"]}, "Principals", "chair, staff")
    expect(console.dialog.get_by_role("alert")).to_contain_text("changed elsewhere")
    assert labels() == [["auditor"], {"year": 2026}]


def test_an_upload_asks_before_it_replaces_however_the_folder_is_spelled(server, open_console):
    collection = server.collection({"/policies/eu/travel.md": DISK})
    console = open_console(server, page_of(collection, "files"))
    for folder in ["./policies/eu", "policies/././eu/.", " .\\policies\\eu\\ ", "//policies//eu"]:
        console.field("Into the folder").fill(folder)
        console.add({"travel.md": b"Not wanted."})
        expect(console.dialog).to_contain_text("Replace this file?")
        console.confirm("Cancel")
    assert [file["size"] for file in files_of(collection).values()] == [len(DISK.encode())]


def test_replace_refuses_another_kind_of_file_and_times_age(server, open_console):
    collection = server.collection({"/travel.md": DISK})
    console = open_console(server, page_of(collection, "files"))
    console.add({"travel.pdf": b"%PDF-1.7"}, button="Replace /travel.md")
    expect(console.dialog).to_contain_text("travel.pdf cannot take the place of travel.md")
    console.confirm("Close")
    assert files_of(collection)["/travel.md"]["size"] == len(DISK.encode())

    expect(console.locator("tbody time")).to_have_text("just now")
    console.evaluate("() => { const now = Date.now; Date.now = () => now() + 7_300_000; }")
    console.come_back()
    expect(console.locator("tbody time")).to_have_text("2 hours ago")


def test_a_mistyped_principal_can_be_corrected_and_the_next_key_starts_afresh(server, open_console):
    collection = server.collection(access_control="principals")
    collection.add({"/disk.md": DISK}, principals=["staff"])
    console = open_console(collection.with_new_key(allowed_principals=["staff"]), page_of(collection, "files"))
    console.field("Principals").fill("staf")
    console.reload()
    expect(console.locator("main").get_by_role("alert")).to_contain_text("Principals: this key may name only")
    expect(console.locator("main")).not_to_contain_text("allowed_principals")
    console.field("Principals").fill("staff")
    console.keyboard.press("Tab")
    expect(console.row("disk.md")).to_be_visible()

    other = server.collection({"/a.md": CHECKOUT})
    console.button("Sign out").click()
    console.field("API key").fill(server.new_key(allowed_collections=[other.full_name])["key"])
    console.button("Sign in").click()
    expect(console.get_by_role("heading", name="Ask", level=1)).to_be_visible()
