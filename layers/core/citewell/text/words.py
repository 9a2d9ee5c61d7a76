"""Text as the keyword index sees it: without case or accents, stemmed, and split where a script has no spaces."""

import re

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from citewell.text.folding import fold

_UNSPACED = re.compile(
    "["
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
    "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"  # kana and Han
    "\uac00-\ud7af"  # Hangul has spaces, but joins particles to its words
    "]+"
)
_CAMEL_CASE = re.compile(r"\b(?=[A-Za-z]+[A-Z][a-z]{2})[A-Za-z]{4,60}\b")
_INNER_CAPITAL = re.compile(r"[A-Z](?<=[A-Za-z].)[a-z]{2}")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WORD = re.compile(r"[^\W_]+")

STOP_WORDS = frozenset(
    _WORD.findall(
        """a about after again all also although am among an and another any are as at be because been before being
        between both but by can could did do does doing during each either every for from had has have having he her
        here hers him his how however i if in into is it its just many me might more most much must my neither no nor
        not of off on once one only onto or other our ours out over s same shall she should since so some such t than
        that the their theirs them then there these they this those though through to too under until up upon us very
        was we were what when where whether which while who whom whose why will with within without would yes you
        your anyone anything somebody someone something"""
    )
)

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(200)).filter(Filter.stemmer("english")).build()
)
"""Takes text that has been through `spaced`."""


def spaced(text: str) -> str:
    """Folded, with each character and each pair of characters of an unspaced script as a word."""
    folded = fold(text)
    return folded if folded.isascii() else _UNSPACED.sub(_pairs, folded)


def with_parts(text: str) -> str:
    """The text, and after it the parts of words such as OutOfMemoryError, so that both forms are found."""
    if not _INNER_CAPITAL.search(text):
        return text
    return " ".join([text, *_HUMP.findall(" ".join(dict.fromkeys(_CAMEL_CASE.findall(text))))])


def terms(text: str) -> list[str]:
    return ANALYZER.analyze(spaced(text))


def key_terms(text: str) -> list[str]:
    """The distinct terms that carry meaning, in order."""
    words = spaced(text)
    return list(
        dict.fromkeys(ANALYZER.analyze(_WORD.sub(lambda word: "" if word[0] in STOP_WORDS else word[0], words)))
    )


def _pairs(run: re.Match[str]) -> str:
    # In this order, the words of any substring are consecutive, so phrases work.
    characters = run[0]
    words = (characters[start : start + size] for start in range(len(characters)) for size in (1, 2))
    return f" {' '.join(list(words)[:-1])} "
