"""A question is understood once, whatever its manners."""

from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.research.plans.history import Turn
from citewell.research.plans.kinds import kind_of, read_examples
from citewell.research.plans.plan import Plan
from citewell.research.plans.planner import make_plan
from citewell.research.plans.tidying import tidied
from tests.model_endpoint import Failure
from tests.quality import office
from tests.quality.labelled import SETS
from tests.research.asking import ask

HELD_OUT = read_examples((SETS / "kinds/held-out.txt").read_text())
BEFORE = [
    "",
    "Hello. ",
    "Hi there, ",
    "Hi Sam,\n\n",
    "Good morning! Quick question: ",
    "Sorry to bother you. ",
    "Please ",
]
AFTER = ["", " Thanks!", " Be brief.", " Answer in one sentence, please.", "\n\nMany thanks,\nDana", " (keep it short)"]
CASES = [str, str.lower, str.upper, lambda text: " ".join(word.capitalize() for word in text.split(" "))]


@pytest.fixture(scope="module")
def drive(shared_index):
    return shared_index.view_of(office.FILES)


def test_the_kind_of_ask_is_told_on_wordings_that_are_not_among_the_examples():
    assert mean(kind_of(tidied(question).asks) == kind for kind, question in HELD_OUT) >= 0.95


@given(st.sampled_from(HELD_OUT), st.sampled_from(BEFORE), st.sampled_from(AFTER))
def test_courtesies_change_nothing_but_the_instructions(example, before, after):
    question = example[1] if example[1][-1] in ".?" else f"{example[1]}."
    plans = make_plan(question), make_plan(before + question + after)
    assert plans[1].model_copy(update={"instructions": ""}) == plans[0]


@settings(max_examples=12)
@given(
    st.sampled_from([question for question, *_ in office.ANSWERED[:13]] + office.UNANSWERED[5:12]),
    st.sampled_from(BEFORE),
    st.sampled_from(AFTER),
    st.sampled_from(CASES),
)
def test_manners_letter_case_and_the_question_mark_change_no_answer(drive, question, before, after, case):
    plain, typed = ask(drive, question), ask(drive, before + case(question if after else question.rstrip("?")) + after)
    assert (typed.draft.outcome, typed.short, typed.paths[:1]) == (plain.draft.outcome, plain.short, plain.paths[:1])


@pytest.mark.parametrize(
    "question", ["Is the café open?", "café opening hours", "What does 李明 earn?", "Who is José?"]
)
def test_one_foreign_word_leaves_a_question_english(question):
    assert make_plan(question).language == "en"


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("May Kestrel subcontract the work?", ["Kestrel"]),
        ("Except Acme Corp, who supplies bolts?", ["Acme Corp"]),
        ("How much PTO do I get?", ["PTO"]),
        ("Best Buy has how many stores?", ["Best Buy"]),
        ("When did World War I end?", ["World War I"]),
    ],
)
def test_a_word_that_only_opens_the_question_is_no_part_of_a_name(question, names):
    assert [one.written for one in make_plan(question).scope.specifics] == names


def test_what_looks_like_manners_inside_a_question_stays():
    for question in ("Which sizes are there: short, medium or long?", 'Which files say "Hello, world"?'):
        assert make_plan(question).question == question


@pytest.mark.parametrize(
    ("files", "question", "kind"),
    [
        ({"/tickets.csv": "Ticket,State\nT1,open\nT2,shut\n"}, "How many tickets are open?", "fact"),
        ({"/a.md": "The printer jams."}, "How many tickets are open?", "every"),
        ({f"/recipes/{n}.md": "Boil it." for n in range(3)}, "Which recipes involve nuts?", "every"),
        ({"/a.md": "Spain borders France."}, "Which countries border France?", "fact"),
        ({"/a.md": "Sam fell."}, "Find every case in which a worker fell.", "every"),
    ],
)
def test_the_collection_shows_whether_the_things_asked_for_are_files(index, files, question, kind):
    assert make_plan(question, lists_files=None, look=lambda: index.view_of(files)).ask.kind == kind


@pytest.mark.parametrize(("reply", "kind"), [("KIND: brief\nNEW", "brief"), ("Sure!", "fact"), (Failure(400), "fact")])
def test_a_model_says_what_kind_it_is_and_the_built_in_planner_stands_in(endpoint, reply, kind):
    endpoint.script(reply)
    assert make_plan("What is the gist?", lists_files=None, chat=endpoint.models().chat()).ask.kind == kind


WORDS = """what why how many every find is it those and in of the about mention not Kestrel INV-2043 2026 May thanks
please 27 days of paid leave a year lease.txt 李明 café İ ß ? . , : ( " ' \\ _ ~ 🔥 Q3 FY22 03/04/2025"""
TEXTS = st.one_of(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9).map(" ".join), st.text(max_size=20))
QUESTIONS = TEXTS.filter(str.strip)
FILE_IDS = st.none() | st.lists(st.sampled_from([*office.FILES, "gone"]), max_size=2)
HISTORIES = st.lists(st.builds(Turn, query=QUESTIONS, answer=st.none() | TEXTS, file_ids=FILE_IDS), max_size=3)


@settings(max_examples=300)
@given(QUESTIONS, HISTORIES, st.sampled_from([True, False, None]))
def test_any_question_has_a_plan_that_can_be_stored(question, history, lists_files):
    plan = make_plan(question, history, lists_files=lists_files)
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


@settings(max_examples=25)
@given(QUESTIONS, HISTORIES, st.sampled_from(["standard", "ultra", "recall", "auto"]))
def test_no_question_and_no_history_crashes_a_run(drive, question, history, mode):
    reply = ask(drive, question, mode, history)
    assert reply.answer
    assert reply.draft.outcome != "not_found" or not reply.cited


def test_a_follow_up_whose_very_words_are_in_another_file_is_answered(drive):
    history = [Turn(query="What is the rent of the office?", file_ids=["/legal/lease.txt"])]
    assert ask(drive, "Its office is in", history=history).answer
