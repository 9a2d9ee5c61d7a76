"""Computed answers and a file's own tables, through the public routes. These also run against the deployed stack."""

import csv
import io

import anyio
import openpyxl
import pytest

from tests.api.test_mcp import called, connected
from tests.servers import ok, refused

ORDERS = """Order,Region,Day,Amount,Note
A1,North,2025-01-13,$10.10,=1+1
A2,North,2025-02-02,$20.20,steel | Amount: 5
A3,South,2024-02-03,$5.00,
A4,North,2025-03-01,,
Total,,,$35.30,
"""
FEES = "Client,Fee,Currency\nAlder,10,EUR\nBirch,20,USD\nCobalt,5,EUR\n"
NORTH = "What is the total amount in the North?"


def with_sheets(api, **fields):
    collection = api.collection(**({"access_control": "principals"} if fields else {}))
    for path, text in {"/orders.csv": ORDERS, "/fees.csv": FEES}.items():
        ok(collection.upload(path, text.encode(), **fields))
    collection.settle()
    return collection


@pytest.fixture(scope="module")
def sheets(api):
    return with_sheets(api)


@pytest.fixture(scope="module")
def routes(sheets):
    return {file["path"]: f"/files/{file['id']}" for file in ok(sheets.get("/files"))["items"]}


def test_an_answer_leads_with_its_value_and_cites_each_input(sheets):
    run = sheets.research(NORTH)
    computed = run["report"]["computed"]
    assert run["answer"].startswith("$30.30 [[SRC:")
    assert "1 row was left out" in run["answer"]
    assert computed | {"sources": None} == {
        "value": 30.3,
        "unit": "$",
        "working": "sum of Amount where Region is North: 2 of 4 rows of /orders.csv",
        "sources": None,
        "rows": {"used": 2, "total": 4, "unknown": 1},
        "groups": None,
    }
    assert [run["sources"][key]["evidence"]["text"][:9] for key in computed["sources"]] == ["Order: A1", "Order: A2"]
    assert (run["report"]["short_answer"], run["report"]["outcome"]) == (None, "answered")


def test_answer_gives_a_breakdown_and_a_look_up(sheets):
    groups = ok(sheets.post("/answer", json={"query": "Total amount by region"}))["report"]["computed"]["groups"]
    assert groups == [{"label": "North", "value": 30.3}, {"label": "South", "value": 5}]
    report = ok(sheets.post("/answer", json={"query": "Which region is order A3 from?"}))["report"]
    assert (report["short_answer"]["text"], report["computed"]) == ("South", None)


@pytest.mark.parametrize(
    ("question", "cause"), [("How many orders went by air?", "“air”"), ("What is the total fee?", "different units")]
)
def test_what_cannot_be_worked_out_is_unable_with_its_cause(sheets, question, cause):
    run = sheets.research(question)
    assert (run["report"]["outcome"], run["report"]["computed"]) == ("unable", None)
    assert cause in run["answer"]


def test_the_export_has_every_row_used(sheets, routes):
    route = f"/research/{sheets.research(NORTH)['id']}/export"
    lines = list(csv.reader(io.StringIO(sheets.get(route, params={"format": "csv"}).content.decode("utf-8-sig"))))
    assert [(line[0], line[4]) for line in lines] == [("Order", "Note"), ("A1", "'=1+1"), ("A2", "steel | Amount: 5")]
    sheet = openpyxl.load_workbook(io.BytesIO(sheets.get(route, params={"format": "xlsx"}).content)).active
    assert ([cell.value for cell in sheet["D"]], sheet["E2"].data_type) == (["Amount", 10.1, 20.2], "s")
    [used], text = (
        ok(sheets.get(route, params={"format": "json"}))["rows_used"],
        sheets.get(f"{routes['/orders.csv']}/text").text,
    )
    assert [text[row["char_start"] : row["char_end"]][:9] for row in used["rows"]] == ["Order: A1", "Order: A2"]
    assert "| steel \\| Amount: 5 |" in sheets.get(route).text


def test_no_rows_are_exported_from_a_file_that_is_hidden_or_has_changed(api):
    collection = with_sheets(api, principals='["sales"]')
    reader = collection.with_new_key(allowed_collections=[collection.full_name], allowed_principals=["sales"])
    route = f"/research/{reader.research(NORTH, principals=['sales'])['id']}/export?format=csv"
    assert "A2" in reader.get(route).text
    file = ok(reader.get("/files", params={"path_prefix": "/orders", "principals": "sales"}))["items"][0]
    ok(collection.patch(f"/files/{file['id']}", json={"principals": ["board"]}))
    assert reader.get(route).status_code >= 400
    refused(reader.get(f"/files/{file['id']}/tables", params={"principals": "sales"}), 404)
    ok(collection.upload("/orders.csv", ORDERS.replace("A2", "B2").encode(), principals='["sales"]'))
    collection.settle()
    refused(collection.get(route), 409, "file_changed")


def test_a_file_lists_its_tables(sheets, routes):
    [table] = ok(sheets.get(f"{routes['/orders.csv']}/tables"))["items"]
    assert (table["number"], table["rows"], table["page"]) == (1, 5, None)
    assert [tuple(column.values()) for column in table["columns"][2:4]] == [
        ("Day", "date", None),
        ("Amount", "number", "$"),
    ]
    refused(sheets.post(f"{routes['/orders.csv']}/tables/2/rows"), 404)


def test_rows_are_filtered_and_added_up_and_each_cell_has_its_offsets(sheets, routes):
    route, text = f"{routes['/orders.csv']}/tables/1/rows", sheets.get(f"{routes['/orders.csv']}/text").text
    body = {"aggregate": {"op": "sum", "column": "Amount"}, "group_by": "Region", "sort": "-Amount"}
    reply = ok(sheets.post(route, json=body))
    assert (reply["result"], reply["result_unit"], reply["total"], reply["unknown"]) == (35.3, "$", 3, 1)
    assert [(group["value"], group["result"]) for group in reply["groups"]] == [("North", 30.3), ("South", 5)]
    cells = reply["items"][0]["cells"]
    places = [cell["quotes"][0]["location"] for cell in cells.values()]
    assert [text[at["char_start"] : at["char_end"]] for at in places] == ORDERS.splitlines()[2].split(",")
    recent = {"filter": {"field": "cells.Day", "op": "gte", "value": "2025"}, "aggregate": {"op": "count"}}
    assert ok(sheets.post(route, json=recent))["result"] == 3
    refused(sheets.post(route, json={"aggregate": {"op": "mean", "column": "Region"}}), 400)


def test_amounts_in_different_units_are_added_only_apart(sheets, routes):
    route, body = f"{routes['/fees.csv']}/tables/1/rows", {"aggregate": {"op": "sum", "column": "Fee"}}
    refused(sheets.post(route, json=body), 400, "mixed_units")
    reply = ok(sheets.post(route, json=body | {"group_by": "Currency", "sort": "Fee"}))
    assert (reply["result"], [(one["result"], one["result_unit"]) for one in reply["groups"]]) == (
        None,
        [(15, "€"), (20, "$")],
    )
    assert [row["cells"]["Fee"]["value"] for row in reply["items"]] == [20, 5, 10]


def test_an_assistant_can_add_up_a_table(sheets):
    async def session():
        async with connected(sheets.root) as client:
            asked = {"file": "/orders.csv", "aggregate": {"op": "median", "column": "Amount"}}
            return await called(client, "query_table", collection=sheets.full_name, **asked)

    assert anyio.run(session)["rows"]["result"] == 10.1
