"""Questions across files, which `auto` answers from a table that it builds."""

from datetime import date
from pathlib import Path

import pytest

from citewell.research.modes.table.reading import readers
from citewell.research.plans.across import across_files
from tests.servers import ok
from tests.tables.leases import table

TODAY = date(2025, 6, 1)
EXAMPLES = Path(__file__).parents[2] / "examples" / "agreements"
GALE = """# Cleaning Contract

This contract is between Larkspur Market Ltd and Gale Cleaning Ltd.
It starts on 1 May 2024 and expires on 30 April 2025.

The annual fee is £12,000. This contract is governed by English law.
"""
AMENDMENT = "# First Amendment to the Oak Agreement\n\nThis amendment is governed by New York law.\n"
MEMO = "# Gym\n\nStaff may join the gym. The annual fee is $300.\n"


@pytest.mark.parametrize(
    ("question", "understood"),
    [
        ("How many agreements are governed by New York law?", "count law is New York"),
        (
            "how many of our supplier contracts aren't governed by the laws of the state of ohio",
            "count law is not Ohio",
        ),
        ("Which NDAs are under the law of England and Wales?", "list law is England and Wales"),
        ("Which agreements expire before 2026?", "list expiry is on or before 2025-12-31"),
        ("Which leases have expired?", "list expiry is on or before 2025-05-31"),
        ("How many of the leases expire next year?", "count expiry is from 2026-01-01 to 2026-12-31"),
        ("List the contracts that end in the next 30 days", "list expiry is from 2025-06-01 to 2025-07-01"),
        ("Which contracts took effect in 2024?", "list start is from 2024-01-01 to 2024-12-31"),
        ("What is the total annual fee across all the agreements?", "sum annual fee"),
        ("Add up the annual fees of all contracts.", "sum annual fee"),
        ("What's the average term of the agreements governed by German law?", "mean term law is Germany"),
        ("Which agreement has the highest annual fee?", "max annual fee"),
        ("Which contract expires first?", "min expiry"),
        ("How many agreements are there by governing law?", "count law"),
        ("Which outages lasted more than an hour?", "list duration is over an hour"),
        (
            "Which agreements have an annual fee over $50,000 and run for at least two years?",
            "list annual fee is over $50,000 and term is at least two years",
        ),
        ("How many agreements are there?", None),
        ("Which agreements mention New York?", None),
        ("Which reports mention over 500 errors?", None),
        ("Which agreements expire before 2026 or have no cap?", None),
        ("How many agreements with Acme are governed by Ohio law?", None),
        ("What is the total fee of the lease?", None),
        ("Which law governs the lease?", None),
    ],
)
def test_a_question_is_taken_whole_or_not_at_all(question, understood):
    across = (asked := across_files(question, TODAY)) and asked.across
    assert (across and " ".join(filter(None, [across.op, across.column, across.group_by, across.where]))) == understood


@pytest.fixture(scope="module")
def agreements(api):
    files = {f"/{file.name}": file.read_text() for file in EXAMPLES.iterdir()}
    return api.collection(files | {"/gale.md": GALE, "/gym.md": MEMO, "/oak.md": AMENDMENT})


def ask(collection, question):
    run = collection.research(question, mode="auto")
    collection.check_citations(run)
    return run, run["report"]["computed"]


def cited(run):
    return {source["path"][1:4] for source in run["sources"].values() if source["is_cited"]}


def test_a_count_cites_each_file_and_says_which_were_left_out(agreements):
    run, computed = ask(agreements, "How many agreements are governed by New York law?")
    assert (run["mode"], computed["value"], cited(run)) == ("table", 2, {"bir", "dun"})
    assert computed["rows"] == {"used": 2, "total": 7, "unknown": 1, "doubtful": 0}
    assert "where the law is empty: /elm-photography.md" in run["answer"]
    assert ok(agreements.post(f"/research/{run['id']}/rows", json={}))["total"] == 7


def test_currencies_are_added_apart_and_a_file_of_another_kind_is_not_added(agreements):
    run, computed = ask(agreements, "What is the total annual fee across all the agreements?")
    assert computed["groups"] == [{"label": "$", "value": 1_428_500}, {"label": "£", "value": 12_000}]
    assert run["answer"].startswith("$1,428,500 and £12,000")
    _, computed = ask(agreements, "How many agreements have an annual fee under $20,000?")
    assert (computed["value"], computed["rows"]["unknown"]) == (1, 3)


def test_an_expiry_is_the_stated_end_or_the_start_plus_the_term(agreements):
    run, computed = ask(agreements, "Which agreements expire before 2026?")
    assert computed["value"] == "/birchwood-nda.md; /fenwick-support.md; /gale.md"
    assert "/birchwood-nda.md: 2023-06-12 + 18 months = 2024-12-12" in run["answer"]
    assert ask(agreements, "Which agreement expires last?")[1]["value"] == "/dunmore-warehouse-lease.md"


def test_a_question_uses_the_cells_and_corrections_of_a_table_in_other_words(api, monkeypatch):
    collection = api.collection({"/gale.md": GALE, "/hale.md": GALE.replace("English", "Scots")})
    run = table(collection, [{"name": "Governing law", "question": "Which law governs it?"}])
    route = f"/research/{run['id']}/rows/{run['table']['rows'][1]['file_id']}/cells/Governing law"
    ok(collection.put(route, json={"value": "England and Wales"}))
    monkeypatch.setattr(readers, "read_cell", None)
    run, computed = ask(collection, "How many contracts are governed by English law?")
    assert computed["value"] == 2
    assert "/hale.md: England and Wales (corrected)" in run["answer"]


def test_a_value_that_no_file_gives_is_not_counted_as_none(agreements):
    run, computed = ask(agreements, "What is the total floor area across all the agreements?")
    assert (run["report"]["outcome"], computed) == ("unable", None)


def test_a_key_that_may_not_read_every_file_gets_no_table(agreements):
    body = {"mode": "auto", "query": "How many agreements are governed by New York law?"}
    reply = ok(agreements.with_new_key("read").post("/answer", json=body))
    assert (reply.get("table"), "allow_recall" in reply["report"]["warnings"][0]) == (None, True)
