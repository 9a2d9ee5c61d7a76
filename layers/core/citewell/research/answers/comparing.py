"""Whether "the hosting costs more" is what the figures of a reply say."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from citewell.research.answers.reversals import NEGATION
from citewell.research.answers.reworking import Input
from citewell.research.answers.shown import Shown, meaning

_COMPARES = re.compile(
    r"\b(?:(?P<down>less|least|fewer|fewest|(?:low|small|short|cheap|earli)(?:er|est))"
    r"|more|most|exceeds?|(?:high|larg|bigg|great|long|lat|dear)(?:er|est))\b"
    r"(?! than (?:an? )?[$€£\d])(?<!at least)(?<!at most)",
    re.IGNORECASE,
)


class Stated(NamedTuple):
    """A checked figure of a reply, and the terms of the clause that gives it."""

    input: Input
    terms: set[str]


def compares(claim: str) -> bool:
    return bool(_COMPARES.search(claim))


def compared(claim: str, stated: Sequence[Stated], shown: Shown) -> tuple[bool, list[Input]] | None:
    """Whether it holds, and by which figures. `None` when the figures or the subject cannot be told."""
    word = _COMPARES.search(claim)
    sorts: dict[object, list[Stated]] = {}
    for one in stated:
        sorts.setdefault((type(one.input.value), one.input.unit), []).append(one)
    several = [alike for alike in sorts.values() if len({one.input.size for one in alike}) > 1]
    if not word or len(several) != 1 or NEGATION.search(claim):
        return None
    figures, (before, _, after) = several[0], claim.partition(" than ")
    subject = _meant(claim[: word.start()], figures, shown) or _meant(before, figures, shown)
    if subject is None:
        return None
    other = _meant(after, figures, shown)
    others = [one for one in ([other] if other else figures) if one.input.value != subject.input.value]
    holds = all((subject.input.size < one.input.size) == bool(word["down"]) for one in others)
    return (holds, [one.input for one in (subject, *others)]) if others else None


def _meant(words: str, figures: list[Stated], shown: Shown) -> Stated | None:
    """The one figure whose clause or file has most of these words."""
    wanted, fits = meaning(words), []
    for one in figures:
        subject = {term for file in shown.files_of(one.input.quotes) for term in file.subject}
        fits.append(len(wanted & (one.terms | subject)))
    best = [one for one, fit in zip(figures, fits, strict=True) if fit == max(fits)]
    return best[0] if len({one.input.value for one in best}) == 1 else None
