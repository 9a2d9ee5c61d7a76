"""Whether the files cover a question's subject. Some passage always ranks first, so rank alone cannot tell."""

import math

import numpy as np

from citewell.research.modes import weights
from citewell.search.links import Links, Name, Node
from citewell.search.ranking import Hits, Ranking
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms, terms, with_parts

_PASSAGES = 5
_MAX_NAMES = 8
# The weights were fitted on collections up to this size.
_LARGEST = 10_000


def chance_of_answer(ranking: Ranking, hits: Hits) -> float:
    """From 0 to 1, for a ranking that has been reranked into `hits`."""
    chance = weights.chance(weights.COVERED, signals(ranking, hits))
    return max(chance, 0.9) if ranking.exact else chance


def signals(ranking: Ranking, hits: Hits) -> dict[str, float]:
    view, links = ranking.view, Links(ranking.view)
    asked = frozenset(key_terms(ranking.query))
    best = [links.node(row) for row in list(hits)[:_PASSAGES]]
    names = Node(ranking.query, mentions_in(ranking.query)).names[:_MAX_NAMES]
    known = [_known(name, links) for name in names]
    words = max(links.weight(asked & node.terms) for node in best)
    unknown_words = links.weight(term for term in asked if view.rarity(term) > links.rarest)
    cosines = ranking.cosines[~np.isnan(ranking.cosines)]
    if not len(cosines):
        # With no vectors, the share of the question's words stands in for meaning.
        cosines = np.array([0, 0.2 + 0.5 * words / max(links.weight(asked), 1e-9)])
    return {
        "score": max(hits.values()),
        "meaning": min(float(cosines.max()), 0.7),
        "on_topic": min(float(cosines.mean()), 0.35),
        "words": min(words, 5),
        "unknown_words": unknown_words / max(links.weight(asked), 1e-9),
        "unknown_name": 1 - min(known, default=1),
        "unknown_names": 1 - sum(known) / len(known) if known else 0,
        "names_together": max(math.fsum(links.rarity(name) for name in names if node.says(name)) for node in best),
        "loose_name": 0 if names else max(links.weight(asked & _terms_of_names(node)) for node in best),
        "size": math.log10(min(view.population, _LARGEST)),
    }


def _known(name: Name, links: Links) -> float:
    """1 when some passage has the name as written, one half when one has all its words, and otherwise 0."""
    if links.count(name):
        return 1
    return 0.5 if any(links.node(row).terms >= name.terms for row in links.mentioning(name, 3)) else 0


def _terms_of_names(node: Node) -> set[str]:
    """A name that opens a question, or is typed in lower case, shows as a name only in the passage."""
    return set(terms(with_parts(" ".join(name.written for name in node.names))))
