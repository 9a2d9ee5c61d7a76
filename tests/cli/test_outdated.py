from citewell.library.ingest import steps
from tests.cli.documents import POOL, WHY
from tests.library.test_outdated import aged


def test_the_list_says_how_many_would_be_read_better_and_one_command_reads_them(api, citewell, connected):
    name = aged(api, 2).full_name
    assert (
        f"2 files would be read better now: citewell files reprocess {name} --outdated"
        in citewell("files", "list", name).err
    )
    assert "--outdated" in citewell("files", "reprocess", name).refusal(2)
    assert citewell("files", "reprocess", name, "--outdated").out == "Read 2 files again.\n"
    assert citewell("files", "list", name).err == ""


def test_ask_reads_again_what_an_earlier_release_read(citewell, write, monkeypatch):
    write({"d/a.html": f"<p>{POOL}<p hidden>Old.", "d/b.log": "worker started"})
    with monkeypatch.context() as earlier:
        earlier.setattr(steps, "READER_VERSION", 1)
        assert citewell("ask", WHY, "d").code == 0
    again = citewell("ask", WHY, "d")
    assert "Reading 1 file again" in again.err
    assert ("Hidden text was left out" in again.err, "[[SRC:0001]]" in again.out) == (True, True)
    assert citewell("ask", WHY, "d").err == ""
