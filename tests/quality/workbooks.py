"""Invented sheets as people save them, with model-written questions. Each answer is worked out here, from the rows.

The linker is tuned on these, and measured on `unseen_workbooks.py`. None is what the sheets cannot say.
"""

import random
from datetime import date, timedelta
from statistics import mean, median
from types import SimpleNamespace as Row

from tests.quality.saving import as_csv, as_docx, as_markdown, as_xlsx

_random = random.Random(31)
_pick, _between = _random.choice, _random.randint


def _day(days=360):
    return date(2025, 1, 2) + timedelta(_between(0, days))


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def total(rows, field, **wanted):
    return sum(getattr(row, field) for row in those(rows, **wanted))


def those(rows, **wanted):
    return [row for row in rows if all(getattr(row, name) == value for name, value in wanted.items())]


def top(rows, by, field=None):
    labels = sorted({getattr(row, by) for row in rows})
    return max(labels, key=lambda one: total(rows, field, **{by: one}) if field else len(those(rows, **{by: one})))


STORES = [
    Row(region=region, store=store, **{f"q{n}": _between(40, 190) * 500 for n in (1, 2, 3, 4)}, staff=_between(4, 30))
    for region, stores in {
        "North": ["Leeds", "York", "Durham"], "Midlands": ["Derby", "Stoke", "Lincoln", "Telford"],
        "South": ["Exeter", "Bath", "Dover"],
    }.items()
    for store in stores
]  # fmt: skip
for _store in STORES:
    _store.year = _store.q1 + _store.q2 + _store.q3 + _store.q4
TIME = [
    Row(day=(day := _day(178)), month=day.month, who=_pick(["Anke Roth", "Boris Maier", "Carla Wendt", "Deniz Kaya"]),
        client=_pick(["Halden Bank", "Orbis", "Pike & Sons"]), task=_pick(["Design", "Workshop", "Testing", "Support"]),
        hours=_between(2, 32) / 4, billable=_pick(["yes", "yes", "no"]), rate=_pick([95, 110, 125.5]))
    for _ in range(160)
]  # fmt: skip
GRANTS = [
    Row(name=name, funder=_pick(["Wellmore Trust", "City Council", "Arts Fund"]), awarded=_between(8, 95) * 1000,
        spent=_between(2, 7) * 1000, ends=date(2026 + n % 2, 1 + n, 28), state=_pick(["Active", "Active", "On hold"]))
    for n, name in enumerate(["Youth choir", "Roof repair", "Reading club", "Summer school", "Open studios",
                              "Food bank", "Digital archive", "Garden project", "Night shelter"])
]  # fmt: skip
SERVERS = [
    Row(host=f"{kind}-{n:02}", env=_pick(["prod", "prod", "staging", "dev"]), os=_pick(["Ubuntu", "Debian", "Windows"]),
        cpus=_pick([2, 4, 8, 16]), ram=_pick([8, 16, 32, 64]), cost=_between(30, 900), team=_pick(["Data", "Web", ""]))
    for n, kind in enumerate(["web", "db", "cache", "queue"] * 6, 1)
]  # fmt: skip
ENERGY = [
    Row(site=site, building=building, power24=_between(90, 900) * 100, power25=_between(90, 900) * 100,
        gas24=_between(20, 400) * 100, gas25=_between(20, 400) * 100, area=_between(30, 500) * 10)
    for site, buildings in {
        "Riverside": ["Mill", "Dye house", "Canteen"], "Hilltop": ["Laboratory", "Gatehouse", "Library"],
        "Airfield": ["Hangar", "Tower"],
    }.items()
    for building in buildings
]  # fmt: skip
GIFTS = [
    Row(day=(day := _day()), month=day.month, donor=f"{_pick('ABCDEFGH')}. {_pick(['Lenz', 'Moor', 'Nagel', 'Oster'])}",
        campaign=_pick(["Spring appeal", "Marathon", "Winter appeal"]), way=_pick(["Card", "Bank transfer", "Cash"]),
        amount=_between(500, 240000) / 100, receipt=_pick(["x", "x", ""]))
    for _ in range(130)
]  # fmt: skip
COURSES = [
    Row(name=name, trainer=_pick(["Ruth Adler", "Sam Petit", "Tariq Noor"]), day=date(2025, 2 + n, 11),
        seats=(seats := _pick([12, 16, 20])), came=seats - _between(0, 7), fee=_between(9, 60) * 10,
        score=_between(31, 49) / 10)
    for n, name in enumerate(["First aid", "Forklift safety", "Excel basics", "Negotiation", "Fire warden",
                              "Data protection", "Public speaking", "Manual handling"])
]  # fmt: skip
UNITS = [
    Row(unit=f"{n // 4 + 1}{'ABCD'[n % 4]}", house=_pick(["Elm Court", "Quay House"]), beds=_between(1, 4),
        size=_between(38, 130), rent=_between(70, 240) * 10, tenant=tenant, ends=_day(700) if tenant else "",
        state="Let" if tenant else "Vacant")
    for n, tenant in enumerate(["Ito", "Jansen", "", "Kruse", "Lopez", "Mbeki", "", "Novak", "Olsen", "Pryce", "Quinn",
                                "", "Rossi", "Singh", "Tanaka", "Ulrich", "Vega", "", "Weiss", "Young"])
]  # fmt: skip


def once(rows):
    """The first label is written once, and left blank below."""
    return [["" if n and row[0] == rows[n - 1][0] else row[0], *row[1:]] for n, row in enumerate(rows)]


def _store_rows():
    figures = ("q1", "q2", "q3", "q4", "year", "staff")
    for region in ("North", "Midlands", "South"):
        own = those(STORES, region=region)
        yield from once([[region, row.store, *(getattr(row, name) for name in figures)] for row in own])
        yield [f"{region} total", "", *(total(own, name) for name in figures)]
    yield ["Grand total", "", *(total(STORES, name) for name in figures)]


FILES = {
    "/sales/Store sales 2025.xlsx": as_xlsx(
        [["Store sales 2025"], ["Prepared by Finance, January 2026"], [],
         ["Region", "Store", "Sales (£)", "", "", "", "", "Staff"], ["", "", "Q1", "Q2", "Q3", "Q4", "Full year", ""],
         *_store_rows()],
        merged=["A4:A5", "B4:B5", "C4:G4", "H4:H5"], bold=[3, 4],
    ),
    "/projects/timesheet_export.csv": as_csv(
        [["Date", "Consultant", "Client", "Activity", "Hours", "Billable", "Hourly rate"],
         *([f"{r.day:%d.%m.%Y}", r.who, r.client, r.task, german(r.hours), r.billable, f"{german(r.rate)} €"]
           for r in TIME),
         ["Total", "", "", "", german(total(TIME, "hours")), "", ""]],
        ";",
    ),
    "/board/Grants report.docx": as_docx(
        "Grants report", "The table below lists the grants that we hold. The trustees review it twice a year.",
        [["Project", "Funder", "Amount awarded", "Spent to date", "End date", "Status"],
         *([r.name, r.funder, f"£{r.awarded:,}", f"£{r.spent:,}", f"{r.ends:%d %B %Y}", r.state] for r in GRANTS),
         ["Total", "", f"£{total(GRANTS, 'awarded'):,}", f"£{total(GRANTS, 'spent'):,}", "", ""]],
    ),
    "/it/servers.md": as_markdown(
        "Server inventory", "Update this page when you add or retire a machine.",
        [["Host", "Environment", "OS", "vCPUs", "RAM", "Monthly cost", "Team"],
         *([f"`{r.host}`", r.env, r.os, r.cpus, f"{r.ram} GB", f"${r.cost}", r.team] for r in SERVERS),
         ["**Total**", "", "", total(SERVERS, "cpus"), "", f"**${total(SERVERS, 'cost'):,}**", ""]],
    ),
    "/estates/Energy use.xlsx": as_xlsx(
        [["Energy use by building"], [],
         ["Site", "Building", "Electricity (kWh)", "", "Gas (kWh)", "", "Floor area (m²)"],
         ["", "", 2024, 2025, 2024, 2025, ""],
         *once([[r.site, r.building, r.power24, r.power25, r.gas24, r.gas25, r.area] for r in ENERGY]),
         ["Total", "", *(total(ENERGY, name) for name in ("power24", "power25", "gas24", "gas25", "area"))], [],
         ["Source: meter readings"]],
        merged=["A3:A4", "B3:B4", "C3:D3", "E3:F3", "G3:G4"], bold=[2, 3],
    ),
    "/fundraising/donations 2025.csv": as_csv(
        [["Donations 2025", "", "", "", "", ""], [""] * 6,
         ["Date", "Donor", "Campaign", "Payment method", "Amount (EUR)", "Receipt sent"],
         *([f"{r.day:%d.%m.%Y}", r.donor, r.campaign, r.way, german(r.amount), r.receipt] for r in GIFTS),
         ["", "", "", "Sum", german(total(GIFTS, "amount")), ""]],
        ";",
    ),
    "/hr/Training review.docx": as_docx(
        "Training review 2025", "We ran these courses in 2025. Participants rated each out of 5.",
        [["Course", "Trainer", "Date", "Places", "Attendees", "Fee per person", "Rating"],
         *([r.name, r.trainer, f"{r.day:%d %b %Y}", r.seats, r.came, f"€{r.fee}", r.score] for r in COURSES),
         ["All courses", "", "", total(COURSES, "seats"), total(COURSES, "came"), "", ""]],
    ),
    "/property/Rent roll.xlsx": as_xlsx(
        [["Flat", "Property", "Bedrooms", "Size", "Monthly rent", "Tenant", "Lease end", "Status"],
         ["", "", "", "sq m", "GBP", "", "", ""],
         *([r.unit, r.house, r.beds, r.size, r.rent, r.tenant, r.ends, r.state] for r in UNITS), [],
         ["TOTAL", "", "", total(UNITS, "size"), total(UNITS, "rent")]],
        bold=[0],
    ),
}  # fmt: skip

_STORE, _GRANT, _BUILDING = {r.store: r for r in STORES}, {r.name: r for r in GRANTS}, {r.building: r for r in ENERGY}
QUESTIONS = {
    "What were total sales in Q3?": total(STORES, "q3"),
    "What were the full year sales of the Derby store?": _STORE["Derby"].year,
    "Which store had the highest sales in Q4?": top(STORES, "store", "q4"),
    "What were Q1 sales in the Midlands?": total(STORES, "q1", region="Midlands"),
    "How many stores are there in the South?": 3,
    "Which region sold the most over the full year?": top(STORES, "region", "year"),
    "How much did York's sales change from Q1 to Q2?": _STORE["York"].q2 - _STORE["York"].q1,
    "What is the average number of staff per store?": mean(r.staff for r in STORES),
    "What were total store sales in 2025?": total(STORES, "year"),
    "What share of full year sales came from the North?": (
        100 * total(STORES, "year", region="North") / total(STORES, "year")
    ),
    "What were online sales in Q2?": None,
    "What were Q1 sales in Scotland?": None,
    "How many hours did Carla Wendt log?": total(TIME, "hours", who="Carla Wendt"),
    "How many billable hours were there for Orbis?": total(TIME, "hours", client="Orbis", billable="yes"),
    "How many hours were spent on testing in March?": total(TIME, "hours", task="Testing", month=3),
    "Which consultant worked the most hours?": top(TIME, "who", "hours"),
    "What percentage of hours were billable?": 100 * total(TIME, "hours", billable="yes") / total(TIME, "hours"),
    "What is the average hourly rate for workshops?": mean(r.rate for r in those(TIME, task="Workshop")),
    "How many non-billable hours did Boris book?": total(TIME, "hours", who="Boris Maier", billable="no"),
    "Total hours for Pike & Sons in Q2 2025": sum(r.hours for r in those(TIME, client="Pike & Sons") if r.month > 3),
    "Which client took up the most time?": top(TIME, "client", "hours"),
    "How many different clients did Deniz work for?": len({r.client for r in those(TIME, who="Deniz Kaya")}),
    "How many overtime hours did Anke Roth log?": None,
    "How many hours were worked remotely for Orbis?": None,
    "How much has the Arts Fund awarded us in total?": total(GRANTS, "awarded", funder="Arts Fund"),
    "How many grants are on hold?": len(those(GRANTS, state="On hold")),
    "Which project got the largest grant?": top(GRANTS, "name", "awarded"),
    "How much has been spent so far on the roof repair?": _GRANT["Roof repair"].spent,
    "How many grants end in 2026?": sum(r.ends.year == 2026 for r in GRANTS),
    "What is the average grant size?": mean(r.awarded for r in GRANTS),
    "Who funds the night shelter?": _GRANT["Night shelter"].funder,
    "What is the total amount awarded for active grants?": total(GRANTS, "awarded", state="Active"),
    "How many grants are worth more than £50,000?": sum(r.awarded > 50000 for r in GRANTS),
    "How many grants were rejected?": None,
    "What is the total amount awarded by the Lottery?": None,
    "How many servers run Ubuntu?": len(those(SERVERS, os="Ubuntu")),
    "What do the prod servers cost per month?": total(SERVERS, "cost", env="prod"),
    "How much RAM does db-06 have?": SERVERS[5].ram,
    "What is the total number of vCPUs in staging?": total(SERVERS, "cpus", env="staging"),
    "Which server is the most expensive?": top(SERVERS, "host", "cost"),
    "How many servers have at least 32 GB of RAM?": sum(r.ram >= 32 for r in SERVERS),
    "How many servers have no team?": len(those(SERVERS, team="")),
    "What is the median monthly cost of a server?": median(r.cost for r in SERVERS),
    "How many production servers do we have?": len(those(SERVERS, env="prod")),
    "How many servers are encrypted?": None,
    "What is the total disk space of the Debian servers?": None,
    "What were the sales of the Bath store in Q2?": _STORE["Bath"].q2,
    "What was the percentage change in total sales from Q3 to Q4?": 100
    * (total(STORES, "q4") / total(STORES, "q3") - 1),
    "How many staff work in the North?": total(STORES, "staff", region="North"),
    "How many staff does Leeds have?": _STORE["Leeds"].staff,
    "Which region has the most staff?": top(STORES, "region", "staff"),
    "What were average Q4 sales per store in the South?": mean(r.q4 for r in those(STORES, region="South")),
    "What were sales in the first quarter?": total(STORES, "q1"),
    "How many regions are there?": 3,
    "What were Leeds's sales in 2024?": None,
    "What was the profit of Dover in Q1?": None,
    "What was the longest entry in hours?": max(r.hours for r in TIME),
    "How many hours were logged in total?": total(TIME, "hours"),
    "What percentage of entries were for Orbis?": 100 * mean(r.client == "Orbis" for r in TIME),
    "How much time did Anke spend on design?": total(TIME, "hours", who="Anke Roth", task="Design"),
    "How many consultants are there?": 4,
    "How many workshops did we hold for Orbis?": len(those(TIME, task="Workshop", client="Orbis")),
    "How many hours were not billable in May?": total(TIME, "hours", billable="no", month=5),
    "How much did we bill Orbis?": None,
    "How many days did Carla work?": None,
    "What percentage of grants are active?": 100 * mean(r.state == "Active" for r in GRANTS),
    "How many grants did the City Council give us?": len(those(GRANTS, funder="City Council")),
    "When does the Food bank grant end?": str(_GRANT["Food bank"].ends),
    "How much was awarded to the Youth choir?": _GRANT["Youth choir"].awarded,
    "Which funder gave the most money?": top(GRANTS, "funder", "awarded"),
    "How much of the Reading club grant is left?": None,
    "How many grants did we apply for?": None,
    "What percentage of servers run Windows?": 100 * mean(r.os == "Windows" for r in SERVERS),
    "How many servers have 8 vCPUs?": len(those(SERVERS, cpus=8)),
    "What is the average cost of 16-vCPU servers?": mean(r.cost for r in those(SERVERS, cpus=16)),
    "What is the total RAM of the Data team's servers?": total(SERVERS, "ram", team="Data"),
    "Which server is the cheapest?": min(SERVERS, key=lambda r: r.cost).host,
    "What is the total annual cost of the servers?": None,
    "How many servers were retired?": None,
    "How many backup servers are there?": None,
    "How much electricity did we use in 2025?": total(ENERGY, "power25"),
    "What was the gas use of the Hangar in 2024?": _BUILDING["Hangar"].gas24,
    "Which building used the most electricity in 2024?": top(ENERGY, "building", "power24"),
    "What was the total gas use at Riverside in 2025?": total(ENERGY, "gas25", site="Riverside"),
    "By how much did the Mill's electricity use change from 2024 to 2025?": (
        _BUILDING["Mill"].power25 - _BUILDING["Mill"].power24
    ),
    "What is the total floor area of the Hilltop site?": total(ENERGY, "area", site="Hilltop"),
    "How many buildings are there at the Airfield?": 2,
    "What was the percentage change in total gas use between 2024 and 2025?": (
        100 * (total(ENERGY, "gas25") / total(ENERGY, "gas24") - 1)
    ),
    "Which site has the largest total floor area?": top(ENERGY, "site", "area"),
    "How much water did the Canteen use in 2025?": None,
    "How much electricity did the Library use in 2023?": None,
    "How much did we receive in donations in total?": total(GIFTS, "amount"),
    "How much did the Marathon raise?": total(GIFTS, "amount", campaign="Marathon"),
    "What was the average donation?": mean(r.amount for r in GIFTS),
    "How many donations were made in cash?": len(those(GIFTS, way="Cash")),
    "What was the largest donation in June?": max(r.amount for r in those(GIFTS, month=6)),
    "Which campaign raised the most money?": top(GIFTS, "campaign", "amount"),
    "How many donations were over €1,000?": sum(r.amount > 1000 for r in GIFTS),
    "How many donations have no receipt sent?": len(those(GIFTS, receipt="")),
    "What percentage of donations were paid by card?": 100 * mean(r.way == "Card" for r in GIFTS),
    "How many different donors gave to the Winter appeal?": len(
        {r.donor for r in those(GIFTS, campaign="Winter appeal")}
    ),
    "How many donations were anonymous?": None,
    "What is the total of donations by cheque?": None,
    "How many attendees were there in total across all courses?": total(COURSES, "came"),
    "Which course had the best rating?": top(COURSES, "name", "score"),
    "How many courses did Sam Petit run?": len(those(COURSES, trainer="Sam Petit")),
    "What is the average rating of Ruth Adler's courses?": mean(r.score for r in those(COURSES, trainer="Ruth Adler")),
    "How many people attended the Negotiation course?": COURSES[3].came,
    "What was the fee for First aid?": COURSES[0].fee,
    "When was the Fire warden course?": str(COURSES[4].day),
    "How many courses had a rating below 4?": sum(r.score < 4 for r in COURSES),
    "Which course was the cheapest?": min(COURSES, key=lambda r: r.fee).name,
    "How many courses were held online?": None,
    "How many attendees failed Forklift safety?": None,
    "What is the total monthly rent?": total(UNITS, "rent"),
    "How many flats are vacant?": 4,
    "What is the average rent at Elm Court?": mean(r.rent for r in those(UNITS, house="Elm Court")),
    "Who is the tenant of flat 3B?": UNITS[9].tenant,
    "How many leases end in 2026?": sum(bool(r.ends) and r.ends.year == 2026 for r in UNITS),
    "Which flat is the smallest by size?": min(UNITS, key=lambda r: r.size).unit,
    "How many flats have 3 bedrooms?": len(those(UNITS, beds=3)),
    "How much rent does Novak pay?": UNITS[7].rent,
    "What is the average rent of two-bedroom flats?": mean(r.rent for r in those(UNITS, beds=2)),
    "What percentage of flats are let?": 80,
    "How many flats are furnished?": None,
    "What is the total deposit held for Quay House?": None,
}
