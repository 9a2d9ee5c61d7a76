"""Whether a text is in English, which is all that the reader knows."""

import re
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from citewell.text.words import STOP_WORDS

_OTHERS = ("danish", "dutch", "finnish", "french", "german", "hungarian", "italian", "portuguese", "spanish", "swedish")
_WORD = re.compile(r"[^\W\d_]+")
_LAST_LATIN = "\u024f"
_FOREIGN_SHARE = 0.25


def is_english(text: str) -> bool:
    """By its script and its small words. A few keywords that show no language count as English."""
    written = _WORD.findall(text[:2000])
    letters = "".join(written)
    # A name says nothing about the language around it.
    words = [word.lower() for number, word in enumerate(written) if not (number and word[0].isupper())]
    # Nor does one word, such as "per", that a table repeats in each row.
    words = list(dict.fromkeys(words))
    english = sum(word in STOP_WORDS for word in words)
    if (foreign := sum(letter > _LAST_LATIN for letter in letters)) > max(4 * english, len(letters) * _FOREIGN_SHARE):
        return False
    words = [word for word in words if not foreign or max(word) <= _LAST_LATIN]
    other = max(len(words) - len(_without_small_words(language).analyze(" ".join(words))) for language in _OTHERS)
    # One borrowed word, such as "café", does not make another language.
    accented = max(sum(not word.isascii() for word in words) - (not other), 0)
    return other + accented <= english or (other + accented < 2 and not (accented or text.rstrip().endswith("?")))


@cache
def _without_small_words(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language)).build()
