"""In a PDF's table a value is under its own column's name, or under none."""

import pypdfium2
import pytest

from citewell.formats.reader import read_document
from tests.formats.pdf_samples import blank_pdf, put, read
from tests.formats.samples import passage_with, saved

ASSETS = [
    ("Asset", "Holder", "Cost", "Remark"),
    ("Pump A", "Ines", "1,200", "Spare"),
    ("Pump B", "", "85", ""),
    ("Valve C", "Karl", "", "Lost in transit"),
    ("Hose D", "", "310", "Worn"),
]
STORES = [("North", "4", "1", "31", "2", "", "33"), ("South", "7", "", "52", "9", "3", "58")]


def named(header, *rows):
    return [" | ".join(f"{name}: {cell}" for name, cell in zip(header, row, strict=True) if cell) for row in rows]


def rows_in(pdf):
    return read(pdf).text.splitlines()


@pytest.mark.parametrize("borders", ["ALL", "NONE", "HORIZONTAL_LINES"])
def test_empty_cells_and_figures_at_the_right_keep_their_columns(borders):
    pdf = blank_pdf()
    with pdf.table(ASSETS, borders_layout=borders, text_align=("LEFT", "CENTER", "RIGHT", "LEFT")):
        pass
    assert rows_in(pdf)[1:] == named(*ASSETS)


def test_a_figure_that_touches_the_next_cell_is_parted_from_it_without_rules():
    pdf = blank_pdf()
    put(pdf, ASSETS[:1], (50, 130, 210, 292))
    put(pdf, ASSETS[1:], (50, 130, 290, 292), top=116, right={2})
    assert rows_in(pdf)[1:] == named(*ASSETS)


def test_the_order_of_drawing_does_not_matter():
    pdf = blank_pdf()
    for column in (3, 0, 2, 1):
        put(pdf, [[row[column]] for row in ASSETS], [50 + 100 * column])
    assert rows_in(pdf)[1:] == named(*ASSETS)


@pytest.mark.parametrize(("drawn", "shown"), [(0, 90), (0, 180), (90, 90), (90, 0), (270, 0)])
def test_a_turned_page_reads_as_if_it_were_upright(drawn, shown):
    pdf = blank_pdf()
    with pdf.rotation(drawn, 300, 300):
        put(pdf, ASSETS, (100, 180, 260, 340))
    turned = pypdfium2.PdfDocument(bytes(pdf.output()))
    turned[0].set_rotation(shown)
    assert read_document(saved(turned), "a.pdf").text.splitlines()[1:] == named(*ASSETS)


@pytest.mark.parametrize("place", ["centred", "at the left", "underlined"])
def test_a_name_above_several_columns_is_part_of_each_of_theirs(place):
    pdf, xs = blank_pdf(), (50, 180, 240, 300, 380, 440, 500)
    put(pdf, [("Fiscal 2024", "Fiscal 2023")], (200, 400) if place != "at the left" else (145, 345), style="B")
    for start in (140, 340) if place == "underlined" else ():
        pdf.line(start, 104, start + 165, 104)
    put(pdf, [("", *["Opened", "Closed", "Total"] * 2)], xs, top=116, style="B", right=range(1, 7))
    put(pdf, STORES, xs, top=132, right=range(1, 7))
    assert rows_in(pdf)[-1] == (
        "South | Fiscal 2024 Opened: 7 | Fiscal 2024 Total: 52 | "
        "Fiscal 2023 Opened: 9 | Fiscal 2023 Closed: 3 | Fiscal 2023 Total: 58"
    )


def test_columns_that_share_a_name_with_nothing_to_tell_them_apart_have_none():
    pdf = blank_pdf()
    put(
        pdf,
        [("Region", "Total", "Share", "Total"), ("North", "4", "1", "31"), ("South", "7", "2", "52")],
        (50, 150, 250, 350),
    )
    assert rows_in(pdf)[-1] == "Region: South | 7 | Share: 2 | 52"


def test_a_statements_rows_have_their_labels_signs_and_heading():
    pdf, xs, figures = blank_pdf(), (50, 300, 380, 383, 400, 480, 483), {2, 5}
    put(pdf, [["Statement of Cash Flows"]], [50], top=70, style="B")
    put(pdf, [("(In millions)", "", "2022", "", "", "2021")], xs, style="B", right=figures)
    put(pdf, [("Net income", "$", "5,363", "", "$", "(869", ")"), ["Changes in assets:"]], xs, top=116, right=figures)
    put(pdf, [("Inventories", "", "(509)", "", "", "57")], (60, *xs[1:]), top=148, right=figures)
    wrapped = [
        ["Cash provided by operating activities, net of"],
        ("the effect of acquisitions", "", "23.1", "%", "", "7", "%"),
    ]
    put(pdf, wrapped, xs, top=164, step=12, right=figures)
    document = read(pdf)
    assert document.text.splitlines()[3:] == [
        "Net income | 2022: $5,363 | 2021: $(869)",
        "Changes in assets: Inventories | 2022: (509) | 2021: 57",
        "Cash provided by operating activities, net of the effect of acquisitions | 2022: 23.1% | 2021: 7%",
    ]
    passage = passage_with(document, "Inventories")
    assert (passage.heading, passage.columns) == ("Statement of Cash Flows", "(In millions)")


def test_a_merged_cell_is_in_each_row_and_column_that_it_covers():
    pdf = blank_pdf()
    with pdf.table(text_align="CENTER") as table:
        table.row(["Team", "System", "January", "February"])
        row = table.row()
        row.cell("Core", rowspan=2)
        row.cell("Database")
        row.cell("Selim", colspan=2)
        table.row(["Network", "Bo", "Cy"])
        table.row(["Edge", "Mail", "Di", "Eve"])
    assert rows_in(pdf)[1:3] == [
        "Team: Core | System: Database | January: Selim | February: Selim",
        "Team: Core | System: Network | January: Bo | February: Cy",
    ]


def test_a_form_of_labels_and_values_has_no_header():
    pdf = blank_pdf()
    put(pdf, [("Project name", "Heron"), ("Sponsor", "Ines Moura"), ("Budget", "5000"), ("Staff", "12")], (50, 200))
    assert rows_in(pdf) == ["Project name | Heron", "Sponsor | Ines Moura", "Budget | 5000", "Staff | 12"]


def test_a_header_of_numbers_names_its_columns():
    pdf = blank_pdf()
    put(
        pdf,
        [("Weight (kg)", "1", "5", "10"), ("Zone A", "4", "7", "11"), ("Zone B", "6", "9", "14")],
        (50, 150, 200, 250),
    )
    assert rows_in(pdf)[-1].endswith("Zone B | 1: 6 | 5: 9 | 10: 14")


@pytest.mark.parametrize(("x", "top"), [(50, 164), (330, 100)], ids=["below", "beside"])
def test_a_second_table_has_its_own_names(x, top):
    pdf = blank_pdf()
    systems = [("System", "Owner", "Tier"), ("Mail", "Ana", "Gold"), ("Wiki", "Bo", "Tin")]
    suppliers = [("Supplier", "Contact", "City"), ("Tallow", "Mina", "Cork"), ("Brisk", "Ola", "Oslo")]
    for rows, left, y in ((systems, 50, 100), (suppliers, x, top)):
        put(pdf, rows[:1], (left, left + 70, left + 140), y, style="B")
        put(pdf, rows[1:], (left, left + 70, left + 140), y + 16)
    assert set(rows_in(pdf)) >= {*named(*systems), *named(*suppliers)}


def test_rows_stand_under_their_sections():
    pdf = blank_pdf()
    put(pdf, [("Cost", "Plan", "Actual")], (50, 200, 260), top=84, style="B")
    put(pdf, [["Graz"], ("Rent", "210", "220"), ["Vienna"], ("Rent", "300", "330")], (50, 200, 260))
    assert passage_with(read(pdf), "Actual: 330").heading == "Vienna"


def test_a_row_with_empty_cells_is_not_the_header_of_a_tables_next_page():
    pdf, xs = blank_pdf(), (50, 130, 210, 290)
    put(pdf, ASSETS, xs, top=700)
    pdf.add_page()
    put(pdf, [("Tap E", "Mina", "", "New"), *ASSETS[1:3]], xs)
    assert rows_in(pdf)[-3:] == named(ASSETS[0], ("Tap E", "Mina", "", "New"), *ASSETS[1:3])


def test_a_row_that_a_page_break_cuts_is_whole():
    pdf, xs = blank_pdf(), (50, 130, 210, 290)
    put(pdf, ASSETS[:4], xs, top=700)
    pdf.add_page()
    put(pdf, [("", "", "", "near Graz"), ASSETS[4], ASSETS[1]], xs)
    assert rows_in(pdf)[3:6:2] == named(ASSETS[0], ("Valve C", "Karl", "", "Lost in transit near Graz"), ASSETS[4])
