"""Decides which files are about a topic, with no language model.

Files are read in order of likeness, until matches stop coming. A verdict rests on the topic and that one file: what a
classifier makes of its closest sentences, how close they are, and which of the topic's words they have.
"""

import re
from collections.abc import Sequence

from citewell.research.modes import weights
from citewell.research.modes.recall.extracts import Extract, Extracts
from citewell.research.modes.recall.judge import Judge
from citewell.research.modes.recall.words import Phrases
from citewell.research.plans.topics import Topic
from citewell.text.evidence import Evidence

LISTED_FROM, UNCERTAIN_FROM = 0.5, 0.3
"""Levels of `Membership.chances`."""

# Reading stops when the last fifth of the files read, and at least the last 96, hold under one match in a batch.
_BATCH, _DRY_SPELL, _DRY_SHARE = 32, 96, 0.2
_QUOTES_CHECKED, _SENTENCES_CHECKED, _QUOTED_WORDS = 300, 4, 3
# The classifier knows only English. The reranker is harder to convince, as a topic is no question.
_RERANKER_BIAS = 3

_NO_TOPIC = "Something went wrong."
_ARTICLE = re.compile(r"(?i)^(?:an?|any|the) (?=.)")


class Membership:
    """Files go by their place in the view."""

    def __init__(self, topic: Topic, judge: Judge) -> None:
        self._topic, self._judge = topic, judge
        self.extracts = Extracts(topic.gist, judge)
        self._likely: dict[int, Extract] = {}
        self._literal: dict[int, Evidence] = {}
        if self.extracts.has_foreign:
            judge.warn("Files that are not in English are judged less surely: some may be missed or added.")

    def chances(self, files: Sequence[int], topics_after: int = 0) -> dict[int, float]:
        """For each, from 0 to 1: how likely it is to be about the topic. One that was not reached has no chance.

        Each topic that is still to come is left an equal share of the time.
        """
        leaving = max(self._judge.seconds_left(), 0) * topics_after / (topics_after + 1)
        waiting = sorted(files, key=lambda file: -self.extracts.likeness[file])
        read: list[float] = []
        for start in range(0, len(waiting), _BATCH):
            latest = read[-max(_DRY_SPELL, int(_DRY_SHARE * start)) :]
            is_dry = start >= _DRY_SPELL and sum(chance >= LISTED_FROM for chance in latest) * _BATCH < len(latest)
            if is_dry or (start and self._judge.must_stop(leaving)):
                break
            read += self._read(waiting[start : start + _BATCH])
        if self._topic.is_mentioned:
            phrase = Phrases([_ARTICLE.sub("", self._topic.text)])
            self._literal = {file: quote for file in files if (quote := phrase.quote(self._judge.passages(file)))}
        return dict.fromkeys(files, 0.0) | dict(zip(waiting, read, strict=False)) | dict.fromkeys(self._literal, 1.0)

    def quotes(self, files: Sequence[int]) -> dict[int, Evidence]:
        """Of likely files. A closest sentence with no key word may tell only of effects, so the classifier chooses."""
        quotes = {}
        for place, file in enumerate(file for file in files if file not in self._literal):
            extract = self._likely[file]
            whole = [text for text in extract.sentences if len(text.split()) >= _QUOTED_WORDS]
            best, *others = choices = (whole or list(extract.sentences))[:_SENTENCES_CHECKED]
            has_time = place < _QUOTES_CHECKED and self._judge.budget.remaining() > 0
            may_mislead = extract.is_whole or self._topic.is_cause or self._topic.is_statement
            if others and has_time and may_mislead and not self.extracts.has_key_word(best):
                verdicts = self._verdicts([extract._replace(text=text) for text in choices])
                best = choices[verdicts.index(max(verdicts))]
            quotes[file] = extract.sentences[best]
        return quotes | {file: self._literal[file] for file in files if file in self._literal}

    def signals(self, extracts: Sequence[Extract]) -> list[dict[str, float]]:
        """The classifier grants some topics to almost any text. Two that say little show how readily."""
        own = self._verdicts(extracts)
        whole = [one._replace(wording=self._topic.gist) for one in extracts if one.is_whole]
        on_nothing, on_key_word = (
            iter(self._verdicts([one._replace(text=text) for one in whole]))
            for text in (_NO_TOPIC, self.extracts.key_word)
        )
        return [
            extract.signals
            | {
                "verdict_on_whole": verdict * extract.is_whole,
                "verdict_on_part": verdict * (not extract.is_whole),
                # A broad topic is seldom named, so there the verdict must carry more.
                "verdict_on_unnamed_part": max(verdict, 0)
                * (1 - extract.signals["key_word_in_part"])
                * (not extract.is_whole),
                "verdict_on_nothing": next(on_nothing) if extract.is_whole else 0,
                "verdict_on_key_word": next(on_key_word) if extract.is_whole else 0,
                "verdict_owed_to_other_words": self._owed_to_other_words(extract, verdict),
            }
            for extract, verdict in zip(extracts, own, strict=True)
        ]

    def _read(self, files: Sequence[int]) -> list[float]:
        fitted = weights.ABOUT if self._judge.can_read else weights.SIMILAR
        extracts = self.extracts.of(files)
        chances = [weights.chance(fitted, signals) for signals in self.signals(extracts)]
        self._likely |= {files[n]: extracts[n] for n, chance in enumerate(chances) if chance >= UNCERTAIN_FROM}
        return chances

    def _owed_to_other_words(self, extract: Extract, verdict: float) -> float:
        """How far a phrase's verdict falls when only its key word is asked for. A near cause fits just the rest."""
        may_be_near = verdict > 0 and extract.is_whole and self.extracts.is_phrase
        if not may_be_near or self.extracts.has_key_word(extract.text):
            return 0
        return max(verdict - self._verdicts([extract._replace(wording=self.extracts.key_word)])[0], 0)

    @staticmethod
    def _claim(extract: Extract) -> str:
        """With "is about a storm", the classifier holds out for that very word, and a gale is not enough."""
        return f"This text is related to {_ARTICLE.sub('', extract.wording)}."

    def _verdicts(self, extracts: Sequence[Extract]) -> list[float]:
        judge = self._judge
        english = iter(judge.verdicts([(one.text, self._claim(one)) for one in extracts if not one.is_foreign]))
        foreign: dict[str, float] = {}
        if texts := list({one.text for one in extracts if one.is_foreign}):
            logits = judge.view.models.multilingual_reranker.score(self._topic.text, texts, judge.budget)
            foreign.update(zip(texts, (logits + _RERANKER_BIAS).tolist(), strict=True))
        return [foreign[one.text] if one.is_foreign else next(english) for one in extracts]
