import datetime

import pytest

from citewell.formats.reader import read_document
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
