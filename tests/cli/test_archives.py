from pathlib import Path

from tests.archives import export, zipped
from tests.client.clients import Gateway


def test_a_replace_shows_what_comes_and_goes_before_it_asks_and_can_be_undone(citewell, shell, serve):
    api = serve()
    Path("empty.zip").write_bytes(archive := export(api))
    Path("tabs.zip").write_bytes(zipped({"manifest.json": '{"version": "1.0"}'}))
    logs = api.collection({"/a.md": "The pump failed."}, name="acme/logs")
    with Gateway(api) as gateway:
        shell.update(CITEWELL_URL=gateway.url, CITEWELL_API_KEY=api.key)
        asked = citewell("import", "empty.zip", "--replace")
        assert "which has 1 file (acme/logs: 1). Add --yes" in asked.refusal(2)
        assert "empty.zip holds no files." in asked.err
        citewell("undo-import", "--yes").refusal(4)
        done = citewell("import", "empty.zip", "--replace", "--yes")
        assert (done.out.startswith("empty.zip held no files"), "Imported" in done.out) == (True, False)
        # The import goes on with the upload that was checked, after one byte to find out how far it is.
        assert sum(request.size for request in gateway.sent("PUT", "/chunk")) == len(archive) + 1
        assert "neither a Citewell nor a Cortex" in citewell("import", "tabs.zip", "--replace").refusal(1)

        [replaced] = citewell("undo-import", "--list", "--json").json
        assert "--yes" in citewell("undo-import").refusal(2)
        assert citewell("undo-import", replaced["id"], "--yes").out.startswith("Brought back 1 file (acme/logs: 1).")
    assert logs.paths("pump") == ["/a.md"]
