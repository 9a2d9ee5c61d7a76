"""The algebra, over tables as the readers give them."""

from datetime import date
from decimal import Decimal

import pytest

from citewell.compute.evaluation import evaluate
from citewell.compute.frames import Column, Frame
from citewell.compute.programs import PROGRAM
from citewell.compute.results import Unable
from citewell.compute.values import as_json
from citewell.formats.reader import read_document
from citewell.text.figures import figures_in

ORDERS = """Order,Region,Day,Amount
A1,North,13/01/2025,$10.10
A2,north,02/02/2025,$20.20
A3,South,03/02/2024,$5
A4,North,,
"""


def run(text, program, name="t.csv"):
    [table] = read_document(text.encode(), name).tables
    return evaluate(PROGRAM.validate_python(program), {"t": Frame.of(table, f"/{name}")})


def total(op, column=None, *where):
    conditions = [dict(zip(("column", "op", "value"), each, strict=True)) for each in where]
    return {"kind": "aggregate", "op": op, "column": column, "rows": {"table": "t", "where": conditions}}


def test_a_sum_is_exact_and_says_what_it_left_out():
    result = run(ORDERS, total("sum", "Amount", ("Region", "eq", "North")))
    assert (result.value, result.unit) == (Decimal("30.30"), "$")
    assert result.working == "sum of Amount where Region is North: 2 of 4 rows of /t.csv"
    assert (result.inputs[0].rows, result.inputs[0].unknown) == ([0, 1], 1)


def test_one_row_settles_the_order_of_day_and_month_for_its_column():
    assert run(ORDERS, total("count", None, ("Day", "between", ["2025-02-01", "2025-02-28"]))).value == 1
    with pytest.raises(Unable, match="day or the month first"):
        run(ORDERS.replace("13/01", "12/01"), total("count", None, ("Day", "gte", "2025-02-01")))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234 €", "86,50 €"], 1320.5),
        (["1.234 €", "2.000 €"], 3234),
        (["1.234", "2.5"], 3.734),
        (["1,234", "(300)"], 934),
        (["$(1.50)", "$2k"], 1998.5),
        (["1 234,5", "1'000"], 2234.5),
        (["12 kg", "3 kilograms"], 15),
    ],
)
def test_numbers_are_read_by_their_column(cells, expected):
    text = "Item\tAmount\n" + "".join(f"Thing {'AB'[at]}\t{cell}\n" for at, cell in enumerate(cells))
    assert as_json(run(text, total("sum", "Amount"), "t.tsv").value) == expected


@pytest.mark.parametrize("last", ["Total,30", "Grand total,31", "Total for the year,30", ",30"])
def test_a_total_row_is_not_added_to_its_own_total(last):
    assert run(f"Customer,Amount\nTotal Energies,10\nAlder,20\n{last}\n", total("sum", "Amount")).value == 30


@pytest.mark.parametrize("text", ["Item,Amount\nPen,$1\nInk,€2\n", "Item,Amount,Currency\nPen,1,USD\nInk,2,EUR\n"])
def test_different_units_are_never_added(text):
    with pytest.raises(Unable, match="different units"):
        run(text, total("sum", "Amount"))


def test_growth_shows_its_figures_and_a_difference_has_its_scale():
    text = "| (In thousands) | 2019 | 2018 |\n|---|---|---|\n| Losses | $73,260 | $57,768 |\n| Other | 1 | 2 |\n"
    cells = [{"kind": "cell", "table": "t", "row": 0, "column": year} for year in ("2019", "2018")]
    growth = run(text, {"kind": "arithmetic", "op": "growth", "of": cells}, "t.md")
    assert (round(growth.value, 1), growth.unit, growth.working) == (Decimal("26.8"), "%", "(73,260 − 57,768) ÷ 57,768")
    assert run(text, {"kind": "arithmetic", "op": "subtract", "of": cells}, "t.md").value == 15_492_000


def test_a_breakdown_joins_spellings():
    result = run(ORDERS, {"kind": "breakdown", "of": total("count"), "by": "Region"})
    assert result.groups == [("North", 3), ("South", 1)]


def test_a_formula_works_on_typed_cells():
    frame = Frame([Column.of_values("start", [date(2024, 1, 31)]), Column.of_values("term", figures_in("13 months"))])
    cells = [{"kind": "cell", "table": "t", "column": name} for name in ("start", "term")]
    program = PROGRAM.validate_python({"kind": "arithmetic", "op": "add", "of": cells})
    assert evaluate(program, {"t": frame}, row=0).value == date(2025, 2, 28)
