"""Cells that a person sets, and the formulas that follow them."""

import csv
import io

import pytest
from pydantic import TypeAdapter, ValidationError

from citewell.research.modes.table import cells
from citewell.research.modes.table.sheet import Sheet
from citewell.research.plans.columns import Column, Columns
from tests.archives import export, restore
from tests.servers import ON_LOOPBACK, ok, refused, serving
from tests.tables.leases import COLUMNS, LEASES, start, table, values
from tests.watches.watching import NEVER, Watching

END = {"name": "end", "formula": "start + term"}
TWO = {path: LEASES[path] for path in ("/bakery.md", "/kiosk.md")}


def made(collection, columns=(*COLUMNS, END), **fields):
    run = collection.wait(start(collection, list(columns), **fields), 200)
    assert run["status"] == "succeeded", run["error"]
    collection.check_citations(run)
    return run


def cell_of(run, column, row=0):
    return f"/research/{run['id']}/rows/{run['table']['rows'][row]['file_id']}/cells/{column}"


def test_a_correction_holds_in_its_run_its_exports_and_later_runs_until_it_is_taken_back(api):
    leases = api.collection(TWO)
    run = made(leases)
    end = run["table"]["rows"][0]["cells"]["end"]
    assert (end["value"], end["status"], end["text"]) == ("2026-03-04", "computed", "2024-03-04 + 2 years")
    assert [run["sources"][key]["evidence"]["text"][10:16] for key in end["sources"]] == ["starts", "runs f"]

    row = ok(leases.put(cell_of(run, "term"), json={"value": "three years"}))["cells"]
    assert (row["term"]["value"], row["term"]["status"], row["term"]["quotes"]) == ("P3Y", "corrected", [])
    assert row["term"]["corrected_by"] and row["term"]["corrected_at"]
    assert row["end"]["value"] == "2027-03-04"
    assert ok(leases.put(cell_of(run, "rent"), json={"value": 1200}))["cells"]["rent"]["quotes"]
    emptied = ok(leases.put(cell_of(run, "city"), json={"value": None}))
    assert (emptied["cells"]["city"], emptied["emptied"]) == (None, ["city"])

    later = made(leases, [COLUMNS[0], COLUMNS[1], COLUMNS[2], COLUMNS[3] | {"name": "Term"}, END])
    assert "3 years (corrected)" in later["answer"]
    for one in (ok(leases.get(f"/research/{run['id']}")), later):
        assert list(values(one)["/bakery.md"].values()) == [None, 1200, "2024-03-04", "P3Y", "2027-03-04"]
    reply = ok(leases.post(f"/research/{run['id']}/rows", json={"group_by": "city", "sort": "-end"}))
    assert (reply["groups"], reply["unknown"]) == ([{"value": "Leeds", "count": 1}], 1)
    exported = {form: leases.get(f"/research/{run['id']}/export?format={form}") for form in ("csv", "md", "xlsx")}
    line = next(csv.DictReader(io.StringIO(exported["csv"].content.decode("utf-8-sig"))))
    assert (line["term"], line["term status"], line["rent unit"], line["city"]) == ("P3Y", "corrected", "£", "")
    assert ("3 years (corrected)" in exported["md"].text, exported["xlsx"].status_code) == (True, 200)

    term = ok(leases.delete(cell_of(later, "Term")))["cells"]["Term"]
    assert (term["value"], term["quotes"][0]["text"]) == ("P2Y", "The lease runs for two years.")
    leases.add(TWO)
    assert values(made(leases))["/bakery.md"]["city"] is None
    leases.add({"/bakery.md": LEASES["/bakery.md"] + "\nSigned.\n"})
    assert values(made(leases))["/bakery.md"]["city"] == "Leeds"


def test_a_correction_needs_a_value_of_the_type_a_row_and_a_key_that_may_write(api):
    leases = api.collection(TWO)
    run = made(leases)
    for column, body, status, named in [
        ("term", {"value": 2}, 400, "is a duration"),
        ("start", {"value": "2024-02-30"}, 400, "is a date"),
        ("city", {}, 400, "value"),
        ("city", {"value": "x" * 40_000}, 400, "bytes"),
        ("end", {"value": "2030"}, 400, "start + term"),
        ("town", {"value": "York"}, 404, "no column 'town'"),
    ]:
        assert named in refused(leases.put(cell_of(run, column), json=body), status)["message"]
    refused(leases.put(f"/research/{run['id']}/rows/fil_none/cells/city", json={"value": "York"}), 404)
    reader = leases.with_new_key("read", allow_recall=True)
    refused(reader.put(cell_of(made(reader), "city"), json={"value": "York"}), 403)


def test_corrections_obey_principals_travel_in_archives_and_go_with_their_file(serve):
    api = serve()
    leases = api.collection(access_control="principals")
    files = leases.add([{"path": path, "text": TWO["/kiosk.md"], "principals": [path[1:-3]]} for path in TWO])
    run = made(leases, COLUMNS[:1], principals=["bakery"])
    ok(leases.put(cell_of(run, "city"), json={"value": "Secretville"}))
    assert "Secretville" not in str(made(leases, COLUMNS[:1], principals=["kiosk"]))
    assert restore(api, export(api), "replace")["status"] == "completed"
    run = made(leases, COLUMNS[:1], principals=["bakery"])
    assert values(run) == {"/bakery.md": {"city": "Secretville"}}
    ok(leases.delete(f"/files/{files['/bakery.md']['id']}"))
    assert "Secretville" not in str(ok(leases.post(f"/research/{run['id']}/rows", json={})))


def test_a_watchs_runs_keep_a_correction_and_erasing_the_file_takes_it(tmp_path, receiver):
    def holders():
        return [
            path for path in (tmp_path / "blobs").rglob("*") if path.is_file() and b"Secretville" in path.read_bytes()
        ]

    with serving(tmp_path, ON_LOOPBACK) as api:
        leases = api.collection({"/bakery.md": TWO["/bakery.md"]})
        watch = Watching(leases, receiver, when=NEVER, request={"mode": "table", "columns": COLUMNS[:1]})
        first = leases.run(watch.runs()[0]["id"])
        ok(leases.put(cell_of(first, "city"), json={"value": "Secretville"}))
        leases.add({"/kiosk.md": TWO["/kiosk.md"]})
        watch.run()
        later = leases.run(watch.event()["research_id"])
        assert values(made(leases, COLUMNS[:1]))["/bakery.md"] == values(later)["/bakery.md"] == {"city": "Secretville"}
        assert holders()
        erasure = ok(leases.delete(f"/files/{first['table']['rows'][0]['file_id']}", params={"erase": "true"}), 202)
        assert (api.task(erasure["id"])["status"], holders()) == ("completed", [])
        leases.add({"/bakery.md": TWO["/bakery.md"]})
        assert values(made(leases, COLUMNS[:1]))["/bakery.md"] == {"city": "Leeds"}


def test_doubtful_cells_say_so_and_so_does_what_rests_on_them(api, monkeypatch):
    monkeypatch.setattr(cells, "READ_FROM", 1)
    leases = api.collection(TWO)
    run = table(leases, COLUMNS[1:2])
    assert "£300 (doubtful)" in run["answer"]
    ok(leases.put(cell_of(run, "rent"), json={"value": "£1,200"}))
    route = f"/research/{run['id']}/rows"
    reply = ok(leases.post(route, json={"aggregate": {"op": "sum", "column": "rent"}}))
    assert (reply["result"], reply["doubtful"]) == (1500, 1)
    assert [row["path"] for row in ok(leases.post(route, json={"doubtful_only": True}))["items"]] == ["/kiosk.md"]
    assert made(leases)["table"]["rows"][0]["cells"]["end"]["doubtful_inputs"] == ["start", "term"]


def columns_with(formula, **more):
    fee = {"name": "monthly fee", "question": "What is the monthly fee?"}
    return TypeAdapter(Columns).validate_python([*COLUMNS, fee, {"name": "x", "formula": formula, **more}])


@pytest.mark.parametrize(
    ("formula", "value", "unit"),
    [
        ("rent * 12", 14_400, "£"),
        ("(rent + 300) / 2", 750, "£"),
        ("rent × 10%", 120, "£"),
        ("Monthly Fee*12", 60, "$"),
        ("start + term - 90 days", "2025-12-04", None),
        ("(start + term) - start", 730, "days"),
        ("rent + monthly fee", None, None),
        ("rent / (rent - 1200)", None, None),
    ],
)
def test_a_formula_is_worked_out_or_blank(formula, value, unit):
    read = {"rent": (1200, "£"), "start": ("2024-03-04", None), "term": ("P2Y", None), "monthly fee": (5, "$")}
    rest = {"confidence": 0.9, "sources": [], "quotes": []}
    row = {"cells": {name: {"value": own, "unit": unit, **rest} for name, (own, unit) in read.items()}}
    cell = Sheet(columns_with(formula)).settled(row)["cells"]["x"] or {}
    assert (cell.get("value"), cell.get("unit")) == (value, unit)


@pytest.mark.parametrize(
    ("formula", "more", "named"),
    [
        ("start + length", {}, "'length' is no column"),
        ("x + 1", {}, "'x' is no column"),
        ("start + rent", {}, "start is a date, rent is a number"),
        ("city * 2", {}, "only numbers, dates and durations"),
        ("rent ** 2", {}, "cannot be read"),
        ("rent(rent)", {}, "cannot be read"),
        ("rent *", {}, "cannot be read"),
        ("start + term", {"type": "number"}, "gives a date"),
        ("rent", {"question": "What?"}, "not both"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, more, named):
    with pytest.raises(ValidationError, match=named):
        columns_with(formula, **more)


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Which law governs it?", "place"),
        ("What is the governing law?", "place"),
        ("In which country is the supplier based?", "place"),
        ("Who are the parties to the agreement?", "parties"),
        ("What is the effective date?", "date"),
        ("When does it expire?", "date"),
        ("How long does it remain in effect?", "duration"),
        ("What is the term of the lease?", "duration"),
        ("What is the annual fee?", "number"),
        ("Does it renew automatically?", "boolean"),
        ("Is it exclusive or shared?", "text"),
        ("What are the payment terms?", "text"),
        ("What is the reason for the fee?", "text"),
        ("Who signed for the parties?", "text"),
    ],
)
def test_a_column_with_no_type_takes_the_one_that_its_question_asks_for(question, kind):
    assert Column(name="a", question=question).type == kind
