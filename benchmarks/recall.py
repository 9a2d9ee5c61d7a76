"""Set F1 of `recall` on sets that were not used to choose its method, beside BM25, printed as Markdown rows.

python -m benchmarks.recall [--news FOLDER]

BM25 ranks whole files by the question, and each list is cut where the labels say is best: no real cut-off does better.
FOLDER has a folder of text files for each topic, as the BBC News set of Greene and Cunningham (2006) does.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from citewell.evaluation import baseline
from citewell.models.catalog import Models
from citewell.research.modes.recall.explore import explore
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import causes, public_sets
from tests.quality.public_sets import Question
from tests.research.asking import every
from tests.search.indexing import Index
from tests.shared_data import ROOT

TOPICS = {"sports": "sport", "tech": "technology"}


def labelled(rows, questions):
    """Takes (label, text) for each file, and {question: label}."""
    files = {f"/{number}.md": text for number, (_, text) in enumerate(rows)}
    labels = [label for label, _ in rows]
    return files, [
        Question(text, {path for path, own in zip(files, labels, strict=True) if own == label})
        for text, label in questions.items()
    ]


def sets(news):
    for name in ("faults", "tickets"):
        questions = {text: kind for kind, (texts, *_) in causes.SETS[name][0].items() for text in texts}
        for seed, total in enumerate((300, 50)):
            yield f"Invented {name}", *labelled(list(causes.written(name, total, seed)), questions)
    if (ROOT / "osha-accidents").exists():
        yield "OSHA", public_sets.corpus("osha-accidents"), public_sets.questions("osha-accidents")[1::2]
    if news:
        articles = [(path.parent.name, path.read_text(errors="replace")) for path in sorted(news.glob("*/*"))]
        questions = {f"Find every article about {TOPICS.get(label, label)}.": label for label, _ in articles}
        for seed, (name, total, paragraphs) in enumerate((("News", 400, None), ("News, openings", 1000, 2))):
            sample = random.Random(seed).sample(articles, min(total, len(articles)))
            rows = [(label, "# " + "\n\n".join(text.split("\n\n")[:paragraphs])) for label, text in sample]
            yield name, *labelled(rows, questions)


def f1(listed, wanted):
    return 2 * len(listed & wanted) / (len(listed) + len(wanted))


def at_best_cut_off(ranked, wanted):
    hits = np.cumsum([path in wanted for path in ranked])
    return (2 * hits / (np.arange(1, len(hits) + 1) + len(wanted))).max(initial=0)


def row(name, files, questions, view):
    started = time.process_time()
    runs = [explore(every(question.text), view, view.models, Budget()) for question in questions]
    seconds = (time.process_time() - started) / len(runs)
    scores = [f1({quote.path for quote in run.evidence}, q.paths) for run, q in zip(runs, questions, strict=True)]
    keywords = baseline.Bm25(files)
    with patch.object(baseline, "LISTED", len(files)):
        plain = mean(at_best_cut_off(keywords.best(question.text), question.paths) for question in questions)
    figures = f"{100 * mean(scores):.0f} | {100 * min(scores):.0f} | {100 * plain:.0f} | {seconds:.1f}"
    return f"| {name} | {len(files):,} | {len(questions)} | {figures} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--news", type=Path, metavar="FOLDER")
    news = parser.parse_args().news
    print("| Set | Files | Questions | Set F1 | Worst question | BM25 at its best cut-off | CPU s a question |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        for name, files, questions in sets(news):
            print(row(name, files, questions, index.view_of(files)), flush=True)


if __name__ == "__main__":
    main()
