"""Decides which files are about a topic, with no language model.

A small model reads a sample from across the ranking, and its verdicts are spread to like files. With meaning and
wording they give a first score. The files that lead by it teach a linear classifier, which finds other wordings.
Then the files nearest the cut are read too, and all is worked out again.
"""

from collections.abc import Sequence

import numpy as np

from citewell.errors import ModelError, Unavailable
from citewell.research.modes.recall.candidates import Candidates, Scores
from citewell.research.modes.recall.wording import Wording
from citewell.research.modes.recall.words import Phrases, opening
from citewell.research.plans.topics import Topic
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

LISTED_FROM, UNCERTAIN_FROM = 0.5, 0.2
"""Levels of `Membership.chances`."""

# How much work is done.
_SAMPLED, _READ_NEAR_THE_CUT, _QUOTED_BY_MEANING, _ROUNDS = 64, 32, 300, 5
# Shares in the first score, beside 1 for meaning; and the first score's, beside 1 for the classifier.
_WORDING, _VERDICTS, _FIRST_SCORE = 1.4, 0.5, 0.4
# Heights: 0 is the median file, and 1 the leaders. The more those stand out, the narrower the topic is taken to be.
_TEACHES_FROM, _TEACHES_FROM_EACH_DEVIATION, _CUT = 0.11, 0.06, 0.45
# Levels of `_evidence`: a list needs a file that reaches the first, and has each that reaches the second.
_PRESENT_FROM, _PLAIN_FROM = 1.2, 3.2
# The first rises when no file has the topic's key word, and doubles when no passage is close to the topic.
_WITHOUT_THE_KEY_WORD, _FAR_TO_CLOSE = 0.6, (0.36, 0.46)
_FOREIGN_FAR_TO_CLOSE = 0.2, 0.5
# A few files teach little, and half may match. A long one has room to name its topic. So evidence counts for more.
_FEW_FILES, _LONG_FROM, _PLAIN_AMONG_FEW_FROM, _SHARE_OF_THE_BEST = 20, 8, 2.2, 0.55


class Membership:
    chances: Scores
    """From 0 to 1, for each file in the view. It orders them, and is not calibrated."""

    def __init__(self, topic: Topic, wanted: Sequence[int], view: View, budget: Budget) -> None:
        """Every file in the view helps to tell what the topic is. Those near the cut are read only if `wanted`."""
        self._candidates = candidates = Candidates(topic.text, view, budget)
        self._budget = budget
        self._verdicts: dict[int, float] = {}
        self.warnings: list[str] = []
        if candidates.are_foreign.any():
            self.warnings.append("Files that are not in English are judged less surely: some may be missed or added.")
        self.hurried = False
        self._sample = np.argsort(-candidates.likeness, kind="stable")[_spread(len(candidates.rows))].tolist()
        self._wording = Wording(candidates, (sentence.text for sentence in candidates.sentences(self._sample)))
        self._closeness = candidates.closeness(self._wording.words, self._wording.weights)

        self.was_read = self._read(self._sample)
        self.chances = self._judged()
        unread = (file for file in wanted if file not in self._verdicts)
        near = sorted(unread, key=lambda file: abs(self.chances[file] - LISTED_FROM))[:_READ_NEAR_THE_CUT]
        if self.was_read and near and self.chances.max() >= UNCERTAIN_FROM and self._read(near):
            self.chances = self._judged()
        self._literal = _with_the_words(topic.text, candidates, wanted) if topic.is_mentioned else {}
        self.chances[list(self._literal)] = 1

    def quotes(self, files: Sequence[int]) -> dict[int, Evidence]:
        """For each, the sentence that is most like the topic. Far down a long list, the passage that is."""
        first = files[: _QUOTED_BY_MEANING if self._budget.remaining() > 0 else 0]
        sentences = self._candidates.sentences(first, self._wording.share_in)
        quotes = {file: sentence.quote for file, sentence in zip(first, sentences, strict=True)}
        view, rows = self._candidates.view, self._candidates.rows
        return quotes | {file: view.evidence(int(rows[file])) for file in files[len(first) :]} | self._literal

    def opening(self, file: int) -> Evidence:
        view = self._candidates.view
        return opening(view.evidence(view.file_rows_at(int(self._candidates.rows[file])).start))

    def _read(self, files: list[int]) -> bool:
        if self._budget.remaining() <= 0:
            self.hurried = True
            self.warnings.append("Time ran short, so files near the cut were not read.")
            return False
        try:
            entailment = self._candidates.view.models.entailment
        except (Unavailable, ModelError) as error:
            self.warnings.append(f"Files were judged by similarity alone. {error.message}")
            return False
        self._verdicts.update(zip(files, self._candidates.read(files, entailment), strict=True))
        return True

    def _judged(self) -> Scores:
        wording, vectors = self._wording, self._candidates.vectors
        first = _standard(_standard(self._closeness) + _WORDING * _standard(wording.has))
        verdicts = _spread_to_like_files(self._verdicts, first, vectors)
        first = np.where(wording.near_misses, 0, _standard(first + _VERDICTS * _standard(verdicts)))
        heights = _heights(self._learned(first) + _FIRST_SCORE * first)

        # Heights are relative: they would list something on any topic, and only a part where most files match.
        seen = list(dict.fromkeys([*self._sample, *self._verdicts]))
        cosines = np.array([sentence.cosine for sentence in self._candidates.sentences(seen)])
        likely_cosines = _spread_to_like_files(dict(zip(seen, cosines, strict=True)), first, vectors)
        # A file in another language cannot have the topic's words, so its closeness stands in for them.
        as_worded = np.interp(self._closeness, _FOREIGN_FAR_TO_CLOSE, (0, 1)) * self._candidates.are_foreign
        has_all = np.maximum(wording.has_all, as_worded)
        evidence = _evidence(verdicts, has_all, likely_cosines)
        evidence[seen] = _evidence(np.array([self._verdicts.get(f, 0) for f in seen]), has_all[seen], cosines)
        is_few = len(first) <= _FEW_FILES
        odds, must_show = 10 * (heights - _CUT), is_few | (self._candidates.lengths >= _LONG_FROM)
        odds = np.where(must_show, np.minimum(odds, 2 * (evidence - _SHARE_OF_THE_BEST * evidence.max())), odds)
        odds = np.maximum(odds, 10 * (evidence - (_PLAIN_AMONG_FEW_FROM if is_few else _PLAIN_FROM)))
        needed = _PRESENT_FROM + _WITHOUT_THE_KEY_WORD * (1 - max(wording.key_word, as_worded.max()))
        needed += np.interp(self._closeness.max(), _FAR_TO_CLOSE, (_PRESENT_FROM, 0))
        lacking = needed - evidence[seen].max(initial=0, where=~wording.near_misses[seen])
        if lacking > 0:
            odds = np.minimum(odds, 0) - 8 * lacking
        return _logistic(np.where(wording.near_misses, np.minimum(odds, -2), odds))

    def _learned(self, first: Scores) -> Scores:
        """Scores by Fisher's discriminant between the leading files and the rest, as each round redraws that line."""
        vectors = self._candidates.vectors
        size = vectors.shape[1]
        whitening = np.linalg.inv(vectors.T @ vectors / len(vectors) + np.eye(size) * 2 / size)
        teaches_from = np.clip(_TEACHES_FROM + _TEACHES_FROM_EACH_DEVIATION * _leaders(first), 0.25, 0.65)
        learned = first
        for _ in range(_ROUNDS):
            self._budget.check()
            examples = _logistic(30 * (_heights(learned) - teaches_from)) * ~self._wording.near_misses
            direction = whitening @ ((examples - examples.mean()).astype(np.float32) @ vectors)
            learned = _standard((vectors @ direction.astype(np.float32)).astype(np.float64))
        return learned


def _with_the_words(topic: str, candidates: Candidates, wanted: Sequence[int]) -> dict[int, Evidence]:
    article, _, rest = topic.partition(" ")
    phrases, view = Phrases([rest if article.lower() in ("a", "an", "any", "the") and rest else topic]), candidates.view
    quotes = {file: phrases.quote(map(view.evidence, view.file_rows_at(int(candidates.rows[file])))) for file in wanted}
    return {file: quote for file, quote in quotes.items() if quote}


def _evidence(verdicts: Scores, wording: Scores, cosines: Scores) -> Scores:
    """On a scale that does not depend on the other files."""
    return verdicts / 6 + 2 * wording + 2 * cosines


def _spread(files: int) -> list[int]:
    """Ranks to sample: each of the first, and then ever fewer."""
    if files <= _SAMPLED:
        return list(range(files))
    ranks = np.geomspace(10, files + 9, _SAMPLED).round().astype(int) - 10
    return list(np.maximum(ranks, np.arange(_SAMPLED)))


def _spread_to_like_files(known: dict[int, float], first: Scores, vectors: Floats) -> Scores:
    """A value for every file: a line through the first score, and ridge regression over the vectors for the rest."""
    if not known:
        return np.zeros(len(first))
    files, values = list(known), np.array(list(known.values()))
    line = np.column_stack([np.ones(len(first)), first])
    expected = line @ np.linalg.lstsq(line[files], values, rcond=None)[0]
    alike = vectors @ vectors[files].T
    shares = np.linalg.solve(alike[files] + np.eye(len(files)), values - expected[files])
    spread: Scores = expected + alike @ shares.astype(np.float32)
    return spread


def _heights(scores: Scores) -> Scores:
    median = float(np.median(scores))
    rise = _leaders(scores) - median
    return (scores - median) / rise if rise > 1e-6 else np.where(scores >= median, 1.0, 0.0)


def _leaders(scores: Scores) -> float:
    return float(np.sort(scores)[-min(3, 1 + len(scores) // 20) :].mean())


def _standard(scores: Scores) -> Scores:
    return (scores - float(scores.mean())) / max(float(scores.std()), 1e-6)


def _logistic(odds: Scores) -> Scores:
    chances: Scores = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    return chances
