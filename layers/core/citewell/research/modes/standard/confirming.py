"""A second opinion on a doubtful answer: whether its sentence bears out the question with that answer.

The reader only asks which words would answer best. The classifier also notices that the sentence is about another
officer, another fee or another year.
"""

from collections.abc import Sequence

from citewell.research.modes import weights
from citewell.research.modes.standard.choosing import Answer
from citewell.research.modes.standard.reading import Candidate
from citewell.research.plans.plan import Plan
from citewell.search.focus import Focus
from citewell.search.targets import ABOUT_FROM
from citewell.work.budget import Budget

_CONFIRMED = 4
_MAX_ROW_CHARS = 300
# In logarithms of odds: how far behind the best an answer is still confirmed.
_WITHIN = 3
_BORNE_OUT_FROM, _LATER_WITHIN = 1.5, 5


def confirmed(answers: Sequence[Answer], plan: Plan, focus: Focus, budget: Budget) -> list[Answer]:
    """The same answers, best first, and the leading ones with what the classifier says of them."""
    leading = [one for one in answers[:_CONFIRMED] if one.odds >= answers[0].odds - _WITHIN and one.best.words]
    leading = [one for one in leading if one.choices[0].signals["fits"]] or leading
    pairs = [_text_and_claim(one.best, plan, focus) for one in leading]
    inferred = focus.view.models.classifier.infer(pairs, budget) if pairs else []
    judged = [one._replace(follows=weights.log_odds(own.follows)) for one, own in zip(leading, inferred, strict=True)]
    judged.sort(key=lambda one: -one.odds)
    ordered = [*judged, *(one for one in answers if not any(one is own for own in leading))]
    return _without_outdated(ordered, focus) if focus.is_about_now else ordered


def _without_outdated(answers: list[Answer], focus: Focus) -> list[Answer]:
    """When a later report gives an answer that is borne out, what only older ones say is no longer so."""
    ages = [min(focus.editions_after(choice.candidate.row) for choice in one.choices) for one in answers]
    borne_out = (
        age
        for one, age in zip(answers, ages, strict=True)
        if (one.follows or 0) >= _BORNE_OUT_FROM and one.odds >= answers[0].odds - _LATER_WITHIN
    )
    latest = min(borne_out, default=max(ages))
    return [one for one, age in zip(answers, ages, strict=True) if age <= latest]


def _text_and_claim(candidate: Candidate, plan: Plan, focus: Focus) -> tuple[str, str]:
    quote = candidate.quote
    # A cell's sentence has only one of its row's other cells.
    before = f"{quote.text}." if quote.has_row() and len(quote.text) <= _MAX_ROW_CHARS else candidate.before
    text = f"{quote.heading or quote.title or ''}. {before} {candidate.sentence}"
    question = focus.worded_for(candidate.row, focus.reworded(plan.asking), text)
    # A lease names its tenant at the top, and not beside the rent.
    known = (one for one in focus.targets if one.in_file(candidate.row) >= ABOUT_FROM and one.in_text(text) < 1)
    about = [one.specific.written for one in known if one.specific.written in question]
    return ". ".join([*about, text]), f"{question} {candidate.words}."
