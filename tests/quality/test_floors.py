"""A floor under each headline figure of docs/quality.md, on a sample of its questions.

Each floor is a question or two below what the sample scores, since 8-bit models round differently on other processors.
"""

from statistics import mean

import pytest

from benchmarks import computing, follow_ups
from citewell.evaluation.scores import is_same_answer, says
from citewell.research.plans.history import Turn
from tests.quality import labelled, languages, public_sets, table_scores
from tests.quality.figures import is_right, leading_value
from tests.research.asking import ask
from tests.shared_data import shared

pytestmark = pytest.mark.slow


def right_and_wrong(view, questions):
    """How many lead with the value or decline rightly, and how many lead with another."""
    replies = [(ask(view, one.query), one) for one in questions]
    right = [is_same_answer(reply.short or "", one.answers) if one.paths else not reply.cited for reply, one in replies]
    return sum(right), sum(bool(reply.short) for (reply, _), own in zip(replies, right, strict=True) if not own)


def with_some_others(corpus, paths, others):
    return {path: text for at, (path, text) in enumerate(corpus.items()) if path in paths or at < others}


def test_short_answers_and_near_misses(index):
    shared("near-misses")
    view, questions = index.view_of(labelled.files_of("near-misses")), labelled.held_out("near-misses")
    assert right_and_wrong(view, [one for one in questions if one.paths][:25])[0] >= 17
    assert right_and_wrong(view, [one for one in questions if not one.paths][:20])[0] >= 16


def test_plain_facts_in_long_files(index):
    shared("filings")
    names = ("NETFLIX_2017", "ULTA", "FOOTLOCKER")
    files = {path: data for path, data in labelled.files_of("filings").items() if path[1:].startswith(names)}
    asked = (question for name, question in labelled.fitted_on() if name == "filings")
    questions = [
        one
        for one in (*asked, *labelled.held_out("filings"))
        if any(f"/{path.lstrip('/')}" in files for path in one.paths or ()) or (not one.paths and "Ulta" in one.query)
    ]
    right, wrong = right_and_wrong(view := index.view_of(files), questions)
    assert right >= 21
    assert wrong <= 3
    # The balance, and not the line of that name among the cash flows.
    assert leading_value(ask(view, "What were Netflix's accounts payable at the end of 2017?")) == 359_555_000


def test_chains(index):
    chains = public_sets.chains()[-10:]
    needed = {path for one in chains for path in one.paths}
    view = index.view_of(with_some_others(public_sets.corpus("hotpotqa"), needed, 300))
    replies = [(ask(view, one.text, "ultra"), one) for one in chains]
    leading = [(list(dict.fromkeys(source["path"] for source in reply.sources))[:5], one) for reply, one in replies]
    assert mean(len(one.paths.intersection(paths)) / len(one.paths) for paths, one in leading) >= 0.93
    quoted = [
        any(says(quote.text, answer) for quote in reply.cited for answer in one.answers) for reply, one in replies
    ]
    assert sum(quoted) >= 8


def test_follow_ups(index):
    rows = follow_ups.conversations(held_out=True)[:20]
    needed = {f"/{name}.md" for row in rows for name in row["documents"]}
    view = index.view_of(with_some_others(public_sets.corpus("conversations"), needed, 200))
    replies = [(ask(view, row["query"], history=[Turn(query=text) for text in row["earlier"]]), row) for row in rows]
    assert mean(follow_ups.recall_at_5([one["path"] for one in reply.sources], row) for reply, row in replies) >= 0.92


def test_a_table_of_agreements(index):
    shared("agreements")
    whole = table_scores.agreements("held out")
    files = dict(list(whole.files.items())[:8])
    sample = whole._replace(files=files, expected={path: whole.expected[path] for path in files})
    assert table_scores.scores(table_scores.judged(sample, table_scores.rows_of(sample, index.view_of(files))))[2] >= 74


@pytest.mark.parametrize(("name", "count", "least", "most"), [("sheets", 18, 17, 1), ("statements", 40, 24, 4)])
def test_computed_answers(index, name, count, least, most):
    shared(name)
    asked = zip(computing.asked(index, name, tuning=False), range(count), strict=False)
    values = [(leading_value(ask(view, row["query"])), row["answer"]) for (row, view), _ in asked]
    right = [is_right(value, label, loosely=name == "statements") for value, label in values]
    wrong = [value for (value, _), own in zip(values, right, strict=True) if value is not None and not own]
    assert sum(right) >= least
    assert len(wrong) <= most


def test_another_language(index):
    shared("languages")
    view, rows = index.view_of(languages.files_of("de")), languages.questions("de", held_out=True)
    replies = [(ask(view, row["query"]), row) for row in [row for row in rows if row["answers"]][:12]]
    assert sum(any(languages.has_answer(quote, row) for quote in reply.cited[:1]) for reply, row in replies) >= 10
