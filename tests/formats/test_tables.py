import datetime
import io

import pytest
import xlsxwriter
from openpyxl.comments import Comment

from citewell.formats.reader import read_document
from citewell.formats.sheets.marks import UNSAVED
from tests.formats.samples import lines, opendocument, passage_with, quotes, saved, with_part, workbook

ROW = "Name: Zoë | City: Köln | Cost: 20,5"


@pytest.mark.parametrize(
    "text",
    [
        'Name,City,Cost\nBo,Oslo,1\nZoë,Köln,"20,5"\n',
        'Name, City, Cost\r\nBo, Oslo, 1\r\nZoë, Köln, "20,5"',
        "Name;City;Cost\rBo;Oslo;1,5\rZoë;Köln;20,5\r",
        "Name\tCity\tCost\nBo\tOslo\t1\nZoë\tKöln\t20,5\n",
        "Name|City|Cost\nBo|Oslo|1\nZoë|Köln|20,5\n",
        "```csv\nName;City;Cost\nZoë;Köln;20,5\n```\n",
        "sep=;\nName;City;Cost\nZoë;Köln;20,5\n",
        "Costs, by city\nMade by:;Ana\n\nName;City;Cost\nBo;Oslo;1\nZoë;Köln;20,5\n",
        "Costs;;;\n;;;\nName;City;Cost;\n;;;\nBo;Oslo;1;\n\n\nZoë;Köln;20,5;\n;;;\n",
        ";Name;City;Cost\n;Bo;Oslo;1\n;Zoë;Köln;20,5\n",
        "Part;Count\nBolt;3\nNut;4\n\nName;City;Cost\nZoë;Köln;20,5\n",
        "Name;City;Cost\nBo;Oslo;1\n\nAl;Rome;n/a\nZoë;Köln;20,5\n",
        "Name;City;Cost\nBo;Oslo;1\nName;City;Cost\nZoë;Köln;20,5\n",
        "Name;City;Cost;Notes;Owner\nBo;Oslo;1\nZoë;Köln;20,5\n",
    ],
)
def test_a_row_reads_the_same_however_the_table_was_saved(text):
    assert ROW in lines(text.encode(), "a.csv")


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("Region,2023,2024\nNorth,5,6\n", "Region: North | 2023: 5 | 2024: 6"),
        (
            ",Q1,,Q2,\nRegion,Plan,Real,Plan,Real\nN,1,2,3,4\n",
            "Region: N | Q1 Plan: 1 | Q1 Real: 2 | Q2 Plan: 3 | Q2 Real: 4",
        ),
        (",Team,Lead\nA,Ops,Ann\nB,Dev,Bob\n", "B | Team: Dev | Lead: Bob"),
        ("Team,Lead\nOps,Ann\n\nDev,Bob\nArt,Cy\n", "Team: Art | Lead: Cy"),
        ('Id,Note\n7,"two\nlines, ""quoted"""\n', 'Id: 7 | Note: two lines, "quoted"'),
        ("Id,Tags\n7,a;b;c\n8,d;e;f\n", "Id: 8 | Tags: d;e;f"),
        ("Bolt,3\nNut,4\n", "Nut | 4"),
        ("Ann\nBob\n", "Bob"),
    ],
)
def test_columns_are_named_only_by_a_real_header(text, row):
    assert row in lines(text.encode(), "a.csv")


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        # Forms, also where few of their labels are known words.
        ("Project,Heron/Budget,5000/Staff,12/Duration,6", "Staff | 12"),
        ("Event,Spring gala,Marquee,Atrium/Florist,Petal,Band,The Larks", "Florist | Petal | Band | The Larks"),
        ("Title,Bridge survey/Author,Kemi/Revision,C", "Author | Kemi"),
        (
            "Wine,Grape,Vintner,Pairing/Barolo,Nebbiolo,Rossi,Beef",
            "Wine: Barolo | Grape: Nebbiolo | Vintner: Rossi | Pairing: Beef",
        ),
        ("Vessel,Northern Star/Keel,Steel/Hull,Red", "Hull | Red"),
        (
            "Supplier,Acme,Date,2025-03-04/Buyer,Ines,Terms,Net 30/Item,Colour,Qty,Price/Pen,Red,4,3",
            "Item: Pen | Colour: Red | Qty: 4 | Price: 3",
        ),
        ("Prepared by,Ana//Part,Count/Bolt,3/Nut,4/Pin,5/Cap,6", "Part: Cap | Count: 6"),
        ("Part,Size,Count/Bolt,M4,3/Nut,M5,4//Approved by,Ines", "Approved by | Ines"),
        # One table below another, or the same one going on.
        (
            "System,Owner,Site/Wiki,Karl,Graz/Supplier,Contact,Country/Acme,Mina,Peru",
            "Supplier: Acme | Contact: Mina | Country: Peru",
        ),
        (
            "System,Owner,Site/Payroll,Ines,Porto//Wiki,Karl,Graz/Chat,Mina,Oslo",
            "System: Chat | Owner: Mina | Site: Oslo",
        ),
        ("Kasvi,Maa,Valo/Fern,Peat,Shade//Tuho,Keino,Aika/Aphid,Soap,Spring", "Aphid | Soap | Spring"),
        ("Item,2023,2024/Rent,100,110/Tax,5,6//Staff,2021,2022/Porto,4,5/Graz,7,8", "Staff: Graz | 2021: 7 | 2022: 8"),
        # Side by side, or only spaced out.
        ("Fruit,Kilos,,,Driver,Van/Pear,12,,,Otto,Blue/Plum,7,,,Ravi,Red/Fig,3", "Driver: Ravi | Van: Red"),
        ("Item,2023,2024,,Q1,Q2/Rent,1,2,,3,4/Tax,5,6,,7,8", "Item: Tax | 2023: 5 | 2024: 6 | Q1: 7 | Q2: 8"),
        # Figures as names, or only a first row that rises.
        (",100,250/Flyer,20,35/Poster,60,120", "Poster | 100: 60 | 250: 120"),
        (
            "Room,09:00,10:00,11:00/Aspen,Ines,Karl,Mina/Birch,Otto,Pia,Ravi",
            "Birch | 09:00: Otto | 10:00: Pia | 11:00: Ravi",
        ),
        ("Zone A,4,7,11/Zone B,6,9,14/Zone C,7,9,15", "Zone C | 7 | 9 | 15"),
        ("Revenue,100,200,300/Cost,50,60,70/Profit,50,140,230", "Cost | 50 | 60 | 70"),
        ("Ann,Oslo,Sales/Bob,Rome,Sales/Cy,Oslo,Legal", "Bob | Rome | Sales"),
    ],
)
def test_a_value_stands_under_its_own_name_or_under_none(rows, row):
    assert row in lines(rows.replace("/", "\n").encode(), "a.csv")


def test_a_total_after_the_sections_is_in_none_of_them():
    rows = "Item,Cost/Lisbon/Rent,100//Vienna/Rent,300//Total,400"
    document = read_document(rows.replace("/", "\n").encode(), "a.csv")
    assert [passage_with(document, cost).heading for cost in ("100", "300", "400")] == ["Lisbon", "Vienna", None]


def test_a_formula_with_no_saved_result_is_no_zero_and_is_warned_of():
    def written(*result):
        with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            sheet.write_row("A1", ["Part", "Total"])
            sheet.write("A2", "Bolt")
            sheet.write_formula("B2", "=2*3", None, *result)
        return read_document(buffer.getvalue(), "a.xlsx")

    assert (written().text.splitlines()[-1], written().warnings) == (
        "Part: Bolt | Total: [no saved result for =2*3]",
        [UNSAVED],
    )
    assert (written(6).text.splitlines()[-1], written(6).warnings) == ("Part: Bolt | Total: 6", [])


def test_rows_that_a_filter_or_a_folded_group_hides_are_still_read():
    filtered, folded = (workbook([("Part", "Count"), ("Bolt", 3), ("Nut", 4)]) for _ in range(2))
    filtered.active.auto_filter.ref = "A1:B3"
    filtered.active.auto_filter.add_filter_column(0, ["Nut"])
    filtered.active.row_dimensions[2].hidden = True
    folded.active.row_dimensions.group(2, hidden=True)
    assert all("Part: Bolt | Count: 3" in lines(saved(book), "a.xlsx") for book in (filtered, folded))


def test_a_check_box_drawn_over_a_cell_is_in_its_row():
    book = workbook([("Task", "Status"), ("Patch", None), ("Rotate", "Soon")])
    book.active["A1"].comment = Comment("Weekly.", "Ana")
    tick = '<v:shape id="a"><x:ClientData ObjectType="Checkbox"><x:Anchor>1, 5, 1, 2, 2, 0, 2, 1</x:Anchor>'
    tick += "<x:Checked>1</x:Checked></x:ClientData></v:shape>"
    data = with_part(saved(book), "xl/drawings/commentsDrawing1.vml", lambda _: tick)
    assert lines(data, "a.xlsx")[:2] == ["Task | Status | Comment by Ana: Weekly.", "Task: Patch | Status: ☒"]


def test_a_workbook_whose_comments_are_damaged_keeps_its_values():
    book = workbook([("Part", "Count"), ("Bolt", 3)])
    book.active["A1"].comment = Comment("Weekly.", "Ana")
    document = read_document(with_part(saved(book), "xl/comments/comment1.xml", lambda xml: xml[:50]), "a.xlsx")
    assert (document.text.splitlines()[-1], "could not be read" in document.warnings[0]) == (
        "Part: Bolt | Count: 3",
        True,
    )


def test_an_unclosed_quote_swallows_no_rows_and_is_reported():
    document = read_document(b'Part,Size\nPipe,"3\nBolt,4\n', "a.csv")
    assert "Part: Bolt | Size: 4" in document.text.splitlines()
    assert "never closed" in document.warnings[0]


def test_every_row_of_a_long_table_is_whole_in_one_passage_with_its_column_names():
    rows = [(f"P{number}", number) for number in range(300)]
    document = read_document(saved(workbook([["Stock"], ("Part", "Count"), *rows])), "a.xlsx")
    found = {line for quote in quotes(document) for line in quote.splitlines()}
    assert len(document.passages) > 5
    assert {passage.heading for passage in document.passages} == {"Stock"}
    assert found >= {f"Part: {part} | Count: {count}" for part, count in rows}


def test_passages_name_their_sheet():
    book = workbook([("Part", "Count"), ("Bolt", 3)])
    book.create_sheet("Empty")
    book.create_sheet("Staff").append(["Ann is on call."])
    document = read_document(saved(book), "a.xlsx")
    assert [passage.sheet for passage in document.passages] == ["Sheet", "Staff"]
    assert passage_with(document, "Ann").sheet == "Staff"


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (3.0, "General", "3"),
        (0.1 + 0.2, "General", "0.3"),
        (4006381333931, "General", "4006381333931"),
        (0.155, "0%", "15.5%"),
        (15, '0"%"', "15%"),
        (1200.5, '"$"#,##0.00', "$1200.5"),
        (9, "[$€-407] 0", "€9"),
        (-5, '_("R$"* #,##0_);_("R$"* \\(#,##0\\);_("R$"* "-"??_)', "-R$ 5"),
        (0, '_("R$"* #,##0_);_("R$"* \\(#,##0\\);_("R$"* "-"??_)', "0"),
        (1_500_000, '[>=1000000]0.0,,"M";0', "1.5M"),
        (1_500_000, "#,##0,", "1500000"),
        (42, '"INV-"0000', "INV-0042"),
        (5550101, "000-0000", "555-0101"),
        (1, '"Yes";;"No"', "Yes"),
        (501, "00000", "00501"),
        (True, "General", "TRUE"),
        (datetime.datetime(2024, 1, 2), "dd/mm/yyyy", "2024-01-02"),  # noqa: DTZ001
        (datetime.timedelta(hours=26), "[h]:mm:ss", "26:00:00"),
    ],
)
def test_a_cell_reads_as_what_it_means(value, code, shown):
    book = workbook([(), (None, "Part", "Value"), (None, "Bolt", value)])
    book.active["C3"].number_format = code
    assert f"Part: Bolt | Value: {shown}" in lines(saved(book), "a.xlsx")


def test_a_cell_merged_down_belongs_to_each_of_its_rows():
    book = workbook([("Team", "Name"), ("Ops", "Ann"), (None, "Bob"), (None, "Cy")])
    book.active.merge_cells("A2:A3")
    assert lines(saved(book), "a.xlsx")[-2:] == ["Team: Ops | Name: Bob", "Name: Cy"]


def test_a_sheet_that_declares_a_million_empty_rows_reads_as_its_filled_cells():
    clean = saved(workbook([("Part", "Count"), ("Bolt", 3)]))
    far_cell = '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    xlsx = with_part(
        clean,
        "xl/worksheets/sheet1.xml",
        lambda xml: xml.replace("A1:B2", "A1:XFD1048576").replace("</sheetData>", far_cell),
    )
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = f"<table:table-row>{cell * 2}</table:table-row>" * 2
    empty = (
        '<table:table-row table:number-rows-repeated="1048574"><table:table-cell table:number-columns-repeated="1024"/>'
    )
    table = (
        f'<table:table table:name="S">{rows.format("Part", "Count", "Bolt", 3)}{empty}</table:table-row></table:table>'
    )
    assert lines(xlsx, "a.xlsx") == lines(opendocument("spreadsheet", table), "a.ods") == lines(clean, "a.xlsx")
