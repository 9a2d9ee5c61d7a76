import io

import docx
import pptx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from citewell.formats.reader import read_document
from tests.formats.samples import PROSE, lines, opendocument, passage_with, picture, saved, with_part

BOX = 0, 0, 4_000_000, 2_000_000


def fill(table, rows):
    for number, row in enumerate(rows):
        for column, text in enumerate(row):
            table.cell(number, column).text = text
    return table


def test_word_body_is_read_in_order_with_headings_numbers_and_named_rows():
    source = docx.Document()
    source.add_heading("Handbook", 0)
    source.add_paragraph(PROSE)
    source.add_heading("Vendors", 2)
    source.add_paragraph("Ask", style="List Number")
    source.add_paragraph("Sign", style="List Number")
    table = fill(
        source.add_table(3, 3), [("Team", "Vendor", "Use"), ("Ops", "Acme", "Hosting"), ("", "Initech", "Mail")]
    )
    table.cell(1, 0).merge(table.cell(2, 0))
    source.add_paragraph("That is all.")
    document = read_document(saved(source), "a.docx")
    assert document.title == "Handbook"
    assert passage_with(document, "Initech").heading == "Vendors"
    assert document.text.endswith(
        "Vendors\n\n1. Ask\n2. Sign\n\nTeam | Vendor | Use\nTeam: Ops | Vendor: Acme | Use: Hosting\n"
        "Team: Ops | Vendor: Initech | Use: Mail\n\nThat is all."
    )


def test_a_form_in_word_is_not_taken_for_a_header_and_rows():
    source = docx.Document()
    fill(source.add_table(3, 2), [("Owner", "Maria"), ("Status", "Open"), ("Budget", "400")])
    document = read_document(saved(source), "a.docx")
    assert document.text == "Owner | Maria\nStatus | Open\nBudget | 400"
    assert document.passages[0].columns is None


def test_word_text_outside_plain_paragraphs_is_read_and_deleted_text_is_not():
    source = docx.Document()
    source.add_comment(source.add_paragraph("Draft.").runs, "Too vague.", author="Ana")
    source.sections[0].footer.paragraphs[0].text = "Acme Ltd"
    control = (
        f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:r><w:t>Due in </w:t></w:r>"
        "<w:del><w:r><w:delText>May</w:delText></w:r></w:del><w:ins><w:r><w:t>June</w:t></w:r></w:ins>"
        "<w:r><w:pict><w:txbxContent><w:p><w:r><w:t>In a box</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>"
        "</w:p></w:sdtContent></w:sdt>"
    )
    source.element.body.insert(0, parse_xml(control))
    assert lines(saved(source), "a.docx")[::2] == [
        "Due in June",
        "In a box",
        "Draft.",
        "Comment by Ana: Too vague.",
        "Acme Ltd",
    ]


def test_word_footnotes_are_numbered_as_the_reader_sees_them():
    source = docx.Document()
    source.add_paragraph("Pay in 30 days").runs[0].element.append(
        parse_xml(f'<w:footnoteReference {nsdecls("w")} w:id="7"/>')
    )
    note = '<w:footnote w:id="7"><w:p><w:r><w:t>Working days.</w:t></w:r></w:p></w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes.encode())
    source.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert lines(saved(source), "a.docx") == ["Pay in 30 days[1]", "", "[1] Working days."]


def test_slides_give_their_groups_tables_charts_and_notes():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text, second.shapes.title.text = "Roadmap", "Numbers"
    first.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Ship search"
    first.notes_slide.notes_text_frame.text = "Mention the delay."
    fill(second.shapes.add_table(2, 2, *BOX).table, [("Team", "Lead"), ("Ops", "Ann")])
    chart = CategoryChartData()
    chart.categories = ["East", "West"]
    chart.add_series("Sales", (1, 2))
    second.shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, chart)
    document = read_document(saved(deck), "a.pptx")
    phrases = ["Ship search", "Notes: Mention the delay.", "Team: Ops | Lead: Ann", "West | Sales: 2"]
    found = [passage_with(document, phrase) for phrase in phrases]
    assert [(each.slide, each.heading) for each in found] == [(1, "Roadmap")] * 2 + [(2, "Numbers")] * 2
    assert document.title == "Roadmap"


def test_a_document_or_slide_that_is_only_a_picture_is_read_as_a_scan():
    scan = saved(picture("Scan"), "PNG")
    source, deck = docx.Document(), pptx.Presentation()
    source.add_picture(io.BytesIO(scan))
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(io.BytesIO(scan), 0, 0)
    for file in (source, deck):
        assert read_document(saved(file), "upload", lambda *_: "Signed in May.").text == "Signed in May."


def test_opendocument_text_has_its_headings_notes_and_named_rows():
    row = "<table:table-row>" + "<table:table-cell><text:p>{}</text:p></table:table-cell>" * 2 + "</table:table-row>"
    body = (
        "<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes><text:h>Stock</text:h>"
        "<text:p>Counted<text:s/>in <text:span>May</text:span><text:note><text:note-citation>1</text:note-citation>"
        "<text:note-body><text:p>By Ana.</text:p></text:note-body></text:note>.</text:p>"
        f"<table:table>{row.format('Part', 'Count')}{row.format('Bolt', 3)}</table:table>"
    )
    document = read_document(opendocument("text", body), "a.odt")
    assert document.text == "Stock\n\nCounted in May[1].\n\n[1] By Ana.\n\nPart | Count\nPart: Bolt | Count: 3"
    assert (document.title, document.passages[0].heading) == ("Stock", "Stock")


def test_opendocument_slides_are_numbered():
    slide = "<draw:page><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"
    document = read_document(opendocument("presentation", slide.format("One") + slide.format("Two")), "a.odp")
    assert passage_with(document, "Two").slide == 2


def test_rtf_has_its_own_code_page_and_named_rows():
    source = (
        rb"{\rtf1\ansi\ansicpg1251 \'cc\'e8" + b"\xf0" + rb" \u-10179?\u-8704? a|b C:\\cell\par"
        rb"\trowd\cellx1\cellx2 Part\cell Count\cell\row\trowd Bolt\cell 3\cell\row\pard End\par}"
    )
    assert read_document(source, "a.rtf").text == "Мир 😀 a|b C:\\cell\n\nPart | Count\nPart: Bolt | Count: 3\n\nEnd"


def test_rtf_as_word_writes_it_has_its_ticks_notes_merged_cells_and_no_deleted_text():
    tick = rb"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres25\ffdefres%d}}}{\fldrslt}}"
    source = (
        rb"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset204{\*\panose 0;}Arial Cyr;}}{\info{\title Unseen}}"
        rb"{\f1 \'cc\'e8\'f0} {\deleted 5}8{\super\chftn{\footnote\pard{\super\chftn} Net.}}\par "
        + tick % 1
        + b"Yes "
        + tick % 0
        + rb"No\par"
        rb"\trowd\trhdr\cellx1000\cellx2000\cellx3000\intbl Team\cell May\cell June\cell\row"
        rb"\trowd\cellx1000\clmgf\cellx2000\clmrg\cellx3000\intbl Ops\cell Ann\cell\cell\row}"
    )
    assert [line for line in lines(source, "a.rtf") if line] == [
        *("Мир 8[1]", "☒Yes ☐No", "Team | May | June", "Team: Ops | May: Ann | June: Ann", "[1] Net.")
    ]


def test_a_slide_of_labels_beside_values_is_read_across_and_its_comments_are_kept():
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    for text, column, row in [("40", 1, 1), ("Vans", 0, 0), ("Bikes", 0, 1), ("12", 1, 0)]:
        shapes.add_textbox(column * 4_000_000, row * 600_000, 2_000_000, 500_000).text = text
    link = '<Relationship Id="c" Type="x/comments" Target="../c.xml"/></Relationships>'
    data = with_part(saved(deck), "ppt/slides/_rels/slide1.xml.rels", lambda xml: xml.replace("</Relationships>", link))
    data = with_part(data, "ppt/c.xml", lambda _: "<cmLst><cm><text>Too few.</text></cm></cmLst>")
    assert lines(data, "a.pptx")[::2] == ["Vans", "12", "Bikes", "40", "Comment by a reader: Too few."]


def test_a_field_that_is_not_filled_in_has_no_value():
    source = docx.Document()
    prompt = "<w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent><w:r><w:t>Click to enter.</w:t></w:r></w:sdtContent>"
    source.add_paragraph("Name: ")._p.append(parse_xml(f"<w:sdt {nsdecls('w')}>{prompt}</w:sdt>"))
    assert lines(saved(source), "a.docx") == ["Name:"]


def test_a_field_that_never_ends_takes_no_later_paragraph_with_it():
    source = docx.Document()
    source.add_paragraph("Page ").runs[0].element.append(
        parse_xml(f'<w:fldChar {nsdecls("w")} w:fldCharType="begin"/>')
    )
    source.add_paragraph("Pay in May.")
    assert lines(saved(source), "a.docx")[-1] == "Pay in May."


def test_an_rtf_file_that_is_cut_short_says_so():
    assert read_document(rb"{\rtf1 Pay in {\b May}.}", "a.rtf").warnings == []
    assert "cut short" in read_document(rb"{\rtf1 Pay in {\b May}", "a.rtf").warnings[0]
