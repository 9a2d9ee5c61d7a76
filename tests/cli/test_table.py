import copy
import csv
import io
import json
import pickle

import openpyxl
import pytest

from citewell import CitewellError
from tests.cli.documents import has_controls
from tests.client.clients import client_of
from tests.tables.leases import COLUMNS, LEASES

ASKED = [
    f"--column={column['name']}{'' if column['type'] == 'text' else ':' + column['type']}={column['question']}"
    for column in COLUMNS
]


@pytest.fixture(scope="module")
def leases(api):
    return api.collection(LEASES).full_name


def lines(result):
    assert result.code == 0, result.err
    return [" ".join(line.split()) for line in result.out.splitlines()]


def test_a_collection_is_shown_as_rows_and_computed_over(citewell, connected, leases):
    assert lines(citewell("table", leases, *ASKED, "--sort", "-term")) == [
        "file city rent start term",
        "depot.md York £2,500,000 2023-11-01 60 months",
        "bakery.md Leeds £1,200 2024-03-04 2 years",
        "kiosk.md Leeds £300 2025-01-15 6 months",
        "notes.md - - - -",
    ]
    longer = citewell("table", leases, *ASKED, "--where", "term >= 2 years", "--where", "start=2024", "--quotes")
    assert [line.split()[0] for line in lines(longer)[:3] if line] == ["file", "bakery.md"]
    assert "The lease runs for two years." in longer.out
    assert "1 of 4 rows matches." in longer.err
    assert "blank: 1 row, not counted" in longer.err
    assert lines(citewell("table", leases, *ASKED, "--group-by", "city")) == ["city files", "Leeds 2", "York 1"]


def test_exports_hold_the_rows_that_were_asked_for(citewell, connected, leases, write):
    write({"columns.json": json.dumps(COLUMNS).encode("utf-16")})
    command = ("table", leases, "--columns", "columns.json", "--sort", "-rent", "--limit", 1)
    [row] = csv.DictReader(io.StringIO(citewell(*command, "--csv").out.removeprefix("\ufeff")))
    assert (row["path"], row["rent"]) == ("/depot.md", "2500000")
    assert citewell(*command, "--xlsx", "rent.xlsx").code == 0
    assert [row[0] for row in openpyxl.load_workbook("rent.xlsx").active.values] == ["path", "/depot.md"]
    run = citewell(*command, "--json").json
    assert ([row["path"] for row in run["table"]["rows"]], run["total"], run["unknown"]) == (["/depot.md"], 3, 1)


def test_two_files_on_this_machine_are_compared_side_by_side(citewell, write):
    write({"old.md": LEASES["/bakery.md"].replace("rent is", "rent \x1b[2J is"), "new.md": LEASES["/kiosk.md"]})
    write(
        {
            "new.md": LEASES["/kiosk.md"]
            .replace("six months", "24 months")
            .replace("The lease starts on 2025-01-15.", "")
        }
    )
    compared = citewell("table", "old.md", "new.md", *ASKED)
    assert lines(compared)[:5] == [
        "new.md old.md",
        "city Leeds Leeds",
        "≠ rent £300 £1,200",
        "? start - 2024-03-04",
        "term 24 months 2 years",
    ]
    assert "The rent is £300 a year." in compared.out
    assert not has_controls(compared.out)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ([], "--column"),
        (["--column", "law"], "NAME=QUESTION"),
        (["--column", "law:money=How much?"], "'law': type"),
        (["--column", "cause:choice=Why?"], "'cause': options"),
        ([*ASKED, ASKED[0]], "named 'city'"),
        ([*ASKED, "--where", "term>long"], "'term' is a duration"),
        ([*ASKED, "--where", "town=York"], "no column 'town'"),
        ([*ASKED, "--sort", "-town"], "no column 'town'"),
        (["--column", "cause:choice(a, b)=Why?", "--where", "cause=c"], "one of a, b"),
        (["--columns", "absent.json"], "absent.json"),
        ([*ASKED, "--csv", "--json"], "Choose one"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_read(citewell, tmp_path, options, named):
    assert named in citewell("table", ".", *options).refusal(2)
    assert not (tmp_path / "cache").exists()


def test_what_the_client_waits_for_can_be_exported_and_is_still_plain_data(api, leases):
    research = client_of(api).collection(leases).table(COLUMNS)
    run = research.wait()
    assert run.table.rows[0].cells["term"].value == "P2Y"
    assert run.export("csv") == research.export("csv")
    assert run.export("xlsx").startswith(b"PK")
    assert [row.path for row in run.rows(sort="-term", limit=1).items] == ["/depot.md"]
    assert run == research.get() == pickle.loads(pickle.dumps(run)) == copy.deepcopy(run)
    with pytest.raises(CitewellError, match=run.id):
        copy.deepcopy(run).export()


def test_a_cell_is_set_and_unset_and_a_formula_follows(citewell, connected, api):
    command = ("table", api.collection({"/kiosk.md": LEASES["/kiosk.md"]}).full_name, *ASKED[2:])
    command += ("--column", "end==start + term")
    assert lines(citewell(*command, "--set", "kiosk.md:term=1 year"))[1].endswith("1 year (corrected) 2026-01-15")
    assert lines(citewell(*command, "--unset", "kiosk.md:term"))[1].endswith("6 months 2025-07-15")
    assert "No rows have the file shop.md" in citewell(*command, "--set", "shop.md:term=1 year").err
