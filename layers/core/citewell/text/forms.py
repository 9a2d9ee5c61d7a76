"""Words as their own language sees them: its stems, and the parts of its compounds.

A file that is not in English is indexed by these as well as by the terms of `words.py`, which all files have.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from citewell.text.folding import fold

FORM = "~"
"""A form starts with it, and no term does."""

_WITH_STOP_WORDS = {
    "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french", "hu": "hungarian",
    "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ru": "russian", "sv": "swedish",
}  # fmt: skip
_STEMMED = _WITH_STOP_WORDS | {"ar": "arabic", "el": "greek", "ro": "romanian", "ta": "tamil", "tr": "turkish"}
_COMPOUNDING = frozenset({"da", "de", "fi", "hu", "nl", "no", "sv"})
_WORD = re.compile(r"(?:[^\W\d_]|[\u064b-\u065f\u0bbe-\u0bcd]){2,60}")
_SHORTEST_PART = 4
_ASKING = frozenset(
    _WORD.findall(
        """wann wer wen wem wessen warum wieso weshalb woher wohin womit wofür wodurch worauf viel viele vielen wurde
        wurden hoch lange darf gibt cuál cuáles cuándo cuánto cuánta cuántos cuántas quién quiénes cómo dónde fue
        quel quelle quels quelles quand combien comment pourquoi où quando quanto quanti quante qual quais quem onde
        wanneer welke hoeveel waarom waar сколько какой какая какое какие каком какого каких каким какую каков какова
        почему кого кому кем чем чего где куда когда"""
    )
)
# Chinese has no stemmer to take its stop words from.
_CHINESE_SMALL_WORDS = re.compile(
    "为什么|什么时候|什么|多少|多久|哪[个些里一种]?|如何|怎[么样]|[的是了在谁几吗呢和被有]"
)


def content_words(text: str, language: str | None) -> list[str]:
    """The distinct words that carry meaning, in lower case. None in a language that has no stemmer here."""
    if language not in _STEMMED:
        return []
    return [word for word in _words(text) if _analyzer(language).analyze(word)]


def small_words(text: str, language: str) -> list[str]:
    """Its stop words, where the language has a list of them."""
    return [word for word in _words(text) if language in _STEMMED and not _analyzer(language).analyze(word)]


def without_small_words(question: str, language: str) -> str:
    """In lower case, and without its words of asking."""
    small = _ASKING.union(small_words(question, language))
    lower = _CHINESE_SMALL_WORDS.sub(" ", unicodedata.normalize("NFC", question).lower())
    return _WORD.sub(lambda word: "" if word[0] in small else word[0], lower)


def form_of(word: str, language: str) -> str:
    return FORM + fold("".join(_analyzer(language).analyze(word)) or word)


def splits(word: str, language: str) -> Iterator[tuple[str, str]]:
    """The forms of each two parts that it could be made of. No dictionary says which are words: the other text does."""
    for at in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1) if language in _COMPOUNDING else ():
        yield form_of(word[:at], language), form_of(word[at:], language)


def forms_in(text: str, language: str | None) -> set[str]:
    """All that a word of a question can match."""
    forms = set()
    for word in content_words(text, language):
        assert language
        forms.add(form_of(word, language))
        forms.update(*splits(word, language))
    return forms


def _words(text: str) -> dict[str, None]:
    return dict.fromkeys(_WORD.findall(unicodedata.normalize("NFC", text).lower().replace("\u00ad", "")))


@cache
def _analyzer(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.whitespace())
    if language in _WITH_STOP_WORDS:
        builder = builder.filter(Filter.stopword(_STEMMED[language]))
    return builder.filter(Filter.stemmer(_STEMMED[language])).build()
