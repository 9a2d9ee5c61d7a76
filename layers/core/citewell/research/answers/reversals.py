"""Signs, in the words alone, that a claim says something else than the sentence that it rests on.

An entailment model passes over each of them, because the claim has nearly all of its source's words.
"""

import re

from citewell.research.answers.shown import RATES, meaning
from citewell.text.figures import Number
from citewell.text.folding import plain
from citewell.text.particulars import Particular, Particulars
from citewell.text.words import STOP_WORDS, terms

NEGATION = re.compile(r"\b(?:not|no|never|nobody|none|nothing|neither|without|cannot)\b|n['’]t\b", re.IGNORECASE)
_ROLE = re.compile(r"\b(from|to|by)\W{1,2}$", re.IGNORECASE)
_NEGATING_PREFIXES = ("un", "in", "im", "non", "dis")
_OPPOSITES = [
    [re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for words in pair]
    for pair in (
        ("before|earlier|prior to", "after|later|following"),
        ("at least|more than|larger than|over|above|minimum", "at most|up to|less than|fewer than|under|below|maximum"),
        ("all|every|always", "some|most|few"),
        ("must|shall|will", "may|might"),
    )
]
_DEED = re.compile(r" (?:(?:will|shall|must|may|can|does|did|also|not|has to) )*([a-z]{3,})")
_NO_DEEDS = STOP_WORDS | {"agreement", "contract"}
_NEXT_WORD = re.compile(r" ([a-z]{3,})")


def reverses(ours: Particulars, theirs: Particulars) -> bool:
    """By a small word, a prefix, a period or the order of two figures. It is a reason for doubt, and no proof."""
    claim, sentence = ours.text, theirs.text
    # "From 200 to 50" has the same figures as "from 50 to 200".
    for one in ours.all:
        role, *known_roles = (
            _role(text[: at.start])
            for text, at in [(claim, one), *((sentence, own) for own in theirs.same_as(one, claim))]
        )
        if role and known_roles and all(known_roles) and role not in known_roles:
            return True
    rates, known_rates = meaning(claim) & RATES, meaning(sentence) & RATES
    if rates and known_rates and rates.isdisjoint(known_rates):
        return True
    if NEGATION.search(claim) and not NEGATION.search(sentence):
        return False
    said, known = set(plain(claim).split()), set(plain(sentence).split())
    for short, long in ((said - known, known - said), (known - said, said - known)):
        if any(prefix + word in long for word in short - STOP_WORDS for prefix in _NEGATING_PREFIXES):
            return True
    sides = ([[bool(side.search(text)) for side in pair] for text in (claim, sentence)] for pair in _OPPOSITES)
    return any(ours[0] != ours[1] and ours == theirs[::-1] for ours, theirs in sides)


def negates(claim: str, sentence: str) -> bool:
    """One of the two denies what both speak of, and the other denies nothing."""
    shared = meaning(claim) & meaning(sentence)
    denied, known = (
        [meaning(" ".join(text[found.end() :].split()[:3])) for found in NEGATION.finditer(text)]
        for text in (claim, sentence)
    )
    return bool(denied) != bool(known) and any(words & shared for words in (*denied, *known))


def swaps_parties(claim: str, sentence: str) -> bool:
    """Both say that somebody does the same thing, and name different doers: "Alder pays" for "Larkspur pays"."""
    ours, theirs = _doers(claim), _doers(sentence)
    return any(ours[deed].isdisjoint(theirs[deed]) for deed in ours.keys() & theirs.keys())


def miscounts(one: Particular, claim: str, known: Particulars) -> bool:
    """The text counts the same things, and has another number: "five engineers" for "three engineers"."""
    counted = _NEXT_WORD.match(claim, one.end)
    others = (_NEXT_WORD.match(known.text, own.end) for own in known.all if isinstance(own.value, Number))
    return bool(counted and counted[1] not in STOP_WORDS and any(other and other[1] == counted[1] for other in others))


def _doers(text: str) -> dict[str, set[str]]:
    """By the stem of each verb that follows a name of several words, or one inside the sentence."""
    doers: dict[str, set[str]] = {}
    for one in Particulars(text).all:
        deed = _DEED.match(text, one.end)
        is_subject = not text[: one.start].strip() or text[: one.start].endswith((", ", " that ", " and "))
        if one.kind == "name" and is_subject and deed and deed[1] not in _NO_DEEDS:
            doers.setdefault(terms(deed[1])[0], set()).update(str(one.value).split())
    return doers


def _role(before: str) -> str | None:
    found = _ROLE.search(before[-8:])
    return found[1].lower() if found else None
