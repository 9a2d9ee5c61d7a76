"""Which of the reader's spans answers. A fact that several passages state counts for more than one that stands alone.

The reader points as readily at a region's figure as at the company's, or at the deputy as at the chief. So most of the
signals ask what the sentence has that the question lacks.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from citewell.research.answers.fitting import counted_by, fits
from citewell.research.modes import weights
from citewell.research.modes.standard.reading import LEGAL_FORMS, Candidate
from citewell.search.focus import Focus
from citewell.text.figures import Number, figures_in
from citewell.text.folding import plain
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms, terms

_WORD = re.compile(r"[^\W_]+(?:[.,]\d+)*|[^\w\s]")
_THE_WHOLE = re.compile(r"\b(?:we|our|the company|the registrant|total|consolidated|overall)\b", re.IGNORECASE)
_LESSER = frozenset(terms("deputy vice senior assistant associate former acting interim subsidiary"))
_A_PART = re.compile(r"(?:%|percent) of\b|\bof these\b|\bsegment\b|\bquarter\b|\bthree months\b", re.IGNORECASE)
_A_CHANGE = re.compile(
    r"\b(?:(?:in|de)creas\w+|chang\w+|r[io]se|f[ae]ll|gr[eo]w\w*|up|down|more|less)\b", re.IGNORECASE
)
_BY_SO_MUCH = re.compile(rf"{_A_CHANGE.pattern}(?: by| of)?(?: about| approximately)? \W?$", re.IGNORECASE)
_IN_PERCENT = re.compile(r"(?:%|percent(?:age)?) of\b", re.IGNORECASE)
_JOINS = frozenset({"of", "for", "in", ","})
_NEAR = 8
_USUAL_WORDS = 4
_OPENING_SHARE = 0.06
_DOUBTS = (
    "percentage",
    "a_change",
    "narrowed_after",
    "narrowed_before",
    "longer_name",
    "a_part",
    "lesser",
    "others_file",
    "acronym",
    "no_name",
)


class Choice(NamedTuple):
    candidate: Candidate
    signals: dict[str, float]
    odds: float
    """In logarithms, and only for comparing."""

    @property
    def doubts(self) -> float:
        """How many signs there are that it answers a slightly different question."""
        return sum(self.signals[name] for name in _DOUBTS)


class Answer(NamedTuple):
    """The candidates that say the same, best first, one for each passage."""

    choices: list[Choice]
    follows: float | None = None
    """The logarithm of the odds that its sentence bears it out, if the classifier was asked."""

    @property
    def best(self) -> Candidate:
        return self.choices[0].candidate

    @property
    def odds(self) -> float:
        """Passages are not independent witnesses, so each further one counts less."""
        best = self.choices[0].odds
        return best + math.log(sum(math.exp(one.odds - best) / place for place, one in enumerate(self.choices, 1)))


def pooled(choices: Sequence[Choice]) -> list[Answer]:
    """Best first."""
    answers: list[Answer] = []
    for choice in sorted(choices, key=lambda one: -one.odds):
        same = next((one for one in answers if says_the_same(one.best, choice.candidate)), None)
        if same is None:
            answers.append(Answer([choice]))
        elif all(choice.candidate.row != other.candidate.row for other in same.choices):
            same.choices.append(choice)
    return sorted(answers, key=lambda one: -one.odds)


def says_the_same(one: Candidate, other: Candidate) -> bool:
    if not (one.words and other.words):
        return False
    figures = [[figure[2] for figure in figures_in(words)] for words in (one.words, other.words)]
    if any(figures):
        return figures[0] == figures[1]
    shorter, longer = sorted((set(key_terms(plain(words))) for words in (one.words, other.words)), key=len)
    return bool(shorter) and shorter <= longer and 3 * len(shorter) >= len(longer)


def signals(candidate: Candidate, focus: Focus, score: float, relevance: float) -> dict[str, float]:
    """`score` is its passage's, and `relevance` the reranker's logit for its sentence."""
    plan, view, row = candidate.asked, focus.view, candidate.row
    margin, is_fact = max(candidate.margin, -15) / 10, plan.wants_a_value
    rows = view.file_rows_at(row)
    is_subject = any(target.is_subject_at(row) for target in focus.targets if not target.specific.period)
    names = [word for word in re.findall(r"[^\W\d_]{2,}", candidate.words) if word[0].isupper()]
    has_a_name = not all(map(view.models.reader.is_ordinary, names))
    counted = counted_by(candidate.words, candidate.sentence)
    is_under_percent = candidate.quote.has_row() and _IN_PERCENT.search(candidate.quote.in_context.partition("|")[0])
    is_percentage = "%" in candidate.words or bool(is_under_percent)
    units = {one.unit for one in figures_in(candidate.words) if isinstance(one, Number)}
    return {
        "margin": margin * is_fact,
        "open_margin": margin * (not is_fact),
        "score": weights.log_odds(score),
        "relevance": relevance / 10,
        "fits": fits(plan.type, candidate.words, candidate.sentence),
        "field": candidate.is_field and not is_subject,
        "one_of_many_fields": candidate.is_field and is_subject,
        "percentage": plan.type in ("number", "price") and is_percentage and "percent" not in plan.asking,
        "wordy": is_fact and math.log(max(len(candidate.words.split()) / _USUAL_WORDS, 1)),
        "repeats": len(plan.terms.intersection(key_terms(candidate.words))) / max(len(key_terms(candidate.words)), 1),
        "no_name": plan.type == "name" and not has_a_name,
        "a_name": is_fact and plan.type is None and has_a_name,
        "counts_it": plan.type == "number" and bool(counted & plan.terms),
        "acronym": candidate.words.isupper() and candidate.words.isalpha(),
        "opening": view.is_in_long_file(row) and row - rows.start < _OPENING_SHARE * len(rows),
        "of_the_whole": is_subject and bool(_THE_WHOLE.search(candidate.sentence)),
        "older_file": focus.has_later_home(row),
        "others_file": focus.has_closer_home(row),
        "half_a_name": plan.type == "name" and len(names) == len(candidate.words.split()) == 1 and is_subject,
        "money": plan.type == "price" and not units <= {None, "%"},
        **{name: value * is_fact for name, value in _qualifiers(candidate, focus, is_subject=is_subject).items()},
    }


def _qualifiers(candidate: Candidate, focus: Focus, *, is_subject: bool) -> dict[str, float]:
    """What narrows the sentence's claim, and is not in the question."""
    sentence, asked = candidate.sentence, candidate.asked.terms
    named = set(key_terms(" ".join(target.specific.written for target in focus.targets)))
    known = asked | named | set(key_terms(f"{candidate.words} {candidate.asked.asking}")) | LEGAL_FORMS
    words = list(_WORD.finditer(sentence))
    stems = ["".join(key_terms(word[0])) for word in words]
    at = sum(word.end() <= candidate.at for word in words)

    def is_new(index: int) -> bool:
        return 0 <= index < len(words) and stems[index].isalpha() and stems[index] not in known

    def is_new_name(index: int) -> bool:
        return is_new(index) and words[index][0][0].isupper()

    matched = [index for index, stem in enumerate(stems) if stem in asked - named]
    length = len(_WORD.findall(candidate.words))
    gap = min((max(at - index, index - at - length + 1) for index in matched), default=3 * _NEAR)
    near = [index for index in matched if max(at - index, index - at - length + 1) <= gap + 2]
    narrowed = any(
        is_new_name(index + 1) or (is_new_name(index + 2) and words[index + 1][0] in _JOINS) for index in near
    )
    before = " ".join(word[0] for word in words[max(at - 2 * _NEAR, 0) : at])
    others = [name for name in mentions_in(f"so {before}") if not known.issuperset(key_terms(name))]
    # A row's label may be in another sentence than its cell.
    own = [word[0] for word in _WORD.finditer(candidate.quote.text if candidate.quote.has_row() else sentence)]
    longer = (
        after
        for word, after in pairwise(own)
        if named.intersection(terms(word)) and after.istitle() and not known.issuperset(key_terms(after))
    )
    around = " ".join(word[0] for word in words[max(at - _NEAR // 2, 0) : at + length + _NEAR])
    pairs = {pair for pair in pairwise(key_terms(candidate.asked.asking)) if asked.issuperset(pair)}
    pairs = {pair for pair in pairs if named.isdisjoint(pair)}
    return {
        "covers": len(asked.intersection(stems) - named) / max(len(asked - named), 1),
        "phrase": len(pairs.intersection(pairwise(filter(None, stems)))) / max(len(pairs), 1),
        "distance": math.log(max(gap, 1)) / 2,
        "narrowed_after": is_subject and narrowed,
        "narrowed_before": is_subject and any(is_new_name(index - 1) and index > 1 for index in near),
        "longer_name": is_subject and any(longer),
        "other_names": is_subject * min(len(others), 3) / 2,
        "a_part": is_subject and bool(_A_PART.search(sentence)) and not _A_PART.search(candidate.asked.asking),
        "a_change": bool(_BY_SO_MUCH.search(sentence, 0, candidate.at))
        and not _A_CHANGE.search(candidate.asked.asking),
        "lesser": bool(_LESSER.intersection(terms(around)) - known),
    }
