"""A PDF's words are those that a person sees, with what was written on the page."""

import pytest

from citewell.formats.layout import direction
from citewell.formats.reflow import Reflow
from tests.formats.pdf_samples import blank_pdf, handmade, read, words
from tests.formats.samples import PROSE, picture


def html(markup):
    pdf = blank_pdf()
    pdf.write_html(markup, font_family="helvetica")
    return read(pdf)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("It lasts 10<sup>6</sup> cycles.", "It lasts 10⁶ cycles."),
        ("It costs $4,500<sup>2</sup>, or less.", "It costs $4,500², or less."),
        ("Keep H<sub>2</sub>O at 10<sup>-4</sup> bar.", "Keep H₂O at 10⁻⁴ bar."),
        ("Pay on the 1<sup>st</sup> day.", "Pay on the 1st day."),
        ("Add 2<sup>1</sup>/<sub>2</sub> cups.", "Add 2 1/2 cups."),
        ("The fee is <s>5</s>8 percent.", "The fee is 8 percent."),
        ("The fee is $<s>400</s>550 and <s>not</s> <u>due</u> now.", "The fee is $550 and due now."),
        ('Use <a href="https://example.org/f">the form</a>.', "Use the form (https://example.org/f)."),
        ('See <a href="https://example.org/f">example.org/f</a> now.', "See example.org/f now."),
    ],
)
def test_formatting_makes_no_word_or_number_that_is_not_there(markup, text):
    assert html(markup).text == text


def test_a_fraction_that_is_set_above_and_below_a_bar_has_a_slash():
    small = "q BT /F 8 Tf 152.5 705.5 Td (1) Tj ET BT /F 8 Tf 150 695.5 Td (12) Tj ET Q 150 703 9 0.4 re f "
    assert (
        handmade(words(86, 700, "The share is") + small + words(163, 700, "of pay.")).text
        == "The share is 1/12 of pay."
    )


def test_a_charts_grid_line_strikes_nothing_out():
    document = handmade(words(200, 700, "Sales 42") + "50 703 m 550 703 l S")
    assert (document.text, document.warnings) == ("Sales 42", [])


@pytest.mark.parametrize(
    "hidden",
    [
        words(100, 650, "90 days", "1 g"),
        words(100, 650, "90 days", "3 Tr"),
        words(100, 650, "90 days", "/F 0.5 Tf"),
        words(-300, 650, "90 days"),
        "90 640 100 30 re f " + words(100, 650, "90 days"),
        words(100, 650, "90 days") + "q 1 g 90 640 100 30 re f Q",
        words(100, 700, "90 days") + "q 1 g 90 690 100 30 re f Q",
        "q 100 650 1 1 re W n " + words(100, 650, "90 days") + "Q",
        "/OC /Off BDC " + words(100, 650, "90 days") + "EMC",
    ],
    ids=["white", "unpainted", "tiny", "outside", "on black", "covered", "overwritten", "clipped", "layer"],
)
def test_hidden_text_is_left_out_with_a_warning(hidden):
    document = handmade(
        f"{hidden} {words(100, 700, 'Returns take 14 days.')}",
        catalog="/OCProperties <</OCGs [5 0 R] /D <</OFF [5 0 R]>> >>",
        resources="/Properties <</Off 5 0 R>>",
        objects=["<</Type /OCG /Name (Draft)>>"],
    )
    assert (document.text, document.warnings) == ("Returns take 14 days.", ["Hidden text was left out, on page 1."])


def test_white_text_on_a_dark_ground_is_read():
    document = handmade("90 690 200 30 re f " + words(100, 700, "Total due", "1 g"))
    assert (document.text, document.warnings) == ("Total due", [])


def test_the_unpainted_words_that_ocr_laid_over_a_scan_are_read():
    pdf = blank_pdf()
    pdf.image(picture("A scan"), x=0, y=0, w=pdf.w, h=pdf.h)
    pdf.text_mode = "INVISIBLE"
    pdf.multi_cell(0, 14, PROSE * 2, align="L")
    document = read(pdf)
    assert (document.text, document.warnings) == ((PROSE * 2).strip(), [])


def test_a_picture_beside_text_gets_a_warning_and_a_logo_on_every_page_does_not():
    pdf = blank_pdf()
    for number in range(3):
        pdf.image(picture("Logo"), x=400, y=10, w=180)
        pdf.text(50, 200, f"These are the words of part {number + 7}.")
        if number == 1:
            pdf.image(picture("Dial 4471"), x=50, y=300, w=300)
        pdf.add_page()
    assert read(pdf).warnings == ["Any text inside a picture was left out, on page 2."]


def field(entries, x, y, width=150):
    return f"/Subtype /Widget /F 4 /Rect [{x} {y - 4} {x + width} {y + 10}] {entries}"


def tick(name, state, x, y):
    return field(f"/FT /Btn /T ({name}) /V /{state} /AS /{state}", x, y, 14)


@pytest.mark.parametrize(
    ("labels", "fields", "text"),
    [
        ([(60, 700, "Full name")], [field("/FT /Tx /T (a) /V (Ana)", 200, 700)], "Full name: Ana"),
        ([(60, 716, "Employer")], [field("/FT /Tx /T (a) /V (Brisk)", 60, 700)], "Employer: Brisk"),
        (
            [(60, 700, "Paid on _________ in cash")],
            [field("/FT /Tx /T (a) /V (4 May)", 105, 700, 58)],
            "Paid on 4 May in cash",
        ),
        (
            [(60, 700, "Region:")],
            [field("/FT /Ch /Ff 131072 /T (a) /V (sg) /Opt [[(eu) (Europe)] [(sg) (Singapore)]]", 120, 700)],
            "Region: Singapore",
        ),
        ([(80, 700, "Yes"), (180, 700, "No")], [tick("y", "Off", 60, 700), tick("n", "Yes", 160, 700)], "☐ Yes | ☒ No"),
        ([(60, 700, "Yes"), (120, 700, "No")], [tick("y", "Yes", 86, 700), tick("n", "Off", 140, 700)], "☒ Yes | ☐ No"),
        ([(60, 700, "Password:")], [field("/FT /Tx /Ff 8192 /T (a) /V (secret)", 130, 700)], "Password:"),
    ],
)
def test_a_forms_values_and_ticks_stand_beside_their_labels(labels, fields, text):
    content = "".join(words(*label) for label in labels)
    assert handmade(content, fields, "/AcroForm <</Fields [FIELDS]>>").text.replace(" | ", " ") == text.replace(
        " | ", " "
    )


def test_a_comment_names_its_author_and_the_words_that_it_is_on():
    marks = [
        "/Subtype /Highlight /Rect [100 696 122 712] /T (Mina) /Contents (Should be 950.)",
        "/Subtype /StrikeOut /Rect [124 696 172 712]",
    ]
    document = handmade(words(60, 700, "Rent is 900 a month, paid late."), marks)
    assert document.text == 'Rent is 900 paid late.\n\nComment by Mina on "900": Should be 950.'


@pytest.mark.parametrize(
    ("printed", "joined"),
    [
        ("staff who are part-\ntime", "staff who are part-time"),
        ("may re-\nsign the lease", "may re-sign the lease"),
        ("the mainte-\nnance fee", "the maintenance fee"),
        ("the mainte-\nnance of equip-\nment with-\nout delay", "the maintenance of equipment without delay"),
        ("die Ver-\nwaltung der Verwaltung", "die Verwaltung der Verwaltung"),
    ],
)
def test_a_hyphen_at_a_lines_end_goes_only_if_it_is_surely_not_the_words_own(printed, joined):
    assert Reflow([printed]).join(printed.split("\n")) == joined


@pytest.mark.parametrize(
    ("pieces", "leftward", "spoken"),
    [
        ([".", "ABC-12", " הזוח םילקש ", "4,500", " )וטורב( רכש"], True, "שכר (ברוטו) 4,500 שקלים חוזה ABC-12."),
        (["The words ", "הרידה רכש", " mean rent."], False, "The words שכר הדירה mean rent."),
    ],
)
def test_a_line_in_both_directions_is_put_in_the_order_in_which_it_is_spoken(pieces, leftward, spoken):
    assert direction.as_spoken("".join(pieces), leftward=leftward) == spoken
