"""Finds the words that a question says a file must mention, by reading the text of each passage."""

import re
from collections.abc import Iterable, Sequence

from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.sentences import sentence_spans
from citewell.text.words import spaced, terms

_QUOTE_CHARS = 280

_PART = re.compile(r"\d+|[^\W\d_]+[+#]*")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_GAP = r"[\W_]"


class Phrases:
    """Case, accents and the marks inside an identifier are ignored. Word endings are too, outside quotation marks."""

    def __init__(self, phrases: Sequence[str]) -> None:
        loose = [_loosely(phrase) for phrase in phrases if not phrase.startswith('"')]
        # A cheap look for the first letters spares most passages the patterns.
        self._beginnings = [(_PART.findall(spaced(_HUMP.sub(" ", phrase))) or [""])[0][:2] for phrase in phrases]
        self._anywhere = re.compile("|".join([*map(_just_so, phrases), *loose]))
        self._inside_names = re.compile("|".join(loose)) if loose else None

    def are_in(self, text: str) -> bool:
        """Whether it has any of them. "OOM" is in "OOMKilled", and not in "room"."""
        folded = spaced(text)
        if not any(beginning in folded for beginning in self._beginnings):
            return False
        if self._anywhere.search(folded):
            return True
        parted, humps = _HUMP.subn(" ", text)
        return bool(humps and self._inside_names and self._inside_names.search(spaced(parted)))

    def quote(self, passages: Iterable[Evidence]) -> Evidence | None:
        """The first sentence that has one. Failing that, the start of a passage whose title or heading does."""
        headed = None
        for passage in passages:
            if self.are_in(passage.text):
                return self._narrowed(passage)
            if not headed and self.are_in(f"{passage.title}\n{passage.sheet or ''}\n{passage.section}"):
                headed = passage
        return headed and opening(headed)

    def _narrowed(self, passage: Evidence) -> Evidence:
        sentences = (passage.narrow(*span) for span in sentence_spans(passage.text))
        quote = next((sentence for sentence in sentences if self.are_in(sentence.text)), passage)
        if len(quote.text) <= _QUOTE_CHARS:
            return quote
        starts = [word.start() for word in re.finditer(r"\S+", quote.text)]
        for start in starts[::8]:
            end = quote.text.rfind(" ", start, start + _QUOTE_CHARS) if start + _QUOTE_CHARS < len(quote.text) else None
            if end != -1 and self.are_in(quote.text[start:end]):
                return quote.narrow(start, end or len(quote.text))
        return quote


def opening(passage: Evidence) -> Evidence:
    return excerpts(passage, _QUOTE_CHARS)[0]


def _just_so(phrase: str) -> str:
    words = spaced(phrase.strip('"')).split()
    return _whole(r"\s+".join(map(re.escape, words)), words[-1]) if words else "(?!)"


def _loosely(phrase: str) -> str:
    parts = _PART.findall(spaced(_HUMP.sub(" ", phrase)))
    if not parts:
        return "(?!)"
    *earlier, last = parts
    pattern = ""
    for part, following in zip(earlier, parts[1:], strict=True):
        # PO-10431 is PO10431, but 3.11 is not 311.
        pattern += re.escape(part) + (_GAP if part.isdecimal() and following.isdecimal() else f"{_GAP}{{0,4}}")
    forms = [re.escape(last)]
    if last.isalpha() and len(last) > 2:
        forms = [f"{last}s?"]
        # A name keeps its form: "Windows" is not "window".
        if phrase.split()[-1].islower():
            forms += _forms_of(last)
    return _whole(f"{pattern}(?:{'|'.join(forms)})", last)


def _forms_of(word: str) -> list[str]:
    """Its plural, singular and tenses. The stemmer alone would also join "university" and "universe"."""
    singulars = {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}
    forms = set()
    for base in singulars:
        stem = re.sub("y$", "i", base.removesuffix("e"))
        forms |= {base, f"{base}s", f"{base}ed", f"{stem}es", f"{stem}ed", f"{base.removesuffix('e')}ing"}
    return sorted(form for form in forms if terms(form) == terms(word))


def _whole(pattern: str, last: str) -> str:
    """XR-300 is not in XR-3000, nor 3.1 in 3.11, nor C in C++."""
    return rf"(?<![^\W_])(?:{pattern})" + (r"(?!\d)" if last[-1].isdecimal() else r"(?![^\W\d_]|\+\+)")
