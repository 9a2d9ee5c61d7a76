"""The words by which a text offers a cause or a cure.

The reranker tells whether a text is about the question. It does not tell a problem from its cause or its cure.
"""

import re
from typing import NamedTuple

from citewell.research.answers.wording import OPENING_LABEL
from citewell.research.plans.cues import CURES
from citewell.research.plans.plan import Sought
from citewell.text.evidence import Evidence


class Intent(NamedTuple):
    heading: re.Pattern[str]
    offered_by: re.Pattern[str]

    def fit(self, evidence: Evidence) -> float:
        """From 0 to 1: how plainly it offers this kind of answer."""
        under = 0.8 if self.heading.search(_heading_of(evidence)) else 0.2 * sums_up(evidence)
        return min(under + 0.4 * bool(self.offered_by.search(evidence.text)), 1)


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})", re.IGNORECASE)


_SUMMARY = _any_of(r"summary|overview|abstract|conclusion|tl;?dr")
INTENTS: dict[Sought | None, Intent] = {
    "cause": Intent(
        heading=_any_of(r"cause|why\b|reason|what happened|analysis|diagnosis|rationale"),
        offered_by=_any_of(
            r"because|caus(?:e|ing)|due to|(?:led|leading) to|result(?:ed|ing)? (?:in|of)|reason|trigger"
        ),
    ),
    "cure": Intent(
        heading=_any_of(rf"{CURES}|what (?:we did|was done)|(?:actions?|steps) taken"),
        offered_by=_any_of(rf"{CURES}|back (?:to normal|up|online)|resum(?:ed|es)"),
    ),
}


def sums_up(evidence: Evidence) -> bool:
    return bool(_SUMMARY.search(_heading_of(evidence)))


def _heading_of(evidence: Evidence) -> str:
    label = OPENING_LABEL.match(evidence.text)
    return evidence.heading or (label[1] if label else "")
