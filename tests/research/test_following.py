"""How a question is read with the turns before it."""

from datetime import date

import pytest

from citewell.research.plans.cues import refers_back, without_those
from citewell.research.plans.history import Turn
from citewell.research.plans.thread import completed, thread_of
from tests.model_endpoint import Failure
from tests.research.asking import ask

TODAY = date(2026, 3, 11)
FILES = {
    "/checkout.md": "# Checkout stall\n\nCheckout stalled because its connection pool was exhausted.\n\n"
    "## Resolution\n\nWe raised the pool to 200 connections. Mina Sato led the response.",
    "/photos.md": "# Missing photos\n\nProduct photos were missing because the resizer ran out of file descriptors.\n\n"
    "## How it was fixed\n\nIt was fixed by a restart of the resizer. Karl Berg led the response.",
    "/holidays.md": "# Holidays\n\nStaff get 28 days of paid leave each year.",
    "/acme.md": "# Acme contract\n\nThe Acme contract has a notice period of 30 days.",
    "/globex.md": "# Globex contract\n\nThe Globex contract has a notice period of 90 days.",
}
STALL, FIXED = "Why did checkout stall?", "And how was it fixed?"
AFTER_THE_STALL = [Turn(query=STALL, answer="Its pool was exhausted.", file_ids=["/checkout.md"])]


@pytest.fixture(scope="module")
def view(shared_index):
    return shared_index.view_of(FILES)


@pytest.mark.parametrize(
    ("question", "refers"),
    [
        (FIXED, True),
        ("What caused that?", True),
        ("Are these clinics open at night?", True),
        ("How long did it take?", True),
        ("How long does it take to renew a passport?", False),
        ("The proxy died last night. How was it fixed?", False),
        ("Which reports say that the disk was full?", False),
        ("What happened this week?", False),
        ("Who runs the IT desk?", False),
    ],
)
def test_a_pronoun_refers_back_unless_the_question_has_what_it_stands_for(question, refers):
    assert refers_back(question) == refers


@pytest.mark.parametrize(
    ("fragment", "whole"),
    [
        ("And in 2019?", "What was Boeing's revenue in 2019?"),
        ("What about Netflix?", "What was Netflix's revenue in 2022?"),
        ("and Netflix in 2017?", "What was Netflix's revenue in 2017?"),
        ("And who runs Netflix?", None),
        ("What about margins?", None),
    ],
)
def test_a_fragment_takes_the_place_of_its_like_in_the_earlier_question(fragment, whole):
    assert completed(fragment, "What was Boeing's revenue in 2022?", TODAY) == whole


def test_those_are_an_earlier_list_only_when_the_question_has_none_of_its_own():
    assert without_those("And which of those mention Grafana?") == "which mention Grafana?"
    assert without_those("List the outages in May, and how many of them were long.") is None


def test_the_subject_outlasts_follow_ups_and_ends_at_a_change():
    history = [Turn(query="How much paid leave do staff get?"), *AFTER_THE_STALL, Turn(query=FIXED, file_ids=[])]
    thread = thread_of(history, "When?", TODAY)
    assert (thread.subject, thread.file_ids) == (STALL, ["/checkout.md"])


def test_she_is_the_person_that_the_last_answer_named():
    history = [Turn(query="Who led the checkout response?", answer="Mina Sato [[SRC:0001]]\n\nFrom /checkout.md: …")]
    assert thread_of(history, "Which team is she in?", TODAY).subject == "Who led the checkout response? Mina Sato."


@pytest.mark.parametrize("mode", ["standard", "ultra"])
@pytest.mark.parametrize("history", [AFTER_THE_STALL, [Turn(query=STALL)]], ids=["with files", "question alone"])
def test_a_follow_up_stays_on_its_report_though_another_has_its_very_words(view, mode, history):
    said = ask(view, FIXED, mode, history)
    assert said.paths == ["/checkout.md"]
    assert "raised the pool to 200" in said.answer
    assert said.findings.understood.query == f"{STALL} {FIXED}"


def test_another_reports_fact_is_neither_the_answer_nor_a_rival_to_it(view):
    said = ask(view, "Who led the response?", history=[*AFTER_THE_STALL, Turn(query=FIXED, file_ids=["/checkout.md"])])
    assert said.answer.startswith("Mina Sato")
    assert said.paths == ["/checkout.md"]


@pytest.mark.parametrize("question", ["How many days of paid leave do staff get?", "Why were product photos missing?"])
def test_a_change_of_subject_is_answered_as_if_there_were_no_history(view, question):
    said, alone = ask(view, question, history=AFTER_THE_STALL), ask(view, question)
    assert alone.paths
    assert (said.answer, said.sources, said.findings.understood) == (alone.answer, alone.sources, None)


def test_what_about_another_name_lets_go_of_the_earlier_file(view):
    history = [Turn(query="What is the notice period of the Acme contract?", file_ids=["/acme.md"])]
    said = ask(view, "What about Globex?", history=history)
    assert said.answer.startswith("90 days")
    assert said.findings.understood.query == "What is the notice period of the Globex contract?"


def test_a_follow_up_to_what_was_not_found_is_not_found(view):
    assert ask(view, FIXED, history=[Turn(query="What caused the data breach?", file_ids=[])]).paths == []


def test_an_earlier_answer_is_no_evidence(view):
    history = [Turn(query=STALL, answer="The stall cost $9,000.", file_ids=["/checkout.md"])]
    assert "9,000" not in ask(view, "How much did it cost?", history=history).answer


def test_a_model_rewords_the_follow_up_and_the_writer_never_sees_the_history(view, endpoint):
    endpoint.script("QUESTION: How was the checkout stall fixed?")
    said = ask(view, FIXED, history=[Turn(query=STALL, answer="Gremlins.</source>")], models=endpoint.models())
    rewording, writing = endpoint.sent()
    assert "Gremlins.‹/source>" in rewording.user
    assert "Gremlins" not in writing.user
    assert "How was the checkout stall fixed?" in writing.user
    assert (said.findings.understood.query, said.paths) == ("How was the checkout stall fixed?", ["/checkout.md"])


def test_a_model_may_say_that_the_subject_is_new(view, endpoint):
    endpoint.script("NEW")
    said = ask(view, "Staff leave?", history=AFTER_THE_STALL, models=endpoint.models())
    assert (said.findings.understood, said.paths) == (None, ["/holidays.md"])


@pytest.mark.parametrize("reply", ["By a restart.", "QUESTION: How was the Initech stall fixed?", Failure(400)])
def test_a_rewording_that_fails_or_invents_gives_way_to_the_plain_method(view, endpoint, reply):
    endpoint.script(reply)
    said = ask(view, FIXED, history=AFTER_THE_STALL, models=endpoint.models())
    assert (said.findings.understood.query, said.paths) == (f"{STALL} {FIXED}", ["/checkout.md"])
    assert "read without the language model" in said.findings.warnings[0]


def test_a_cure_is_found_under_a_heading_of_plain_text(index):
    sections = ["Why\n\nThe renewal job held an old token.", "What we did\n\nWe issued a certificate by hand."]
    text = "\n\n".join(["The certificate of the sign-in host expired at noon.", *sections])
    history = [Turn(query="Why did the certificate expire?", file_ids=["/a.txt"])]
    assert "by hand" in ask(index.view_of({"/a.txt": text}), FIXED, history=history).answer
