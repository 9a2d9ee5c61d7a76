"""Which segments to merge, so that there are few of them and each passage is rewritten only a few times."""

from collections.abc import Sequence

from citewell.search.snapshot import SegmentRef

TINY_PASSAGES = 64
"""New files join a segment this small at once, rather than adding another."""
MAX_SEGMENT_PASSAGES = 50_000
"""Bounds the time and memory of one merge."""


def next_merge(segments: Sequence[SegmentRef]) -> list[SegmentRef]:
    """A segment and all those smaller, once they hold twice what it does. Each merge triples a passage's segment."""
    for space in dict.fromkeys(ref.space for ref in segments if ref.dimension):
        ascending = sorted((ref for ref in segments if ref.space == space), key=lambda ref: ref.passages)
        chosen: list[SegmentRef] = []
        smaller = 0
        for count, ref in enumerate(ascending, 1):
            if count > 1 and smaller >= 2 * ref.passages and smaller + ref.passages <= MAX_SEGMENT_PASSAGES:
                chosen = ascending[:count]
            smaller += ref.passages
        if chosen:
            return chosen
    return []
