"""Whether a quote supports a sentence, and which part of it does.

This catches a citation of the wrong passage, and invented figures and names. It does not prove entailment.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from citewell.models.prompting import with_context
from citewell.text.evidence import Evidence

SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[DM][rs])(?<!\bSt)[.!?][\"'”’)*]*\s+(?![a-z])|[。！？]\s*|\n\s*")

_MIN_SHARED_WORDS = 0.5
_MIN_PARAPHRASE_COSINE = 0.28
_MIN_CLOSE_COSINE = 0.6
_MIXED_UP_SHARE = 0.8
_MIXED_UP_LEAD = 0.3
_STEM_LETTERS = 5
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W\d_{_UNSPACED}]+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][a-zß-ÿ]{2}[^\W\d_]*")
_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)]\s")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about according after also an and answer are as at be because been before being both but by can could did
        do document documents does due during file files for from had has have he her his however if in into is it its
        no not of on or s said says she so source sources stated states than that the their then there therefore these
        they this those to was we were what when where which while who why will with would yes""",
    )
)


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|s|e)$", "", word)[:_STEM_LETTERS]


_SPELLED_NUMBERS = {
    _stem(word): str(first + step * index)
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
        terms = _terms(news) - asked or _terms(claim)
        if not terms:
            return quote
        share = _share(terms, together)
        # When another source has far more of the sentence's words, the model has probably given the wrong number.
        mixed_up = max(_share(terms, source.text) for source in self.shown) >= max(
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
    terms = _terms(words)
    return narrowed(max(passages, key=lambda p: (words in p.text, len(terms & _terms(p.text)))), words)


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


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """A line break inside a sentence, as in a PDF or a wrapped e-mail, does not end it."""
    ends = [end.end() for end in SENTENCE_END.finditer(text) if not _is_wrap(end)]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [(start, start + len(text[start:end].rstrip())) for start, end in spans if text[start:end].strip()]


def _is_wrap(end: re.Match[str]) -> bool:
    is_table_row = " | " in end.string[end.string.rfind("\n", 0, end.start()) + 1 : end.start()]
    return end[0] == "\n" and end.string[end.end() : end.end() + 1].islower() and not is_table_row


def _share(terms: set[str], text: str) -> float:
    return len(terms & _terms(text)) / len(terms)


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
    """Stems without case or accents, and pairs of characters in scripts that have no spaces."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    words: set[str] = set()
    for match in _WORD.finditer(unicodedata.normalize("NFC", plain)):
        word = match[0]
        if match[1]:
            words.update(word[index : index + 2] for index in range(max(1, len(word) - 1)))
        elif word not in _FILLER:
            words.add(_stem(word))
    return words
