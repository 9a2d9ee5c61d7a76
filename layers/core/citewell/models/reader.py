"""A model that points at the words in a text that answer a question, or says that none do."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.models.encoder import load_encoder, on_all_cores
from citewell.work.budget import Budget

_WINDOW_TOKENS = 384
_OVERLAP_TOKENS = 64
_MAX_QUESTION_CHARS = 300
_MAX_SPAN_TOKENS = 30
# A token that cannot be found within this many characters, such as half of an emoji, gets no width.
_LOOK_AHEAD = 24


class Span(NamedTuple):
    start: int
    end: int
    margin: float
    """In logits, how much likelier the model finds this than no answer at all. About 10 when it is sure."""


class Reading(NamedTuple):
    """What the model made of one text. The arrays have an entry for each token."""

    text: str
    places: NDArray[np.intp]
    """Where each token starts and ends in the text."""
    opens: NDArray[np.float32]
    closes: NDArray[np.float32]

    def spans(self, limit: int = 1, max_tokens: int = _MAX_SPAN_TOKENS) -> list[Span]:
        """The best spans of whole words that do not overlap, best first."""
        starts, ends = self.places.T
        inside_a_word = np.array([_splits_a_word(self.text, at) for at in self.places.ravel().tolist()], np.bool_)
        opens, closes = np.where(
            inside_a_word.reshape(-1, 2).T | (starts == ends), -np.inf, np.array([self.opens, self.closes])
        )
        margins = np.full((max_tokens, len(opens)), -np.inf)
        for extra in range(min(max_tokens, len(opens))):
            margins[extra, : len(opens) - extra] = opens[: len(opens) - extra] + closes[extra:]
        lasts = np.arange(len(opens)) + np.arange(max_tokens)[:, None]
        found: list[Span] = []
        while len(found) < limit and np.isfinite(best := margins.max(initial=-np.inf)):
            extra, first = map(int, np.unravel_index(margins.argmax(), margins.shape))
            found.append(Span(int(starts[first]), int(ends[first + extra]), float(best)))
            margins[(lasts >= first) & (lasts[0] <= first + extra)] = -np.inf
        return found

    def margin(self, start: int, end: int) -> float:
        """The margin of exactly `text[start:end]`, for choosing among spans that were found another way."""
        tokens = np.flatnonzero((self.places[:, 1] > start) & (self.places[:, 0] < end))
        return float(self.opens[tokens[0]] + self.closes[tokens[-1]]) if len(tokens) else -np.inf


class Reader:
    def __init__(self, folder: Path) -> None:
        self._encoder = load_encoder(folder, _WINDOW_TOKENS)
        self._pieces: dict[int, str] = {}

    def read(self, pairs: Sequence[tuple[str, str]], budget: Budget) -> list[Reading]:
        """For each question and text. A long text is read in overlapping windows."""
        return on_all_cores(lambda pair: self._read(*pair), pairs, budget)

    def is_ordinary(self, word: str) -> bool:
        """Whether its vocabulary has the word whole and without a capital, as it has common words and few names."""
        return self.knows(word.lower())

    def knows(self, word: str) -> bool:
        return len(self._encoder.tokens(f"a {word}")[0]) == len(self._encoder.tokens("a a")[0])

    def _read(self, question: str, text: str) -> Reading:
        # The last sentence of a long question is the one that asks.
        ids, types = self._encoder.tokens((question[-_MAX_QUESTION_CHARS:], text), whole=True)
        own = self._encoder.tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids
        lead = len(ids) - len(own) - 1
        room = max(_WINDOW_TOKENS - lead - 1, 2 * _OVERLAP_TOKENS)
        logits = np.full((len(own), 2), -np.inf, np.float32)
        for first in range(0, max(len(own) - _OVERLAP_TOKENS, 1), room - _OVERLAP_TOKENS):
            last = min(first + room, len(own))
            window = [*range(lead), *range(lead + first, lead + last), len(ids) - 1]
            outputs = self._encoder.outputs([ids[at] for at in window], [types[at] for at in window])
            scores = outputs[0] if len(outputs) == 1 else np.stack(outputs[:2], axis=1)
            # The first token stands for "no answer".
            logits[first:last] = np.maximum(logits[first:last], (scores - scores[0])[lead:-1])
        return Reading(text, self._places(own, text), logits[:, 0], logits[:, 1])

    def _places(self, ids: list[int], text: str) -> NDArray[np.intp]:
        """The tokenizer gives no offsets, so each token's letters are looked up in the text."""
        letters, places, at = _comparable(text), np.zeros((len(ids), 2), np.intp), 0
        lost: list[int] = []
        for index, token in enumerate(ids):
            if token not in self._pieces:
                piece = self._encoder.tokenizer.decode([token]).strip().removeprefix("##")
                self._pieces[token] = "" if "\ufffd" in piece else _comparable(piece)
            piece = self._pieces[token]
            start = letters.find(piece, at, at + len(piece) + _LOOK_AHEAD + len(lost)) if piece else -1
            if start < 0:
                lost.append(index)
                continue
            places[lost] = _trimmed(text, at, start)
            at, lost = start + len(piece), []
            places[index] = start, at
        places[lost] = _trimmed(text, at, len(text))
        return places


def _comparable(text: str) -> str:
    """Without case or accents, and of the same length."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFD", character)[0].lower()[0] for character in text)


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    stretch = text[start:end]
    return (end - len(stretch.lstrip()), start + len(stretch.rstrip())) if stretch.strip() else (end, end)


def _splits_a_word(text: str, at: int) -> bool:
    """Scripts from U+2E80 on have no spaces between words."""
    around = text[max(at - 1, 0) : at + 1]
    return len(around) == 2 and (around.isalpha() or around.isdigit()) and max(around) < "\u2e80"
