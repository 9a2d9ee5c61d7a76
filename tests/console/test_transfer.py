import pytest
from playwright.sync_api import expect

from tests.archives import export, library_of, zipped
from tests.reports import REPORTS

pytestmark = pytest.mark.slow


def test_a_replace_is_checked_first_says_when_it_held_nothing_and_can_be_undone(serve, open_console):
    api = serve()
    empty = export(api)
    api.collection(REPORTS, name="acme/logs")
    before = library_of(api)
    console = open_console(api, "#/transfer")
    main, dialog = console.locator("main"), console.get_by_role("dialog")

    def start(archive):
        console.field("Archive").set_input_files({"name": "a.zip", "mimeType": "application/zip", "buffer": archive})
        console.get_by_role("radio", name="Replace the library").check()
        console.button("Start import").click()

    start(zipped({"manifest.json": '{"version": "1.0"}'}))
    expect(main.get_by_role("alert")).to_contain_text("neither a Citewell nor a Cortex export")
    start(empty)
    expect(dialog).to_contain_text("holds no files")
    expect(dialog).to_contain_text("will go has 3 files (acme/logs: 3)")
    console.confirm("Cancel")
    assert library_of(api) == before

    start(empty)
    console.confirm("Replace")
    expect(main).to_contain_text("The archive held no files")
    expect(main).not_to_contain_text("Imported")
    console.row("3 files").get_by_role("button", name="Bring back").click()
    console.confirm("Bring back")
    expect(console.row("no files")).to_contain_text("in 23 hours")
    assert library_of(api) == before
    console.reload()
    expect(main).to_contain_text("Brought back just now: 3 files")
