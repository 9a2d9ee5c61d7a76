"""Signs that a span answers a slightly different question.

The reader points as readily at a region's figure as at the company's, or at the deputy as at the chief. So these ask
what the sentence has that the question lacks.
"""

import re
from itertools import pairwise

from citewell.research.modes.standard.reading import LEGAL_FORMS, Candidate
from citewell.search.focus import Focus
from citewell.search.synonyms import in_words_of, said_otherwise
from citewell.search.targets import CONTENTS_LINE
from citewell.text.words import key_terms, terms

_WORD = re.compile(r"[^\W_]+(?:[.,]\d+)*|[^\w\s]")
THE_WHOLE = re.compile(r"\b(?:we|our|the company|the registrant|total|consolidated|overall)\b", re.IGNORECASE)
_LESSER = frozenset(terms("deputy vice senior assistant associate former acting interim subsidiary"))
_A_PART = re.compile(r"(?:%|percent) of\b|\bof these\b|\bsegment\b|\bquarter\b|\bthree months\b", re.IGNORECASE)
_A_CHANGE = re.compile(
    r"\b(?:(?:in|de)creas\w+|chang\w+|r[io]se|f[ae]ll|gr[eo]w\w*|up|down|more|less)\b", re.IGNORECASE
)
_BY_SO_MUCH = re.compile(rf"{_A_CHANGE.pattern}(?: by| of)?(?: about| approximately)? \W?$", re.IGNORECASE)
_FORMERLY = re.compile(
    r"\b(?:previous(?:ly)?|prior to|before|formerly|originally|initially|first (?=\w+ed\b)|served as)\b", re.IGNORECASE
)
_JOINS = frozenset({"of", "for", "in", ","})
_NEAR = 8


def follows(preposition: str, candidate: Candidate) -> int:
    """1 when the words come after it, -1 when they do not, and 0 when there is none."""
    nearest = [*candidate.sentence[: candidate.at].lower().split()[-3:], *candidate.words.lower().split()[:1]]
    return 0 if not preposition else 1 if preposition in nearest else -1


def is_in_the_contents(candidate: Candidate, *, is_opening: bool) -> bool:
    quote = candidate.quote
    is_headed_so = re.search(r"(?i)contents$|^index\b", quote.heading or "")
    is_paged = is_opening and candidate.asked.type not in ("number", "price") and CONTENTS_LINE.fullmatch(quote.text)
    return bool(is_paged or (is_headed_so and candidate.words.isdecimal()))


def anothers_row(candidate: Candidate, focus: Focus) -> int:
    """A row is about its first cell. 1 when that is not what was asked about, and 2 when it is another company."""
    first = candidate.quote.text.strip("| ").partition("|")[0]
    if not candidate.quote.has_row() or candidate.words in first or THE_WHOLE.search(first):
        return 0
    own = set(key_terms(first)) - LEGAL_FORMS - set(focus.granted_at(candidate.row))
    is_another = bool(own) and own.isdisjoint(candidate.asked.terms)
    return is_another * (1 if LEGAL_FORMS.isdisjoint(terms(first)) else 2)


def _is_former(candidate: Candidate) -> bool:
    """The sentence tells who or where it once was, which the question does not ask."""
    is_told = _FORMERLY.search(candidate.sentence) and " since " not in candidate.sentence
    return bool(is_told) and candidate.asked.type == "name" and not _FORMERLY.search(candidate.asked.asking)


def in_sentence(candidate: Candidate, focus: Focus, *, is_subject: bool) -> dict[str, float]:
    """What narrows the sentence's claim, and is not in the question."""
    sentence, asking = candidate.sentence, candidate.asked.asking
    # A word of the question counts in the sentence's own wording.
    reworded = set(key_terms(in_words_of(asking, terms(sentence))))
    asked = reworded - set(key_terms(asking)).difference(candidate.asked.terms)
    granted = [
        one for one in focus.targets if one.specific.period or one.is_subject_at(candidate.row) or not is_subject
    ]
    named = set(key_terms(" ".join(target.specific.written for target in granted)))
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
        "covers": len(asked & {*stems, *said_otherwise(asking, stems)} - named) / max(len(asked - named), 1),
        "phrase": len(pairs.intersection(pairwise(filter(None, stems)))) / max(len(pairs), 1),
        "narrowed_after": is_subject and narrowed,
        "narrowed_before": is_subject and any(is_new_name(index - 1) and index > 1 for index in near),
        "longer_name": is_subject and any(longer),
        "a_part": is_subject and bool(_A_PART.search(sentence)) and not _A_PART.search(candidate.asked.asking),
        "a_change": bool(_BY_SO_MUCH.search(sentence, 0, candidate.at))
        and not _A_CHANGE.search(candidate.asked.asking),
        "formerly": (is_subject and _is_former(candidate)) * (1 + focus.is_about_now),
        "lesser": bool(_LESSER.intersection(terms(around)) - known),
    }
