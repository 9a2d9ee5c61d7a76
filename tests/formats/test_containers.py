"""Files that hold other files, messages or cells: archives, mailboxes, calendars and notebooks."""

import base64
import json
import random
import zipfile
from pathlib import Path

import pytest

from citewell.formats.catalog import LIMITS
from citewell.formats.pictures import PICTURES
from citewell.formats.reader import read_document
from tests.formats.samples import lines, passage_with, pdf_of, quotes, refusal, zipped

MESSAGES = zipfile.ZipFile(Path(__file__).parent / "kinds" / "messages.zip")
ENCODED = base64.b64encode(random.Random(0).randbytes(3000)).decode()
CALENDAR = """BEGIN:VCALENDAR
BEGIN:VEVENT
SUMMARY:Budget review
DTSTART;TZID=Europe/Oslo:20250311T140000
RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=TU
LOCATION:Room Aspen\\, second
  floor
ATTENDEE;CN=Zoë:mailto:zoe@example.org
DESCRIPTION:Bring the figures.
END:VEVENT
BEGIN:VEVENT
SUMMARY:Fair
DTSTART;VALUE=DATE:20250401
DTEND;VALUE=DATE:20250403
END:VEVENT
END:VCALENDAR
"""


def test_each_member_of_an_archive_is_a_section_that_names_its_path():
    inner = zipped({"bill.pdf": pdf_of("Cover.", "Total due is 40.")})
    members = {"hr/leave.md": "# Leave\n\nIt is 27 days.", "old.zip": inner, "hr/": "", "__MACOSX/hr/._leave.md": "x"}
    document = read_document(zipped(members | {"tool.bin": bytes(range(256))}), "a.zip")
    assert passage_with(document, "27 days").heading == "File: hr/leave.md > Leave"
    total = passage_with(document, "Total due")
    assert (total.heading, total.page) == ("File: old.zip > File: bill.pdf", 2)
    assert [warning.partition(". ")[0] for warning in document.warnings] == ["File tool.bin was not read"]


def test_an_archive_with_nothing_to_read_names_the_cause():
    assert refusal(zipped({}), "a.zip").code == "no_text"
    error = refusal(zipped({"a.pdf": "%PDF-1.4 cut"}), "a.zip")
    assert (error.code, "a.pdf was not read" in error.message) == ("corrupt_file", True)


@pytest.mark.parametrize(
    ("limit", "most"), [("max_unpacked_bytes", 25_000), ("max_archive_entries", 5), ("max_cells", 9000)]
)
def test_the_limits_count_over_all_the_archives_within_one(monkeypatch, limit, most):
    monkeypatch.setitem(LIMITS, limit, most)
    inner = zipped({"a.csv": "1,2\n" * 2000})
    assert read_document(zipped({"1.zip": inner, "2.zip": inner}), "a.zip").warnings == []
    assert limit in refusal(zipped({f"{number}.zip": inner for number in range(4)}), "a.zip").message


def test_archives_within_archives_end_at_the_depth_limit():
    data = b"Hello."
    for _ in range(LIMITS["max_attachment_depth"] + 1):
        data = zipped({"inner": data})
    assert "max_attachment_depth" in refusal(data, "a.zip").message


def test_an_outlook_message_reads_as_any_other():
    document = read_document(MESSAGES.read("message.msg"), "upload")
    assert document.text.split("\n\n")[:4] == [
        "Grüße",
        "From: Zoë <zoe@example.org>\nTo: Team <team@example.org>\nDate: Tue, 04 Mar 2025 10:00:00 +0000",
        "The fee is 7 euros in Köln.",
        "Part | Count\nPart: Bolt | Count: 3",
    ]
    assert passage_with(document, "Part: Nut | Count: 4").heading == "Attachment: parts.csv"


def test_an_outlook_invitation_has_its_time_place_body_and_attached_message():
    assert read_document(MESSAGES.read("invitation.msg"), "a.msg").text.split("\n\n") == [
        *("Совет", "Starts: 2025-03-04 10:00 UTC\nLocation: Room Aspen", "The fee is 7 euros in Köln."),
        *("Part | Count\nPart: Bolt | Count: 3", "Earlier", "We agreed in May."),
    ]


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_message_of_a_mailbox_is_decoded_under_its_own_subject(name, line_end):
    head = "From a@example.org Tue Mar  4 10:00:00 2025\nFrom: a@example.org\n"
    source = f"{head}Subject: One\n\n>From now on, park at 9:00.\nNote: soon\n\n"
    source += f"{head}Content-Transfer-Encoding: base64\n\n{base64.b64encode(b'No subject here.').decode()}\n"
    document = read_document(source.replace("\n", line_end).encode(), name)
    assert passage_with(document, " From now on").heading == "One"
    assert passage_with(document, "No subject here.").heading is None


def test_a_calendar_has_a_section_for_each_event():
    assert read_document(CALENDAR.encode(), "upload").text.split("\n\n") == [
        "Budget review",
        "Starts: 2025-03-11 14:00 Europe/Oslo\nRepeats: every 2 weeks, on Tuesday\n"
        "Location: Room Aspen, second floor\nAttendees: Zoë <zoe@example.org>",
        *("Bring the figures.", "Fair", "Starts: 2025-04-01\nEnds: 2025-04-02"),
    ]


def test_an_invitation_that_comes_twice_is_read_once():
    part = f"--b\nContent-Type: text/calendar; charset=utf-8\n\n{CALENDAR}"
    source = f"Subject: Review\nContent-Type: multipart/mixed; boundary=b\n\n{part}{part}--b--\n"
    assert read_document(source.encode(), "a.eml").text.count("Room Aspen") == 1


@pytest.mark.parametrize(("source", "name"), [(CALENDAR[:150], "a.ics"), ('{"cells": ["Budget review', "a.ipynb")])
def test_a_calendar_or_notebook_that_is_cut_short_is_kept_as_text(source, name):
    document = read_document(source.encode(), name)
    assert "Budget review" in document.text
    assert "as text" in document.warnings[0]


def test_a_notebook_has_its_headings_code_and_results():
    table = "<table><tr><th>Plan<th>Churn<tr><td>Basic<td>3</table>"
    outputs = [{"text": ["Done\n"]}, {"data": {"text/html": table}}, {"data": {"image/png": ENCODED}}]
    cells = [
        {"cell_type": "markdown", "source": f"# Churn\n## By plan\n![Chart](data:image/png;base64,{ENCODED})"},
        {"cell_type": "code", "source": ["# Load\n", "show(df)"], "outputs": outputs},
    ]
    document = read_document(json.dumps({"cells": cells, "nbformat": 4}).encode(), "upload")
    assert document.text.endswith("# Load\nshow(df)\n\nDone\n\nPlan | Churn\nPlan: Basic | Churn: 3")
    assert ENCODED[:20] not in document.text
    assert (document.passages[-1].labels[1:3], document.warnings) == (("Churn", "By plan"), [PICTURES])


def test_encoded_files_are_in_no_passage():
    note = f"# Plan\n\n![Map](data:image/png;base64,{ENCODED})\n\nWe move in May."
    document = read_document(note.encode(), "a.md")
    assert document.text == note
    assert [quote for quote in quotes(document) if ENCODED[100:120] in quote] == []
    assert passage_with(document, "We move").heading == "Plan"
    assert lines(json.dumps({"id": 1, "photo": ENCODED}).encode(), "a.json") == ["id: 1 | photo: [encoded file]"]


def test_an_outlook_contact_has_its_own_fields_and_none_of_a_message():
    assert read_document(MESSAGES.read("contact.msg"), "a.msg").text == (
        "Zoë Hart\n\nName: Zoë Hart\nCompany: Tessel\nMobile phone: 0171 555\nEmail: zoe@example.org"
    )
