"""Whether a quote supports a sentence, and which part of it does.

This catches a citation of the wrong passage, and invented figures and names. It does not prove entailment.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from citewell.models.prompting import with_context
from citewell.text.evidence import Evidence
from citewell.text.sentences import sentence_spans
from citewell.text.words import key_terms, terms

_MIN_SHARED_WORDS = 0.5
_MIN_PARAPHRASE_COSINE = 0.28
_MIN_CLOSE_COSINE = 0.6
_MIXED_UP_SHARE = 0.8
_MIXED_UP_LEAD = 0.3
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][a-zß-ÿ]{2}[^\W\d_]*")
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)]\s")
_ABOUT_SOURCES = frozenset(terms("according answer document due file said say source state therefore"))
_SPELLED_NUMBERS = {
    terms(word)[0]: str(first + step * index)
    for first, step, words in (
        (0, 1, "zero one two three four five six seven eight nine ten eleven twelve"),
        (20, 10, "twenty thirty forty fifty sixty"),
        (1, 1, "first second third fourth fifth"),
        (1, 1, "january february march april may june july august september october november december"),
    )
    for index, word in enumerate(words.split())
}

Similarity = Callable[[str, Sequence[str]], Sequence[float]]


@dataclass(frozen=True)
class Checker:
    question: str
    shown: Sequence[Evidence]
    similarity: Similarity

    def supporting_part(self, claim: str, quote: Evidence, beside: Sequence[Evidence]) -> Evidence | None:
        """The sentences of `quote` that bear the claim out, or `None`. `beside` is all that is cited for the claim."""
        claim = _LIST_NUMBER.sub("", claim)
        together = "\n".join(map(with_context, [quote, *beside]))
        if _invents(claim, f"{together}\n{self.question}"):
            return None
        # Words that repeat the question would be in any passage on the topic, so it is the rest that must be found.
        asked = _terms(self.question)
        news = " ".join(word for word in claim.split() if _terms(word) - asked) or claim
        wanted = _terms(news) - asked or _terms(claim)
        if not wanted:
            return quote
        share = _share(wanted, together)
        # When another source has far more of the sentence's words, the model has probably given the wrong number.
        mixed_up = max(_share(wanted, source.text) for source in self.shown) >= max(
            _MIXED_UP_SHARE, share + _MIXED_UP_LEAD
        )
        if share >= _MIN_SHARED_WORDS and not mixed_up and _terms(claim) & _terms(with_context(quote)):
            return narrowed(quote, claim)
        spans = sentence_spans(quote.text)
        scores = self.similarity(news, [quote.text[start:end] for start, end in spans])
        score, span = max(zip(scores, spans, strict=True), default=(0, (0, 0)))
        return quote.narrow(*span) if score >= (_MIN_CLOSE_COSINE if mixed_up else _MIN_PARAPHRASE_COSINE) else None


def locate(words: str, passages: Sequence[Evidence]) -> Evidence:
    """The exact quote that a model meant by `words`, which it may have copied loosely."""
    wanted = _terms(words)
    return narrowed(max(passages, key=lambda p: (words in p.text, len(wanted & _terms(p.text)))), words)


def narrowed(quote: Evidence, claim: str) -> Evidence:
    """The shortest run of sentences that has every word that the whole quote shares with the claim."""
    wanted = _terms(claim) & _terms(quote.text)
    if not wanted:
        return quote
    spans = sentence_spans(quote.text)
    found = [_terms(quote.text[start:end]) & wanted for start, end in spans]
    runs = [(0, len(quote.text))]
    for first in range(len(spans)):
        missing = set(wanted)
        for last in range(first, len(spans)):
            missing -= found[last]
            if not missing:
                runs.append((spans[first][0], spans[last][1]))
                break
    return quote.narrow(*min(runs, key=lambda run: run[1] - run[0]))


def _share(wanted: set[str], text: str) -> float:
    return len(wanted & _terms(text)) / len(wanted)


def _invents(claim: str, known: str) -> bool:
    words = _words(known)
    figures = {form for number in _NUMBER.findall(known) for form in (_figure(number), *_pieces(number))}
    figures |= {_SPELLED_NUMBERS[word] for word in words & _SPELLED_NUMBERS.keys()}
    if any(_figure(number) not in figures and not _pieces(number) <= figures for number in _NUMBER.findall(claim)):
        return True
    # "March" may stand for 03.
    names = _words(" ".join(_NAME.findall(claim))) - _SPELLED_NUMBERS.keys()
    return len(names - words) > len(names) / 2


def _figure(number: str) -> str:
    return re.sub(r"[.,]0{1,2}$|[.,]", "", number).lstrip("0") or "0"


def _pieces(number: str) -> set[str]:
    return {piece.lstrip("0") or "0" for piece in re.split("[.,]", number)}


def _terms(text: str) -> set[str]:
    return _words(text) | set(map(_figure, _NUMBER.findall(text)))


def _words(text: str) -> set[str]:
    return {term for term in key_terms(_NUMBER.sub(" ", text)) if term not in _ABOUT_SOURCES}
