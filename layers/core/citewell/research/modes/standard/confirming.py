"""A second opinion on a doubtful answer: whether its sentence bears out the question with that answer.

The reader only asks which words would answer best. The classifier also notices that the sentence is about another
officer, another fee or another year.
"""

from collections.abc import Sequence

from citewell.models.catalog import Models
from citewell.research.modes import weights
from citewell.research.modes.standard.choosing import Answer
from citewell.work.budget import Budget

_CONFIRMED = 3
# In logarithms of odds: how far behind the best an answer is still confirmed, and what the second opinion counts for.
_WITHIN, _WEIGHT = 3, 0.3


def confirmed(answers: Sequence[Answer], models: Models, budget: Budget) -> list[Answer]:
    """The same answers, best first, and the leading ones with what the classifier says of them."""
    leading = [one for one in answers[:_CONFIRMED] if one.odds >= answers[0].odds - _WITHIN and one.best.words]
    pairs = [
        (
            f"{best.quote.heading or best.quote.title or ''}. {best.before} {best.sentence}",
            f"{best.asked.asking} {best.words}.",
        )
        for best in (one.best for one in leading)
    ]
    inferred = models.classifier.infer(pairs, budget) if pairs else []
    judged = [one._replace(follows=weights.log_odds(own.follows)) for one, own in zip(leading, inferred, strict=True)]
    judged.sort(key=lambda one: -one.odds - _WEIGHT * (one.follows or 0))
    return [*judged, *(one for one in answers if not any(one is own for own in leading))]
