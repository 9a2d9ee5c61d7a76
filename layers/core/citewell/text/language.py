"""Whether a text is in English, which is all that the reader knows."""

import re
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from citewell.text.words import STOP_WORDS

_OTHERS = ("danish", "dutch", "finnish", "french", "german", "hungarian", "italian", "portuguese", "spanish", "swedish")
_WORD = re.compile(r"[^\W\d_]+")
_LAST_LATIN = "\u024f"


def is_english(text: str) -> bool:
    """By its script and its small words. A few keywords that show no language count as English."""
    written = _WORD.findall(text[:2000])
    # A name says nothing about the language around it.
    words = [word.lower() for number, word in enumerate(written) if not (number and word[0].isupper())]
    # Nor does one word, such as "per", that a table repeats in each row.
    words = list(dict.fromkeys(words))
    english = sum(word in STOP_WORDS for word in words)
    if sum(len(word) for word in words if max(word) > _LAST_LATIN) > 4 * english:
        return False
    joined = " ".join(words)
    other = max(len(words) - len(_without_small_words(language).analyze(joined)) for language in _OTHERS)
    accented = sum(not word.isascii() for word in words)
    return other + accented <= english or (other + accented < 2 and not (accented or text.rstrip().endswith("?")))


@cache
def _without_small_words(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language)).build()
