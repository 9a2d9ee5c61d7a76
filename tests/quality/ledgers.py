"""Invented sheets with model-written questions. Each answer is worked out here, in plain Python, from the rows."""

import csv
import io
import json
import random
from collections import Counter
from datetime import date, timedelta
from statistics import mean, median
from types import SimpleNamespace as Row

_random = random.Random(7)
_pick, _between = _random.choice, _random.randint
_PEOPLE = ["Ada Moreno", "Ben Okafor", "Chloe Varga", "Dev Nair", "Eva Lindt", "Femi Cole", "Gus Hartley"]


def _day(first, days):
    return first + timedelta(_between(0, days))


EXPENSES = [
    Row(id=f"E-{n}", day=_day(date(2025, 1, 1), 330), who=_pick(_PEOPLE), cost=_between(500, 90000) / 100,
        kind=_pick(["Travel", "Meals", "Software", "Office supplies", "Training"]), ok=_pick("YYYN"),
        project=_pick(["Apollo", "Borealis", "Cascade", ""]))
    for n in range(300, 520)
]  # fmt: skip
INVOICES = [
    Row(id=f"INV-{n}", client=_pick(["Norden AB", "Quill & Co", "Tessel", "Umber Foods"]), net=_between(200, 19000),
        issued=(day := _day(date(2024, 1, 1), 700)), due=day + timedelta(30),
        country=_pick(["Germany", "France", "Spain"]), state=_pick(["Paid", "Paid", "Overdue", "Draft"]))
    for n in range(1000, 1150)
]  # fmt: skip
SHIPMENTS = [
    Row(id=f"S{n}", origin=_pick(["Hamburg", "Porto", "Gdansk"]), to=_pick(["Leeds", "Porto", "Lyon", "Turin"]),
        carrier=_pick(["DHL", "UPS", "Maersk"]), kg=_between(5, 900), days=_between(1, 14), freight=_between(40, 2500))
    for n in range(1, 181)
]  # fmt: skip
FLEET = [
    Row(plate=f"KX{n} TRV", make=_pick(["Ford", "Volvo", "Toyota"]), fuel=_pick(["Diesel", "Petrol", "Electric"]),
        year=_between(2014, 2024), km=_between(4000, 240000), depot=_pick(["North Yard", "Harbour"]))
    for n in range(10, 55)
]  # fmt: skip
BUDGET = [
    Row(name=name, plan=_between(50, 400) * 1000, actual=_between(50, 400) * 1000, heads=heads)
    for name, heads in zip(["Marketing", "Legal", "Research", "IT", "Facilities"], [12, 4, 31, 9, 6], strict=True)
]


def _csv(header, rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([header.split(","), *rows])
    return out.getvalue()


FILES = {
    "/expenses.csv": _csv(
        "Claim ID,Date,Employee,Category,Project,Cost (EUR),Approved",
        [
            [r.id, f"{r.day:%d.%m.%Y}", r.who, r.kind, r.project, f"{r.cost:.2f}".replace(".", ","), r.ok]
            for r in EXPENSES
        ],
        ";",
    ),
    "/invoices.csv": _csv(
        "invoice_no,client,country,issue_date,due_date,net_amount,status",
        [[r.id, r.client, r.country, r.issued, r.due, f"${r.net:,}", r.state] for r in INVOICES],
    ),
    "/shipments.json": json.dumps(
        [
            {"shipment": r.id, "origin": r.origin, "destination": r.to, "carrier": r.carrier, "weightKg": r.kg}
            | {"transitDays": r.days, "freightCost": r.freight}
            for r in SHIPMENTS
        ]
    ),
    "/fleet.csv": _csv(
        "Vehicle,Make,Fuel,Year,Mileage (km),Depot", [[r.plate, r.make, r.fuel, r.year, r.km, r.depot] for r in FLEET]
    ),
    "/budget.md": "# Budget 2025\n\n| Department | Budget | Actual | Headcount |\n|---|---|---|---|\n"
    + "".join(f"| {r.name} | {r.plan:,} | {r.actual:,} | {r.heads} |\n" for r in BUDGET)
    + f"| Total | {sum(r.plan for r in BUDGET):,} | {sum(r.actual for r in BUDGET):,} | 62 |\n",
}


def _top(rows, key, weight=lambda row: 1, place=0):
    totals = Counter()
    for row in rows:
        totals[key(row)] += weight(row)
    return totals.most_common()[place][0]


def _spent(test):
    return sum(r.cost for r in EXPENSES if test(r))


def _billed(test):
    return sum(r.net for r in INVOICES if test(r))


E, N, S, F, B = EXPENSES, INVOICES, SHIPMENTS, FLEET, {row.name: row for row in BUDGET}
# None: the sheets cannot say, or it takes more than one step.
QUESTIONS = {
    "How much did we spend on travel?": _spent(lambda r: r.kind == "Travel"),
    "What are our total expenses?": _spent(lambda r: True),
    "How much did Dev Nair claim in total?": _spent(lambda r: r.who == "Dev Nair"),
    "How much did Chloe spend on meals in March?": _spent(
        lambda r: (r.who[0], r.kind, r.day.month) == ("C", "Meals", 3)
    ),
    "Total software costs for project Apollo": _spent(lambda r: (r.kind, r.project) == ("Software", "Apollo")),
    "What did we spend on travel and training combined?": _spent(lambda r: r.kind in ("Travel", "Training")),
    "Total expenses excluding travel?": _spent(lambda r: r.kind != "Travel"),
    "What were the total expenses in the first quarter of 2025?": _spent(lambda r: r.day.month < 4),
    "How many claims have not been approved?": sum(r.ok == "N" for r in E),
    "How many unapproved claims are there?": sum(r.ok == "N" for r in E),
    "How many claims have no project?": sum(not r.project for r in E),
    "How many expenses were over €500?": sum(r.cost > 500 for r in E),
    "How many claims were between 100 and 200 euros?": sum(100 <= r.cost <= 200 for r in E),
    "What is the average cost of a meal claim?": mean(r.cost for r in E if r.kind == "Meals"),
    "What is the median expense?": median(r.cost for r in E),
    "Which employee spent the most?": _top(E, lambda r: r.who, lambda r: r.cost),
    "Who submitted the most claims?": _top(E, lambda r: r.who),
    "Which category did we spend the most on?": _top(E, lambda r: r.kind, lambda r: r.cost),
    "Which month had the highest total cost?": _top(E, lambda r: f"{r.day:%Y-%m}", lambda r: r.cost),
    "What was the largest single expense?": max(r.cost for r in E),
    "Who made claim E-412?": E[112].who,
    "What share of total cost is travel?": 100 * _spent(lambda r: r.kind == "Travel") / _spent(lambda r: True),
    "How much more did we spend on software than on meals?": (
        _spent(lambda r: r.kind == "Software") - _spent(lambda r: r.kind == "Meals")
    ),
    "How many employees claimed for training?": len({r.who for r in E if r.kind == "Training"}),
    "How much did we spend on hotels?": None,
    "How many claims were rejected by finance?": None,
    "How many invoices are overdue?": sum(r.state == "Overdue" for r in N),
    "What's the total value of overdue invoices?": _billed(lambda r: r.state == "Overdue"),
    "How many invoices are unpaid?": sum(r.state != "Paid" for r in N),
    "How much did we invoice Tessel?": _billed(lambda r: r.client == "Tessel"),
    "How many invoices were issued in 2024?": sum(r.issued.year == 2024 for r in N),
    "How many invoices were due before March 2025?": sum(r.due < date(2025, 3, 1) for r in N),
    "What is the average invoice amount for Quill & Co?": mean(r.net for r in N if r.client == "Quill & Co"),
    "Which customer has the most draft invoices?": _top([r for r in N if r.state == "Draft"], lambda r: r.client),
    "Which country has the lowest total net amount?": _top(N, lambda r: r.country, lambda r: r.net, -1),
    "Who is our biggest client?": _top(N, lambda r: r.client, lambda r: r.net),
    "When is INV-1042 due?": str(N[42].due),
    "How much is invoice INV-1100 for?": N[100].net,
    "What is the smallest invoice?": min(r.net for r in N),
    "What percent of invoices from Germany are paid?": 100
    * mean(r.state == "Paid" for r in N if r.country == "Germany"),
    "By what percentage did the net amount issued change from 2024 to 2025?": 100
    * (_billed(lambda r: r.issued.year == 2025) / _billed(lambda r: r.issued.year == 2024) - 1),
    "How many clients do we have?": 4,
    "How many invoices in France or Spain are at least $10,000?": sum(
        r.country != "Germany" and r.net >= 10000 for r in N
    ),
    "When was the most recent invoice issued?": str(max(r.issued for r in N)),
    "How many invoices were paid late?": None,
    "How many clients have both overdue and draft invoices?": None,
    "How many clients were not invoiced in France?": None,
    "What is the total VAT on invoices?": None,
    "How many invoices were there in 2024?": sum(r.issued.year == 2024 for r in N),
    "How many shipments went to Lyon?": sum(r.to == "Lyon" for r in S),
    "How many shipments went from Hamburg to Porto?": sum((r.origin, r.to) == ("Hamburg", "Porto") for r in S),
    "What is the total weight shipped by DHL?": sum(r.kg for r in S if r.carrier == "DHL"),
    "What's the average transit time for UPS?": mean(r.days for r in S if r.carrier == "UPS"),
    "How many shipments took longer than 10 days?": sum(r.days > 10 for r in S),
    "How many shipments weigh less than 100 kg?": sum(r.kg < 100 for r in S),
    "Which shipment was the heaviest?": max(S, key=lambda r: r.kg).id,
    "Which carrier has the lowest average freight cost?": min(
        ["DHL", "UPS", "Maersk"], key=lambda name: mean(r.freight for r in S if r.carrier == name)
    ),
    "What is the most common destination?": _top(S, lambda r: r.to),
    "Which carrier handled shipment S77?": S[76].carrier,
    "How many shipments were damaged?": None,
    "How many shipments were paid?": None,
    "How many shipments did DHL lose?": None,
    "How many shipments were received in Lyon?": None,
    "How many sold vehicles are there?": None,
    "How many electric vehicles do we have?": sum(r.fuel == "Electric" for r in F),
    "How many Fords are in the fleet?": sum(r.make == "Ford" for r in F),
    "How many cars run on diesel?": sum(r.fuel == "Diesel" for r in F),
    "What is the average mileage of the Volvos at the Harbour depot?": mean(
        r.km for r in F if (r.make, r.depot) == ("Volvo", "Harbour")
    ),
    "Which vehicle has the highest mileage?": max(F, key=lambda r: r.km).plate,
    "How many vehicles are from before 2018?": sum(r.year < 2018 for r in F),
    "How many vehicles have done more than 100,000 km?": sum(r.km > 100000 for r in F),
    "What fuel does KX21 TRV use?": F[11].fuel,
    "How many vehicles are leased?": None,
    "How many containers does the Harbour depot hold?": None,
    "What was our revenue from travel?": None,
    "What is the total budget?": sum(r.plan for r in BUDGET),
    "What is the IT budget?": B["IT"].plan,
    "What is the total headcount?": 62,
    "How many people are in Research?": 31,
    "Which department has the largest budget?": max(BUDGET, key=lambda r: r.plan).name,
    "How many departments are over budget?": sum(r.actual > r.plan for r in BUDGET),
    "How many departments have an actual below their budget?": sum(r.actual < r.plan for r in BUDGET),
    "What is the difference between Legal's budget and actual?": abs(B["Legal"].plan - B["Legal"].actual),
    "What is the difference between the Marketing and Legal budgets?": abs(B["Marketing"].plan - B["Legal"].plan),
    "What is the ratio of Research's headcount to Legal's?": 31 / 4,
    "How much less is the budget of Legal than that of IT?": B["IT"].plan - B["Legal"].plan,
    "What is the total budget for 2026?": None,
}
