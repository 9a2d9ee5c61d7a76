import json
from email.message import EmailMessage

import pytest

from citewell.formats.reader import read_document
from tests.formats.samples import lines, passage_with, pdf_of, refusal, zipped


def message(subject="Invoice", body="See the files.", **options):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = subject, "Zoë <zoe@example.org>"
    mail.set_content(body, **options)
    return mail


def book(**extra):
    listing = (
        '<package xmlns:dc="urn:dc"><dc:title>Tales</dc:title><item id="a" href="a.xhtml"/>'
        '<item id="b" href="b%20c.xhtml"/><itemref idref="b"/><itemref idref="a"/></package>'
    )
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="x/book.opf"/></container>',
        "x/book.opf": listing,
        "x/a.xhtml": "<html><head><title/></head><body><h1>End</h1><p>They left.</p></body></html>",
        "x/b c.xhtml": "<html><body><h1>Start</h1><p>They met.</p></body></html>",
    }
    return zipped(parts | extra)


def test_a_web_page_reads_as_a_browser_shows_it():
    page = b"""<title>Menu</title><style>p {}</style><nav>Home</nav><h2>Lunch</h2><!-- hidden -->
        <p>Fish &amp;&nbsp;<b>ch</b>ips
        today<br>only</p><script>run()</script><ol start=3><li>Order<li><p>Eat</ol><pre>a\n  b</pre>"""
    document = read_document(page, "a.html")
    assert document.text == "Lunch\n\nFish & chips today\nonly\n\n3. Order\n4. Eat\n\na\n  b"
    assert (document.title, document.passages[0].heading) == ("Menu", "Lunch")


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<style>.old {text-decoration: line-through}</style>Now <span class=old>49</span>39", "Now 39"),
        ("<style>p {display: none} #a {display: block}</style><p id=a>Seen<p>Unseen", "Seen"),
        ("<style>#app {display: none}</style><div id=app>Shown by a script</div>", "Shown by a script"),
        ("<style>p::before, p:hover, .js p {display: none}</style>A<p>Seen", "A\n\nSeen"),
        ("<a href=/about>Us</a>, <a href=f/form.pdf>form</a>", "Us, form (f/form.pdf)"),
        ("<style>@media print {p {display: none}}</style><p>Seen", "Seen"),
        ("<style>.tab-pane, body {display: none}</style><div class=tab-pane>In a tab</div>", "In a tab"),
        ("<p style='visibility: hidden'>Unseen <b style='visibility: visible'>Seen</b>", "Seen"),
        ("<div style='font-size: 0'><p style='font-size: 14px'>Seen</p>Unseen</div>", "Seen"),
        (
            "Size: <select><option>S<option selected>L</select> <input value=Ana><input type=hidden value=x>",
            "Size: L Ana",
        ),
        ("<ul><li><input type=checkbox checked>Patch<li><input type=checkbox>Rotate</ul>", "- ☒ Patch\n- ☐ Rotate"),
        ("<ol style='list-style: upper-roman' start=3><li>A<li value=9>B</ol>", "III. A\nIX. B"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mrow><mi>n</mi><mo>+</mo><mn>2</mn></mrow></mfrac></math>", "2 1/(n+2)"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup><annotation>10^6</annotation></math>", "10⁶"),
    ],
)
def test_styles_fields_and_equations_read_as_they_are_shown(page, text):
    assert read_document(page.encode(), "a.html").text == text


def test_html_rows_have_their_names_through_spans_and_layout_tables():
    page = b"""<table><tr><td><p>Intro.</p><td><table>
        <tr><th rowspan=2>Team<th colspan=2>Hours<tr><th>Day<th>Night
        <tr><td rowspan=2>Ops<td>1<td>2<tr><td>3<td>4</table></table>"""
    found = lines(page, "a.html")
    assert (found[0], found[-1]) == ("Intro.", "Team: Ops | Hours Day: 3 | Hours Night: 4")


def test_a_message_has_its_headers_one_body_and_its_attachments():
    mail = message("Grüße", "The café is paid.", charset="cp1252")
    mail.add_alternative("<p>The café is <b>paid</b>.</p>", subtype="html")
    mail.add_attachment(pdf_of("Cover.", "Total due is 40."), "application", "octet-stream", filename="bill.pdf")
    mail.add_attachment("Part,Count\r\nBolt,3\r\n", subtype="csv", filename="parts.csv")
    mail.add_attachment(message("Earlier", "We agreed in May."))
    document = read_document(bytes(mail), "a.eml")
    assert document.text.startswith("Grüße\n\nFrom: Zoë <zoe@example.org>\n\nThe café is paid.\n\nAttachment: bill.pdf")
    total = passage_with(document, "Total due")
    assert (total.heading, total.page) == ("Attachment: bill.pdf", 2)
    assert passage_with(document, "Part: Bolt | Count: 3").page is None
    assert passage_with(document, "We agreed").heading == "Earlier"
    assert (document.title, document.warnings) == ("Grüße", [])


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "ascii"), (" \n", "ascii"), ("\n", "utf-16")]
)
def test_a_message_reads_the_same_however_it_was_saved(line_end, encoding):
    source = message(body="The café is paid." * 9, cte="quoted-printable").as_string()
    assert lines(source.replace("\n", line_end).encode(encoding), "a.eml")[-1] == "The café is paid." * 9


def test_an_unreadable_attachment_is_named_and_the_rest_is_read():
    mail = message()
    mail.add_attachment(b"%PDF-1.4 cut", "application", "pdf", filename="bill.pdf")
    document = read_document(bytes(mail), "a.eml")
    assert "See the files." in document.text
    assert document.warnings[0].startswith("Attachment bill.pdf was not read. The file is damaged")


def test_a_book_is_read_in_its_own_order():
    document = read_document(book(), "a.epub")
    assert (document.title, document.text) == ("Tales", "Start\n\nThey met.\n\nEnd\n\nThey left.")


def test_a_locked_book_says_so():
    locked = book(**{"META-INF/encryption.xml": '<encryption><CipherReference URI="x/a.xhtml"/></encryption>'})
    assert refusal(locked, "a.epub").code == "password_protected"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            r'{"who": {"name": "Zo\u00eb \ud83d\ude00"}, "cost": 1.50, "tags": ["a", null]}',
            "who.name: Zoë 😀 | cost: 1.50 | tags: a, null",
        ),
        ('[{"id": 1, "parts": [{"n": "a"}, {"n": "b"}]}, {"id": 2}]', "id: 1 | parts.n: a | parts.n: b\n\nid: 2"),
        ('{"id": 1, "parts": [{"n": "a"}], "ok": true}\r\n\r\n{"id": 2}\n', "id: 1 | parts.n: a | ok: true\n\nid: 2"),
    ],
)
def test_json_values_keep_their_names_and_records_stay_together(source, text):
    assert read_document(source.encode(), "a.json").text == text


def test_the_records_of_a_large_json_object_are_paragraphs():
    source = json.dumps({"total": 200, "items": [{"id": number, "ok": True} for number in range(200)]})
    assert "\n\nitems.id: 150 | items.ok: true\n\n" in read_document(source.encode(), "a.json").text


def test_a_broken_json_line_is_kept_and_named():
    document = read_document(b'{"id": 1}\n{"id": cut\n{"id": 3}', "a.jsonl")
    assert document.text == 'id: 1\n{"id": cut\n\nid: 3'
    assert document.warnings[0].startswith("Line 2 is not valid JSON")
