"""Describes passages as the start of a chain of facts, or as its next link. Ultra mode weighs the signals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from citewell.models.reranker import Reranker
from citewell.search.keywords import Phrase
from citewell.search.links import Links, Name, Node
from citewell.search.ranking import RERANKED, Hits, Ranking, hybrid
from citewell.search.vectors import Floats
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms, terms
from citewell.work.budget import Budget

_MAX_NAMES = 24
_MAX_NAMED_FILES = 8
_WORDS_BEFORE, _WORDS_AFTER = 6, 3


class Link(NamedTuple):
    row: int
    signals: dict[str, float]
    through: str = ""
    """The name that leads here, if one does."""
    missing: str = ""
    """The question, less the words that the chain already has."""

    @property
    def query(self) -> str:
        return f"{self.through}: {self.missing}" if self.through else self.missing


class _Lead(NamedTuple):
    """What a chain offers to the next hop."""

    source: Node
    names: list[Name]
    named: dict[int, tuple[Name, float]]
    wanted: frozenset[str]
    cosines: Floats


class Chains:
    def __init__(self, ranking: Ranking, reranker: Reranker, budget: Budget) -> None:
        self._ranking = ranking
        self._view = ranking.view
        self._reranker = reranker
        self._budget = budget
        self._graph = Links(ranking.view)
        self._question = Node(ranking.query, mentions_in(ranking.query))
        self._asked = frozenset(key_terms(ranking.query))
        self._named = {row: strength for row, (_, strength) in self._named_by(self._question, ranking.cosines).items()}

    def starts(self) -> tuple[Hits, list[Link]]:
        """The best passages for the question as a whole and for each thing that it names, reranked."""
        graph, question = self._graph, self._question
        named = sorted(self._named, key=lambda row: -self._named[row])[:_MAX_NAMED_FILES]
        mentioning = [row for name in question.names[:4] for row in graph.mentioning(name, 2)]
        rows = list(dict.fromkeys([*list(self._ranking.hits)[:RERANKED], *named, *mentioning]))
        hits = self._ranking.rerank(self._reranker, rows)
        links: list[Link] = []
        uncovered = self._asked
        for row, score in hits.items():
            node = graph.node(row)
            signals = {
                "rank": 1 / (1 + len(links)),
                "score": score / max(hits.values()),
                "reranker": self._reranker_gap(row),
                "named": self._named.get(row, 0),
                "nearly_named": graph.likeness(question.names, node.subjects)[0],
                "covers_anew": self._share(uncovered & node.terms) if links else 0,
            }
            uncovered -= node.terms
            links.append(Link(row, signals))
        return hits, links

    def next_links(self, chain: Sequence[int]) -> list[Link]:
        """Passages of other files that the last link leads to, or that have what the chain lacks."""
        graph = self._graph
        *earlier, source = self._question, *map(graph.node, chain)
        wanted = self._asked.difference(*(graph.node(row).terms for row in chain))
        words = [word for word in self._question.text.split() if not (own := key_terms(word)) or wanted & {*own}]
        missing = " ".join(words)
        vectors = self._view.embed([missing], self._budget) if wanted else None
        cosines = self._ranking.cosines if vectors is None else self._view.similarities(vectors[0])

        def is_new(name: Name) -> bool:
            return not name.terms <= self._asked and not any(node.says(name) for node in earlier)

        names = sorted(filter(is_new, source.names), key=graph.rarity, reverse=True)[:_MAX_NAMES]
        named = {row: found for row, found in self._named_by(source, cosines).items() if is_new(found[0])}
        lead = _Lead(source, names, named, wanted, cosines)
        used = {self._view.file_of_row[row] for row in chain}
        rows = [row for row in self._candidates(lead) if self._view.file_of_row[row] not in used]
        self._budget.check()
        return [self._link(row, lead, missing) for row in rows]

    def reread(self, links: Sequence[Link]) -> list[float]:
        """How far behind the best of them the reranker puts each link, from 0 down to about -2.

        It is given the hop's own query. Against the first question, a later link looks unrelated.
        """
        pairs = [(link.query, self._graph.node(link.row).text) for link in links]
        logits = self._reranker.score_pairs(pairs, self._budget).tolist()
        return [(logit - max(logits)) / 10 for logit in logits]

    def _candidates(self, lead: _Lead) -> list[int]:
        graph, view = self._graph, self._view
        names = [*lead.names, *lead.source.subjects[:2]]
        wanted: dict[Phrase, float] = {(term,): view.rarity(term) for term in sorted(lead.wanted)}
        linked = {tuple(terms(name.written)): graph.rarest * (0.3 + 0.5 * graph.rarity(name)) for name in names}
        rows = [*lead.named, *self._ranking.logits]
        rows += (row for name in names for row in graph.mentioning(name, 4))
        rows += view.matching(linked | wanted, 15)[0].tolist()
        rows += list(hybrid(view.matching(wanted, 30), wanted, lead.cosines, 30))[:8]
        return list(dict.fromkeys(rows))

    def _link(self, row: int, lead: _Lead, missing: str) -> Link:
        graph, node = self._graph, self._graph.node(row)
        own = {subject.plain for subject in lead.source.subjects}
        alike, like_name = graph.likeness((name for name in lead.names if name.plain not in own), node.subjects)
        name, exact = lead.named.get(row, (None, 0))
        shared_name = next((name for name in lead.names if node.says(name)), None)
        shared = graph.rarity(shared_name) if shared_name else 0
        back = max((graph.rarity(subject) for subject in lead.source.subjects if node.says(subject)), default=0)
        through = name or (like_name if alike > 0.5 else None) or shared_name
        about = max(min(exact, 1), alike**2)
        linked = max(about, shared)
        gain = graph.weight(lead.wanted & node.terms)
        place = lead.source.plain.find(f" {through.plain} ") if through else -1
        still_named = (name for name in self._question.names if name.terms & lead.wanted)
        signals = {
            "about_a_name": about,
            "shares_a_name": shared,
            "named_early": linked / (1 + place / 300) if place >= 0 else 0,
            "named_in_context": linked * self._context(lead.source, through),
            "adds": min(gain, 2),
            "linked_and_adds": max(linked, back) * gain / max(graph.weight(lead.wanted), 0.5),
            "means_question": float(np.nan_to_num(self._ranking.cosines[row])),
            "reranker": self._reranker_gap(row),
            "named": self._named.get(row, 0) * (gain > 0),
            "nearly_named": graph.likeness(still_named, node.subjects)[0],
        }
        return Link(row, signals, through.written if through else "", missing)

    def _named_by(self, node: Node, cosines: Floats) -> dict[int, tuple[Name, float]]:
        """The most fitting passage of each file that the text names, and how surely the name means that file."""
        named: dict[int, tuple[Name, float]] = {}
        for name, files in self._graph.named_files(node):
            for rows in files:
                row = rows[int(np.nan_to_num(cosines[rows.start : rows.stop], nan=-1).argmax())]
                named.setdefault(row, (name, min(self._graph.weight(name.terms), 1.5) / len(files) ** 0.5))
        return named

    def _context(self, source: Node, name: Name | None) -> float:
        """How much of the question stands just around the name. Five letters equate "director" and "directed"."""
        if name is None or not source.says(name):
            return 0
        before, _, after = source.plain.partition(f" {name.plain} ")
        nearby = {word[:5] for word in [*before.split()[-_WORDS_BEFORE:], *after.split()[:_WORDS_AFTER]]}
        asked = self._asked.difference(*(subject.terms for subject in source.subjects))
        return min(self._graph.weight(term for term in asked if term[:5] in nearby), 1)

    def _reranker_gap(self, row: int) -> float:
        """1 for the reranker's favourite, falling to 0 for a passage far behind it or not read."""
        logits = self._ranking.logits
        return max(1 + (logits[row] - max(logits.values())) / 15, 0) if row in logits else 0

    def _share(self, words: frozenset[str]) -> float:
        return self._graph.weight(words) / max(self._graph.weight(self._asked), 1e-6)
