"""The Tables page."""

import csv
import io

import pytest
from playwright.sync_api import expect

from citewell.research.modes.table import cells
from tests.console.browser import PHONE, page_of
from tests.servers import ok
from tests.tables.holding import held_after_first_row
from tests.tables.leases import COLUMNS, LEASES, finished, lease, start, table

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("axe")]


def column(console, number):
    return console.locator(f"tbody tr > :nth-child({number}) > :first-child")


def test_a_table_is_named_watched_sorted_filtered_grouped_checked_and_downloaded(server, open_console):
    collection = server.collection(LEASES)
    console = open_console(server, page_of(collection, "tables"))
    for number, wanted in enumerate([COLUMNS[0], COLUMNS[1], COLUMNS[3]]):
        if number:
            console.press("Add a column")
        expect(console.field("Name").last).to_be_focused()
        for part in ("name", "question", "type"):
            console.keyboard.type(wanted[part])
            console.keyboard.press("Tab")
    console.field("Name").last.fill("city")
    console.press("Build the table")
    expect(console.locator("main").get_by_role("alert")).to_contain_text("city")
    console.audit()
    console.field("Name").last.fill("term")
    with held_after_first_row():
        console.press("Build the table")
        expect(console.get_by_role("grid", name="Rows read so far").locator("tbody tr").first).to_be_visible()
        expect(console.get_by_text("of 12 cells read")).to_be_visible()
        console.audit()
    expect(console.get_by_role("grid", name="Table")).to_be_visible()

    console.press("rent")
    expect(column(console, 3)).to_contain_text(["£300", "£1,200", "£2,500,000", "—"])
    console.keyboard.press("Enter")
    expect(column(console, 3)).to_contain_text(["£2,500,000", "£1,200", "£300", "—"])
    for key in ["ArrowDown", "ArrowRight", "Enter"]:
        console.keyboard.press(key)
    assert "60 months" in console.highlight()[1]
    console.audit()
    console.keyboard.press("Escape")
    expect(console.get_by_role("button", name="60 months")).to_be_focused()

    console.field("Grouping").select_option(label="Group by city")
    expect(console.button("York 1 row")).to_be_visible()
    console.audit()
    console.press("Leeds 2 rows")
    expect(console.get_by_text("2 of 4 rows. 1 more may match").first).to_be_visible()
    console.press("Filter")
    console.dialog.get_by_label("Column", exact=True).select_option(label="term")
    console.field("Value").fill("1")
    console.confirm("Apply")
    expect(column(console, 1)).to_have_text(["bakery.md"])
    rows = list(csv.reader(io.StringIO(console.downloaded("Download CSV").decode("utf-8-sig"))))
    assert len(rows) == 1 + len(LEASES)
    expect(console.locator(".runs a")).to_contain_text(["city, rent, term"])


def test_two_files_stand_side_by_side_with_their_differences_marked_and_html_stays_text(server, open_console):
    name, path = "<b>rent", "/<img src=x>.md"
    twin = lease("shop", "Leeds", "£900", "", "24 months").replace("The lease starts on . ", "")
    collection = server.collection({"/bakery.md": LEASES["/bakery.md"], path: twin})
    run = table(collection, [COLUMNS[0], COLUMNS[1] | {"name": name}, *COLUMNS[2:]])
    console = open_console(server, page_of(collection, f"tables/{run['id']}"))
    expect(console.get_by_role("columnheader")).to_have_text(["Column", path[1:], "bakery.md"])
    expect(console.locator(".verdict")).to_have_text(["Same", "Differs", "Found in only one", "Same"])
    expect(console.locator("tr.differs > *")).to_contain_text([name, "£900", "£1,200"])
    expect(console.locator("main img, main b")).to_have_count(0)
    console.audit()
    console.set_viewport_size(PHONE)
    console.emulate_media(color_scheme="dark")
    console.audit()
    console.get_by_role("button", name="£900").click()
    assert "£900" in console.highlight()[1]


def test_of_many_rows_a_hundred_are_laid_out_and_all_are_sorted_grouped_and_compared(server, open_console):
    """`benchmarks/console.py` times the same at 2,000 rows."""
    texts = [LEASES["/bakery.md"]] * 200 + [LEASES["/kiosk.md"], LEASES["/depot.md"]]
    collection = server.collection({f"/{number:04}.md": text for number, text in enumerate(texts)})
    run = finished(collection, start(collection, COLUMNS))
    console = open_console(server, page_of(collection, f"tables/{run['id']}"), viewport=PHONE)
    names = column(console, 1)
    expect(names).to_have_count(100)
    expect(console.get_by_text("202 rows", exact=True)).to_be_visible()
    console.press("Next")
    expect(names.first).to_have_text("0100.md")
    console.field("Grouping").select_option(label="Group by city")
    expect(console.button("Leeds 201 rows")).to_be_visible()
    console.press("rent")
    expect(names.first).to_have_text("0200.md")
    assert console.overflow() == 0

    console.press("0200.md")
    console.press("0000.md")
    expect(console.locator(".verdict")).to_have_text(["Same", "Differs", "Differs", "Differs"])
    console.press("Remove filter: Two files compared")
    expect(names).to_have_count(100)


def test_doubtful_cells_are_reviewed_from_the_keyboard_and_a_table_keeps_its_filters(server, open_console, monkeypatch):
    monkeypatch.setattr(cells, "READ_FROM", 1)
    collection = server.collection(LEASES)
    run = table(collection, [COLUMNS[3]])
    console = open_console(server, f"{page_of(collection, 'tables')}/{run['id']}")
    console.press("Review 3 doubtful cells")
    review = console.get_by_role("region", name="Review")
    expect(review.locator("mark")).to_have_text("two years")
    console.audit()
    console.keyboard.press("Enter")
    expect(review.locator("mark")).to_have_text("60 months")
    console.keyboard.type("4 years")
    console.keyboard.press("Enter")
    expect(review.locator("mark")).to_have_text("six months")
    console.keyboard.press("PageDown")
    expect(console.button("Review 1 doubtful cell")).to_be_focused()
    expect(column(console, 2)).to_contain_text(["2 years, corrected", "4 years, corrected", "6 months, doubtful", "—"])

    column(console, 2).nth(1).press("F2")
    console.confirm("Take the correction back")
    expect(column(console, 2).nth(1)).to_have_text("60 months, doubtful")
    console.press("Filter")
    console.field("Value").fill("3")
    console.confirm("Apply")
    expect(column(console, 1)).to_have_text(["depot.md"])
    console.reload()
    expect(column(console, 1)).to_have_text(["depot.md"])

    console.get_by_text("Change the columns").click()
    console.field("Only files whose path starts with").fill("/absent")
    console.press("Build the table")
    expect(console.locator("main").get_by_role("alert")).to_contain_text("No file has a path that starts with /absent")


def test_the_table_behind_an_answer_can_be_opened_and_a_watch_takes_columns(server, open_console):
    collection = server.collection(LEASES)
    console = open_console(server, page_of(collection, "ask"))
    console.ask("What is the total rent across all the leases?", "Auto")
    console.get_by_role("link", name="Open the table").click()
    expect(column(console, 2)).to_contain_text(["£1,200", "£2,500,000", "£300"])
    expect(console.locator(".short")).to_contain_text("£2,501,500")
    console.audit()

    console = open_console(server, page_of(collection, "watches"))
    console.press("New watch")
    console.field("Name").first.fill("Rents")
    console.field("Mode").select_option("table")
    console.field("Name").last.fill("rent")
    console.field("Question").last.fill("How much is the rent?")
    console.audit()
    console.confirm("Create")
    [watch] = ok(collection.get("/watches"))["items"]
    assert [column["name"] for column in watch["request"]["columns"]] == ["rent"]
