"""The conditions that recall takes from a question, as a caller meets them."""

from datetime import UTC, datetime

import pytest

from tests.quality.reports import reports
from tests.servers import cited

FILES = {
    "/2025-09-30-login.md": "# Login\n\nThe TLS certificate expired. PagerDuty woke the engineer.",
    "/2025-10-01-disk.md": "# Disk\n\nThe disk was full.\n\n## Timeline\n\nAt six, see team.pagerduty.com.",
    "/2025-10-31-search.md": "# Search\n\nA bad deploy broke search. Grafana showed it.",
    f"/{datetime.now(UTC).date()}-mail.md": "# Mail\n\nThe mail queue stalled.",
    "/undated.md": "# Paging\n\nWe pay for PAGERDUTY.",
}
LOGIN, DISK, SEARCH, MAIL, UNDATED = FILES


@pytest.fixture(scope="module")
def files(api):
    return api.collection(FILES)


@pytest.mark.parametrize(
    ("question", "method", "undated", "expected"),
    [
        ("Find every file.", "all", 0, [*FILES]),
        ("Which reports mention PagerDuty or Grafana?", "words", 0, [LOGIN, DISK, SEARCH, UNDATED]),
        ("Which reports do not mention PagerDuty?", "words", 0, [SEARCH, MAIL]),
        ("Which reports mention Opsgenie?", "words", 0, []),
        ("How many files were there in the last 7 days?", "all", 1, [MAIL]),
    ],
)
def test_exact_conditions_list_every_file_that_meets_them(files, question, method, undated, expected):
    run = files.research(question, mode="recall")
    coverage = run["report"]["coverage"]
    assert sorted(cited(run)) == sorted(expected)
    assert (coverage["method"], coverage["files_undated"], coverage["complete"]) == (method, undated, True)


def test_a_period_and_words_combine_and_the_run_says_what_it_understood(files):
    run = files.research("Find every report in October 2025 that mentions PagerDuty.", mode="recall")
    source, undated = run["sources"].values()
    assert (undated["path"], undated["is_cited"]) == (UNDATED, False)
    assert (source["path"], source["evidence"]["text"]) == (DISK, "At six, see team.pagerduty.com.")
    days = [{"field": "date", "op": op, "value": day} for op, day in (("gte", "2025-10-01"), ("lte", "2025-10-31"))]
    understood = {"query": "Find every report that mentions PagerDuty.", "filter": {"and": days}}
    assert run["report"]["understood"] == understood
    assert "1 file has no date" in run["answer"]


def test_a_comparison_gets_no_count(files):
    run = files.research("How many incidents lasted over two hours?", mode="recall")
    assert run["answer"].startswith("Not counted")
    assert '"mode": "table"' in run["answer"]
    assert (run["sources"], run["report"]["coverage"]["method"]) == ({}, None)


def test_uncertain_files_are_uncited_sources_beyond_the_usual_ten(api):
    texts = (text for _, text in reports(36, {"memory": 12, "disk": 18}))
    incidents = api.collection({f"/{number}.md": text for number, text in enumerate(texts)})
    run = incidents.research("Find every incident in which a service ran out of memory.", mode="recall")
    coverage = run["report"]["coverage"]
    uncited = [source for source in run["sources"].values() if not source["is_cited"]]
    assert (coverage["method"], coverage["files_matched"]) == ("read", len(cited(run)))
    assert coverage["files_matched"] > 10
    assert coverage["files_uncertain"] == len(uncited) > 0
    assert f"{len(uncited)} more file" in run["answer"]
    assert "complete" not in run["answer"].split("\n")[0]
