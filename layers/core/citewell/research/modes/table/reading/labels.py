"""How well a label in a file, such as a field's name or a heading, says what a column asks for."""

import re
from collections.abc import Iterable

from citewell.models.catalog import Models
from citewell.research.plans.columns import Column
from citewell.text.words import key_terms
from citewell.work.budget import Budget

EXACT = 3.0
"""The label is the column's name, or the heart of its question. These are logits, as all scores of a guess are."""
LIKELY = 0.7
"""It has a word more, as "Base salary" has for "salary"."""

_ALIKE_FROM, _SURE_FROM = 0.43, 0.985
_MAX_LABELS = 60

_BRACKETED = re.compile(r"\([^()]*\)|^\W*\d[\d.]*\W")
_NUMBER_SIGN = re.compile(r"\b(?:no|nr|num)\b\.?$|#$", re.IGNORECASE)
_VERB = re.compile(r"(?:what|who) ([a-z]{3,}ed)\b", re.IGNORECASE)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# In a label these name a value's type. In a question they only ask for it.
_OF_A_TYPE = {
    "date": "date day time",
    "duration": "duration length period time long",
    "number": "number amount count level",
    "text": "name",
}


def words_of(label: str) -> tuple[str, ...]:
    return tuple(key_terms(_NUMBER_SIGN.sub(" number", _BRACKETED.sub(" ", _HUMP.sub(" ", label)).strip())))


def fit(column: Column, label: str) -> float | None:
    """`None` when the label's words do not point to the column."""
    own = _fit(words_of(column.name), words_of(column.question), column.type, words_of(label))
    # "What caused it?" is answered under "Cause", and "Who approved it?" beside "Approved by".
    verb = _VERB.match(column.question)
    return LIKELY if own is None and verb and words_of(label)[-1:] == words_of(verb[1]) else own


def _fit(name: tuple[str, ...], question: tuple[str, ...], kind: str, label: tuple[str, ...]) -> float | None:
    typical = set(words_of(_OF_A_TYPE.get(kind, "")))
    said, asked = set(label), set(question)
    has_the_name = bool(name) and set(name) <= said
    if said - typical - asked - set(name):
        is_a_kind_of_it = len(said - asked - set(name)) == 1 and (has_the_name or len(said & asked) > 1)
        return LIKELY if is_a_kind_of_it and label[-1] in (*name[-1:], *question[-1:]) else None
    # Of two labels that fit, the one with more of the question is the more exact.
    share = len(said & asked) / max(len(asked), 1)
    if has_the_name or share == 1 or (len(said & asked) > 1 and share >= 0.5):
        return EXACT + share / 2
    own = (said & asked) - typical
    return LIKELY if own and (own == asked - typical or own & set(name) or (said & typical and len(said) > 1)) else None


class Synonyms:
    """Whether a label is another word for a column's name, as "Supplier" is for "vendor".

    Vectors alone take opposites such as landlord and tenant for alike, and the entailment model alone takes almost
    anything. What both are sure of is a synonym. Files of one kind repeat their labels, so verdicts are kept.
    """

    def __init__(self, models: Models, budget: Budget) -> None:
        self._models = models
        self._budget = budget
        self._verdicts: dict[tuple[str, str], bool] = {}

    def among(self, column: Column, labels: Iterable[str]) -> set[str]:
        name = spoken(column.name)
        labels = list(dict.fromkeys(label for label in labels if len(label.split()) <= 3))[:_MAX_LABELS]
        if new := [label for label in labels if (name, label) not in self._verdicts]:
            own, *others = self._models.english_embedder.embed([name, *map(spoken, new)], self._budget)
            near = [label for label, other in zip(new, others, strict=True) if own @ other >= _ALIKE_FROM]
            claims = [(f"The {spoken(label)} is X12.", f"The {name} is X12.") for label in near]
            inferred = zip(near, self._models.entailment.infer(claims, self._budget) if near else (), strict=True)
            sure = {label for label, one in inferred if one.follows >= _SURE_FROM}
            self._verdicts |= {(name, label): label in sure for label in new}
        return {label for label in labels if self._verdicts[name, label]}


def spoken(label: str) -> str:
    return " ".join(re.split(r"[_\s]+", _HUMP.sub(" ", label))).strip().lower()
