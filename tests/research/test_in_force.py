"""Which rule an answer leads with, and what it says of the others."""

from datetime import date

import pytest

from citewell.models.prompting import with_context
from citewell.research.plans.planner import make_plan
from citewell.search.standing.standings import Standings
from citewell.work.budget import Budget
from tests.quality.in_force import drives
from tests.research.asking import ask
from tests.search.indexing import with_attributes

LEASE = (
    "# Lease\n\nDated {}\n\nBetween Tarn Estates and {}.\n\n"
    "## 3. Rent\n\nThe rent is ${} a month.\n\n## 4. Deposit\n\n{}"
)
AMENDMENT = "# Amendment {} to the Lease\n\nEffective {}\n\nBetween Tarn Estates and Okapi Cycles.\n\n{}"
FILES = {
    "/okapi.md": LEASE.format("1 May 2020", "Okapi Cycles", 900, "The deposit is $1,800."),
    "/first.md": AMENDMENT.format(1, "1 May 2022", 'In clause 3, "$900" is replaced by "$950".'),
    "/second.md": AMENDMENT.format(2, "1 May 2024", "The amount in clause 3 is increased to $990."),
    "/third.md": AMENDMENT.format(3, "1 May 2090", "The amount in clause 3 is increased to $5,000."),
    "/zebu.md": LEASE.format("1 May 2025", "Zebu Prints", 700, "The deposit is $1,400."),
    "/dogs.md": "# Pet policy\n\nStatus: draft\n\nTenants may keep two dogs.",
    "/keys.md": "# Keys\n\nA lost key card costs $15.",
    "/welcome.md": "# Welcome\n\nA lost key card costs $20.",
}
RENT = "What is the monthly rent of Okapi Cycles?"


@pytest.fixture(scope="module")
def view(shared_index):
    return shared_index.view_of(FILES)


@pytest.mark.parametrize("mode", ["standard", "ultra"])
def test_a_chain_of_amendments_is_followed_to_its_end_and_named(view, mode):
    reply = ask(view, RENT, mode)
    assert reply.short == "$990", reply.answer
    assert {quote.path: (quote.standing, quote.replaced_by) for quote in reply.cited} == {
        "/second.md": ("current", None),
        "/first.md": ("replaced", "/second.md"),
        "/okapi.md": ("replaced", "/second.md"),
        "/third.md": ("future", None),
    }
    assert "A later rule says $5,000" in reply.answer


@pytest.mark.parametrize(
    ("question", "short"),
    [
        ("What was the monthly rent of Okapi Cycles in 2023?", "$950"),
        ("What was the monthly rent of Okapi Cycles in June 2021?", "$900"),
        ("What was the monthly rent of Okapi Cycles in 2015?", None),
        ("What was the original rent of Okapi Cycles?", "$900 a month"),
        ("How much is the rent in okapi.md?", "$900 a month"),
        ("How much is the deposit for Okapi Cycles?", "$1,800"),
        ("What is the monthly rent of Zebu Prints?", "$700"),
    ],
)
def test_the_question_decides_whose_rule_and_of_when(view, question, short):
    assert ask(view, question).short == short


def test_a_draft_alone_gives_no_short_answer(view):
    reply = ask(view, "How many dogs may tenants keep?")
    assert (reply.short, reply.cited[0].standing) == (None, "draft")
    assert reply.answer.startswith("I found nothing in force")
    assert reply.draft.confidence < 0.5


def test_a_conflict_that_nothing_decides_shows_both(view):
    reply = ask(view, "How much does a lost key card cost?")
    assert reply.answer.startswith("The files disagree")
    assert (reply.short, sorted(reply.paths)) == (None, ["/keys.md", "/welcome.md"])
    assert reply.draft.confidence < 0.5


def test_metadata_overrides_what_is_inferred(index):
    given = {"/keys.md": "replaced", "/dogs.md": "current"}
    files = index.prepared({path: FILES[path] for path in (*given, "/welcome.md")})
    view = index.view(
        index.write([with_attributes(one, metadata={"standing": given.get(one.attributes.path, "")}) for one in files])
    )
    assert ask(view, "How much does a lost key card cost?").short == "$20"
    assert "two" in ask(view, "How many dogs may tenants keep?").short


def test_a_prompt_shows_each_source_with_its_standing(view):
    shown = [
        with_context(passage) for passage in ask(view, RENT).findings.evidence if "The rent is $900" in passage.text
    ]
    assert "Standing: replaced by /second.md\n" in shown[0]


def test_any_quote_can_be_followed_with_no_question(view):
    rent, deposit = view.passages("/okapi.md")[-2:]
    standings = Standings(view, date(2023, 1, 1), Budget())
    assert (standings.in_force(rent).path, standings.mark(rent).replaced_by) == ("/first.md", "/first.md")
    assert (standings.in_force(deposit).path, standings.mark(deposit).standing) == ("/okapi.md", "current")


@pytest.mark.parametrize(
    ("question", "as_of", "sought"),
    [
        ("What was the fee in 2024?", "2024-12-31", "current"),
        ("What was the fee before March 2024?", "2024-02-29", "current"),
        ("What is the fee this year?", "2026-06-01", "current"),
        ("How did fees in 2023 compare with 2024?", "2026-06-01", "current"),
        ("What was the previous fee?", "2026-06-01", "replaced"),
        ("Which tool is used to cut pipes older than ten years?", "2026-06-01", "current"),
        ("What does the draft say about fees?", "2026-06-01", "draft"),
    ],
)
def test_the_plan_has_the_day_and_the_standing_that_are_asked_for(question, as_of, sought):
    plan = make_plan(question, today=date(2026, 6, 1))
    assert (str(plan.as_of), plan.scope.sought) == (as_of, sought)


@pytest.mark.slow
def test_the_development_drives_are_answered(index):
    views = [(index.view_of(contents), cases) for _, contents, cases in drives("development")]
    met = {case.question: case.is_met_by(ask(view, case.question)) for view, cases in views for case in cases}
    assert sum(met.values()) >= 0.9 * len(met), [question for question in met if not met[question]]


@pytest.mark.parametrize(("rent", "writer"), [("$990", "model"), ("$900", "extractive")])
def test_a_model_may_not_lead_with_a_replaced_rule(view, endpoint, rent, writer):
    said = {"$990": "The amount in clause 3 is increased to $990", "$900": "The rent is $900 a month"}[rent]
    endpoint.script(lambda request: f"{said} {request.marker_of(said)}.")
    reply = ask(view, RENT, models=endpoint.models())
    assert (reply.draft.writer, reply.cited[0].path) == (writer, "/second.md"), reply.draft.warnings
