"""Logistic weights for the signals that the modes measure. `benchmarks/fit_weights.py` fits and prints them."""

import math
from collections.abc import Mapping

# Which of the reader's spans is the answer. That script does not fit these five.
CHOICE = {"margin": 1.54, "open_margin": 0.63, "score": 0.64, "fits": 0.92, "field": 2.0}
# That the files answer; and if they do, that the short answer is right, or that the quote has it.
ANSWERED = {
    "margin": 0.71,
    "doubt_despite_words": 1.17,
    "misfit": -1.6,
    "in_passage": 1.4,
    "unknown_words": -0.41,
    "unlike_words": -2.05,
    "reworded": 1.88,
    "unmatched": -1.31,
    "name_absent": -0.94,
    "exact_missing": -0.7,
    "topic": 0.81,
    "explanation": -0.28,
    "yes_or_no": 0.65,
    "narrated": 1.69,
    "personal": 1.26,
    "reranker": 1.23,
    "off_subject": -0.91,
    "rival": -1.25,
    "bias": 1.51,
}
SHORT = {"sure": 1.26, "words_elsewhere": -0.66, "unlike_words": -1.39, "rival": -1.08, "bias": 1.82}
QUOTED = {"sure": 0.23, "words_elsewhere": -0.72, "meaning": 1.59, "stands_out": 1.7, "rival": -1.23, "bias": 0.46}
# That the files cover the question's subject, which needs no reader.
COVERED = {
    "score": 3.98,
    "meaning": 6.32,
    "on_topic": 4.88,
    "words": 0.96,
    "unknown_words": -3.48,
    "unknown_name": -3.52,
    "unknown_names": -1.76,
    "names_together": 1.55,
    "loose_name": 1.84,
    "size": -2.34,
    "bias": 2.54,
}
# That a passage starts a chain, or is its next link.
START = {
    "rank": 4.3,
    "score": 0.25,
    "reranker": 3.17,
    "named": 2.08,
    "nearly_named": -0.07,
    "covers_anew": 5.1,
    "bias": -6.55,
}
LINK = {
    "about_a_name": 2.7,
    "shares_a_name": 0.67,
    "named_early": 4.28,
    "named_in_context": 1.51,
    "adds": 0.99,
    "linked_and_adds": 1.42,
    "means_question": 2.77,
    "reranker": 1.08,
    "named": 3.45,
    "nearly_named": 1.43,
    "bias": -7.62,
}
REREAD = {"link": 0.76, "answers_hop": 2.64, "bias": 0.79}


def odds(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    """The logarithm of the odds."""
    return sum(weight * (1 if name == "bias" else signals[name]) for name, weight in weights.items())


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


def chance(weights: Mapping[str, float], signals: Mapping[str, float]) -> float:
    return 1 / (1 + math.exp(-odds(weights, signals)))
