"""A yes-or-no question as the statement that it asks about, and as its denial, for an entailment model."""

import re
from collections.abc import Callable

from citewell.text.words import key_terms

NEGATION = re.compile(r"\b(?:not|no|never|nobody|none|nothing|neither|nor|without|cannot)\b|n['’]t\b", re.IGNORECASE)
_NEGATED = re.compile(r"\b(?:un|non-?|in|dis)(\w{4,})", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:.*[.:,] )?(?P<verb>is|are|was|were|has|have|had|do|does|did|can|could|may|might|must|shall|should|will|would)"
    r" (?P<rest>.+?)\W*",
    re.IGNORECASE | re.DOTALL,
)
_ANY = re.compile(r"\bany(?: |(?=one|body|thing))", re.IGNORECASE)
_SHORT_SUBJECT = re.compile(r"(?:(?:the|an?|any|this|either|each) )?\S+", re.IGNORECASE)
_PRONOUN = re.compile(
    r"(?:there|it|they|i|we|he|she|you|any(?:one|body|thing)|some(?:one|body|thing))\b", re.IGNORECASE
)
_PREDICATE = re.compile(
    r"(?<!\bthe)(?<!\ba)(?<!\ban)(?<!\bany) (?:\w+(?:ed|ly)|been|be|an?|[a-z]+(?:ought|aught)"
    r"|lost|paid|made|sent|met|held|kept|built|hurt"
    r"|done|given|taken|shown|known|written|broken|stolen|found|told|sold|able|in|on|at|under|subject|still)\b"
)
_REACH = 40


def denied_in(text: str) -> set[str]:
    """The terms that stand near a negation."""
    near = (text[max(found.start() - _REACH, 0) : found.end() + _REACH] for found in NEGATION.finditer(text))
    return set(key_terms(" ".join([*near, *_NEGATED.findall(text)])))


def statements(question: str, is_a_word: Callable[[str], bool]) -> tuple[str, str]:
    """For "Was any data lost?": "Some data was lost." and "No data was lost." The model forgives the grammar."""
    question = question.removeprefix("Is it true that ")
    if not (parts := _QUESTION.fullmatch(question.strip())):
        return f"{question.strip().rstrip('?.')}.", f"Not {question.strip().rstrip('?.')}."
    verb, rest = parts["verb"].lower(), parts["rest"]
    if pronoun := _PRONOUN.match(rest):
        at = pronoun.end()
    elif verb in ("is", "are", "was", "were", "has", "have", "had"):
        at = found.start() if (found := _PREDICATE.search(rest)) else max(rest.rfind(" "), 0) or len(rest)
    else:
        at = found.end() if (found := _SHORT_SUBJECT.match(rest)) else 0
    subject, predicate = rest[:at], rest[at:].strip()
    said = f"{subject} {verb} {predicate}"
    denied = _ANY.sub("no ", said, 1) if _ANY.search(said) else f"{subject} {verb} not {predicate}"
    action, _, remainder = predicate.partition(" ")
    if verb == "did" and is_a_word(past := f"{action.removesuffix('e')}ed"):
        said = f"{subject} {past} {remainder}"
    elif verb in ("do", "does"):
        said = rest
    return _sentence(_ANY.sub(lambda found: "some" + " " * found[0].endswith(" "), said)), _sentence(denied)


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].strip()}."
