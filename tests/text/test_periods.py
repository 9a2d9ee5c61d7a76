from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.search.filters import validate_filter
from citewell.text.periods import periods_in

WEDNESDAY = date(2026, 3, 11)


def days(text):
    return [f"{period.first or ''}..{period.last or ''}" for period in periods_in(text, WEDNESDAY)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("in 2025", "2025-01-01..2025-12-31"),
        ("in the 1990s", "1990-01-01..1999-12-31"),
        ("in October 2025", "2025-10-01..2025-10-31"),
        ("during feb. 2024", "2024-02-01..2024-02-29"),
        ("in 2025-10", "2025-10-01..2025-10-31"),
        ("in October", "2025-10-01..2025-10-31"),
        ("in March", "2026-03-01..2026-03-31"),
        ("last March", "2025-03-01..2025-03-31"),
        ("in May of last year", "2025-05-01..2025-05-31"),
        ("on 6 October 2025", "2025-10-06..2025-10-06"),
        ("on October 6th", "2025-10-06..2025-10-06"),
        ("in Q3 2025", "2025-07-01..2025-09-30"),
        ("in 2025-Q4", "2025-10-01..2025-12-31"),
        ("in Q1 '25", "2025-01-01..2025-03-31"),
        ("in the second quarter of 2024", "2024-04-01..2024-06-30"),
        ("in the last quarter of 2024", "2024-10-01..2024-12-31"),
        ("in H2 2025", "2025-07-01..2025-12-31"),
        ("in the first half of last year", "2025-01-01..2025-06-30"),
        ("from October to December 2025", "2025-10-01..2025-12-31"),
        ("from November to February 2025", "2024-11-01..2025-02-28"),
        ("from November 2023 to February", "2023-11-01..2024-02-29"),
        ("between 2022 and 2024", "2022-01-01..2024-12-31"),
        ("between March and May 2025", "2025-03-01..2025-05-31"),
        ("in 2022-2024", "2022-01-01..2024-12-31"),
        ("in Oct-Dec 2025", "2025-10-01..2025-12-31"),
        ("from Q1 through Q3 2025", "2025-01-01..2025-09-30"),
        ("from 2025-01-05 to 2025-02-07", "2025-01-05..2025-02-07"),
        ("from 3 to 9 May 2025", "2025-05-03..2025-05-09"),
        ("on May 3-9, 2025", "2025-05-03..2025-05-09"),
        ("since June 2025", "2025-06-01.."),
        ("from 2024 onwards", "2024-01-01.."),
        ("after 2024", "2025-01-01.."),
        ("before March 2025", "..2025-02-28"),
        ("before the end of 2024", "..2024-12-31"),
        ("until Q2 2025", "..2025-06-30"),
        ("in 2020 or earlier", "..2020-12-31"),
        ("today", "2026-03-11..2026-03-11"),
        ("since yesterday", "2026-03-10.."),
        ("this week", "2026-03-09..2026-03-15"),
        ("last week", "2026-03-02..2026-03-08"),
        ("last month", "2026-02-01..2026-02-28"),
        ("this quarter", "2026-01-01..2026-03-31"),
        ("last quarter", "2025-10-01..2025-12-31"),
        ("from last year", "2025-01-01..2025-12-31"),
        ("in the last 30 days", "2026-02-09..2026-03-11"),
        ("over the past two years", "2024-03-11..2026-03-11"),
        ("in the past week", "2026-03-04..2026-03-11"),
        ("year to date", "2026-01-01..2026-03-11"),
    ],
)
def test_a_period_has_its_days_and_its_place(words, expected):
    text = f"Which pumps failed {words} at the plant?"
    (period,) = periods_in(text, WEDNESDAY)
    assert (days(text), text[period.start : period.end], period.has_lead) == ([expected], words, True)
    validate_filter(period.as_filter())


def test_listed_periods_share_their_year_and_their_lead():
    text = "in February and June 2024"
    assert days(text) == ["2024-02-01..2024-02-29", "2024-06-01..2024-06-30"]
    assert all(period.has_lead and period.has_year for period in periods_in(text, WEDNESDAY))


@pytest.mark.parametrize(
    "text",
    [
        "What may Jan approve?",
        "the march on the capital, signed by April",
        "a letter from June Carter",
        "INC-2025 and CVE-2024-3094",
        "a fee of $2000, or 2,025.50",
        "version 1.2019 on 03/04/2025",
        "the last day of the contract",
        "on 31 February",
    ],
)
def test_other_words_and_figures_are_no_period(text):
    assert days(text) == []


@pytest.mark.parametrize("words", ["fiscal 2022", "FY22", "FY 2022", "fiscal year 2022", "Q2 FY2022"])
def test_a_fiscal_period_says_so(words):
    (period,) = periods_in(f"the {words} margin", WEDNESDAY)
    assert (period.first.year, period.is_fiscal, period.has_lead) == (2022, True, False)


WORDS = "in since before from to and between the end of last past this 9999 2024 29 0 Feb May Q4 H3 years week - ,"


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join))
def test_periods_never_overlap_or_run_backwards(text):
    periods = periods_in(text, date(2024, 2, 29))
    places = [place for period in periods for place in (period.start, period.end)]
    assert places == sorted(places)
    assert all((period.first or date.min) <= (period.last or date.max) for period in periods)
