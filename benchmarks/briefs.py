"""A brief's themes against known ones, and how its time and memory grow with the number of files.

python -m benchmarks.briefs quality [--half tuning]
python -m benchmarks.briefs scale [--files 10000]
"""

import argparse
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

import numpy as np

from citewell.models.catalog import Models
from citewell.research.modes.brief.grouping import average_link
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality import themes
from tests.research.asking import ask
from tests.search.indexing import Index

_CUTS = np.arange(-0.1, 0.9, 0.05).round(2).tolist()
_FILES_IN_A_SEGMENT = 1000
_QUESTIONS = ("What were the main causes of the incidents?", "What topics do these files cover?", "Give me a timeline.")


def quality(index, half):
    print("| Set | Brief | Themes found, and true | Plain clustering, at its best | One theme |\n|---|---|---|---|---|")
    for name in themes.SETS:
        scores, counts, plain = [], [], []
        for group in (groups := themes.groups(name, half)):
            view = index.view_of(group.files)
            found = [one.file_ids for one in ask(view, group.question, "brief").draft.headings if one.kind == "theme"]
            scores.append(themes.b_cubed(found, group.labels))
            counts.append(f"{len(found)}/{len(set(group.labels.values()))}")
            plain.append(_plain_clustering(view, group))
        best = max(mean(own[setting] for own in plain) for setting in plain[0])
        one = mean(themes.b_cubed([list(group.files)], group.labels) for group in groups)
        print(f"| {name} | {mean(scores):.1f} | {' '.join(counts)} | {best:.1f} | {one:.1f} |", flush=True)


def _plain_clustering(view, group):
    """Average-link clustering of whole files' vectors, centred or not, at each cut. The best is chosen afterwards."""
    rows, scores = view.rows_by_path(), {}
    paths, whole = np.array(list(rows)), np.array([view.vectors(np.array(own)).mean(axis=0) for own in rows.values()])
    for is_centred in (False, True):
        vectors = whole - is_centred * whole.mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        cosines = vectors @ vectors.T
        for cut in reversed(_CUTS):
            labels = average_link(cosines.copy(), cut, Budget())
            scores[is_centred, cut] = themes.b_cubed([paths[labels == one] for one in set(labels)], group.labels)
    return scores


def scale(index, files):
    dice, causes = random.Random(0), themes.causes("unseen")
    # A word of its own in each cause, so that no two are embedded as one.
    told = (f"{dice.choice(causes)[:-1]} (case {number})." for number in range(files))
    reports = [(f"{n:06}.md", themes.report("unseen", cause, n, dice)) for n, cause in enumerate(told)]
    step = min(_FILES_IN_A_SEGMENT, files // 10)
    segments = [index.write(index.prepared(dict(reports[at : at + step]))) for at in range(0, files, step)]
    budget = index.models.settings.budget_deep_seconds
    print("| Question | Files | Share of the budget | Peak MB | Time against a tenth as many |\n|---|---|---|---|---|")
    for question in _QUESTIONS:
        measured = []
        for some in (segments[: len(segments) // 10], segments):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                measured.append(process.submit(_timed, index.folder, some, question).result())
        (tenth, _), (seconds, peak) = measured
        print(f"| {question} | {files:,} | {seconds / budget:.1%} | {peak:.0f} | {seconds / tenth:.1f} |", flush=True)


def _timed(folder, segments, question):
    """In a process of its own, with the models loaded before the clock starts."""
    index = Index(folder, Models(Settings()))
    index.models.embedder.embed(["A test."], Budget())
    began = time.perf_counter()
    assert ask(index.view(*segments), question, "brief").draft.outcome == "answered"
    return time.perf_counter() - began, _peak_megabytes()


def _peak_megabytes():
    """On Linux, a new process inherits its parent's `ru_maxrss`."""
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["quality", "scale"])
    parser.add_argument("--half", choices=themes.HALVES, default="unseen")
    parser.add_argument("--files", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        if options.measure == "quality":
            quality(index, options.half)
        else:
            scale(index, options.files)


if __name__ == "__main__":
    main()
