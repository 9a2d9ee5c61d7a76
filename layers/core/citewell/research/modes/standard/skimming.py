"""Finds the stray sentences that answer. A long file states many a fact in a passage that is about something else."""

import math
from collections import Counter
from collections.abc import Iterator

from citewell.research.modes.standard.choosing import opening_of
from citewell.research.modes.standard.reading import as_put_to
from citewell.research.plans.plan import Plan
from citewell.search.focus import Focus
from citewell.search.ranking import Ranking
from citewell.search.synonyms import in_another_sense, said_otherwise
from citewell.text.legible import Legible
from citewell.text.sentences import sentence_spans
from citewell.text.words import terms
from citewell.work.budget import Budget

_PASSAGES, _OPENING_PASSAGES = 50, 15
_SENTENCES, _OF_ONE_SECTION = 20, 3
_SAME_FIT = 0.3
_MAX_CHARS = 400
# In the reranker's logits. A sentence has less to go wrong than a passage, so it scores higher.
_ALONE_COSTS = 1
_LACKING_COSTS = 8


def skimmed(plan: Plan, focus: Focus, ranking: Ranking, budget: Budget) -> dict[int, float]:
    """New logits for passages of long files. One gains by a sentence that fits, and loses when none has the words."""
    view, rows = focus.view, dict[tuple[str, str], int]()
    shares, sections = dict[int, float](), Counter[str | None]()
    for share, row, sentence in sorted(_sentences(plan, focus, ranking), key=lambda one: -one[0]):
        shares.setdefault(row, share)
        section = view.evidence(row).heading
        if share > 0 and sections[section] < _OF_ONE_SECTION and len(rows) < _SENTENCES:
            pair = focus.worded_for(row, focus.question, sentence), sentence
            sections[section] += pair not in rows
            rows.setdefault(pair, row)
    best, scored = max(shares.values(), default=0), shares.keys() & ranking.logits.keys()
    logits = {row: ranking.logits[row] - _LACKING_COSTS * (best - shares[row]) for row in sorted(scored)}
    for row, logit in zip(rows.values(), view.models.reranker.score_pairs(list(rows), budget).tolist(), strict=True):
        logits[row] = max(logits.get(row, -math.inf), logit - _ALONE_COSTS)
    return logits


def _sentences(plan: Plan, focus: Focus, ranking: Ranking) -> Iterator[tuple[float, int, str]]:
    """Each with its share of the question, and its passage. The latest edition comes first."""
    view, homes, weight = focus.view, focus.homes, focus.links.weight
    rows = [*ranking.logits, *ranking.among(view.mask_of(homes) if homes else None, _PASSAGES)]
    if homes:
        # A file opens by saying what its subject is.
        rows += ranking.among(view.mask_of(map(opening_of, homes)), _OPENING_PASSAGES)
    fit = max(map(focus.fit, rows), default=0)
    for row in sorted(dict.fromkeys(rows), key=focus.editions_after):
        if focus.fit(row) < fit - _SAME_FIT or not view.is_in_long_file(row):
            continue
        own = as_put_to(row, plan, focus)
        asked = own.terms.difference(focus.granted_at(row)).union(terms(plan.preposition))
        passage = view.evidence(row)
        legible = Legible(passage, view.table_rows(passage))
        for start, end in sentence_spans(legible.text):
            sentence = legible.text[start:end][:_MAX_CHARS]
            if legible.is_from_passage(end - 2):
                words = set(terms(sentence))
                has = asked & (words | said_otherwise(own.asking, words))
                share = weight(has - in_another_sense(has, sentence)) / weight(asked) if has else 0
                yield share - len(sentence) / _MAX_CHARS / 10 * bool(has), row, sentence
