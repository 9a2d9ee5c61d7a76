"""Questions that the reader's weights are fitted on, and those that are held out. `sets/SOURCE.md` describes ours."""

import json
from pathlib import Path

from citewell.evaluation.questions import Question, read_questions
from tests.quality import office
from tests.shared_data import ROOT

SETS = Path(__file__).with_name("sets")
INCIDENTS = ROOT / "jupyterhub-incidents"

# The questions, the documents, and how many of the first questions may be fitted on.
SPLITS = {
    "near-misses": (ROOT / "near-misses/questions.jsonl", ROOT / "near-misses/files", 300),
    "freight": (SETS / "freight/questions.jsonl", SETS / "freight/files", 208),
    "college": (SETS / "college/questions.jsonl", SETS / "college/files", 0),
    "dairy": (SETS / "dairy/questions.jsonl", SETS / "dairy/files", 0),
    "shop": (SETS / "shop/questions.jsonl", Path(__file__).parents[2] / "examples/incidents", 56),
    "incidents": (SETS / "jupyterhub/questions.jsonl", INCIDENTS / "files", 42),
    "filings": (SETS / "filings/questions.jsonl", ROOT / "filings/files", 278),
    "agreements": (SETS / "agreements/questions.jsonl", ROOT / "agreements/files", 27),
}


def files_in(folder):
    return {f"/{path.relative_to(folder)}": path.read_bytes() for path in sorted(folder.rglob("*.*")) if path.is_file()}


def files_of(name):
    return office.FILES if name == "office" else files_in(SPLITS[name][1])


def held_out(name):
    questions, _, fitted = SPLITS[name]
    return read_questions(questions, labelled=True)[fitted:]


def yes_or_no(name):
    """Each question on that drive, and what its files say: true, false or null. Those on `dairy` are held out."""
    return [tuple(json.loads(line).values()) for line in (SETS / f"yes-no/{name}.jsonl").read_bytes().splitlines()]


def fitted_on():
    """The name of a set and one of its questions."""
    for name, (questions, _, fitted) in SPLITS.items():
        yield from ((name, question) for question in read_questions(questions, labelled=True)[:fitted])
    for questions in (INCIDENTS / "questions.jsonl", SETS.with_name("incident_questions.jsonl")):
        yield from (("incidents", question) for question in read_questions(questions, labelled=True))
    for row in map(json.loads, (ROOT / "filings/facts.jsonl").read_bytes().splitlines()):
        answers = [row["answer"]] if row["answer"] else []
        yield "filings", Question(row["query"], row["query"], None if answers else [], answers)
    for query, path, phrase in office.ANSWERED:
        yield "office", Question(query, query, [path], [phrase], is_phrase=True)
    yield from (("office", Question(query, query, [])) for query in office.UNANSWERED)
