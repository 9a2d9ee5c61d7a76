"""Set F1 of `recall` on questions that it was not fitted on, beside BM25, printed as Markdown rows.

python -m benchmarks.recall [--news FOLDER] [--reuters FOLDER] [--fit]

BM25 ranks whole files by the question, and each list is cut where the labels say is best: no real cut-off does better.
`tests/quality/lists.py` describes each FOLDER. With --fit, which needs --reuters, the weights go to `fitted.json`.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks.fit_weights import fit, save
from citewell.evaluation import baseline
from citewell.models.catalog import Models
from citewell.research.modes.recall import kinds
from citewell.research.modes.recall.explore import explore
from citewell.research.modes.recall.judge import Judge
from citewell.research.modes.recall.membership import Membership
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import lists
from tests.research.asking import every
from tests.search.indexing import Index

KINDS = ("incident", "outage", "contract", "agreement", "email", "ticket", "complaint", "article", "meeting")
SAMPLED = {"near-causes": 200}
# Reuters has as many topics as the other sets together, and OSHA alone has events in long files.
# A near cause in the list misleads most, and only one set has those.
SET_WEIGHTS = {"reuters": 0.7, "osha-accidents": 2, "near-causes": 4}


def miss_weight(signals):
    """F1 is best when a list is cut below even odds. For a phrase, that would list short files on near causes."""
    return 0.8 if signals["whole_for_phrase"] else 2 if signals["whole"] else 4


def trials(reuters, news):
    yield from map(lists.written, ("claims", "vans", "leavers", "crops", "trains", "batches", "sites"))
    yield from map(lists.generated, ("outages", "parcels", "faults", "tickets"))
    yield from (lists.generated(name, 50, seed=1) for name in ("faults", "tickets"))
    yield from lists.news(news) if news else []
    yield from (lists.near_causes(), lists.accidents(), lists.incidents())
    yield from [lists.reuters(reuters)] if reuters else []


def topic_examples(trial, view):
    """From as far down the ranking as a run reads. Each question weighs about the same, however many files match."""
    judge = Judge(view, Budget())
    for question in (*trial.fitted, *lists.absent(trial.name)[0]):
        for topic in (topics := every(question.text).files.topics):
            membership = Membership(topic, judge)
            reached = np.argsort(-membership.extracts.likeness, kind="stable")[: int(2.5 * len(question.paths)) + 96]
            files = reached[
                np.unique(np.linspace(0, len(reached) - 1, SAMPLED.get(trial.name, 70)).astype(int))
            ].tolist()
            weight = SET_WEIGHTS.get(trial.name, 1) * len(reached) / len(files) * 20 / (len(question.paths) + 10)
            read = membership.signals(membership.extracts.of(files))
            for file, signals in zip(files, read, strict=True):
                # The labels do not say which of several topics a file is about.
                if not ((matches := judge.files[file].path in question.paths) and topics[1:]):
                    yield signals, matches, weight


def kind_examples(rows, view):
    judge = Judge(view, Budget())
    for kind in KINDS:
        files = [number for number, (_, _, _, either) in enumerate(rows) if kind not in either]
        yield from (
            (one, kind in rows[n][2], 1) for n, one in zip(files, kinds.signals(kind, files, judge), strict=True)
        )


def fit_all(on_topics, on_kinds):
    def weighed(keeps):
        return [
            (
                {key: one[key] for key in one if keeps(key)},
                matches,
                weight * (miss_weight(one) if matches else 1),
            )
            for one, matches, weight in on_topics
        ]

    return {
        # Beside a verdict, a long file's cosine only loses broad topics: a match report never says "sport".
        "ABOUT": fit(weighed(lambda key: key != "meaning_of_part")),
        "SIMILAR": fit(weighed(lambda key: not key.startswith("verdict"))),
        "OF_KIND": fit(on_kinds),
    }


def found(question, view):
    return explore(every(question), view, view.models, Budget())


def f1(listed, wanted):
    return 2 * len(listed & wanted) / (len(listed) + len(wanted))


def at_best_cut_off(ranked, wanted):
    hits = np.cumsum([path in wanted for path in ranked])
    return (2 * hits / (np.arange(1, len(hits) + 1) + len(wanted))).max(initial=0)


def row(trial, view):
    questions, started = trial.held_out, time.process_time()
    runs = [found(question.text, view) for question in questions]
    seconds = (time.process_time() - started) / len(runs)
    scores = [f1({quote.path for quote in run.evidence}, q.paths) for run, q in zip(runs, questions, strict=True)]
    keywords = baseline.Bm25(
        {file.path: " ".join(p.in_context for p in view.passages(file.id)) for file in view.files()}
    )
    with patch.object(baseline, "_DEPTH", len(trial.files)):
        plain = mean(at_best_cut_off(keywords.best(question.text), question.paths) for question in questions)
    figures = f"{100 * mean(scores):.0f} | {100 * min(scores):.0f} | {100 * plain:.0f} | {seconds:.1f}"
    return f"| {trial.name} | {len(trial.files):,} | {len(questions)} | {figures} |"


def kind_scores(rows, view):
    for kind in KINDS:
        listed = {quote.path for quote in found(f"Find every {kind}.", view).evidence}
        listed -= {path for path, _, _, either in rows if kind in either}
        if wanted := {path for path, _, own, _ in rows if kind in own}:
            yield kind, f1(listed, wanted)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reuters", type=Path, metavar="FOLDER")
    parser.add_argument("--news", type=Path, metavar="FOLDER")
    parser.add_argument("--fit", action="store_true")
    options = parser.parse_args()
    if options.fit and not options.reuters:
        parser.error("--fit needs --reuters")
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        views = ((trial, index.view_of(trial.files)) for trial in trials(options.reuters, options.news))
        rows = list(lists.mixed())[0 if options.fit else 1 :: 2]
        mixed = index.view_of({path: data for path, data, _, _ in rows})
        if options.fit:
            on_topics = [example for trial, view in views for example in topic_examples(trial, view)]
            save(fit_all(on_topics, list(kind_examples(rows, mixed))))
            return
        print("| Set | Files | Questions | Set F1 | Worst question | BM25 at its best cut-off | CPU s a question |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        on_nothing = []
        for trial, view in views:
            on_nothing += [len(found(question.text, view).evidence) for question in lists.absent(trial.name)[1]]
            if trial.held_out:
                print(row(trial, view), flush=True)
        print(f"\nFiles listed for each topic that no file has: {on_nothing}")
        print(f"F1 by kind, in {len(rows)} files:", *(f"{kind} {100 * f:.0f}" for kind, f in kind_scores(rows, mixed)))


if __name__ == "__main__":
    main()
