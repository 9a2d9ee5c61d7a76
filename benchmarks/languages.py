"""Answers outside English.

python -m benchmarks.languages           measures the held-out half
python -m benchmarks.languages 100       the same, with all near misses and that many other questions
python -m benchmarks.languages fit       fits the weights that `standard/foreign.py` uses, on the other half
python -m benchmarks.languages bridge    fits `models/bridge.npy`, on English text
"""

import random
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.fit_weights import NEAR_MISS_WEIGHT, fit, save
from citewell.evaluation.calibration import calibration_error, reliability
from citewell.models import bridge
from citewell.models.catalog import Models
from citewell.research.modes import weights
from citewell.research.modes.standard.foreign import Lookup, foreign_hits
from citewell.research.modes.standard.study import Study
from citewell.research.plans.planner import make_plan
from citewell.search.focus import Focus
from citewell.settings import Settings
from citewell.text.sentences import sentence_spans
from citewell.work.budget import Budget
from tests.quality import labelled, languages, public_sets
from tests.research.asking import ask
from tests.search.indexing import Index

BRIDGE_TEXTS_OF_EACH = 1200
RIDGE = 0.3
WORDINGS = ("query", "english")
FITTED_QUESTIONS, FITTED_NEAR_MISSES = 80, 36


def english_texts():
    """Questions and short sentences of many kinds. None is from the articles that `languages` asks about."""
    yield [question.query for name, question in labelled.fitted_on() if name != "near-misses"]
    yield [question.text for name in ("hotpotqa", "2wiki") for question in public_sets.questions(name)]
    corpora = [public_sets.corpus(name) for name in ("hotpotqa", "2wiki", "conversations", "osha-accidents")]
    for files in [*corpora, public_sets.incident_reports(), labelled.files_of("agreements")]:
        texts = (text if isinstance(text, str) else text.decode(errors="ignore") for text in files.values())
        sentences = {text[start:end] for text in texts for start, end in sentence_spans(text) if 25 < end - start < 130}
        yield random.Random(0).sample(sorted(sentences), min(BRIDGE_TEXTS_OF_EACH, len(sentences)))


def fit_bridge(models):
    texts = [text for some in english_texts() for text in some]
    theirs, ours = (one.embed(texts, Budget()) for one in (models.multilingual_embedder, models.english_embedder))
    matrix = np.linalg.solve(theirs.T @ theirs + RIDGE * np.eye(theirs.shape[1]), theirs.T @ ours)
    np.save(bridge.FILE, matrix.astype(np.float16))
    print(f"Fitted on {len(texts):,} texts.")


def examples(views):
    answered, quoted = {False: [], True: []}, []
    for (language, view), wording in product(views.items(), WORDINGS):
        for row in fitted_on(language):
            plan = make_plan(row[wording])
            study = Study(plan, Focus(view, plan.wording, Budget()), view.models, Budget())
            if not (hits := foreign_hits(study)):
                continue
            lookup, has_answer = Lookup(plan, study.focus, hits, Budget()), bool(row["answers"])
            answered[lookup.is_across].append((lookup.signals, has_answer, 1 if has_answer else NEAR_MISS_WEIGHT))
            if has_answer:
                quoted.append((lookup.signals, languages.has_answer(lookup.conclude()[0].lead.quote, row), 1))
    return {"ANSWERED_WITHIN": answered[False], "ANSWERED_ACROSS": answered[True], "QUOTED_FOREIGN": quoted}


def fit_all(views):
    """Each keeps the signals that it has now."""
    return {
        name: fit(
            [({key: all_[key] for key in getattr(weights, name) if key != "bias"}, *rest) for all_, *rest in rows]
        )
        for name, rows in examples(views).items()
    }


def fitted_on(language):
    """The languages share their questions, so each takes another stretch of them."""
    rows = sorted(languages.questions(language, held_out=False), key=lambda row: row["id"][::-1])
    answerable, start = [row for row in rows if row["answers"]] * 2, 60 * (languages.LANGUAGES.index(language) + 1)
    return [*answerable[start:][:FITTED_QUESTIONS], *[row for row in rows if not row["answers"]][-FITTED_NEAR_MISSES:]]


def sampled(language, most):
    """Of the held-out half: every near miss, and up to that many other questions."""
    rows = languages.questions(language, held_out=True)
    return [*[row for row in rows if row["answers"]][:most], *(row for row in rows if not row["answers"])]


def measure(label, view, rows, wording):
    """Prints one line, and gives each confidence with whether its answer was right."""
    replies = [(row, ask(view, row[wording], "auto")) for row in rows]
    right = [bool(one.cited) and languages.has_answer(one.cited[0], row) for row, one in replies if row["answers"]]
    declined = [not one.cited for row, one in replies if not row["answers"]]
    shares = (f"{np.mean(marks):4.0%} of {len(marks)}" for marks in (right, declined))
    print("{:24} first quote {}, near misses declined {}".format(label, *shares), flush=True)
    return [
        (one.draft.confidence, languages.has_answer(one.cited[0], row) if one.cited else not row["answers"])
        for row, one in replies
        if one.draft.confidence is not None
    ]


def measure_all(views, english, most):
    judged = []
    for wording, (language, view) in product(WORDINGS, views.items()):
        label = f"{language}, asked in {'English' if wording == 'english' else language}"
        judged += measure(label, view, sampled(language, most), wording)
    print(f"Calibration error: {calibration_error(reliability(judged)):.3f}")
    originals = {row["id"]: row for row in languages.questions("en", held_out=True)}
    for language in views:
        rows = [row for row in sampled(language, most) if row["id"] in originals]
        measure(
            f"English, asked in {language}",
            english,
            [originals[row["id"]] | {"own": row["query"]} for row in rows],
            "own",
        )


def main(task="1000"):
    if task not in ("fit", "bridge") and not task.isdecimal():
        sys.exit(__doc__)
    models = Models(Settings())
    if task == "bridge":
        return fit_bridge(models)
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), models)
        views = {language: index.view_of(languages.files_of(language)) for language in languages.LANGUAGES}
        if task == "fit":
            return save(fit_all(views))
        return measure_all(views, index.view_of(languages.files_of("en")), int(task))


if __name__ == "__main__":
    main(*sys.argv[1:2])
