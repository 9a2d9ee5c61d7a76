"""The kinds of `tests/hard_cases`, in other words and formats. Each group of files is alone in its collection."""

import json
import re

import pytest

from citewell.research.answers.writing import write_answer
from citewell.research.plans.planner import make_plan
from citewell.work.budget import Budget
from tests.formats.samples import new_pdf
from tests.research.asking import ask

CHAT = [
    {"user": "ines", "ts": "1767261600.1", "text": "Does anyone know where the spare projector is kept?"},
    {"user": "omar", "ts": "1767261660.1", "text": "In the cupboard behind reception."},
    {"user": "ines", "ts": "1767261720.1", "text": "And who approves conference tickets?"},
    {"user": "lena", "ts": "1767261780.1", "text": "That's Farid Haddad."},
]
PARKING = "# Parking rules\n\nEffective {}\n\nA staff parking permit costs {} pounds a month. Visitors park free."
RETURNS = "# Returns\n\nCustomers may return goods within {} days of delivery."
GROUPS = {
    "valves": {
        "/valves.html": "<h1>Valves</h1><h2>KV-40</h2><p>It weighs 3.2 kg and is rated for 90 °C.</p>"
        "<h2>KV-55</h2><p>It weighs 4.7 kg and is rated for 140 °C.</p>"
    },
    "tickets": {
        "/tickets.tsv": "Ticket\tAssignee\tState\n"
        + "".join(f"HD-{5200 + n}\t{name}\topen\n" for n, name in enumerate(["Ruth", "Pavel", "Noor", "Sami"] * 6))
        + "HD-5290\tGreta\tclosed\n"
    },
    "firmware": {
        "/v3.1.4.txt": "Firmware 3.1.4\n\nAdds a night mode to the display.",
        "/v3.2.0.txt": "Firmware 3.2.0\n\nRemoves support for Bluetooth pairing.",
    },
    "reports": {
        f"/{name.lower()}-{year}.md": f"# {name} annual report {year}\n\nRevenue was {revenue} million euros. "
        f"The company had {staff} employees at the end of the year."
        for name, year, revenue, staff in [
            ("Norvik", 2023, 41, 210),
            ("Norvik", 2024, 48, 236),
            ("Castellan", 2023, 77, 590),
            ("Castellan", 2024, 69, 512),
        ]
    },
    "headings": {
        "/support.html": "<h1>Support</h1><h2>Silver</h2><h3>Response</h3><p>We reply within 12 hours.</p>"
        "<h2>Gold</h2><h3>Response</h3><p>We reply within 90 minutes.</p>"
    },
    "sections": {
        "/budget.csv": "Item,2024,2025\nLyon,,\nPower,18,21\nCleaning,7,9\nTurin,,\nPower,33,37\nCleaning,12,14\n"
    },
    "acronyms": {
        "/dr.md": "# Disaster recovery\n\nThe recovery time objective is four hours. Backups are tested each quarter.",
        "/sales.md": "# Sales terms\n\nOur minimum order quantity (MOQ) applies to resellers.\n\n"
        "## Cables\n\nThe MOQ is 250 units.",
    },
    "parking": {"/a.md": PARKING.format("1 March 2024", 30), "/b.md": PARKING.format("1 March 2026", 42)},
    "superseded": {
        "/mileage.md": "# Mileage\n\nDate: 2024-01-10\n\nDriving is refunded at 38 cents a kilometre.",
        "/mileage-draft.md": "# Mileage\n\nDate: 2025-06-01\n\nThis document is superseded.\n\n"
        "Driving is refunded at 25 cents a kilometre.",
    },
    "copies": {f"/shop-{n}/returns.md": RETURNS.format(14) for n in range(25)}
    | {"/web/returns.md": RETURNS.format(28)},
    "transcript": {
        "/call.srt": "1\n00:00:01,000 --> 00:00:04,000\nWelcome, everyone.\n\n"
        "2\n00:00:05,000 --> 00:00:08,000\nSo when does the audit start?\n\n"
        "3\n00:00:09,000 --> 00:00:12,000\nOn the third of February, they said.\n"
    },
    "chat": {"/general/2026-01-01.json": json.dumps(CHAT)},
    "front matter": {"/b.md": '+++\ntitle = "Backup runbook"\nreviewer = "Edda Moor"\n+++\n\nRun the script at night.'},
    "outage": {
        "/a.md": "# OPS-71: Mail stalled for 25 minutes\n\nDate: 2025-02-03 · Service: mailer\n\n"
        "Mail stalled while the relay restarted. Staff worked from their phones, because the portal was down too."
    },
    "loan": {
        "/loan.md": "# Loan terms\n\nThe loan has a fixed interest rate of 4.2%.\n\n## Resolution\n\n"
        "Disputes are resolved by arbitration in Geneva."
    },
}


@pytest.fixture(scope="module")
def view_of(shared_index):
    views = {}
    return lambda name: views.get(name) or views.setdefault(name, shared_index.view_of(GROUPS[name]))


@pytest.mark.parametrize(
    ("group", "question", "fact"),
    [
        ("valves", "How much does the KV-55 weigh?", "4.7 kg"),
        ("valves", "What temperature is the kv40 rated for?", "90 °C"),
        ("tickets", "Who is the assignee of HD5290?", "Greta"),
        ("tickets", "Who has ticket HD-5206?", "Noor"),
        ("reports", "What was Castellan's revenue in 2023?", "77 million"),
        ("reports", "How many employees did Norvik have in 2024?", "236"),
        ("headings", "How fast is the response on Gold support?", "90 minutes"),
        ("sections", "What did power cost in Turin in 2025?", "37"),
        ("acronyms", "What is our RTO?", "four hours"),
        ("acronyms", "What is the minimum order quantity for cables?", "250 units"),
        ("parking", "How much is a parking permit?", "42 pounds"),
        ("superseded", "At what rate is driving refunded?", "38 cents"),
        ("transcript", "When does the audit start?", "third of February"),
        ("chat", "Where is the spare projector?", "cupboard behind reception"),
        ("front matter", "Who is the reviewer of the backup runbook?", "Edda Moor"),
        ("outage", "How long did mail stall in OPS-71?", "25 minutes"),
        ("loan", "What is the fixed interest rate?", "4.2%"),
    ],
)
def test_the_fact_leads_and_lies_in_the_first_quote(view_of, group, question, fact):
    reply = ask(view_of(group), question)
    assert fact in (reply.short or ""), reply.answer
    assert reply.answer.startswith(reply.short)
    assert reply.short in reply.cited[0].text


@pytest.mark.parametrize("mode", ["standard", "ultra"])
@pytest.mark.parametrize(
    ("group", "question", "unmatched"),
    [
        ("valves", "How much does the KV-70 weigh?", ["KV-70"]),
        ("valves", "How much does the KV-40 cost?", []),
        ("tickets", "Who has ticket HD-5277?", ["HD-5277"]),
        ("firmware", "What does firmware 3.1.5 add?", ["3.1.5"]),
        ("reports", "What was Bellamy's revenue in 2023?", ["Bellamy"]),
        ("reports", "What was Norvik's revenue in 2021?", ["2021"]),
        ("reports", "Who is Norvik's chief executive?", []),
    ],
)
def test_a_similar_thing_does_not_answer_for_one_that_is_absent(view_of, mode, group, question, unmatched):
    reply = ask(view_of(group), question, mode)
    assert (reply.answer[:9], reply.cited, reply.findings.unmatched) == ("Not found", [], unmatched), reply.answer
    assert reply.sources, "The closest passages are kept."


def test_a_question_in_a_chat_is_quoted_with_its_reply(view_of):
    assert "Farid Haddad" in ask(view_of("chat"), "Who approves conference tickets?").cited[0].text


def test_a_reason_leads_only_where_the_text_gives_it_as_one(view_of):
    stated, implied = (
        ask(view_of("outage"), f"Why did {what}?") for what in ("staff work from their phones", "mail stall")
    )
    assert "portal was down" in stated.short
    assert (implied.short, "relay restarted" in implied.answer) == (None, True)


def test_the_sources_of_a_long_pdf_are_on_different_pages_and_not_its_cover(index):
    pdf = new_pdf()
    for line in range(900):
        about = "pump pressure" if line > 450 else "office rent"
        pdf.multi_cell(0, 6, f"Reading {line} of the {about} was taken by the day shift, as usual.", new_x="LMARGIN")
    view = index.view_of({"/log.pdf": bytes(pdf.output())})
    assert view.is_in_long_file(0)
    pages = [source["evidence"]["location"]["page"] for source in ask(view, "What was the pump's colour?").sources]
    assert len(pages) == len(set(pages)) == 5
    assert 1 not in pages


def test_a_fact_in_a_heading_is_quoted_with_the_whole_heading(view_of):
    [quote] = set(ask(view_of("outage"), "How long did mail stall in OPS-71?").cited)
    assert quote.text.endswith("OPS-71: Mail stalled for 25 minutes")


def test_the_older_value_is_shown_with_its_date(view_of):
    answer = ask(view_of("parking"), "How much is a parking permit?").answer
    assert re.search(r"42 pounds.*2026-03-01.*older statement says 30 pounds.*2024-03-01", answer, re.DOTALL), answer


def test_copies_count_once_so_the_file_that_differs_is_shown(view_of):
    reply = ask(view_of("copies"), "Within how many days can goods be returned?")
    assert len({quote.path for quote in reply.cited}) == 2
    assert "14 days" in reply.answer
    assert "28 days" in reply.answer


def test_a_question_that_names_a_file_is_about_that_file(view_of):
    assert {quote.path for quote in ask(view_of("acronyms"), "Summarise dr.md").cited} == {"/dr.md"}
    assert ask(view_of("reports"), "What revenue does norvik-2023.md give?").short == "41 million euros"


def test_a_question_in_another_language_gets_passages_and_a_warning(index):
    view = index.view_of({"/kantine.txt": "Die Kantine öffnet um 11:30 Uhr. Ein Mittagessen kostet 4,80 Euro."})
    reply = ask(view, "Was kostet ein Mittagessen in der Kantine?")
    assert (reply.short, "4,80" in reply.answer) == (None, True)
    assert "plain look-up" in reply.findings.warnings[0]


@pytest.mark.parametrize(
    ("question", "asks"),
    [
        ("What is the fixed interest rate?", False),
        ("What is the recovery time objective?", False),
        ("What counts as reasonable notice?", False),
        ("How was it fixed?", True),
        ("What was the fix for the leak?", True),
    ],
)
def test_only_a_question_for_a_cause_or_a_cure_looks_for_one(question, asks):
    assert bool(make_plan(question).seeks) == asks


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Who restarted the relay?", "I could not tell which passage answers this. Read"),
        ("Why did mail stall?", "I could not tell which passage answers this. These come closest."),
        ("Mail was slow. Who restarted the relay?", "I could not tell which passage answers this. These come closest."),
    ],
)
def test_in_doubt_only_an_open_question_gets_passages_and_is_told_so(view_of, models, question, opening):
    findings = ask(view_of("outage"), question).findings
    findings.verdict.answered = 0.55
    draft = write_answer(make_plan(question), findings, models, Budget())
    assert (draft.parts[0].startswith(opening), draft.short_answer, draft.outcome) == (True, None, "unable")
