"""Whether a question goes on with the subject before it, judged with no language model."""

import math
from itertools import islice

import numpy as np

from citewell.research.modes import weights
from citewell.research.modes.following.thread import Thread, is_bare, specifics_of
from citewell.research.modes.following.wording import has_opener, refers_back
from citewell.search.links import Links
from citewell.search.ranking import Ranking
from citewell.search.targets import target_of
from citewell.search.view import View
from citewell.text.words import key_terms
from citewell.work.budget import Budget

# `python -m benchmarks.follow_ups --fit` prints these.
FOLLOWS = {
    "refers": 1.98,
    "opener": 0.28,
    "bare": 1.68,
    "words": -1.3,
    "stands_alone": 0.69,
    "better_elsewhere": -0.66,
    "many_alike": 1.92,
    "alike": 2.38,
    "new_name": -0.54,
    "name_elsewhere": -1.42,
    "bias": -1.71,
}

_NEAR_PASSAGES = 3
_RIVALS_FROM, _MAX_RIVALS = 0.75, 16


def signals(question: str, subject: str, files: list[range], view: View, budget: Budget) -> dict[str, float]:
    """A new subject is found better far from the old one than near it: in `files`, or where its words lead."""
    own, earlier = Ranking(view, question, budget), Ranking(view, subject, budget)
    near = np.zeros(len(own.cosines), np.bool_)
    for rows in files or map(view.file_rows_at, islice(earlier.hits, _NEAR_PASSAGES)):
        near[rows.start : rows.stop] = True
    nearby = own.among(near, _NEAR_PASSAGES)
    best, best_nearby = max(own.hits.values(), default=0), max(map(own.first_score, nearby), default=0)
    links, said = Links(view), set(key_terms(subject))
    new = [target_of(one, links) for one in specifics_of(question) if not said.issuperset(key_terms(one.written))]
    vectors = view.embed([question, subject], budget)
    rivals = {view.file_of_row[row] for row, score in own.hits.items() if score >= _RIVALS_FROM * best}
    return {
        "refers": refers_back(question),
        "opener": has_opener(question),
        "bare": is_bare(question),
        "words": min(len(key_terms(question)), 8) / 4,
        "stands_alone": best,
        "better_elsewhere": 4 * (best - best_nearby),
        "many_alike": math.log(min(len(rivals), _MAX_RIVALS) or 1),
        "alike": 2 * float(vectors[0] @ vectors[1]) if vectors is not None else 0,
        "new_name": bool(new),
        "name_elsewhere": any(all(target.fit(row) < 0.25 for row in nearby) for target in new),
    }


def follows(question: str, thread: Thread, view: View, budget: Budget) -> bool:
    if not view.size:
        return False
    return weights.odds(FOLLOWS, signals(question, thread.subject, thread.files_in(view), view, budget)) >= 0
