"""Logistic weights for the signals that the modes measure. `python -m benchmarks.fit_weights` writes `fitted.json`."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

FILE = Path(__file__).with_name("fitted.json")
_FITTED: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())

CHOICE = _FITTED["CHOICE"]
"""Which of the reader's spans is the answer."""
ANSWERED, SHORT, QUOTED = _FITTED["ANSWERED"], _FITTED["SHORT"], _FITTED["QUOTED"]
"""That the files answer; and if they do, that the short answer is right, or that the quote has it."""
ANSWERED_WITHIN, ANSWERED_ACROSS = _FITTED["ANSWERED_WITHIN"], _FITTED["ANSWERED_ACROSS"]
"""Outside English: that the files answer, when the passage is in the question's language, and when it is in another."""
QUOTED_FOREIGN = _FITTED["QUOTED_FOREIGN"]
"""And if they do, that the quote has the answer."""
YES, NO = _FITTED["YES"], _FITTED["NO"]
"""That a sentence settles a yes-or-no question that way."""
COVERED = _FITTED["COVERED"]
"""That the files cover the question's subject, which needs no reader."""
START, LINK, REREAD = _FITTED["START"], _FITTED["LINK"], _FITTED["REREAD"]
"""That a passage starts a chain, or is its next link."""
WALKED, CHAIN_QUOTED = _FITTED["WALKED"], _FITTED["CHAIN_QUOTED"]
"""That answering step by step ended at the answer; and that the quotes of a chain have it."""
FOLLOWS = _FITTED["FOLLOWS"]
"""That a question goes on with the subject before it."""
ABOUT, SIMILAR, OF_KIND = _FITTED["ABOUT"], _FITTED["SIMILAR"], _FITTED["OF_KIND"]
"""That a file is about a topic, with the classifier and without, or is of a kind. From `benchmarks.recall --fit`."""
CLAUSE, PARTIES = _FITTED["CLAUSE"], _FITTED["PARTIES"]
"""That a value is an agreement's start, end or term; and that a list of its parties is right and whole."""
VALUE, WORDS, OPTION = _FITTED["VALUE"], _FITTED["WORDS"], _FITTED["OPTION"]
"""That any other cell is this number, date or duration, these words or this option."""
COMPUTED = {name: _FITTED[name] for name in ("OF_RECORDS", "OF_STATEMENTS")}
"""That a computed answer is right. From `benchmarks.fit_computing`."""


def odds(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    """The logarithm of the odds."""
    return sum(weight * (1 if name == "bias" else signals[name]) for name, weight in weights.items())


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def chance(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-odds(weights, signals)))
