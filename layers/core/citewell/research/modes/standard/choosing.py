"""Which of the reader's spans answers. A fact that several passages state counts for more than a lone one."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from citewell.research.answers.fitting import counted_by, fits
from citewell.research.modes import weights
from citewell.research.modes.standard import qualifiers
from citewell.research.modes.standard.reading import Candidate
from citewell.search.focus import Focus
from citewell.text.figures import Number, figures_in
from citewell.text.folding import plain
from citewell.text.words import key_terms

_IN_PERCENT = re.compile(r"(?:%|percent(?:age)?) of\b", re.IGNORECASE)
_USUAL_WORDS = 4
_OPENING_SHARE = 0.06
_COVER_PASSAGES = 3
_SECOND_OPINION = 0.45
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
    "outdated",
    "formerly",
    "contents",
    "anothers_row",
    "lacks_a_name",
)


class Choice(NamedTuple):
    candidate: Candidate
    signals: dict[str, float]
    odds: float
    """In logarithms, and only for comparing."""

    @property
    def doubts(self) -> float:
        """How many signs there are that it answers a slightly different question."""
        return sum(self.signals[name] for name in _DOUBTS) + 2 * (self.signals["preposition"] < 0)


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
        shares = (math.exp(one.odds - best) / place for place, one in enumerate(self.choices, 1))
        return best + math.log(sum(shares)) + _SECOND_OPINION * (self.follows or 0)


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
    ours, theirs = _figures(one), _figures(other)
    if ours or theirs:
        return ours == theirs
    shorter, longer = sorted((set(key_terms(plain(words))) for words in (one.words, other.words)), key=len)
    return bool(shorter) and shorter <= longer and 3 * len(shorter) >= len(longer)


def differ(one: Candidate, other: Candidate) -> bool:
    """Neither is a longer or a shorter form of the other."""
    if (ours := _figures(one)) and (theirs := _figures(other)):
        return set(ours).isdisjoint(theirs)
    return set(plain(one.words).split()).isdisjoint(plain(other.words).split())


def _figures(candidate: Candidate) -> list[object]:
    return [figure[2] for figure in figures_in(candidate.words)]


def opening_of(file: range) -> range:
    return file[: math.ceil(_OPENING_SHARE * len(file))]


def signals(candidate: Candidate, focus: Focus, score: float, relevance: float) -> dict[str, float]:
    """`score` is its passage's, and `relevance` the reranker's logit for its sentence."""
    plan, view, row = candidate.asked, focus.view, candidate.row
    margin, is_fact = max(candidate.margin, -15) / 10, plan.wants_a_value
    is_subject = any(target.is_subject_at(row) for target in focus.targets if not target.specific.period)
    names = [word for word in re.findall(r"[^\W\d_]{2,}", candidate.words) if word[0].isupper()]
    has_a_name = not all(map(view.models.reader.is_ordinary, names))
    # In 'our chief operating decision maker ("CODM")' the capitals are no name.
    has_a_name &= not re.search(rf"(?: [a-z]+){{2}} \(\W?{re.escape(candidate.words)}\W?\)", candidate.sentence)
    counted = counted_by(candidate.words, candidate.sentence)
    is_under_percent = candidate.quote.has_row() and _IN_PERCENT.search(candidate.quote.in_context.partition("|")[0])
    is_percentage = "%" in candidate.words or bool(is_under_percent)
    units = {one.unit for one in figures_in(candidate.words) if isinstance(one, Number)}
    said = f"{candidate.quote.heading or ''} {candidate.before} {candidate.sentence}"
    others = [one for one in focus.names if one.specific.is_firm and not one.is_subject_at(row)]
    file, is_long = view.file_rows_at(row), view.is_in_long_file(row)
    is_opening, is_on_the_cover = is_long and row in opening_of(file), row in file[:_COVER_PASSAGES]
    narrowing = qualifiers.in_sentence(candidate, focus, is_subject=is_subject)
    # A caption says what its box holds, whatever the reader makes of it.
    is_captioned = candidate.is_field and is_subject and is_on_the_cover
    return {
        "margin": max(margin, 0 if is_captioned else margin) * is_fact,
        "open_margin": margin * (not is_fact),
        "score": weights.log_odds(score),
        "relevance": relevance / 10,
        "fits": fits(plan.type, candidate.words, candidate.sentence),
        "field": candidate.is_field and not is_subject,
        "on_the_cover": is_captioned,
        "one_of_many_fields": candidate.is_field and is_subject and not is_on_the_cover,
        "percentage": plan.type in ("number", "price") and is_percentage and "percent" not in plan.asking,
        "wordy": is_fact and math.log(max(len(candidate.words.split()) / _USUAL_WORDS, 1)),
        "repeats": len(plan.terms.intersection(key_terms(candidate.words))) / max(len(key_terms(candidate.words)), 1),
        "no_name": plan.type == "name" and not has_a_name,
        "a_name": is_fact and plan.type is None and has_a_name,
        "counts_it": plan.type == "number" and bool(counted & plan.terms),
        "acronym": candidate.words.isupper() and candidate.words.isalpha(),
        "opening": is_opening,
        "of_the_whole": is_subject and bool(qualifiers.THE_WHOLE.search(candidate.sentence)),
        "outdated": focus.is_about_now * math.log2(1 + focus.editions_after(row)),
        "lacks_a_name": is_long and any(one.in_text(said) < 1 for one in others),
        "contents": is_long and qualifiers.is_in_the_contents(candidate, is_opening=is_opening),
        "anothers_row": is_subject and is_long and not is_on_the_cover and qualifiers.anothers_row(candidate, focus),
        "preposition": qualifiers.follows(plan.preposition, candidate),
        "others_file": focus.has_closer_home(row),
        "half_a_name": plan.type == "name" and len(names) == len(candidate.words.split()) == 1 and is_subject,
        "money": plan.type == "price" and not units <= {None, "%"},
        **{name: value * is_fact for name, value in narrowing.items()},
    }
