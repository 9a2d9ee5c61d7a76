"""Which segments to merge, so that there are few of them and each passage is rewritten only a few times."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from citewell.library.files.file import File
from citewell.search.snapshot import SegmentRef

TINY_PASSAGES = 64
"""New files join a segment this small at once, rather than adding another."""
MAX_SEGMENT_PASSAGES = 50_000
"""Bounds the time and memory of one merge."""

Space = tuple[str, int | None]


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


def by_space(files: Iterable[File]) -> Iterator[tuple[Space, list[File]]]:
    """Groups that each fit one segment. Vectors of two models, or of two sizes, never share one."""
    groups: defaultdict[Space, list[File]] = defaultdict(list)
    sizes: defaultdict[Space, int] = defaultdict(int)
    for file in files:
        if file.derived and file.derived.embedder:
            space = file.derived.embedder, file.derived.dimension
            groups[space].append(file)
            sizes[space] += file.derived.passages
            if sizes[space] >= MAX_SEGMENT_PASSAGES:
                del sizes[space]
                yield space, groups.pop(space)
    yield from groups.items()
