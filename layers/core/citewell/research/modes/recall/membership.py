"""Decides which files are about a topic, with no language model.

A first score joins meaning and keywords. The passages that lead by it then teach a linear classifier, which finds
other wordings and learns what sets them apart from the rest. The list ends at a gap in the scores, if there is one.
"""

from typing import NamedTuple

import numpy as np

from citewell.research.modes.recall.likeness import Likeness, Scores, standardized
from citewell.search.keywords import Mask, Rows
from citewell.search.view import View
from citewell.work.budget import Budget

_ROUNDS = 5
_LEADERS = 2
_FIRST_SCORE_WEIGHT = 0.8
# Shares of the way from the median score to the leaders'.
_TEACHES_FROM, _TEACHES_FULLY = 0.4, 0.5
_USUAL_CUT = 0.55
_GAP_REACH = 0.25
# Levels of `Likeness.evidence`.
_ANY_FROM = 0.42
_STRONG = 0.55
_FEW_FILES, _MANY_FILES = 40, 200
# Depths of a gap.
_GAP_FROM, _BROAD_GAP_FROM = 2, 1.45
# The share of a list that outscores everything else.
_APART_FROM = 0.9
# Correlations of being listed with closeness to the topic.
_BROAD_FIT_FROM, _BROAD_FIT_GAIN = 0.68, 0.12


class Verdicts(NamedTuple):
    """One entry for each file, likeliest first."""

    rows: Rows
    """The passage that shows most plainly what the file has on the topic."""
    scores: Scores
    """From 0 to 1."""
    matched: int
    """This many of the first files match."""
    hurried: bool


def judge(topic: str, view: View, budget: Budget) -> Verdicts:
    likeness = Likeness(topic, view, budget)
    files = view.file_of_row[view.rows]
    hurried = budget.remaining() <= 0
    learning = likeness.has_vectors and not hurried
    scores = _learned(likeness, budget) if learning else likeness.first
    best = _best_of_each(files, scores)
    cut = _cut(scores[best], likeness.first[best])
    if learning and len(best) >= _MANY_FILES and (broad := _as_broad_class(likeness, scores >= cut, budget)):
        scores, cut = broad
        best = _best_of_each(files, scores)

    plainest = _best_of_each(files, likeness.evidence - likeness.near_misses)
    matches = scores[best] >= cut
    strongest = likeness.evidence.max()
    if len(best) <= _FEW_FILES:
        # Among a few files, most may match, and then none stands out from the rest.
        matches |= likeness.evidence[plainest] >= max(_STRONG, _STRONG * strongest)
    matches &= ~likeness.near_misses[plainest] & (strongest >= _ANY_FROM and likeness.is_present)

    # A match that did not stand out moves up, so the scores are dealt again in the new order.
    order = np.lexsort((-scores[best], ~matches))
    falling = 1 / (1 + np.exp(np.sort(-scores[best]) / 2))
    return Verdicts(view.rows[plainest[order]], falling, int(matches.sum()), hurried)


def _learned(likeness: Likeness, budget: Budget) -> Scores:
    scores = likeness.first
    for _ in range(_ROUNDS):
        budget.check()
        examples = (_way_up(scores).clip(_TEACHES_FROM, _TEACHES_FULLY) - _TEACHES_FROM) * ~likeness.near_misses
        if examples.any():
            scores = standardized(likeness.learned_from(examples) + _FIRST_SCORE_WEIGHT * likeness.first)
    return scores


def _as_broad_class(likeness: Likeness, listed: Mask, budget: Budget) -> tuple[Scores, float] | None:
    """Few stories on sport say "sport", yet those few lead. So a large class is tried too.

    It wins when the short list has no edge of its own, and the class has one and fits the topic's meaning better.
    """
    if likeness.near_misses.any() or listed.all():
        return None
    learned = likeness.learned_from(listed.astype(np.float64))
    if np.mean(learned[listed] > learned[~listed].max()) >= _APART_FROM:
        return None
    scores = likeness.first
    for _ in range(_ROUNDS + 1):
        budget.check()
        order = np.argsort(-scores, kind="stable")
        examples = np.zeros(len(scores))
        examples[order[: _most_agreeing(likeness.meaning[order], lenience=0.45)]] = 1
        learned = likeness.learned_from(examples)
        scores = learned + _FIRST_SCORE_WEIGHT / 2 * likeness.first
    levels = np.linspace(np.median(learned), learned.max(), 101)
    depths = _gap_depths(learned, levels, width=0.15)
    if depths.max() < _BROAD_GAP_FROM:
        return None
    cut = float(levels[depths.argmax()])
    fit, listed_fit = (
        np.mean(standardized(members.astype(float)) * likeness.meaning) for members in (learned >= cut, listed)
    )
    return (learned, cut) if fit >= max(_BROAD_FIT_FROM, listed_fit + _BROAD_FIT_GAIN) else None


def _best_of_each(files: Rows, scores: Scores) -> Rows:
    """For each file in turn, the index of its highest score."""
    order = np.argsort(-scores, kind="stable")
    return order[np.unique(files[order], return_index=True)[1]]


def _cut(scores: Scores, first: Scores) -> float:
    """The lowest score that matches, given each file's score and its first score."""
    order = np.argsort(-scores, kind="stable")
    way_up = _way_up(scores[order])
    by_level = max(int(np.count_nonzero(way_up > _USUAL_CUT)), 1)
    last = int(np.sqrt(by_level * _most_agreeing(first[order], lenience=0.4))) - 1
    levels = np.linspace(0, 1, 101)
    depths = _gap_depths(way_up, levels, width=0.02) * (np.abs(levels - way_up[last]) <= _GAP_REACH)
    if depths.max() > _GAP_FROM:
        last = int(np.count_nonzero(way_up > levels[depths.argmax()])) - 1
    return float(scores[order[last]])


def _most_agreeing(values: Scores, lenience: float) -> int:
    """The length of the opening run whose mean stands out most, for its length. At 0.5 that is correlation."""
    lengths = np.arange(1, max(len(values) // 2, 1) + 1)
    means = np.cumsum(values - values.mean())[: len(lengths)] / lengths
    return int((means * (lengths / (len(values) + 1 - lengths)) ** lenience).argmax()) + 1


def _gap_depths(scores: Scores, levels: Scores, width: float) -> Scores:
    """How many times denser the scores are on both sides of each level than at it."""
    density = np.array([np.exp(-(((scores - level) / width) ** 2) / 2).sum() for level in levels]) + 2
    depths: Scores = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]) / density
    return depths


def _way_up(scores: Scores) -> Scores:
    """0 at the median score, and 1 at the leaders'."""
    median = float(np.median(scores))
    leaders = np.sort(scores)[-min(_LEADERS, 1 + len(scores) // 20) :]
    return (scores - median) / max(float(leaders.mean()) - median, 1e-9)
