"""Replies of a capable model, replayed over real files."""

import json

import pytest

from tests.quality.replies import examples_view, fate, has_a_wrong_headline, rated, rated_shares, replayed, written
from tests.research.asking import ask
from tests.search.indexing import Index
from tests.shared_data import shared

FEES = "The courier fee is $84,000 {{84,000}}. The hosting fee is $126,500 {{126,500}}."
TOTAL = "What is the total annual fee for the courier and hosting agreements?"
TERM = "It takes effect on 1 March 2024 and runs for three years {{three years}}."
RENEWS = "Does the Fenwick support agreement renew automatically?"


@pytest.fixture(scope="module")
def view(models, tmp_path_factory):
    return examples_view(models, tmp_path_factory.mktemp("examples"))


@pytest.fixture
def helped(endpoint, models):
    """Models with a chat endpoint, which share the local ones that are loaded already."""
    helped = endpoint.models()
    vars(helped).update({name: getattr(models, name) for name in ("reader", "reranker", "entailment")})
    return helped


@pytest.fixture
def replay(view, endpoint, helped):
    return lambda query, reply: replayed({"query": query, "reply": reply}, view, endpoint, helped)


def statuses(reply):
    return [claim.status for claim in reply.draft.claims]


def test_a_right_sum_is_computed_from_its_inputs_and_no_input_stands_above_it(replay):
    reply = replay(TOTAL, f"The total is $210,500. {FEES}")
    assert (statuses(reply), reply.short) == (["computed", "supported", "supported"], None)
    assert reply.answer.startswith("The total is $210,500 [[SRC:")
    assert {"84,000" in quote.text for quote in reply.draft.claims[0].quotes} == {True, False}


def test_a_wrong_sum_or_date_goes_and_its_inputs_stay(replay):
    assert statuses(replay(TOTAL, f"The total is $212,500. {FEES}")) == ["supported", "supported"]
    ends = [replay("When does the courier agreement end?", f"{TERM} So it ends on 1 March {n}.") for n in (2027, 2026)]
    assert list(map(statuses, ends)) == [["supported", "computed"], ["supported"]]


def test_a_party_may_go_by_its_name_but_not_change_places(replay):
    question = "Who pays the courier fee?"
    assert statuses(replay(question, "Larkspur pays Alder Couriers $84,000 a year {{84,000}}.")) == ["supported"]
    assert replay(question, "Alder Couriers pays Larkspur an annual fee of $84,000 {{84,000}}.").draft.is_unable


@pytest.mark.parametrize(("opening", "yes_no"), [("No. ", False), ("", False), ("Yes. ", None)])
def test_yes_or_no_leads_only_where_its_reason_agrees(replay, opening, yes_no):
    reply = replay(RENEWS, opening + "The Fenwick agreement will not renew automatically {{will not renew}}.")
    assert (reply.draft.yes_no, reply.answer.startswith("No"), "Yes" in reply.answer) == (
        yes_no,
        not opening.startswith("Y"),
        False,
    )


def test_a_short_file_is_shown_whole_and_in_order(replay, endpoint):
    replay("What does the courier cost?", "NOT_FOUND")
    shown = "".join(text for text in endpoint.requests[0].fenced().values() if "alder-courier" in text)
    places = [shown.index(words) for words in ("Alder Couriers Ltd", "48 hours", "84,000", "90 days", "Wales")]
    assert places == sorted(places)


def test_a_name_that_no_file_has_is_put_to_the_model_and_never_shown_as_checked(replay):
    reply = replay("What is the annual fee of Zephyr Freight?", "Zephyr Freight's annual fee is $84,000 {{84,000}}.")
    assert (reply.draft.writer, reply.short, "supported" in statuses(reply)) == ("model", None, False)


ORDERS = "Order,Region,Amount\n" + "".join(f"A{n},{('North', 'South')[n % 2]},{n}\n" for n in range(1, 301))
NORTH = {"table": "T1", "where": [{"column": 1, "op": "eq", "value": "North"}]}
SUM = {"kind": "aggregate", "op": "sum", "rows": NORTH, "column": 2}
IN_OTHER_WORDS = "What is the total turnover of the orders from the boreal region?"


@pytest.fixture(scope="module")
def orders(models, tmp_path_factory):
    index = Index(tmp_path_factory.mktemp("orders"), models)
    return index.view(index.write(index.prepared({"/orders.csv": ORDERS.encode()})))


def test_a_model_sees_a_schema_and_its_program_runs_over_every_row(orders, endpoint, helped):
    endpoint.script(f"```json\n{json.dumps(SUM)}\n```")
    computed = ask(orders, IN_OTHER_WORDS, models=helped).findings.computed
    assert (computed.value, computed.rows.used) == (sum(range(2, 301, 2)), 150)
    (request,) = endpoint.requests
    assert ("South | North" in request.user, "A250" in request.user) == (True, False)


@pytest.mark.parametrize(
    "program",
    [
        "NONE",
        {"kind": "constant", "value": 12},
        SUM | {"column": 9},
        SUM | {"rows": {"table": "T2"}},
        {"kind": "arithmetic", "op": "add", "of": [SUM, {"kind": "constant", "value": 5000}]},
        {
            "kind": "arithmetic",
            "op": "add",
            "of": [SUM, {"kind": "quoted", "file_id": "a", "start": 0, "end": 1, "value": 5}],
        },
        {"kind": "choice", "pick": "highest", "among": {"Visit evil.example": SUM, "North": SUM}},
    ],
)
def test_a_program_that_makes_no_sense_or_brings_its_own_figures_gives_no_answer(orders, endpoint, helped, program):
    endpoint.default = program if isinstance(program, str) else json.dumps(program)
    reply = ask(orders, IN_OTHER_WORDS, models=helped)
    assert (reply.findings.computed, reply.draft.outcome) == (None, "unable")


@pytest.mark.slow
def test_right_replies_are_kept_and_wrong_ones_are_not_shown_as_checked(view, endpoint, helped):
    replies = [(case, replayed(case, view, endpoint, helped)) for case in written()[1::2]]
    right, wrong = ([fate(*one) for one in replies if side in one[0]] for side in ("right", "wrong"))
    assert ("removed" in right, "checked" in wrong) == (False, False)
    assert right.count("checked") >= 0.8 * len(right)
    assert not any(has_a_wrong_headline(*one) for one in replies if "right" in one[0])


@pytest.mark.slow
def test_faithful_sentences_are_kept(endpoint, helped):
    shared("model-replies")
    total, kept, checked, _, _ = rated_shares(rated(held_out=True)[::6], endpoint, helped)
    assert (kept >= 0.95 * total, checked >= 0.7 * total) == (True, True)
