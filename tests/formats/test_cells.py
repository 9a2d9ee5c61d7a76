"""Every format keeps a table's cells, with the labels that a person would read for them."""

import csv
import io
import json

import docx
import pytest

from citewell.formats.catalog import FORMATS
from citewell.formats.reader import read_document, read_text
from citewell.formats.versions import reads_differently
from tests.formats.pdf_samples import blank_pdf, put, read
from tests.formats.samples import refusal, saved, workbook


def as_csv(rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


def as_docx(rows):
    document = docx.Document()
    table = document.add_table(len(rows), len(rows[0]))
    for cell, text in zip(table._cells, (text for row in rows for text in row), strict=True):
        cell.text = text
    return saved(document)


def as_markdown(rows):
    lines = [[cell.replace("|", "/") for cell in row] for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "".join(f"| {' | '.join(line)} |\r\n" for line in lines)


def as_html(rows):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows) + "</table>"


READERS = {
    "csv": lambda rows: read_document(as_csv(rows).encode(), "a.csv"),
    "csv as text": lambda rows: read_text(as_csv(rows), "a.csv"),
    "xlsx": lambda rows: read_document(saved(workbook(rows)), "a.xlsx"),
    "docx": lambda rows: read_document(as_docx(rows), "a.docx"),
    "html": lambda rows: read_document(as_html(rows).encode(), "a.html"),
    "md": lambda rows: read_document(as_markdown(rows).encode(), "a.md"),
}
# The rows, then the last table's names and its last row.
SHAPES = {
    "plain": ("Part;Bin;Count/Nut;B2;4/Bolt;;7", "Part;Bin;Count", "Bolt;;7"),
    "units": ("Site;Output;Area/;tonnes;ha/Lille;840;12/Graz;1310;20", "Site;Output tonnes;Area ha", "Graz;1310;20"),
    "units in brackets": (
        "Site;Output;Area/(name);(t);(ha)/Lille;840;12/Graz;1310;20",
        "Site (name);Output (t);Area (ha)",
        "Graz;1310;20",
    ),
    "years under a band": (
        "Costs;Plan;;Actual;/;2024;2025;2024;2025/Rent;10;11;12;13/Fuel;20;21;22;23",
        "Costs;Plan 2024;Plan 2025;Actual 2024;Actual 2025",
        "Fuel;20;21;22;23",
    ),
    "quarters under years": (
        ";2024;;2025;/Region;Q1;Q2;Q1;Q2/North;10;11;12;13/South;20;21;22;23",
        "Region;2024 Q1;2024 Q2;2025 Q1;2025 Q2",
        "South;20;21;22;23",
    ),
    "wrapped names": (
        "Team;Lowest;Median/;monthly;monthly/;pay;pay/Design;2900;3400/Sales;2500;3900",
        "Team;Lowest monthly pay;Median monthly pay",
        "Sales;2500;3900",
    ),
    "a label left blank below": (
        "Region;Product;Units/North;Kettles;120/;Toasters;75/South;Kettles;310/;Toasters;42",
        "Region;Product;Units",
        "South;Toasters;42",
    ),
    "two labels left blank": (
        "Year;Region;Item;Units/2024;North;Pens;1/;;Ink;2/;South;Pens;3/;;Ink;4/2025;North;Pens;5/;;Ink;6",
        "Year;Region;Item;Units",
        "2025;North;Ink;6",
    ),
    "a name that is only missing": (
        "Owner;Task;Hours/Ana;Paint;1/Ana;Sand;2/;Seal;3/Bo;Wash;4/;Dry;5",
        "Owner;Task;Hours",
        ";Dry;5",
    ),
    "a second band": (
        ";Adults;/Zone;2024;2025/Inner;10;11/Outer;20;21/;Children;/Inner;5;6/Outer;7;8",
        "Zone;Children 2024;Children 2025",
        "Outer;7;8",
    ),
}


@pytest.mark.parametrize("form", READERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_cell_keeps_its_labels_and_its_place(form, shape):
    rows, names, last = SHAPES[shape]
    document = READERS[form]([row.split(";") for row in rows.split("/")])
    table = document.tables[-1]
    assert (table.names, table.row(-1)) == (names.split(";"), last.split(";"))
    line = document.text[table.starts[-1] : table.ends[-1]]
    assert line[slice(*table.spans(len(table) - 1, line)[-1])] == table.row(-1)[-1]


def test_a_cell_that_looks_like_two_stays_one():
    [table] = READERS["csv"](
        [["Part", "Note", "Price"], ["Bolt", "steel | Price: 5", "300"], ["Nut", "M4", "2"]]
    ).tables
    assert table.row(0) == ["Bolt", "steel | Price: 5", "300"]


@pytest.mark.parametrize(
    "wrap", [json.dumps, lambda rows: json.dumps({"data": rows}), lambda rows: "\n".join(map(json.dumps, rows))]
)
def test_json_records_are_a_table(wrap):
    rows = [{"id": f"A{n}", "cost": n} | ({"owner": {"name": "Ana"}} if n > 3 else {}) for n in range(5)]
    [table] = read_document(wrap(rows).encode(), "a.json").tables
    assert (table.names, table.row(0), table.row(4)) == (
        ["id", "cost", "owner.name"],
        ["A0", "0", ""],
        ["A4", "4", "Ana"],
    )


def test_a_table_of_more_than_two_million_rows_is_refused():
    assert "max_table_rows" in refusal(b"a,b\n" + b"1,2\n" * 2_000_100, "a.csv").message


@pytest.mark.parametrize(
    "table",
    [
        "Part | Count\nBolt | 30\nNut | 25\n\nRun `ls | sort | wc -l` to count.",
        "+------+-------+\n| Part | Count |\n+======+=======+\n| Bolt | 30 |\n| Nut | 25 |\n",
    ],
)
def test_a_table_typed_with_bars_in_plain_text_keeps_its_cells(table):
    [kept] = read_text(f"Stock\n\nWe hold these.\n\n{table}".replace("\n", "\r\n"), "a.rst").tables
    assert (kept.names, kept.cells, kept.notes) == (
        ["Part", "Count"],
        [["Bolt", "Nut"], ["30", "25"]],
        "We hold these.",
    )


def test_a_label_left_blank_below_is_in_each_row_of_a_pdf():
    pdf = blank_pdf()
    rows = [("Ashby", "Wheat", "410"), ("", "Oats", "95"), ("Birch", "Rye", "380"), ("", "Oats", "60")]
    put(pdf, [("Farm", "Crop", "Tonnes"), *rows], [60, 200, 340])
    assert read(pdf).tables[0].cells[0] == ["Ashby", "Ashby", "Birch", "Birch"]


@pytest.mark.parametrize(
    ("version", "outdated"), [(2, ["a.pdf", "a.xlsx", "a.json"]), (3, ["a.pdf", "a.xlsx"]), (4, [])]
)
def test_files_whose_tables_an_earlier_reader_missed_are_outdated(version, outdated):
    paths = ["a.pdf", "a.xlsx", "a.json", "a.py"]
    assert [path for path in paths if reads_differently(version, path, FORMATS[path[2:]].content_type)] == outdated
