"""Groups vectors, with no number of groups given. One method and one setting serve every kind of collection."""

import numpy as np
from numpy.typing import NDArray

from citewell.research.modes.brief.points import unit
from citewell.search.vectors import Floats
from citewell.work.budget import Budget

Members = NDArray[np.intp]

MOST_GROUPS = 15
_SAMPLE = 1200
# What all files share is taken out until the mean cosine is no more than this. Long files share more that is no
# theme: their template, and the asides that any of them makes.
_SHARED, _SHARED_BY_LONG_FILES = 0.4, 0.2
_NEIGHBOURS_WORTH, _NEIGHBOUR_FROM = 2, 0.35
# Among a few files, each has fewer neighbours than this, and they count for less.
_FULL_NEIGHBOURHOOD = 4
# More files have closer neighbours, so the cosine from which groups are joined rises with their number.
_FILES, _JOINED_FROM = (40, 120), (0.5, 0.58)
# Neighbours can draw in a file that is like none of them.
_BELONGS_FROM, _A_PAIR_FROM = 0.3, 0.45


def groups_of(vectors: Floats, budget: Budget, *, are_long: bool = False) -> list[Members]:
    """The largest first, each with its most typical member first. Past a sample, time grows with the count alone."""
    own = _distinctive(vectors, _SHARED_BY_LONG_FILES if are_long else _SHARED)
    count = len(own)
    cut = float(np.interp(count, _FILES, _JOINED_FROM))
    sample = np.sort(np.random.default_rng(0).permutation(count)[:_SAMPLE])
    smooth = np.concatenate([_smoothed(own, sample, start, budget) for start in range(0, count, _SAMPLE)])
    labels = average_link(smooth[sample] @ smooth[sample].T, cut, budget)
    fewest = max(2, len(sample) // 100)
    found = sorted((sample[labels == label] for label in np.unique(labels)), key=lambda members: -len(members))
    found = [members for members in found if len(members) >= fewest][:MOST_GROUPS]
    if not found:
        return []
    likeness = smooth @ np.array([smooth[members].mean(axis=0) for members in found]).T
    homes = np.where(likeness.max(axis=1) >= cut, likeness.argmax(axis=1), -1)
    for number, members in enumerate(found):
        homes[members] = number
    groups = [_belonging(own, np.flatnonzero(homes == number)) for number in range(len(found))]
    return sorted((members for members in groups if len(members) > 1), key=lambda members: -len(members))


def _distinctive(vectors: Floats, most: float) -> Floats:
    mean = vectors.mean(axis=0)
    shared = float(np.clip(mean @ mean, 1e-6, 1 - 1e-3))
    kept = min(1.0, (most / (1 - most) * (1 - shared) / shared) ** 0.5)
    return unit(vectors - np.float32(1 - kept) * mean)


def _smoothed(vectors: Floats, sample: Members, start: int, budget: Budget) -> Floats:
    """Each moved towards its nearest neighbours, so that an odd wording counts for less."""
    budget.check()
    own, known = vectors[start : start + _SAMPLE], vectors[sample]
    cosines = own @ known.T
    cosines[np.arange(start, start + len(own))[:, None] == sample] = -1
    neighbours = min(max(int(np.clip(len(sample) // 8, 2, 5)), len(sample) // 30), len(sample))
    nearest = np.argpartition(-cosines, neighbours - 1, axis=1)[:, :neighbours]
    weights = np.zeros_like(cosines)
    np.put_along_axis(weights, nearest, np.take_along_axis(cosines, nearest, axis=1), axis=1)
    weights[weights < _NEIGHBOUR_FROM] = 0
    return unit(own + weights @ known * (_NEIGHBOURS_WORTH / max(neighbours, _FULL_NEIGHBOURHOOD)))


def average_link(cosines: Floats, cut: float, budget: Budget) -> Members:
    """A label for each. It overwrites `cosines`."""
    count = len(cosines)
    sizes, labels = np.ones(count), np.arange(count)
    np.fill_diagonal(cosines, -np.inf)
    while True:
        budget.check()
        one, other = divmod(int(cosines.argmax()), count)
        if cosines[one, other] < cut:
            return labels
        joined = (cosines[one] * sizes[one] + cosines[other] * sizes[other]) / (sizes[one] + sizes[other])
        cosines[one] = cosines[:, one] = joined
        cosines[other] = cosines[:, other] = -np.inf
        sizes[one] += sizes[other]
        labels[labels == other] = one


def _belonging(vectors: Floats, members: Members) -> Members:
    own = vectors[members]
    with_others = np.einsum("ij,ij->i", own, unit(own.sum(axis=0) - own))
    order = np.argsort(-with_others, kind="stable")
    kept: Members = members[order[with_others[order] >= (_BELONGS_FROM if len(members) > 2 else _A_PAIR_FROM)]]
    return kept
