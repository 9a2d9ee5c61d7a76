"""What a brief finds and says, with no server."""

import time
from datetime import date

import numpy as np
import pytest

from citewell.research.modes.brief.grouping import groups_of
from citewell.research.modes.brief.points import unit
from citewell.research.plans.history import Turn
from citewell.research.plans.planner import make_plan
from citewell.work.budget import Budget
from tests.model_endpoint import Failure
from tests.research.asking import ask
from tests.research.briefing import BY_CAUSE, CAUSES, INCIDENTS

OLD = """# Travel policy 2023

## Hotels

A hotel may cost up to $150 a night.

## Flights

Staff must fly in economy class.

## Taxis

A taxi may be taken after ten at night.
"""
NEW = OLD.replace("2023", "2024").replace("$150", "$180").partition("## Taxis")[0]
NEW += "## Laundry\n\nShirts are cleaned at our expense on long trips.\n"
MOVE = """# The office move

Date: 2025-06-20

The keys were handed over on 2 June 2025. The lease was signed on March 3, 2025, after long talks.
Builders started work on 14 April and were slow. The old office had been ours since 2011.
Release 2025.2.1 of the door software was installed. A deposit was paid on 04/05/2025.

## 9 June 2025

- 23:30 The servers were switched off.
- 01:15 The servers came back in the new building.
"""
LEASE = "# Dock lease\n\n" + "".join(
    f"## Clause {number}\n\nThe tenant shall keep bay {number} clean and free of waste. It is swept on request.\n\n"
    for number in range(1, 91)
)
FILES = INCIDENTS | {"/travel-2023.md": OLD, "/travel-2024.md": NEW, "/move.md": MOVE, "/dock-lease.md": LEASE}


@pytest.fixture(scope="module")
def view(shared_index):
    return shared_index.view_of(FILES)


def sections(reply, kind):
    return [one for one in reply.draft.headings if one.kind == kind]


def themes(reply):
    return {frozenset(one.file_ids) for one in sections(reply, "theme")}


@pytest.mark.parametrize(
    ("question", "kinds", "seeks"),
    [
        ("What were the main causes of this year's incidents?", ["themes"], "cause"),
        ("What are the most common fixes?", ["themes"], "cure"),
        ("What do customers complain about most?", ["themes"], None),
        ("Summarise this contract.", ["summary"], None),
        ("Give me a timeline.", ["timeline"], None),
        ("Compare these two policies.", ["comparison"], None),
        ("Compare the leases on rent and notice period.", ["point", "point"], None),
        ("Write a quarterly review of incidents.", ["themes", "dates"], "cause"),
        ("Summarise the lease, covering the rent, the deposit and who repairs.", ["summary", *["question"] * 3], None),
    ],
)
def test_a_request_is_planned_as_its_sections(question, kinds, seeks):
    brief = make_plan(question, lists_files=None).ask
    assert ([section.kind for section in brief.sections], brief.seeks) == (kinds, seeks)


def test_reports_are_grouped_by_cause_and_not_by_service_or_template(view):
    reply = ask(view, CAUSES, "auto")
    assert themes(reply) == set(map(frozenset, BY_CAUSE.values()))
    titles = [one.title.lower() for one in sections(reply, "theme")]
    assert "certificate" in titles[0]
    assert "disk" in titles[1]
    assert "This brief covers 8 files" in reply.answer
    assert "4 of 8 files (50%)" in reply.answer
    assert "1 file fits no theme" in reply.answer
    assert all(FILES[quote.path][quote.start : quote.end] == quote.text for quote in reply.cited)


def test_asked_for_a_field_it_groups_by_that_field(view):
    found = {
        one.title: len(one.file_ids) for one in sections(ask(view, "Group the incidents by service.", "brief"), "theme")
    }
    assert found == {"Basket": 4, "Courier": 4}


def test_a_period_chooses_the_files(view):
    reply = ask(view, "Summarise the incidents of February 2025.", "brief")
    assert reply.paths == ["/incidents/2.md"]
    assert ask(view, "Summarise the incidents of 2019.", "brief").draft.outcome == "not_found"


@pytest.mark.parametrize(
    "question", ["Summarise the Zentrix lease.", "Summarise budget.pdf", "Brief me on the whale migration."]
)
def test_what_no_file_is_about_is_not_found(view, question):
    assert ask(view, question, "brief").draft.outcome == "not_found"


def test_one_file_among_many_has_to_be_named(view):
    reply = ask(view, "Summarise this contract.", "brief")
    assert (reply.draft.outcome, "does not say which" in reply.answer) == ("unable", True)


def test_a_matter_that_the_file_lacks_is_a_gap(view):
    reply = ask(view, "Summarise the insurance in travel-2023.md", "brief")
    assert "Nothing on “insurance” was found" in reply.answer.partition("## Gaps")[2]


def test_a_request_in_another_language_covers_every_file_and_says_so(view):
    reply = ask(view, "Fasse bitte alle unsere Unterlagen für den Vorstand zusammen.", "brief")
    assert len(reply.draft.headings[0].file_ids) == len(FILES)
    assert any("only in English" in warning for warning in reply.findings.warnings)


def test_a_summary_runs_from_the_beginning_to_the_end(view):
    reply = ask(view, "Summarise the dock lease.", "brief")
    assert reply.paths == ["/dock-lease.md"]
    assert {10 * quote.start // len(LEASE) for quote in reply.cited} == set(range(10))
    assert all(quote.text.startswith("The tenant") for quote in reply.cited)


def test_a_timeline_has_each_dated_event_in_order_and_says_what_it_could_not_date(view):
    reply = ask(view, "Give me a timeline of move.md", "brief")
    dates = [line.split("**")[1] for line in reply.answer.splitlines() if line.startswith("- **")]
    assert dates == ["2011", "2025-03-03", "2025-04-14", "2025-06-02", "2025-06-09 23:30", "2025-06-10 01:15"]
    assert len(reply.cited) == 6
    assert "is not clear: 1." in reply.answer.partition("## Gaps")[2]


def test_a_comparison_sets_what_differs_side_by_side(view):
    reply = ask(view, "Compare the two travel policies.", "auto")
    said = dict(section.split("\n", 1) for section in reply.answer.split("\n## ")[1:])
    assert list(said) == ["Point by point", "Only in /travel-2023.md", "Only in /travel-2024.md", "Worded alike"]
    assert all(words in said["Point by point"] for words in ("### Hotels", "$150", "$180"))
    assert "taxi" in said["Only in /travel-2023.md"]
    assert "Shirts" in said["Only in /travel-2024.md"]
    assert "economy" in said["Worded alike"]


def test_a_comparison_of_no_two_files_says_what_it_needs(view):
    reply = ask(view, "Compare these two.", "brief")
    assert reply.draft.outcome == "unable"
    assert "2 to 6 files" in reply.answer


def test_a_point_is_answered_from_the_briefs_own_files_or_is_a_gap(view):
    reply = ask(view, "Summarise travel-2023.md. How much may a hotel cost? Who insures the luggage?", "brief")
    assert reply.paths == ["/travel-2023.md"]
    assert "## How much may a hotel cost?\n\n" in reply.answer
    assert "Who insures the luggage?" in reply.answer.partition("## Gaps")[2]


def test_those_are_the_files_of_the_last_answer():
    last = Turn(query="Find every file about hotels.", file_ids=["a", "b"])
    plan = make_plan("Summarise those.", [last], lists_files=None, today=date(2025, 1, 1))
    assert (plan.ask.kind, plan.scope.filter["value"]) == ("brief", ["a", "b"])


def test_with_no_time_it_is_unable_and_never_says_not_found(view):
    reply = ask(view, CAUSES, "brief", budget=Budget(pause_at=time.time()))
    assert (reply.draft.outcome, reply.answer) == ("unable", "This brief lacks the themes: time ran out.")


def test_a_model_names_the_themes_and_its_sentences_are_checked(view, endpoint):
    def on_certificates(request):
        marker = request.marker_of("expired at midnight")
        return f"A certificate expired at midnight {marker}. The certificate had cost $9,000 {marker}."

    endpoint.script("1: Lapsed certificates\n2: All 99 disks", on_certificates, Failure(400))
    reply = ask(view, CAUSES, "brief", models=endpoint.models())
    first, second = sections(reply, "theme")
    assert (first.title, reply.draft.writer) == ("Lapsed certificates", "model")
    assert "99" not in second.title
    assert "A certificate expired at midnight [[SRC:" in reply.answer
    assert "9,000" not in reply.answer
    assert "“The disk" in reply.answer
    assert any("in quotes" in warning for warning in reply.draft.warnings)


def test_files_past_the_sample_join_their_groups_and_strays_join_none():
    dice = np.random.default_rng(0)
    centres = np.repeat(unit(dice.normal(size=(3, 64))), [900, 400, 200], axis=0)
    vectors = unit(np.vstack([centres + dice.normal(size=centres.shape) / 12, dice.normal(size=(20, 64))]))
    found = [sorted(members.tolist()) for members in groups_of(vectors.astype(np.float32), Budget())]
    assert found == [list(range(900)), list(range(900, 1300)), list(range(1300, 1500))]


def test_files_that_wait_for_a_new_models_vectors_still_have_themes(index):
    texts = {f"/{n}.txt": f"My card has not arrived, {n + 5} days on." for n in range(3)}
    texts |= {f"/r{n}.txt": f"What exchange rate applies to {n + 5} euros?" for n in range(3)}
    reply = ask(index.view(index.write(index.prepared(texts), "another")), "What are the main topics?", "brief")
    assert themes(reply) == {frozenset(list(texts)[:3]), frozenset(list(texts)[3:])}
