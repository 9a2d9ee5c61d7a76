"""Whether a question goes on with the subject before it, judged with no language model."""

import math
from itertools import islice

from citewell.research.modes import weights
from citewell.research.plans.plan import Plan
from citewell.search.links import Links
from citewell.search.ranking import Ranking
from citewell.search.targets import target_of
from citewell.search.view import View
from citewell.text.words import key_terms
from citewell.work.budget import Budget

_NEAR_PASSAGES = 3
_RIVALS_FROM, _MAX_RIVALS = 0.75, 16


def signals(plan: Plan, files: list[range], view: View, budget: Budget) -> dict[str, float]:
    """A new subject is found better far from the old one than near it: in `files`, or where its words lead."""
    assert plan.earlier
    question, subject = plan.question, plan.earlier.subject
    own, earlier = Ranking(view, question, budget), Ranking(view, subject, budget)
    near = view.mask_of(files or map(view.file_rows_at, islice(earlier.hits, _NEAR_PASSAGES)))
    nearby = own.among(near, _NEAR_PASSAGES)
    best, best_nearby = max(own.hits.values(), default=0), max(map(own.first_score, nearby), default=0)
    links, said = Links(view), set(key_terms(subject))
    new = [target_of(one, links) for one in plan.scope.specifics if not said.issuperset(key_terms(one.written))]
    vectors = view.embed([question, subject], budget)
    rivals = {view.file_of_row[row] for row, score in own.hits.items() if score >= _RIVALS_FROM * best}
    return {
        "refers": plan.earlier.refers_back,
        "opener": plan.earlier.has_opener,
        "bare": plan.earlier.is_bare,
        "words": min(len(key_terms(question)), 8) / 4,
        "stands_alone": best,
        "better_elsewhere": 4 * (best - best_nearby),
        "many_alike": math.log(min(len(rivals), _MAX_RIVALS) or 1),
        "alike": 0 if vectors is None else 2 * float(vectors[0] @ vectors[1] / max(vectors[0] @ vectors[0], 1)),
        "new_name": bool(new),
        "name_elsewhere": any(all(target.fit(row) < 0.25 for row in nearby) for target in new),
    }


def follows(plan: Plan, files: list[range], view: View, budget: Budget) -> bool:
    return bool(view.size) and weights.odds(weights.FOLLOWS, signals(plan, files, view, budget)) >= 0
