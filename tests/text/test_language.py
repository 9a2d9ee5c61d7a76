from datetime import date

import pytest

from citewell.compute.frames import Frame
from citewell.formats.reader import read_document
from citewell.text.dates import dates_in
from citewell.text.figures import figures_in
from citewell.text.language import language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Who signed the lease?", "en"),
        ("lost laptop", "en"),
        ("Who pays the courier fee?", "en"),
        ("per diem rates", "en"),
        ("What is 报销?", "en"),
        ("E4012", "en"),
        ("", "en"),
        ("half a pair \ud83d", "en"),
        ("Month: May | Price (cents per litre): 44\nMonth: June | Price (cents per litre): 45", "en"),
        ("Was kostet ein Mittagessen in der Kantine?", "de"),
        ("Abstract: this report is about pumps. " + "Die Pumpen werden jedes Jahr im Herbst geprüft. " * 200, "de"),
        ("Le parking souterrain compte quarante places. Les badges sont délivrés par l'accueil.", "fr"),
        ("上海仓库的负责人是谁？", "zh"),
        ("大楼每天晚上十点关门。", "zh"),
        ("休暇は何日ですか", "ja"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_text_is_english_unless_it_is_clearly_in_another_language(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The rent for the office is 1,200 dollars.", 1200),
        ("The factor for the office is 1.200 at present.", 1.2),
        ("Die Miete für das Büro beträgt 1.200 Euro.", 1200),
        ("Für einen Liter Diesel zahlen wir zurzeit 1,859 Euro.", 1.859),
        ("La renta de la oficina es de 1,200 pesos.", 1200),
        ("El alquiler de la oficina es de 1.200 euros.", 1200),
        ("Der Umsatz stieg auf 1,5 Mio. Euro.", 1_500_000),
        ("Выручка выросла до 2,5 млрд рублей.", 2_500_000_000),
        ("合同金额为120万元。", 1_200_000),
    ],
)
def test_a_number_is_read_as_its_language_writes_it(text, value):
    assert [float(figure.value) for figure in figures_in(text)] == [value]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("The contract starts on 03/04/2025.", None),
        ("El contrato entra en vigor el 03/04/2025.", "2025-04-03"),
        ("Договор вступает в силу 3 апреля 2025 года.", "2025-04-03"),
    ],
)
def test_a_date_is_read_as_its_language_writes_it(text, day):
    assert [found.value for found in dates_in(text)] == [day]


def test_the_files_language_settles_what_a_column_leaves_open():
    [table] = read_document(b"Tag;Betrag\n03/04/2025;1.200\n05/06/2025;2.400\n", "a.csv").tables
    days, amounts = Frame.of(table, language="de").columns
    assert (days.day_first, days.values[0], amounts.values) == (True, date(2025, 4, 3), [1200, 2400])
    assert Frame.of(table, language="en").columns[0].day_first is None
