"""More invented sheets as in `workbooks.py`, with model-written questions. They are held out: tune nothing on them."""

import random
from datetime import date, timedelta
from statistics import mean, median
from types import SimpleNamespace as Row

from tests.quality.saving import as_csv, as_docx, as_markdown, as_xlsx
from tests.quality.workbooks import german, once, those, top, total

_random = random.Random(58)
_pick, _between = _random.choice, _random.randint


def _day():
    return date(2025, 1, 2) + timedelta(_between(0, 360))


REPAIRS = [
    Row(job=f"WO-{n}", day=(day := _day()), month=day.month, machine=_pick(["Press 1", "Press 2", "Oven", "Conveyor"]),
        kind=_pick(["Breakdown", "Inspection", "Lubrication"]), who=_pick(["Jo Marsh", "Kai Ebert", "Lena Voss"]),
        minutes=_between(0, 48) * 10, parts=_between(0, 90000) / 100)
    for n in range(2400, 2510)
]  # fmt: skip
CLASSES = [
    Row(stage=stage, name=name, boys=(boys := _between(8, 18)), girls=(girls := _between(8, 18)), pupils=boys + girls,
        teacher=teacher, present=_between(880, 990) / 10)
    for stage, own in {
        "Infants": {"Robins": "Ms Abara", "Wrens": "Mr Bell", "Finches": "Ms Cho"},
        "Juniors": {"Otters": "Mr Dunn", "Badgers": "Ms Evert", "Foxes": "Mr Faye", "Hares": "Ms Grant"},
    }.items()
    for name, teacher in own.items()
]  # fmt: skip
ADS = [
    Row(name=name, channel=channel, budget=(budget := _between(10, 90) * 100), spend=budget + _between(-9, 5) * 70,
        clicks=_between(900, 24000), leads=_between(10, 400))
    for channel, names in {
        "Search": ["Brand terms", "Competitor terms", "Retargeting"], "Social": ["Spring launch", "Founder video"],
        "Email": ["Newsletter", "Win-back", "Black Friday"],
    }.items()
    for name in names
]  # fmt: skip
LICENCES = [
    Row(name=name, vendor=_pick(["Altair Soft", "Brightly", "Codex"]), seats=_between(3, 120),
        cost=_between(6, 300) * 100, renews=date(2026, n + 1, 15), auto=_pick(["Yes", "No"]),
        owner=_pick(["Finance", "Design", "Engineering"]))
    for n, name in enumerate(["Ledgerly", "Sketchpad", "Buildbot", "Chatter", "Vaultkey", "Signwell", "Mapster",
                              "Formly", "Tracker", "Slidedeck"])
]  # fmt: skip
STAYS = [
    Row(ref=f"B{n}", day=(day := _day()), month=day.month, nights=(nights := _between(1, 9)), guests=_between(1, 4),
        room=_pick(["Single", "Double", "Suite"]), source=_pick(["Website", "Phone", "Travel agent"]),
        price=nights * _between(7000, 21000) / 100, state=_pick(["Checked out"] * 4 + ["Cancelled", "No-show"]))
    for n in range(7000, 7140)
]  # fmt: skip
CATCH = [
    Row(boat=boat, port=port, **{month: _between(20, 400) / 10 for month in ("apr", "may", "jun")})
    for boat, port in {"Morning Star": "Oban", "Kittiwake": "Oban", "Silver Darling": "Wick", "Provider": "Wick",
                       "Boy Andrew": "Wick", "Fulmar": "Mallaig"}.items()
]  # fmt: skip
for _boat in CATCH:
    _boat.all = round(_boat.apr + _boat.may + _boat.jun, 1)

FILES = {
    "/plant/Maintenance log.xlsx": as_xlsx(
        [["Maintenance log"], ["Exported 5 January 2026"], [],
         ["Work order", "Date", "Machine", "Type", "Technician", "Downtime (min)", "Parts cost (€)"],
         *([r.job, r.day, r.machine, r.kind, r.who, r.minutes, r.parts] for r in REPAIRS),
         ["", "", "", "", "Totals:", total(REPAIRS, "minutes"), round(total(REPAIRS, "parts"), 2)]],
        bold=[0, 3],
    ),
    "/school/Pupil numbers.docx": as_docx(
        "Pupil numbers", "These are the numbers on roll at the autumn census.",
        [["Stage", "Class", "Teacher", "Pupils", "", "", "Attendance"], ["", "", "", "Boys", "Girls", "Total", ""],
         *once([[r.stage, r.name, r.teacher, r.boys, r.girls, r.pupils, f"{r.present}%"] for r in CLASSES]),
         ["Whole school", "", "", *(total(CLASSES, name) for name in ("boys", "girls", "pupils")), ""]],
        ["A1:A2", "B1:B2", "C1:C2", "D1:F1", "G1:G2"],
    ),
    "/marketing/Ad results.xlsx": as_xlsx(
        [["Channel", "Ad", "Budget", "Spend", "Clicks", "Leads"], ["", "", "USD", "USD", "", ""],
         *(row for channel in ("Search", "Social", "Email") for own in [those(ADS, channel=channel)] for row in [
             *once([[r.channel, r.name, r.budget, r.spend, r.clicks, r.leads] for r in own]),
             ["", "Subtotal", *(total(own, name) for name in ("budget", "spend", "clicks", "leads"))]]),
         ["Total", "", *(total(ADS, name) for name in ("budget", "spend", "clicks", "leads"))]],
        bold=[0],
    ),
    "/it/software-licences.md": as_markdown(
        "Software licences", "Ask the owner before you add a seat.",
        [["Product", "Vendor", "Seats", "Annual cost", "Renewal date", "Auto-renew", "Owner"],
         *([r.name, r.vendor, r.seats, f"£{r.cost:,}", r.renews, r.auto, r.owner] for r in LICENCES)],
    ),
    "/hotel/bookings_2025.csv": as_csv(
        [["Booking ref", "Check-in", "Nights", "Guests", "Room type", "Source", "Total price", "Status"],
         *([r.ref, f"{r.day:%d/%m/%Y}", r.nights, r.guests, r.room, r.source, f"{german(r.price)} €", r.state]
           for r in STAYS)],
        ";",
    ),
    "/harbour/landings.csv": as_csv(
        [["Fish landings in tonnes, 2025"], [], ["Vessel", "Home port", "April", "May", "June", "Total"],
         *([r.boat, r.port, *map(german, (r.apr, r.may, r.jun, r.all))] for r in CATCH),
         ["All vessels", "", *(german(total(CATCH, name)) for name in ("apr", "may", "jun", "all"))]],
        ";",
    ),
}  # fmt: skip

QUESTIONS = {
    "What was the total downtime of the Oven?": total(REPAIRS, "minutes", machine="Oven"),
    "How many breakdowns were there?": len(those(REPAIRS, kind="Breakdown")),
    "How much did we spend on parts in total?": total(REPAIRS, "parts"),
    "Which machine had the most downtime?": top(REPAIRS, "machine", "minutes"),
    "How many work orders did Lena Voss handle?": len(those(REPAIRS, who="Lena Voss")),
    "What was the average downtime per breakdown?": mean(r.minutes for r in those(REPAIRS, kind="Breakdown")),
    "What was the parts cost for Press 2 in March?": total(REPAIRS, "parts", machine="Press 2", month=3),
    "Who was the technician on WO-2417?": REPAIRS[17].who,
    "How many work orders had more than 4 hours of downtime?": sum(r.minutes > 240 for r in REPAIRS),
    "How many breakdowns happened on the night shift?": None,
    "What was the labour cost for the Conveyor?": None,
    "How many pupils are there in the school?": total(CLASSES, "pupils"),
    "How many girls are in the Otters class?": CLASSES[3].girls,
    "How many boys are there in the Juniors?": total(CLASSES, "boys", stage="Juniors"),
    "Which class has the best attendance?": top(CLASSES, "name", "present"),
    "Who teaches the Wrens?": "Mr Bell",
    "What is the average attendance of the Infants classes?": mean(r.present for r in those(CLASSES, stage="Infants")),
    "How many classes are there?": 7,
    "How many classes have attendance below 95%?": sum(r.present < 95 for r in CLASSES),
    "What is the attendance of Mr Faye's class?": CLASSES[5].present,
    "How many pupils get free school meals?": None,
    "How many girls were absent in the Foxes class?": None,
    "What was the total ad spend?": total(ADS, "spend"),
    "How many leads did Social generate?": total(ADS, "leads", channel="Social"),
    "Which ad got the most clicks?": top(ADS, "name", "clicks"),
    "Which channel brought in the most leads?": top(ADS, "channel", "leads"),
    "What was the budget for Black Friday?": ADS[7].budget,
    "How many ads went over budget?": sum(r.spend > r.budget for r in ADS),
    "What share of clicks came from Search?": 100 * total(ADS, "clicks", channel="Search") / total(ADS, "clicks"),
    "What is the difference between the budget and the spend of Retargeting?": abs(ADS[2].budget - ADS[2].spend),
    "What was the average number of leads per ad?": mean(r.leads for r in ADS),
    "How many impressions did the Newsletter get?": None,
    "What was the spend on TV?": None,
    "What is the total annual cost of our software licences?": total(LICENCES, "cost"),
    "How many seats do we have for Chatter?": LICENCES[3].seats,
    "Which product is the most expensive?": top(LICENCES, "name", "cost"),
    "How much do we pay Brightly a year?": total(LICENCES, "cost", vendor="Brightly"),
    "How many licences renew before June 2026?": 5,
    "When is Vaultkey's renewal date?": str(LICENCES[4].renews),
    "How many licences are set to auto-renew?": len(those(LICENCES, auto="Yes")),
    "How many licences does Engineering own?": len(those(LICENCES, owner="Engineering")),
    "What is the median number of seats?": median(r.seats for r in LICENCES),
    "How many unused seats does Tracker have?": None,
    "How many licences are open source?": None,
    "How many bookings were cancelled?": len(those(STAYS, state="Cancelled")),
    "What is the average number of nights per booking?": mean(r.nights for r in STAYS),
    "What was the total price of Suite bookings?": total(STAYS, "price", room="Suite"),
    "What percentage of bookings came through the website?": 100 * mean(r.source == "Website" for r in STAYS),
    "How many bookings were there in August?": len(those(STAYS, month=8)),
    "Which room type was booked most often?": top(STAYS, "room"),
    "How many bookings were for more than 5 nights?": sum(r.nights > 5 for r in STAYS),
    "How many no-shows did we have?": len(those(STAYS, state="No-show")),
    "How many guests were on booking B7033?": STAYS[33].guests,
    "How many bookings included breakfast?": None,
    "What was the total refund for cancelled bookings?": None,
    "How many tonnes did the Kittiwake land in May?": CATCH[1].may,
    "What were the total landings in June?": total(CATCH, "jun"),
    "Which vessel landed the most in April?": top(CATCH, "boat", "apr"),
    "What were the total landings of the Wick vessels?": total(CATCH, "all", port="Wick"),
    "How many vessels are based in Oban?": 2,
    "By how much did the Fulmar's landings change from April to May?": CATCH[5].may - CATCH[5].apr,
    "What is the home port of the Provider?": "Wick",
    "What were the average landings per vessel in April?": mean(r.apr for r in CATCH),
    "How many tonnes did the Fulmar land in July?": None,
    "How many tonnes of cod did the Provider land?": None,
}
