"""A document, a workbook and a deck that each hold every kind of thing that is easy to misread."""

import datetime
import io

import docx
import pptx
import xlsxwriter
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from tests.formats.samples import picture, saved

FORM = "https://help.example.org/laptop"
GRIDS = {
    "Form": [["Venue", "Lake House"], ["Organiser", "Pia Lund"], ["Status", "Booked"]],
    "Stacked": [
        *(["Server", "Role", "Room"], ["Kestrel", "Mail", "Cellar"], ["Plover", "Web", "Attic"], []),
        *(["Driver", "Route", "Vehicle"], ["Otto", "Coast", "Van"], ["Ravi", "Hills", "Truck"]),
    ],
    "Beside": [["Guest", "Table", "", "Dish", "Price"], ["Nora", "Oak", "", "Soup", 6], ["Emil", "Elm", "", "Pie", 9]],
    "Scale": [["Length (m)", 2, 4, 8], ["Copper", 11, 19, 35], ["Steel", 7, 12, 21]],
    "Sections": [["Item", "Plan", "Real"], ["Oslo"], ["Fuel", 51, 52], ["Bergen"], ["Fuel", 61, 62]],
    "Merged": [["Crew", "Monday", "Tuesday"], ["Day", "Ines", "Karl"], ["Night", "Selim", ""]],
}


def _run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def _field(name, options):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    start = mark("begin", f'<w:ffData><w:name w:val="f"/><w:enabled/>{options}</w:ffData>')
    return f"{start}<w:r><w:instrText> {name} </w:instrText></w:r>{mark('end', '')}"


def _fill(table, rows):
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            table.cell(number, column).text = str(value)


def document():
    source = docx.Document()
    source.add_heading("Handbook", 0)
    source.add_heading("Terms", 1)
    source.add_heading("Fees", 2)
    source.styles.add_style("Gone", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    link = source.part.relate_to(FORM, docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    tick = '<w:checkBox><w:sizeAuto/><w:default w:val="0"/>{}</w:checkBox>'.format
    regions = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Lima"/><w:listEntry w:val="Quito"/></w:ddList>'
    twelfth = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>12</m:t></m:r></m:den></m:f>"
    for line in [
        _run("The fee is ") + _run("3", "<w:strike/>") + _run("7 euros."),
        _run("The term is ") + _run("2", '<w:rStyle w:val="Gone"/>') + _run("4 years."),
        _run("Notice is ") + _run("9", "<w:vanish/>") + _run("6 weeks."),
        _run("It lasts 10") + _run("6", '<w:vertAlign w:val="superscript"/>') + _run(" cycles."),
        _run("The dose is 5 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + _run("g daily."),
        _run("The share is ") + f"<m:oMath>{twelfth}</m:oMath>" + _run(" of pay."),
        _run("Fill in ") + f'<w:hyperlink r:id="{link}">{_run("this form")}</w:hyperlink>',
        _field("FORMCHECKBOX", tick("")) + _run(" Yes ") + _field("FORMCHECKBOX", tick("<w:checked/>")) + _run(" No"),
        _run("Region: ") + _field("FORMDROPDOWN", regions),
    ]:
        source.element.body[-1].addprevious(parse_xml(f"<w:p {nsdecls('w', 'm', 'r')}>{line}</w:p>"))
    source.add_comment(source.add_paragraph("Zoë pays in 東京.").runs, "Ask the bank.", author="Ana")
    scheme = '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%1)"/></w:lvl>'
    numbering = source.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="70">{scheme}</w:abstractNum>'))
    letters = numbering.add_num(70).numId
    for item in ("Badge", "Laptop"):
        source.add_paragraph(
            item
        ).paragraph_format.element.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = letters
    for name, rows in GRIDS.items():
        source.add_heading(name, 1)
        _fill(table := source.add_table(len(rows), len(rows[0])), rows)
    table.cell(2, 1).merge(table.cell(2, 2))
    source.add_picture(io.BytesIO(saved(picture("Scan"), "PNG")))
    source.sections[0].footer.paragraphs[0].text = "Acme Ltd"
    return saved(source)


def workbook():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        style, sheet = book.add_format, book.add_worksheet("Text")
        for row, parts in enumerate(
            [
                ("The fee is ", style({"font_strikeout": True}), "3", "7 euros."),
                ("It lasts 10", style({"font_script": 1}), "6", " cycles."),
                ("The dose is 5 ", style({"font_name": "Symbol"}), "m", "g daily."),
            ]
        ):
            sheet.write_rich_string(row, 0, *parts)
        sheet.write_url("A4", FORM, string="Fill in this form")
        sheet.write("A5", "Zoë pays in 東京.")
        sheet.write_comment("A5", "Ask the bank.", {"author": "Ana"})
        sheet.write("A6", "The term is 24 years.", style({"font_strikeout": True}))
        sheet.write_column("A7", ["The term is 4 years.", "Notice is 96 weeks.", "Notice is 6 weeks."])
        sheet.set_row(7, options={"hidden": True})
        sheet.write("C1", "Notice is 96 weeks.")
        sheet.set_column("C:C", options={"hidden": True})
        sheet.insert_textbox("E2", "Sign before Friday.")
        sheet.insert_image("E12", "scan.png", {"image_data": io.BytesIO(saved(picture("Scan"), "PNG"))})
        sheet = book.add_worksheet("Units")
        sheet.write_row("A1", ["Rent", "Fee", "Area", "Share", "Code", "Due"])
        codes = ["[$R$-416] #,##0", '#,##0.0 "CHF"', '0 "sq m"', "0%", "00000", "dd/mm/yyyy"]
        for column, value in enumerate([9000, 1500.25, 80, 0.155, 501, datetime.date(2025, 2, 1)]):
            sheet.write(1, column, value, style({"num_format": codes[column]}))
        for name, rows in GRIDS.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        sheet.merge_range("B3:C3", "Selim")
        sheet = book.add_worksheet("Old")
        sheet.write("A1", "Notice is 96 weeks.")
        sheet.hide()
    return buffer.getvalue()


def deck():
    source = pptx.Presentation()

    def slide(title, layout=5):
        added = source.slides.add_slide(source.slide_layouts[layout])
        added.shapes.title.text = title
        return added

    first = slide("Fees")
    frame = first.shapes.add_textbox(Cm(1), Cm(4), Cm(20), Cm(10)).text_frame
    for line in [
        [("The fee is ", {}), ("3", {"strike": "sngStrike"}), ("7 euros.", {})],
        [("It lasts 10", {}), ("6", {"baseline": "30000"}), (" cycles.", {})],
        [("Zoë pays in 東京.", {})],
        [("The dose is 5 ", {}), ("m", {}), ("g daily.", {})],
        [("Fill in ", {}), ("this form", {})],
    ]:
        paragraph = frame.add_paragraph()
        for text, options in line:
            run = paragraph.add_run()
            run.text = text
            run.font._element.attrib.update(options)
    frame.paragraphs[-2].runs[1].font.name = "Symbol"
    run.hyperlink.address = FORM
    for item in ("Badge", "Laptop"):
        paragraph = frame.add_paragraph()
        paragraph.text = item
        options = paragraph._p.get_or_add_pPr()
        etree.SubElement(options, options.tag.replace("pPr", "buAutoNum"), type="alphaLcParenBoth")
    first.notes_slide.notes_text_frame.text = "Ask the bank."
    first.shapes.add_picture(io.BytesIO(saved(picture("Scan"), "PNG")), Cm(1), Cm(16), Cm(8))
    shapes = slide("Targets").shapes
    for text, left, top in [("20 vans", 13, 8), ("East", 1, 6), ("West", 13, 6), ("10 vans", 1, 8)]:
        shapes.add_textbox(Cm(left), Cm(top), Cm(5), Cm(1)).text = text
    for name, rows in GRIDS.items():
        table = slide(name).shapes.add_table(len(rows), len(rows[0]), Cm(1), Cm(4), Cm(22), Cm(10)).table
        _fill(table, rows)
    table.cell(2, 1).merge(table.cell(2, 2))
    chart = CategoryChartData(number_format="0%")
    chart.categories = [datetime.date(2025, 1, 1), datetime.date(2025, 2, 1)]
    chart.add_series("Renewed", (0.81, 0.84))
    slide("Renewals").shapes.add_chart(XL_CHART_TYPE.LINE, Cm(1), Cm(4), Cm(20), Cm(10), chart)
    slide("Notice is 96 weeks.").element.set("show", "0")
    return saved(source)


SOURCES = {"docx": document, "xlsx": workbook, "pptx": deck}
