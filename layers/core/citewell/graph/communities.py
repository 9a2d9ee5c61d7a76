"""Groups of entities that are mentioned together, and the summaries that belong to them.

Entities are known here by their rank, so that the result is the same in every process.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from citewell.graph.entities import Entities, Listed, pairs_of
from citewell.graph.notes import CommunityNote
from citewell.graph.occurrences import Numbers, best_of_each

_CORE_ENTITIES = 3000
_CORE_LINKS = 20_000
_NODES_PER_RESOLUTION = 200
_NEIGHBOURS = 3
_STATED_WEIGHT = 3
_MIN_OVERLAP = 0.7
_SHARES = 16
_MENTIONS_A_LOT = 500_000
_LEFT_OUT = -1


@dataclass(slots=True)
class Community:
    members: Listed
    """Those in the most files first."""
    note: CommunityNote | None = None

    @property
    def id(self) -> str:
        return self.members[0].id.replace("ent_", "com_")

    @property
    def name(self) -> str:
        return (self.note and self.note.name) or ", ".join(self.members[:3].names())


def detect(entities: Entities) -> list[Community]:
    """Largest first. A note counts only when every file that it was made from is among the entities' files."""
    files, ranked = entities.occurrences.files, entities.ranked.numbers
    usable = sorted((note for note in entities.occurrences.community_notes if files >= set(note.files)), key=repr)
    rank = np.full(len(entities.shown_as), _LEFT_OUT, np.int32)
    rank[ranked] = np.arange(len(ranked))
    members = {
        note: {int(rank[number]) for number in map(entities.number_of, note.members) if number is not None}
        for note in usable
    }

    imported, taken = {}, set[int]()
    for note in usable:
        if note.imported and (own := members[note] - taken):
            imported[note] = sorted(own)
            taken |= own
    rank[ranked[list(taken)]] = _LEFT_OUT
    label = _labels(list(_links(entities, rank)), len(ranked))
    for ranks in imported.values():
        label[ranks] = ranks[0]
    sizes = np.bincount(label)
    notes = _summaries({note: ranks for note, ranks in members.items() if not note.imported}, label, sizes)
    notes |= {ranks[0]: note for note, ranks in imported.items()}

    grouped, ends = ranked[np.argsort(label, kind="stable")], np.cumsum(sizes)
    shown = np.union1d(np.flatnonzero(sizes > 1), np.array([ranks[0] for ranks in imported.values()], np.intp))
    return [
        Community(Listed(entities, grouped[ends[each] - sizes[each] : ends[each]]), notes.get(each))
        for each in shown[np.argsort(-sizes[shown], kind="stable")].tolist()
    ]


def _links(entities: Entities, rank: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """The better and the worse end of each link, in several lots.

    Each mention is linked to the next few in its passage, so links grow with the mentions and not their square.
    """
    places = entities.places
    stated = [(rank[s], rank[t]) for place in entities.occurrences.stated_at for s, t, _ in entities.stated_at(place)]
    yield _ordered(*np.array(stated * _STATED_WEIGHT, np.int32).reshape(-1, 2).T)
    for step, start in product(range(1, _NEIGHBOURS + 1), range(0, len(places), _MENTIONS_A_LOT)):
        lot = slice(start, start + _MENTIONS_A_LOT + step)
        named, is_near = rank[entities.named[lot]], places[lot][:-step] == places[lot][step:]
        yield _ordered(named[:-step][is_near], named[step:][is_near])


def _ordered(one: Numbers, other: Numbers) -> tuple[Numbers, Numbers]:
    is_kept = (better := np.minimum(one, other)) != _LEFT_OUT
    return better[is_kept], np.maximum(one, other)[is_kept]


def _labels(links: Sequence[tuple[Numbers, Numbers]], count: int) -> Numbers:
    """For each entity, the best-ranked member of its group.

    Louvain's method groups the best-attested entities, which bounds its cost. Each of the rest follows its strongest
    link to a better-ranked one.
    """
    import networkx

    # A name that stands beside everything says little about any one of them.
    scale = np.sqrt(sum(np.bincount(ends, minlength=count) for lot in links for ends in lot))
    last_of_core = np.flatnonzero(scale)[:_CORE_ENTITIES].max(initial=0)
    label = np.arange(count, dtype=np.int32)
    core: list[tuple[int, int, float]] = []
    # A share at a time, to bound the memory.
    for share in range(_SHARES):
        own = [pairs_of(worse[is_in := worse % _SHARES == share], better[is_in]) for better, worse in links]
        pairs, times = np.unique(np.concatenate(own), return_counts=True)
        follower, leader = np.divmod(pairs, 1 << 32)
        weight = times / scale[follower] / scale[leader]
        strongest = best_of_each(follower, -weight)
        label[follower[strongest]] = leader[strongest]
        inner = follower <= last_of_core
        core += zip(leader[inner].tolist(), follower[inner].tolist(), weight[inner].tolist(), strict=True)
        core = sorted(core, key=lambda link: -link[2])[:_CORE_LINKS]

    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_weighted_edges_from(core)
    # At a fixed resolution, communities grow with the graph until they say nothing.
    resolution = max(1, len(graph) / _NODES_PER_RESOLUTION)
    for group in networkx.community.louvain_communities(graph, resolution=resolution, seed=0) if core else ():
        label[list(group)] = min(group)
    while not np.array_equal(label, label[label]):
        label = label[label]
    return label


def _summaries(
    members: Mapping[CommunityNote, set[int]], label: Numbers, sizes: NDArray[np.intp]
) -> dict[int, CommunityNote]:
    """A summary outlives small changes to its community, so that one new file does not cost a round of calls."""
    best: dict[int, float] = {}
    notes = {}
    for note, ranks in members.items():
        for each, shared in Counter(label[sorted(ranks)].tolist()).most_common(1):
            overlap = shared / (len(ranks) + sizes[each] - shared)
            if overlap >= best.get(each, _MIN_OVERLAP):
                best[each], notes[each] = overlap, note
    return notes
