import csv
import io
import os
import pty
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from citewell.cli.terminal import print_answer
from citewell.client.folders import find_files
from tests.cli.documents import DISK, ESCAPES, EXAMPLES, PHOTOS, POOL, WHY, has_controls
from tests.formats.pdf_samples import long_report
from tests.servers import cited


def test_the_demo_cites_the_reports_on_the_pool_with_path_and_page(citewell):
    result = citewell("ask", "Why did checkout run out of database connections?", EXAMPLES)
    assert result.code == 0
    assert result.err == "Indexing 12 of 12 files…\n"
    answer, _, quotes = result.out.partition("\n[SRC:0001] ")
    assert "[[SRC:0001]]" in answer
    assert f"{EXAMPLES}/2025-01-14-checkout-stalled.md\n" in quotes
    assert f"{EXAMPLES}/2025-11-28-black-friday.pdf, page 2\n" in quotes
    assert "orders-db-disk" not in result.out


def test_only_changes_are_indexed_and_unreadable_files_are_named_each_time(citewell, write):
    write({"d/a.md": POOL, "d/b.md": PHOTOS, "d/empty.txt": "", "d/broken.pdf": b"%PDF-1.7 and no more"})
    first, second = citewell("ask", WHY, "d", "--json"), citewell("ask", WHY, "d", "--json")
    assert cited(first.json) == cited(second.json) == ["/a.md"]
    assert "Indexing 4 of 4" in first.err
    assert "Indexing" not in second.err
    for result in (first, second):
        assert "Could not read d/empty.txt: " in result.err
        assert "Could not read d/broken.pdf: " in result.err

    write({"d/a.md": DISK})
    changed = citewell("ask", WHY, "d")
    assert "Indexing 1 of 4" in changed.err
    assert "disk space" in changed.out
    assert "pool" not in changed.out

    Path("d/a.md").unlink()
    assert "/a.md" not in [source["path"] for source in citewell("ask", WHY, "d", "--json").json["sources"].values()]


def test_no_answer_comes_from_what_was_not_named_or_was_excluded(citewell, write):
    write({"one/a.md": POOL, "two/b.md": PHOTOS, "two/drafts/c.md": DISK})
    Path("two/link.md").symlink_to("../one/a.md")

    def paths(*arguments):
        run = citewell("ask", WHY, *arguments, "--json", "--data-dir", "two/index").json
        return {source["path"] for source in run["sources"].values()}

    assert paths("one") == {"/a.md"}
    assert paths("two") - {"/b.md"} == {"/drafts/c.md"}
    assert paths("two", "--exclude", "drafts") <= {"/b.md"}


@pytest.mark.parametrize(
    ("named", "exclude", "expected"),
    [
        (["d"], [], "/a.md /old/b.md /old/c.log"),
        (["d/"], ["*.log"], "/a.md /old/b.md"),
        (["./d"], ["old/"], "/a.md"),
        (["d"], ["d/old/*", "**/a.md"], ""),
        (["d/a.md", "d", "d/old/../a.md"], [], "/a.md /old/b.md /old/c.log"),
        (["d/.git/config"], [], "/config"),
        (["d/old", "e.md"], ["e.md"], "/d/old/b.md /d/old/c.log"),
    ],
)
def test_which_files_are_found(shell, write, named, exclude, expected):
    names = "d/a.md d/old/b.md d/old/c.log d/.git/config d/.env d/~$a.docx d/Thumbs.db e.md"
    write(dict.fromkeys(names.split(), "text"))
    found = find_files([Path(name) for name in named], exclude)
    assert (sorted(found.files), found.unreadable) == (expected.split(), {})


def test_what_cannot_be_a_file_is_named_and_never_opened(shell, write):
    write({"d/a.md": POOL, "d/new\nline.md": POOL, os.fsdecode(b"d/caf\xe9.md"): POOL, "outside/b.md": POOL})
    os.mkfifo("d/pipe")
    for link, target in {"loop": "loop", "broken": "nowhere", "out": "../outside", "again": "."}.items():
        Path("d", link).symlink_to(target)
    found = find_files([Path("d")], [])
    assert sorted(found.files) == ["/a.md", "/caf\\xe9.md"]
    assert {file.name for file in found.unreadable} == {"pipe", "loop", "broken", "out", "new\nline.md"}


def test_csv_keeps_a_formula_as_text(citewell, write):
    write({"a.txt": f"=1+1 {POOL}"})
    result = citewell("ask", WHY, "a.txt", "--csv")
    row = next(csv.DictReader(io.StringIO(result.out.removeprefix("\ufeff"))))
    assert (row["source"], row["path"], row["quote"]) == ("[SRC:0001]", "/a.txt", f"'=1+1 {POOL}")


def test_a_terminal_gets_a_progress_bar_and_none_of_a_documents_escapes(citewell, write):
    write({"d/a.md": ESCAPES, "d/\x1b[2J.md": POOL})
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "citewell", "ask", WHY, "d"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
    text = shown.decode()
    assert process.returncode == 0
    assert "Indexing 1 of 1 file" in text
    assert "━" in text
    assert "the pool" in text
    assert not any(escape in text for escape in ("\x1b[2J", "\x1b]0", "\x07", "\x9b", "\u202e"))

    as_json = citewell("ask", WHY, "d", "--json")
    assert not has_controls(as_json.out)
    assert as_json.json["sources"]["[SRC:0001]"]["evidence"]["text"] == ESCAPES


def test_a_model_that_cannot_be_downloaded_is_one_line_with_the_mend(shell, write):
    write({"a.md": POOL})
    env = os.environ | {"CITEWELL_MODEL_DIR": "no-models", "HF_HUB_OFFLINE": "1", "HF_HOME": "no-hub"}
    command = [sys.executable, "-m", "citewell", "ask", WHY, "a.md"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (5, "", 1)
    assert "CITEWELL_MODEL_DIR" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([WHY, "missing"], "missing does not exist"),
        ([WHY, "d", "--exclude", "*.md"], "There are no files in d"),
        ([" ", "d"], "QUESTION"),
        (["caf\udce9?", "d"], "QUESTION"),
        ([WHY, "d", "--as-of", "soon"], "--as-of"),
        ([WHY, "d", "--json", "--csv"], "not both"),
    ],
)
def test_bad_arguments_are_named(citewell, write, arguments, cause):
    write({"d/a.md": POOL})
    assert cause in citewell("ask", *arguments).refusal(2)


def test_a_large_folder_is_answered_before_its_vectors_are_in_and_finished_later(citewell, write, endpoint):
    log = "\n\n".join(f"# Visit {n}\n\n" + f"The lift on floor {n} was serviced and passed. " * 20 for n in range(320))
    write({"d/a.md": POOL, "d/log.md": log})

    endpoint.embeddings = lambda request: time.sleep(0.5) or endpoint._usual(request)
    env = endpoint.env("embedding") | {"EMBEDDING_BATCH_SIZE": 4}
    early = citewell("ask", WHY, "d", "--json", **env)
    assert cited(early.json) == ["/a.md"]
    assert "keyword only" in early.json["report"]["warnings"][0]
    assert "--wait" in early.err

    endpoint.embeddings = None
    whole = citewell("ask", WHY, "d", "--json", "--wait", **env)
    assert cited(whole.json) == ["/a.md"]
    assert not whole.json["report"]["warnings"]
    assert "--wait" not in whole.err


def test_long_pdfs_on_other_subjects_are_read_only_when_a_question_needs_them(citewell, write):
    def reports(castellan):
        staff = {"Norvik": "2,365", "Castellan": castellan, "Dunmore": "870"}
        lines = {name: [f"At the end of the year we had {count} employees."] for name, count in staff.items()}
        lines["Dunmore"].append("Norvik was founded in 1921.")
        return {f"d/{n}.pdf": long_report(name, pages=30, lines=lines[name]) for n, name in enumerate(staff)}

    def asked(question, *options):
        result = citewell("ask", question, "d", "--json", *options)
        unread = [one.rpartition(" ")[2] for one in result.json["report"]["warnings"] if "not read" in one]
        assert bool(unread) == ("--wait" in result.err)
        return result.json["answer"].split()[0], unread

    write(reports("5,120"))
    assert asked("How many employees does Norvik have?") == ("2,365", ["2."])
    assert asked("How many employees does Castellan have?") == ("5,120", ["1."])
    # The skim misses the one page that says so.
    assert asked("When was Norvik founded?") == ("1921", [])

    write({"d/1.pdf": reports("6,000")["d/1.pdf"]})
    assert asked("How many employees does Norvik have?") == ("2,365", ["1."])
    assert asked("How many employees does Norvik have?", "--wait") == ("2,365", [])
    assert asked("How many employees does Castellan have?") == ("6,000", [])


def test_as_of_chooses_the_rule_of_that_day(citewell, write):
    rule = "# Travel policy\n\nEffective 1 January {}.\n\nThe daily meal allowance is {} euros."
    write({"d/travel-2022.md": rule.format(2022, 40), "d/travel-2024.md": rule.format(2024, 55)})
    for day, allowance in (("2023-06-01", "40"), ("2024-06-01", "55")):
        assert citewell("ask", "What is the daily meal allowance?", "d", "--as-of", day).out.startswith(allowance)


def test_a_models_sentences_are_listed_by_status(capsys):
    claims = [{"status": status} for status in ("computed", "supported", "unverified", "supported")]
    print_answer({"answer": "Text.", "sources": None, "report": {"claims": claims, "warnings": []}})
    assert capsys.readouterr().out.endswith("Sentences: #1 computed; #2, #4 supported; #3 unverified\n")
