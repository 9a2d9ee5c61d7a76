"""Follow-ups with no language model, in the standard mode, on the held-out half of each set. It needs the shared data.

    python -m benchmarks.follow_ups [--development | --fit]

`--development` measures the half that the method was chosen on, and `--fit` writes the weights that are fitted on it.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import mean

from benchmarks.fit_weights import fit, save
from citewell.evaluation.questions import read_questions
from citewell.models.catalog import Models
from citewell.research.modes.following import judging
from citewell.research.plans.cues import refers_back
from citewell.research.plans.history import Turn
from citewell.research.plans.planner import make_plan
from citewell.research.plans.thread import is_bare
from citewell.search.ranking import search
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import labelled, public_sets
from tests.research.asking import ask
from tests.search.indexing import Index
from tests.shared_data import shared

FIXED = "And how was it fixed?"
# A model wrote these. The first list is for development, and the second is held out.
FOLLOW_UPS = (
    [
        "What was the root cause?",
        "How long did it last?",
        "Who was affected?",
        "Any action items?",
        "When did that happen?",
        "Why?",
        "What went wrong?",
        "how long was the outage",
        "What did we learn?",
        "Did any alert fire before users complained?",
        "What steps were taken to prevent a repeat?",
        "What about the timeline?",
    ],
    [
        "What caused it?",
        "How was the problem detected?",
        "Were there follow-up tasks?",
        "Which users noticed?",
        "when was the service restored",
        "What could we have done better?",
        "Tell me more.",
        "Was any data lost as a result?",
    ],
)
_PAIRS = 60


def say(view, question, history=()):
    return ask(view, question, history=history)


def conversations(held_out):
    """Split by conversation."""
    rows = map(json.loads, (shared("conversations") / "questions.jsonl").read_bytes().splitlines())
    return [row for row in rows if row["earlier"] and int(row["id"][:8], 16) % 2 == held_out]


def questions(name, held_out):
    """Each stands alone, and has the path of the file that answers it."""
    if name == "incidents":
        held = [labelled.INCIDENTS / "questions.jsonl", labelled.SPLITS[name][0]]
        files = held if held_out else [labelled.SETS.with_name("incident_questions.jsonl")]
    else:
        files = [labelled.SPLITS[name][0]]
    found = (question for file in files for question in read_questions(file, labelled=True))
    return [(one.query, "/" + one.paths[0].lstrip("/")) for one in found if len(one.paths) == 1]


def changes_of_subject(name, held_out):
    asked, choose = questions(name, held_out), random.Random(0)
    nexts = choose.sample(asked, min(len(asked), _PAIRS))
    return [(choose.choice([one for one in asked if one[1] != path]), query) for query, path in nexts]


def recall_at_5(paths, row):
    return mean(f"/{name}.md" in list(dict.fromkeys(paths))[:5] for name in row["documents"])


def measure_conversations(view, held_out):
    rows, scores = conversations(held_out), {}
    for row in rows:
        query, history = row["query"], [Turn(query=text) for text in row["earlier"]]
        last = row["earlier"][-1]
        replies = {
            "alone": say(view, query),
            "joined to the turn before": say(view, f"{last} {query}"),
            "with the earlier questions": say(view, query, history),
            "and the last answer and files": say(
                view, query, [*history[:-1], say(view, last, history[:-1]).as_turn(last)]
            ),
        }
        for name, reply in replies.items():
            scores.setdefault(name, []).append(recall_at_5([source["path"] for source in reply.sources], row))
    print(f"Recall@5 of {len(rows)} follow-ups:", {name: round(100 * mean(own), 1) for name, own in scores.items()})


def measure_staying(view, held_out):
    """After each question whose answer leads with the right report."""
    counts = {}
    firsts = [(query, path, say(view, query)) for query, path in questions("incidents", held_out)]
    firsts = [(query, path, reply) for query, path, reply in firsts if reply.first_path == path]
    for number, (query, path, reply) in enumerate(firsts):
        turn, other = reply.as_turn(query), FOLLOW_UPS[held_out][number % len(FOLLOW_UPS[held_out])]
        replies = {
            f"{FIXED} Alone": say(view, FIXED),
            f"{FIXED} Joined": say(view, f"{query} {FIXED}"),
            f"{FIXED} With the question": say(view, FIXED, [Turn(query=query)]),
            f"{FIXED} With the answer and files": say(view, FIXED, [turn]),
            "Other follow-ups, joined": say(view, f"{query} {other}"),
            "Other follow-ups, with the answer and files": say(view, other, [turn]),
        }
        for name, following in replies.items():
            outcome = {path: "stays", None: "not found"}.get(following.first_path, "another report")
            counts.setdefault(name, Counter())[outcome] += 1
    for name, outcomes in counts.items():
        print(f"{name}, of {len(firsts)}:", dict(outcomes))


def measure_changes(view, name, held_out):
    counts = {"joined": Counter(), "with history": Counter()}
    pairs = changes_of_subject(name, held_out)
    for (earlier, path), query in pairs:
        alone = say(view, query).first_path
        replies = say(view, f"{earlier} {query}"), say(view, query, [say(view, earlier).as_turn(earlier)])
        for outcomes, reply in zip(counts.values(), replies, strict=True):
            outcomes[{path: "dragged back", alone: "as alone"}.get(reply.first_path, "other")] += 1
    print(f"{len(pairs)} changes of subject in {name}:", {name: dict(own) for name, own in counts.items()})


def examples(view_of):
    """Signals, whether the question follows, and the example's weight."""

    def signals(view, history, query, path=None):
        plan = make_plan(query, [Turn(query=text) for text in history])
        return plan.earlier and judging.signals(plan, [view.rows_of(path)] if path else [], view, Budget())

    def found(query, row):
        return recall_at_5([hit.path for hit in search(view, query, 20, rerank=False, budget=Budget())], row)

    view, rows = view_of("conversations"), conversations(False)
    for row, other in zip(rows, rows[1:] + rows[:1], strict=True):
        query, history = row["query"], row["earlier"]
        gain = found(f"{history[-1]} {query}", row) - found(query, row)
        yield signals(view, history, query), gain >= 0 or refers_back(query), 2 if gain else 0.3
        if found(query, row) == 1 and not refers_back(query) and not is_bare(query, make_plan(query).today):
            yield signals(view, other["earlier"], query), False, 1
    view, choose = view_of("incidents"), random.Random(0)
    for earlier, path in questions("incidents", False):
        for query in choose.sample([FIXED, *FOLLOW_UPS[0]], 6):
            yield signals(view, [earlier], query, choose.choice([path, None])), True, 0.5
    for name in ("incidents", "freight", "shop"):
        for (earlier, path), query in changes_of_subject(name, False):
            yield from ((signals(view_of(name), [earlier], query, known), False, 0.5) for known in (path, None))


def measure(view_of, held_out):
    measure_conversations(view_of("conversations"), held_out)
    measure_staying(view_of("incidents"), held_out)
    for name in ("incidents", "college" if held_out else "freight"):
        measure_changes(view_of(name), name, held_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))

        @cache
        def view_of(name):
            return index.view_of(public_sets.corpus(name) if name == "conversations" else labelled.files_of(name))

        if options.fit:
            save({"FOLLOWS": fit([example for example in examples(view_of) if example[0]])})
        else:
            measure(view_of, not options.development)


if __name__ == "__main__":
    main()
