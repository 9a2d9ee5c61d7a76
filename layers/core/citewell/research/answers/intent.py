"""What kind of answer a question wants, and the words by which a text offers that kind.

The reranker tells whether a text is about the question. It does not tell a problem from its cause or its cure.
"""

import re
from typing import NamedTuple

from citewell.research.answers.wording import OPENING_LABEL
from citewell.text.evidence import Evidence
from citewell.text.sentences import sentence_spans


class Intent(NamedTuple):
    asked_by: re.Pattern[str]
    heading: re.Pattern[str]
    offered_by: re.Pattern[str]

    def fit(self, evidence: Evidence) -> float:
        """From 0 to 1: how plainly it offers this kind of answer."""
        under = 0.8 if self.heading.search(_heading_of(evidence)) else 0.2 * sums_up(evidence)
        return min(under + 0.4 * bool(self.offered_by.search(evidence.text)), 1)


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})", re.IGNORECASE)


_SUMMARY = _any_of(r"summary|overview|abstract|conclusion|tl;?dr")
_CURES = r"fix|resol|solv|solution|restor|recover|mitigat|remed|repair|work(?:ed)?[ -]?around"
_INTENTS = (
    Intent(
        asked_by=_any_of(r"why\b|caus(?:e|ed|es)\b|reasons?\b|to blame|went wrong|(?:led|leads?) to"),
        heading=_any_of(r"cause|why\b|reason|what happened|analysis|diagnosis|rationale"),
        offered_by=_any_of(
            r"because|caus(?:e|ing)|due to|(?:led|leading) to|result(?:ed|ing)? (?:in|of)|reason|trigger"
        ),
    ),
    Intent(
        asked_by=_any_of(
            rf"how (?:did|was|were|do|can|should|to)\b|what (?:did|should|do|can) \w+ (?:do|change)"
            # Before a noun, as in "fixed interest rate", such a word asks for no cure.
            rf"|what (?:\w+ )?(?:ended|stopped|helped)|(?:{_CURES})\w*(?=\W*$| (?:for|of|to|it|the|this|that|an?)\b)"
        ),
        heading=_any_of(rf"{_CURES}|what (?:we did|was done)|(?:actions?|steps) taken"),
        offered_by=_any_of(rf"{_CURES}|back (?:to normal|up|online)|resum(?:ed|es)"),
    ),
)


def intent_of(question: str) -> Intent | None:
    """In "It broke because of X. How did we fix it?", only the last sentence asks."""
    asking = question[max(sentence_spans(question), default=(0, 0))[0] :]
    return next((intent for intent in _INTENTS if intent.asked_by.search(asking)), None)


def sums_up(evidence: Evidence) -> bool:
    return bool(_SUMMARY.search(_heading_of(evidence)))


def _heading_of(evidence: Evidence) -> str:
    label = OPENING_LABEL.match(evidence.text)
    return evidence.heading or (label[1] if label else "")
