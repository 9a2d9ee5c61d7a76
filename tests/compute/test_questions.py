"""From a question's words to a value, with no search and no model."""

import random
from datetime import date

import pytest

from citewell.compute.frames import Frame
from citewell.compute.linking.choosing import Declined, against_its_dates, compute
from citewell.compute.linking.fiscal import calendar_of
from citewell.compute.linking.readings import Prose, Source
from citewell.compute.linking.words import stems
from citewell.compute.values import as_json
from citewell.formats.reader import read_document
from citewell.text.evidence import Evidence
from tests.quality import ledgers, odd_tables, workbooks
from tests.quality.figures import is_right

STATEMENT = """# Results

| | Year ended December 31, | | |
|---|---|---|---|
| (In thousands, except per share) | 2025 | 2024 | 2023 |
| Revenue: | | | |
| Products | $8,000 | $6,000 | $5,000 |
| Services | 2,000 | 2,000 | 1,000 |
| Total revenue | 10,000 | 8,000 | 6,000 |
| Gross profit | 4,000 | 3,000 | 2,900 |
| Net income | 500 | (300) | — |
| Earnings per share | 0.25 | (0.15) | — |
"""


def sources_of(files):
    return [
        Source(
            f"{path}#{number}",
            Frame.of(table, path),
            frozenset(stems(f"{path[1:].partition('.')[0]} {document.title}")),
        )
        for path, text in files.items()
        for document in [read_document(text.encode() if isinstance(text, str) else text, path)]
        for number, table in enumerate(document.tables)
    ]


SHEETS, RESULTS = sources_of(ledgers.FILES), sources_of({"/results.md": STATEMENT})


def value_of(question, sources, prose=()):
    try:
        found = compute(question, sources, prose, date(2026, 1, 15))
    except Declined:
        return None
    return found and as_json(found.result.value)


@pytest.mark.parametrize(("question", "answer"), ledgers.QUESTIONS.items())
def test_everyday_sheets_answer_or_decline(question, answer):
    assert is_right(value := value_of(question, SHEETS), answer), value


def test_sheets_as_people_save_them_answer_or_decline():
    sources = sources_of(workbooks.FILES)
    values = {question: value_of(question, sources) for question in workbooks.QUESTIONS}
    missed = {
        question: value for question, value in values.items() if not is_right(value, workbooks.QUESTIONS[question])
    }
    assert set(missed.values()) <= {None}, missed
    assert len(missed) < 0.05 * len(values), missed


@pytest.mark.parametrize("case", odd_tables.TUNING, ids=lambda case: case.kind)
def test_an_odd_table_answers_or_declines(case):
    assert is_right(value := value_of(case.query, sources_of({case.path: case.data})), case.answer), value


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What was the revenue from services in 2023?", 1_000_000),
        ("What were earnings per share in 2024?", -0.15),
        ("How did net income change from 2024 to 2025?", 800_000),
        ("What was the percentage change in total revenue in 2025?", 25),
        ("What was the average total revenue from 2023 to 2025?", 8_000_000),
        ("What were products as a percentage of total revenue in 2024?", 75),
        ("What is the difference between products and services in 2025?", 6_000_000),
        ("In which year was gross profit lowest?", "2023"),
        ("In which year was gross profit more than 3.5 million?", "2025"),
        ("What was the gross margin in 2025?", 40),
        ("What was the revenue from licences in 2025?", None),
        ("What was total revenue in 2022?", None),
        ("What was total revenue in the second quarter of 2025?", None),
        ("What was the change in total revenue in Europe?", None),
    ],
)
def test_a_statement_answers_or_declines(question, answer):
    assert is_right(value := value_of(question, RESULTS), answer), value


def test_a_currency_sign_holds_for_a_statements_column_and_not_for_a_products():
    vans = sources_of({"/vans.md": "| | Compact | Long |\n|---|---|---|\n| Day hire | £40 | £65 |\n| Doors | 4 | 5 |"})
    assert compute("How many doors does the Long van have?", vans, (), date(2026, 1, 15)).result.unit is None
    assert compute("What was gross profit in 2024?", RESULTS, (), date(2026, 1, 15)).result.unit == "$"


def retailer(prose, ends=("January 28, 2023", "January 29, 2022")):
    text = f"{prose}\n\n| | {' | '.join(ends)} |\n|---|---|---|\n| Net sales | 900 | 700 |\n| Rent | 50 | 40 |\n"
    return [
        one._replace(calendar=lambda: calendar_of([Evidence(text=prose, score=1)]))
        for one in sources_of({"/r.md": text})
    ]


@pytest.mark.parametrize(
    ("prose", "in_fiscal_2022"),
    [
        ("Fiscal 2022 ended on January 28, 2023.", 900),
        ('This is for the year ended January 29, 2022 ("fiscal 2021").', 900),
        ("# Fiscal 2022 results\n\nFor fiscal 2023 we planned more stores.", 900),
        ("We opened stores in fiscal 2022. We closed some in fiscal 2021.", 900),
        ("Fiscal 2023, which ended January 28, 2023, was good.", 700),
        ("We opened more stores in fiscal 2023 than in fiscal 2022.", 700),
    ],
)
def test_a_fiscal_year_is_the_one_that_its_file_calls_so(prose, in_fiscal_2022):
    assert value_of("What were net sales in FY22?", retailer(prose)) == in_fiscal_2022
    assert value_of("What were net sales at January 29, 2022?", retailer(prose)) == 700


@pytest.mark.parametrize(
    ("prose", "ends", "year"),
    [
        ("", ("January 1, 2023", "January 2, 2022"), 2022),
        ("", ("June 30, 2023", "June 30, 2022"), 2023),
        ("See our report for the year ended June 30, 2022.", ("December 31, 2022", "December 31, 2021"), 2023),
    ],
)
def test_a_date_is_in_the_fiscal_year_that_ends_next(prose, ends, year):
    assert value_of(f"What were net sales in fiscal {year}?", retailer(prose, ends)) == 900


@pytest.mark.parametrize(
    ("prose", "cause"),
    [("", "is fiscal 2023 or fiscal 2022"), ("Fiscal 2022 ended January 28, 2023.", "2023-01-28 is in fiscal 2022")],
)
def test_a_fiscal_year_is_not_taken_for_a_columns_calendar_year(prose, cause):
    question, [source] = "What were net sales in fiscal 2023?", retailer(prose)
    assert value_of(question, [source]) is None
    assert cause in against_its_dates(question, source)


def test_a_year_is_not_answered_by_its_last_quarter():
    ends = ("13 weeks ended June 30, 2023", "52 weeks ended June 30, 2023")
    assert value_of("What were net sales in fiscal 2023?", retailer("", ends)) == 700


def test_a_figure_in_the_sentence_above_a_table_is_no_scale():
    text = "We sent two million letters.\n\n| Depot | Cost |\n|---|---|\n| Ayr | 5 |\n| Rye | 7 |\n"
    assert value_of("What is the total cost?", sources_of({"/post.md": text})) == 12


def test_a_line_goes_by_its_own_section_and_by_the_wider_one():
    lines = (
        "Revenue:||",
        "Licences|5|4",
        "Services:||",
        "Support|3|2",
        "Total revenue|8|6",
        "Cost of revenue:||",
        "Support|1|1",
    )
    sources = sources_of({"/r.md": "| | 2025 | 2024 |\n|---|---|---|\n" + "".join(f"|{line}|\n" for line in lines)})
    assert value_of("What was the revenue from support services in 2025?", sources) == 3


def test_a_section_is_added_up_and_a_balance_is_averaged_over_its_year():
    rows = "| Borrowings: | | |\n| Bank loans | 30 | 10 |\n| Bonds | 5 | 5 |\n| Assets: | | |\n| Inventory | 8 | 4 |\n"
    balances = sources_of({"/balances.md": "| | 2025 | 2024 |\n|---|---|---|\n" + rows})
    assert value_of("What is the sum of all borrowings in 2025?", balances) == 35
    assert value_of("What was the average inventory in 2025?", balances) == 6


def test_inputs_may_come_from_two_files():
    table = "| Line | Amount |\n|---|---|\n| Rent | {} |\n| Wages | 900 |\n"
    files = {"/costs 2024.md": table.format(200), "/costs 2025.md": table.format(250)}
    assert value_of("What was the percentage change in rent from 2024 to 2025?", sources_of(files)) == 25


def test_inputs_may_come_from_prose():
    prose = [Prose("a", 0, "Advertising costs were $4.5 million and $4.0 million in 2025 and 2024, respectively.")]
    assert value_of("What was the change in advertising costs between 2024 and 2025?", [], prose) == 500_000


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("How many shipments went by air?", "matches “air”"),
        ("How many shipments involve Porto?", "under both origin and destination"),
        ("Who spent the most?", "Two readings"),
    ],
)
def test_declining_names_the_cause(question, cause):
    with pytest.raises(Declined, match=cause):
        compute(question, SHEETS, [], date(2026, 1, 15))


@pytest.mark.parametrize(
    "question", ["What is our travel policy?", "Why was the invoice late?", "Who wrote the handbook?"]
)
def test_it_steps_aside_for_a_question_that_is_not_about_a_table(question):
    assert compute(question, SHEETS, [], date(2026, 1, 15)) is None


def test_any_jumble_of_questions_is_answered_or_declined_and_never_fails():
    chance = random.Random(1)
    questions = [
        question.split() for question in (*ledgers.QUESTIONS, "Which year had the top 3 gross profit or products?")
    ]
    values = []
    for _ in range(300):
        one, other = chance.sample(questions, 2)
        words = one[: chance.randint(0, len(one))] + other[chance.randint(0, len(other)) :]
        values.append(value_of(" ".join(words), SHEETS + RESULTS))
    assert 20 < values.count(None) < 290


@pytest.mark.parametrize("question", ["How many employees does Acme have?", "Who ran Best Acme in 2025?"])
def test_a_table_in_a_report_is_not_counted_or_ranked_for_a_fact(question):
    text = "# Employees\n\n| Region | Staff in 2025 |\n|---|---|\n| North | 10 |\n| South | 20 |\n"
    sources = [one._replace(is_whole=False) for one in sources_of({"/best acme.md": text})]
    assert value_of(question, sources) is None


def test_a_start_date_does_not_say_who_was_there_in_a_year():
    staff = sources_of({"/staff.csv": "Name,Start date\nAna Roy,2023-01-05\nBo Lind,2024-03-01\n"})
    assert (value_of("How many staff in 2024?", staff), value_of("How many staff started in 2024?", staff)) == (None, 1)


@pytest.mark.parametrize(
    ("separator", "cells", "total"),
    [(";", ("66.000", "1.250"), 67250), (";", ("0.250", "1.250"), 1.5), (",", ("66.000", "1.250"), 67.25)],
)
def test_semicolons_settle_what_a_point_means_where_no_cell_does(separator, cells, total):
    rows = [("Name", "Salary"), *zip(("Ana", "Ben"), cells, strict=True)]
    sources = sources_of({"/staff.csv": "\n".join(map(separator.join, rows))})
    assert compute("What is the total salary?", sources, [], date(2026, 1, 1)).result.value == total
