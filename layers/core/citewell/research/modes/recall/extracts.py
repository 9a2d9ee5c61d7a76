"""Picks the few sentences of a file that bear most on a topic, and measures how like the topic they are."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np

from citewell.research.modes.recall.judge import Judge
from citewell.search.synonyms import in_another_sense, in_words_of
from citewell.search.vectors import Floats
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.language import is_english
from citewell.text.sentences import sentence_spans
from citewell.text.speech import as_speech
from citewell.text.words import STOP_WORDS, key_terms, terms, with_parts

_KEYWORD_SHARE, _KEY_WORD_PULL, _MAX_WORDS = 0.25, 0.5, 32
_PASSAGES, _SENTENCES, _WORDS_READ, _TITLE_WORDS = 2, 8, 56, 16
# Of "traffic accident", the second word is true of any mishap.
_OF_ANY_MISHAP = frozenset({"accident", "accidents", "incident", "incidents"})
_WORD = re.compile(r"[^\W\d_]{2,}")


class Extract(NamedTuple):
    text: str
    """The file's title and its closest sentences, in their own order."""
    sentences: dict[str, Evidence]
    """Those, closest first, by their words as a model reads them."""
    wording: str
    """The topic, with any synonym that the text has in place of its own word."""
    is_whole: bool
    is_foreign: bool
    signals: dict[str, float]


class Extracts:
    """Nothing here counts other files. Files go by their place in the view."""

    def __init__(self, topic: str, judge: Judge) -> None:
        self._topic, self._judge, view = topic, judge, judge.view
        self._terms = set(key_terms(topic) or terms(topic))
        spelled = [word.strip(",;") for word in topic.split() if word.lower() not in STOP_WORDS][:_MAX_WORDS] or [topic]
        spelled = [word for word in spelled if word.lower() not in _OF_ANY_MISHAP] or spelled
        whole, *vectors = judge.embed([topic, *spelled, *(topic.replace(word, "", 1) for word in spelled)])
        alone, without = np.split(np.array(vectors) @ whole, 2)
        self.key_word = spelled[int(without.argmin())]
        """The one that the topic changes most without: "memory" in "ran out of memory"."""
        # In "exposed to a chemical" that is "exposed", and another word is more like the whole.
        self._leading = list(dict.fromkeys([self.key_word, spelled[int(alone.argmax())]]))
        self._key_terms, self.is_phrase = set(terms(self.key_word)), len(self._terms) > 1
        self._phrase = f" {' '.join(terms(topic[topic.index(spelled[0]) :]))} "
        self._like_key_word: dict[tuple[str, bool], dict[str, float]] = {}

        has = np.zeros(view.size, np.float32)
        counted = [*sorted(self._terms)[:_MAX_WORDS], *terms(" ".join(self._leading))]
        for term in counted:
            judge.budget.check()
            has[np.searchsorted(view.rows, view.matching({(term,): 1}, view.size)[0])] += 1 / len(counted)
        asked = view.embed([topic, *self._leading], judge.budget)
        vector = None if asked is None else (asked[0] + _KEY_WORD_PULL * asked[1:].mean(0)) / (1 + _KEY_WORD_PULL)
        cosines = view.similarities(vector)[view.rows]
        self._cosines = np.where(np.isnan(cosines), has / 2, cosines)
        self._of_row: Floats = self._cosines + _KEYWORD_SHARE * has
        self.likeness = np.maximum.reduceat(self._of_row, judge.starts)
        """Of each file's closest passage."""
        foreign = view.foreign_rows()[view.rows[judge.starts]] | (not is_english(topic))
        self.has_foreign = bool(foreign.any())
        self._are_foreign = foreign & (self.has_foreign and view.models.has_multilingual())

    def of(self, files: Sequence[int]) -> list[Extract]:
        found: dict[int, Extract] = {}
        for is_foreign in {bool(self._are_foreign[file]) for file in files}:
            own = {file: self._sentences(file) for file in files if self._are_foreign[file] == is_foreign}
            cosines = self._like(self._topic, (text for one, _ in own.values() for text in one), is_foreign)
            found |= {file: self._extract(file, *own[file], cosines) for file in own}
        return [found[file] for file in files]

    def has_key_word(self, text: str) -> bool:
        """Or a synonym of it."""
        own = set(terms(with_parts(text))) - in_another_sense(self._terms, text)
        return self._key_terms <= own or not self._key_terms.issubset(terms(in_words_of(self._topic, own)))

    def _extract(self, file: int, sentences: dict[str, Evidence], is_whole: bool, cosines: dict[str, float]) -> Extract:
        closest = sorted(sentences, key=lambda text: -(cosines[text] + _KEYWORD_SHARE * self._words_in(text)))
        lengths = np.cumsum([len(text.split()) for text in closest])
        kept = {text: sentences[text] for text in closest[: int((lengths <= _WORDS_READ).sum())]}
        body = " ".join(sorted(kept, key=lambda text: kept[text].start))
        title = " ".join((kept[closest[0]].title or "").split()[:_TITLE_WORDS])
        text = body if title in body else f"{title}\n{body}"

        is_foreign, has_key = bool(self._are_foreign[file]), self.has_key_word(text)
        key_word = 1 if has_key else self._nearest(self.key_word, text, is_foreign)
        if not is_whole and self._leading[1:]:
            key_word = (key_word + self._nearest(self._leading[1], text, is_foreign)) / 2
        meaning = cosines[closest[0]] or self._of_passages(self._cosines, file).max()
        # A long file has more sentences that come close by chance, and a title that says what it is about.
        signals: dict[str, SupportsFloat] = {
            "whole": is_whole,
            "whole_for_phrase": is_whole and self.is_phrase,
            "key_word_in_whole": key_word * is_whole,
            "key_word_in_part": key_word * (not is_whole),
            "key_word_of_phrase": key_word * (is_whole and self.is_phrase),
            "other_words_only": self._words_in(text) * (is_whole and not has_key),
            "phrase": self.is_phrase and self._phrase in f" {' '.join(terms(with_parts(text)))} ",
            "meaning_of_whole": meaning * is_whole,
            "meaning_of_part": meaning * (not is_whole),
            "title_of_part": self._words_in(title) * (not is_whole),
        }
        wording = in_words_of(self._topic, set(terms(text)))
        return Extract(text, kept, wording, is_whole, is_foreign, {name: float(one) for name, one in signals.items()})

    def _sentences(self, file: int) -> tuple[dict[str, Evidence], bool]:
        """Of its closest passages, with the topic's words first; and whether the file is short enough to read whole."""
        rows = self._judge.rows[file]
        closest = np.argsort(-self._of_passages(self._of_row, file), kind="stable")[:_PASSAGES]
        passages = [self._judge.view.evidence(rows[place]) for place in closest]
        parts = (part for passage in passages for part in excerpts(passage))
        quotes = [part.narrow(*span) for part in parts for span in sentence_spans(part.text)] or passages
        quotes.sort(key=lambda quote: -self._words_in(quote.text))
        is_whole = len(rows) <= _PASSAGES and sum(len(passage.text.split()) for passage in passages) <= _WORDS_READ
        return {" ".join(as_speech(one.text).split()[:_WORDS_READ]): one for one in quotes[:_SENTENCES]}, is_whole

    def _nearest(self, key: str, text: str, is_foreign: bool) -> float:
        """The highest cosine of any of the text's words with that one: "pinned" is near "caught"."""
        words = set(_WORD.findall(with_parts(text).lower())) - STOP_WORDS
        if otherwise := in_another_sense(self._terms, text):
            words = {word for word in words if otherwise.isdisjoint(terms(word))}
        known = self._like_key_word.setdefault((key, is_foreign), {})
        if new := words - known.keys():
            known |= self._like(key, new, is_foreign)
        return max((known[word] for word in words), default=0)

    def _like(self, wanted: str, texts: Iterable[str], is_foreign: bool) -> dict[str, float]:
        """Each text's cosine with it."""
        distinct = list(dict.fromkeys([wanted, *texts]))
        vectors = self._judge.embed(distinct, is_foreign=is_foreign)
        return dict(zip(distinct, (vectors @ vectors[0]).tolist(), strict=True))

    def _of_passages(self, values: Floats, file: int) -> Floats:
        return values[self._judge.starts[file] :][: len(self._judge.rows[file])]

    def _words_in(self, text: str) -> float:
        """From 0 to 1."""
        return len(self._terms.intersection(terms(with_parts(text)))) / max(len(self._terms), 1)
