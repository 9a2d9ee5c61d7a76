from decimal import Decimal

import pytest

from citewell.text.figures import Duration, figures_in


def parsed(text):
    return [one.iso if isinstance(one, Duration) else (one.value, one.unit) for one in figures_in(text)]


@pytest.mark.parametrize(
    ("words", "value", "unit"),
    [
        ("1.5 million", "1500000", None),
        ("1,500,000", "1500000", None),
        ("1.500.000,50 €", "1500000.5", "€"),
        ("15,00,000", "1500000", None),
        ("1\u00a0500", "1500", None),
        ("$1.5M", "1500000", "$"),
        ("USD 2.3bn", "2300000000", "$"),
        ("R$ 4,5", "4.5", "R$"),
        ("40k", "40000", None),
        ("55 euros", "55", "€"),
        ("12.5 percent", "12.5", "%"),
        ("0.125%", "0.125", "%"),
        ("500GB", "500", "GB"),
        ("5 m", "5", "m"),
        ("-3 °C", "-3", "°C"),
        ("$(1,577)", "-1577", "$"),
        ("(1,577)", "-1577", None),
        ("twenty-five", "25", None),
        ("two hundred and five thousand", "205000", None),
        ("half a million", "500000", None),
        ("one and a half million", "1500000", None),
        ("a dozen", "12", None),
    ],
)
def test_a_number_is_read_however_it_is_written(words, value, unit):
    text = f"It was {words}, they said."
    [number] = figures_in(text)
    assert (text[number.start : number.end], number.value, number.unit) == (words, Decimal(value), unit)


@pytest.mark.parametrize(
    ("words", "iso"),
    [
        ("47 minutes", "PT47M"),
        ("nine hours", "PT9H"),
        ("two (2) years", "P2Y"),
        ("24-month", "P24M"),
        ("thirty (30) calendar days", "P30D"),
        ("1 hour and 30 minutes", "PT1H30M"),
        ("2h 15min", "PT2H15M"),
        ("1h 5m", "PT1H5M"),
        ("half an hour", "PT0.5H"),
        ("a year", "P1Y"),
        ("1 day, 2 hours", "P1DT2H"),
        ("250 ms", "PT0.25S"),
    ],
)
def test_a_duration_is_read_however_it_is_written(words, iso):
    text = f"It took {words}, they said."
    [duration] = figures_in(text)
    assert (text[duration.start : duration.end], duration.iso) == (words, iso)


def test_equal_durations_have_equal_seconds():
    assert len({figures_in(words)[0].seconds for words in ("2 years", "24 months", "twenty-four (24) months")}) == 1


@pytest.mark.parametrize(
    "text", ["INC-2031", "v2", "2.10.0", "at 09:14", "on 3 March 2025", "db3", "a second copy", "someone"]
)
def test_dates_times_versions_and_identifiers_are_not_figures(text):
    assert parsed(text) == []


def test_neighbours_stay_apart():
    assert parsed("from 50 to 200, 3-5 of them (2019), one two") == [(n, None) for n in (50, 200, 3, 5, 2019, 1, 2)]
    assert parsed("磁盘有500个") == [(500, None)]
