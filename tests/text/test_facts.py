import pytest

from citewell.text.dates import dates_in
from citewell.text.facts import facts_of


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(
            (spelling, "2025-03-14")
            for spelling in [
                "2025-03-14",
                "2025/3/14",
                "2025-03-14T09:00:00Z",
                "14 March 2025",
                "14th of March, 2025",
                "Mar. 14, 2025",
                "MARCH 14TH 2025",
                "the 14th day of\nMarch, 2025",
                "14-Mar-25",
                "14.03.2025",
                "3/14/2025",
                "14/03/25",
                "14. März 2025",
                "14 de marzo de 2025",
                "2025年3月14日",
                "Fri, 14 Mar 2025 09:00:00 +0100",
            ]
        ),
        ("in March 2025", "2025-03"),
        ("05/05/2025", "2025-05-05"),
        ("03/04/2025", None),
    ],
)
def test_a_date_is_read_however_it_is_spelled(text, value):
    assert [found.value for found in dates_in(text)] == [value]


@pytest.mark.parametrize(
    "text", ["version 2.10.0", "10.0.12.2025", "room 2025", "2019-20", "2025-13-01", "1/12", "12 apples 2025"]
)
def test_other_numbers_are_not_dates(text):
    assert dates_in(text) == []


@pytest.mark.parametrize(
    ("path", "text", "date"),
    [
        ("/2024-01-01-a.md", "---\ndate: 2025-03-14\n---\nText.", "2025-03-14"),
        ("/a.md", "+++\r\ndate = 2025-03-14T09:00:00Z\r\n+++\r\nText.", "2025-03-14"),
        ("/2024/notes_20250314.txt", "Date: 2023-01-01", "2025-03-14"),
        ("/minutes 2025-03.txt", "Minutes\n14 March 2025\n\nText.", "2025-03-14"),
        ("/a.eml", "Budget\n\nFrom: ada@example.com\nDate: Fri, 14 Mar 2025 09:00:00 +0100\n\nHello.", "2025-03-14"),
        ("/a.md", "# INC-2031: Outage\n\n**Date:** 2025-03-14 · Severity: 1\n", "2025-03-14"),
        ("/a.md", "# Report\n\n| Field | Value |\n|---|---|\n| Date | 14 March 2025 |\n", "2025-03-14"),
        ("/policy-2025.md", "# Policy\n\nEffective 14 March 2025.\n", "2025-03-14"),
        ("/a.md", "# Policy\n\nLast updated on March 14, 2025\n", "2025-03-14"),
        ("/a.pdf", "NDA\n\nThis Agreement is made as of the 14th day of March, 2025 between A and B.", "2025-03-14"),
        ("/a.txt", "Acme Ltd\n\nBerlin, 14.03.2025\n\nDear Ada,", "2025-03-14"),
        ("/ACME_2018_10K.pdf", "Annual report", "2018"),
        ("/INC-2019.md", "Text.", None),
        ("/2019.md", "Text.", None),
        ("/a.md", "Date: 03/04/2025", None),
        ("/a.md", "# Rules\n\nStatus: superseded on 1 June 2025. Do not use.", None),
        ("/a.md", "# Ada\n\nAda was born on 10 December 1815 in London.", None),
        ("/a.md", "Invoice\nDue date: 2025-04-30", None),
        ("/a.csv", "Date | Sum\nDate: 2025-03-14 | Sum: 3", None),
    ],
)
def test_only_the_documents_own_date_is_its_date(path, text, date):
    assert facts_of(path, "", text).date == date


def test_front_matter_keeps_its_types_and_its_spelling():
    text = "---\nowner: Pia\nlevel: 2\nversion: 1.10\nland: NO\nzip: '10'\ndraft: true\ntags: [a, 1]\n"
    text += "team:\n  lead: Ada\n---\n"
    expected = {"owner": "Pia", "level": 2, "version": "1.10", "land": "NO", "zip": "10", "draft": True}
    assert facts_of("/a.md", "", text).properties == expected | {"tags": ["a", "1"], "team.lead": "Ada"}
    assert facts_of("/a.md", "", "---\ntitle: A: b\nowner: Pia\n---\n").properties == {"title": "A: b", "owner": "Pia"}


def test_opening_fields_are_properties_and_a_conversation_is_not():
    assert facts_of("/a.md", "", "# A\nStatus: open · Severity: 1\n").properties == {"status": "open", "severity": 1}
    assert facts_of("/a.txt", "", "Ada: hello\nBo: hi\n").properties == {}
