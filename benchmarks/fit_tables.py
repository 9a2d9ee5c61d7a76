"""Fits CLAUSE and PARTIES in `fitted.json` on the tuning half of the agreements, in about three minutes.

python -m benchmarks.fit_tables

Fifty files give few examples of each signal, so the fit starts from the way that each ought to count.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.fit_weights import save
from citewell.models.catalog import Models
from citewell.research.modes import weights
from citewell.research.modes.table.reading import clauses, parties
from citewell.research.modes.table.reading.paper import Desk
from citewell.research.plans.columns import Column
from citewell.research.plans.senses import clause_of
from citewell.settings import Settings
from citewell.work.budget import Budget
from tests.quality.table_scores import agreements, normal
from tests.search.indexing import Index

CLAUSE = {"says": 3.5, "called": 3, "own": 1.5, "made": 2, "opening": 1.5, "letter_date": 3.5, "signed": 1.5}
CLAUSE |= {"other_document": -3, "other_end": -4, "from_its_start": 1, "after_an_event": -3.5}
CLAUSE |= {"notice_or_renewal": -4, "restricts": -2, "starts_otherwise": -4, "margin": 1, "bias": -3.5}
PARTIES = {"listed": 2, "alone": -0.5, "several": -1.5, "one_word": -1, "signed": 0.3, "bias": 0.2}
PRIOR_WEIGHT = 1


def fit(contests, prior):
    """Each contest is some (signals, is right), of which one wins or none does."""
    start = np.array(list(prior.values()), float)
    inputs = [np.array([[(own | {"bias": 1})[name] for name in prior] for own, _ in one], float) for one in contests]
    labels = [np.array([is_right for _, is_right in one], float) for one in contests]
    fitted = start.copy()
    for _ in range(1000):
        slope = PRIOR_WEIGHT * (start - fitted)
        for signals, right in zip(inputs, labels, strict=True):
            odds = np.exp(signals @ fitted)
            slope += (odds * right / max(odds @ right, 1e-12) - odds / (1 + odds.sum())) @ signals
        fitted += 0.02 * slope
    return dict(zip(prior, fitted.round(2).tolist(), strict=True))


def fitted_on(labelled, view):
    # The candidates are chosen by the weights too.
    weights.CLAUSE.update(CLAUSE)
    desk, values, lists = Desk(view, view.models, Budget()), [], []
    for path, expected in labelled.expected.items():
        paper = desk.open(path)
        for column in (Column(**column) for column in labelled.columns):
            clause, wanted = clause_of(column), {normal(column.type, one) for one in expected[column.name]}
            if clause == "parties":
                marks, signals = parties.found_in(paper)
                lists += [[(signals, {normal("list", paper.words(one)) for one in marks} == wanted)]] * bool(marks)
            elif clause != "law":
                best = {}
                found = (one for one in clauses.candidates(paper, column, clause) if one.value.value)
                for one in sorted(found, key=lambda one: weights.odds(CLAUSE, one.signals)):
                    best[normal(column.type, one.value.value)] = one.signals
                values += [[(signals, value in wanted) for value, signals in best.items()]] * bool(best)
    return {"CLAUSE": fit(values, CLAUSE), "PARTIES": fit(lists, PARTIES)}


def main():
    labelled = agreements("tuning")
    with tempfile.TemporaryDirectory() as folder:
        save(fitted_on(labelled, Index(Path(folder), Models(Settings())).view_of(labelled.files)))


if __name__ == "__main__":
    main()
