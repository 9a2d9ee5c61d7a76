"""A summary that covers the whole of each file: it is cut into stretches, and each gives its most telling sentence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from citewell.research.answers.intent import INTENTS, sums_up
from citewell.research.answers.outline import Line, Part
from citewell.research.modes.brief.sentences import Sentence, sentences_of
from citewell.research.plans.plan import Sought
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.figures import figures_in
from citewell.text.words import key_terms
from citewell.work.budget import Budget

MOST_SUMMARISED = 30
_LINES_IN_ALL, _MOST_LINES = 60, 30
_PASSAGES_READ = 2000
_ON_THE_MATTER, _NEARLY = 6, 0.75
_FIGURE_WORTH, _FIRST_WORTH, _SUMMARY_WORTH, _SOUGHT_WORTH, _LEANING_COST = 0.4, 0.3, 0.4, 0.8, 0.4
_LEANS_BACK = re.compile(r"(?:it|its|this|that|these|those|they|such|however|also|but|and|he|she)\b|.*[:?]$", re.I)


def summarise(files: Sequence[range], matter: str, sought: Sought | None, view: View, budget: Budget) -> list[Part]:
    most = min(_LINES_IN_ALL // len(files), _MOST_LINES)
    parts = []
    for rows in files:
        passages = passages_on(matter, rows, view, budget)
        if matter and not any(set(key_terms(matter)).intersection(key_terms(one.in_context)) for one in passages):
            passages = passages_on("", rows, view, budget)
            note = f"Nothing on “{matter}” was found in {passages[0].path}, so the whole of it is summarised."
            parts.append(Part(kind="gap", note=note, rests_on=[passages[0].origin]))
        sentences = telling(passages, most, budget, sought)
        lines = [Line(quote=one.quote, label="" if one.is_field else one.label) for one in sentences]
        rows_in_tables = sum(frame.size for frame in view.frames(passages[0].origin)) if not lines else 0
        note = f"It has no prose, and {rows_in_tables:,} rows in tables. It opens:" if rows_in_tables else ""
        parts.append(Part(kind="summary", lines=lines or [Line(quote=excerpts(passages[0])[0])], note=note))
    return parts


def passages_on(matter: str, rows: range, view: View, budget: Budget) -> list[Evidence]:
    """In the file's order: all of it, or with a matter, the passages that have its words or are closest to it."""
    budget.check()
    passages = [view.evidence(row) for row in rows[:: -(-len(rows) // _PASSAGES_READ)]]
    if not matter or len(rows) == 1:
        return passages
    wanted, asked = set(key_terms(matter)), view.embed([matter], budget)
    fits = np.array([len(wanted.intersection(key_terms(one.in_context))) / max(len(wanted), 1) for one in passages]) / 3
    if asked is not None:
        fits += view.vectors(np.asarray(rows[:: -(-len(rows) // _PASSAGES_READ)])) @ asked[0]
    best = np.argsort(-fits, kind="stable")[: max(_ON_THE_MATTER, len(passages) // 10)]
    return [
        passages[number] for number in sorted(best.tolist()) if fits[number] >= min(fits.max(), _NEARLY * fits.max())
    ]


def telling(passages: Sequence[Evidence], most: int, budget: Budget, sought: Sought | None = None) -> list[Sentence]:
    """At most `most` sentences, in order, from the beginning to the end."""
    sentences = [one for one in sentences_of(passages) if one.is_prose]
    chosen = []
    for stretch in _stretches(sentences, most):
        budget.check()
        words = [set(key_terms(one.words)) for one in stretch]
        counts = Counter(term for own in words for term in own)
        counts.update(key_terms(f"{stretch[0].quote.title} {stretch[0].label}"))
        central = [sum(math.log(counts[term]) for term in own) / math.sqrt(len(own) + 5) for own in words]
        worths = [
            own / max(*central, 1e-6) / 2 + _worth(one, sought) for one, own in zip(stretch, central, strict=True)
        ]
        worths[0] += _FIRST_WORTH
        chosen.append(stretch[int(np.argmax(worths))])
    return chosen


def _worth(sentence: Sentence, sought: Sought | None) -> float:
    has_figure = bool(re.search(r"\d", sentence.words) and figures_in(sentence.words))
    worth = _FIGURE_WORTH * has_figure + _SUMMARY_WORTH * sums_up(sentence.quote)
    worth += _SOUGHT_WORTH * INTENTS[sought].fit(sentence.quote) if sought else 0
    return worth - _LEANING_COST * bool(_LEANS_BACK.match(sentence.words))


def _stretches(sentences: list[Sentence], most: int) -> list[list[Sentence]]:
    """Its sections. The shortest neighbours are joined while there are too many, and long ones halved while too few."""
    stretches = [list(own) for _, own in groupby(sentences, lambda one: one.label)]
    if len(stretches) > 4 * most:
        return [sentences[n * len(sentences) // most : (n + 1) * len(sentences) // most] for n in range(most)]
    while len(stretches) > most:
        at = min(range(len(stretches) - 1), key=lambda at: len(stretches[at]) + len(stretches[at + 1]))
        stretches[at : at + 2] = [stretches[at] + stretches[at + 1]]
    while 0 < len(stretches) < most and len(longest := max(stretches, key=len)) > 2:
        at = stretches.index(longest)
        stretches[at : at + 1] = [longest[: len(longest) // 2], longest[len(longest) // 2 :]]
    return stretches
