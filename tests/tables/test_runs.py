"""What a table costs the second time, what its store forgets, and what a short or broken run keeps."""

import csv
import io
import time

import openpyxl
import pytest

from citewell.research.modes.table import planning
from citewell.research.modes.table.reading import readers
from citewell.research.plans import columns as limits
from tests.model_endpoint import Held
from tests.servers import ON_LOOPBACK, ServerProcess, ok, refused, serving
from tests.tables.leases import COLUMNS, LEASES, finished, lease, start, table, values
from tests.waiting import until

CITY, RENT = COLUMNS[:2]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("tables"), ON_LOOPBACK) as api:
        yield api


@pytest.fixture
def read(monkeypatch):
    """The path and column of each cell that is read from now on."""
    cells, read_cell = [], readers.read_cell

    def noted(paper, column):
        cells.append((paper.passages[0].path, column.name))
        return read_cell(paper, column)

    monkeypatch.setattr(readers, "read_cell", noted)
    return cells


def test_a_second_run_reads_only_new_files_new_columns_and_changed_files(own, read, monkeypatch):
    leases = own.collection(LEASES)
    first = values(table(leases, [CITY]))
    read.clear()
    leases.add({"/copy.md": LEASES["/depot.md"], "/kiosk.md": lease("kiosk", "Hull", "£1", "2025", "a day")})
    assert values(table(leases, [CITY])) == first | {"/copy.md": {"city": "York"}, "/kiosk.md": {"city": "Hull"}}
    assert read == [("/kiosk.md", "city")]
    read.clear()
    table(leases, [CITY, RENT])
    assert [name for _, name in read] == ["rent"] * 4
    read.clear()
    monkeypatch.setattr(readers, "METHOD", readers.METHOD + 1)
    table(leases, [CITY])
    assert len(read) == 4


def test_stored_cells_obey_principals_and_go_with_their_file(own, read):
    leases = own.collection(access_control="principals")
    files = leases.add([{"path": path, "text": LEASES[path], "principals": [path[1:-3]]} for path in LEASES])
    assert len(values(table(leases, [CITY], principals=["depot", "kiosk"]))) == 2
    assert values(table(leases, [CITY], principals=["kiosk"])) == {"/kiosk.md": {"city": "Leeds"}}
    ok(leases.delete(f"/files/{files['/depot.md']['id']}"))
    assert values(table(leases, [CITY], principals=["depot"])) == {}
    read.clear()
    leases.add({"/depot.md": LEASES["/depot.md"]}, principals=["depot"])
    table(leases, [CITY], principals=["depot", "kiosk"])
    assert read == [("/depot.md", "city")]


def test_files_are_dealt_to_lanes_and_progress_counts_their_cells(own, monkeypatch, receiver):
    monkeypatch.setattr(planning, "_NEW_CELLS_A_LANE", 1)
    monkeypatch.setattr(readers, "read_cell", lambda paper, column: lanes.add(paper.budget))
    leases, lanes = own.collection(LEASES), set()
    ok(own.post("/webhooks", json={"url": receiver.url, "events": ["research.progress"]}))
    run = table(leases, [CITY])
    assert (list(values(run)), len(lanes)) == (list(LEASES), 4)
    until(lambda: any(event["data"].get("cells_total") == 4 for event in receiver.events(research_id=run["id"])), 10)


def test_too_many_cells_are_refused_before_a_run_starts(own, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 15)
    leases, body = own.collection(LEASES), {"mode": "table", "columns": COLUMNS}
    assert (
        "Narrow the filter"
        in refused(leases.post("/research", json=body, headers={"Idempotency-Key": "k"}), 400)["message"]
    )
    assert len(values(table(leases, COLUMNS, filter={"field": "path", "op": "eq", "value": "/notes.md"}))) == 1


def test_a_documents_text_never_becomes_a_formula(own):
    formulas = {"/a.md": "Owner: =HYPERLINK(A1)", "/b.md": "Owner: @SUM(A1)", "/c.md": "Owner: +1+A1"}
    collection = own.collection(formulas)
    run = table(collection, [{"name": "=owner", "question": "Who is the owner?"}])
    assert [cells["=owner"] for cells in values(run).values()] == [text[7:] for text in formulas.values()]

    def export(form):
        return collection.get(f"/research/{run['id']}/export", params={"format": form}).content

    lines = csv.reader(io.StringIO(export("csv").decode("utf-8-sig")))
    assert not [cell for line in lines for cell in line if cell.startswith(("=", "@", "+"))]
    sheet = openpyxl.load_workbook(io.BytesIO(export("xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet["B"][:2]] == [("=owner", "s"), ("=HYPERLINK(A1)", "s")]


@pytest.mark.slow
def test_a_run_that_is_short_of_time_keeps_its_rows_and_the_next_goes_on(serve, read, monkeypatch):
    leases, read_cell = serve({"CITEWELL_BUDGET_DEEP_SECONDS": 12}).collection(LEASES), readers.read_cell

    def stuck_at_the_kiosk(paper, column):
        while paper.passages[0].path == "/kiosk.md":
            paper.budget.check()
            time.sleep(0.05)
        return read_cell(paper, column)

    monkeypatch.setattr(readers, "read_cell", stuck_at_the_kiosk)
    short = table(leases, [CITY])
    assert (list(values(short)), short["table"]["files_left"]) == (["/bakery.md", "/depot.md"], 2)
    assert not short["report"]["coverage"]["complete"]
    assert "with 2 files left" in short["answer"]
    monkeypatch.setattr(readers, "read_cell", read_cell)
    read.clear()
    assert table(leases, [CITY])["report"]["coverage"]["complete"]
    assert read == [("/kiosk.md", "city"), ("/notes.md", "city")]


@pytest.mark.slow
def test_a_crash_costs_only_the_file_that_was_being_read(tmp_path, endpoint):
    endpoint.default, held = "1 | NOT_STATED", Held()
    endpoint.script(None, None, held)
    with ServerProcess(tmp_path, endpoint.env()) as server:
        leases = server.api.collection(LEASES)
        run_id = start(leases, [CITY])
        assert held.reached.wait(60)
        server.kill()
        server.start()
        assert len(values(finished(leases, run_id))) == 4
    assert len(endpoint.sent()) == 5
