"""Finds the sentences that answer where the question or the file is not in English, which is all the reader knows.

The multilingual embedder and the question's words pick out pairs of sentences, and the multilingual reranker reads
those. The answer is a quote, with no short answer.
"""

import math
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from citewell.research.answers.findings import Statement, Verdict
from citewell.research.modes import weights
from citewell.research.modes.standard.study import Study
from citewell.research.plans.plan import Plan
from citewell.search.focus import Focus
from citewell.search.ranking import Hits, best_first, top_rows
from citewell.search.standing.standings import Standings
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.folding import plain
from citewell.text.forms import form_of, forms_in, splits, without_small_words
from citewell.text.language import ENGLISH, is_english, language_of
from citewell.text.sentences import Span, sentence_spans
from citewell.text.words import key_terms, terms, with_parts
from citewell.work.budget import Budget

_PASSAGES, _CLOSEST, _CLOSE_FROM = 8, 2, 0.2
_READ = 6
# In the reranker's logits.
_PRIOR_WORTH, _TARGET_WORTH, _RIVAL_WITHIN = 3, 2, 1.5
_CONVINCED_FROM = 2
_MAX_RIVALS = 2
# An estimate: the questions that the weights are fitted on are too long to show it.
_OF_ANOTHER_KIND = 0.4
_QUOTE_CHARS = 700
_WHOLE_BLOCKS = 2000
# An ordinal ("am 31. März") or an abbreviation ("z. B.", "г.") ends no sentence.
_GOES_ON = re.compile(r"(?<![\w.,])(?:\d{1,2}|[^\W\d_]{1,2})\.$")
_WORD = re.compile(r"[^\W_]+")
_UNSPACED_FROM = "\u2e80"


class Window(NamedTuple):
    row: int
    quote: Evidence
    sentences: tuple[str, ...]
    shared: float = 0
    """How much of the question's wording it has."""
    prior: float = 0
    logit: float = 0
    score: float = 0


def foreign_hits(study: Study) -> Hits:
    """The passages that the reader cannot be given, with their first scores: all, unless the question is English."""
    view, ranking, hits = study.focus.view, study.focus.ranking, study.first_hits
    is_english_asked = study.plan.language == ENGLISH
    # An English file may have a part in another language.
    rows = [row for row in islice(hits, 1) if not (is_english_asked and is_english(view.evidence(row).text))]
    if view.foreign_languages or not is_english_asked:
        foreign = view.foreign_rows()
        for side in [foreign] if is_english_asked else [foreign, ~foreign]:
            rows += islice((row for row in hits if side[row]), _PASSAGES)
            # Keywords favour the question's own language.
            cosines = np.where(side & (ranking.cosines >= _CLOSE_FROM), ranking.cosines, np.nan)
            rows += top_rows(cosines, _PASSAGES if is_english_asked and not rows else _CLOSEST).tolist()
    return {row: hits.get(row, ranking.first_score(row)) for row in rows}


class Lookup:
    """Of one question, in some passages with their first scores. Raises `Unavailable` without the two models."""

    def __init__(self, plan: Plan, focus: Focus, hits: Hits, budget: Budget) -> None:
        self._plan, self._focus, self._hits, self._budget = plan, focus, hits, budget
        self._view, self._models = focus.view, focus.view.models
        self._question = focus.context.before(plan.question)

    def conclude(self) -> tuple[Verdict, Hits]:
        """With the hits in their final order: the passage that answers comes first."""
        best, signals = self.windows[0], self.signals
        answered = weights.chance(weights.ANSWERED_ACROSS if self.is_across else weights.ANSWERED_WITHIN, signals)
        answered = min(answered, _OF_ANOTHER_KIND) if self._is_of_another_kind else answered
        close = [one for one in self.windows if one.score >= best.score - _RIVAL_WITHIN]
        firsts = list({one.quote.origin: one for one in reversed(close)}.values())
        standings = Standings(self._view, self._plan.as_of, self._budget)
        marked = [one._replace(quote=standings.mark(self._widened(one, close), searches=False)) for one in firsts]
        best, *rivals = sorted(marked, key=lambda one: (one.quote.is_out_of_force, -one.score))
        # Of files that answer as well as each other, any may be the one that is meant.
        equals = 1 + sum(not one.quote.is_out_of_force for one in rivals)
        verdict = Verdict(
            answered=answered,
            right=answered * weights.chance(weights.QUOTED_FOREIGN, signals) / math.sqrt(equals),
            lead=Statement(quote=best.quote),
            further=[one.quote for one in rivals[:_MAX_RIVALS]],
        )
        scores = {row: score / 10 for row, score in self._hits.items()}
        scores |= {one.row: max(math.exp((one.score - best.score) / 5), 0.11) for one in reversed(self.windows)}
        scores[best.row] = max(scores.values()) + 1e-4
        return verdict, best_first(list(scores), list(scores.values()))

    @property
    def needs_many_rows(self) -> bool:
        """The best is a row of a table, and another row has as much of the question: it may ask for their sum."""
        best = self.windows[0]
        rows = (one for one in self._all if one.quote.origin == best.quote.origin and one.quote.has_row())
        return best.quote.has_row() and sum(one.shared >= best.shared for one in rows) > 1

    @cached_property
    def windows(self) -> list[Window]:
        """Those that were read, best first."""
        likeliest = sorted(self._all, key=lambda one: -one.prior)[:_READ]
        texts = [one.quote.in_context for one in likeliest]
        logits = self._models.multilingual_reranker.score(self._question, texts, self._budget).tolist()
        read = [
            one._replace(logit=logit, score=logit + _PRIOR_WORTH * one.prior + _TARGET_WORTH * self._focus.fit(one.row))
            for one, logit in zip(likeliest, logits, strict=True)
        ]
        return sorted(read, key=lambda one: -one.score)

    @cached_property
    def _all(self) -> list[Window]:
        view = self._view
        found = [window for row in self._hits for window in _windows(row, view.evidence(row))]
        texts = list(dict.fromkeys(sentence for window in found for sentence in window.sentences))
        asked, *vectors = self._models.multilingual_embedder.embed([self._question, *texts], self._budget)
        cosines = {text: float(vector @ asked) for text, vector in zip(texts, vectors, strict=True)}
        for at, window in enumerate(found):
            own = [cosines[text] for text in window.sentences]
            shared = self._share(window.quote.in_context, view.language_at(window.row))
            prior = max(own) * 0.75 + min(own) * 0.25 + shared + self._hits[window.row] / 2
            found[at] = window._replace(shared=shared, prior=prior)
        return found

    def _widened(self, best: Window, close: Sequence[Window]) -> Evidence:
        """With the sentence before or after, where that pair is nearly as good."""
        passage, quote = self._view.evidence(best.row), best.quote
        for other in (one.quote for one in close if one.row == best.row and one.quote.overlaps(best.quote)):
            start, end = min(quote.start, other.start), max(quote.end, other.end)
            quote = passage.narrow(start - passage.start, end - passage.start) if end - start <= _QUOTE_CHARS else quote
        return quote

    @cached_property
    def is_across(self) -> bool:
        """The question and the best passage are in different languages, so their words say little."""
        return self._plan.language != language_of(self._view.evidence(self.windows[0].row).text)

    @cached_property
    def signals(self) -> dict[str, float]:
        best, view = self.windows[0], self._view
        passage, language = view.evidence(best.row), view.language_at(best.row)
        apart = [one for one in self.windows if one.row != best.row]
        missing = self._missing(passage.in_context, language)
        total = max(sum(self._words.values()), 1e-9)
        return {
            "quote": best.logit / 5,
            "stands_out": min(best.logit - max((one.logit for one in apart), default=best.logit - 5), 8) / 5,
            "in_quote": best.shared,
            "in_passage": 1 - sum(missing.values()) / total,
            "missing": min(sum(missing.values()), 3),
            "unknown": sum(weight for word, weight in missing.items() if not any(map(view.has, terms(word)))) / total,
            "name_absent": self._name_absent(passage),
            "figure_absent": any(word.isdecimal() for word in missing),
        }

    @property
    def _is_of_another_kind(self) -> bool:
        """Half of what is asked is in the passage only as its sibling, and the reranker is not convinced either."""
        best = self.windows[0]
        text, language = self._view.evidence(best.row).in_context, self._view.language_at(best.row)
        siblings = [word for word in self._missing(text, language) if _has_another_kind(text, word, language)]
        return best.logit < _CONVINCED_FROM and 2 * len(siblings) >= max(len(self._words), 1)

    @cached_property
    def _words(self) -> dict[str, float]:
        """Those of the question that carry meaning, and how telling each is."""
        words = []
        for word in _WORD.findall(without_small_words(self._plan.question, self._plan.language)):
            words += [word] if max(word) < _UNSPACED_FROM else [term for term in terms(word) if len(term) > 1]
        return {word: min(self._focus.links.weight(key_terms(word)), 1) for word in words if key_terms(word)}

    def _missing(self, text: str, language: str) -> dict[str, float]:
        has, forms = set(terms(with_parts(text))), forms_in(text, language)

        def is_there(word: str) -> bool:
            ways = [(form_of(word, language),), *splits(word, language)] if forms else []
            return has.issuperset(terms(word)) or any(map(forms.issuperset, ways))

        return {word: weight for word, weight in self._words.items() if not is_there(word)}

    def _share(self, text: str, language: str) -> float:
        return 1 - sum(self._missing(text, language).values()) / max(sum(self._words.values()), 1e-9)

    def _name_absent(self, passage: Evidence) -> float:
        """The share of the question's names that the passage lacks, however its script spells them."""
        names = [one.written for one in self._plan.scope.specifics if one.kind == "name"]
        if not names or max(passage.text) >= _UNSPACED_FROM:
            return 0
        written = plain(anyascii(f"{passage.in_context} {passage.path}")).split()
        lacking = [not any(get_close_matches(w, written, 1, 0.7) for w in plain(name).split()) for name in names]
        return sum(lacking) / len(lacking)


def _has_another_kind(text: str, compound: str, language: str) -> bool:
    """Whether it has the last part and not the first, as a text on hotel costs has of "meal costs"."""
    if max(compound) >= _UNSPACED_FROM:
        return compound[-1] in text and compound[0] not in text
    forms = forms_in(text, language)
    return any(last in forms and first not in forms for first, last in splits(compound, language))


def _windows(row: int, passage: Evidence) -> Iterator[Window]:
    """Each table row, and each two sentences in a row."""
    for block in excerpts(passage, _WHOLE_BLOCKS):
        spans = [(0, len(block.text))] if block.has_row() else _sentences(block.text)
        pairs = [pair for pair in pairwise(spans) if pair[1][1] - pair[0][0] <= _QUOTE_CHARS]
        paired = {span for pair in pairs for span in pair}
        for own in [*pairs, *((span,) for span in spans if span not in paired)]:
            yield Window(row, block.narrow(own[0][0], own[-1][1]), tuple(block.text[slice(*span)] for span in own))


def _sentences(text: str) -> list[Span]:
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        goes_on = spans and (text[start].islower() or _GOES_ON.search(text, *spans[-1]))
        spans.append((spans.pop()[0] if goes_on and end - spans[-1][0] <= _QUOTE_CHARS else start, end))
    return spans
