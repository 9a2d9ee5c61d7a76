"""Whether answers are right as often as their confidence says."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

_BANDS = 5


class Band(BaseModel):
    """A row of a reliability table. Shares are percentages."""

    lowest: int
    highest: int
    answers: int
    confidence: float
    right: float


def reliability(judged: Sequence[tuple[float, bool]]) -> list[Band]:
    """From each answer's confidence, and whether it was right. An empty band is left out."""
    bands = defaultdict(list)
    for confidence, is_right in judged:
        bands[min(int(confidence * _BANDS), _BANDS - 1)].append((confidence, is_right))
    return [
        Band(
            lowest=100 * number // _BANDS,
            highest=100 * (number + 1) // _BANDS,
            answers=len(members),
            confidence=round(100 * fmean(confidence for confidence, _ in members), 1),
            right=round(100 * fmean(is_right for _, is_right in members), 1),
        )
        for number, members in sorted(bands.items())
    ]


def calibration_error(bands: Sequence[Band]) -> float | None:
    """How far confidence is from the share that was right, in points, for the average answer."""
    gaps = [abs(band.confidence - band.right) for band in bands]
    return round(fmean(gaps, [band.answers for band in bands]), 1) if bands else None
