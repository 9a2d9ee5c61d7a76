"""Table runs through the public routes. These also run against the deployed stack."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest

from tests.servers import ok, refused
from tests.tables.leases import COLUMNS, LEASES, table, values


@pytest.fixture(scope="module")
def leases(api):
    return api.collection(LEASES)


@pytest.fixture(scope="module")
def run(leases):
    return table(leases, COLUMNS)


def rows(collection, run, **body):
    return ok(collection.post(f"/research/{run['id']}/rows", json=body))


def names(reply):
    return [row["path"][1:-3] for row in reply["items"]]


def cell(field, op, value):
    return {"field": f"cells.{field}", "op": op, "value": value}


def test_a_table_has_a_row_for_each_file_and_a_quote_for_each_cell(leases, run):
    assert values(run) == {
        "/bakery.md": {"city": "Leeds", "rent": 1200, "start": "2024-03-04", "term": "P2Y"},
        "/depot.md": {"city": "York", "rent": 2_500_000, "start": "2023-11-01", "term": "P60M"},
        "/kiosk.md": {"city": "Leeds", "rent": 300, "start": "2025-01-15", "term": "P6M"},
        "/notes.md": {"city": None, "rent": None, "start": None, "term": None},
    }
    rent = run["table"]["rows"][1]["cells"]["rent"]
    assert (rent["text"], rent["unit"]) == ("£2.5 million", "£")
    assert run["answer"].startswith("4 rows and 4 columns. 12 of 16 cells filled.")
    assert f"| £2,500,000 [{rent['sources'][0]}] |" in run["answer"]
    assert run["report"]["coverage"].items() >= {"complete": True, "files_matched": 4, "method": "all"}.items()
    assert (run["usage"]["credits"], run["report"]["confidence"]) == (4, None)
    assert run["request"] == {"mode": "table", "columns": COLUMNS}
    assert ok(leases.get("/research"))["items"][-1]["query"] == ""


def test_other_runs_have_no_table(leases):
    run = leases.research("What is the rent of the kiosk?")
    assert run["table"] is None
    assert "no table" in refused(leases.post(f"/research/{run['id']}/rows", json={}), 400)["message"]
    assert "xlsx" in refused(leases.get(f"/research/{run['id']}/export", params={"format": "xlsx"}), 400)["message"]


def test_answer_gives_a_table_too_and_may_leave_out_its_sources(leases, run):
    reply = ok(leases.post("/answer", json={"mode": "table", "columns": COLUMNS, "return_sources": False}))
    assert (values(reply), reply["sources"]) == (values(run), None)
    assert "SRC" not in reply["answer"] + str(reply["table"])


def test_a_filter_or_a_query_chooses_the_rows(leases):
    only = {"field": "path", "op": "eq", "value": "/kiosk.md"}
    assert list(values(table(leases, COLUMNS, filter=only))) == ["/kiosk.md"]
    listed = leases.research("Which files mention Leeds?", mode="recall")
    chosen = table(leases, COLUMNS, query="Which files mention Leeds?")
    assert set(values(chosen)) == {source["path"] for source in listed["sources"].values() if source["is_cited"]}
    nothing = table(leases, COLUMNS, filter=only | {"value": "/absent.md"})
    assert (nothing["table"]["rows"], nothing["sources"]) == ([], {})
    assert nothing["answer"].startswith("Not found")
    assert rows(leases, nothing)["total"] == 0


@pytest.mark.parametrize(
    ("body", "listed", "unknown"),
    [
        ({}, "bakery depot kiosk notes", 0),
        ({"filter": cell("city", "eq", "LEEDS")}, "bakery kiosk", 1),
        ({"filter": {"not": cell("city", "eq", "Leeds")}}, "depot", 1),
        ({"filter": cell("term", "gt", "P2Y")}, "depot", 1),
        ({"filter": cell("term", "eq", "P24M")}, "bakery", 1),
        ({"filter": cell("start", "gte", "2024")}, "bakery kiosk", 1),
        ({"filter": cell("rent", "exists", False)}, "notes", 0),
        ({"filter": {"and": [cell("rent", "lt", 1000), {"field": "path", "op": "prefix", "value": "/k"}]}}, "kiosk", 0),
        ({"sort": "-rent"}, "depot bakery kiosk", 1),
        ({"sort": "term", "keep_unknown": True}, "kiosk bakery depot notes", 1),
        ({"sort": "-path"}, "notes kiosk depot bakery", 0),
    ],
)
def test_rows_are_filtered_and_sorted_by_type_and_the_unknown_are_counted(leases, run, body, listed, unknown):
    reply = rows(leases, run, **body)
    assert (names(reply), reply["unknown"]) == (listed.split(), unknown)


def test_rows_are_grouped_and_paged_and_carry_their_quotes(leases, run):
    first = rows(leases, run, group_by="city", sort="-term", limit=2)
    assert first["groups"] == [{"value": "Leeds", "count": 2}, {"value": "York", "count": 1}]
    assert (names(first), first["total"], first["unknown"], first["complete"]) == (["depot", "bakery"], 3, 1, True)
    last = rows(leases, run, group_by="city", sort="-term", limit=2, cursor=first["next_cursor"])
    assert (names(last), last["next_cursor"]) == (["kiosk"], None)
    term = last["items"][0]["cells"]["term"]
    assert term["quotes"] == [run["sources"][key]["evidence"] for key in term["sources"]]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"filter": cell("term", "gt", 2)}, "'term' is a duration"),
        ({"filter": cell("rent", "gt", "many")}, "'rent' is a number"),
        ({"filter": cell("rent", "prefix", 1)}, "'rent' is a number"),
        ({"filter": {"not": cell("start", "in", ["2024-02-30"])}}, "'start' is a date"),
        ({"filter": cell("town", "eq", "York")}, "no column 'town'"),
        ({"filter": {"field": "city", "op": "eq", "value": "York"}}, "cells.city"),
        ({"sort": "-town"}, "no column 'town'"),
        ({"group_by": "town"}, "no column 'town'"),
        ({"cursor": "MTp4"}, "cursor"),
    ],
)
def test_a_bad_request_for_rows_names_the_column(leases, run, body, named):
    assert named in refused(leases.post(f"/research/{run['id']}/rows", json=body), 400)["message"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"columns": [COLUMNS[0] | {"type": "money"}]}, "'city': type"),
        ({"columns": [COLUMNS[0] | {"type": "choice"}]}, "'city': options"),
        ({"columns": [COLUMNS[0] | {"type": "choice", "options": []}]}, "'city': options"),
        ({"columns": [COLUMNS[0] | {"options": ["a"]}]}, "'city': options"),
        ({"columns": [COLUMNS[0] | {"question": " "}]}, "'city': question"),
        ({"columns": [COLUMNS[0], COLUMNS[1] | {"name": "city"}]}, "named 'city'"),
        ({"columns": [COLUMNS[0] | {"name": f"c{n}"} for n in range(31)]}, "30"),
        ({"columns": []}, "columns"),
        ({}, "columns"),
        ({"columns": COLUMNS, "mode": "recall", "query": "Leases"}, "columns"),
        ({"mode": "standard"}, "query"),
    ],
)
def test_bad_columns_are_refused_by_name(leases, fields, named):
    assert named in refused(leases.post("/answer", json={"mode": "table"} | fields), 400, "invalid_request")["message"]


def test_a_table_needs_the_permission_that_recall_needs(leases):
    body = {"mode": "table", "columns": COLUMNS}
    assert "allow_recall" in refused(leases.with_new_key("read").post("/answer", json=body), 403)["message"]
    ok(leases.with_new_key("read", allow_recall=True).post("/answer", json=body))


def test_exports_have_typed_cells_and_their_quotes(leases, run):
    def export(form):
        reply = leases.get(f"/research/{run['id']}/export", params={"format": form})
        assert reply.status_code == 200
        return reply

    bakery, *_, notes = csv.DictReader(io.StringIO(export("csv").content.decode("utf-8-sig")))
    assert [bakery[name] for name in ("path", "rent", "rent unit", "start", "term")] == [
        *("/bakery.md", "1200", "£", "2024-03-04", "P2Y")
    ]
    assert (bakery["term quote"], notes["term"]) == ("The lease runs for two years.", "")

    header, bakery, *_ = openpyxl.load_workbook(io.BytesIO(export("xlsx").content)).active.values
    bakery = dict(zip(header, bakery, strict=True))
    assert (bakery["rent"], bakery["start"]) == (1200, datetime.fromisoformat("2024-03-04"))
    assert (bakery["term"], bakery["term unit"]) == (24, "months")

    assert "| 2 years[^4] |" in export("md").text
    assert "[^4]: /bakery.md: “The lease runs for two years.”" in export("md").text
    assert export("json").json()["table"]["rows"] == rows(leases, run)["items"]


def test_booleans_choices_and_lists_are_read_too_in_more_than_one_lane(api):
    report = (
        "# Outage {}\n\nThe TLS certificate had expired. No data was lost.\n\n## Actions\n\n- [x] Renew\n- [ ] Alert\n"
    )
    columns = [
        {"name": "lost", "type": "boolean", "question": "Was any data lost?"},
        {
            "name": "cause",
            "type": "choice",
            "question": "What was the cause?",
            "options": ["expired certificate", "disk full"],
        },
        {"name": "open", "type": "list", "question": "Which actions are still open?"},
    ]
    run = table(api.collection({f"/{number}.md": report.format(number) for number in range(9)}), columns)
    assert list(values(run).values()) == [{"lost": False, "cause": "expired certificate", "open": ["Alert"]}] * 9


@pytest.mark.parametrize(
    ("op", "column", "result"),
    [("sum", "rent", 2_501_500), ("distinct", "city", 2), ("min", "start", "2023-11-01"), ("mean", "term", "P30M")],
)
def test_a_runs_rows_have_an_aggregate(leases, run, op, column, result):
    reply = rows(leases, run, aggregate={"op": op, "column": column})
    assert (reply["result"], reply["unknown"]) == (result, 1)
