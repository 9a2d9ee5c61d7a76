"""How each type of cell is read with no language model."""

import pytest

from citewell.research.modes.table.cells import cell_of
from citewell.research.modes.table.reading.local import read_cell
from citewell.research.modes.table.reading.paper import Desk
from citewell.research.plans.columns import Column
from citewell.search.snapshot import NO_EMBEDDER
from citewell.work.budget import Budget

OPEN = {"name": "open", "type": "list", "question": "Which action items are still open?"}
DONE = {"name": "done", "type": "list", "question": "Which action items are done?"}
SYSTEMS = {"name": "systems", "type": "list", "question": "Which systems were affected?"}
PARTIES = {"name": "parties", "type": "list", "question": "Who are the parties?"}
LOST = {"name": "data_loss", "type": "boolean", "question": "Was any data lost?"}
CAUSE = {"name": "cause", "type": "choice", "question": "What was the cause?"}
CAUSE["options"] = ["expired certificate", "vendor outage", "disk full"]
LICENCE = {"name": "licence", "type": "choice", "question": "Which licence?", "options": ["exclusive", "non-exclusive"]}
LENGTH = {"name": "duration", "type": "duration", "question": "How long did the outage last?"}
DUE = {"name": "due", "type": "date", "question": "When is payment due?"}
REVENUE = {"name": "revenue", "type": "number", "question": "What was the revenue?"}
LAW = {"name": "law", "question": "Which law governs it?"}
START = {"name": "start", "question": "What is the effective date of the agreement?"}
END = {"name": "end", "question": "When does it expire?"}
TERM = {"name": "term", "question": "How long does it remain in effect?"}
FEE = {"name": "fee", "question": "What is the annual fee?"}
DEED = """# Supply Agreement

THIS AGREEMENT is dated 4 June 2021

## Parties

(1) OAK TOOLS LIMITED, incorporated and registered in England and Wales with company number 0123 (the "Supplier"); and

(2) Jane Q. Smith of 4 Mill Lane, York (the "Buyer").

## Background

The parties signed the Framework Agreement dated 2 May 2019.

## Term

This agreement shall commence on 1 July 2021 and shall continue for an initial term of 3 years, unless either party \
gives 6 months' notice. It then renews for successive 12 month periods. For 2 years after its termination the Buyer \
shall not solicit any employee. The Buyer pays a monthly fee of £400.

## Governing Law, Venue and Arbitration

Any dispute shall be settled under the Arbitration Act 1996.
"""
LETTER = """March 3, 2020

Pine Capital, L.P.
1 Main Street

Gentlemen:

Oak Tools, Inc. (the "Company") will give you information, on the terms of this letter agreement. For a period of \
one year you will not solicit any employee.

Very truly yours,

Oak Tools, Inc.

Agreed: Pine Capital, L.P.
"""
BOXES = "# Outage\n\n## Action items\n\n- [x] Fix the job\n- [ ] Add an alert\n- [ ] Write a runbook\n"


def read(view, column):
    paper, column = Desk(view, view.models, Budget()).open("/file.md"), Column(**column)
    found = read_cell(paper, column)
    return found and cell_of(found, column, dict(enumerate(paper.passages)))


@pytest.mark.parametrize(
    ("column", "text", "value"),
    [
        (OPEN, BOXES, ["Add an alert", "Write a runbook"]),
        (
            OPEN,
            BOXES.replace("\n", "\r\n").replace("[x]", "[X]").replace("-", "*"),
            ["Add an alert", "Write a runbook"],
        ),
        (DONE, BOXES, ["Fix the job"]),
        (OPEN, BOXES.replace("[ ]", "[x]"), []),
        (
            OPEN,
            "# Outage\n\n## Follow-up\n\n- Fix the job. Done.\n- Add an alert. Deferred to May.\n",
            ["Add an alert"],
        ),
        (
            OPEN,
            "# Outage\n\n## Actions\n\n| Task | Status |\n|---|---|\n| Fix it | Done |\n| Add an alert | Open |",
            ["Add an alert"],
        ),
        (OPEN, "The site was down for an hour.", None),
        (
            SYSTEMS,
            "# Outage\n\n## Affected systems\n\n- billing\n- search\n\n## Team\n\n- Ana\n",
            ["billing", "search"],
        ),
        (SYSTEMS, "Systems: billing, search and mail\n", ["billing", "search", "mail"]),
        (
            PARTIES,
            'This deal is between Oak Tools, Inc. ("Oak") and Pine Ltd ("Pine").',
            ["Oak Tools, Inc.", "Pine Ltd"],
        ),
        (LOST, "The disk failed. No data was lost.", False),
        (LOST, "The disk failed. Two hours of data were lost for good.", True),
        (LOST, "Data loss: no\n", False),
        (LOST, "The site was slow for an hour.", None),
        (CAUSE, "Nobody could sign in, because the TLS certificate had expired.", "expired certificate"),
        (CAUSE, "Cause: Disk full\n\nThe vendor outage of last week had no part in it.", "disk full"),
        (CAUSE, "This was not a vendor outage.", None),
        (CAUSE, "Lunch is served at noon.", None),
        (LICENCE, "Licence: Non-exclusive\n", "non-exclusive"),
        (LICENCE, "Licence: ☒ exclusive ☐ non-exclusive\n", "exclusive"),
        (LENGTH, "Duration: 1h50m\n", "PT1H50M"),
        (LENGTH, "The outage lasted from 09:15 to 10:45.", "PT1H30M"),
        (LENGTH, "Duration: unknown\n\nThe alert fired after 5 minutes.", None),
        (DUE, "Issued: 25/03/2025\nDue: 03/04/2025\n", "2025-04-03"),
        (DUE, "Due: 03/04/2025\n", None),
        (REVENUE, "Revenue: $4.2 million\n", 4_200_000),
        (LAW, "# Deal\n\n## Governing law\n\nThis deal is governed by the laws of the State of Ohio.", "Ohio"),
        (LAW, "Ohio law governs this deal.", "Ohio"),
        (LAW, "---\n", None),
        (LAW, DEED, None),
        (LAW, DEED + "This agreement is governed by German law.", "Germany"),
        (LAW, "This deal is governed by the laws of the United States and the State of OHIO.", "Ohio"),
        (
            {"name": "venue", "question": "What is the dispute procedure?"},
            "## Dispute Procedure and Venue\n\nTBD",
            None,
        ),
        (PARTIES, DEED, ["OAK TOOLS LIMITED", "Jane Q. Smith"]),
        (PARTIES, LETTER, ["Pine Capital, L.P.", "Oak Tools, Inc."]),
        (PARTIES, "This lease is between Ana Ruiz and Tom Lee. It is for a flat.", ["Ana Ruiz", "Tom Lee"]),
        (PARTIES, "Parties: Oak Ltd and Pine Cloud LLC\nEffective date: 2025-01-15", ["Oak Ltd", "Pine Cloud LLC"]),
        (PARTIES, "Take the road between Leeds and York.", None),
        (START, DEED, "2021-07-01"),
        (START, LETTER, "2020-03-03"),
        (START, "The terms of this agreement are effective as of May 2, 2020.", "2020-05-02"),
        (END, DEED, None),
        (END, "This lease runs from 1 May 2024 to 30 April 2026.", "2026-04-30"),
        (TERM, DEED, "P3Y"),
        (TERM, LETTER, None),
        (TERM, "# Lease\n\nThe Landlord lets the shop for a term of ten years from 1 May 2024.", "P10Y"),
        (FEE, DEED, None),
    ],
)
def test_a_cell_has_its_value_and_an_exact_quote_or_is_blank(shared_index, column, text, value):
    cell = read(shared_index.view_of({"/file.md": text}), column)
    assert (cell and cell["value"]) == value
    if cell:
        assert cell["text"] in cell["quotes"][0]["text"]


def test_a_file_whose_vectors_are_not_in_is_read_as_well_as_any(shared_index):
    sections = [f"## Part {number}\n\n" + f"Crate {number} is kept in the north shed. " * 20 for number in range(14)]
    text = "\n\n".join([*sections, "## Last\n\nThe tenant pays £900 each month."])
    view = shared_index.view(shared_index.write(shared_index.prepared({"/file.md": text}), NO_EMBEDDER))
    paper = Desk(view, view.models, Budget()).open("/file.md")
    best = paper.ranked(Column(name="rent", question="How much is the rent?"))[0]
    assert "£900" in paper.passages[best].text
